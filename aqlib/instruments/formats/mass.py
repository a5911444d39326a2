"""Mass monitors: the TEOM 1405 and Met One's BAM-1020 and BAM-1022."""

import itertools
import re
from dataclasses import replace
from functools import cache

import numpy as np

from aqlib.instruments import statuses
from aqlib.instruments.formats.document import Document, Heading
from aqlib.instruments.formats.recording import Recording, Status
from aqlib.instruments.formats.rows import read_rows, stamp_columns
from aqlib.io.numbers import SENTINELS

# A quantity's display name and its internal one. With two channels, the fine one is read.
TEOM_COLUMNS = {
    "PM_Total": ("pm25mc", "tmoteomamc0", r"pm\d+mc"),
    "PM_NV": ("pm25basemc", "tmoteomabasemc0", r"pm\d+basemc"),
    "_noise": ("pm25teomnoise", "tmoteomanoise0", r"pm\d+teomnoise"),
}
NAMED_MONTH = re.compile(r"(?<![\w.])(\d{1,2}) - ([^-\n]{1,16}) - (\d{4})")
MONTH_LANGUAGES = "en zh zh_Hant ja ko de fr es it pt nl da nb sv fi pl cs ru el tr th"
BAM_CONCENTRATION = ("conchr(.gm.?)?", "conc.gm.?", "conc")
# What a BAM writes for a failed hour, in µg/m³, at each setting of its offset.
BAM_FULL_SCALE = (985, 995, 1000)


def is_teom(line: Heading) -> bool:
    """Know a TEOM by its mass concentration."""
    return line.find(*TEOM_COLUMNS["PM_Total"]) is not None


def read_teom(document: Document) -> list[Recording]:
    """Read a download in any column order and any language of month names."""
    heading = document.heading
    rows = read_rows(_with_months_numbered(document))
    measured = {name: rows.numbers(heading.find(*keys)) for name, keys in TEOM_COLUMNS.items()}
    words = rows.numbers(heading.find("systemstatus", "tmostatuscondition0"))
    lines = [line for line in document.preamble if line.cells]
    serials = [
        below.cells[0]
        for above, below in itertools.pairwise(lines)
        if above.keys[0] == "serialnumber"
    ]
    status = Status.of_words(words, statuses.TEOM)
    return [rows.recording("TEOM", measured, status=status, serial="".join(serials[:1]))]


def is_bam(line: Heading) -> bool:
    """Know a BAM by its concentration, beside a flow, a status or a unit."""
    name = line.find(*BAM_CONCENTRATION)
    return bool(name and stamp_columns(line) and line.has("conc.*gm.?|qtot.*|flow.*|status"))


def read_bam(document: Document) -> list[Recording]:
    """Read a CSV report in mg/m³ or µg/m³, with twelve flags or one status word."""
    heading = document.heading
    name = heading.find(*BAM_CONCENTRATION)
    if not heading.find("conc.*[muμ]gm.?"):
        cause = "the unit is not stated. Head the column Conc(ug/m3) or Conc(mg/m3)."
        raise document.source.error(cause, document.line, name)
    # The model with a status word writes the year first, so any other order is a spreadsheet's.
    rows = read_rows(document, usual_order=None if heading.has("status") else "month-first")
    is_milligrams = name in heading.find_all(".*mgm.?")
    values = rows.numbers(name, (*SENTINELS, 99999, 99.999))
    values = np.round(1000 * values, 6) if is_milligrams else values
    if heading.has("e", "u", "m", "t"):
        flags = rows.matrix([heading.find(letter.lower()) for letter in statuses.BAM_LETTERS]) > 0
        words = (flags * 2 ** np.arange(len(flags))[:, None]).sum(axis=0)
        status = Status.of_words(words, statuses.BAM1020)
    elif heading.has("status"):
        status = Status.of_words(rows.numbers(heading.find("status")), statuses.BAM1022)
    else:
        is_full = np.isin(values, BAM_FULL_SCALE).astype(np.int32)
        status = Status(is_full, ["", statuses.FULL_SCALE])
    serial = statuses.met_one_serial(document.preamble_text)
    return [rows.recording("BAM1020", {"Conc": values}, status=status, serial=serial)]


def _with_months_numbered(document: Document) -> Document:
    def numbered(date: re.Match[str]) -> str:
        month = _month_numbers().get(date[2].casefold().strip(". "))
        if month is None:
            return date[0]
        return f"{date[3]}-{month:02}-{int(date[1]):02}"

    if b" - " not in document.body:
        return document
    body = NAMED_MONTH.sub(numbered, document.body.decode(errors="replace"))
    return replace(document, body=body.encode())


@cache
def _month_numbers() -> dict[str, int]:
    from babel.dates import get_month_names

    return {
        name.casefold().strip("."): number
        for language in reversed(MONTH_LANGUAGES.split())
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for number, name in get_month_names(width, context, language).items()
    } | {"mrz": 3, "mär": 3}  # Windows' German.
