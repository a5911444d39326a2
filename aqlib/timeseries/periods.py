"""Read the name of a period, and lay its edges over the calendar."""

import re
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.tseries import offsets
from pandas.tseries.frequencies import to_offset

from aqlib.errors import InputError

Period: TypeAlias = str | timedelta | pd.DateOffset
HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)

# Every period is labelled by its start, so pandas' names for a period's end mean the same period.
_SPELLINGS = {
    "s": "s sec second",
    "min": "t min minute",
    "h": "h hr hour hourly",
    "D": "d day daily",
    "W-MON": "w week weekly",
    "MS": "M MS ME month monthly",
    "QS-JAN": "q qs qe quarter quarterly",
    "QS-DEC": "season seasonal",
    "YS": "y ys ye a year yearly annual",
}
_ALIASES = {word: alias for alias, words in _SPELLINGS.items() for word in words.split()}
_USUAL_DAYS: dict[Any, float] = {
    offsets.Day: 1,
    offsets.Week: 7,
    offsets.MonthBegin: 365.25 / 12,
    offsets.QuarterBegin: 365.25 / 4,
    offsets.YearBegin: 365.25,
}
_SHORTEST_SECONDS, _LONGEST_SECONDS = 0.001, 100 * 365.25 * 86400
# A result beyond this many cells is refused if it has many more rows than the data do.
MOST_EMPTY_CELLS = 30_000_000
_PERIODS_PER_ROW, _BOOKKEEPING_COLUMNS = 10, 5


def parse_period(period: Period) -> pd.DateOffset:
    """Read a period such as "15min", "D", "2 weeks", "month", "season" or "YS-OCT"."""
    spelling = period
    if isinstance(period, str) and (parts := re.fullmatch(r"(\d*) *([A-Za-z]+)", period.strip())):
        word = parts[2]
        forms = [word, word.lower(), word.lower().removesuffix("s")]
        alias = next((_ALIASES[form] for form in forms if form in _ALIASES), None)
        # A small m is a minute to some and a month to others.
        spelling = None if word == "m" else parts[1] + (alias or word)
    try:
        offset = to_offset(spelling)
    except (TypeError, ValueError, OverflowError):
        offset = None
    if not (isinstance(offset, offsets.Tick) or type(offset) in _USUAL_DAYS) or offset.n < 1:
        raise InputError(
            f"{period!r} is not a period. Use one such as 15min, 8h, day, week, month, "
            "season, quarter or year."
        )
    if not _SHORTEST_SECONDS <= _usual_seconds(offset) <= _LONGEST_SECONDS:
        raise InputError(f"The period {period!r} is outside the limits, 1 ms to 100 years.")
    return offset


def parse_length(period: Period) -> pd.Timedelta:
    """Read a fixed length of time, such as "8h"."""
    offset = parse_period(period)
    if isinstance(offset, offsets.Week):
        return 7 * offset.n * DAY
    if not isinstance(offset, offsets.Tick | offsets.Day):
        raise InputError(f"{period!r} has no fixed length. Give days or hours, as in 30D.")
    return pd.Timedelta(offset.nanos)


def count_periods(first: pd.Timestamp, last: pd.Timestamp, period: Period) -> float:
    """Return about how many periods lie between two times, without laying them out."""
    return float((last.timestamp() - first.timestamp()) / _usual_seconds(parse_period(period)) + 1)


def check_size(n_periods: float, n_columns: int, times: pd.DatetimeIndex, remedy: str) -> None:
    """Refuse a huge and nearly empty result, as one wrong stamp or a tiny period asks for."""
    is_huge = n_periods * (n_columns + _BOOKKEEPING_COLUMNS) > MOST_EMPTY_CELLS
    if is_huge and n_periods > _PERIODS_PER_ROW * len(times):
        raise InputError(
            f"The rows run from {times.min():%Y-%m-%d} to {times.max():%Y-%m-%d}, and the result "
            f"would have too many periods ({n_periods:,.0f}), nearly all empty. {remedy}"
        )


def period_edges(first: pd.Timestamp, last: pd.Timestamp, period: Period) -> pd.DatetimeIndex:
    """Return the edges of whole periods, from one at or before `first` to beyond `last`.

    Periods longer than an hour follow the local clock, so a day may last 23 or 25 hours.

    >>> day = pd.Timestamp("2024-01-15")
    >>> list(period_edges(day, day, "season").strftime("%Y-%m-%d"))[:2]
    ['2023-12-01', '2024-03-01']
    """
    offset = parse_period(period)
    first, last = first.as_unit("us"), last.as_unit("us")
    midnight = first.tz_localize(None).normalize()
    if isinstance(offset, offsets.Tick) and offset.nanos <= HOUR.value:
        origin = _localised(pd.DatetimeIndex([midnight]), first)[0]
        origin += (first - origin) // pd.Timedelta(offset) * offset
        return pd.date_range(origin, last + offset, freq=offset)
    start = offset.rollback(midnight)
    # The spare period covers an edge that the repeated hour of autumn puts before `last`.
    return _localised(pd.date_range(start, last.tz_localize(None) + 2 * offset, freq=offset), first)


def _usual_seconds(offset: pd.DateOffset) -> float:
    if isinstance(offset, offsets.Tick):
        return float(offset.n * offset.base.nanos / 1e9)
    return float(offset.n * _USUAL_DAYS[type(offset)] * 86400)


def _localised(clock: pd.DatetimeIndex, like: pd.Timestamp) -> pd.DatetimeIndex:
    if like.tz is None:
        return clock
    earlier = np.ones(len(clock), bool)
    return clock.tz_localize(like.tz, ambiguous=earlier, nonexistent="shift_forward").unique()
