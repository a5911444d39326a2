"""NOAA's Local Climatological Data, versions 1 (US units) and 2 (metric, same headings)."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from aqlib import io
from aqlib.config.weather import WeatherSettings
from aqlib.io.cells import Conventions
from aqlib.weather.places import standard_offset_at
from aqlib.weather.readers import metar
from aqlib.weather.reports import Reports, Station, by_text, cells_of, required_times, stations_of
from aqlib.weather.units import to_metric

SOURCE = "LCD"
# Our name: heading, US unit, metric unit in the file, our unit.
VARIABLES = {
    "temp_c": ("HourlyDryBulbTemperature", "F", "C", "degC"),
    "dew_point_c": ("HourlyDewPointTemperature", "F", "C", "degC"),
    "humidity": ("HourlyRelativeHumidity", "%", "%", "%"),
    "pressure": ("HourlySeaLevelPressure", "inHg", "hPa", "hPa"),
    "grnd_level": ("HourlyStationPressure", "inHg", "hPa", "hPa"),
    "wind_speed": ("HourlyWindSpeed", "mph", "m/s", "m/s"),
    "wind_gust": ("HourlyWindGustSpeed", "mph", "m/s", "m/s"),
    "wind_deg": ("HourlyWindDirection", "deg", "deg", "degrees"),
    "visibility": ("HourlyVisibility", "mi", "km", "m"),
    "precipitation_mm": ("HourlyPrecipitation", "in", "mm", "mm"),
}
COLUMNS = {name: [heading] for name, (heading, *_) in VARIABLES.items()} | {
    "station": [],
    "date": [],
    "name": [],
    "lat": ["latitude"],
    "lon": ["longitude"],
    "sky": ["HourlySkyConditions"],
    "altimeter": ["HourlyAltimeterSetting"],
    "rem": [],
}
PRESSURES = ("pressure", "grnd_level", "altimeter")
METAR_TIME = r"\s(?P<day>\d\d)(?P<hour>\d\d)(?P<minute>\d\d)Z"
MINUTES_A_DAY = 1440


def find_header(source: io.Source) -> io.Header | None:
    """Find the header. Version 1 repeats REPORT_TYPE, so that column is placed by hand."""
    header = io.find_header(source, COLUMNS, ["station", "date", "temp_c"])
    if header is None or not io.normalise(header.names[header.positions["temp_c"]]).startswith("h"):
        return None
    keys = list(map(io.normalise, header.names))
    kind = {"report_type": keys.index("reporttype")} if "reporttype" in keys else {}
    return replace(header, positions={**header.positions, **kind})


def read(source: io.Source, settings: WeatherSettings) -> Iterator[Reports]:
    """Yield the reports. Their stamps are local standard time, with no offset given."""
    header = find_header(source)
    assert header is not None
    offsets: dict[str, float] = {}
    is_metric: dict[str, bool] = {}
    for cells in cells_of(source, header, settings, varied=["date", "rem"]):
        stations, station_of_row = stations_of(cells, SOURCE)
        stations = [station._replace(id=metar.station_id(station.id)) for station in stations]
        local = required_times(cells, "date", cells.times("date"))
        values = {name: _values(cells, name) for name in [*VARIABLES, "altimeter"]}
        values["wind_deg"] = metar.direction(values["wind_deg"])
        values["clouds_all"] = by_text(cells.text("sky"), metar.cloud_cover)
        values["rank"] = by_text(cells.text("report_type"), metar.rank)
        shown = _metar_offsets(cells, local)
        labels = np.array([station.id for station in stations])
        for number, station in enumerate(stations):
            own = station_of_row == number
            if station.id not in offsets:
                rows = (labels == station.id)[station_of_row]
                offsets[station.id] = _offset(station, shown[rows], local[0], source, settings)
                is_metric[station.id] = _is_metric(station, [values[p][rows] for p in PRESSURES])
            columns: dict[str, Any] = {name: column[own] for name, column in values.items()}
            del columns["altimeter"]
            for name, (_, us_unit, metric_unit, unit) in VARIABLES.items():
                given = metric_unit if is_metric[station.id] else us_unit
                columns[name] = to_metric(columns[name], given, unit)
            columns["time"] = local[own] - np.timedelta64(round(offsets[station.id] * 3600), "s")
            yield Reports.of_one(station._replace(utc_offset_hours=offsets[station.id]), columns)


def _values(cells: io.Cells, name: str) -> np.ndarray:
    def plain(cell: str) -> str:
        # NOAA's own daily totals include the rain that it marks as suspect, so that is kept.
        if name == "precipitation_mm":
            return re.sub("^T$", "0", cell.upper().rstrip("S*"))
        return "" if re.fullmatch(r"M|VRB|\*|.*S", cell.upper()) else cell.rstrip("Vv*")

    if name in PRESSURES:
        return replace(cells, columns={name: cells.decode(name, plain)}).numbers(name)
    # No other value reaches a thousand, and a spreadsheet leaves "4.023V" beside "4,828".
    pointed = cells.decode(name, lambda cell: plain(cell).replace(",", "."))
    return replace(cells, columns={name: pointed}, conventions=Conventions(",")).numbers(name)


def _is_metric(station: Station, readings: list[np.ndarray]) -> bool:
    """Tell hectopascals from inches. Without any pressure, go by the version's kind of id."""
    pressures = np.concatenate(readings)
    pressures = pressures[~np.isnan(pressures)]
    return bool(np.median(pressures) > 100) if len(pressures) else station.id[:2].isalpha()


def _metar_offsets(cells: io.Cells, local: np.ndarray) -> np.ndarray:
    """Return each stamp less the UTC time in the METAR that its remarks quote, in hours."""
    if "rem" not in cells:
        return np.full(len(cells), np.nan)
    found = pc.extract_regex(cells.columns["rem"], METAR_TIME)
    day, hour, minute = (
        pc.struct_field(found, part).cast("float64").to_numpy(zero_copy_only=False)
        for part in ("day", "hour", "minute")
    )
    local_day = (local.astype("datetime64[D]") - local.astype("datetime64[M]")).astype(int) + 1
    minutes = local.astype(np.int64) // 60 % MINUTES_A_DAY - (hour * 60 + minute)
    hours: np.ndarray = (minutes - (day != local_day) * np.sign(minutes) * MINUTES_A_DAY) / 60
    return hours


def _offset(
    station: Station, shown: np.ndarray, when: Any, source: io.Source, settings: WeatherSettings
) -> float:
    given = settings.stations.get(station.id)
    if given and given.utc_offset_hours is not None:
        return given.utc_offset_hours
    if not np.isnan(shown).all():
        return round(float(np.nanmedian(shown)) * 4) / 4
    lat, lon = (given.latitude, given.longitude) if given else (None, None)
    lat, lon = (station.lat, station.lon) if lat is None else (lat, lon)
    if lat is not None and lon is not None:
        return standard_offset_at(lat, lon, when.item().year)
    raise source.error(
        "its times are local, and it has neither remarks nor coordinates to show the zone. "
        f"Set weather.stations.{station.id}.utc_offset_hours."
    )
