"""`aqlib run`: the whole suite, from the plan to the report and the summary."""

import datetime as dt
import json
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from aqlib.io import atomic
from aqlib.location import Location
from aqlib.parallel import map_batches
from aqlib.provenance import PACKAGE, git_commit, redact, versions
from aqlib.runner.plan import Notebook, load_plan, select
from aqlib.runner.results import Outcome, Results
from aqlib.runner.schedule import Options, Schedule
from aqlib.studies import RAW_FOLDERS, STUDIES

INTERRUPTED_EXIT = 130


def dry_run(location: Location, options: Options) -> int:
    """Print what a run would do."""
    schedule = _schedule(Results(location, is_preview=True), options)
    if location.is_sample:
        print("Using the synthetic sample in data/sample/.")
    width = max(len(notebook.id) for notebook in schedule.notebooks)
    for notebook, verdict in schedule.preview():
        print(f"{notebook.id:<{width}}  {verdict}")
    return 0


def run(location: Location, options: Options) -> int:
    """Run the suite, and return the command's exit status."""
    started, clock = dt.datetime.now().astimezone(), time.perf_counter()
    schedule = _schedule(Results(location), options)
    reports = location.home / "reports"
    with location.lock():
        for folder in (reports, *location.data.glob("*/")):
            if folder.name != "raw":
                atomic.recover(folder)
        schedule.results.recover(schedule.notebooks)
        if location.is_sample:
            print("Using the synthetic sample in data/sample/.", flush=True)
            _generate_sample(location, schedule)
        progress = _Progress(len(schedule.selected))
        outcomes = schedule.run(progress.start, progress.end)

        from aqlib.runner.history import record_run
        from aqlib.runner.publish import new_report_folder, publish

        folder = new_report_folder(reports)
        facts = _facts(location, started)
        _print_summary(outcomes, time.perf_counter() - clock)
        publish(outcomes, facts, folder)
        record_run(location, folder.name, started, outcomes, facts)
        schedule.results.recover(schedule.notebooks)
        schedule.results.fingerprints.save(forget_unused=True)
    print(f"Report: {folder / 'index.html'}")
    statuses = {outcome.status for outcome in outcomes}
    return INTERRUPTED_EXIT if "interrupted" in statuses else int("failed" in statuses)


def _schedule(results: Results, options: Options) -> Schedule:
    notebooks = load_plan(results.location.notebooks, results.location.settings)
    selected = select(notebooks, options.only, options.skip)
    return Schedule(notebooks, selected, results, options)


def _generate_sample(location: Location, schedule: Schedule) -> None:
    from aqlib.sample import ensure_sample

    size, seed = location.settings.sample_size, location.settings.sample_seed
    chosen = [notebook for notebook in schedule.notebooks if notebook.id in schedule.selected]
    needed = {notebook.study for notebook in chosen}
    needed |= {RAW_FOLDERS.get(folder, "") for notebook in chosen for folder in notebook.raw}
    studies = [study for study in STUDIES if study in needed]
    list(map_batches(lambda study: ensure_sample(location.root, study, size, seed), studies))


def _facts(location: Location, started: dt.datetime) -> dict[str, Any]:
    changed = location.settings.model_dump(mode="json", exclude_defaults=True)
    return {
        "title": location.settings.title,
        "started": f"{started:%Y-%m-%d %H:%M %Z}",
        "is_synthetic": location.is_synthetic,
        "versions": versions(),
        "git_commit": git_commit(location.home) or git_commit(PACKAGE),
        "changed_settings": {
            name: redact(json.dumps(value, ensure_ascii=False), location.home)
            for name, value in _flatten(changed)
        },
    }


def _flatten(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{inner}", leaf) for inner, leaf in _flatten(value))
        else:
            yield name, value


class _Progress:
    """A line as each notebook starts and ends, which also reads well in a batch log."""

    def __init__(self, total: int) -> None:
        self._total, self._ended = total, 0

    def start(self, notebook: Notebook) -> None:
        print(f"[{self._ended:>2}/{self._total}] {notebook.id} ...", flush=True)

    def end(self, outcome: Outcome) -> None:
        self._ended = min(self._ended + (outcome.status != "not selected"), self._total)
        if outcome.seconds:
            line = f"{outcome.notebook.id} {outcome.status} ({outcome.seconds:.1f} s)"
            print(f"[{self._ended:>2}/{self._total}] {line}", flush=True)


def _print_summary(outcomes: Sequence[Outcome], seconds: float) -> None:
    width = max(len("Notebook"), *(len(outcome.notebook.id) for outcome in outcomes))
    print(f"\n{'Notebook':<{width}}  {'Status':<12} Seconds")
    for outcome in outcomes:
        took = f"{outcome.seconds:.1f}" if outcome.seconds else ""
        note = "" if outcome.status in ("failed", "not selected") else outcome.message
        print(f"{outcome.notebook.id:<{width}}  {outcome.status:<12} {took:>7}  {note}".rstrip())
    print(f"{'Total':<{width}}  {'':<12} {seconds:>7.1f}\n", flush=True)
    for outcome in outcomes:
        if outcome.status == "failed":
            print(f"{outcome.notebook.id} failed: {outcome.message}\n", file=sys.stderr, flush=True)
