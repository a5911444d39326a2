"""CSV that opens safely in a spreadsheet."""

import codecs
import csv
import io
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.io import atomic
from aqlib.io.fingerprints import digest
from aqlib.parallel import map_batches
from aqlib.provenance import code_fingerprint
from aqlib.store.encoded import whole
from aqlib.store.parquet import ROW_GROUP_ROWS, Piece, Stored
from aqlib.store.table import Rows, Table

FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
TEXT = (pa.string(), pa.large_string())
EMPTY = pa.array([""])


class _Lines(NamedTuple):
    text: pa.Buffer | bytes
    is_ascii: bool


def write_csv(rows: Rows, path: Path) -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    rows = Table("export", more_columns=True).conform(rows)
    starts = range(0, len(rows), ROW_GROUP_ROWS)
    _write(rows.column_names, lambda n: _lines(rows.slice(n, ROW_GROUP_ROWS)), starts, path)


def write_stored_csv(stored: Stored, path: Path, earlier: Path, memory: Path) -> None:
    """Like `write_csv` for a stored table, with a few row groups in memory at a time.

    Those that have not changed are copied from the `earlier` export, whose layout `memory` keeps.
    """
    names = stored.schema.names
    text = [field.name for field in stored.schema if field.type in TEXT]
    batches = [
        (digest(code_fingerprint(), names, piece.stamp, piece.partition, n), piece, n)
        for piece in stored.pieces
        for n in piece.row_groups
    ]
    layout = {}
    with suppress(OSError, ValueError):
        layout = json.loads(memory.read_bytes())

    def spell(batch: tuple[str, Piece, int]) -> _Lines:
        key, piece, row_group = batch
        with suppress(KeyError, OSError):
            start, length, stamp = layout[key]
            with earlier.open("rb") as file:
                file.seek(start)
                if digest(kept := file.read(length)) == stamp:
                    return _Lines(kept, kept.isascii())
        rows = piece.read(encoded=text, row_group=row_group)
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        absent = pa.nulls(len(rows), pa.string())
        return _lines(pa.table({name: columns.get(name, absent) for name in names}))

    places = _write(names, spell, batches, path)
    with atomic.replacing(memory) as draft:
        keys = (key for key, *_ in batches)
        draft.write_text(json.dumps(dict(zip(keys, places, strict=True))), encoding="utf-8")


def _write(
    names: Sequence[str], spell: Callable[[Any], _Lines], batches: Sequence[Any], path: Path
) -> list[tuple[int, int, str]]:
    """Write the header and each batch's lines. Return their starts, lengths and digests."""
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(_as_text(pa.array(names, "str")).to_pylist())
    # Excel needs the mark to show other scripts; scripts are simpler without it.
    for mark in (b"", codecs.BOM_UTF8)[not header.getvalue().isascii() :]:
        places = []
        with path.open("wb") as file:
            file.write(mark + header.getvalue().encode())
            for lines in map_batches(spell, batches):
                if not (mark or lines.is_ascii):
                    break
                places.append((file.tell(), file.write(lines.text), digest(memoryview(lines.text))))
        if len(places) == len(batches):
            break
    return places


def _lines(rows: pa.Table) -> _Lines:
    """Spell each distinct value of a column once, then lay the spellings end to end.

    Spelling every cell, as Arrow's writer does, takes half as long again.
    """
    spellings, start = [], 0
    cells = np.empty((rows.num_rows, rows.num_columns), np.int32)
    for number, values in enumerate(rows.columns):
        encoded = whole(values).dictionary_encode()
        spellings += [_spelled(encoded.dictionary), EMPTY]
        indices = encoded.indices.cast(pa.int32())
        indices = indices.fill_null(len(encoded.dictionary)) if indices.null_count else indices
        np.add(indices.to_numpy(), start, out=cells[:, number])
        start += len(encoded.dictionary) + 1
    pool = _ending_in(pa.concat_arrays(spellings).cast(pa.large_string()).fill_null(""), ",")
    _, offsets, text = pc.take(pool, cells.ravel(), boundscheck=False).buffers()
    ends = np.frombuffer(offsets, np.int64, cells.size + 1)[:: rows.num_columns]
    np.frombuffer(text, np.uint8)[ends[1:] - 1] = ord("\n")  # In place of each row's last comma.
    return _Lines(text[: ends[-1]], pc.all(pc.string_is_ascii(pool)).as_py())


def _spelled(values: pa.Array) -> pa.Array:
    if values.type in TEXT:
        escaped = pc.replace_substring(_as_text(values.cast(pa.string())), '"', '""')
        return pc.binary_join_element_wise('"', escaped, '"', "")
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("s", values.type.tz), safe=False)
        if values.type.tz == "UTC":  # Arrow is many times slower at spelling a time with its zone.
            return _ending_in(_spelled(values.cast(pa.timestamp("s"))), "Z")
    return values.cast(pa.string())


def _ending_in(values: pa.Array, end: str) -> pa.Array:
    # Replacing nothing beyond the last byte is several times faster than Arrow's joins.
    return pc.binary_replace_slice(values, sys.maxsize, sys.maxsize, end)


def _as_text(values: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(values, FORMULA_START, r"'\1", max_replacements=1)
