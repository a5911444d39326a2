"""OpenAQ's Explorer downloads and archive files.

OpenAQ stamps the end of each interval (docs.openaq.org, "Dates, times and timezones") and does not
state its length, so that is taken from the usual step between a series' stamps.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from zoneinfo import ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa

from aqlib.aqs.clocks import zone_offset
from aqlib.aqs.codes import DAY
from aqlib.aqs.formats import Block, Format, ReadOptions
from aqlib.aqs.layouts import Layout
from aqlib.aqs.parameters import CODES_BY_NAME, WEATHER, parameter
from aqlib.aqs.rows import HOUR, to_block
from aqlib.aqs.summaries import PEAK_GROUPS
from aqlib.io.cells import Cells
from aqlib.io.delimited import Header, find_header, normalise
from aqlib.io.numbers import padded_code
from aqlib.io.sources import Source
from aqlib.store.encoded import derive, look_up, tally
from aqlib.weather.places import standard_offset_at

LAYOUT = Layout("OpenAQ", ["value"], data_source="OpenAQ", rank=6, is_regulatory=False)
COLUMNS: dict[str, list[str]] = {
    "location_id": [],
    "site_name": ["location name", "location"],
    "parameter": [],
    "value": [],
    "units_of_measure": ["unit", "units"],
    "end": ["datetime utc", "utc", "datetime"],
    "timezone": [],
    "latitude": ["lat"],
    "longitude": ["lon"],
}
# Its temperatures and humidities often come from inside a sensor's case, so they are not weather.
CODES = {name: code for name, code in CODES_BY_NAME.items() if parameter(code).group != WEATHER}
LONGEST_LOCATION_ID = 12


def export(source: Source) -> Format | None:
    """Recognise either layout."""
    required = ["location_id", "parameter", "value", "units_of_measure", "end"]
    header = find_header(source, COLUMNS, required)
    if header is None:
        return None
    return Format(LAYOUT.name, partial(_blocks, source, header), is_unscreened=True)


def _blocks(source: Source, header: Header, options: ReadOptions) -> Iterator[Block]:
    blocks = [_named(cells) for cells in options.cells(source, header)]
    ends = [_utc_ends(cells) for cells in blocks]
    lengths = _usual_minutes(blocks, ends) if blocks else {}
    for cells, end in zip(blocks, ends, strict=True):
        is_known = ~cells.is_missing("parameter_code")
        known, end = cells.filter(is_known), end[is_known]
        sites, codes = known.columns["aqsid"], known.columns["parameter_code"]
        minutes = derive(lambda *series: str(lengths[series]), sites, codes)
        known = replace(known, columns={**known.columns, "duration_minutes": minutes})
        starts = end - known.numbers("duration_minutes") * np.timedelta64(60, "s")
        offsets = _standard_offsets(known, starts, options)
        starts = starts + offsets * HOUR
        # A day that ends at midnight in summer time is still that day.
        is_day = known.numbers("duration_minutes") == DAY
        starts[is_day] = (starts[is_day] + 12 * HOUR).astype("datetime64[D]")
        block = to_block(known, LAYOUT, options, starts)
        for name, count in tally(cells.text("parameter").filter(~is_known)):
            block.set_aside[f"{name} is not a known pollutant"] = count
        block.facts += [
            (site, "utc_offset_hours", offset, count)
            for site, offset, count in tally(sites, pa.array(offsets))
        ]
        yield block


def _named(cells: Cells) -> Cells:
    named = {
        "aqsid": cells.decode("location_id", _site_id),
        "parameter_code": cells.decode("parameter", lambda cell: CODES.get(normalise(cell), "")),
    }
    return replace(cells, columns={**cells.columns, **named})


def _site_id(cell: str) -> str:
    if (number := padded_code(cell, LONGEST_LOCATION_ID)) is None:
        raise ValueError("is not a location id. Every row needs one.")
    return f"OpenAQ-{number.lstrip('0')}"


def _utc_ends(cells: Cells) -> np.ndarray:
    stamps, offsets = cells.times("end"), cells.utc_offsets("end")
    if "utc" in cells.headings["end"].lower():
        offsets = np.where(np.isnat(offsets), 0 * HOUR, offsets)
    ends: np.ndarray = stamps - offsets
    if (is_blank := np.isnat(ends)).any():
        cause = "give a time with its offset from UTC, as OpenAQ does. Download the file again."
        raise cells.error(int(is_blank.argmax()), "end", cause)
    return ends


def _usual_minutes(blocks: list[Cells], ends: list[np.ndarray]) -> dict[tuple[str, ...], int]:
    """Return each series' interval: its commonest step if under an hour or a day; else an hour."""
    series = ["aqsid", "parameter_code"]
    frames = [
        pa.table({name: cells.columns[name] for name in series} | {"end": end})
        for cells, end in zip(blocks, ends, strict=True)
    ]
    lengths: dict[tuple[str, ...], int] = {}
    for (site, code), stamps in pa.concat_tables(frames).to_pandas().groupby(series)["end"]:
        steps = np.round(np.diff(np.unique(stamps)) / np.timedelta64(60, "s")).astype(int)
        values, counts = np.unique(steps, return_counts=True)
        usual = int(values[counts.argmax()]) if len(steps) else 60
        can_be_daily = len(steps) > 1 and parameter(code).group not in PEAK_GROUPS
        is_daily = can_be_daily and steps.min() >= DAY - 60
        lengths[site, code] = DAY if is_daily else min(max(usual, 1), 60)
    return lengths


def _standard_offsets(cells: Cells, starts: np.ndarray, options: ReadOptions) -> np.ndarray:
    def offset(zone: str | None, lat: float | None, lon: float | None, year: int) -> float:
        if zone:
            try:
                return zone_offset(zone, year)
            except (ZoneInfoNotFoundError, ValueError, OSError):
                raise cells.source.error(f"{zone[:60]!r} is not a time zone. Correct it.") from None
        found = np.nan if lat is None or lon is None else standard_offset_at(lat, lon, year)
        if not np.isnan(found):
            return found
        if options.utc_offset_hours is None:
            raise cells.source.error(
                "a row has neither a time zone nor coordinates. Set air.utc_offset_hours."
            )
        return options.utc_offset_hours

    place = [pa.array(cells.numbers(name), from_pandas=True) for name in ("latitude", "longitude")]
    years = pa.array(starts.astype("datetime64[Y]").astype(int) + 1970)
    return look_up(offset, cells.text("timezone"), *place, years, dtype=float)
