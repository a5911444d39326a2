"""AirNow's preliminary hours: HourlyData, HourlyAQObs and the file of site locations.

Stamps are the start of the hour in UTC, beside each site's standard offset.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from aqlib.aqs import codes
from aqlib.aqs.clocks import standard_offset
from aqlib.aqs.formats import ROW_SCHEMA, Block, Format, ReadOptions
from aqlib.aqs.layouts import Layout
from aqlib.aqs.parameters import CODES_BY_NAME
from aqlib.aqs.rows import HOUR, require_stamps, site_facts, to_block
from aqlib.io.cells import Cells
from aqlib.io.delimited import Header, find_header, normalise, read_cells
from aqlib.io.sources import Source
from aqlib.store.encoded import combinations, constant, from_codes, tally

LAYOUT = Layout("AirNow hourly", ["value"], data_source="AirNow", rank=5, is_regulatory=False)
CODES = CODES_BY_NAME | {
    "ws": "61101",
    "wd": "61102",
    "rws": "61103",
    "rwd": "61104",
    "temp": "62101",
    "rhum": "62201",
    "srad": "63301",
    "barpr": "64101",
    "precip": "65102",
}
HOURLY_FIELDS = (
    "date", "time", "aqsid", "site_name", "offset", "parameter", "units_of_measure", "value",
    "agency",
)  # fmt: skip
# A date, a time, an id, a name, an offset, a parameter and the start of a unit, loosely
# enough for what a spreadsheet makes of them.
HOURLY_LINE = re.compile(
    r'(?m)^[" ]*\d[\w/. -]{4,10}[" ]*(?P<d>[|,;\t])[" ]*'
    + r'[" ]*(?P=d)[" ]*'.join(
        [
            r"\d\d?:\d\d[\w: ]*",
            r"\w[\w.,+ \xa0]{0,15}",
            ".*?",
            r"[-−(]?\d\d?([.,]\d+)?[-)]?",
            r"[A-Za-z][\w.-]*",
            "[A-Za-z%]",
        ]
    )
)
SITE_FIELDS = {"aqsid": 0, "site_name": 3, "latitude": 8, "longitude": 9, "offset": 11}
N_SITE_FIELDS = 23
SITE_LINE = re.compile(
    r'(?m)^[" ]*[\w.]{1,14}[" ]*(?P<d>[|,;\t])[" ]*[A-Za-z][\w.-]*[" ]*(?P=d)[\w". ]*(?P=d)'
    r'.*?(?P=d)[" ]*(Active|Inactive)[" ]*(?P=d)'
)
NAMED_POLLUTANTS = ("ozone", "pm25", "pm10", "no2", "so2", "co")
NAMED_COLUMNS = {
    "date": ["valid date"],
    "time": ["valid time"],
    "offset": ["gmt offset"],
    **{name: list[str]() for name in ("aqsid", "site_name", "latitude", "longitude")},
    **{name + suffix: [] for name in NAMED_POLLUTANTS for suffix in ("", "_unit")},
}
LAST_STATE_CODE = "78"
# Guam and the Northern Marianas; the rest of the country is west of Greenwich.
PACIFIC_STATE_CODES = ("66", "69")


def bare_file(source: Source) -> Format | None:
    """Recognise HourlyData and monitoring_site_locations, which have no headings."""
    head = re.sub("\r\n?", "\n", source.head[:4000])
    if start := _first_record(HOURLY_LINE, head):
        positions = {name: field for field, name in enumerate(HOURLY_FIELDS[:-1])}
        header = Header(*start, HOURLY_FIELDS, positions, len(HOURLY_FIELDS))
        return Format(LAYOUT.name, partial(_hourly_blocks, source, header), is_unscreened=True)
    if "ctive" in head and (start := _first_record(SITE_LINE, head)):
        names = tuple(f"field {number + 1}" for number in range(N_SITE_FIELDS))
        header = Header(*start, names, SITE_FIELDS, max(SITE_FIELDS.values()) + 1)
        return Format("AirNow sites", partial(_site_blocks, source, header))
    return None


def _first_record(pattern: re.Pattern[str], head: str) -> tuple[str, int] | None:
    """Return the delimiter, and how many lines lie above the first record."""
    if not (found := pattern.search(head)):
        return None
    # Those lines are titles, unless they name columns: then the table is another's.
    above = head[: found.start()].splitlines()
    has_header = any(len(list(filter(None, line.split(found["d"])))) > 4 for line in above)
    return None if has_header else (found["d"], len(above))


def named_columns(source: Source) -> Format | None:
    """Recognise HourlyAQObs, which has a row per site and a column per pollutant."""
    header = find_header(source, NAMED_COLUMNS, ["aqsid", "date", "time", "offset"])
    if header is None:
        return None
    return Format("AirNow HourlyAQObs", partial(_named_blocks, source, header), is_unscreened=True)


def _hourly_blocks(source: Source, header: Header, options: ReadOptions) -> Iterator[Block]:
    # Only a spreadsheet can have changed the order of the dates, and it never writes pipes.
    if header.delimiter == "|":
        options = replace(options, date_order="month-first")
    for cells in options.cells(source, header):
        yield _block(cells, options)


def _named_blocks(source: Source, header: Header, options: ReadOptions) -> Iterator[Block]:
    for cells in options.cells(source, header):
        for name in filter(cells.__contains__, NAMED_POLLUTANTS):
            stated = {
                "parameter": constant(name, len(cells)),
                "value": cells.columns[name],
                "units_of_measure": cells.columns.get(f"{name}_unit", constant("", len(cells))),
            }
            headings = {**cells.headings, "value": cells.headings[name]}
            column = replace(cells, columns={**cells.columns, **stated}, headings=headings)
            yield _block(column.filter(~cells.is_missing(name)), options)


def _site_blocks(source: Source, header: Header, options: ReadOptions) -> Iterator[Block]:
    for cells in read_cells(source, header):
        sites, _ = _sites(cells, options)
        facts = list(site_facts(cells, sites, sites))
        yield Block(ROW_SCHEMA.empty_table(), {"a description of a site": len(cells)}, facts)


def _block(cells: Cells, options: ReadOptions) -> Block:
    sites, offsets = _sites(cells, options)
    parameters = cells.decode("parameter", lambda cell: CODES.get(normalise(cell), ""))
    stamps = cells.times("date", usual_order="month-first") + cells.clock("time")
    require_stamps(cells, stamps)
    stated = {"aqsid": sites, "parameter_code": parameters}
    stated["duration_minutes"] = constant("60", len(cells))
    cells = replace(cells, columns={**cells.columns, **stated})
    is_known = ~cells.is_missing("parameter_code")
    keep = is_known & ~np.isnan(offsets)
    block = to_block(cells.filter(keep), LAYOUT, options, stamps[keep] + offsets[keep] * HOUR)
    for name, count in tally(cells.text("parameter").filter(~is_known)):
        block.set_aside[f"{name} is not known"] = count
    block.set_aside["the site's time zone is not known"] = int((is_known & ~keep).sum())
    block.facts += [
        (site, "utc_offset_hours", offset, count)
        for site, offset, count in tally(sites.filter(keep), pa.array(offsets[keep]))
    ]
    return block


def _sites(cells: Cells, options: ReadOptions) -> tuple[pa.Array, np.ndarray]:
    """Return each row's site id and standard offset from UTC, NaN if that is not known."""
    stated = cells.numbers("offset")
    if (is_wild := np.abs(stated) > 14).any():
        raise cells.error(int(is_wild.argmax()), "offset", "this is not an offset from UTC.")
    ids = cells.decode("aqsid", _padded_id)
    rows, distinct = combinations(ids, pa.array(stated, from_pandas=True))
    placed = [_place(site, offset, options) for site, offset in distinct]
    offsets = np.array([offset for _, offset in placed], float)
    return from_codes(rows, [site for site, _ in placed]), offsets.take(rows)


def _padded_id(cell: str) -> str:
    """Canada's ids start with zeros, and a spreadsheet drops them all."""
    site = codes.site_id(cell.removeprefix("840") if len(cell) == 12 else cell)
    return site.zfill(9) if site.isdecimal() else site


def _place(site: str, offset: float | None, options: ReadOptions) -> tuple[str, float | None]:
    """Tell a US site from a foreign one that looks like it, and give it its county's time.

    Japan's ids start like Alabama's and Arizona's, and Mexico's long ones like Texas's. The stated
    offset of a US site is at times zero, or that of summer time.
    """
    looks_american = site[:2].isdecimal() and "01" <= site[:2] <= LAST_STATE_CODE
    is_east = (offset or 0) > 0 and not site.startswith(PACIFIC_STATE_CODES)
    if looks_american and (len(site) != 9 or is_east):
        return f"AirNow-{site}", offset
    if (known := standard_offset(site)) is not None:
        return site, known
    if not offset and (looks_american or site.startswith("TT")):
        return site, options.utc_offset_hours
    return site, offset
