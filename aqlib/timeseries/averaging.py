"""Averages over calendar periods, with data capture and vector wind."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aqlib.errors import InputError, did_you_mean
from aqlib.timeseries import frames
from aqlib.timeseries.frames import By, Data, Floats, Ints
from aqlib.timeseries.periods import Period, check_size, count_periods, parse_period, period_edges
from aqlib.timeseries.timeline import (
    Stamps,
    Timeline,
    at_starts,
    capture_of,
    enough,
    ratio,
    ticks_of,
)

STATISTICS = ("mean", "sum", "min", "max", "median", "std")
# Readings are summed in stretches that stay in the processor's cache.
_AT_ONCE = 1 << 16
_REMEDY = "Correct or drop a row whose time is wrong, or use a longer period."


class Averages(NamedTuple):
    """Three tables of one shape."""

    values: pd.DataFrame
    counts: pd.DataFrame
    """Distinct times with a value."""
    capture: pd.DataFrame
    """The share of the calendar period that they cover, from 0 to 1."""

    def _repr_html_(self) -> str:
        return str(pd.concat(self._asdict(), axis="columns")._repr_html_())


def average(
    data: Data,
    period: Period,
    min_capture: float = 0.75,
    wind: tuple[str, str] | None = None,
    **options: Any,
) -> Any:
    """Average each column of numbers by period; a Series gives a Series.

    This is `average_with_counts(...).values`, and takes the same options.

    >>> hours = pd.date_range("2024-01-01", periods=2, freq="h")
    >>> wind = pd.DataFrame({"ws": [2.0, 2.0], "wd": [350, 10]}, hours)
    >>> average(wind, "2h", wind=("ws", "wd")).iloc[0].to_dict()
    {'ws': 2.0, 'wd': 0.0}
    """
    values = average_with_counts(data, period, min_capture, wind, **options).values
    return values.iloc[:, 0].rename(data.name) if isinstance(data, pd.Series) else values


def average_with_counts(
    data: Data,
    period: Period,
    min_capture: float = 0.75,
    wind: tuple[str, str] | None = None,
    *,
    by: By = None,
    statistic: str | Mapping[Any, str] = "mean",
    interval: Period | None = None,
    stamps: Stamps = "start",
    vector_speed: bool = False,
    keep_empty: bool = True,
) -> Averages:
    """Average each column of numbers by period, and say how much data lies behind each average.

    The result is indexed by the `by` columns, if any, and each period's start. Rows of a group
    that share a time are averaged first, and count once.

    period: such as "15min", "h", "D", "week", "month", "season" (winter is December to February),
        "year" or "YS-OCT".
    min_capture: a value is blank unless readings cover this share of the whole calendar period.
    wind: the columns of speed and direction. Direction is that of the mean wind vector, and is
        blank where the winds cancel. Customary names, such as ws and wd, are found unasked.
    statistic: one of STATISTICS; or one by column, where the rest get the mean.
    interval: the time between readings. State it if you know it; otherwise each group's is
        inferred from its times.
    stamps: "end" if a time marks the end of its reading, as with hours 1 to 24.
    vector_speed: give the mean vector's length in place of the mean speed.
    keep_empty: keep periods without rows, between a group's first and last.
    """
    frame = frames.timed(data)
    zone_and_unit = frame.index[:0]
    frame = at_starts(frame, stamps)
    columns = frames.numeric_columns(frame, but=frames.names(by))
    statistics = _statistics(frame, columns, statistic)
    wind_pairs = _wind_pairs(frame, wind)
    if len(frame) == 0:
        parse_period(period)
        labels = frames.groups(frame, by)[1].iloc[:0]
        index = _index(labels, np.zeros(0, np.int64), zone_and_unit)
        nothing = pd.DataFrame(index=index, columns=columns, dtype=float)
        return Averages(nothing, nothing.astype(np.int64), nothing.copy())

    timeline = Timeline.of(frame, by, interval)
    first, last = frame.index.min(), frame.index.max()
    n_periods = count_periods(first, last, period)
    check_size(n_periods, 0, frame.index, _REMEDY)
    if keep_empty:
        spans = timeline.ticks[timeline.bounds[1:] - 1] - timeline.ticks[timeline.bounds[:-1]]
        n_records = spans.sum(dtype=float) / max(np.ptp(timeline.ticks), 1)
        check_size(n_periods * n_records, len(columns), frame.index, _REMEDY)
    edges = period_edges(first, last, period)
    bins = _Bins.of(timeline, ticks_of(edges), keep_empty)
    vectors: dict[Hashable, _Reduced] = {}
    for speed, direction in wind_pairs:
        length, vectors[direction] = _mean_wind(frame, speed, direction, bins)
        if vector_speed and speed:
            vectors[speed] = length

    shape = (len(columns), len(bins.group))
    values, counts, capture = np.full(shape, np.nan), np.zeros(shape, np.int64), np.zeros(shape)
    for row, name in enumerate(columns):
        value, count, share = vectors.get(name) or bins.reduce(
            frames.numbers(frame, name), statistics[name]
        )
        values[row, bins.filled] = np.where(enough(share, min_capture), value, np.nan)
        counts[row, bins.filled], capture[row, bins.filled] = count, share
    starts = edges[bins.period].rename(zone_and_unit.name)
    if (starts == (in_own_unit := starts.as_unit(zone_and_unit.unit))).all():
        starts = in_own_unit  # Unless the period is finer than that.
    index = _index(timeline.labels, bins.group, starts)
    labels = pd.Index(columns, name=frame.columns.name)
    return Averages(
        *(pd.DataFrame(table.T, index, labels, copy=False) for table in (values, counts, capture))
    )


_Reduced = tuple[Floats, Floats, Floats]


@dataclass(frozen=True)
class _Bins:
    """The result's rows, and the runs of entries that fall in them."""

    timeline: Timeline
    group: Ints
    period: Ints
    filled: Ints
    """The result's row for each run."""
    starts: Ints
    lengths: Floats

    @classmethod
    def of(cls, timeline: Timeline, edges: Ints, keep_empty: bool) -> "_Bins":
        if len(timeline.labels) == 1:  # The times are in order, so the fewer edges can be placed.
            sizes = np.diff(np.searchsorted(timeline.ticks, edges))
            period = np.repeat(np.arange(len(sizes)), sizes)
        else:
            period = np.searchsorted(edges, timeline.ticks, side="right") - 1
        is_start = np.r_[True, period[1:] != period[:-1]]
        is_start[timeline.bounds[:-1]] = True
        starts = np.flatnonzero(is_start)
        run_group, run_period = timeline.group[starts], period[starts]
        lengths = (edges[run_period + 1] - edges[run_period]).astype(float)
        if not keep_empty:
            return cls(timeline, run_group, run_period, np.arange(len(starts)), starts, lengths)
        first, last = period[timeline.bounds[:-1]], period[timeline.bounds[1:] - 1]
        sizes = last - first + 1
        shift = np.cumsum(sizes) - sizes - first
        group = np.repeat(np.arange(len(sizes)), sizes)
        every_period = np.arange(len(group)) - shift[group]
        return cls(timeline, group, every_period, run_period + shift[run_group], starts, lengths)

    def reduce(self, column: Floats, statistic: str) -> _Reduced:
        """Return each run's statistic, count and capture."""
        values = self.timeline.arrange(column)
        edges, cover = np.r_[self.starts, len(values)], self.timeline.cover
        total, count, covered = np.zeros((3, len(self.starts)))
        cuts = np.unique(np.searchsorted(edges, np.r_[0 : len(values) : _AT_ONCE, len(values)]))
        for first, stop in pairwise(cuts):
            rows, starts = slice(edges[first], edges[stop]), edges[first:stop] - edges[first]
            present = ~np.isnan(terms := values[rows])
            if is_whole := present.all():
                count[first:stop] = np.diff(edges[first : stop + 1])
            else:
                count[first:stop] = np.add.reduceat(present, starts, dtype=np.int64)
            if statistic in ("mean", "sum"):
                terms = terms if is_whole else np.where(present, terms, 0.0)
                total[first:stop] = np.add.reduceat(terms, starts)
            if cover is not None:
                covered[first:stop] = np.add.reduceat(present * cover[rows], starts)
        covered = count if cover is None else covered
        capture = capture_of(
            covered, self.lengths, self.timeline.intervals[self.group[self.filled]]
        )
        if statistic in ("mean", "sum"):
            return ratio(total, count if statistic == "mean" else count > 0), count, capture
        if statistic in ("min", "max"):
            return getattr(np, f"f{statistic}").reduceat(values, self.starts), count, capture
        run = np.repeat(np.arange(len(self.starts)), np.diff(edges))
        return pd.Series(values).groupby(run).agg(statistic).to_numpy(), count, capture


def _mean_wind(
    frame: pd.DataFrame, speed: str | None, direction: str, bins: _Bins
) -> tuple[_Reduced, _Reduced]:
    speeds = frames.numbers(frame, speed) if speed else np.ones(len(frame))
    angles = frames.directions(frame, direction)
    angles *= np.pi / 180
    angles[speeds < 0] = np.nan
    east, count, capture = bins.reduce(np.sin(angles) * speeds, "mean")
    north = bins.reduce(np.multiply(np.cos(angles, out=angles), speeds, out=angles), "mean")[0]
    length = np.hypot(east, north)
    # Rounding keeps due north from coming out as 359.99999999999994.
    degrees = np.degrees(np.arctan2(east, north)).round(11) % 360
    return (length, count, capture), (np.where(length > 1e-9, degrees, np.nan), count, capture)


def _wind_pairs(frame: pd.DataFrame, wind: tuple[str, str] | None) -> list[tuple[str | None, str]]:
    """List speeds and directions. A direction without a speed is averaged as a unit vector."""
    given = [frames.wind_columns(frame, wind)] if wind else []
    customary = [
        (speed if speed in frame else None, direction)
        for speed, direction in frames.WIND_COLUMNS
        if direction in frame and not (wind and direction == wind[1])
    ]
    return [*customary, *given]


def _statistics(
    frame: pd.DataFrame, columns: list[Hashable], statistic: str | Mapping[Any, str]
) -> dict[Hashable, str]:
    if isinstance(statistic, str):
        statistic = dict.fromkeys(columns, statistic)
    frames.require(frame, statistic)
    for name in set(statistic.values()) - set(STATISTICS):
        raise InputError(f"There is no statistic {name!r}. {did_you_mean(name, STATISTICS)}")
    return {column: statistic.get(column, "mean") for column in columns}


def _index(labels: pd.DataFrame, group: Ints, starts: pd.DatetimeIndex) -> pd.Index:
    if labels.columns.empty:
        return starts
    keys = pd.MultiIndex.from_frame(labels)
    codes, times = pd.factorize(starts, sort=True)
    return pd.MultiIndex(
        [*keys.levels, times],
        [*(level[group] for level in keys.codes), codes],
        names=[*keys.names, starts.name],
    )
