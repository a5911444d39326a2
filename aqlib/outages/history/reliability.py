"""SAIDI by local day and year, and major event days by IEEE 1366's 2.5 beta method."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib.outages.history.eaglei import SLOT_SECONDS, times_of
from aqlib.outages.history.timeline import SLOT_MINUTES, Timeline
from aqlib.timeseries.periods import period_edges

BETAS = 2.5
HISTORY_YEARS = 5
# The standard sets no minimum; a spread from fewer days than this would be noise.
MIN_FITTED_DAYS = 30

Columns = Mapping[str, np.ndarray]


def county_days(line: Timeline, time_zone: str) -> Columns:
    """Return the county's rows of outage_daily."""
    days, starts, lengths = _local_days(line.first, len(line.out), time_zone)
    n_known = np.add.reduceat(line.is_known.view(np.uint8), starts, dtype=np.uint8)
    hours = np.add.reduceat(line.as_reported, starts) * (SLOT_MINUTES / 60)
    kept = np.flatnonzero(n_known)
    known_fraction = n_known[kept] / lengths[kept]
    return _days(days[kept], hours[kept], line.total[starts[kept]], known_fraction)


def territory_days(daily: pa.Table) -> Columns:
    """Take the counties that have customer counts and data on each day as one system."""
    rows = daily.drop_null().to_pandas(date_as_object=False)
    rows["known"] = np.rint(rows["known_fraction"] * rows["total_customers"])
    sums = rows.groupby("day")[["customer_hours", "total_customers", "known"]].sum()
    hours, customers, known = sums.to_numpy(float).T
    return _days(sums.index.to_numpy().astype("datetime64[D]"), hours, customers, known / customers)


def yearly(days: Columns) -> Columns:
    """Sum one series of days into its rows of outage_saidi."""
    years, starts = np.unique(_years(days["day"]), return_index=True)
    saidi, is_major = days["saidi_minutes"], days["is_major_event_day"]
    return {
        "year": years,
        "known_days": np.add.reduceat(days["known_fraction"], starts),
        "saidi_minutes": np.add.reduceat(saidi, starts),
        "saidi_without_major_minutes": np.add.reduceat(saidi * (1 - is_major), starts),
        "major_event_days": np.add.reduceat(is_major, starts),
        "is_in_sample": days["is_in_sample"][starts],
    }


def major_event_threshold(daily_saidi: np.ndarray) -> float:
    """Return exp(mean + 2.5 standard deviations) of the logarithms of the non-zero days.

    >>> round(major_event_threshold(np.exp([0.0, 2.0] * 20)), 1)
    34.2
    """
    logs = np.log(daily_saidi[daily_saidi > 0])
    if len(logs) < MIN_FITTED_DAYS:
        return np.nan
    return float(np.exp(logs.mean() + BETAS * logs.std(ddof=1)))


def _days(
    days: np.ndarray, hours: np.ndarray, customers: np.ndarray, known_fraction: np.ndarray
) -> Columns:
    saidi, years = hours * 60 / customers, _years(days)
    thresholds, is_in_sample = np.full(len(days), np.nan), np.zeros(len(days), bool)
    for year in np.unique(years):
        threshold = major_event_threshold(saidi[(years < year) & (years >= year - HISTORY_YEARS)])
        if np.isnan(threshold):
            threshold = major_event_threshold(saidi[years == year])
            is_in_sample[years == year] = not np.isnan(threshold)
        thresholds[years == year] = threshold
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
