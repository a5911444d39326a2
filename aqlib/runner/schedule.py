"""Decide each notebook's fate as those before it end, and run the due ones side by side."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from aqlib.errors import in_plain_words
from aqlib.io.discovery import files_under
from aqlib.parallel import THREADS
from aqlib.provenance import redact
from aqlib.runner.plan import Notebook
from aqlib.runner.results import Outcome, Results
from aqlib.studies import STUDIES


@dataclass(frozen=True)
class Options:
    """The command line's choices for one run."""

    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    continue_on_error: bool = False
    force: bool = False
    jobs: int = min(THREADS, 4)
    overrides: Mapping[str, Any] = field(default_factory=dict)


class Schedule:
    """One pass over the notebooks."""

    def __init__(
        self, notebooks: Sequence[Notebook], selected: set[str], results: Results, options: Options
    ) -> None:
        self.notebooks = notebooks
        self.selected = selected
        self.results = results
        self.options = options
        self.outcomes: dict[str, Outcome] = {}
        self._stale: set[str] = set()

    def preview(self) -> Iterator[tuple[Notebook, str]]:
        """Say what a run would do with each notebook, changing nothing."""
        waiting = list(self.notebooks)
        while waiting:
            notebook = self._ready(waiting)[0]
            waiting.remove(notebook)
            outcome = self._without_running(notebook)
            due = [name for name in notebook.after if self.outcomes[name].status == "ran"]
            if outcome is None:
                why = "forced" if self.options.force else self.results.why_run(notebook)
                outcome, verdict = Outcome(notebook, "ran"), f"run: {why}"
            elif outcome.status == "unchanged" and due and notebook.id in self.selected:
                outcome, verdict = Outcome(notebook, "ran"), f"run if {due[0]} changes its tables"
            else:
                verdict = outcome.message if outcome.status == "skipped" else outcome.status
            self.outcomes[notebook.id] = outcome
            yield notebook, verdict

    def run(
        self, on_start: Callable[[Notebook], None], on_end: Callable[[Outcome], None]
    ) -> list[Outcome]:
        """Run what is due. On Ctrl-C, end the kernels and return what there is."""
        waiting = list(self.notebooks)
        running: dict[Future[Outcome], Notebook] = {}
        due: set[str] = set()

        def end(outcome: Outcome) -> None:
            self.outcomes[outcome.notebook.id] = outcome
            on_end(outcome)

        with ThreadPoolExecutor(self.options.jobs) as pool:
            try:
                while waiting or running:
                    n_waiting = len(waiting)
                    for notebook in self._ready(waiting):
                        is_known_due = notebook.id in due and not self._halted_by()
                        if not is_known_due and (outcome := self._without_running(notebook)):
                            if outcome.status == "skipped" and notebook.id in self.selected:
                                self.results.forget(notebook)
                            waiting.remove(notebook)
                            end(outcome)
                        elif len(running) < self.options.jobs:
                            waiting.remove(notebook)
                            on_start(notebook)
                            running[pool.submit(self._attempt, notebook, self._kernels)] = notebook
                        else:
                            due.add(notebook.id)
                    if len(waiting) == n_waiting:
                        # Without a time-out, Windows would not deliver Ctrl-C.
                        for future in wait(running, 1, FIRST_COMPLETED).done:
                            del running[future]
                            end(future.result())
            except KeyboardInterrupt:
                self._kernels.stop()
        for notebook in self.notebooks:
            if notebook.id not in self.outcomes:
                end(Outcome(notebook, "interrupted", "The run was stopped."))
        return [self.outcomes[notebook.id] for notebook in self.notebooks]

    @cached_property
    def _kernels(self) -> Any:
        # Imported late: a run with nothing to do should not pay for Jupyter.
        from aqlib.runner import processes

        processes.prepare()  # The kernels' imports then overlap with the next one.
        # jsonschema would take over a second to load this optional checker of web addresses.
        sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
        from aqlib.runner.kernels import Kernels

        return Kernels()

    def _attempt(self, notebook: Notebook, kernels: Any) -> Outcome:
        from aqlib.runner.attempt import attempt

        try:
            outcome = attempt(
                notebook, self.results, kernels, self.options.overrides, self.options.force
            )
        except Exception as error:
            message = redact(f"{type(error).__name__}: {error}", self.results.location.home)
            return Outcome(notebook, "failed", in_plain_words(message))
        if outcome.status == "ran":
            outcome.message = _stale_notice(
                [name for name in notebook.after if name in self._stale]
            )
        return outcome

    def _ready(self, waiting: Sequence[Notebook]) -> list[Notebook]:
        return [each for each in waiting if all(name in self.outcomes for name in each.after)]

    def _halted_by(self) -> str | None:
        failed = (name for name, outcome in self.outcomes.items() if outcome.status == "failed")
        return None if self.options.continue_on_error else next(failed, None)

    def _without_running(self, notebook: Notebook) -> Outcome | None:
        """Return the outcome of a notebook that need not or cannot run; None if it is due."""
        before = [self.outcomes[name] for name in notebook.after]
        if reason := self._no_input(notebook, before):
            return Outcome(notebook, "skipped", reason)
        if broken := [each for each in before if each.status in ("failed", "blocked")]:
            return Outcome(notebook, "blocked", f"Not run: it needs {broken[0].notebook.id}.")
        stale = [name for name in notebook.after if name in self._stale]
        is_due = self.results.why_run(notebook) is not None
        if notebook.id not in self.selected:
            if (is_due or stale) and self.results.load(notebook):
                self._stale.add(notebook.id)
            return Outcome(notebook, "not selected", "Not selected for this run.")
        if stale:
            self._stale.add(notebook.id)
        if not (is_due or self.options.force):
            result, folder = self.results.load(notebook), self.results.folder / notebook.stem
            return Outcome(notebook, "unchanged", _stale_notice(stale), 0, result, folder)
        if failed := self._halted_by():
            return Outcome(notebook, "blocked", f"Not run: the run halted when {failed} failed.")
        return None

    def _no_input(self, notebook: Notebook, before: Sequence[Outcome]) -> str | None:
        location = self.results.location
        folders = notebook.raw or (() if before else STUDIES.get(notebook.study, ()))
        if folders:
            is_generated = location.is_sample and notebook.study in STUDIES
            if is_generated or any(files_under(location.data / "raw" / name) for name in folders):
                return None
            return f"Skipped: no files in {' or '.join(f'data/raw/{name}' for name in folders)}."
        if notebook.is_declared and before and all(each.status == "skipped" for each in before):
            return before[0].message
        return None


def _stale_notice(stale: Sequence[str]) -> str:
    if not stale:
        return ""
    return f"These results rest on out-of-date tables from {', '.join(stale)}. Run every step."
