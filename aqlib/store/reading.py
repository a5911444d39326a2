"""Filtered reads of stored tables."""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow.fs import LocalFileSystem

from aqlib.errors import InputError, did_you_mean
from aqlib.store.parquet import Stored


def dataset(stored: Stored, encoded: Sequence[str] = ()) -> ds.Dataset:
    """Return the table as an Arrow dataset that skips the partitions a filter rules out."""
    schema = pa.schema(
        field.with_type(pa.dictionary(pa.int32(), field.type)) if field.name in encoded else field
        for field in stored.schema
    )
    return ds.FileSystemDataset.from_paths(
        [str(piece.path) for piece in stored.pieces],
        schema=schema,
        format=ds.ParquetFileFormat(dictionary_columns=encoded),
        filesystem=LocalFileSystem(),
        partitions=[
            _all_of([_matches(stored.schema, *item) for item in piece.partition.items()])
            for piece in stored.pieces
        ],
    )


def read(
    stored: Stored,
    columns: Sequence[str] | None,
    filters: Mapping[str, Any],
    text_type: pa.DataType,
) -> pa.Table:
    """Read the rows that match every filter: a value, a list of them or a half-open slice."""
    for name in [*(columns or ()), *filters]:
        if name not in stored.schema.names:
            hint = did_you_mean(name, stored.schema.names)
            raise InputError(f"The table has no column {name!r}. {hint}")
    condition = _all_of([_matches(stored.schema, *item) for item in filters.items()])
    # Text is spelled out only for the rows that pass.
    known = {*filters, *(name for piece in stored.pieces[:1] for name in piece.partition)}
    text = [f.name for f in stored.schema if f.type == pa.string() and f.name not in known]
    fields = stored.schema if columns is None else map(stored.schema.field, columns)
    schema = pa.schema(f.with_type(text_type) if f.type == pa.string() else f for f in fields)
    # As part of the scan, the casts run on all its threads.
    wanted = {name: ds.field(name) for name in schema.names}
    wanted |= {f.name: wanted[f.name].cast(text_type) for f in schema if f.type == text_type}
    rows = dataset(stored, text if filters else ()).to_table(columns=wanted, filter=condition)
    return rows.select(schema.names).cast(schema)


def _all_of(conditions: list[ds.Expression]) -> ds.Expression:
    return functools.reduce(operator.and_, conditions) if conditions else ds.scalar(True)


def _matches(schema: pa.Schema, name: str, wanted: Any) -> ds.Expression:
    kind, column = schema.field(name).type, ds.field(name)

    def typed(value: Any) -> pa.Scalar:
        if kind == pa.string() and not isinstance(value, str):
            raise InputError(f"{name} is text: give {value!r} in quotes, with any leading zeros.")
        try:
            return pa.scalar(pd.Timestamp(value) if pa.types.is_temporal(kind) else value).cast(
                kind
            )
        except (ValueError, pa.ArrowNotImplementedError):
            raise InputError(f"{name} holds {kind} values, and {value!r} is not one.") from None

    if wanted is None:
        return column.is_null()
    if isinstance(wanted, slice):
        bounds = ((operator.ge, wanted.start), (operator.lt, wanted.stop))
        return _all_of([test(column, typed(edge)) for test, edge in bounds if edge is not None])
    if pd.api.types.is_list_like(wanted):
        return column.isin(pa.array([typed(value) for value in wanted], kind))
    return column == typed(wanted)
