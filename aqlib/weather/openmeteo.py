"""Open-Meteo's requests, and its replies as JSON or CSV.

A reply's labels are at one fixed offset from UTC, whatever daylight saving the zone has, so they
are never localised by the zone's name.
"""

import csv
import datetime as dt
import io
import itertools
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib.config.base import DateOrder
from aqlib.io import Cells, Header, Source, normalise, read_cells
from aqlib.io.cells import Conventions
from aqlib.io.delimited import DELIMITERS
from aqlib.io.numbers import FULL_WIDTH
from aqlib.weather.units import to_metric

ARCHIVE_URL = "https://archive-api.open-meteo.com/v1/archive"
CREDIT = (
    "Weather data by Open-Meteo.com (https://open-meteo.com/), under CC BY 4.0 "
    "(https://creativecommons.org/licenses/by/4.0/), converted to metric units."
)
# The variables that are read, with the unit that each is converted to.
HOURLY_UNITS = {
    "temperature_2m": "degC",
    "apparent_temperature": "degC",
    "dew_point_2m": "degC",
    "relative_humidity_2m": "%",
    "pressure_msl": "hPa",
    "surface_pressure": "hPa",
    "wind_speed_10m": "m/s",
    "wind_direction_10m": "degrees",
    "wind_gusts_10m": "m/s",
    "cloud_cover": "%",
    "visibility": "m",
    "precipitation": "mm",
    "rain": "mm",
    "shortwave_radiation": "W/m2",
    "direct_normal_irradiance": "W/m2",
    "diffuse_radiation": "W/m2",
}
DAILY_UNITS = {
    f"{name}_{statistic}": unit
    for name, unit in HOURLY_UNITS.items()
    if unit != "W/m2"
    for statistic in ("max", "min", "mean", "sum", "dominant")
}
# Ten variables cost the same quota as one.
HOURLY_VARIABLES = (
    "temperature_2m",
    "relative_humidity_2m",
    "dew_point_2m",
    "pressure_msl",
    "wind_speed_10m",
    "wind_direction_10m",
    "wind_gusts_10m",
    "cloud_cover",
    "precipitation",
    "shortwave_radiation",
)

_UNITS = HOURLY_UNITS | DAILY_UNITS
# Without underscores, the older names (windspeed_10m, dewpoint_2m) equal the present ones.
_NAMES = {normalise(name): name for name in _UNITS}
_PLACE = ("location_id", "latitude", "longitude", "utc_offset_seconds", "timezone")
_HEADER_LINE = re.compile(
    rf'(?im)(?:^|[{DELIMITERS}])[ "]*(?:time|utc[ _]?offset[ _]?seconds)[ "]*(?=[{DELIMITERS}])'
    rf'|[{DELIMITERS}][ "]*(?:time|utc[ _]?offset[ _]?seconds)[ "]*\r?$'
)


@dataclass(frozen=True)
class Reply:
    """One location's weather, in metric units under Open-Meteo's names for the variables."""

    latitude: float
    """Of the model's grid cell; NaN if the reply leaves it out."""
    longitude: float
    utc_offset_seconds: int | None
    """The offset of the days in `daily`; None if the reply leaves it out."""
    timezone: str
    hourly: pd.DataFrame
    """`time` (UTC) and the variables. Rain and radiation cover the hour before the stamp."""
    daily: pd.DataFrame
    """`date` and the variables. A day that lacks a mean has no maximum or minimum either."""


def query(
    latitude: float,
    longitude: float,
    first_day: dt.date,
    last_day: dt.date,
    *,
    hourly: Sequence[str] = (),
    daily: Sequence[str] = (),
    timezone: str = "GMT",
    model: str | None = None,
) -> dict[str, str]:
    """Return the parameters of a request to ARCHIVE_URL. Both days are included."""
    parameters = {
        "latitude": f"{latitude:.4f}",
        "longitude": f"{longitude:.4f}",
        "start_date": first_day.isoformat(),
        "end_date": last_day.isoformat(),
        "hourly": ",".join(hourly),
        "daily": ",".join(daily),
        "timezone": timezone,
        "wind_speed_unit": "ms",
        "models": model,
    }
    return {name: value for name, value in parameters.items() if value}


def weight(n_variables: int, n_days: int) -> float:
    """Return how many calls a request for one location counts as against the quota.

    >>> round(weight(5, 181), 1)
    6.5
    """
    return max(1, n_variables / 10, n_variables / 10 * n_days / 14)


def is_reply(source: Source) -> bool:
    """Tell whether a file is a saved reply, or a saved refusal, from Open-Meteo."""
    head = source.head
    if head.lstrip().startswith(("{", "[")):
        keys = set(re.findall(r'"(\w+)"\s*:', head))
        return "utc_offset_seconds" in keys or keys == {"error", "reason"}
    headers = itertools.islice(_header_lines(head), 3)
    return any(_variable(name) or normalise(name) == "utcoffsetseconds"
               for _, _, names in headers for name in names)  # fmt: skip


def read(
    source: Source,
    *,
    utc_offset_hours: float | None = None,
    date_order: DateOrder | None = None,
    date_order_setting: str = "date_order",
) -> list[Reply]:
    """Read a saved reply: one Reply per location.

    `utc_offset_hours` gives the clock of a CSV that was saved without its location lines.
    """
    text = source.text()
    conventions = Conventions(",", date_order, date_order_setting)
    if text.lstrip().startswith(("{", "[")):
        return list(_from_json(text, source, conventions))
    return list(_from_csv(text, source, conventions, utc_offset_hours))


def _from_json(text: str, source: Source, conventions: Conventions) -> Iterator[Reply]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise source.error(f"the reply is cut or damaged ({error}). Download it again.") from None
    for place in document if isinstance(document, list) else [document]:
        if isinstance(place, dict) and place.get("error"):
            raise source.error(
                f"it holds Open-Meteo's refusal, not weather: {str(place.get('reason'))[:200]}. "
                "Delete it and download again."
            )
        try:
            tables = {
                name: _json_table(place, name, source, conventions) for name in ("hourly", "daily")
            }
            yield _reply(place, tables, source)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise source.error(f"the reply is damaged ({error!r}). Download it again.") from None


def _json_table(
    place: Mapping[str, Any], name: str, source: Source, conventions: Conventions
) -> pd.DataFrame:
    arrays = place.get(name, {"time": []})
    table = {}
    for key, values in arrays.items():
        if len(values) != len(arrays["time"]):
            raise source.error(
                f"{name} {key} has {len(values)} values for {len(arrays['time'])} times. "
                "Download it again."
            )
        if variable := _NAMES.get(normalise(key)):
            unit = place[f"{name}_units"][key]
            table[variable] = _converted(np.array(values, float), variable, unit, source)
    stamps = {"time": pa.array(map(str, arrays["time"]), pa.string())}
    lines = np.zeros(len(arrays["time"]), int)
    cells = Cells(source, stamps, {"time": "time"}, lines, conventions)
    return pd.DataFrame(_stamps(cells) | table)


def _from_csv(
    text: str, source: Source, conventions: Conventions, utc_offset_hours: float | None
) -> Iterator[Reply]:
    places: dict[float, dict[str, Any]] = {}
    tables: dict[float, dict[str, pd.DataFrame]] = {}
    for rows in _csv_tables(text, source, conventions):
        for location, own in rows.groupby("location_id"):
            number = float(str(location))
            if "utc_offset_seconds" in own:
                places[number] = dict(own.iloc[0])
            elif kind := _kind(own):
                found = tables.setdefault(number, {})
                # The one row of current conditions must not replace the hours.
                if len(own) > len(found.get(kind, ())):
                    found[kind] = own.drop(columns="location_id").reset_index(drop=True)
    if not tables:
        raise source.error("the reply holds no hourly or daily rows. Download it again.")
    if places and (unplaced := tables.keys() - places.keys()):
        raise source.error(f"location {min(unplaced):g} has no line at the top. Download it again.")
    assumed = {} if utc_offset_hours is None else {"utc_offset_seconds": utc_offset_hours * 3600}
    for number, found in tables.items():
        yield _reply(places.get(number, assumed), found, source)


@dataclass(frozen=True)
class _Excerpt(Source):
    """One of the tables in a file, at its own line numbers."""

    content: bytes = b""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        yield io.BytesIO(self.content)

    def _utf8(self, size: int) -> Iterator[bytes]:
        return self.chunks(size)


def _csv_tables(text: str, source: Source, conventions: Conventions) -> Iterator[pd.DataFrame]:
    text = text if "\n" in text else text.replace("\r", "\n")
    headers = list(_header_lines(text))
    ends = [start for start, _, _ in headers[1:]] + [len(text)]
    for (start, delimiter, names), end in zip(headers, ends, strict=False):
        plain = {normalise(name): name for name in ("time", *_PLACE)}
        ours = [_variable(name) or plain.get(normalise(name)) for name in names]
        positions = {name: field for field, name in enumerate(ours) if name}
        lines_before = text.count("\n", 0, start)
        header = Header(delimiter, lines_before + 1, names, positions, max(positions.values()) + 1)
        content = ("\n" * lines_before + text[start:end]).encode()
        blocks = read_cells(
            _Excerpt(source.path, source.name, content=content),
            header,
            varied=["time"],
            date_order=conventions.date_order,
            date_order_setting=conventions.date_order_setting,
        )
        if frames := [_csv_rows(cells) for cells in blocks]:
            yield pd.concat(frames)


def _csv_rows(cells: Cells) -> pd.DataFrame:
    rows: dict[str, Any] = _stamps(cells) if "time" in cells else {}
    rows["location_id"] = np.nan_to_num(cells.numbers("location_id"))
    for name, heading in cells.headings.items():
        if name in _UNITS:
            unit = heading.partition("(")[2].rstrip(") ")
            rows[name] = _converted(cells.numbers(name), name, unit, cells.source)
        elif name == "timezone":
            rows[name] = cells.text(name).to_pylist()
        elif name not in rows:
            rows[name] = cells.numbers(name)
    return pd.DataFrame(rows)


def _header_lines(text: str) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """Yield where each table's header starts, its delimiter and its headings."""
    # Data lines hold digits and NaN, so a search for these words passes over them quickly.
    for words in re.finditer(r"(?:ime|IME|econds|ECONDS)[^\r\n]*", text):
        start = text.rfind("\n", 0, words.start()) + 1
        line = text[start : words.end()]
        if len(line) < 100_000 and "\r" not in line and _HEADER_LINE.search(line):
            delimiter = max(DELIMITERS, key=line.count)
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if {"time", "utcoffsetseconds"} & set(map(normalise, names)):
                yield start, delimiter, tuple(name.translate(FULL_WIDTH).strip() for name in names)


def _variable(heading: str) -> str | None:
    name, bracket, _ = heading.partition("(")
    return _NAMES.get(normalise(name)) if bracket else None


def _converted(values: np.ndarray, variable: str, unit: str, source: Source) -> np.ndarray:
    # A variable that the model lacks comes as all null, with the unit "undefined".
    if np.isnan(values).all():
        return values
    try:
        return to_metric(values, unit, _UNITS[variable])
    except ValueError as error:
        raise source.error(str(error), column=variable) from None


def _stamps(cells: Cells) -> dict[str, Any]:
    """Return `time`, and whether it is Unix time, which is UTC, or a label at the offset."""
    first = cells.columns["time"][0].as_py() if len(cells) else ""
    is_unix = bool(re.fullmatch(r"\s*-?\d{6,10}\s*", first))
    stamps = cells.unix_times("time") if is_unix else cells.times("time")
    if np.isnat(stamps).any():
        raise cells.error(int(np.isnat(stamps).argmax()), "time", "the time is missing. Add it.")
    return {"time": stamps, "is_unix": is_unix}


def _kind(rows: pd.DataFrame) -> str | None:
    steps = np.diff(np.unique(rows["time"]))
    if len(steps) and steps.min() < np.timedelta64(1, "h"):
        return None
    return "hourly" if HOURLY_UNITS.keys() & set(rows) else "daily"


def _reply(place: Mapping[str, Any], tables: Mapping[str, pd.DataFrame], source: Source) -> Reply:
    stated = place.get("utc_offset_seconds")
    stated = None if stated is None else float(stated)
    if stated is not None and not abs(stated) <= 14 * 3600:
        raise source.error(
            f"utc_offset_seconds is {stated:g}, which no zone has. Download it again."
        )
    offset = int(stated or 0)
    empty = pd.DataFrame({"time": np.array([], "datetime64[s]"), "is_unix": False})
    hourly, daily = (tables.get(name, empty).copy() for name in ("hourly", "daily"))
    if stated is None and not hourly["is_unix"].all():
        raise source.error(
            "it lacks the location lines, so its clock is unknown. Download it with them, or "
            "set weather.stations.NAME.utc_offset_hours, with NAME the file's name less its ending."
        )
    for rows in (hourly, daily):
        rows["time"] += rows.pop("is_unix").to_numpy(bool) * np.timedelta64(offset, "s")
    # The server reads its hourly data at the offset cut to whole hours.
    hourly["time"] -= np.timedelta64(math.trunc(offset / 3600), "h")
    hourly["time"] = hourly["time"].dt.tz_localize("UTC").dt.as_unit("us")
    daily.insert(0, "date", daily.pop("time").dt.round("D").dt.as_unit("us"))
    for mean in [name for name in daily if name.endswith("_mean")]:
        for extreme in {mean[:-4] + "max", mean[:-4] + "min"} & set(daily):
            daily[extreme] = daily[extreme].where(daily[mean].notna())
    return Reply(
        float(place.get("latitude", math.nan)),
        float(place.get("longitude", math.nan)),
        None if stated is None else offset,
        str(place.get("timezone", "")),
        hourly,
        daily,
    )
