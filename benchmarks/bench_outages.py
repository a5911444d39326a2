"""A synthetic national EAGLE-I year against a bare DuckDB scan, and the study at ten times."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from aqlib import geo
from aqlib.io import atomic
from aqlib.outages.sample import write_sample
from benchmarks import harness
from benchmarks.harness import Cost, Figure

N_COUNTIES, N_DAYS, ROWS = 3000, 365, 26_000_000
EVENTS_PER_COUNTY_DAY = 0.2
# The sample's size for a state of 60 counties.
USUAL_SIZE = 5

# Each script is timed after its imports, and gets the workspace as `home`.
SCAN = (
    "import duckdb",
    """
query = "select count(fips_code), sum(customers_out), max(run_start_time) from read_csv(?)"
duckdb.execute(query, [str(home / "data/raw/outages/eaglei_outages_2022.csv")]).fetchall()
""",
)
TABLES = (
    "from aqlib import Workspace; from aqlib.outages import ingest",
    "ingest(Workspace(home))",
)
FRAMES = (
    "from aqlib.outages import blocks, events, read",
    'readings = read(home / "data/raw/outages"); blocks(readings); events(readings)',
)


def measure(repeats: int) -> Iterator[Figure]:
    home = _national_year()
    scans: list[Cost] = []
    ways = {"tables": partial(_script, TABLES, home), "DataFrames": partial(_script, FRAMES, home)}
    costs: dict[str, list[Cost]] = {way: [] for way in ways}
    for _ in range(repeats):
        scans.append(_script(SCAN, home))
        for way, work in ways.items():
            costs[way].append(work())
    scan = harness.median(scans).seconds
    for way, own in costs.items():
        name, cost = (
            f"Outages: a national year to readings, blocks and events, as {way}",
            harness.median(own),
        )
        ratio = float(np.median([a.seconds / b.seconds for a, b in zip(own, scans, strict=True)]))
        detail = f"{cost.seconds:.1f} s against {scan:.1f} s for three columns"
        yield Figure(name, ratio, "x a DuckDB scan", at_most=4, detail=detail)
        yield Figure(f"{name}: peak memory", cost.megabytes, "MB", at_most=2000)
    _clear(home)

    large, usual = (partial(_run_all, _sample(size)) for size in (10 * USUAL_SIZE, USUAL_SIZE))
    ratio, ten, one = harness.side_by_side(large, usual, repeats)
    name = "Outages: run_all.py on 600 counties, 120 days and four runs a day"
    detail = f"{ten.seconds:.1f} s against {one.seconds:.1f} s for 60 counties"
    yield Figure(name, ratio, "x the time", at_most=12, detail=detail)
    yield Figure(f"{name}: peak memory", ten.megabytes, "MB", at_most=3000)


def _script(script: tuple[str, str], home: Path) -> Cost:
    _clear(home)
    lines = [
        "import pathlib, sys, time",
        script[0],
        "home, started = pathlib.Path(sys.argv[1]), time.perf_counter()",
        script[1],
        "print('\\nseconds:', time.perf_counter() - started)",
    ]
    return harness.command([sys.executable, "-c", "\n".join(lines), home])


def _run_all(home: Path) -> Cost:
    _clear(home)
    return harness.command([sys.executable, "run_all.py", "--config", home, "--only", "outages"])


def _clear(home: Path) -> None:
    for made in {*home.glob("data/*"), home / "reports"} - {home / "data" / "raw"}:
        atomic.remove(made)


def _sample(size: int) -> Path:
    home = harness.SCRATCH / f"outages_sample_{size}"
    if not home.exists():
        with atomic.replacing(home) as draft:
            write_sample(draft / "data" / "raw", size=size, seed=1)
            (draft / "config.yaml").write_text("synthetic: true\n")
    return home


def _national_year() -> Path:
    home = harness.SCRATCH / "outages_national"
    if not home.exists():
        with atomic.replacing(home) as draft:
            (draft / "data/raw/outages").mkdir(parents=True)
            _write_year(draft / "data/raw/outages")
            (draft / "config.yaml").write_text("synthetic: true\n")
    return home


def _write_year(folder: Path) -> None:
    """Write rows in time order, as EAGLE-I does. Large counties are in most runs."""
    random = np.random.default_rng(0)
    counties = geo.counties().sample(N_COUNTIES, random_state=0).sort_values("fips")
    names = pa.Table.from_pandas(counties[["fips", "county", "state"]], preserve_index=False)
    customers = random.lognormal(9.6, 1.3, N_COUNTIES).astype(int) + 300
    presence = np.minimum(np.sqrt(customers) / np.sqrt(customers).mean(), 4.5)
    presence *= 0.95 * ROWS / (presence.sum() * N_DAYS * 96)
    lines = (
        f"{int(fips)},{count}\n" for fips, count in zip(counties["fips"], customers, strict=True)
    )
    (folder / "MCC.csv").write_text("County_FIPS,Customers\n" + "".join(lines))
    options = csv.WriteOptions(include_header=False, quoting_style="none")
    with (folder / "eaglei_outages_2022.csv").open("wb") as file:
        file.write(b"fips_code,county,state,customers_out,run_start_time\n")
        for day in np.datetime64("2022-01-01", "s") + np.arange(N_DAYS) * 86_400:
            shape = (24, N_COUNTIES)
            hourly = (random.random(shape) < presence) * random.geometric(0.12, shape)
            out = np.repeat(hourly, 4, axis=0)
            hit = np.flatnonzero(random.random(N_COUNTIES) < EVENTS_PER_COUNTY_DAY)
            age = np.arange(96)[:, None] - random.integers(96, size=len(hit))
            peak = customers[hit] * np.minimum(random.lognormal(-4.3, 1.1, len(hit)), 0.9)
            out[:, hit] += (peak * ((age >= 0) & (age < 9)) * 0.8 ** np.abs(age)).astype(int)
            slot, county = np.nonzero(out)
            rows = names.take(county).append_column("customers_out", [out[slot, county]])
            csv.write_csv(rows.append_column("time", [day + slot * 900]), file, options)
