"""The air study beside `pandas.read_csv` of the same files, and at ten times the size."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from aqlib import Workspace, air
from aqlib.runner.schedule import Options
from benchmarks import air_inputs
from benchmarks.harness import Cost, Figure, command, median, side_by_side, timed

BARE_READ = """
import pathlib, sys, time, pandas
started = time.perf_counter()
for path in pathlib.Path(sys.argv[1], "data/raw").rglob("*2015_2025.csv"):
    pandas.read_csv(path)
print("seconds:", time.perf_counter() - started)
"""


def measure(repeats: int) -> Iterator[Figure]:
    region = air_inputs.region()
    new_month = region / "data/raw/air/Ozone_2026_01.csv"
    new_month.unlink(missing_ok=True)

    def bare_read() -> Cost:
        return command([sys.executable, "-c", BARE_READ, region])

    # The yardstick varies from run to run by more than this target's margin.
    ratio, cold, read = side_by_side(lambda: _table_work(_cleared(region)), bare_read, 5 * repeats)
    detail = f"{cold.seconds:.1f} s; read_csv {read.seconds:.1f} s"
    yield Figure("Air: raw files to every table and CSV", ratio, "x read_csv", 3, detail=detail)

    ratio, cold, read = side_by_side(
        lambda: _table_work(_cleared(region), jobs=1), bare_read, repeats
    )
    detail = f"{cold.seconds:.1f} s; read_csv {read.seconds:.1f} s"
    yield Figure("The same, one notebook at a time", ratio, "x read_csv", detail=detail)

    def after_a_month() -> Cost:
        air_inputs.write_new_month(new_month)
        return _table_work(region)

    def before_it() -> Cost:
        new_month.unlink(missing_ok=True)
        return _table_work(_cleared(region))

    ratio, _, warm = side_by_side(before_it, after_a_month, repeats)
    in_steps = _tables(region)
    _table_work(_cleared(region))
    assert in_steps == _tables(region), "a new month gave other tables than a cold run"
    new_month.unlink()
    detail = f"{warm.seconds:.1f} s; same tables as a cold run"
    yield Figure("Air: table work after one new month", 1 / ratio, "of cold", 0.2, detail=detail)

    ratio, whole, read = side_by_side(lambda: _run_all(_cleared(region)), bare_read, repeats)
    detail = f"{whole.seconds:.1f} s; read_csv {read.seconds:.1f} s"
    yield Figure("Air: `run_all.py`, cold", ratio, "x read_csv", 9, detail=detail)
    yield Figure("Air: peak memory of all processes", whole.megabytes, "MB", 1500)
    yield Figure(
        "Air: `run_all.py`, nothing changed",
        median([_run_all(region) for _ in range(repeats + 1)]).seconds,
        "s",
        2,
    )

    ws, site = Workspace(region), air_inputs.REGION.sites[15].aqsid
    decade = ws.table("pollutant_observations", aqsid=site)
    air.design_values(decade)
    for name, work in (
        (
            "One site's decade from the store",
            lambda: ws.table("pollutant_observations", aqsid=site),
        ),
        ("Its design values", lambda: air.design_values(decade)),
    ):
        seconds = median([timed(work) for _ in range(repeats)]).seconds
        yield Figure(name, seconds, "s", 0.3, detail=f"{len(decade):,} rows")

    nation = air_inputs.nation()
    large = _run_all(_cleared(nation))
    rows = Workspace(nation).table("air_files")["rows_read"].sum()
    detail = f"{large.seconds:.0f} s; {rows / 1e6:.0f}M rows, 1,100 sites; one run"
    yield Figure("Air: ten times the input", large.seconds / whole.seconds, "x", 12, detail=detail)
    yield Figure("Air: its peak memory", large.megabytes, "MB", 3000)


def _cleared(workspace: Path) -> Path:
    for folder in [*(workspace / "data").glob("*/"), workspace / "reports"]:
        if folder.is_dir() and folder.name != "raw":
            shutil.rmtree(folder)
    return workspace


def _table_work(workspace: Path, jobs: int = Options.jobs) -> Cost:
    return command([sys.executable, "-m", "benchmarks.table_work", workspace, "air", str(jobs)])


def _run_all(workspace: Path) -> Cost:
    return command([sys.executable, "run_all.py", "--config", workspace])


def _tables(workspace: Path) -> dict[str, list[str]]:
    ws = Workspace(workspace)
    return {name: [piece.stamp for piece in ws.pieces(name)] for name in ws.tables()["table"]}
