"""Split a block of whole lines into Arrow columns, each named by the number of its field."""

from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from aqlib.io import limits
from aqlib.io.folding import Folded, fold
from aqlib.store.encoded import constant
from aqlib.store.groups import Groups

REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())
FLOAT = pa.float64()
ROWS_IN_A_LONG_RUN = 16
# A block with another of the missing words is read as text. One that starts as a number does would
# slow every cell.
COMMONLY_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"]


def split_block(
    block: bytes,
    delimiter: str,
    width: int,
    types: Mapping[str, pa.DataType],
    steady: Collection[str] = (),
) -> pa.Table | None:
    """Return the fields that `types` names, a row per line; None if the lines do not fit that.

    Naming the `steady` fields changes nothing but the speed.
    """
    folded = fold(block, delimiter, width)
    table = folded and _split_folded(folded, delimiter, width, types, steady)
    return table or _split_lines(block, delimiter, range(width), types, steady)


def _split_folded(
    folded: Folded,
    delimiter: str,
    width: int,
    types: Mapping[str, pa.DataType],
    steady: Collection[str],
) -> pa.Table | None:
    inner = {name: kind for name, kind in types.items() if int(name) in folded.middle_fields}
    outer = {name: kind for name, kind in types.items() if name not in inner}
    middles = _split_lines(
        folded.middles, delimiter, folded.middle_fields, inner, inner.keys() & steady
    )
    firsts = _split_lines(folded.firsts, delimiter, range(width), outer, ())
    if middles is None or firsts is None:
        return None
    run_of_line = np.arange(len(firsts), dtype=np.int32).repeat(folded.run_sizes)
    ends = pc.take(firsts, run_of_line, boundscheck=False)
    return pa.table({name: (middles if name in inner else ends)[name] for name in types})


def _split_lines(
    block: bytes,
    delimiter: str,
    fields: range,
    types: Mapping[str, pa.DataType],
    steady: Collection[str],
) -> pa.Table | None:
    has_quotes = b'"' in block
    # A full block of floats parses a third faster in pieces that fit the processor's cache.
    is_in_pieces = FLOAT in types.values() and len(block) > 7 * limits.MB
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(
                column_names=[str(field) for field in fields],
                block_size=max(limits.MB // 2, 256 * len(fields))
                if is_in_pieces
                else len(block) + 1,
                use_threads=False,
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter, quote_char=has_quotes and '"', ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                column_types={**types, **dict.fromkeys(steady, pa.string())},
                include_columns=[*types],
                check_utf8=False,
                null_values=COMMONLY_MISSING,
            ),
        ).combine_chunks()
    except pa.ArrowInvalid:
        return None
    if (has_quotes or b"\r" in block) and table.num_rows != _count_lines(block):
        return None
    for name in steady:
        table = table.set_column([*types].index(name), name, _encode_runs(table[name].chunk(0)))
    return table


def steady_fields(table: pa.Table) -> list[str]:
    """List the repeated fields that seldom change from row to row, as a site's name does."""
    return [
        name
        for name, cells in zip(table.column_names, table.columns, strict=True)
        if cells.type == REPEATED_TEXT
        and np.count_nonzero(np.diff(cells.chunk(0).indices)) * ROWS_IN_A_LONG_RUN < len(cells)
    ]


def _count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == 10)) + (block[-1] != 10)


def _encode_runs(cells: pa.Array) -> pa.DictionaryArray:
    """Dictionary-encode, hashing only the cells that differ from the one above."""
    if not len(changes := _changes(cells)):
        return constant(cells[0].as_py(), len(cells))
    edges = np.concatenate([[0], changes + 1, [len(cells)]])
    encoded = cells.take(edges[:-1]).dictionary_encode()
    indices = encoded.indices.to_numpy().repeat(np.diff(edges))
    return pa.DictionaryArray.from_arrays(indices, encoded.dictionary, safe=False)


def _changes(cells: pa.Array) -> np.ndarray:
    """Return the positions of the cells that differ from the one below."""
    _, offsets, text = cells.buffers()
    ends = np.frombuffer(offsets, np.int32, len(cells) + 1)
    width, total = int(ends[1]), int(ends[-1])
    if total != width * len(cells) or (np.diff(ends) != width).any():
        return np.asarray(pc.indices_nonzero(pc.not_equal(cells[1:], cells[:-1])), np.int64)
    # Codes and dates have one width, so their bytes can be compared all at once.
    above, below = text[: total - width], text[width:total]
    if above.equals(below):
        return np.zeros(0, np.int64)
    rows = np.flatnonzero(np.frombuffer(above, np.uint8) != np.frombuffer(below, np.uint8)) // width
    return np.asarray(rows[Groups(rows).starts])
