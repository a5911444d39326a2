"""Numbers and identifiers as people and spreadsheets spell them."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MISSING_WORDS = (
    *("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—", ".", "н/д"),
    # As C libraries and old Windows programs print them.
    *("-nan", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan", "#na", "#n/a n/a"),
)
SENTINELS = (-999.0, -9999.0, -99999.0, -999.9, -999.99, -9999.9)
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
SCIENTIFIC = r"(\d)[.,]?(\d*)[eE]\+(\d\d?)"
FULL_WIDTH = {0xFEE0 + code: code for code in range(0x21, 0x7F)}
GROUPED = r"^[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+({decimal}\d*)?$"


class BadCell(Exception):
    """A cell that cannot be read. `Cells` turns it into an InputError with its place."""

    def __init__(self, cell: str, cause: str) -> None:
        super().__init__(cell, cause)
        self.cell, self.cause = cell, cause


def is_missing(cells: pa.Array) -> pa.Array:
    """Tell which cells are empty or say so."""
    return pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), pa.array(MISSING_WORDS))


def ungrouped(cell: str) -> str:
    """Take the thousands separators out of a code that a spreadsheet showed as a number.

    >>> ungrouped("44,201"), ungrouped("1.000")
    ('44201', '1000')
    """
    return re.sub(r"\D", "", cell) if re.fullmatch(r"[1-9]\d{0,2}([,.\s]\d{3})+", cell) else cell


@lru_cache(maxsize=16_384)  # Each block of a large file repeats the same codes.
def padded_code(cell: str, width: int) -> str | None:
    """Return an identifier with its leading zeros.

    >>> padded_code("60690003.0", 9)
    '060690003'
    """
    if cell.lower() in MISSING_WORDS:
        return None
    cell = cell.translate(FULL_WIDTH)
    # With fewer digits than its exponent asks for, a spreadsheet has rounded the code.
    if (parts := re.fullmatch(SCIENTIFIC, cell)) and len(parts[2]) == int(parts[3]):
        cell = parts[1] + parts[2]
    digits = re.fullmatch(r"""(?:'|=")?0*(\d+)(?:[.,]0+)?"?""", ungrouped(cell), re.ASCII)
    if not digits or len(digits[1]) > width:
        raise ValueError(f"is not a code of {width} digits. Save the column as text.")
    return digits[1].zfill(width)


def parse(
    cells: pa.Array,
    *,
    delimiter: str = ",",
    known_mark: str | None = None,
    whole: bool = False,
    strict: bool = True,
) -> tuple[np.ndarray, str | None]:
    """Return the cells as floats, and the decimal mark if the file has shown it by now."""
    if cells.type == pa.float64():
        return _finite(cells), known_mark
    # In a count, or beside decimal commas, "1.000" is a thousand; Arrow would read it as one.
    if not ((whole or known_mark == ",") and pc.any(pc.match_substring(cells, ".")).as_py()):
        try:
            filled = pc.if_else(pc.equal(cells, ""), None, cells)
            return _finite(pc.cast(filled, pa.float64())), known_mark
        except pa.ArrowInvalid:
            pass
    written = pc.if_else(is_missing(cells), None, pc.utf8_trim_whitespace(cells))
    text = pc.replace_substring_regex(_narrow(written), r"(\d)[\p{Zs}'’](\d{3})", r"\1\2")
    text = pc.replace_substring_regex(text, r"(\d)[\p{Zs}'’](\d{3})", r"\1\2")
    text = pc.replace_substring(text, "−", "-")
    shown_mark = _shown_mark(text)
    if whole and not (shown_mark or known_mark):
        shown_mark = _mark_of_counts(text, delimiter)
    mark = shown_mark or known_mark or _assumed_mark(text, delimiter)
    group = "." if mark == "," else ","
    pattern = GROUPED.format(group=re.escape(group), decimal=re.escape(mark))
    is_grouped = pc.match_substring_regex(text, pattern)
    text = pc.if_else(is_grouped, pc.replace_substring(text, group, ""), text)
    if mark == ",":
        text = pc.replace_substring(text, ",", ".")
    is_number = pc.match_substring_regex(text, NUMBER)
    if strict and pc.any(pc.invert(is_number)).as_py():
        bad = written.filter(pc.invert(is_number))[0].as_py()
        raise BadCell(bad, "is not a number. Correct it or leave the cell empty.")
    values = pc.cast(pc.if_else(is_number, text, None), pa.float64())
    return _finite(values), shown_mark or known_mark


def _finite(values: pa.Array) -> np.ndarray:
    floats: np.ndarray = values.to_numpy(zero_copy_only=False, writable=True)
    floats[np.isinf(floats)] = np.nan
    return floats


def _narrow(text: pa.Array) -> pa.Array:
    """Respell the full-width digits of Asian keyboards. Full NFKC would also turn 10² into 102."""
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    return pa.array([cell and cell.translate(FULL_WIDTH) for cell in text.to_pylist()], text.type)


def _any(text: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _shown_mark(text: pa.Array) -> str | None:
    """Find a cell whose comma or point cannot be a thousands separator."""
    for mark, group in ((",", r"\."), (r"\.", ",")):
        fraction = rf"^[-+]?(0?{mark}\d+|\d+{mark}(\d{{1,2}}|\d{{4,}}|\d+[eE][-+]?\d+)"
        if _any(text, rf"{fraction}|\d{{4,}}{mark}\d+|[\d{group}]*{group}\d{{3}}{mark}\d+)$"):
            return mark[-1]
    return None


def _mark_of_counts(text: pa.Array, delimiter: str) -> str | None:
    """A mark in a count parts thousands, unless a spreadsheet showed each with three decimals."""
    usual = {",": ".", ";": ","}.get(delimiter)
    if usual and pc.all(pc.ends_with(text, f"{usual}000")).as_py():
        return usual
    return "." if _any(text, r"\d,\d{3}") else "," if _any(text, r"\d\.\d{3}") else None


def _assumed_mark(text: pa.Array, delimiter: str) -> str:
    """Settle cells such as 1,234, whose mark could be either kind."""
    doubtful = text.filter(pc.match_substring_regex(text, r"^[-+]?\d+,\d{3}$"))
    if not len(doubtful) or _any(text, r",\d{3},"):
        return "."
    if delimiter == ";":
        return ","
    raise BadCell(
        doubtful[0].as_py(),
        "could have a decimal comma or a thousands separator. Save it with a decimal point.",
    )
