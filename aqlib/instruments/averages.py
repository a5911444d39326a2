"""Kept measurements over periods: their means, and the rates at which they came."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from aqlib import qc, timeseries
from aqlib.instruments import species
from aqlib.instruments.record import Record
from aqlib.instruments.tables import RATES
from aqlib.parallel import map_batches
from aqlib.timeseries.frames import WIND_COLUMNS
from aqlib.timeseries.periods import check_size, count_periods, period_edges
from aqlib.timeseries.timeline import capture_of, enough, ratio

# Columns are averaged in groups, which bounds memory: this many, or more in a short record.
COLUMNS_AT_ONCE, CELLS_AT_ONCE = 4, 1 << 19
SECOND = pd.Timedelta(seconds=1)


def kept(record: Record, flags: qc.Flags, names: list[str] | None = None) -> pd.DataFrame:
    """Return the measurements, without QC's helpers and with what is rejected left blank."""
    return flags.mask(record.measured[names or _results_of(record)])


def span(record: Record) -> tuple[pd.Timestamp, pd.Timestamp]:
    """Return the half-open period in which measurements are expected."""
    starts = record.measured.index
    return record.start or starts[0], record.end or starts[-1] + round(record.steps[-1]) * SECOND


class Means(NamedTuple):
    """Each period's means, and what stands behind them."""

    values: pd.DataFrame
    support: pd.DataFrame
    """`n`, the kept rows, and `coverage`, their share of those expected."""
    shares: dict[str, np.ndarray]
    """For size bins that only some of a period's scans have, the share that do."""


def means(record: Record, flags: qc.Flags, period: str) -> Means:
    """Average the kept readings. Each counts in the period in which it starts."""
    edges = _edges(record, period)
    index = edges[:-1].rename("time")

    def average(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        # Capture is judged below, since the step may change from file to file.
        result = timeseries.average_with_counts(table, period, 0, interval="1ms")
        counts = result.counts.reindex(index, fill_value=0)
        return result.values.reindex(index).to_numpy().T, counts.to_numpy().T

    steps = np.where(is_passing(record, flags), record.steps, np.nan)
    (step,), (n,) = average(pd.DataFrame({"step": steps}, record.measured.index, copy=False))
    seconds = np.diff(edges.asi8) / 1e6
    names, groups = _results_of(record), list(_column_groups(record))
    row_of = {name: row for row, name in enumerate(names)}
    values = np.empty((len(names), len(index)))
    shares: dict[str, np.ndarray] = {}
    parts = map_batches(lambda group: average(kept(record, flags, group)), groups)
    for group, part in zip(groups, parts, strict=True):
        for name, mean, count in zip(group, *part, strict=True):
            if name in record.bins:  # A size distribution stands or falls whole.
                shares |= {name: ratio(count, n)} if (count != n).any() else {}
                count = n
            if name.endswith(species.VARIANCE):  # That of a mean of independent samples.
                mean = ratio(mean, count)
            is_covered = enough(capture_of(count, seconds, step), record.settings.min_coverage)
            values[row_of[name]] = np.where(is_covered, mean, np.nan)
    support = {"n": n, "coverage": np.nan_to_num(capture_of(n, seconds, step))}
    return Means(
        pd.DataFrame(values.T, index, names, copy=False), pd.DataFrame(support, index), shares
    )


def _edges(record: Record, period: str) -> pd.DatetimeIndex:
    starts = record.measured.index
    first, last = record.start or starts[0], record.end - SECOND if record.end else starts[-1]
    check_size(
        count_periods(first, last, period),
        len(record.measured.columns),
        starts,
        f"If the {record.instrument.name}'s clock was wrong, set start and end around the "
        "campaign; otherwise lengthen mean_freq.",
    )
    edges = period_edges(starts[0], last, period)
    if first < edges[0]:  # Periods such as 7h run from the data's first midnight.
        earlier = period_edges(first, last, period)
        edges = earlier if edges[0] in earlier else edges
    edges = edges[edges.searchsorted(max(first, edges[0]), "right") - 1 :]
    return edges[: edges.searchsorted(last, "right") + 1].as_unit("us")


def is_passing(record: Record, flags: qc.Flags) -> np.ndarray:
    """Tell which rows still hold a measurement after QC."""
    if not any(rule.per_value and rule.severity == "reject" for rule in flags.rules):
        return record.has_data & ~flags.rejected
    return np.asarray(kept(record, flags, record.species).notna().any(axis=1))


def rates(record: Record, flags: qc.Flags) -> pd.DataFrame:
    """Return acquisition, yield and total rates in percent: overall, by week and by month."""
    first, last = span(record)
    ticks = record.measured.index.asi8
    measured = _first_at_each_time(ticks, record.has_data)
    passed = ticks[_first_at_each_time(ticks, is_passing(record, flags))]
    seconds = np.r_[0, np.cumsum(record.steps[measured])]
    rows = []
    for period in ("overall", "week", "month"):
        inner = [] if period == "overall" else period_edges(first, last, period)
        edges = pd.DatetimeIndex([first, *(e for e in inner if first < e < last), last])
        bounds = edges.as_unit("us").asi8
        places = np.searchsorted(ticks[measured], bounds)
        n_measured, n_passed = np.diff(places), np.diff(np.searchsorted(passed, bounds))
        step = np.nan_to_num(ratio(np.diff(seconds[places]), n_measured), nan=record.steps.mean())
        expected = np.maximum(np.round(np.diff(bounds) / 1e6 / step).astype(int), n_measured)
        shares = [(n_measured, expected), (n_passed, n_measured), (n_passed, expected)]
        percents = [100 * ratio(*pair) for pair in shares]
        columns = zip(edges, edges[1:], expected, n_measured, n_passed, *percents, strict=False)
        rows += [(period, *row) for row in columns if row[2] or period == "overall"]
    return pd.DataFrame(rows, columns=RATES.names[2:])


def _first_at_each_time(ticks: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(chosen)
    return rows[np.diff(ticks[rows], prepend=-1) != 0]


def _results_of(record: Record) -> list[str]:
    return [name for name in record.measured if not name.startswith("_")]


def _column_groups(record: Record) -> Iterator[list[str]]:
    """Split the columns to bound memory, keeping each wind speed with its direction."""
    winds = [name for name in _results_of(record) if any(name in pair for pair in WIND_COLUMNS)]
    names = [name for name in _results_of(record) if name not in winds]
    size = max(CELLS_AT_ONCE // len(record.measured), COLUMNS_AT_ONCE)
    yield from (names[start : start + size] for start in range(0, len(names), size))
    yield from [winds] if winds else []
