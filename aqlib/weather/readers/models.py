"""Open-Meteo's hours, with each grid cell as a station."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from aqlib import io
from aqlib.config.weather import WeatherSettings
from aqlib.weather import openmeteo
from aqlib.weather.places import is_on_earth
from aqlib.weather.reports import DATE_ORDER_SETTING, Reports, Station, place_name

SOURCE = "Open-Meteo"
VARIABLES = {
    "temperature_2m": "temp_c",
    "apparent_temperature": "feels_like_c",
    "dew_point_2m": "dew_point_c",
    "relative_humidity_2m": "humidity",
    "pressure_msl": "pressure",
    "surface_pressure": "grnd_level",
    "wind_speed_10m": "wind_speed",
    "wind_direction_10m": "wind_deg",
    "wind_gusts_10m": "wind_gust",
    "cloud_cover": "clouds_all",
    "visibility": "visibility",
    # Rain leaves out snow and showers, so it stands in only where precipitation is absent.
    "rain": "precipitation_mm",
    "precipitation": "precipitation_mm",
    "shortwave_radiation": "ghi_cloudy_sky",
    "direct_normal_irradiance": "dni_cloudy_sky",
    "diffuse_radiation": "dhi_cloudy_sky",
}


def replies(
    source: io.Source, settings: WeatherSettings
) -> Iterator[tuple[Station, openmeteo.Reply]]:
    """Yield each location of a saved reply. One without coordinates goes by the file's name."""
    unnamed = PurePosixPath(source.name).name.rsplit(".", 1)[0]
    given = settings.stations.get(unnamed)
    found = openmeteo.read(
        source,
        utc_offset_hours=given.utc_offset_hours if given else None,
        date_order=settings.date_order,
        date_order_setting=DATE_ORDER_SETTING,
    )
    for number, reply in enumerate(found):
        lat, lon = reply.latitude, reply.longitude
        if is_on_earth(lat, lon):
            yield Station(f"{SOURCE} {place_name(lat, lon)}", SOURCE, None, lat, lon), reply
        else:
            yield Station(f"{unnamed} {number}" if number else unnamed, SOURCE), reply


def read(source: io.Source, settings: WeatherSettings) -> Iterator[Reports]:
    """Yield the hours of each location that has hourly weather."""
    for station, reply in replies(source, settings):
        hours = reply.hourly
        columns: dict[str, Any] = {
            ours: hours[name].to_numpy() for name, ours in VARIABLES.items() if name in hours
        }
        if columns:
            columns["time"] = hours["time"].to_numpy("datetime64[s]")
            yield Reports.of_one(station, columns)
