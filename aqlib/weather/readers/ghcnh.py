"""NOAA's Global Historical Climatology Network, hourly: UTC and metric."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from aqlib import io
from aqlib.config.weather import WeatherSettings
from aqlib.weather.readers import metar
from aqlib.weather.reports import (
    Reports,
    by_text,
    cells_of,
    required_times,
    stations_of,
    times_from_parts,
)
from aqlib.weather.units import to_metric

SOURCE = "GHCNh"
VARIABLES = {
    "temp_c": "temperature",
    "dew_point_c": "dew_point_temperature",
    "humidity": "relative_humidity",
    "pressure": "sea_level_pressure",
    "grnd_level": "station_level_pressure",
    "wind_speed": "wind_speed",
    "wind_deg": "wind_direction",
    "wind_gust": "wind_gust",
    "visibility": "visibility",
    "precipitation_mm": "precipitation",
}
TIME_PARTS = ("year", "month", "day", "hour", "minute")
SKY_LAYERS = [f"sky_cover_summation_{layer}" for layer in (1, 2, 3, 4)]
COLUMNS: dict[str, list[str]] = {
    "station": ["Station_ID"],
    "name": ["Station_name"],
    "lat": ["latitude"],
    "lon": ["longitude"],
    "date": [],
    **{part: [] for part in TIME_PARTS},
    **{name: [name.replace("_summation", "")] for name in SKY_LAYERS},
    **{name: [heading] for name, heading in VARIABLES.items()},
    **{f"{name} quality": [f"{heading}_Quality_Code"] for name, heading in VARIABLES.items()},
    **{f"{name} type": [f"{heading}_Report_Type"] for name, heading in VARIABLES.items()},
}
# ISD's letters mark values that a validator accepted or supplied; any other marks a failed check.
FAILED = re.compile(f"[{''.join(metar.FAILED_CODES)}]|(?![ACIMPRU])[A-Za-z]")


def find_header(source: io.Source) -> io.Header | None:
    """Find the header of a file by year, or of an older one that has no DATE."""
    marks: dict[str, list[str]] = {"temperature": [], "dew_point_temperature": []}
    if not io.find_header(source, marks, marks):
        return None
    return io.find_header(source, COLUMNS, ["station", *TIME_PARTS]) or io.find_header(
        source, COLUMNS, ["station", "date"]
    )


def read(source: io.Source, settings: WeatherSettings) -> Iterator[Reports]:
    """Yield the reports, without the values that failed NOAA's checks."""
    header = find_header(source)
    assert header is not None
    for cells in cells_of(source, header, settings, varied=["date"]):
        columns: dict[str, Any] = {"time": _times(cells)}
        # A row can join several sources' values, so the first variable with a type speaks for it.
        rank = np.full(len(cells), np.nan)
        for name in VARIABLES:
            has_failed = by_text(
                cells.text(f"{name} quality"), lambda code: bool(FAILED.search(code))
            )
            columns[name] = np.where(has_failed, np.nan, cells.numbers(name))
            own = by_text(
                cells.text(f"{name} type"), lambda kind: metar.rank(kind) if kind else np.nan
            )
            rank = np.where(np.isnan(rank), own, rank)
        columns["rank"] = np.nan_to_num(rank, nan=metar.rank("")).astype(np.int64)
        columns["wind_deg"] = metar.direction(columns["wind_deg"])
        columns["visibility"] = to_metric(columns["visibility"], "km", "m")
        layers = [by_text(cells.text(name), metar.cloud_cover) for name in SKY_LAYERS]
        columns["clouds_all"] = np.fmax.reduce(layers)
        yield Reports(*stations_of(cells, SOURCE), columns)


def _times(cells: io.Cells) -> np.ndarray:
    if all(part in cells for part in TIME_PARTS):
        return times_from_parts(cells)
    return required_times(cells, "date", cells.times("date"))
