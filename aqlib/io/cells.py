"""A block of text cells, and their conversion with errors that name the line and column."""

import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.config.base import DateOrder
from aqlib.errors import InputError
from aqlib.io import limits, numbers, times
from aqlib.io.sources import Source
from aqlib.store.encoded import compact, from_codes

# "raise" stops at a cell that cannot be read; "missing" leaves it for the caller to list.
OnError = Literal["raise", "missing"]


@dataclass
class Conventions:
    """How one file spells things. What an early block shows also holds for later ones."""

    delimiter: str
    date_order: DateOrder | None = None
    date_order_setting: str = "date_order"
    decimal_mark: str | None = None


def per_value(column: pa.Array, convert: Callable[[pa.Array], Any]) -> np.ndarray:
    """Apply a conversion to a column, once per distinct cell if it is dictionary-encoded."""
    if pa.types.is_dictionary(column.type):
        converted = np.asarray(convert(column.dictionary))
        if len(converted) == 1:
            return converted.repeat(len(column), axis=0)
        return converted.take(column.indices.to_numpy(), axis=0)
    return np.asarray(convert(column))


@dataclass(frozen=True)
class Cells:
    """Rows of one file. A column that the file lacks reads as all missing."""

    source: Source
    columns: Mapping[str, pa.Array]
    headings: Mapping[str, str]
    lines: np.ndarray
    conventions: Conventions
    damaged: Sequence[tuple[int, str]] = field(default_factory=list)
    """The line and fault of each row that could not be split into fields."""

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def filter(self, keep: np.ndarray) -> "Cells":
        """Return the rows where `keep` is true."""
        if keep.all():
            return self
        # Left in the dictionary, a removed row's cell could still fail a parse.
        columns = {name: compact(cells.filter(keep)) for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[keep])

    def distinct(self, name: str) -> tuple["Cells", np.ndarray]:
        """Return a column's distinct cells, each at its first line, and which one each row has."""
        column = pc.dictionary_encode(self._column(name))
        which = column.indices.to_numpy().astype(np.intp)
        lines = np.zeros(len(column.dictionary), self.lines.dtype)
        lines[which[::-1]] = self.lines[::-1]
        return replace(self, columns={name: column.dictionary}, lines=lines), which

    def error(self, row: int, name: str | None, cause: str) -> InputError:
        """Return an InputError that points at one row, or one cell, of this block."""
        return self.source.error(cause, int(self.lines[row]), name and self.headings.get(name))

    def text(self, name: str) -> pa.DictionaryArray:
        """Return the trimmed text, with null for an empty cell."""
        return self.decode(name, lambda cell: cell or None)

    def decode(self, name: str, meaning: Callable[[str], str | None]) -> pa.DictionaryArray:
        """Translate each distinct trimmed cell. A ValueError from `meaning` gets its place."""
        column = pc.dictionary_encode(self._column(name))
        meanings = []
        with self._placing(name):
            for cell in column.dictionary.to_pylist():
                try:  # macOS stores an accent apart from its letter.
                    meanings.append(meaning(unicodedata.normalize("NFC", cell.strip())))
                except ValueError as error:
                    raise numbers.BadCell(cell.strip(), str(error)) from None
        return from_codes(column.indices.to_numpy(), meanings)

    def codes(self, name: str, width: int) -> pa.DictionaryArray:
        """Return identifiers of `width` digits, restoring the zeros that spreadsheets drop."""
        return self.decode(name, lambda cell: numbers.padded_code(cell, width))

    def is_missing(self, name: str) -> np.ndarray:
        """Tell which cells are empty or say so, such as "NA" and "-"."""
        return per_value(self._column(name), numbers.is_missing)

    def numbers(
        self,
        name: str,
        *,
        whole: bool = False,
        sentinels: Collection[float] = numbers.SENTINELS,
        on_error: OnError = "raise",
    ) -> np.ndarray:
        """Return floats, with NaN for missing. `whole` says that the column holds counts."""

        def convert(cells: pa.Array) -> np.ndarray:
            values, mark = numbers.parse(
                cells,
                delimiter=self.conventions.delimiter,
                known_mark=self.conventions.decimal_mark,
                whole=whole,
                strict=on_error == "raise",
            )
            self.conventions.decimal_mark = mark
            lowest = np.fmin.reduce(values, initial=np.inf)
            if possible := [sentinel for sentinel in sentinels if sentinel >= lowest]:
                values[np.isin(values, possible)] = np.nan
            return values

        with self._placing(name):
            return per_value(self._column(name), convert)

    def times(
        self,
        name: str,
        *,
        usual_order: DateOrder | None = None,
        on_error: OnError = "raise",
        at_midnight: bool = False,
    ) -> np.ndarray:
        """Return dates or stamps as written, as datetime64[s], with NaT for missing.

        Day and month order comes from the setting, else the file's own dates, else
        `usual_order` where the format fixes one; otherwise the file is refused.
        `at_midnight` drops any time of day.
        """

        def convert(cells: pa.Array) -> np.ndarray:
            stamps, order = times.parse_stamps(
                cells,
                order=self.conventions.date_order,
                usual_order=usual_order,
                setting=self.conventions.date_order_setting,
                strict=on_error == "raise",
            )
            self.conventions.date_order = order
            return stamps.astype("datetime64[D]").astype(stamps.dtype) if at_midnight else stamps

        with self._placing(name):
            return per_value(self._column(name), convert)

    def unix_times(self, name: str) -> np.ndarray:
        """Return seconds since 1970 as datetime64[s], with NaT for missing."""
        seconds = self.numbers(name, whole=True)
        is_wild = (seconds < times.EARLIEST.astype(int)) | (seconds >= times.LATEST.astype(int))
        if is_wild.any():
            years = f"{limits.FIRST_YEAR} to {limits.LAST_YEAR}"
            cause = f"it is not a time in Unix seconds in the years {years}. Correct it."
            raise self.error(int(is_wild.argmax()), name, cause)
        return seconds.astype("datetime64[s]")

    def clock(self, name: str, *, on_error: OnError = "raise") -> np.ndarray:
        """Return times of day as timedelta64[s], with NaT for missing."""
        with self._placing(name):
            return per_value(
                self._column(name), lambda cells: times.parse_clocks(cells, on_error == "raise")
            )

    def utc_offsets(self, name: str) -> np.ndarray:
        """Return the offset that each stamp states, as timedelta64[s]; NaT where none does."""
        return per_value(self._column(name), times.parse_offsets)

    def _column(self, name: str) -> pa.Array:
        if name in self.columns:
            return self.columns[name]
        return pa.DictionaryArray.from_arrays(np.zeros(len(self), np.int32), [""], safe=False)

    @contextmanager
    def _placing(self, name: str) -> Iterator[None]:
        try:
            yield
        except numbers.BadCell as bad:
            cell = bad.cell
            holds = per_value(
                self._column(name),
                lambda cells: pc.equal(pc.utf8_trim_whitespace(cells), cell),
            )
            shown = cell if len(cell) <= 60 else cell[:60] + "..."
            if not len(self):
                raise self.source.error(f"{shown!r} {bad.cause}") from None
            raise self.error(int(holds.argmax()), name, f"{shown!r} {bad.cause}") from None
