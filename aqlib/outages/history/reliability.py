"""SAIDI by local day and year, and major event days by IEEE 1366's 2.5 beta method."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib.outages.history.eaglei import SLOT_SECONDS, times_of
from aqlib.outages.history.timeline import Columns, Timelines
from aqlib.store.groups import Groups
from aqlib.timeseries.periods import period_edges

BETAS = 2.5
HISTORY_YEARS = 5
# The standard sets no minimum; a spread from fewer days than this would be noise.
MIN_FITTED_DAYS = 30


def county_days(lines: Timelines, time_zones: Sequence[str]) -> Columns:
    """Return the rows of outage_daily, given each county's time zone."""
    each = [_local_days(lines.runs.first, lines.n_slots, zone) for zone in time_zones]
    days, starts, lengths = map(np.concatenate, zip(*each, strict=True))
    county = np.arange(len(each)).repeat([len(own[0]) for own in each])
    starts += lines.edges[county]
    n_known = np.add.reduceat(lines.is_known.ravel().view(np.uint8), starts, dtype=np.uint8)
    firsts = np.append(lines.places.searchsorted(starts), len(lines.places))
    kept = np.flatnonzero(n_known)
    hours = lines.customer_hours(firsts[kept], firsts[kept + 1])
    county, known_fraction = county[kept], n_known[kept] / lengths[kept]
    customers = lines.total_at(starts[kept])
    return {"county": county, **_days(county, days[kept], hours, customers, known_fraction)}


def territory_days(daily: pa.Table) -> Columns:
    """Take the counties that have customer counts and data on each day as one system."""
    rows = daily.drop_null().to_pandas(date_as_object=False)
    rows["known"] = np.rint(rows["known_fraction"] * rows["total_customers"])
    sums = rows.groupby("day")[["customer_hours", "total_customers", "known"]].sum()
    hours, customers, known = sums.to_numpy(float).T
    days = sums.index.to_numpy().astype("datetime64[D]")
    return _days(np.zeros(len(days), np.intp), days, hours, customers, known / customers)


def yearly(days: Columns) -> Columns:
    """Sum the rows of outage_daily into those of outage_saidi."""
    starts = Groups(days["county"], _years(days["day"])).starts
    saidi, is_major = days["saidi_minutes"], days["is_major_event_day"]
    return {
        "county": days["county"][starts],
        "year": _years(days["day"][starts]),
        "known_days": np.add.reduceat(days["known_fraction"], starts),
        "saidi_minutes": np.add.reduceat(saidi, starts),
        "saidi_without_major_minutes": np.add.reduceat(saidi * (1 - is_major), starts),
        "major_event_days": np.add.reduceat(is_major, starts),
        "is_in_sample": days["is_in_sample"][starts],
    }


def major_event_thresholds(daily_saidi: np.ndarray, system: np.ndarray, n: int) -> np.ndarray:
    """Return exp(mean + 2.5 standard deviations) of the logarithms of the non-zero days.

    `system` tells which of `n` systems each day belongs to. One with too few days gets NaN.

    >>> major_event_thresholds(np.exp([0.0, 2.0] * 20), np.zeros(40, int), 2).round(1)
    array([34.2,  nan])
    """
    logs, system = np.log(daily_saidi[daily_saidi > 0]), system[daily_saidi > 0]
    n_days = np.bincount(system, minlength=n).astype(float)
    n_days[n_days < MIN_FITTED_DAYS] = np.nan
    mean = np.bincount(system, logs, n) / n_days
    variance = np.bincount(system, (logs - mean[system]) ** 2, n) / (n_days - 1)
    return np.asarray(np.exp(mean + BETAS * np.sqrt(variance)))


def _days(
    system: np.ndarray,
    days: np.ndarray,
    hours: np.ndarray,
    customers: np.ndarray,
    known_fraction: np.ndarray,
) -> Columns:
    saidi, years = hours * 60 / customers, _years(days)
    thresholds, is_in_sample = np.full(len(days), np.nan), np.zeros(len(days), bool)
    for year in np.unique(years):
        is_now, is_history = years == year, (years < year) & (years >= year - HISTORY_YEARS)
        own, earlier = (
            major_event_thresholds(saidi[fitted], system[fitted], system[-1] + 1)[system[is_now]]
            for fitted in (is_now, is_history)
        )
        thresholds[is_now] = np.where(np.isnan(earlier), own, earlier)
        is_in_sample[is_now] = np.isnan(earlier) & ~np.isnan(own)
    # Rounding must not make major events of days that all have the same SAIDI.
    is_major = saidi > thresholds * (1 + 1e-12)
    return {
        "day": days,
        "customer_hours": hours,
        "total_customers": customers,
        "saidi_minutes": saidi,
        "known_fraction": known_fraction,
        "major_event_minutes": thresholds,
        "is_major_event_day": np.where(np.isnan(thresholds), np.nan, is_major),
        "is_in_sample": is_in_sample,
    }


def _years(days: np.ndarray) -> np.ndarray:
    return days.astype("datetime64[Y]").astype(np.int64) + 1970


@lru_cache(maxsize=64)
def _local_days(first: int, n_slots: int, time_zone: str) -> tuple[np.ndarray, ...]:
    """Return the local days that the slots touch, the place where each starts, and its length."""
    span = pd.DatetimeIndex(times_of(np.array([first, first + n_slots])), tz="UTC")
    start, end = span.tz_convert(time_zone)
    midnights = period_edges(start, end, "D")
    days = midnights.tz_localize(None).to_numpy().astype("datetime64[D]")
    edges = midnights.as_unit("s").asi8 // SLOT_SECONDS - first
    is_touched = (edges[1:] > 0) & (edges[:-1] < n_slots)
    return days[:-1][is_touched], np.maximum(edges[:-1][is_touched], 0), np.diff(edges)[is_touched]
