"""Grain: files to the fact table beside pandas, the weather tests, and a larger suite run."""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

import aqlib
from aqlib import grain
from aqlib.grain import tables
from aqlib.grain.sample import HEADER, write_sample
from aqlib.io.atomic import replacing
from benchmarks.harness import SCRATCH, Cost, Figure, command, median, side_by_side, timed


def measure(repeats: int) -> Iterator[Figure]:
    """Yield the figures. Every input is synthetic."""
    sample = _raw(_generated(1))
    _to_fact_table(sample)  # Both sides start with their libraries loaded.
    for layout, workspace in (
        ("monthly files", _generated(100)),
        ("seven large files", _merged(_generated(100))),
    ):
        folder = _raw(workspace)
        ratio, ours, theirs = side_by_side(
            partial(_to_fact_table, folder), partial(_pandas_parse, folder), repeats
        )
        yield Figure(
            f"Grain, 100 times the sample, {layout}: files to fact table / pandas' parse",
            ratio,
            "x",
            at_most=3,
            detail=f"{len(list(folder.glob('*.csv'))):,} files; {ours.seconds:.2f} s, with the "
            f"Parquet written, against {theirs.seconds:.2f} s",
        )

    test = partial(grain.association, grain.read(sample), grain.read_weather(sample))
    seconds = median([timed(test) for _ in range(5 * repeats)]).seconds
    yield Figure("Grain, association on one season", seconds, "s", at_most=0.2)

    ratio, large, usual = side_by_side(partial(_run_all, 10), partial(_run_all, 1), repeats)
    detail = f"{large.seconds:.1f} s against {usual.seconds:.1f} s"
    yield Figure("Grain, run_all.py on ten times the sample", ratio, "x", at_most=12, detail=detail)
    yield Figure("Grain, peak memory at ten times", large.megabytes, "MB", at_most=3000)


def _pandas_parse(folder: Path) -> Cost:
    read = partial(
        pd.read_csv, dtype={"farmer_id": "str"}, parse_dates=["reading_date", "dispatch_date"]
    )
    return timed(lambda: pd.concat(map(read, sorted(folder.glob("*.csv")))))


def _to_fact_table(folder: Path) -> Cost:
    def work(workspace: aqlib.Workspace) -> None:
        staged = grain.stage(folder)
        weather = grain.stage_weather(staged.replies).days
        table = replace(tables.FCT_STORAGE_WEATHER, csv=False)
        workspace.save(table, grain.join_weather(staged.storage, weather))

    with tempfile.TemporaryDirectory() as home:
        Path(home, "config.yaml").touch()
        return timed(partial(work, aqlib.Workspace(home)))


def _run_all(size: int) -> Cost:
    options = ["--config", _generated(size), "--only", "grain", "--force"]
    return command([sys.executable, "run_all.py", *options])


def _raw(workspace: Path) -> Path:
    return workspace / "data" / "raw" / "grain"


def _generated(size: int) -> Path:
    workspace = SCRATCH / f"grain-{size}"
    if not workspace.exists():
        with replacing(workspace) as draft:
            write_sample(_raw(draft).parent, size=size, seed=1)
            (draft / "config.yaml").write_text("synthetic: true\n", encoding="utf-8")
    return workspace


def _merged(original: Path) -> Path:
    """The same rows in a few large files that have an elevator column, which suits pandas best."""
    workspace = original.with_name(f"{original.name}-merged")
    if not workspace.exists():
        with replacing(workspace) as draft:
            _raw(draft).mkdir(parents=True)
            for path in sorted(_raw(original).iterdir()):
                if path.suffix != ".csv":
                    (_raw(draft) / path.name).write_bytes(path.read_bytes())
                    continue
                _, elevator, month = path.stem.split("_")
                with (_raw(draft) / f"{month}.csv").open("a", encoding="utf-8") as file:
                    file.write("" if file.tell() else f"elevator,{HEADER}")
                    lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
                    file.writelines(f"{elevator},{line}" for line in lines[1:])
    return workspace
