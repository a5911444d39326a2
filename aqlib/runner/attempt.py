"""One notebook's execution, from its kernel to its log, page body and result."""

import datetime as dt
import json
import re
import threading
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from aqlib.errors import in_plain_words
from aqlib.io import atomic
from aqlib.location import RUN_VARIABLE, WORKSPACE_VARIABLE
from aqlib.provenance import redact
from aqlib.report.site import FINDING_TYPE
from aqlib.runner.kernels import Kernels, execute
from aqlib.runner.plan import Notebook
from aqlib.runner.results import BODY_FILE, Outcome, Result, Results
from aqlib.trace import read_trace

_exporting = threading.Lock()


def attempt(
    notebook: Notebook,
    results: Results,
    kernels: Kernels,
    overrides: Mapping[str, Any],
    force: bool,
) -> Outcome:
    """Run a notebook. Whatever happens, it leaves a log and as much of its page as it made."""
    location, started = results.location, time.perf_counter()
    scratch = results.scratch(notebook)
    scratch.mkdir(parents=True)
    previous = results.load(notebook)
    # Tables share their files with the cache, so damage to one is damage to both.
    damaged = results.changed(previous.trace.wrote) if previous else []
    refresh = force or any("parquet/" in name for name in damaged)
    context = {"overrides": overrides, "scratch": str(scratch), "refresh": refresh}
    variables = {
        WORKSPACE_VARIABLE: str(location.config if location.config.exists() else location.home),
        RUN_VARIABLE: json.dumps(context, default=str),
    }
    workspace = location.config.name if location.config.exists() else "."
    minutes = location.settings.cell_timeout_minutes
    log = scratch / "kernel.log"
    log.touch()
    threading.Thread(target=_load_exporter).start()
    with kernels.start(location.home, notebook.path.parent, variables, log) as kernel:
        parameters = {"workspace": workspace, "settings": dict(overrides)}
        executed, error = execute(notebook.path, parameters, kernel, minutes and minutes * 60)
    printed = log.read_text(encoding="utf-8", errors="replace")
    log.unlink()
    if kernels.is_stopped.is_set():
        return Outcome(notebook, "interrupted", "The run was stopped.")

    _scrub(executed, location.home)
    results.fingerprints.refresh()
    trace = read_trace(scratch)
    trace.wrote = {name: results.stamp(name) for name in trace.wrote}
    if changed := [name for name in results.changed(trace.read) if "parquet/" not in name]:
        error = f"{changed[0]} changed during the run. Run again."
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    result = Result(
        recipe=results.recipe(notebook),
        computed=f"{dt.datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
        trace=trace,
        inputs=_each_input(trace.read, results),
        findings=[out.data[FINDING_TYPE] for out in outputs if FINDING_TYPE in out.get("data", {})],
    )
    error = error and redact(in_plain_words(error), location.home)
    _write_logs(notebook, executed, result, error, redact(printed, location.home), location.data)
    (scratch / BODY_FILE).write_text(_body(executed), encoding="utf-8")
    if error:
        return Outcome(notebook, "failed", error, time.perf_counter() - started, result, scratch)
    folder = results.keep(notebook, result, scratch)
    return Outcome(notebook, "ran", "", time.perf_counter() - started, result, folder)


def _each_input(read: Mapping[str, str], results: Results) -> dict[str, str]:
    inputs: dict[str, str] = {}
    for name, stamp in read.items():
        path = results.location.home / name
        if path.is_dir() and not path.is_relative_to(results.location.store):
            inputs |= {
                f"{name}/{file}": s for file, s in results.fingerprints.of_each(path).items()
            }
        elif path.exists():
            inputs[name] = stamp
    return inputs


def _scrub(node: Any, home: Path) -> Any:
    """Redact every text in a notebook, in place, leaving encoded images alone."""
    if isinstance(node, str):
        pieces = re.split(r"(;base64,[\w+/=]+)", re.sub(r"\x1b\[[\d;]*m", "", node))
        pieces[::2] = [redact(piece, home) for piece in pieces[::2]]
        return "".join(pieces)
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            if key not in ("image/png", "image/jpeg", "id"):
                node[key] = _scrub(node[key], home)
    return node


def _write_logs(
    notebook: Notebook, executed: Any, result: Result, error: str | None, printed: str, data: Path
) -> None:
    lines = [f"{notebook.id}, {result.computed}"]
    lines += [f"read  {name} {stamp}" for name, stamp in result.inputs.items()]
    lines += [f"wrote {name} {stamp}" for name, stamp in result.trace.wrote.items()]
    for cell in executed.cells:
        if cell.get("execution_count"):
            seconds = cell.metadata.papermill.get("duration") or 0
            lines.append(f"cell {cell.execution_count}: {seconds:.2f} s")
            for output in cell.outputs:
                lines += [output.text] if "text" in output else output.get("traceback", [])
    lines += [printed, *(finding["headline"] for finding in result.findings)]
    lines.append(f"FAILED: {error}" if error else "finished")
    for suffix, text in (
        (".log", "\n".join(filter(None, lines))),
        (".ipynb", json.dumps(executed)),
    ):
        with atomic.replacing(data / "_logs" / (notebook.stem + suffix)) as draft:
            draft.write_text(text + "\n", encoding="utf-8", errors="replace")


def _body(executed: Any) -> str:
    for cell in executed.cells:
        if "outputs" in cell:  # Warnings and tracebacks belong in the log.
            cell.outputs = [
                output
                for output in cell.outputs
                if output.get("name") != "stderr" and output.output_type != "error"
            ]
    with _exporting:
        return str(_exporter().from_notebook_node(executed)[0])


def _load_exporter() -> None:
    """Load nbconvert while the first notebook runs, rather than after it."""
    with _exporting:
        _exporter().template  # noqa: B018


@cache
def _exporter() -> Any:
    from nbconvert import HTMLExporter

    return HTMLExporter(
        template_name="basic",
        exclude_input=True,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
