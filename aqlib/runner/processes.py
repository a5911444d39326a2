"""The processes that kernels run in.

On Linux each is forked from a server that has loaded the libraries once, which saves two seconds
a notebook. Elsewhere forking is unsafe or missing, and each starts afresh.
"""

import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing import connection, forkserver, util
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
# An inherited backend would silently drop every figure.
KERNEL_VARIABLES = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYTHONIOENCODING": "utf-8",
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",  # Or the debugger warns in every log.
}
KERNEL_ARGUMENTS = ["--HistoryManager.enabled=False", "--InteractiveShell.colors=nocolor"]


def prepare() -> None:
    """Start loading the libraries, without waiting. Call it before any thread starts a kernel."""
    if START_METHOD != "forkserver":
        return
    forkserver.set_forkserver_preload(["aqlib.runner.preload"])
    before = dict(os.environ)
    # The server must find the modules that this process finds, and none in the working directory.
    os.environ.update(KERNEL_VARIABLES, PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(sys.path))
    os.environ["AQLIB_PRIVATE_FOLDER"] = str(private_folder())
    try:
        forkserver.ensure_running()
    finally:
        _set_environment(before)


def private_folder() -> Path:
    """Return a temporary folder that goes when this process does."""
    return Path(util.get_temp_dir())


def start(
    connection_file: Path, folder: Path, modules: Path, variables: Mapping[str, str], log: Path
) -> BaseProcess:
    """Start a kernel that works in `folder`, can import from `modules` and prints to `log`."""
    context: Any = multiprocessing.get_context(START_METHOD)
    environment = {**os.environ, **variables, **KERNEL_VARIABLES}
    process: BaseProcess = context.Process(
        target=_be_a_kernel,
        args=(connection_file, folder, modules, environment, log, private_folder()),
    )
    process.start()
    return process


def has_ended(process: BaseProcess) -> bool:
    """Tell whether a kernel is gone. Unlike `is_alive`, it is safe on any thread."""
    return bool(connection.wait([process.sentinel], 0))


def end(process: BaseProcess) -> None:
    """Kill a kernel and, where the system groups them, the processes that it started."""
    if process.pid and not has_ended(process):
        _kill(process.pid)


def _kill(process_id: int) -> None:
    with suppress(OSError):  # It may have ended, or not lead a group yet.
        if sys.platform != "win32":
            os.killpg(process_id, signal.SIGKILL)
    with suppress(OSError):
        os.kill(process_id, getattr(signal, "SIGKILL", signal.SIGTERM))


def _be_a_kernel(
    connection_file: Path,
    folder: Path,
    modules: Path,
    environment: Mapping[str, str],
    log: Path,
    private: Path,
) -> None:
    if sys.platform != "win32":
        os.setsid()  # Ctrl-C is for the runner to handle.
    threading.Thread(target=_end_with_the_runner, args=(private,), daemon=True).start()
    with log.open("wb") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    _set_environment(environment)
    os.chdir(folder)
    # A kernel is killed and never tidies up, so its temporary files go where the runner does.
    tempfile.tempdir = str(connection_file.parent)
    sys.path.insert(0, str(modules))
    # A notebook's own pools then behave as they do in JupyterLab.
    multiprocessing.set_start_method(None, force=True)

    from ipykernel.kernelapp import IPKernelApp

    class QuietKernelApp(IPKernelApp):
        def log_connection_info(self) -> None:
            self.parent_handle = 1  # A kernel with no parent prints how to connect by hand.
            super().log_connection_info()

    QuietKernelApp.launch_instance(["-f", str(connection_file), *KERNEL_ARGUMENTS])


def _end_with_the_runner(private: Path) -> None:
    runner = multiprocessing.parent_process()
    assert runner is not None
    runner.join()
    shutil.rmtree(private, ignore_errors=True)
    _kill(os.getpid())


def _set_environment(variables: Mapping[str, str]) -> None:
    os.environ.clear()
    os.environ.update(variables)
