"""CSV that opens safely in a spreadsheet."""

import codecs
import csv
import io
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.parallel import map_batches
from aqlib.store.encoded import whole
from aqlib.store.parquet import ROW_GROUP_ROWS, Piece, Stored
from aqlib.store.table import Rows, Table

FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
TEXT = (pa.string(), pa.large_string())


def write_csv(rows: Rows, path: Path) -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    rows = Table("export", more_columns=True).conform(rows)
    starts = range(0, len(rows), ROW_GROUP_ROWS)
    _write(rows.column_names, [partial(rows.slice, n, ROW_GROUP_ROWS) for n in starts], path)


def write_stored_csv(stored: Stored, path: Path) -> None:
    """Like `write_csv` for a stored table, with a few row groups in memory at a time."""
    text = [field.name for field in stored.schema if field.type in TEXT]

    def read(piece: Piece, row_group: int) -> pa.Table:
        rows = piece.read(encoded=text, row_group=row_group)
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        absent = pa.nulls(len(rows), pa.string())
        return pa.table({name: columns.get(name, absent) for name in stored.schema.names})

    batches = [partial(read, piece, n) for piece in stored.pieces for n in piece.row_groups]
    _write(stored.schema.names, batches, path)


def _write(names: Sequence[str], batches: Sequence[Callable[[], pa.Table]], path: Path) -> None:
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(_as_text(pa.array(names, "str")).to_pylist())
    # Excel needs the mark to show other scripts; scripts are simpler without it.
    for mark in (b"", codecs.BOM_UTF8)[not header.getvalue().isascii() :]:
        with path.open("wb") as file:
            file.write(mark + header.getvalue().encode())
            for lines, is_ascii in map_batches(lambda read: _lines(read()), batches):
                if not (mark or is_ascii):
                    break
                file.write(lines)
            else:
                return


def _lines(rows: pa.Table) -> tuple[pa.Buffer, bool]:
    """Spell each distinct value of a column once, then lay the spellings end to end.

    Spelling every cell, as Arrow's writer does, takes twice as long.
    """
    spellings, start = [], 0
    cells = np.empty((rows.num_columns, rows.num_rows), np.int32)
    for number, values in enumerate(rows.columns):
        encoded = whole(values).dictionary_encode()
        distinct = pa.concat_arrays([_spelled(encoded.dictionary), pa.nulls(1, pa.string())])
        end = "\n" if number == rows.num_columns - 1 else ","
        spellings.append(pc.binary_join_element_wise(distinct.fill_null(""), "", end))
        indices = encoded.indices.cast(pa.int32()).fill_null(len(distinct) - 1)
        np.add(indices.to_numpy(), start, out=cells[number])
        start += len(distinct)
    pool = pa.concat_arrays(spellings).cast(pa.large_string())
    _, offsets, text = pc.take(pool, cells.T.ravel(), boundscheck=False).buffers()
    length = int(np.frombuffer(offsets, np.int64)[cells.size])
    return text[:length], pc.all(pc.string_is_ascii(pool)).as_py()


def _spelled(values: pa.Array) -> pa.Array:
    if values.type in TEXT:
        escaped = pc.replace_substring(_as_text(values.cast(pa.string())), '"', '""')
        return pc.binary_join_element_wise('"', escaped, '"', "")
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("s", values.type.tz), safe=False)
    return values.cast(pa.string())


def _as_text(values: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(values, FORMULA_START, r"'\1", max_replacements=1)
