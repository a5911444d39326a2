"""What every reader returns: an export's rows, as written and as measurements."""

import math
import mmap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.errors import InputError
from aqlib.io.numbers import MISSING_WORDS
from aqlib.qc import Condition, decode_status

MESSAGE_SEPARATOR = "; "
UNREADABLE_STATUS = "unreadable status"
TEXT_SUFFIX = " (text)"
MOST_SERIALS = 200


def paged(shape: tuple[int, ...]) -> np.ndarray:
    """Return floats that take memory only as they are filled, and give it back once dropped."""
    return np.frombuffer(mmap.mmap(-1, 8 * math.prod(shape), access=mmap.ACCESS_COPY)).reshape(
        shape
    )


@dataclass(frozen=True)
class Status:
    """Each row's status messages, as a code into a short list of texts."""

    codes: np.ndarray
    texts: Sequence[str]

    @classmethod
    def normal(cls, n_rows: int) -> "Status":
        """Return a status with nothing to say."""
        return cls(np.zeros(n_rows, np.int32), [""])

    @classmethod
    def of_words(cls, words: np.ndarray, conditions: Sequence[Condition]) -> "Status":
        """Decode numeric status words. A missing one says nothing."""
        codes, distinct = pd.factorize(np.nan_to_num(words), sort=True)
        texts = [
            MESSAGE_SEPARATOR.join(decode_status(int(word), conditions))
            if 0 <= word < 2**32
            else UNREADABLE_STATUS
            for word in distinct
        ]
        return cls(codes.astype(np.int32), texts)

    @classmethod
    def of_text(cls, cells: pa.Array, meaning: Callable[[str], Sequence[str]]) -> "Status":
        """Translate each distinct cell into messages. A ValueError makes it unreadable."""
        encoded = pc.dictionary_encode(cells, null_encoding="encode")
        texts = []
        for cell in encoded.dictionary.to_pylist():
            is_missing = not cell or cell.lower() in (*MISSING_WORDS, "-999")
            try:
                texts.append("" if is_missing else MESSAGE_SEPARATOR.join(meaning(cell)))
            except ValueError:
                texts.append(UNREADABLE_STATUS)
        return cls(encoded.indices.to_numpy(), texts)

    def __add__(self, other: "Status") -> "Status":
        codes, pairs = pd.factorize(self.codes.astype(np.int64) * len(other.texts) + other.codes)
        both = [
            (self.texts[pair // len(other.texts)], other.texts[pair % len(other.texts)])
            for pair in pairs
        ]
        texts = [MESSAGE_SEPARATOR.join(filter(None, pair)) for pair in both]
        return Status(codes.astype(np.int32), texts)


@dataclass(frozen=True)
class Recording:
    """The rows of one instrument in one export, in the file's order."""

    instrument: str
    serial: str
    file: str
    stamps: np.ndarray
    """Clock readings as written."""
    lines: np.ndarray
    raw: pa.Table
    names: Sequence[str]
    """The measured quantities. One that starts with "_" serves QC and is no result."""
    values: np.ndarray
    """A row of this array for each name, in the units of the results."""
    status: Status
    seconds: np.ndarray | None = None
    """The length of each measurement, where the file states it."""
    offsets: np.ndarray | None = None
    """Each stamp's offset from UTC in seconds, where the file states it."""
    bins: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """For names that are size bins of dN/dlogDp: the midpoint and the width in decades."""
    verbatim: Sequence[str] = ()
    """Raw columns that the first rows of `values` repeat exactly, so `raw` may leave them empty."""
    damaged: Sequence[tuple[int, str]] = ()
    """The line and fault of each row that could not be read."""
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.stamps)

    def lean(self) -> "Recording":
        """Let go of the raw columns that `values` holds too. `whole_raw` brings them back."""
        values = paged(self.values.shape)
        values[:] = self.values
        nothing, spare = pa.nulls(len(self)), set(self.verbatim)
        names = self.raw.column_names
        columns = [
            nothing if n in spare else c for n, c in zip(names, self.raw.columns, strict=True)
        ]
        return replace(self, raw=pa.table(columns, names), values=values)

    def whole_raw(self) -> pa.Table:
        """Return every raw column."""
        if not self.verbatim:
            return self.raw
        columns = dict(zip(self.raw.column_names, self.raw.columns, strict=True))
        repeated = zip(self.verbatim, self.values, strict=False)
        return pa.table(columns | {name: pa.array(values) for name, values in repeated})

    def by_serial(self, serials: pa.Array) -> list["Recording"]:
        """Split rows that each name their instrument or station."""
        encoded = pc.dictionary_encode(serials.fill_null(""))
        names = encoded.dictionary.to_pylist()
        if len(names) > MOST_SERIALS:
            raise InputError(
                f"{self.file}: it names over {MOST_SERIALS} instruments or stations, the limit. "
                "Check that column, or split the file."
            )
        if len(names) <= 1:
            return [replace(self, serial="".join(names))]
        codes = encoded.indices.to_numpy()
        return [
            replace(self._take(codes == code), serial=name, damaged=() if code else self.damaged)
            for code, name in enumerate(names)
        ]

    def _take(self, keep: np.ndarray) -> "Recording":
        return replace(
            self,
            stamps=self.stamps[keep],
            lines=self.lines[keep],
            raw=self.raw.filter(keep),
            values=self.values[:, keep],
            status=Status(self.status.codes[keep], self.status.texts),
            seconds=None if self.seconds is None else self.seconds[keep],
            offsets=None if self.offsets is None else self.offsets[keep],
        )
