"""OpenWeather's History Bulk files, and weather masters built from them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from aqlib import io
from aqlib.config.weather import WeatherSettings
from aqlib.errors import InputError
from aqlib.weather.readers.openweather_units import units_of
from aqlib.weather.reports import Reports, Station, cells_of, required_times, stations_of
from aqlib.weather.units import to_metric

SOURCE = "OpenWeather"
IRRADIANCES = [f"{part}_{sky}_sky" for sky in ("cloudy", "clear") for part in ("ghi", "dni", "dhi")]
VARIABLES: dict[str, list[str]] = {
    "temp_c": ["temp"],
    "temp_f": [],
    "feels_like_c": ["feels_like"],
    "dew_point_c": ["dew_point"],
    "td_spread": [],
    "heat_index_c": [],
    "humidity": [],
    "pressure": ["sea_level"],
    "grnd_level": [],
    "wind_speed": [],
    "wind_deg": [],
    "wind_gust": [],
    "wind_u": [],
    "wind_v": [],
    "clouds_all": [],
    "visibility": [],
    "precipitation_mm": [],
    "rain_1h": [],
    "rain_3h": [],
    "snow_1h": [],
    "weather_id": [],
    **{name: [] for name in IRRADIANCES},
}
TEXTS = ("weather_main", "weather_description")
COLUMNS = VARIABLES | {
    "dt": [],
    "utc": ["datetime_utc", "dt_iso", "time_utc", "time"],
    "station": ["location", "site_name", "station_name", "city_name", "city_id"],
    "lat": ["latitude"],
    "lon": ["longitude"],
    "county_name": ["county"],
    **{name: [] for name in TEXTS},
}
# Named for their unit in a master, but in the download's unit under OpenWeather's own headings.
TEMPERATURES = ("temp_c", "feels_like_c", "dew_point_c")
SPEEDS = ("wind_speed", "wind_gust", "wind_u", "wind_v")
# In these, "1,012" is over a thousand.
IN_THOUSANDS = ("pressure", "visibility")
UNITS = {"standard": ("K", "m/s"), "metric": ("C", "m/s"), "imperial": ("F", "mph")}
# OpenWeather's condition codes: below 600 it rains, in the 600s it snows, from 700 it is dry.
FIRST_SNOW_CODE, FIRST_DRY_CODE = 600, 700
# Zeros for each blank, below which a file still leaves its dry hours blank.
STRAY_ZEROS = 0.05


def find_header(source: io.Source) -> io.Header | None:
    """Find a header with a time in UTC and a temperature, by OpenWeather's names or ours."""
    headers = (io.find_header(source, COLUMNS, [time, "temp_c"]) for time in ("dt", "utc"))
    return next(filter(None, headers), None)


def read(source: io.Source, settings: WeatherSettings) -> Iterator[Reports]:
    """Yield the reports in the file's own units; `settle` then converts each station's."""
    header = find_header(source)
    assert header is not None
    header = _with_one_time(source, header)
    unnamed = PurePosixPath(source.name).name.partition(".")[0]
    for cells in cells_of(
        source,
        header,
        settings,
        varied=["dt", "utc"],
        numeric=[name for name in ("dt", *VARIABLES) if name in header],
    ):
        columns: dict[str, Any] = {"time": _times(cells)}
        columns |= {
            name: cells.numbers(name, whole=name in IN_THOUSANDS)
            for name in VARIABLES
            if name in cells
        }
        columns |= {name: cells.text(name) for name in TEXTS if name in cells}
        for name in TEMPERATURES:
            if name in cells and io.normalise(cells.headings[name]) != io.normalise(name):
                columns[_unconverted(name)] = columns.pop(name)
        yield Reports(*stations_of(cells, SOURCE, unnamed), columns)


def settle(columns: dict[str, Any], file: str, station: Station, settings: WeatherSettings) -> None:
    """Convert one station's reports from one file to metric, and read their blank rain."""
    units: str | None = "metric"
    if _unconverted("temp_c") in columns:
        units = units_of(columns, station.lat, settings.openweather_units)
    if units is None:
        raise InputError(
            f"{file}: OpenWeather states no units, and the values for {station.id!r} could be "
            "Celsius or Fahrenheit. Set weather.openweather_units to metric or imperial."
        )
    degrees, speed = UNITS[units]
    for name in TEMPERATURES:
        if _unconverted(name) in columns:
            columns[name] = to_metric(columns.pop(_unconverted(name)), degrees, "degC")
    for name in columns.keys() & SPEEDS:
        columns[name] = to_metric(columns[name], speed, "m/s")
    if units == "imperial":
        columns.pop("td_spread", None)
    if "precipitation_mm" not in columns and "rain_1h" in columns:
        _fill_dry_hours(columns)
    for name in ("temp_f", "rain_3h"):
        columns.pop(name, None)


def _unconverted(name: str) -> str:
    return name.removesuffix("_c")


def _with_one_time(source: io.Source, header: io.Header) -> io.Header:
    """Keep `dt`, which is quick to read, unless a spreadsheet has rounded it to 1.42E+09."""
    if "dt" not in header or "utc" not in header:
        return header
    rows = source.head.splitlines()[header.line : header.line + 20]
    unused = "dt" if any("e+09" in row.lower() for row in rows) else "utc"
    positions = {name: field for name, field in header.positions.items() if name != unused}
    return replace(header, positions=positions)


def _times(cells: io.Cells) -> np.ndarray:
    if "dt" in cells:
        times = required_times(cells, "dt", cells.unix_times("dt"))
        seconds = times.astype(np.int64)
        if not (seconds % 10_000).any() and (
            (seconds % 3600).any() or (np.diff(seconds) == 0).sum() > 2
        ):
            cause = "a spreadsheet has rounded the time. Use the file as it was downloaded."
            raise cells.error(0, "dt", cause)
        return times
    times = required_times(cells, "utc", cells.times("utc"))
    offsets = cells.utc_offsets("utc")
    is_unzoned = np.isnat(offsets)
    if is_unzoned.any() and io.normalise(cells.headings["utc"]) == "time":
        cause = "the time has no zone. Add its offset, or name the column datetime_utc."
        raise cells.error(int(is_unzoned.argmax()), "utc", cause)
    utc: np.ndarray = times - np.where(is_unzoned, np.timedelta64(0, "s"), offsets)
    return utc


def _fill_dry_hours(columns: dict[str, Any]) -> None:
    """OpenWeather leaves a dry hour blank. In a file that writes zeros, a blank is missing."""
    rain = columns["rain_1h"]
    absent = np.full(len(rain), np.nan)
    code, snow = columns.get("weather_id", absent), columns.get("snow_1h", absent)
    if (rain == 0).sum() <= STRAY_ZEROS * np.isnan(rain).sum():
        is_dry = (code >= FIRST_SNOW_CODE) if "weather_id" in columns else (rain > 0).any()
        is_dry = is_dry & ~(columns.get("rain_3h", absent) > 0) & ~np.isnan(columns["temp_c"])
        rain = columns["rain_1h"] = np.where(np.isnan(rain) & is_dry, 0.0, rain)
    is_snowing = (code >= FIRST_SNOW_CODE) & (code < FIRST_DRY_CODE)
    total = rain + np.where(np.isnan(snow) & ~is_snowing, 0.0, snow)
    columns["precipitation_mm"] = np.where(np.isnan(rain) & (snow > 0), snow, total)
