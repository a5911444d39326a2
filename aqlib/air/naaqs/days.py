"""Readings reduced to one row a day: the only step whose cost grows with the hours."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aqlib.air.naaqs import readings as kinds
from aqlib.air.naaqs.events import Events
from aqlib.air.naaqs.network import NO_POC, Network
from aqlib.air.naaqs.readings import Readings, Timeline, by_timeline
from aqlib.air.naaqs.standards import POLLUTANTS, first_step_above
from aqlib.store.table import Rows

MIN_HOURS_IN_DAY, MIN_HOURS_IN_WINDOW = 18, 6
USUAL_OZONE_MDL_PPB = 5

_FIELDS = [
    ("day", "i4"),
    ("value", "f4"),  # the day's statistic in steps; NaN if it has none or is excluded
    ("counts", "?"),  # toward completeness, even if excluded
    ("hours", "i1"),
    ("kept_hours", "i1"),  # those not excluded, which `mean` and `peak` are of
    ("mean", "f8"),
    ("peak", "f4"),
    ("is_summary", "?"),  # given as a daily value, not made from hours
    ("is_flagged", "?"),
    ("poc", "i2"),
    ("borrowed_hours", "i1"),  # from collocated monitors
]
DAY = np.dtype(_FIELDS)
# CO's second maxima are of all the hours or windows of a year, not of its daily maxima.
CO_DAY = np.dtype([*_FIELDS, ("by_hour", "f4", 24)])


class Key(NamedTuple):
    """Whose days: a kind of daily value at a monitor, or at a site if the POC is NO_POC."""

    series: str
    aqsid: str
    parameter_code: str
    bar: str
    poc: int


Days = dict[Key, np.ndarray]


def reduce_to_days(observations: Rows, network: Network, events: Events) -> Days:
    """Return every criteria monitor's days, in date order."""
    days = {}
    for monitors in by_timeline(observations, network, events):
        timeline = monitors[0].timeline
        code = timeline.parameter_code
        for series, monitor, rows in _REDUCERS[POLLUTANTS[code].name](monitors):
            pocs = monitor.pocs.tolist() if monitor else [NO_POC] * len(timeline.sites)
            parts = timeline.split(rows)
            for (aqsid, bar), poc, own in zip(timeline.sites, pocs, parts, strict=True):
                if len(own):
                    days[Key(series, aqsid, code, bar, poc)] = own
    return days


def join(runs: list[np.ndarray]) -> np.ndarray:
    """Concatenate days as plain bytes, which is many times faster than field by field."""
    return np.concatenate([rows.view(np.uint8) for rows in runs]).view(runs[0].dtype)


def best_of_each_day(rows: np.ndarray, *merits: np.ndarray) -> np.ndarray:
    """Keep one row a day: the highest by the first merit, then by the next."""
    if (np.diff(rows["day"]) > 0).all():
        return rows
    rows = rows.take(np.lexsort([*reversed(merits), rows["day"]]))
    return rows.compress(np.diff(rows["day"], append=np.iinfo("i4").max) != 0)


@dataclass(frozen=True)
class Hours:
    """A grid of days by 24 hours, with NaN for gaps. `kept` lacks the excluded hours too."""

    days: np.ndarray
    reported: np.ndarray
    kept: np.ndarray
    is_flagged: np.ndarray

    def rows(self, poc: np.ndarray, dtype: np.dtype = DAY) -> np.ndarray:
        """Return the days with all but their value and whether they count."""
        rows = np.zeros(len(self.days), dtype)
        is_kept = ~np.isnan(self.kept)
        rows["day"], rows["poc"], rows["is_flagged"] = self.days, poc, self.is_flagged
        rows["hours"] = _per_day(~np.isnan(self.reported))
        rows["kept_hours"] = _per_day(is_kept)
        rows["mean"] = _divide(_per_day(np.where(is_kept, self.kept, 0)), rows["kept_hours"])
        rows["peak"] = _highest(self.kept)
        return rows


def hour_grids(monitors: list[Readings]) -> list[Hours]:
    """Lay monitors on one grid, which holds their days and the days on either side of those."""
    monitors = [monitor.where(monitor.kind == kinds.HOUR) for monitor in monitors]
    days = np.concatenate([monitor.hour for monitor in monitors]) // 24
    start = days.min() - 1 if len(days) else 0
    is_held = np.zeros(days.max() - start + 2 if len(days) else 0, bool)
    is_held[days - start] = True
    is_held[:-1] |= is_held[1:]
    is_held[1:] |= is_held[:-1]
    days = np.flatnonzero(is_held) + start
    hours_skipped = 24 * (start + (~is_held).cumsum())
    grids = []
    for monitor in monitors:
        cells = monitor.hour - hours_skipped.take(monitor.hour // 24 - start)
        reported = np.full((len(days), 24), -np.inf, np.float32)
        # Of rows that disagree on an hour the highest holds, whatever their order.
        np.maximum.at(reported.ravel(), cells, monitor.steps.astype(np.float32))
        reported[np.isinf(reported)] = np.nan
        kept = reported
        if monitor.is_excluded.any():
            kept = reported.copy()
            kept.ravel()[cells[monitor.is_excluded]] = np.nan
        is_flagged = np.zeros(len(days), bool)
        is_flagged[cells[monitor.is_flagged] // 24] = True
        grids.append(Hours(days, reported, kept, is_flagged))
    return grids


def _per_day(grid: np.ndarray) -> np.ndarray:
    return grid.astype(np.float32, copy=False) @ np.ones(grid.shape[1], np.float32)


def _highest(grid: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(np.ascontiguousarray(grid.T), axis=0)


def _divide(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return total / np.where(count > 0, count, np.float64("nan"))


def _windows(grid: np.ndarray, hours_before: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return the sum and the count of the hours in the 8-hour window at each hour."""
    is_present = ~np.isnan(grid)
    results = []
    for values in (np.where(is_present, grid, 0), is_present):
        sums = np.zeros(grid.size + 7, np.float32)
        sums[hours_before : hours_before + grid.size] = values.ravel()
        for width in (1, 2, 4):
            sums = sums[:-width] + sums[width:]
        results.append(sums.reshape(grid.shape))
    return results[0], results[1]


def _summaries(
    monitor: Readings, kind: int, enough: int, always_from: float = np.inf, dtype: np.dtype = DAY
) -> np.ndarray:
    """Return the days given as one value. One that states no count is taken as complete."""
    is_wanted = monitor.kind == kind
    if not is_wanted.any():
        return np.zeros(0, dtype)
    given = monitor.where(is_wanted)
    rows = np.zeros(len(given.hour), dtype)
    rows["day"], rows["is_summary"] = given.hour // 24, True
    rows["poc"] = monitor.poc_on(rows["day"])
    rows["value"] = np.where(given.is_excluded, np.nan, given.steps)
    rows["counts"] = ~(given.n_values < enough) | (given.steps >= always_from)
    rows["hours"] = np.clip(np.nan_to_num(given.n_values, nan=24), 1, 24)
    rows["kept_hours"] = np.where(given.is_excluded, 0, rows["hours"])
    rows["mean"], rows["peak"], rows["is_flagged"] = given.day_mean, np.nan, given.is_flagged
    return best_of_each_day(rows, given.is_excluded, given.steps, rows["hours"], rows["mean"])


def _with_summaries(from_hours: np.ndarray, summaries: np.ndarray) -> np.ndarray:
    """Join the two. A summary stands in for the same day's hours unless only they count."""
    if not len(summaries) or not len(from_hours):
        return summaries if len(summaries) else from_hours
    rows = join([from_hours, summaries])
    return best_of_each_day(rows, rows["counts"], rows["is_summary"])


# A series, its monitors or None where it is by site, and its days on the timeline.
Reduced = Iterator[tuple[str, Readings | None, np.ndarray]]


def _ozone(monitors: list[Readings]) -> Reduced:
    grids, timeline = hour_grids(monitors), monitors[0].timeline
    for monitor, grid in zip(monitors, grids, strict=True):
        too_high = first_step_above("ozone_8hr_2008")
        mdl = np.full(len(grid.days), USUAL_OZONE_MDL_PPB, np.float32)
        stated = monitor.where((monitor.kind == kinds.HOUR) & (monitor.mdl > 0))
        places = np.searchsorted(grid.days, stated.hour // 24)
        mdl[places] = np.inf
        np.minimum.at(mdl, places, stated.mdl.astype(np.float32))
        rows = grid.rows(monitor.poc_on(grid.days))
        from_hours = _ozone_days(grid, rows.copy(), 0, 18, too_high, mdl[:, None] / 2)
        summaries = _summaries(monitor, kinds.MAX_8HR_2008, 18, too_high)
        yield "ozone_2008", monitor, _with_summaries(from_hours, summaries)

    too_high = first_step_above("ozone_8hr_2015")
    if len(monitors) > 1:
        pocs = np.array([monitor.poc_on(grid.days) for monitor in monitors])
        grid, rows = _site_record(grids, pocs, timeline)
    from_hours = _ozone_days(grid, rows, 7, 13, too_high, 0)
    summaries = join([_summaries(m, kinds.MAX_8HR, 13, too_high) for m in monitors])
    is_primary = summaries["poc"] == timeline.primary(summaries["day"])
    summaries = best_of_each_day(summaries, summaries["counts"], is_primary, -summaries["poc"])
    # A collocated monitor's summary does not displace a day that the site's hours have made.
    if len(summaries) and len(whole := from_hours.compress(from_hours["counts"])):
        same = whole.take(np.searchsorted(whole["day"], summaries["day"]), mode="clip")
        summaries = summaries[(same["day"] != summaries["day"]) | (same["poc"] == summaries["poc"])]
    yield "ozone_2015", None, _with_summaries(from_hours, summaries)


def _site_record(
    grids: list[Hours], pocs: np.ndarray, timeline: Timeline
) -> tuple[Hours, np.ndarray]:
    """Take the primary monitor's hours, and fill its gaps with the mean of the others."""
    days = grids[0].days
    reported = np.stack([grid.reported for grid in grids])
    kept = np.stack([grid.kept for grid in grids])
    stated = timeline.primary(days)
    lowest_running = pocs[(~np.isnan(reported)).any(axis=2).argmax(axis=0), np.arange(len(days))]
    primary = np.where(stated == NO_POC, lowest_running, stated)
    is_primary = (pocs == primary)[:, :, None] & ~np.isnan(reported)
    has_primary = is_primary.any(axis=0)

    def merged(values: np.ndarray) -> np.ndarray:
        is_used = (is_primary | ~has_primary) & ~np.isnan(values)
        mean = _divide(np.where(is_used, values, 0).sum(axis=0), is_used.sum(axis=0))
        return np.trunc(mean).astype(np.float32)

    is_flagged = np.logical_or.reduce([grid.is_flagged for grid in grids])
    grid = Hours(days, merged(reported), merged(kept), is_flagged)
    rows = grid.rows(primary)
    rows["borrowed_hours"] = rows["hours"] - _per_day(has_primary)
    return grid, rows


def _ozone_days(
    grid: Hours,
    rows: np.ndarray,
    first_hour: int,
    enough_windows: int,
    too_high: int,
    filler: np.ndarray | float,
) -> np.ndarray:
    def means(hours: np.ndarray) -> np.ndarray:
        total, count = _windows(hours)
        filled = np.trunc((total + (8 - count) * filler) / 8)
        filled[filled < too_high] = np.nan
        mean = np.trunc(total / np.maximum(count, 1))
        return np.where(count >= MIN_HOURS_IN_WINDOW, mean, filled)[:, first_hour:]

    reported = means(grid.reported)
    rows["value"] = _highest(reported if grid.kept is grid.reported else means(grid.kept))
    rows["counts"] = (_per_day(~np.isnan(reported)) >= enough_windows) | (rows["value"] >= too_high)
    return rows.compress((rows["hours"] > 0) | rows["counts"])


def _particles(series: str, too_high: float = np.inf) -> Callable[[list[Readings]], Reduced]:
    def reduce(monitors: list[Readings]) -> Reduced:
        for monitor in monitors:
            (grid,) = hour_grids([monitor])
            rows = grid.rows(monitor.poc_on(grid.days))
            with_zeros = np.trunc(np.rint(rows["mean"] * rows["kept_hours"]) / 24)
            with_zeros[with_zeros < too_high] = np.nan
            is_whole = rows["kept_hours"] >= MIN_HOURS_IN_DAY
            rows["value"] = np.where(is_whole, np.trunc(rows["mean"]), with_zeros)
            rows["counts"] = (rows["hours"] >= MIN_HOURS_IN_DAY) | ~np.isnan(with_zeros)
            samples = _summaries(monitor, kinds.DAY_MEAN, MIN_HOURS_IN_DAY)
            short = np.flatnonzero(~samples["counts"])
            with_zeros = np.trunc(samples["value"][short] * samples["hours"][short] / 24)
            samples["counts"][short] = with_zeros >= too_high
            samples["value"][short] = np.where(with_zeros >= too_high, with_zeros, np.nan)
            yield series, monitor, _with_summaries(rows.compress(rows["hours"] > 0), samples)

    return reduce


def _hourly_peaks(series: str) -> Callable[[list[Readings]], Reduced]:
    def reduce(monitors: list[Readings]) -> Reduced:
        for monitor in monitors:
            (grid,) = hour_grids([monitor])
            rows = grid.rows(monitor.poc_on(grid.days))
            rows["value"], rows["counts"] = rows["peak"], rows["hours"] >= MIN_HOURS_IN_DAY
            summaries = _summaries(monitor, kinds.MAX_1HR, MIN_HOURS_IN_DAY)
            yield series, monitor, _with_summaries(rows.compress(rows["hours"] > 0), summaries)

    return reduce


def _carbon_monoxide(monitors: list[Readings]) -> Reduced:
    def to_tenths(total: np.ndarray, count: np.ndarray | int) -> np.ndarray:
        return np.floor(total / np.maximum(count, 1) / np.float64(100) + 0.5) * 100

    for monitor in monitors:
        (grid,) = hour_grids([monitor])
        total, count = _windows(grid.kept, hours_before=7)
        windows = np.where(count >= MIN_HOURS_IN_WINDOW, to_tenths(total, count), np.nan)
        rows = grid.rows(monitor.poc_on(grid.days), CO_DAY)
        rows["counts"] = rows["hours"] >= MIN_HOURS_IN_DAY
        for series, kind, by_hour in (
            ("co_1hr", kinds.MAX_1HR, to_tenths(grid.kept, 1)),
            ("co_8hr", kinds.MAX_8HR, windows),
        ):
            rows["by_hour"], rows["value"] = by_hour, _highest(by_hour)
            summaries = _summaries(monitor, kind, MIN_HOURS_IN_DAY, dtype=CO_DAY)
            # A summary does not give its maximum's hour; noon keeps the days' windows apart.
            summaries["by_hour"] = np.nan
            summaries["by_hour"][:, 12] = summaries["value"] = to_tenths(summaries["value"], 1)
            from_hours = rows.compress((rows["hours"] > 0) | ~np.isnan(rows["value"]))
            yield series, monitor, _with_summaries(from_hours, summaries)


_REDUCERS: dict[str, Callable[[list[Readings]], Reduced]] = {
    "Ozone": _ozone,
    "PM2.5": _particles("pm25", first_step_above("pm25_24hr")),
    "PM10": _particles("pm10"),
    "Lead": _particles("lead"),
    "NO2": _hourly_peaks("no2"),
    "SO2": _hourly_peaks("so2"),
    "CO": _carbon_monoxide,
}
