"""Hourly weather as days of local standard time."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from aqlib import timeseries
from aqlib.errors import InputError
from aqlib.weather.formulas import wind_components, wind_direction

# Each daily column, with the hourly one that it comes from and its statistic.
STATISTICS = {
    "temp_c": ("temp_c", "mean"),
    "temp_c_min": ("temp_c", "min"),
    "temp_c_max": ("temp_c", "max"),
    "feels_like_c": ("feels_like_c", "mean"),
    "dew_point_c": ("dew_point_c", "mean"),
    "humidity": ("humidity", "mean"),
    "humidity_min": ("humidity", "min"),
    "humidity_max": ("humidity", "max"),
    "pressure": ("pressure", "mean"),
    "wind_speed": ("wind_speed", "mean"),
    "wind_speed_max": ("wind_speed", "max"),
    "wind_u": ("wind_u", "mean"),
    "wind_v": ("wind_v", "mean"),
    "wind_gust_max": ("wind_gust", "max"),
    "clouds_all": ("clouds_all", "mean"),
    "visibility": ("visibility", "mean"),
    "rain_1h_sum": ("rain_1h", "sum"),
    "ghi_cloudy_sky_sum": ("ghi_cloudy_sky", "sum"),
    "ghi_clear_sky_sum": ("ghi_clear_sky", "sum"),
    "heat_index_c_max": ("heat_index_c", "max"),
    "precipitation_mm": ("precipitation_mm", "sum"),
}
DECIMALS = 4


def daily(
    hourly: pd.DataFrame, utc_offset_hours: float = 0, min_capture: float = 0.75
) -> pd.DataFrame:
    """Return each station's days, from the rows that `read` gives.

    A day runs from midnight at `utc_offset_hours`, all year. A value needs `min_capture` of the
    day's 24 hours. Wind direction is that of the mean vector; wind_speed is the mean of the speeds.
    """
    if missing := {"station", "time"} - set(hourly):
        raise InputError(f"The hourly weather lacks the column {min(missing)!r}.")
    if not (0 <= min_capture <= 1 and -12 <= utc_offset_hours <= 14):
        raise InputError("Give min_capture as a fraction, and utc_offset_hours from -12 to 14.")
    names = {name for name, _ in STATISTICS.values()} | {"wind_deg"}
    values = {name: hourly[name].to_numpy(float, na_value=np.nan) for name in names & set(hourly)}
    if "wind_u" not in values and {"wind_speed", "wind_deg"} <= values.keys():
        east, north = wind_components(values["wind_speed"], values["wind_deg"])
        values |= {"wind_u": east, "wind_v": north}
    series, stations = pd.factorize(hourly["station"], sort=True)
    time = pd.to_datetime(hourly["time"], utc=True).to_numpy("datetime64[s]")
    series, days = days_of(local_time(time, utc_offset_hours), values, series, min_capture)
    is_named = series >= 0
    named = {name: column[is_named] for name, column in days.items()}
    return pd.DataFrame({"station": stations.astype(str).take(series[is_named])} | named)


def local_time(time: np.ndarray, utc_offset_hours: float) -> np.ndarray:
    """Return UTC stamps as a clock at that offset shows them."""
    return time.astype("datetime64[us]") + np.timedelta64(round(utc_offset_hours * 3600), "s")


def days_of(
    local: np.ndarray, values: Mapping[str, np.ndarray], series: np.ndarray, min_capture: float
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Reduce the hours of numbered series, such as stations, to days in order of series and date.

    Return each day's series, and its `date`, daily columns and `weather_hours`.
    """
    present = {name: values[hourly] for name, (hourly, _) in STATISTICS.items() if hourly in values}
    # One series is averaged faster without groups.
    by = {"series": series} if (series != series[:1]).any() else {}
    hours = pd.DataFrame(present | by | {"weather_hours": np.ones(len(local))}, local, copy=False)
    averages = timeseries.average_with_counts(
        hours,
        "D",
        by=list(by),
        min_capture=0,
        statistic={name: STATISTICS[name][1] for name in present},
        interval="h",
        keep_empty=False,
    )
    result, capture = (
        dict(zip(STATISTICS, table.reindex(columns=list(STATISTICS)).to_numpy().T, strict=True))
        for table in (averages.values, averages.capture)
    )
    # Stations report a gust only when there is one, so the wind's hours stand for it.
    capture["wind_gust_max"] = np.fmax(capture["wind_gust_max"], capture["wind_speed"])
    days = {
        name: np.where(capture[name] >= min_capture, column.round(DECIMALS) + 0.0, np.nan)
        for name, column in result.items()
    }
    index = averages.values.index
    return index.get_level_values(0).to_numpy() if by else series[: len(index)], {
        "date": index.get_level_values(-1).to_numpy(),
        **days,
        "wind_deg": wind_direction(days["wind_u"], days["wind_v"]),
        "weather_hours": averages.counts["weather_hours"].to_numpy(),
    }
