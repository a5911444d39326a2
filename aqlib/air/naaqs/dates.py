"""Days as whole numbers from 1 January 1970."""

import datetime as dt
from functools import cache

import numpy as np

_EPOCH = dt.date(1970, 1, 1).toordinal()


def day_number(year: int, month: int = 1, day: int = 1) -> int:
    """Return a date's number."""
    return dt.date(year, month, day).toordinal() - _EPOCH


def date_of(day: int) -> dt.date:
    """Return the date that a number stands for."""
    return dt.date.fromordinal(int(day) + _EPOCH)


def years_of(days: np.ndarray) -> np.ndarray:
    """Return each day's year."""
    return days.astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970


def is_new_years_day(days: np.ndarray) -> np.ndarray:
    """Tell which days are a 1 January."""
    dates = days.astype("datetime64[D]")
    return dates.astype("datetime64[Y]") == dates


@cache
def month_edges(year: int) -> tuple[int, ...]:
    """Return the first day of each month of a year, and of the next January."""
    return (*(day_number(year, month) for month in range(1, 13)), day_number(year + 1))


def quarter_edges(year: int) -> tuple[int, ...]:
    """Return the first day of each quarter of a year, and of the next year."""
    return month_edges(year)[::3]
