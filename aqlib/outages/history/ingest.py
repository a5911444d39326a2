"""Outage files to a workspace's tables: each file is parsed once, then counties go in groups."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib import io, store
from aqlib.config.base import DateOrder
from aqlib.config.outages import OutageSettings
from aqlib.errors import InputError
from aqlib.io.fingerprints import digest
from aqlib.outages import places
from aqlib.outages.history import batches, eaglei, reliability, summaries, timeline
from aqlib.outages.history.customers import read_customers
from aqlib.outages.history.spells import find_events
from aqlib.outages.tables import history as tables
from aqlib.workspace import Workspace

# Few enough to be sorted in the processor's cache.
ROWS_PER_SPLIT = 500_000
BY_COUNTY = (
    tables.OUTAGE_READINGS,
    tables.OUTAGE_BLOCKS,
    tables.OUTAGE_EVENTS,
    tables.OUTAGE_DAILY,
    tables.OUTAGE_SAIDI,
)


@dataclass(frozen=True)
class Group:
    """One group of counties, as a batch."""

    number: int
    files: Sequence[Path]
    named: Sequence[int]
    """Counties that the settings name, which get rows even if the files have none."""
    time_zones: Mapping[str, str]
    feed: batches.Feed


def ingest(workspace: Workspace) -> None:
    """Read data/raw/outages into counties, readings, runs, blocks, events and the SAIDI tables."""
    settings, sources = workspace.settings.outages, workspace.sources("outages")
    kinds = dict(zip(sources, batches.kinds_of(sources), strict=True))
    customers = read_customers(s for s in sources if kinds[s] == batches.CUSTOMERS)
    selection = batches.selection_of(settings)
    yearly = [source for source in sources if kinds[source] == batches.READINGS]
    parsed = workspace.cache("outage_files").map_files(
        _parse, yearly, selection, settings.date_order
    )
    tallies = [json.loads((folder / "tally.json").read_bytes()) for folder in parsed]
    runs: Counter[int] = Counter()
    for tally in tallies:
        runs.update(dict(tally["runs"]))
    slots = np.array(sorted(runs), np.int64)
    is_inside = (slots >= selection.first) & (slots < selection.end)
    if not is_inside.any():
        raise InputError(_nothing_in_window(slots))
    near = slots[(slots >= selection.first - selection.margin)]
    near = near[near < selection.end + selection.margin]
    prefer_rows = settings.customers_from == "readings"
    n_counties = len({fips for tally in tallies for fips in tally["counties"]})
    ran = timeline.Runs.covering(near, n_counties)
    feed = batches.Feed(ran, customers, prefer_rows, settings.max_silence_days)
    groups = _groups(parsed, feed, settings)
    shared = ([folder.name for folder in parsed], sorted(customers.items()))
    stamp = digest(shared)
    folders = workspace.cache("outage_counties").map(
        _summarise, groups, [(group.number, stamp) for group in groups], settings
    )

    for table in BY_COUNTY:
        workspace.save(table, store.Parts(folders))
    quality = [
        row for folder in folders for row in json.loads((folder / "quality.json").read_bytes())
    ]
    own = places.own_counties(workspace)
    counties = places.describe((row["fips"] for row in quality), settings, own)
    workspace.save(tables.COUNTIES, counties.merge(pd.DataFrame(quality), on="fips"))
    n_rows = [runs[slot] for slot in slots[is_inside].tolist()]
    times = eaglei.times_of(slots[is_inside])
    workspace.save(tables.OUTAGE_RUNS, pa.table({"time": times, "n_rows": n_rows}))
    counted = {source: tally["rows"] for source, tally in zip(yearly, tallies, strict=True)}
    files = [{"file": s.name, "kind": kinds[s]} | counted.get(s, {}) for s in sources]
    workspace.save(tables.OUTAGE_FILES, pd.DataFrame(files, columns=tables.OUTAGE_FILES.names))
    summed = ["day", "customer_hours", "total_customers", "known_fraction"]
    territory = reliability.territory_days(workspace.arrow("outage_daily", summed))
    workspace.save(tables.TERRITORY_DAILY, pa.table(territory))


def _parse(
    source: io.Source, folder: Path, selection: eaglei.Selection, date_order: DateOrder | None
) -> None:
    tally = eaglei.Tally()
    blocks = eaglei.read_rows(source, selection, date_order, tally)
    for group, rows in eaglei.by_group(blocks, ROWS_PER_SPLIT):
        with (folder / f"{group}.rows").open("ab") as file:
            file.write(rows.data)
    counted = {"rows": tally.rows, "runs": list(tally.runs.items()), "counties": [*tally.counties]}
    (folder / "tally.json").write_text(json.dumps(counted), encoding="utf-8")


def _groups(parsed: Sequence[Path], feed: batches.Feed, settings: OutageSettings) -> list[Group]:
    files, named = defaultdict(list), defaultdict(list)
    for path in (path for folder in parsed for path in folder.glob("*.rows")):
        files[int(path.stem)].append(path)
    for fips in map(int, places.named_counties(settings.county_fips)):
        named[fips // eaglei.GROUP].append(fips)
    numbers = sorted({*files, *named})
    if not numbers:
        raise InputError("No county matches outages.county_fips. Correct it, or leave it empty.")
    codes = [f"{n * eaglei.GROUP + last:05}" for n in numbers for last in range(eaglei.GROUP)]
    zones = places.describe(codes, settings).set_index("fips")["time_zone"].to_dict()
    return [Group(number, files[number], named[number], zones, feed) for number in numbers]


def _summarise(group: Group, folder: Path, settings: OutageSettings) -> None:
    parts = [np.fromfile(path, np.int32) for path in group.files]
    all_rows = np.concatenate([np.empty(0, np.int32), *parts]).reshape(-1, 4)
    window = batches.selection_of(settings)
    slots = all_rows[:, eaglei.SLOT]
    is_inside = (slots >= window.first) & (slots < window.end)
    n_rows = np.bincount(all_rows[:, eaglei.FIPS], is_inside, (group.number + 1) * eaglei.GROUP)
    results: list[list[pa.Table]] = [[] for _ in BY_COUNTY]
    quality: list[dict[str, Any]] = []
    for lines in group.feed.timelines(all_rows, group.named):
        lines = lines.between(window.first, window.end)
        zones = [group.time_zones[f"{fips:05}"] for fips in lines.counties.tolist()]
        days = reliability.county_days(lines, zones)
        found = find_events(
            lines,
            settings.event_outage_threshold,
            settings.event_gap_minutes,
            settings.event_min_customers,
        )
        blocks = summaries.blocks(lines, settings.min_samples_per_block)
        columns = (summaries.readings(lines), blocks, found, days, reliability.yearly(days))
        for table, result, own in zip(BY_COUNTY, results, columns, strict=True):
            result.append(batches.as_table(table, lines, own))
        quality += _county_rows(lines, n_rows, group.feed)
    for table, result in zip(BY_COUNTY, results, strict=True):
        store.write_part(table, batches.joined(table, result), folder)
    (folder / "quality.json").write_text(json.dumps(quality), encoding="utf-8")


def _county_rows(
    lines: timeline.Timelines, n_rows: np.ndarray, feed: batches.Feed
) -> Iterator[dict[str, Any]]:
    kinds, totals = summaries.quality(lines), lines.total_at(lines.edges[1:] - 1).tolist()
    for county, (fips, total) in enumerate(zip(lines.counties.tolist(), totals, strict=True)):
        counts = {name: int(each[county]) for name, each in kinds.items()}
        source = "mcc" if total == feed.customers.get(fips) else "readings"
        yield counts | {
            "fips": f"{fips:05}",
            "total_customers": total,
            "customers_source": None if np.isnan(total) else source,
            "n_duplicates": int(n_rows[fips]) - counts["n_readings"],
        }


def _nothing_in_window(slots: np.ndarray) -> str:
    if not len(slots):
        return "The files in data/raw/outages have a header but no readings. Download them again."
    first, last = eaglei.times_of(slots[[0, -1]]).astype("datetime64[D]")
    return (
        f"The outage readings run from {first} to {last}, and none lies between "
        "outages.start_date and outages.end_date. Change those, or add the year's file."
    )
