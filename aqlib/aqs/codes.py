"""The meaning of cells: site ids, durations, qualifiers and events."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache, partial

import pyarrow as pa

from aqlib.io.cells import Cells
from aqlib.io.delimited import normalise
from aqlib.io.numbers import MISSING_WORDS, padded_code, ungrouped
from aqlib.store.encoded import derive

DAY = 1440
SITE_PARTS = {"state_code": 2, "county_code": 3, "site_number": 4}
# EPA's duration codes, in minutes; a calculated mean has a name instead.
_DURATIONS = {
    "1": 60, "2": 120, "B": 180, "3": 240, "N": 300, "4": 360, "5": 480, "6": 720, "7": DAY,
    "G": 1, "H": 5, "I": 10, "J": 15, "K": 30, "X": DAY, "V": DAY, "W": "8-hour", "Z": "8-hour",
}  # fmt: skip
_MINUTES_IN = {"min": 1, "h": 60, "d": DAY}


def name_key(name: str) -> str:
    """Return what two spellings of a place's name share. "A-12" and "A1-2" stay apart.

    >>> name_key("San  Antonio.") == name_key("SAN ANTONIO")
    True
    """
    return " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())


def duration(cell: str) -> str:
    """Return minutes as text, "8-hour" for a running mean, or "other" for what we do not use.

    >>> [duration(cell) for cell in ("7", "5 MINUTE", "24-HR BLK AVG", "8-HR RUN AVG END HOUR")]
    ['1440', '5', '1440', '8-hour']
    """
    if not cell:
        return "0"
    if len(code := cell.upper().removesuffix(".0")) == 1:
        return str(_DURATIONS.get(code, "other"))
    key = normalise(cell)
    if key.startswith("8hrrun"):
        return "8-hour"
    if key in ("24hrblkavg", "combined24hr", "daily", "hourly"):
        return "60" if key == "hourly" else str(DAY)
    if length := re.fullmatch(r"([0-9]{1,4})(min|h|d)(?:ute|our|r|ay)?s?", key):
        minutes = int(length[1]) * _MINUTES_IN[length[2]]
        return str(minutes) if minutes <= DAY else "other"
    if re.search("avg|week|month|year|composite|passive", key):
        return "other"
    raise ValueError('is not a duration. Write it as "1 hour", "24 hour" or an AQS duration code.')


# Each of AirNow's hourly files has the same thousands of sites.
@lru_cache(maxsize=32_768)
def site_id(cell: str) -> str:
    """Return a nine-digit AQS id however it is written; other ids stay as they are.

    >>> [site_id(cell) for cell in ("60690003", "840170890005", "48-029-0052", "Roof")]
    ['060690003', '170890005', '480290052', 'Roof']
    """
    if parts := re.fullmatch(r"(\d{1,2})[-_ ](\d{1,3})[-_ ](\d{1,4})", cell, re.ASCII):
        return parts[1].zfill(2) + parts[2].zfill(3) + parts[3].zfill(4)
    if re.fullmatch(r"\d[.,]\d+[eE]\+?\d+", cell):
        raise ValueError("is a site id that a spreadsheet has rounded. Save the column as text.")
    if number := re.fullmatch(r"""(?:'|=")?(\d+)(?:[.,]0+)?"?""", ungrouped(cell), re.ASCII):
        digits = number[1].removeprefix("840") if len(number[1]) == 12 else number[1]
        return digits.zfill(9) if len(digits) == 8 else digits
    if cell.lower() in MISSING_WORDS:
        raise ValueError("is not a site id. Every row needs one.")
    return cell


def poc(cell: str) -> int:
    """Return a monitor's number."""
    return int(padded_code(cell, 3) or 0)


def site_ids(cells: Cells, *, required: bool = True) -> pa.Array:
    """Return each row's site id, from its three parts if the table has them, else from aqsid."""

    def column(name: str, meaning: Callable[[str], str]) -> pa.Array:
        return cells.decode(name, meaning if required else partial(unless_missing, meaning))

    if not all(name in cells for name in SITE_PARTS):
        return column("aqsid", site_id)
    parts = [column(name, partial(_site_part, width=width)) for name, width in SITE_PARTS.items()]
    return derive(lambda *row: "".join(row) if all(row) else None, *parts)


def unless_missing(meaning: Callable[[str], str | None], cell: str) -> str | None:
    """Read a cell that may be empty or say so."""
    return None if cell.lower() in MISSING_WORDS else meaning(cell)


def _site_part(cell: str, width: int) -> str:
    """Return a state, county or site number. AQS has letters for Canada and for tribal land."""
    part = cell.upper() if cell.upper() in ("CC", "TT") else padded_code(cell, width)
    if part is None:
        raise ValueError("is empty, and every row needs its state, county and site.")
    return part


def qualifier_codes(cell: str) -> str | None:
    """Return the codes in a cell, without their descriptions.

    >>> qualifier_codes("AY - Q C Control Points (zero/span)."), qualifier_codes("rj, IT")
    ('AY', 'RJ IT')
    """
    if cell.lower() in MISSING_WORDS:
        return None
    described = re.findall(r"(?:^|[.;,]\s*)(\w{1,2})\s[-–—]\s", cell)
    return " ".join(described or re.findall(r"\w+", cell)).upper() or None


def is_raw_data(cell: str) -> bool:
    """Tell an RD transaction from AQS's other kinds."""
    if not re.fullmatch("[a-z]{2}", kind := normalise(cell)):
        raise ValueError("is not a kind of transaction, such as RD. Export the file again.")
    return kind == "rd"


def event_type(cell: str) -> str:
    """Return "excluded", "included" or "none", for a daily summary's treatment of events."""
    word = normalise(cell)
    return "excluded" if "excl" in word else "included" if "incl" in word else "none"
