"""NOAA's Integrated Surface Database: fixed-width, its CSV form, and ISD-Lite. All are in UTC."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib import io
from aqlib.config.weather import WeatherSettings
from aqlib.io.cells import Conventions
from aqlib.weather.readers import metar
from aqlib.weather.reports import (
    Reports,
    Station,
    by_text,
    cells_of,
    required_times,
    stations_of,
    times_from_parts,
)

SOURCE, LITE_SOURCE = "ISD", "ISD-Lite"
RECORD = (
    r"^\d{4}(?P<station>\w{6}\d{5})(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?P<hour>\d\d)"
    r"(?P<minute>\d\d).(?P<lat>[-+]\d{5})(?P<lon>[-+]\d{6})(?P<report_type>.{5}).{14}"
    r"(?P<wnd>\d{3}..\d{4}.).{8}(?P<vis>\d{6}.)..(?P<tmp>[-+]\d{4}.)(?P<dew>[-+]\d{4}.)"
    r"(?P<slp>\d{5}.)(?P<additional>.*?)(?:(?:REM|EQD|QNN).*)?$"
)
# Our name: the field that holds it, its value and quality code there, and its divisor.
VARIABLES = {
    "temp_c": ("tmp", r"^(?P<value>[-+]?\d{4})(?P<quality>.)", 10),
    "dew_point_c": ("dew", r"^(?P<value>[-+]?\d{4})(?P<quality>.)", 10),
    "pressure": ("slp", r"^(?P<value>\d{5})(?P<quality>.)", 10),
    "wind_deg": ("wnd", r"^(?P<value>\d{3})(?P<quality>.)", 1),
    "wind_speed": ("wnd", r"^.{5}(?P<value>\d{4})(?P<quality>.)", 10),
    "visibility": ("vis", r"^(?P<value>\d{6})(?P<quality>.)", 1),
    "precipitation_mm": ("additional", r"AA[1-4]01(?P<value>\d{4})[239](?P<quality>.)", 10),
    "wind_gust": ("additional", r"OC1(?P<value>\d{4})(?P<quality>.)", 10),
    "grnd_level": ("additional", r"MA1\d{5}.(?P<value>\d{5})(?P<quality>.)", 10),
    "clouds_all": ("additional", r"GF1(?P<value>0[0-8])\d\d(?P<quality>.)", 0.08),
}
MANDATORY = ("wnd", "vis", "tmp", "dew", "slp")
ADDITIONAL = ("aa1", "aa2", "aa3", "aa4", "oc1", "ma1", "gf1")
CSV_COLUMNS: dict[str, list[str]] = {
    name: [] for name in ("station", "date", "name", "report_type", *MANDATORY, *ADDITIONAL)
} | {"lat": ["latitude"], "lon": ["longitude"]}

LITE_TENTHS = ("temp_c", "dew_point_c", "pressure", "wind_speed", "precipitation_mm")
LITE_FIELDS = (
    *("year", "month", "day", "hour", "temp_c", "dew_point_c", "pressure"),
    *("wind_deg", "wind_speed", "oktas", "precipitation_mm", "six_hours"),
)
LITE_RECORD = (
    r"^\s*" + r"[\s,;]+".join(rf"(?P<{name}>-?\d{{1,5}})" for name in LITE_FIELDS) + r"[\s,;]*$"
)
LITE_TRACE = -0.1


def is_fixed_width(source: io.Source) -> bool:
    """Tell whether a file holds ISD records."""
    return _starts_with(source, RECORD)


def is_lite(source: io.Source) -> bool:
    """Tell whether a file holds ISD-Lite records."""
    return _starts_with(source, LITE_RECORD)


def find_csv_header(source: io.Source) -> io.Header | None:
    """Find the header of the CSV form, which NOAA calls Global Hourly."""
    return io.find_header(source, CSV_COLUMNS, ["station", "date", "wnd", "tmp"])


def read_fixed_width(source: io.Source, settings: WeatherSettings) -> Iterator[Reports]:
    """Yield the reports, without the values that NOAA marks as suspect or wrong."""
    for cells in _records(source, RECORD, SOURCE):
        degrees = {
            name: pc.replace_substring_regex(cells.columns[name], r"(\d{3})$", r".\1")
            for name in ("lat", "lon")
        }
        cells = replace(cells, columns={**cells.columns, **degrees})
        yield _reports(cells, cells.columns, times_from_parts(cells))


def read_csv(source: io.Source, settings: WeatherSettings) -> Iterator[Reports]:
    """Yield the reports of the CSV form, whose fields are the fixed ones with commas added."""
    header = find_csv_header(source)
    assert header is not None
    for cells in cells_of(source, header, settings, varied=["date"]):
        fields = {
            name: cells.decode(name, lambda cell: cell.replace(",", "")).cast(pa.string())
            for name in (*MANDATORY, *ADDITIONAL)
        }
        labelled = [part for name in ADDITIONAL for part in (name.upper(), fields[name])]
        fields["additional"] = pc.binary_join_element_wise(*labelled, "")
        yield _reports(cells, fields, required_times(cells, "date", cells.times("date")))


def read_lite(source: io.Source, settings: WeatherSettings) -> Iterator[Reports]:
    """Yield ISD-Lite's hours. Only the file's name, USAF-WBAN-YEAR, tells the station."""
    name = PurePosixPath(source.name).name
    code = re.search(r"(?<![0-9A-Z])[0-9A-Z]\d{5}(-\d{5})?(?!\d)", name)
    label = code[0] if code else re.sub(r"[-_ ]?\d{4}$", "", name.partition(".")[0]) or name
    for cells in _records(source, LITE_RECORD, LITE_SOURCE):
        columns: dict[str, Any] = {
            name: cells.numbers(name, sentinels=[-9999]) / 10 for name in LITE_TENTHS
        }
        rain, oktas = columns["precipitation_mm"], cells.numbers("oktas")
        columns["precipitation_mm"] = np.where(rain == LITE_TRACE, 0.0, rain)
        columns["wind_deg"] = metar.direction(cells.numbers("wind_deg"))
        columns["clouds_all"] = np.where(oktas <= 9, np.minimum(oktas, 8) * 12.5, np.nan)
        columns["time"] = times_from_parts(cells)
        yield Reports.of_one(Station(label, LITE_SOURCE), columns)


def _reports(cells: io.Cells, fields: Mapping[str, pa.Array], times: np.ndarray) -> Reports:
    columns: dict[str, Any] = {"time": times}
    columns["rank"] = by_text(cells.text("report_type"), metar.rank)
    for name, (field, pattern, divisor) in VARIABLES.items():
        encoded = fields[field].dictionary_encode()
        found = pc.extract_regex(encoded.dictionary, pattern)
        digits, quality = (pc.struct_field(found, part) for part in ("value", "quality"))
        is_void = pc.or_(
            pc.match_substring_regex(digits, r"^\+?9+$"),
            pc.is_in(quality, pa.array(metar.FAILED_CODES)),
        )
        values = pc.if_else(is_void, None, digits).cast(pa.float64()).take(encoded.indices)
        columns[name] = values.to_numpy(zero_copy_only=False) / divisor
    is_calm = pc.match_substring_regex(fields["wnd"], "^999.C").to_numpy(zero_copy_only=False)
    columns["wind_speed"] = np.where(is_calm, 0.0, columns["wind_speed"])
    stations, station_of_row = stations_of(cells, SOURCE)
    named = [station._replace(id=_usaf_wban(station.id)) for station in stations]
    return Reports(named, station_of_row, columns)


def _usaf_wban(station: str) -> str:
    digits = metar.station_id(station)
    return f"{digits[:6]}-{digits[6:]}"


def _starts_with(source: io.Source, pattern: str) -> bool:
    lines = [line for line in source.head[:20_000].splitlines() if line.strip()]
    return any(re.match(pattern, line) for line in lines[:5])


def _records(source: io.Source, pattern: str, kind: str) -> Iterator[io.Cells]:
    """Split lines by a pattern. A line that starts like a record must be a whole one."""
    lines_before = 0
    for block in source.blocks():
        text = pa.array([block.decode(errors="replace").removesuffix("\n")], pa.string())
        lines = pc.utf8_trim(pc.split_pattern(text, "\n").values, '\r" ')
        found = pc.extract_regex(lines, pattern)
        is_record = found.is_valid().to_numpy(zero_copy_only=False)
        is_note = pc.match_substring_regex(lines, r"^[\s,;\x1a]*($|#|\pL)")
        is_broken = ~is_record & ~is_note.to_numpy(zero_copy_only=False)
        numbers = lines_before + 1 + np.arange(len(lines))
        if is_broken.any():
            cause = f"it is not a whole {kind} record, so the file is truncated or damaged."
            raise source.error(f"{cause} Download it again.", int(numbers[is_broken.argmax()]))
        found = found.filter(is_record)
        columns = {field.name: found.field(field.name) for field in found.type}
        yield io.Cells(source, columns, {}, numbers[is_record], Conventions(","))
        lines_before += len(lines)
