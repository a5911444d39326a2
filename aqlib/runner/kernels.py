"""Execute a notebook with papermill, in a kernel of this interpreter."""

import logging
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import NotebookExecutionManager
from papermill.parameterize import parameterize_notebook

from aqlib.runner import processes

# The report says what these would print.
logging.getLogger("papermill").setLevel(logging.CRITICAL)


class _Watcher(LocalProvisioner):
    """Tells Jupyter whether a kernel, which the runner starts and ends itself, still lives."""

    process: Any

    async def poll(self) -> int | None:
        return 1 if processes.has_ended(self.process) else None


class Kernels:
    """Starts one kernel per notebook, and can end them all at once."""

    def __init__(self) -> None:
        self._live: set[BaseProcess] = set()
        self._private = processes.private_folder()
        self.is_stopped = threading.Event()

    @contextmanager
    def start(
        self, folder: Path, modules: Path, variables: Mapping[str, str], log: Path
    ) -> Iterator[AsyncKernelManager]:
        """Yield a kernel that works in `folder`, can import from `modules` and prints to `log`."""
        with tempfile.TemporaryDirectory(dir=self._private, ignore_cleanup_errors=True) as sockets:
            connection_file = Path(sockets, "kernel.json")
            kernel = AsyncKernelManager(connection_file=str(connection_file))
            if os.name == "posix":  # Parallel kernels can race for a TCP port.
                kernel.transport, kernel.ip = "ipc", str(Path(sockets, "ipc"))
            kernel.write_connection_file()
            process = processes.start(connection_file, folder, modules, variables, log)
            kernel.provisioner = watcher = _Watcher()
            watcher.process = process
            self._live.add(process)
            try:
                if self.is_stopped.is_set():
                    self.stop()
                yield kernel
            finally:
                self._live.discard(process)
                processes.end(process)
                process.join()

    def stop(self) -> None:
        """Kill every kernel, and any that starts later."""
        self.is_stopped.set()
        for process in list(self._live):
            processes.end(process)


def execute(
    path: Path, parameters: Mapping[str, Any], kernel: AsyncKernelManager, timeout: float | None
) -> tuple[Any, str | None]:
    """Return the notebook as far as it ran, and why it stopped if it did not reach the end."""
    notebook = nbformat.v4.upgrade(nbformat.read(path, as_version=4))
    notebook.metadata.papermill = {}
    for cell in notebook.cells:
        cell.metadata.setdefault("tags", [])
    if any("parameters" in cell.metadata.tags for cell in notebook.cells):
        notebook = parameterize_notebook(
            notebook, dict(parameters), kernel_name="python3", language="python"
        )
    # papermill.execute_notebook would read braces in paths as templates and change directory.
    progress = NotebookExecutionManager(notebook, progress_bar=False, autosave_cell_every=0)
    client = PapermillNotebookClient(
        progress,
        km=kernel,
        timeout=timeout and max(1, round(timeout)),
        startup_timeout=120,
        log=logging.getLogger("papermill"),
    )
    progress.notebook_start()
    try:
        client.execute()
    except CellTimeoutError:
        return progress.nb, "A cell ran for longer than cell_timeout_minutes allows."
    except (DeadKernelError, RuntimeError):
        return progress.nb, "The kernel died. It was killed, or ran out of memory."
    finally:
        progress.notebook_complete()
        if client.kc is not None:
            client.kc.stop_channels()
    for cell in progress.nb.cells:
        for output in cell.get("outputs", []):
            if output.output_type == "error" and "raises-exception" not in cell.metadata.tags:
                is_for_user = output.ename == "InputError"
                return (
                    progress.nb,
                    output.evalue if is_for_user else f"{output.ename}: {output.evalue}",
                )
    return progress.nb, None
