"""The rows under a header: every column typed, every row stamped or accounted for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib import io
from aqlib.config.base import DateOrder
from aqlib.instruments.formats.columns import typed_columns
from aqlib.instruments.formats.dates import read_stamps
from aqlib.instruments.formats.document import MOST_COLUMNS, Document, Heading, InMemory, split_line
from aqlib.instruments.formats.recording import TEXT_SUFFIX, Recording, Status
from aqlib.io import limits, times
from aqlib.io.numbers import SENTINELS
from aqlib.report.html import listing

# Keys of columns that hold text in any format. The type follows the name, so files agree on it.
TEXT = (
    r"(raw|data|rawdata|start|end|pumpstart|setup)?(date|time|datetime|timestamp)(yyyy.*|hh.*)?"
    r"|(date|time|datetime)(local|sample).*|.*(serial|version|comment|title|name|description).*"
)
STAMP = r"(date)?time|timestamp|date(time)?local|日期時間|時間|監測日期"
NOT_DETECTED = r"(?i)^(n\.?d\.?|b\.?d\.?l\.?|<.*)$"
WORDS_NOTE = "Cells that are not numbers count as missing in"
MOST_PADDED_CELLS = 5_000_000
UNSTAMPED = f"the row has no date and time in the years {limits.FIRST_YEAR} to {limits.LAST_YEAR}."
LEADING_FILLER = re.compile(rb"(?:[-\s,;|\"]*\n)*")
FIRST_ROW = re.compile(LEADING_FILLER.pattern + b"(.*)")


@dataclass(frozen=True)
class Rows:
    """A document's table. A cell that should be a number and is not keeps its text beside it."""

    document: Document
    columns: dict[str, pa.Array]
    stamps: np.ndarray
    lines: np.ndarray
    offsets: np.ndarray | None
    damaged: list[tuple[int, str]]
    notes: list[str] = field(default_factory=list)
    used: set[str | None] = field(default_factory=set)
    """The columns that the reader has taken numbers from."""

    def __len__(self) -> int:
        return len(self.lines)

    def matrix(self, names: Sequence[str | None], missing: Sequence[float] = SENTINELS) -> Any:
        """Return a row of floats for each column; all NaN for one that the file lacks."""
        self.used.update(names)
        absent = pa.nulls(len(self), pa.float64())
        joined = pa.concat_arrays([self.columns.get(name or "", absent) for name in names])
        values = joined.to_numpy(zero_copy_only=False, writable=True)
        values[np.isinf(values)] = np.nan
        if missing and (values <= max(missing)).any():
            values[np.isin(values, missing)] = np.nan
        return values.reshape(len(names), len(self))

    def numbers(self, name: str | None, missing: Sequence[float] = SENTINELS) -> np.ndarray:
        """Return one column of `matrix`."""
        return np.asarray(self.matrix([name], missing)[0])

    def text(self, name: str | None) -> pa.Array:
        """Return a column of text, or the cells of a numeric one that are not numbers."""
        for column in (f"{name}{TEXT_SUFFIX}", name):
            if column in self.columns and self.columns[column].type == pa.string():
                return self.columns[column]
        return pa.nulls(len(self), pa.string())

    def unit_key(self, name: str | None) -> str:
        """Return a column's heading with any unit that stands under it, as a key."""
        return io.normalise(f"{name}{self.document.units.get(name or '', '')}")

    def reject(self, is_bad: np.ndarray, fault: str) -> "Rows":
        """Move rows to the list of damaged ones."""
        if not is_bad.any():
            return self
        keep = ~is_bad
        return replace(
            self,
            columns={name: cells.filter(keep) for name, cells in self.columns.items()},
            stamps=self.stamps[keep],
            lines=self.lines[keep],
            offsets=None if self.offsets is None else self.offsets[keep],
            damaged=sorted(self.damaged + [(int(line), fault) for line in self.lines[is_bad]]),
        )

    def recording(
        self, instrument: str, measured: Mapping[str, np.ndarray] | None = None, **more: Any
    ) -> Recording:
        """Return the rows with their measurements. `more` sets other fields of the Recording."""
        fields: dict[str, Any] = {
            "serial": "",
            "status": Status.normal(len(self)),
            "offsets": self.offsets,
            "notes": self.notes,
        }
        if measured is not None:
            fields["names"] = tuple(measured)
            fields["values"] = np.reshape([*measured.values()], (len(measured), len(self)))
        if worded := [name for name in self.columns if self._has_lost_values(name)]:
            more["notes"] = [*more.get("notes", self.notes), words_note(worded)]
        schema = _schema(tuple(self.columns), tuple(a.type.id for a in self.columns.values()))
        return Recording(
            instrument,
            file=self.document.source.name,
            stamps=self.stamps,
            lines=self.lines,
            raw=pa.Table.from_arrays(list(self.columns.values()), schema=schema),
            damaged=self.damaged,
            **fields | more,
        )

    def _has_lost_values(self, name: str) -> bool:
        """Tell whether words stand among a used column's numbers, or begin with a number."""
        if name not in self.used or name + TEXT_SUFFIX not in self.columns:
            return False
        words = self.columns[name + TEXT_SUFFIX]
        if self.columns[name].null_count == len(self):
            return bool(pc.any(pc.match_substring_regex(words, r"^[-+]?\pN")).as_py())
        return pc.all(pc.match_substring_regex(words, NOT_DETECTED)).as_py() is False


def words_note(names: Sequence[str]) -> str:
    """Say which columns of measurements hold words, if any do."""
    return f"{WORDS_NOTE} {listing(names, 3)}." if names else ""


def stamp_columns(heading: Heading, *preferred: str) -> tuple[str, str | None] | None:
    """Name the column of stamps, or those of the date and the time of day."""
    if stamp := heading.find(*preferred):
        return stamp, None
    date = heading.find(r"date(local)?(yyyy.*)?|日期")
    clock = heading.find(r"(start)?time(local)?(hh.*)?|時間")
    if date and clock:
        return date, clock
    stamp = heading.find(STAMP, "starttime") or date
    return (stamp, None) if stamp else None


def read_rows(
    document: Document,
    stamp: tuple[str, str | None] | None = None,
    *,
    text: str = "",
    usual_order: DateOrder | None = None,
    min_fields: int | None = None,
) -> Rows:
    """Read the table. `text` matches the keys of further columns that are not numbers.

    A row with fewer than `min_fields` is damaged; by default it must reach the last number.
    """
    heading, source = document.heading, document.source
    stamp = stamp or stamp_columns(heading)
    if stamp is None:
        raise source.error("no column holds the time. Export it with dates.", document.line)
    if len(heading.cells) > MOST_COLUMNS:
        raise source.error(f"it has over {MOST_COLUMNS:,} columns, the limit.", document.line)
    if not document.parts and _is_hollow(document):
        cause = "most of its rows are far shorter than its header. Export it again."
        raise source.error(cause, document.line)
    texts, numeric, positions = _types(heading, text, stamp)
    document, damaged = trimmed(_below_units(document))
    least = min_fields or (positions[numeric[-1]] + 1 if numeric else 1)
    header = io.Header(heading.delimiter, 0, heading.names, positions, least)
    name = f"{source.name} (counting from line {document.line + 1})"
    body = InMemory(source.path, name, body=document.body)
    blocks = io.read_cells(body, header, varied=numeric, numeric=numeric, list_damage=True)
    cells = next(blocks, None)
    if cells is None:
        empty = {name: pa.array([], "string" if name in texts else "f8") for name in heading.names}
        return Rows(document, empty, np.array([], "M8[s]"), np.array([], int), None, damaged)
    stamps, notes = read_stamps(document, cells, *stamp, usual_order)
    columns = typed_columns(cells, texts)
    damaged = [(line + document.line, fault) for line, fault in cells.damaged] + damaged
    lines = cells.lines + document.line
    offsets = None if stamp[1] else _offsets(cells, stamp[0], stamps)
    rows = Rows(document, columns, stamps, lines, offsets, damaged, notes)
    return rows.reject(np.isnat(stamps), UNSTAMPED)


def first_row(document: Document) -> str:
    """Return the first line of the body that is not blank."""
    row = FIRST_ROW.match(document.body)
    assert row
    return row[1].decode(errors="replace").strip("\r")


def _is_hollow(document: Document) -> bool:
    """Tell whether padding the rows would take memory out of all proportion to the file."""
    n_cells = document.body.count(b"\n") * len(document.heading.cells)
    return n_cells > MOST_PADDED_CELLS + 2 * len(document.body)


def _below_units(document: Document) -> Document:
    """Take a row of units, such as `,[ng/m3],°C`, off the top of the body."""
    row = first_row(document)
    cells = [] if row[:1].isdigit() else split_line(row, document.heading.delimiter)
    # Neither a number nor a date can be written without a digit first or two in a row.
    if len(cells) < 2 or any(re.search(r"^\W*\d|\d\d", cell) for cell in cells):
        return document
    document = trimmed(document)[0]
    units = dict(zip(document.heading.names, cells, strict=False))
    body = document.body.partition(b"\n")[2]
    return replace(document, body=body, line=document.line + 1, units=units)


@lru_cache(maxsize=256)
def _types(
    heading: Heading, text: str, stamp: tuple[str, str | None]
) -> tuple[frozenset[str], tuple[str, ...], dict[str, int]]:
    texts = {*heading.find_all(TEXT), *filter(None, stamp), *(text and heading.find_all(text))}
    numeric = tuple(name for name in heading.names if name not in texts)
    return frozenset(texts), numeric, {name: place for place, name in enumerate(heading.names)}


@lru_cache(maxsize=256)
def _schema(names: tuple[str, ...], type_ids: tuple[int, ...]) -> pa.Schema:
    types = {kind.id: kind for kind in (pa.float64(), pa.string())}
    return pa.schema((name, types[kind]) for name, kind in zip(names, type_ids, strict=True))


def trimmed(document: Document) -> tuple[Document, list[tuple[int, str]]]:
    """Drop blank and ruled lines above the rows, and a last line that is cut inside quotes."""
    filler = LEADING_FILLER.match(document.body)
    assert filler
    body, line = document.body[filler.end() :], document.line + filler[0].count(b"\n")
    last, damaged = body.rfind(b"\n") + 1, []
    if body.count(b'"', last) % 2:
        damaged = [(line + body.count(b"\n") + 1, "the row stops inside quotes: it is truncated.")]
        body = body[:last]
    return replace(document, body=body, line=line), damaged


def _offsets(cells: io.Cells, name: str, stamps: np.ndarray) -> np.ndarray | None:
    first = cells.columns[name][np.isnat(stamps).argmin()].as_py() if len(cells) else ""
    if np.isnat(times.parse_offsets(pa.array([first]))[0]):
        return None
    return cells.utc_offsets(name) / np.timedelta64(1, "s")
