"""A user's table with a column per pollutant, headed like "Ozone (ppb)"."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from aqlib.aqs.clocks import standard_offset
from aqlib.aqs.codes import site_id
from aqlib.aqs.formats import Block, Format, ReadOptions
from aqlib.aqs.layouts import COLUMNS, Layout, with_whole_stamps
from aqlib.aqs.parameters import CODES_BY_NAME, WEATHER, parameter
from aqlib.aqs.rows import to_block
from aqlib.aqs.units import is_concentration
from aqlib.io.delimited import Header, find_header, normalise
from aqlib.io.sources import Source
from aqlib.store.encoded import constant

SHARED = ("aqsid", "date_local", "time_local", "poc", "site_name", "latitude", "longitude")
WIDE = Layout(
    "Wide table",
    ["aqsid", "date_local", "value"],
    {name: COLUMNS[name] for name in SHARED}
    | {"date_local": [*COLUMNS["date_local"], *(f"datetime {zone}st" for zone in "lecmp")]},
    data_source="user",
    rank=4,
)
ZONE_HEADINGS = {"datetimeest": -5, "datetimecst": -6, "datetimemst": -7, "datetimepst": -8}
BRACKETED = re.compile(r"(?P<name>.+?)\s*[(\[](?P<unit>.+)[)\]]")


def wide_table(source: Source) -> Format | None:
    """Recognise a table with a site, a time and at least one known pollutant with its unit."""
    header = find_header(source, WIDE.columns, ["aqsid", "date_local"])
    if header is None:
        return None
    header = with_whole_stamps(header)
    measured = {
        field: meaning
        for field, heading in enumerate(header.names)
        if field not in header.positions.values() and (meaning := _code_and_unit(heading))
    }
    if not any(
        code and unit and parameter(code).group != WEATHER for code, unit in measured.values()
    ):
        return None
    return Format(WIDE.name, partial(_blocks, source, header, measured))


def _code_and_unit(heading: str) -> tuple[str | None, str] | None:
    """Read "Ozone (ppb)" or "o3_ppb". A pollutant alone gets an empty unit, which is refused."""
    heading = re.sub("(?i)^TCEQ[ _.]", "", unicodedata.normalize("NFKC", heading))
    if match := BRACKETED.fullmatch(heading):
        return CODES_BY_NAME.get(normalise(match["name"])), match["unit"]
    if normalise(heading) == "no":  # More often a row's number than nitric oxide.
        return None
    for gap in re.finditer(r"[\s_.,-]+|$", heading):
        code, unit = CODES_BY_NAME.get(normalise(heading[: gap.start()])), heading[gap.end() :]
        if code and parameter(code).group != WEATHER and (not unit or is_concentration(unit)):
            return code, unit
    return None


def _blocks(
    source: Source,
    header: Header,
    measured: dict[int, tuple[str | None, str]],
    options: ReadOptions,
) -> Iterator[Block]:
    header = replace(header, positions={**header.positions, **{str(n): n for n in measured}})
    for cells in options.cells(source, header):
        sites = cells.decode("aqsid", site_id).dictionary.to_pylist()
        zone = ZONE_HEADINGS.get(normalise(cells.headings["date_local"]))
        if options.utc_offset_hours is None and not any(map(standard_offset, sites)):
            # Nothing else tells these sites' standard time.
            clock = replace(options, utc_offset_hours=zone)
        else:
            clock = options
        shared = {name: cells.columns[name] for name in (*SHARED, "day") if name in cells}
        for field, (code, unit) in measured.items():
            is_filled = ~cells.is_missing(str(field))
            stated = {
                "value": cells.columns[str(field)],
                "parameter_code": constant(code or "", len(cells)),
                "units_of_measure": constant(unit, len(cells)),
            }
            headings = {**cells.headings, "value": header.names[field]}
            column = replace(cells, columns=shared | stated, headings=headings)
            block = to_block(column.filter(is_filled & (code is not None)), WIDE, clock)
            if code is None:
                block.set_aside[f"{header.names[field]} is not known"] = int(is_filled.sum())
            yield block
