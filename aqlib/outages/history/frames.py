"""Readings, blocks and events as DataFrames, with no workspace."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib import io
from aqlib.config.base import DateOrder
from aqlib.config.outages import OutageSettings
from aqlib.errors import InputError
from aqlib.outages.history import batches, eaglei, summaries, timeline
from aqlib.outages.history.customers import Customers, given_customers, read_customers
from aqlib.outages.history.given import Given
from aqlib.outages.history.spells import find_events
from aqlib.outages.tables.history import OUTAGE_BLOCKS, OUTAGE_EVENTS, OUTAGE_READINGS
from aqlib.parallel import map_batches
from aqlib.report.html import count, listing
from aqlib.store.frames import stacked_frame, to_frame
from aqlib.store.table import Table

MAX_SILENCE_DAYS = OutageSettings.model_fields["max_silence_days"].default
# Over 32 MB, the size from which freed memory goes back to the system.
ROWS_PER_SPLIT = 2_200_000
PerCounty = Callable[[timeline.Timelines], timeline.Columns]
# How to get a group's rows when their turn comes.
Group = Callable[[], np.ndarray]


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
    work = (partial(np.concatenate, groups.pop(group)) for group in sorted(groups))
    parts = _per_county(OUTAGE_READINGS, summaries.readings, work, runs, totals, executor)
    return stacked_frame(OUTAGE_READINGS.schema, parts, tally.runs.total())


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
    if not len(given.counties):
        return to_frame(OUTAGE_EVENTS.schema.empty_table())
    if threshold:
        _name_counties_without_customers(given)
    find = partial(
        find_events, threshold=threshold, gap_minutes=gap_minutes, min_customers=min_customers
    )
    parts = _per_county(OUTAGE_EVENTS, find, given.groups(), given.runs(), {}, executor)
    return to_frame(OUTAGE_EVENTS.conform(batches.joined(OUTAGE_EVENTS, parts)))


def blocks(
    readings: pd.DataFrame, min_samples: int = 8, *, executor: Executor | None = None
) -> pd.DataFrame:
    """Summarise every county and 6-hour block, as in outage_blocks.

    The feed is taken to have run at the times in `readings`, so choose counties afterwards.
    """
    given = Given.of(readings)
    if not len(given.counties):
        return to_frame(OUTAGE_BLOCKS.schema.empty_table())
    summarise, runs = partial(summaries.blocks, min_samples=min_samples), given.runs()
    parts = _per_county(OUTAGE_BLOCKS, summarise, given.groups(), runs, {}, executor)
    n_blocks = len(given.counties) * len(runs.ran) // timeline.SLOTS_PER_BLOCK
    return stacked_frame(OUTAGE_BLOCKS.schema, parts, n_blocks)


def _parse(
    source: io.Source, date_order: DateOrder | None
) -> tuple[list[tuple[int, np.ndarray]], eaglei.Tally]:
    tally = eaglei.Tally()
    blocks = eaglei.read_rows(source, eaglei.Selection(), date_order, tally)
    return list(eaglei.by_group(blocks, ROWS_PER_SPLIT)), tally


def _per_county(
    table: Table,
    compute: PerCounty,
    groups: Iterable[Group],
    runs: timeline.Runs,
    customers: Mapping[int, int],
    executor: Executor | None,
) -> Iterator[pa.Table]:
    feed = batches.Feed(runs, customers, False, MAX_SILENCE_DAYS)
    return map_batches(partial(_group, table, compute, feed), groups, executor)


def _group(table: Table, compute: PerCounty, feed: batches.Feed, group: Group) -> pa.Table:
    parts = (
        batches.as_table(table, lines, compute(lines), _spelled_out)
        for lines in feed.timelines(group())
    )
    return batches.joined(table, parts)


def _spelled_out(positions: np.ndarray, codes: Sequence[str]) -> pa.Array:
    """Return each row's code. All are as long, so the parts of a column can share their offsets."""
    text = pa.py_buffer(np.array(codes, "S5").take(positions))
    return pa.LargeStringArray.from_buffers(
        len(positions), _offsets(len(positions).bit_length()), text
    )


@lru_cache(maxsize=4)
def _offsets(power_of_two: int) -> pa.Buffer:
    return pa.py_buffer(np.arange(2**power_of_two, dtype=np.int64) * 5)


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
