"""What nearly every notebook imports, loaded once in the server that kernels are forked from.

Nothing here may start a thread or open a connection, so DuckDB is left out.
"""

import atexit
import gc
import importlib
import os
import shutil
import signal
import sys

MODULES = (
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "aqlib.step",
    "aqlib.report.theme",
    "matplotlib.pyplot",
    "matplotlib.backends.backend_agg",
    "PIL.PngImagePlugin",
)

signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the runner to handle.
if private := os.environ.get("AQLIB_PRIVATE_FOLDER"):  # The server outlives a killed runner.
    atexit.register(shutil.rmtree, private, ignore_errors=True)
# Modules live for good, so searching them for garbage is wasted, now and in every kernel.
gc.disable()
for name in MODULES:
    importlib.import_module(name)
importlib.import_module("aqlib.provenance").code_fingerprint()  # It is remembered.
gc.freeze()
gc.enable()
# Otherwise every notebook would draw the same "random" numbers.
if sys.platform != "win32":
    os.register_at_fork(after_in_child=importlib.import_module("numpy.random").seed)
