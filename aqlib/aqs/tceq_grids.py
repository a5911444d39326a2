"""TCEQ's monthly web pages as users save them: a row per day and a column per hour.

The grid itself names no site, parameter or unit, and an AutoGC one no month. Those come from the
file's name, or else from title lines above the grid. Times are local standard.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from aqlib.aqs.formats import Block, Format, ReadOptions
from aqlib.aqs.layouts import Layout
from aqlib.aqs.parameters import CODES_BY_NAME, PARAMETERS, parameter
from aqlib.aqs.rows import HOUR, to_block
from aqlib.io.cells import Cells
from aqlib.io.delimited import DELIMITERS, HEADER_SEARCH_LINES, Header, match_header, normalise
from aqlib.io.sources import Source
from aqlib.io.times import ENGLISH
from aqlib.store.encoded import constant, derive

LAYOUT = Layout("TCEQ monthly grid", ["value"], data_source="TCEQ", rank=5, is_regulatory=False)
EXAMPLE = "as in 480290052_ozone_2025-04.csv"
HOURS = [str(hour) for hour in range(24)]
CODES = CODES_BY_NAME | {code: code for code in PARAMETERS} | {"winddirection": "61104"}
# What the pages show, where that is not our standard unit.
PAGE_UNITS = {
    "44201": "ppb",
    **dict.fromkeys(["61101", "61103"], "mph"),
    **dict.fromkeys(["61102", "61104"], "degrees"),
    "62101": "degF",
    "62201": "%",
}
UNIT_WORDS = {
    **dict.fromkeys(["ppb", "ppbv", "partsperbillion"], "ppb"),
    **dict.fromkeys(["ppbc", "partsperbillioncarbon"], "ppbC"),
    **dict.fromkeys(["ppm", "partspermillion"], "ppm"),
}
MONTH_NUMBERS = {name.lower(): k for k, names in enumerate(ENGLISH.MONTHS, 1) for name in names}
FILLER = {"tceq", "autogc", "monthly", "summary", "hourly", "data", "export", "download"}
LONGEST_NAME_WORDS = 5


def monthly_grid(source: Source) -> Format | None:
    """Recognise a line with Date or Day and the 24 hours, on a 12- or 24-hour clock."""
    if not (header := find_grid(source)) or len(clock := _hours_by_field(header)) != len(HOURS):
        return None
    # AutoGC pages show 1:00 twice, so only the order tells their hours.
    if [hour % 12 for hour in clock.values()] == [*range(12)] * 2:
        clock = dict(zip(clock, range(24), strict=True))
    if set(clock.values()) != set(range(24)):
        return None
    positions = {**header.positions, **{HOURS[hour]: field for field, hour in clock.items()}}
    lines = source.head.splitlines()[:HEADER_SEARCH_LINES]
    # They also have a last heading that their rows lack.
    needed = max(positions.values()) + 1
    width = max([needed, *(row.count(header.delimiter) + 1 for row in lines[header.line :])])
    header = replace(header, names=header.names[:width], positions=positions, min_fields=needed)
    title = "\n".join(lines[: header.line - 1])
    return Format(LAYOUT.name, partial(_blocks, source, header, title))


def find_grid(source: Source) -> Header | None:
    """Find the header of a table with a row per day and a column for most hours."""
    lines = source.head.splitlines()[:HEADER_SEARCH_LINES]
    for number, line in enumerate(lines, 1):
        if line.count(":00") > 12:
            delimiter = max(DELIMITERS, key=line.count)
            names = tuple(name.strip('" ') for name in line.split(delimiter))
            return match_header(source, names, {"day": ["date"]}, ["day"], delimiter, number)
    return None


def _hours_by_field(header: Header) -> dict[int, int]:
    found = (re.match(r"(\d\d?):00|mid|noon", name.lower()) for name in header.names)
    return {field: int(hour[1] or 0) for field, hour in enumerate(found) if hour}


def _blocks(source: Source, header: Header, title: str, options: ReadOptions) -> Iterator[Block]:
    name = source.name.rpartition("/")[2]
    labels = [name, title, source.name]
    code = _stated(source, "parameter", labels, partial(_phrases, CODES))
    code = "61103" if code == "61101" and "res" in map(normalise, header.names) else code
    unit = PAGE_UNITS.get(code) or parameter(code).units or "unstated"
    stated = {
        "parameter_code": code,
        "aqsid": _stated(source, "nine-digit site id", labels, _site_ids, _place_name(name)),
        "units_of_measure": _stated(source, "unit", labels, partial(_phrases, UNIT_WORDS), unit),
        "duration_minutes": "60",
    }
    for cells in options.cells(source, header):
        starts = np.add.outer(np.arange(24) * HOUR, _days(cells, labels)).ravel()
        text = pa.concat_arrays([cells.text(hour).cast(pa.string()) for hour in HOURS])
        columns = {key: constant(value, len(text)) for key, value in stated.items()} | {
            "value": derive(lambda cell: "" if _is_flag(cell) else cell or "", text),
            "null_code": derive(lambda cell: cell if _is_flag(cell) else "", text),
        }
        stacked = replace(cells, columns=columns, lines=np.tile(cells.lines, 24))
        yield to_block(stacked, LAYOUT, options, starts)


def _is_flag(cell: str | None) -> bool:
    """Flags such as LIM and 5PPB stand in place of a value."""
    return bool(re.fullmatch(r"\d?[A-Za-z]{2}\w{0,4}\.?", cell or ""))


def _days(cells: Cells, labels: Sequence[str]) -> np.ndarray:
    if (cells.numbers("day", on_error="missing") <= 31).any():
        month = np.datetime64(_stated(cells.source, "month", labels, _months))
        numbers = cells.numbers("day")
        days = month + (numbers - 1) * 24 * HOUR
        is_wrong, cause = days.astype("datetime64[M]") != month, f"{month} has no such day."
    else:
        days = cells.times("day", usual_order="month-first")
        is_wrong, cause = np.isnat(days), "the row has no date. Add it."
    if is_wrong.any():
        raise cells.error(int(is_wrong.argmax()), "day", cause)
    return np.asarray(days)


def _stated(
    source: Source,
    what: str,
    labels: Sequence[str],
    find: Callable[[str], set[str]],
    default: str | None = None,
) -> str:
    """Return what the first label that speaks of it says."""
    found = next(filter(None, map(find, labels)), {default} if default else set())
    if len(found) != 1:
        problem = f"gives more than one ({', '.join(sorted(found))})" if found else "gives none"
        raise source.error(
            f"a TCEQ grid does not state its {what}, and the file's name {problem}. "
            f"Rename it, {EXAMPLE}."
        )
    return found.pop()


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W_]+", label.lower())


def _phrase_at(meanings: dict[str, str], words: Sequence[str]) -> tuple[int, str] | None:
    """Return the length and meaning of the longest known phrase that starts the words."""
    for length in range(min(len(words), LONGEST_NAME_WORDS), 0, -1):
        if meaning := meanings.get("".join(words[:length])):
            return length, meaning
    return None


def _phrases(meanings: dict[str, str], label: str) -> set[str]:
    words, found = _words(label), set()
    while words:
        length, meaning = _phrase_at(meanings, words) or (1, "")
        found.add(meaning)
        words = words[length:]
    return found - {""}


def _site_ids(label: str) -> set[str]:
    ids = re.findall(r"(?<!\d)(48)[-_]?(\d{3})[-_]?(\d{4})(?!\d)", label)
    return set(map("".join, ids))


def _place_name(file_name: str) -> str | None:
    """Name a site that has no AQS id by the words that start the file's name."""
    words = _words(file_name.partition(".csv")[0])
    for end, word in enumerate(words):
        is_date = word in MONTH_NUMBERS or re.fullmatch(r"(19|20)\d\d(\d\d)?", word)
        if is_date or _phrase_at(CODES | UNIT_WORDS, words[end:]):
            own = [each for each in words[:end] if each not in FILLER]
            return "-".join(["TCEQ", *own]) if own else None
    return None


def _months(label: str) -> set[str]:
    text = " ".join(_words(label))
    numbered = re.findall(r"\b((?:19|20)\d\d) ?(0[1-9]|1[0-2])\b", text)
    named = re.findall(rf"\b({'|'.join(MONTH_NUMBERS)}) ?((?:19|20)\d\d)\b", text)
    return {f"{year}-{month}" for year, month in numbered} | {
        f"{year}-{MONTH_NUMBERS[name]:02}" for name, year in named
    }
