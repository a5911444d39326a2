"""Arrow tables as the DataFrames that users get."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from aqlib.parallel import map_batches

if TYPE_CHECKING:
    import pandas as pd


def plain_schema(schema: pa.Schema) -> pa.Schema:
    """Return the schema with each dictionary-encoded column as its values' type."""
    return pa.schema(
        field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field
        for field in schema
    )


def nan_as_null(values: pa.Array) -> pa.Array:
    """Return floats with null for NaN. Sharing their memory is far quicker than Arrow's ways.

    >>> nan_as_null(pa.array([0.0, 1.0, np.nan, None])[1:]).to_pylist()
    [1.0, None, None]
    """
    if values.null_count == len(values):
        return values
    validity, data = values.buffers()
    floats = np.frombuffer(data, values.type.to_pandas_dtype(), values.offset + len(values))
    if not (is_nan := np.isnan(floats)).any():
        return values
    bits = np.packbits(~is_nan, bitorder="little")
    if validity is not None:
        bits &= np.frombuffer(validity, np.uint8, len(bits))
    return pa.Array.from_buffers(
        values.type, len(values), [pa.py_buffer(bits), data], offset=values.offset
    )


def to_frame(rows: pa.Table) -> pd.DataFrame:
    """Convert to pandas: dates as datetime64, and Int64 or boolean where a value is missing."""
    import pandas as pd

    rows = rows.cast(plain_schema(rows.schema))
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    if not any(values.null_count for values in rows.columns if values.type in nullable):
        nullable = {}
    frame: pd.DataFrame = rows.to_pandas(date_as_object=False, types_mapper=nullable.get)
    for position, values in enumerate(rows.columns):
        if values.type in nullable and not values.null_count:
            frame.isetitem(position, values.to_numpy().copy())
        elif pa.types.is_date(values.type):
            frame.isetitem(position, frame.iloc[:, position].astype("datetime64[us]"))
    return frame


def stacked_frame(schema: pa.Schema, parts: Iterable[pa.Table], most_rows: int) -> pd.DataFrame:
    """Like `to_frame` of the parts end to end as `schema`, but never holding a table twice."""
    import pandas as pd

    texts = [field.name for field in schema if field.type == pa.string()]
    kinds = to_frame(schema.empty_table()).dtypes.drop(texts)
    values = {name: np.empty(most_rows, kind.base) for name, kind in kinds.items()}
    is_missing = {name: np.zeros(most_rows, bool) for name in values}
    text_schema = pa.schema(dict.fromkeys(texts, pa.large_string()))

    def placed() -> Iterator[tuple[slice, pa.Table]]:
        start = 0
        for part in parts:
            yield slice(start, start := start + len(part)), part

    def fill(batch: tuple[slice, pa.Table]) -> pa.Table:
        rows, part = batch
        for name in values:
            cells = part[name]
            if cells.null_count and schema.field(name).type in (pa.int64(), pa.bool_()):
                is_missing[name][rows] = cells.is_null()
                cells = cells.fill_null(pa.scalar(0).cast(cells.type))
            values[name][rows] = cells.to_numpy()
        return part.select(texts).cast(text_schema)

    text = pa.concat_tables(map_batches(fill, placed()))
    columns, end = {name: text[name].to_pandas() for name in texts}, len(text)
    for name, kind in kinds.items():
        own, mask = values[name][:end], is_missing[name][:end]
        if mask.any():
            masked = pd.arrays.BooleanArray if kind == np.bool_ else pd.arrays.IntegerArray
            columns[name] = masked(own, mask)
        else:
            columns[name] = pd.array(own.view(np.int64), kind, False) if kind.kind == "M" else own
    return pd.DataFrame({name: columns[name] for name in schema.names}, copy=False)
