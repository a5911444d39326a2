"""Which units an OpenWeather file is in. None states them, so the values must show them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from aqlib.weather import formulas
from aqlib.weather.units import to_metric

ROWS_LOOKED_AT = 2000
COLDEST_AIR_K = 150
HOTTEST_AIR_C = 57
HIGHEST_DEW_POINT_C = 35
# Outside the polar regions, only the highest summits average less than this in summer.
COOLEST_SUMMER_F, POLAR_LATITUDE, TROPIC_LATITUDE = 41, 60, 23.5
SUMMER_DAYS_NEEDED = 7
# Points of humidity: how far apart the two scales' results must be, and how near one must come.
TELLING_GAP, CLOSE_FIT = 4, 3


def units_of(columns: Mapping[str, Any], latitude: float | None, stated: str | None) -> str | None:
    """Return standard, metric or imperial for one station's reports; None if nothing tells.

    What the columns prove comes before the setting, so that a folder may mix units.
    """
    step = len(columns["temp"]) // ROWS_LOOKED_AT + 1
    temp, temp_f, dew_point, humidity = (
        columns[name][::step] if name in columns else np.full(len(columns["temp"][::step]), np.nan)
        for name in ("temp", "temp_f", "dew_point", "humidity")
    )
    if _median(temp) > COLDEST_AIR_K:
        return "standard"
    with np.errstate(all="ignore"):
        return (
            _beside_fahrenheit(temp, temp_f)
            or _fitting_humidity(temp, dew_point, humidity)
            or stated
            or _if_too_hot_for_celsius(temp, humidity)
            or _if_too_cold_for_fahrenheit(temp, columns["time"][::step], latitude)
        )


def _beside_fahrenheit(temp: np.ndarray, temp_f: np.ndarray) -> str | None:
    if not np.isfinite(temp + temp_f).any():
        return None
    as_celsius, as_fahrenheit = abs(temp * 1.8 + 32 - temp_f), abs(temp - temp_f)
    return "imperial" if _median(as_fahrenheit) < _median(as_celsius) else "metric"


def _fitting_humidity(temp: np.ndarray, dew_point: np.ndarray, humidity: np.ndarray) -> str | None:
    """Humidity follows from temperature and dew point only when they are read in the right unit."""
    pair = np.array([temp, dew_point])
    implied = np.array([formulas.relative_humidity(*to_metric(pair, u, "degC")) for u in "CF"])
    is_telling = abs(implied[0] - implied[1]) >= TELLING_GAP
    as_celsius, as_fahrenheit = map(_median, abs(implied - humidity)[:, is_telling])
    if as_celsius < min(CLOSE_FIT, as_fahrenheit / 2):
        return "metric"
    return "imperial" if as_fahrenheit < min(CLOSE_FIT, as_celsius / 2) else None


def _if_too_hot_for_celsius(temp: np.ndarray, humidity: np.ndarray) -> str | None:
    is_too_hot = (temp > HOTTEST_AIR_C) | (formulas.dew_point(temp, humidity) > HIGHEST_DEW_POINT_C)
    is_too_hot &= temp < HOTTEST_AIR_C * 1.8 + 32
    return "imperial" if is_too_hot.sum() > 0.05 * np.isfinite(temp).sum() else None


def _if_too_cold_for_fahrenheit(
    temp: np.ndarray, time: np.ndarray, latitude: float | None
) -> str | None:
    if latitude is None or abs(latitude) > POLAR_LATITUDE:
        return None
    month = time.astype("datetime64[M]").astype(int) % 12 + 1
    is_summer = np.isin(month, (6, 7, 8) if latitude > 0 else (12, 1, 2))
    is_summer = (is_summer | (abs(latitude) < TROPIC_LATITUDE)) & np.isfinite(temp)
    n_days = len(np.unique(time[is_summer].astype("datetime64[D]")))
    is_shown = n_days >= SUMMER_DAYS_NEEDED and _median(temp[is_summer]) < COOLEST_SUMMER_F
    return "metric" if is_shown else None


def _median(values: np.ndarray) -> Any:
    present = values[np.isfinite(values)]
    return np.median(present) if len(present) else np.nan
