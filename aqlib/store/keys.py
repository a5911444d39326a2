"""Several key columns as one sortable integer per row."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.store.encoded import whole


def key_codes(rows: pa.Table, columns: Sequence[str]) -> np.ndarray:
    """Return integers that are equal, and ordered, as the rows' keys are. Nulls come first.

    >>> key_codes(pa.table({"a": ["y", "x", "y"], "b": [1, 5, 1]}), ["a", "b"]).argsort()
    array([1, 0, 2])
    """
    codes = np.zeros(rows.num_rows, np.int64)
    span = 1
    for name in columns if rows.num_rows else ():
        ranks, n_ranks = _ranks(whole(rows[name]))
        if n_ranks == 1:
            continue
        if span * n_ranks >= 1 << 62:
            distinct, codes = np.unique(codes, return_inverse=True)
            span = len(distinct)
        codes *= n_ranks
        codes += ranks
        span *= n_ranks
    return codes


def _ranks(values: pa.Array) -> tuple[np.ndarray | int, int]:
    """Return integers from 0 that keep the values' order, and a bound on them."""
    if pa.types.is_date32(values.type):
        values = values.view(pa.int32())
    if (
        pa.types.is_signed_integer(values.type) or pa.types.is_timestamp(values.type)
    ) and not values.null_count:
        # Whole numbers and whole seconds rank themselves, with no hashing.
        ticks = values.to_numpy()
        ticks = ticks if ticks.dtype.kind == "i" else ticks.view(np.int64)
        lowest, highest = int(ticks.min()), int(ticks.max())
        if highest - lowest < 1 << 46:  # Over two years of microseconds.
            span = highest - lowest + 1
            return np.subtract(ticks, lowest, dtype=np.int64) if span > 1 else 0, span
        if pa.types.is_timestamp(values.type) and values.type.unit == "us":
            seconds = ticks // 1_000_000
            if (seconds * 1_000_000 == ticks).all():
                return _ranks(pa.array(seconds))
    encoded = pc.dictionary_encode(values)
    if len(encoded.dictionary) + bool(encoded.null_count) == 1:
        return 0, 1
    ranks = np.zeros(len(encoded.dictionary) + 1, np.int64)
    ranks[:-1] = pc.rank(encoded.dictionary, tiebreaker="dense").to_numpy()
    indices = encoded.indices.cast(pa.int32())
    indices = indices.fill_null(-1) if indices.null_count else indices
    return ranks.take(indices.to_numpy()), len(ranks)
