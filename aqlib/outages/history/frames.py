"""Readings, blocks and events as DataFrames, with no workspace."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib import io
from aqlib.config.base import DateOrder
from aqlib.config.outages import OutageSettings
from aqlib.errors import InputError
from aqlib.outages.history import batches, eaglei, timeline
from aqlib.outages.history.customers import Customers, given_customers, read_customers
from aqlib.outages.history.given import Given
from aqlib.outages.history.spells import find_events
from aqlib.outages.tables.history import OUTAGE_BLOCKS, OUTAGE_EVENTS, OUTAGE_READINGS
from aqlib.parallel import map_batches
from aqlib.report.html import count, listing
from aqlib.store.frames import to_frame
from aqlib.store.table import Table

MAX_SILENCE_DAYS = OutageSettings.model_fields["max_silence_days"].default
# Over 32 MB, the size from which freed memory goes back to the system.
ROWS_PER_SPLIT = 2_200_000
PerCounty = Callable[[timeline.Timeline], Mapping[str, np.ndarray]]
# A group's number, and how to get its rows when their turn comes.
Group = tuple[int, Callable[[], np.ndarray]]


def read(
    paths: io.Paths,
    customers: Customers | None = None,
    *,
    date_order: DateOrder | None = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Read EAGLE-I files into a row per county and quarter hour, as in outage_readings.

    `customers` is MCC.csv, a table like it or a mapping by FIPS code. Without it, an MCC.csv
    among `paths` is used. Counties that it lacks take the files' own total_customers, if any.
    """
    sources = io.discover(paths)
    by_kind = defaultdict(list)
    for source, kind in zip(sources, batches.kinds_of(sources), strict=True):
        by_kind[kind].append(source)
    if unknown := by_kind[batches.UNKNOWN]:
        warnings.warn(f"Not outage files: {listing(s.name for s in unknown)}.", stacklevel=2)
    is_given = customers is not None
    totals = given_customers(customers) if is_given else read_customers(by_kind[batches.CUSTOMERS])
    groups: dict[int, list[np.ndarray]] = defaultdict(list)
    tally = eaglei.Tally()
    parse = partial(_parse, date_order=date_order)
    for dealt, counted in map_batches(parse, by_kind[batches.READINGS], executor):
        while dealt:
            group, rows = dealt.pop()
            groups[group].append(rows)
        tally.runs.update(counted.runs)
        tally.rows.update(counted.rows)
        tally.counties.update(counted.counties)
    if rejected := tally.rows["rows_rejected"]:
        warnings.warn(f"Left out {count(rejected, 'row')} with no county or time.", stacklevel=2)
    if not groups:
        return to_frame(OUTAGE_READINGS.schema.empty_table())
    runs = timeline.Runs.covering(np.array(sorted(tally.runs)), len(tally.counties))
    work = ((group, partial(np.concatenate, groups.pop(group))) for group in sorted(groups))
    return _per_county(OUTAGE_READINGS, timeline.readings, work, runs, totals, executor)


def events(
    readings: pd.DataFrame,
    threshold: float = 0.005,
    gap_minutes: float = 60,
    *,
    min_customers: int = 1,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Find the spells with at least `threshold` of a county's customers out, as in outage_events.

    Such readings up to `gap_minutes` apart are one event. PNNL's rule, which needs no customer
    counts, is `threshold=0, gap_minutes=0, min_customers=200`.
    """
    if not (0 <= threshold <= 1 and gap_minutes >= 0 and min_customers >= 1):
        raise InputError(
            "threshold is a share from 0 to 1, gap_minutes is 0 or more, and min_customers is 1 "
            "or more. For a number of customers, give threshold=0 and min_customers."
        )
    given = Given.of(readings)
    if threshold:
        _name_counties_without_customers(given)
    find = partial(
        find_events, threshold=threshold, gap_minutes=gap_minutes, min_customers=min_customers
    )
    return _of_given(OUTAGE_EVENTS, find, given, executor)


def blocks(
    readings: pd.DataFrame, min_samples: int = 8, *, executor: Executor | None = None
) -> pd.DataFrame:
    """Summarise every county and 6-hour block, as in outage_blocks.

    The feed is taken to have run at the times in `readings`, so choose counties afterwards.
    """
    summarise = partial(timeline.blocks, min_samples=min_samples)
    return _of_given(OUTAGE_BLOCKS, summarise, Given.of(readings), executor)


def _parse(
    source: io.Source, date_order: DateOrder | None
) -> tuple[list[tuple[int, np.ndarray]], eaglei.Tally]:
    tally = eaglei.Tally()
    blocks = eaglei.read_rows(source, eaglei.Selection(), date_order, tally)
    return list(eaglei.by_group(blocks, ROWS_PER_SPLIT)), tally


def _of_given(
    table: Table, compute: PerCounty, given: Given, executor: Executor | None
) -> pd.DataFrame:
    if not len(given.counties):
        return to_frame(table.schema.empty_table())
    return _per_county(table, compute, given.groups(), given.runs(), {}, executor)


def _per_county(
    table: Table,
    compute: PerCounty,
    groups: Iterable[Group],
    runs: timeline.Runs,
    customers: Mapping[int, int],
    executor: Executor | None,
) -> pd.DataFrame:
    feed = batches.Feed(runs, customers, False, MAX_SILENCE_DAYS)
    parts = map_batches(partial(_group, table, compute, feed), groups, executor)
    rows = pa.concat_tables([part for part in parts if len(part)] or [table.schema.empty_table()])
    # A column at a time, so that a national year is never held twice.
    columns = {}
    for name in table.names:
        columns[name], rows = to_frame(rows.select([name]))[name], rows.drop_columns(name)
        pa.default_memory_pool().release_unused()
    return pd.DataFrame(columns, copy=False)


def _group(table: Table, compute: PerCounty, feed: batches.Feed, group: Group) -> pa.Table:
    number, get_rows = group
    lines = feed.timelines(number, get_rows())
    rows = batches.stack(table, {fips: compute(line) for fips, _, line in lines})
    # Memory that Arrow allocates can be handed back to the system; NumPy's often cannot.
    copies = [batch.copy_to(pa.default_cpu_memory_manager()) for batch in rows.to_batches()]
    return pa.Table.from_batches(copies, rows.schema)


def _name_counties_without_customers(given: Given) -> None:
    if lacking := given.counties_without_customers():
        message = (
            f"No customer count for {listing((f'{fips:05}' for fips in lacking), most=20)}, so no "
            "events by share. Give outages.read the file MCC.csv, or use threshold=0 with "
            "min_customers."
        )
        if len(lacking) == len(given.counties):
            raise InputError(message)
        warnings.warn(message, stacklevel=3)
