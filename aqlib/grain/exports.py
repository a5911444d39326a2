"""One elevator export as typed rows, with every doubtful cell listed by its line."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib import io
from aqlib.config.grain import GrainSettings
from aqlib.grain import names
from aqlib.io.cells import per_value
from aqlib.io.numbers import MISSING_WORDS, SCIENTIFIC, SENTINELS, is_missing, padded_code
from aqlib.store.encoded import constant

CODE_PAGES = ("cp1251", "cp1252")
HEADINGS = {
    "bin_id": ("bin", "bin number", "bin no", "silo", "silo id", "силос", "бункер", "номер силоса"),
    "grain_type": ("grain", "crop", "commodity", "культура", "тип зерна", "вид зерна", "зерно"),
    "moisture_pct": ("moisture", "moisture percent", "moisture content", "влажность"),
    "farmer_id": ("farmer", "farmer account", "фермер", "код фермера", "id фермера", "поставщик"),
    "reading_date": ("date", "дата замера", "дата измерения", "дата показания", "дата"),
    "dispatch_date": ("dispatch", "dispatched", "дата отгрузки", "дата отправки", "отгрузка"),
    "quality_status": ("status", "quality", "состояние", "статус", "качество", "статус качества"),
    "elevator": ("elevator id", "elevator name", "элеватор"),
}
REQUIRED = tuple(name for name in HEADINGS if name != "elevator")
# Either pair shows that a file was meant as an export, whichever one heading is wrong.
TELLING_PAIRS = (("bin_id", "reading_date"), ("grain_type", "moisture_pct"))
GRAIN_WORDS = {
    "wheat": "пшеница|бидай",
    "barley": "ячмень|арпа",
    "flax": "flaxseed|linseed|л[её]н|зығыр",
}
STATUS_WORDS = {
    "good": "хорош(ее|о|ий|ая)|норма|годное",
    "degraded": "ухудшен(ие|ное|о)",
    "spoilage": "spoiled|spoilt|порча|испорчен(о|ное)?",
}
STRAY_DATE_DAYS, STRAY_DATE_SHARE = 300, 0.02
FILL_VALUES = [f"{number:g}" for number in SENTINELS]

NO_BIN, BAD_DATE, STRAY_DATE, DAMAGED = (
    "unusable bin id",
    "unusable reading date",
    "reading date far from all others",
    "damaged row",
)
REJECTED, BLANKED, KEPT = "row left out", "value left blank", "row kept"
NOT_ANALYSED = "row kept, not analysed"


class Problem(NamedTuple):
    """A row of storage_problems."""

    source_file: str
    source_line: int
    problem: str
    value: str
    action: str


@dataclass
class Export:
    """What one file held. A file that is not an export has no elevator."""

    name: str
    elevator: str | None = None
    is_elevator_stated: bool = False
    rows_read: int = 0
    blocks: list[pa.Table] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read_export(source: io.Source, settings: GrainSettings) -> Export:
    """Read a file, if it is a storage export."""
    header = _header(source)
    if header is None:
        return Export(source.name)
    export = Export(source.name, *names.elevator_of_file(source.name, settings))
    for cells in io.read_cells(
        source,
        header,
        date_order=settings.date_order,
        date_order_setting="grain.date_order",
        list_damage=True,
    ):
        export.rows_read += len(cells) + len(cells.damaged)
        export.problems += [
            Problem(source.name, line, DAMAGED, cause, REJECTED) for line, cause in cells.damaged
        ]
        if len(cells):
            export.blocks.append(_typed(cells, export, settings))
    return export


def _header(source: io.Source) -> io.Header | None:
    if header := io.find_header(source, HEADINGS, REQUIRED):
        return header
    for pair in TELLING_PAIRS:
        if header := io.find_header(source, HEADINGS, pair):
            lacking = ", ".join(name for name in REQUIRED if name not in header)
            cause = f"the header lacks {lacking}. Rename the column, or add it, even if empty."
            raise source.error(cause, header.line)
    return None


def _typed(cells: io.Cells, export: Export, settings: GrainSettings) -> pa.Table:
    def note(is_wrong: np.ndarray, column: str, problem: str, action: str) -> None:
        if is_wrong.any():
            written = cells.columns[column].filter(is_wrong).to_pylist()
            export.problems += [
                Problem(export.name, line, problem, cell.strip()[:60], action)
                for line, cell in zip(cells.lines[is_wrong].tolist(), written, strict=True)
            ]

    def is_lost(is_blank: np.ndarray, column: str) -> np.ndarray:
        if not is_blank.any():
            return is_blank
        return is_blank & per_value(cells.columns[column], _is_filled)

    day = cells.times("reading_date", on_error="missing").astype("datetime64[D]")
    dispatch = cells.times("dispatch_date", on_error="missing").astype("datetime64[D]")
    moisture = _moisture(cells)
    grain = cells.decode("grain_type", lambda cell: _meaning(cell, GRAIN_WORDS) or _folded(cell))
    status = cells.decode("quality_status", partial(_meaning, words=STATUS_WORDS))
    farmer = cells.decode("farmer_id", partial(_farmer, digits=settings.farmer_id_digits))
    is_future = day > np.datetime64("today") + np.timedelta64(366, "D")
    is_apart = is_stray(day) & ~is_future
    is_possible = (moisture >= settings.min_moisture_pct) & (moisture <= settings.max_moisture_pct)
    is_known = np.array(
        [crop in settings.safe_moisture_pct for crop in grain.dictionary.to_pylist()] + [False]
    )

    note(np.isnat(day), "reading_date", BAD_DATE, REJECTED)
    note(is_future, "reading_date", "reading date over a year from now", REJECTED)
    note(is_apart, "reading_date", STRAY_DATE, REJECTED)
    note(is_lost(~is_possible, "moisture_pct"), "moisture_pct", "impossible moisture", BLANKED)
    note(~is_known[grain.indices.fill_null(-1)], "grain_type", "unknown grain", KEPT)
    note(_is_null(status), "quality_status", "unknown status", BLANKED)
    note(is_lost(_is_null(farmer), "farmer_id"), "farmer_id", "rounded farmer id", BLANKED)
    is_unread = is_lost(np.isnat(dispatch), "dispatch_date")
    note(is_unread, "dispatch_date", "unusable dispatch date", BLANKED)
    note(dispatch < day, "dispatch_date", "dispatch before reading", NOT_ANALYSED)

    columns = {
        "elevator": cells.decode(
            "elevator",
            lambda cell: names.elevator_in_cell(_folded(cell) or "", settings) or export.elevator,
        ),
        "source_bin_id": cells.decode("bin_id", lambda cell: cell if _folded(cell) else ""),
        "reading_date": pa.array(day),
        "grain_type": grain,
        "moisture_pct": pa.array(moisture, mask=~is_possible),
        "farmer_id": farmer,
        "dispatch_date": pa.array(dispatch),
        "quality_status": status,
        "source_file": constant(export.name, len(day)),
        "source_line": cells.lines,
    }
    export.is_elevator_stated |= "elevator" in cells
    is_dated = ~np.isnat(day) & ~is_future & ~is_apart
    return pa.table(columns) if is_dated.all() else pa.table(columns).filter(is_dated)


def _moisture(cells: io.Cells) -> np.ndarray:
    """Read percentages, also as a spreadsheet's percent format leaves them: 13.5% or 0.135."""
    written = cells.columns["moisture_pct"]
    spellings = pc.utf8_rtrim(written.dictionary, "%\uff05 \u00a0\u202f")
    bare = pa.DictionaryArray.from_arrays(written.indices, spellings)
    values = replace(cells, columns={"pct": bare}).numbers("pct", on_error="missing")
    are_fractions = np.count_nonzero(values < 1) > 1 and not (values >= 1).any()
    return (values * 100).round(10) if are_fractions else values


def is_stray(days: np.ndarray) -> np.ndarray:
    """Find a mistyped year: a rare date that lies most of a year from every other."""
    dated = days[~np.isnat(days)]
    if not len(dated) or (dated.max() - dated.min()).astype(int) <= STRAY_DATE_DAYS:
        return np.zeros(len(days), bool)
    distinct, counts = np.unique(dated, return_counts=True)
    is_gap = np.diff(distinct).astype(int) > STRAY_DATE_DAYS
    spell = np.r_[0, is_gap.cumsum()]
    is_rare = np.bincount(spell, counts) <= min(STRAY_DATE_SHARE * len(dated), 5)
    return np.isin(days, distinct[is_rare[spell]])


def _is_filled(cells: pa.Array) -> pa.Array:
    is_fill = pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(FILL_VALUES))
    return pc.invert(pc.or_(is_missing(cells), is_fill))


def _is_null(values: pa.Array) -> np.ndarray:
    return values.is_null().to_numpy(zero_copy_only=False)


@lru_cache(maxsize=1 << 16)  # Each file repeats the same bins and farmers.
def _folded(cell: str) -> str | None:
    folded = normalize("NFKC", cell).casefold()
    return None if folded in MISSING_WORDS or folded in FILL_VALUES else folded


def _meaning(cell: str, words: dict[str, str]) -> str | None:
    folded = (_folded(cell) or "").rstrip(".")
    return next(
        (ours for ours, other in words.items() if folded == ours or re.fullmatch(other, folded)),
        None,
    )


@lru_cache(maxsize=1 << 16)
def _farmer(cell: str, digits: int) -> str | None:
    """Return the id as text; None if it is missing, or a spreadsheet has rounded it."""
    if cell.isascii() and cell.isdecimal():
        return cell.zfill(digits)
    if not _folded(cell):
        return None
    try:
        code = padded_code(cell, len(cell) + digits) or ""
    except ValueError:
        return None if re.fullmatch(SCIENTIFIC, cell) else cell
    return code.lstrip("0").zfill(max(digits, 1))
