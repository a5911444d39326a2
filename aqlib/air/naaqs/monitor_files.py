"""Monitor lists: the appendix of EPA's workbooks, the AQS API's reply, or a user's small table."""

import datetime as dt
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib import io
from aqlib.air.frames import require_columns, with_our_names
from aqlib.air.tables.naaqs import NAAQS_MONITORS
from aqlib.aqs.codes import site_id, site_ids, unless_missing
from aqlib.aqs.formats import ReadOptions
from aqlib.aqs.parameters import parameter_code
from aqlib.aqs.replies import is_json, reply_cells
from aqlib.config.base import DateOrder
from aqlib.errors import InputError
from aqlib.io.cells import Conventions
from aqlib.store.frames import to_frame
from aqlib.timeseries.frames import MONTHS

COLUMNS = {
    "aqsid": ["AQS Site ID", "site_id", "site"],
    "state_code": [],
    "county_code": [],
    "site_number": [],
    "parameter_code": ["AQS Parameter Code", "parameter", "pollutant"],
    "poc": [],
    "open_date": [],
    "last_sample": ["Most Recent Sampling Date", "close_date"],
    "primary": ["naaqs_primary_monitor", "is_primary"],
    "primary_begin": ["Primary Monitor Begin Date"],
    "primary_end": ["Primary Monitor End Date"],
    "exclusion_begin": ["NAAQS Exclusion Begin Date"],
    "exclusion_end": ["NAAQS Exclusion End Date"],
    "concurrence": ["Regional Concurrence"],
    "concurred_exclusions": [],
    "every_n_days": ["Sampling Frequency"],
    "season_begin": ["Monitoring Season Begin Date"],
    "season_end": ["Monitoring Season End Date"],
    "non_reference_methods": ["Non-Reference or Equivalent Methods"],
    "combined_with": ["Combination Site ID"],
    "combined_from": ["Combination Begin Date"],
}
REQUIRED = ("parameter_code", "poc")
# One of these tells a monitor list from a table of observations.
TELLING = ("primary", "primary_begin", "exclusion_begin", "every_n_days", "season_begin")
_OF_OBSERVATIONS = {"value", "samplevalue", "samplemeasurement", "date", "datelocal", "datetime"}
ALWAYS = dt.date(1900, 1, 1)
_EXCLUDED_FROM_ALL = re.compile(r"all ?\((\d{4}-\d\d-\d\d)\W*(\d{4}-\d\d-\d\d|(?=[a-z)]))", re.I)
# Databases write the last day of 9999 for a period that goes on; the other is its serial number.
_NO_END = re.compile(r"\b(9999|2958465)\b")
_MONTHS = {name.lower(): number for number, name in enumerate(MONTHS, 1)}


def read_monitors(paths: io.Paths, date_order: DateOrder | None = None) -> pd.DataFrame:
    """Read primary periods, exclusions, schedules and seasons from the monitor lists in `paths`.

    Other files in a folder, and a workbook's other sheets, are passed over.
    """
    lists = [monitors_in(s, date_order) for s in io.discover(paths) if is_monitor_list(s)]
    if not lists:
        raise InputError(
            "No monitor list was found. Give an EPA design-value workbook, the AQS API's monitors "
            f"reply, or a table with aqsid, parameter_code, poc and one of {', '.join(TELLING)}."
        )
    return distinct_monitors(lists)


def distinct_monitors(lists: list[pa.Table]) -> pd.DataFrame:
    """Join monitor lists in an order that does not depend on theirs."""
    rows = pa.concat_tables([NAAQS_MONITORS.schema.empty_table(), *lists])
    rows = rows.sort_by([(name, "ascending") for name in rows.column_names])
    return to_frame(rows).drop_duplicates(ignore_index=True)


def monitors_in_frame(monitors: pd.DataFrame) -> pa.Table:
    """Read a DataFrame as the same table would be read from a file."""
    monitors = with_our_names(monitors, COLUMNS, "monitors")
    require_columns(monitors, ["aqsid", *REQUIRED], "monitors")
    columns = {
        name: pa.array(monitors[name].astype("str").fillna("").to_numpy(object), pa.string())
        for name in COLUMNS
        if name in monitors
    }
    source, lines = io.Source(Path(), "The monitors"), np.zeros(len(monitors), int)
    cells = io.Cells(source, columns, {name: name for name in columns}, lines, Conventions(","))
    return _table([cells] if len(cells) else [])


def is_monitor_list(source: io.Source) -> bool:
    """Tell whether a file or sheet lists monitors."""
    return _is_api_reply(source) or _header(source) is not None


def monitors_in(source: io.Source, date_order: DateOrder | None = None) -> pa.Table:
    """Read one monitor list."""
    options = ReadOptions(date_order)
    if not _is_api_reply(source) and (header := _header(source)):
        return _table(options.cells(source, header))
    return _table(reply_cells(source, COLUMNS, REQUIRED, options))


def _table(blocks: Iterable[io.Cells]) -> pa.Table:
    rows = [row for cells in blocks for row in _rows(cells)]
    return pa.Table.from_pylist(rows, NAAQS_MONITORS.schema)


def _is_api_reply(source: io.Source) -> bool:
    return is_json(source) and '"naaqs_primary_monitor"' in source.head


def _header(source: io.Source) -> io.Header | None:
    if not re.search("primary|exclusion|every|frequency|season", source.head[:20_000], re.I):
        return None
    header = io.find_header(source, COLUMNS, REQUIRED)
    if header is None or not any(name in header for name in TELLING):
        return None
    has_site = "aqsid" in header or "site_number" in header
    is_observations = _OF_OBSERVATIONS.intersection(map(io.normalise, header.names))
    return header if has_site and not is_observations else None


def _rows(cells: io.Cells) -> Iterator[dict[str, Any]]:
    columns = {
        "aqsid": site_ids(cells, required=False).to_pylist(),
        "parameter_code": cells.decode("parameter_code", parameter_code).to_pylist(),
        "poc": cells.codes("poc", 2).to_pylist(),
    }
    for name, meaning in _MEANINGS.items():
        columns[name] = cells.decode(name, partial(unless_missing, meaning)).to_pylist()
    for name in ["open_date", *(c.name for c in NAAQS_MONITORS.columns if c.type == "date")]:
        columns[name] = _dates(cells, name)
    for index, values in enumerate(zip(*columns.values(), strict=True)):
        row = dict(zip(columns, values, strict=True))
        for name in ("aqsid", "poc"):
            if not row[name]:
                raise cells.error(index, name, f"the monitor has no {name}. Fill it in.")
        row["poc"], row["every_n_days"] = int(row["poc"]), int(row["every_n_days"] or 0) or None
        if row["primary"] == "yes" and not row["primary_begin"]:
            row["primary_begin"] = row["open_date"] or ALWAYS
            row["primary_end"] = row["primary_end"] or row["last_sample"]
        if "concurrence" in cells and row["concurrence"] != "yes":
            row["exclusion_begin"] = row["exclusion_end"] = None
        if not row["concurred_exclusions"]:
            yield row
            continue
        for period in row["concurred_exclusions"].split(";"):
            begin, end = (dt.date.fromisoformat(day) if day else None for day in period.split(","))
            yield row | {"exclusion_begin": begin, "exclusion_end": end}


def _dates(cells: io.Cells, name: str) -> list[dt.date | None]:
    if name in ("last_sample", "primary_end", "exclusion_end"):
        closed = cells.decode(name, lambda cell: "" if _NO_END.search(cell) else cell)
        cells = replace(cells, columns={name: closed})
    return list(cells.times(name).astype("datetime64[D]").tolist())


def _method_codes(cell: str) -> str:
    return ",".join(code.zfill(3) for code in re.findall(r"(\d+)(?:\.0\b)?", cell))


def _yes_or_no(cell: str) -> str:
    if cell.lower() in ("y", "yes", "true", "1", "x"):
        return "yes"
    if cell.lower() in ("n", "no", "false", "0"):
        return "no"
    raise ValueError("is neither yes nor no.")


def _interval(cell: str) -> str | None:
    """Read "3", "1-in-3" or "Every 3rd Day". AQS's irregular frequencies give none."""
    text = cell.lower()
    if found := re.match(
        r"(?:every |1\W*in\W*|1[/:])?([1-9]\d?)(?:st|nd|rd|th|[.,]0+)?(?: |$)", text
    ):
        return None if "out of" in text else found[1]
    if text.startswith(("every day", "daily", "hourly", "continuous")):
        return "1"
    if text == "every other day":
        return "2"
    if re.search("seasonal|random|episodic", text):
        return None
    raise ValueError("is not a sampling interval. Give the days between samples, such as 3.")


def _month_and_day(cell: str) -> str:
    """Read MM-DD, also after a spreadsheet has made a date or "1-Mar" of it."""
    text = cell.lower()
    numbers = [int(number) for number in re.findall(r"\d+", text) if len(number) < 4]
    if named := [number for name, number in _MONTHS.items() if name in text]:
        numbers = named + numbers
    elif re.match(r"\d\d?\.\d\d?\.", text):
        numbers = [numbers[1], numbers[0]]
    try:
        return f"{dt.date(2000, numbers[0], numbers[1]):%m-%d}"
    except (ValueError, IndexError):
        raise ValueError("is not a month and day. Write it as MM-DD, such as 03-01.") from None


def _excluded_periods(cell: str) -> str | None:
    periods = _EXCLUDED_FROM_ALL.findall(cell)
    if len(periods) != len(re.findall(r"\ball ?\(", cell, re.I)):
        raise ValueError("is not a period such as All (2001-02-01 - 2018-07-03).")
    for day in filter(None, (day for period in periods for day in period)):
        dt.date.fromisoformat(day)
    return ";".join(map(",".join, periods)) or None


_MEANINGS: dict[str, Callable[[str], str | None]] = {
    "primary": _yes_or_no,
    "concurrence": _yes_or_no,
    "every_n_days": _interval,
    "season_begin": _month_and_day,
    "season_end": _month_and_day,
    "concurred_exclusions": _excluded_periods,
    "non_reference_methods": _method_codes,
    "combined_with": site_id,
}
