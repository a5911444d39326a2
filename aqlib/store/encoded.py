"""Dictionary-encoded text, on which logic runs once per distinct value instead of once per row."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from aqlib.store.groups import Groups


def from_codes(codes: np.ndarray, values: Sequence[str | None]) -> pa.DictionaryArray:
    """Return the text column whose row i is `values[codes[i]]`."""
    distinct = [value for value in dict.fromkeys(values) if value is not None]
    if not distinct:
        indices = pa.nulls(len(codes), pa.int32())
    elif len(distinct) < len(values):
        places: dict[str | None, int] = {value: place for place, value in enumerate(distinct)}
        indices = pa.array([*map(places.get, values)], pa.int32()).take(codes)
    else:
        indices = pa.array(codes.astype(np.int32, copy=False))
    return pa.DictionaryArray.from_arrays(indices, pa.array(distinct, pa.string()), safe=False)


def constant(value: str | None, length: int) -> pa.DictionaryArray:
    """Return a text column that holds one value."""
    return from_codes(np.zeros(length, np.int32), [value])


def combinations(*columns: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, list[tuple[Any, ...]]]:
    """Return the distinct rows of some columns, and each row's position among them.

    >>> combinations(pa.array(["a", "b", "a"]), pa.array([1, None, 1]))[1]
    [('a', 1), ('b', None)]
    """
    runs, codes, distinct = equal_runs(*columns)
    return runs.spread(codes), distinct


def derive(function: Callable[..., str | None], *columns: Any) -> pa.DictionaryArray:
    """Return the text column `function(*row)`."""
    runs, codes, distinct = equal_runs(*columns)
    return from_codes(runs.spread(codes.astype(np.int32)), [function(*row) for row in distinct])


def look_up(function: Callable[..., Any], *columns: Any, dtype: Any = bool) -> np.ndarray:
    """Return the array `function(*row)`."""
    runs, codes, distinct = equal_runs(*columns)
    return runs.spread(np.array([function(*row) for row in distinct], dtype).take(codes, axis=0))


def tally(*columns: Any) -> list[tuple[Any, ...]]:
    """Return each distinct row, followed by how often it occurs."""
    runs, codes, distinct = equal_runs(*columns)
    counts = np.bincount(codes, runs.sizes).astype(np.int64).tolist()
    return [(*row, n) for row, n in zip(distinct, counts, strict=True)]


def equal_runs(*columns: Any) -> tuple[Groups, np.ndarray, list[tuple[Any, ...]]]:
    """Return the runs of equal rows, each run's position among the distinct rows, and those.

    Files hold a site's rows together, so there are usually few runs.
    """
    encodings = [_encoding(column) for column in columns]
    changing = [indices for indices, values in encodings if len(values) > 1]
    runs = Groups(*changing or [encodings[0][0]])
    codes = np.zeros(len(runs), np.intp)
    distinct: list[tuple[Any, ...]] = [()]
    for indices, values in encodings:
        if len(values) == 1:
            distinct = [(*row, values[0]) for row in distinct]
            continue
        codes = codes * len(values) + indices.take(runs.starts)
        if len(distinct) * len(values) <= max(len(indices), 1024):
            is_used = np.bincount(codes) > 0
            used = np.flatnonzero(is_used)
            codes = codes if is_used.all() else (np.cumsum(is_used) - 1).take(codes)
        else:
            used, codes = np.unique(codes, return_inverse=True)
        distinct = [(*distinct[n // len(values)], values[n % len(values)]) for n in used.tolist()]
    return runs, codes, distinct if len(codes) else []


def _encoding(column: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, list[Any]]:
    encoded = whole(column).dictionary_encode()
    values, indices = encoded.dictionary.to_pylist(), encoded.indices
    if indices.null_count:
        values, indices = [*values, None], indices.cast(pa.int32()).fill_null(len(values))
    return indices.to_numpy(), values


def compact(column: pa.Array) -> pa.Array:
    """Drop the dictionary entries that no row uses."""
    if not pa.types.is_dictionary(column.type):
        return column
    used = column.indices.dictionary_encode()
    return pa.DictionaryArray.from_arrays(
        used.indices, column.dictionary.take(used.dictionary), safe=False
    )


def without_others_text(rows: pa.Table) -> pa.Table:
    """Keep a few rows from carrying the dictionaries of the large table that they came from."""
    for position, values in enumerate(rows.columns):
        if pa.types.is_dictionary(values.type) and any(
            len(chunk.dictionary) > len(chunk) for chunk in values.chunks
        ):
            own = compact(whole(values))
            rows = rows.set_column(position, rows.field(position).with_type(own.type), own)
    return rows


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return a column as one array. Unlike `combine_chunks`, it copies only if it must."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
