"""Dates and times as people and spreadsheets spell them. Day and month are never guessed."""

import calendar
import datetime as dt
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil.parser import parserinfo

from aqlib.config.base import DateOrder
from aqlib.io import limits
from aqlib.io.numbers import BadCell, is_missing, ungrouped

ZONE = r"\s*(?:Z|(?:UTC|GMT)?\s?[-+]\d{1,2}(?::?\d\d)?|UTC|GMT)(?: UTC)?"
STAMP = rf"(?is)^(?P<date>.*?)(?:[T\s,_]+(?P<clock>\d{{1,2}}:\d\d.*?)(?:{ZONE})?)?$"
COMPACT_STAMP = rf"(?i)^(\d{{8}})[T ]?(\d\d)(\d\d)(\d\d)?(?:{ZONE})?$"
# Any zone that the two patterns above take off a stamp must be found by this one.
OFFSET = rf"(?is)(?:\d:\d\d.*?|\d{{8}}[T ]?\d{{4}}(?:\d\d)?)(?P<zone>{ZONE})\s*$"
CLOCK = re.compile(
    r"(\d{1,2})(?:[:.h]?(\d\d)(?:[:.](\d\d)(?:[.,]\d+)?)?)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE
)
YEAR_LAST = re.compile(r"(\d{1,2})([-/. ]) ?(\d{1,2})[-/. ] ?(\d{4}|\d\d)")
YEAR_FIRST = re.compile(r"(\d{4})[-/. ](\d{1,2})[-/. ](\d{1,2})|(\d{4})(\d\d)(\d\d)(?:\.0)?")
SPREADSHEET_SERIAL = re.compile(r"[1-7]\d{4}([.,]\d+)?")
SPREADSHEET_EPOCH = dt.datetime(1899, 12, 30)
ENGLISH = parserinfo()
EARLIEST = np.datetime64(f"{limits.FIRST_YEAR}-01-01", "s")
LATEST = np.datetime64(f"{limits.LAST_YEAR + 1}-01-01", "s")


def parse_stamps(
    cells: pa.Array,
    *,
    order: DateOrder | None = None,
    usual_order: DateOrder | None = None,
    setting: str = "date_order",
    strict: bool = True,
) -> tuple[np.ndarray, DateOrder | None]:
    """Return the clock readings as written, and the day and month order if it is known by now."""
    try:
        filled = pc.if_else(pc.equal(cells, ""), None, cells)
        stamps = pc.cast(filled, pa.timestamp("s")).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        text = _plain(cells)
        dates, clocks = _dates_and_clocks(text)
        try:
            distinct = pc.unique(dates).to_pylist()
            _refuse_swapped(distinct)
            order = order or _order_shown(distinct, usual_order, setting)
            days = _each_distinct(dates, lambda date: _date(date, order), "datetime64[s]", strict)
            stamps = days + _clocks(pc.if_else(pc.equal(clocks, ""), "00:00", clocks), strict)
        except BadCell as bad:
            whole_cell = cells.filter(pc.or_(pc.equal(dates, bad.cell), pc.equal(clocks, bad.cell)))
            raise BadCell(whole_cell[0].as_py().strip(), bad.cause) from None
    is_wild = (stamps < EARLIEST) | (stamps >= LATEST)
    if is_wild.any():
        if strict:
            cause = f"is outside the years {limits.FIRST_YEAR} to {limits.LAST_YEAR}. Correct it."
            raise BadCell(cells[int(is_wild.argmax())].as_py().strip(), cause)
        stamps = np.where(is_wild, np.datetime64("NaT", "s"), stamps)
    return stamps, order


def parse_clocks(cells: pa.Array, strict: bool = True) -> np.ndarray:
    """Return times of day, such as 13:00, 1:00 PM, 1300 or 24:00, as offsets from midnight."""
    return _clocks(_plain(cells), strict)


def parse_offsets(cells: pa.Array) -> np.ndarray:
    """Return the UTC offset at the end of each stamp, or NaT.

    >>> parse_offsets(pa.array([" 2025-09-01 01:00-04:00", " 2025-09-01T01:00Z", " 2025-09-01"]))
    array([-14400,      0,  'NaT'], dtype='timedelta64[s]')
    """

    def offset(zone: str) -> int:
        signed = re.search(r"([-+])(\d\d?):?(\d\d)?\b", zone)
        if not signed:
            return 0
        return int(signed[1] + "1") * (int(signed[2]) * 3600 + int(signed[3] or 0) * 60)

    # A bare date has no offset, and the pattern is slow to compile.
    if not pc.any(pc.match_substring(cells, ":")).as_py() and _is_short(cells):
        return np.full(len(cells), "NaT", "timedelta64[s]")
    zones = pc.fill_null(pc.struct_field(pc.extract_regex(_spaced(cells), OFFSET), "zone"), "")
    return _each_distinct(zones, offset, "timedelta64[s]", strict=True)


def in_utc(stamps: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Move the stamps that state an offset to UTC, and take the others to be there already."""
    has_offset = ~np.isnat(offsets)
    return np.where(has_offset, stamps - offsets, stamps) if has_offset.any() else stamps


def _plain(cells: pa.Array) -> pa.Array:
    return pc.if_else(is_missing(cells), "", _spaced(pc.utf8_trim_whitespace(cells)))


def _spaced(cells: pa.Array) -> pa.Array:
    """Web pages and newer systems put no-break spaces in stamps, which the patterns would miss."""
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    return pc.replace_substring_regex(cells, r"\p{Zs}", " ")


def _is_short(cells: pa.Array) -> bool:
    return (pc.max(pc.binary_length(cells)).as_py() or 0) <= 10


def _dates_and_clocks(text: pa.Array) -> tuple[pa.Array, pa.Array]:
    # Ten characters leave no room for a time, and the patterns are slow to compile.
    if _is_short(text):
        return text, pa.repeat("", len(text))
    text = pc.replace_substring_regex(text, COMPACT_STAMP, r"\1 \2:\3:\4")
    parts = pc.extract_regex(text, STAMP)
    return parts.field("date"), pc.utf8_rtrim(parts.field("clock"), ":")


def _clocks(text: pa.Array, strict: bool) -> np.ndarray:
    try:
        stamps = pc.binary_join_element_wise("1970-01-01", text, " ").cast(pa.timestamp("s"))
    except pa.ArrowInvalid:
        return _each_distinct(text, _clock, "timedelta64[s]", strict)
    return np.asarray(stamps).view("timedelta64[s]")


def _each_distinct(
    cells: pa.Array, convert: Callable[[str], Any], dtype: str, strict: bool
) -> np.ndarray:
    encoded = cells.dictionary_encode()
    values = []
    for cell in encoded.dictionary.to_pylist():
        try:
            values.append(convert(cell) if cell else None)
        except ValueError as error:
            if strict:
                raise BadCell(cell, str(error)) from None
            values.append(None)
    return np.array(values, dtype=dtype)[encoded.indices.to_numpy()]


def _refuse_swapped(dates: list[str]) -> None:
    """A spreadsheet of the other order swaps the dates that it can, and leaves the rest as text."""
    left = [match for match in map(YEAR_LAST.fullmatch, dates) if match]
    if not left or any(max(int(match[1]), int(match[3])) <= 12 for match in left):
        return
    taken = [match for match in map(YEAR_FIRST.fullmatch, dates) if match and match[1]]
    if all(int(match[3]) <= 12 for match in taken) and (
        swapped := next((match[0] for match in taken if int(match[2]) != int(match[3])), None)
    ):
        raise BadCell(
            swapped,
            f"stands beside {left[0][0]!r}, as when a spreadsheet has swapped day and month in "
            "the dates that it could. Use the original file, or write them all as YYYY-MM-DD.",
        )


def _order_shown(dates: list[str], usual: DateOrder | None, setting: str) -> DateOrder | None:
    matches = [match for match in map(YEAR_LAST.fullmatch, dates) if match]
    day_first = next((m[0] for m in matches if int(m[1]) > 12 >= int(m[3])), None)
    month_first = next((m[0] for m in matches if int(m[3]) > 12 >= int(m[1])), None)
    if day_first and month_first:
        cause = f"has the day first, but {month_first!r} has the month first. Use YYYY-MM-DD."
        raise BadCell(day_first, cause)
    if day_first or month_first:
        return "day-first" if day_first else "month-first"
    doubtful = next((match for match in matches if int(match[1]) != int(match[3])), None)
    if doubtful is None:
        return None
    # No locale writes the month first with points.
    if doubtful[2] == ".":
        return "day-first"
    if usual:
        return usual
    raise BadCell(
        doubtful[0],
        "could be day-first or month-first, and no other date settles it. "
        f"Set {setting} to day-first or month-first.",
    )


def _date(text: str, order: DateOrder | None) -> dt.datetime:
    if re.fullmatch(r"\d\d(\D\d{3}){2}", text):  # 20230713, shown as a number.
        text = ungrouped(text)
    if SPREADSHEET_SERIAL.fullmatch(text):
        seconds = round(float(text.replace(",", ".")) * 86400)
        return SPREADSHEET_EPOCH + dt.timedelta(seconds=seconds)
    if match := YEAR_FIRST.fullmatch(text):
        year, month, day = (int(part) for part in match.groups() if part)
    elif match := YEAR_LAST.fullmatch(text):
        year, month, day = _full_year(match[4]), int(match[1]), int(match[3])
        if order == "day-first":
            month, day = day, month
    else:
        year, month, day = _with_month_name(text)
    if not (year and 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]):
        reading = f" when read {order}" if order else ""
        raise ValueError(f"is not a date{reading}. Write it as YYYY-MM-DD.")
    return dt.datetime(year, month, day)


def _with_month_name(text: str) -> tuple[int, int, int]:
    months = [month for month in map(ENGLISH.month, re.findall("[A-Za-z]{3,}", text)) if month]
    digits = re.findall(r"[0-9]+", text)
    if len(months) != 1 or len(digits) != 2 or max(map(len, digits)) > 4:
        return 0, 0, 0
    day, year = reversed(digits) if len(digits[0]) == 4 else digits
    return _full_year(year), months[0], int(day)


def _full_year(year: str) -> int:
    return int(year) + (0 if len(year) > 2 else 1900 if int(year) >= 69 else 2000)


def _clock(text: str) -> int:
    if re.fullmatch(r"0[.,](25|5|75|\d{3,})", text):  # A spreadsheet's fraction of a day.
        return round(float(text.replace(",", ".")) * 86400)
    if match := CLOCK.fullmatch(text):
        hour, minute, second = (int(part or 0) for part in match.groups()[:3])
        if match[4] and 1 <= hour <= 12:
            hour = hour % 12 + (12 if match[4] in "pP" else 0)
        seconds = hour * 3600 + minute * 60 + second
        if minute < 60 and second < 60 and seconds <= 86400:
            return seconds
    raise ValueError("is not a time of day. Write it as HH:MM.")
