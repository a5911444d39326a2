"""Time a study's table work: its notebooks' own cells, up to the last that saves, with no kernel.

As in a run, each notebook has a process, and starts when those whose tables it reads have ended.

Usage: python -m benchmarks.table_work WORKSPACE STUDY JOBS
"""

import gc
import json
import multiprocessing
import os
import sys
import tempfile
import time
from multiprocessing import connection
from typing import Any

from aqlib.location import RUN_VARIABLE, packaged_notebooks
from aqlib.provenance import code_fingerprint
from aqlib.runner.plan import Notebook, load_plan


def main(workspace: str, study: str, jobs: int) -> None:
    waiting = {}
    for notebook in load_plan(packaged_notebooks()):
        cells = json.loads(notebook.path.read_bytes())["cells"]
        _, imports, *code = ["".join(c["source"]) for c in cells if c["cell_type"] == "code"]
        saving = [n for n, cell in enumerate(code) if "step.save(" in cell]
        if saving and notebook.study == study:
            names = {"workspace": workspace, "settings": {}}
            exec(imports, names)
            waiting[notebook.id] = (notebook, names, code[: saving[-1] + 1])
    gc.freeze()  # As in a kernel.
    started = time.perf_counter()
    code_fingerprint()  # Once for all notebooks, as in the server that kernels are forked from.
    running: dict[Any, Any] = {}
    while waiting or running:
        unfinished = {*waiting, *(process.name for process in running.values())}
        ready = [name for name, (each, *_) in waiting.items() if unfinished.isdisjoint(each.after)]
        for name in ready[: jobs - len(running)]:
            process = multiprocessing.get_context("fork").Process(
                None, _work, name, waiting.pop(name)
            )
            process.start()
            running[process.sentinel] = process
        for sentinel in connection.wait(running):
            (process := running.pop(sentinel)).join()
            if process.exitcode:
                sys.exit(f"{process.name} failed")
    print(f"seconds: {time.perf_counter() - started}")


def _work(notebook: Notebook, names: dict[str, Any], code: list[str]) -> None:
    wall = time.perf_counter()
    names["step"]._fingerprints.refresh()  # A kernel would start with what the others have hashed.
    for cell in code:
        exec(cell, names)
    print(f"{notebook.id} {time.perf_counter() - wall:.2f} s ({time.process_time():.2f} CPU)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[RUN_VARIABLE] = json.dumps({"scratch": scratch})
        main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
