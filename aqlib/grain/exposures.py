"""The weather of the days before a reading."""

import pandas as pd

from aqlib import timeseries
from aqlib.errors import InputError
from aqlib.grain.tables import WEATHER_FIELDS
from aqlib.io import limits

Lags = tuple[int, int]
PRIMARY_VARIABLE, PRIMARY_LAGS = "temperature_2m_mean", (1, 7)
LAGS = (PRIMARY_LAGS, (1, 3), (8, 21))
LEAD_DAYS = max(last for _, last in LAGS)


def by_location(daily_weather: pd.DataFrame, locations: pd.Series) -> dict[str, pd.DataFrame]:
    """Return the five fields on an unbroken calendar, for each of the locations with weather.

    A table without a location column serves them all, and so does one location's table when the
    readings name none.
    """
    weather = daily_weather if "date" in daily_weather else daily_weather.reset_index()
    if "date" not in weather or not set(WEATHER_FIELDS) & set(weather):
        raise InputError(f"The weather table needs a date and {', '.join(WEATHER_FIELDS)}.")
    days = weather.reindex(columns=WEATHER_FIELDS).astype(float)
    days.index = pd.DatetimeIndex(as_calendar_days(weather["date"], "date"))
    calendars = {}
    for location in sorted(locations.unique()):
        is_named = location and "location" in weather
        own = days[(weather["location"] == location).to_numpy()] if is_named else days
        own = own[own.index.notna()]
        if own.index.has_duplicates:
            raise InputError(
                f"The weather table has {own.index[own.index.duplicated()][0]:%Y-%m-%d} twice. "
                "Give one row per day, and a location column in both tables for several places."
            )
        if len(own):
            # The weeks after the last day still have weather before them.
            end = own.index.max() + pd.Timedelta(days=LEAD_DAYS)
            calendars[location] = own.reindex(pd.date_range(own.index.min(), end, unit="us"))
    return calendars


def lagged_means(calendar: pd.DataFrame, lags: Lags) -> pd.DataFrame:
    """Return each day's mean over the days `lags` before it, if three quarters are known."""
    first, last = lags
    means: pd.DataFrame = timeseries.rolling_mean(calendar, last - first + 1, interval="D")
    return means.shift(first)


def as_dates(values: pd.Series, name: str) -> pd.Series:
    """Return dates, datetimes or ISO text as local midnights."""
    try:
        stamps = pd.to_datetime(values, format="ISO8601", cache=False)
    except (ValueError, TypeError):
        raise InputError(f"{name} must hold dates, or text such as 2025-01-31.") from None
    return stamps.dt.tz_localize(None).dt.normalize().dt.as_unit("us")


def as_calendar_days(values: pd.Series, name: str) -> pd.Series:
    """Like `as_dates`, where every day between the first and the last will be laid out."""
    days = as_dates(values, name)
    for day in (days.min(), days.max()):
        if day.year < limits.FIRST_YEAR or day.year > limits.LAST_YEAR:
            raise InputError(
                f"{name} {day.date()} is outside the years {limits.FIRST_YEAR} to "
                f"{limits.LAST_YEAR}. Correct it."
            )
    return days
