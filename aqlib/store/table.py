"""A table's one declaration, which checks each write and makes the data dictionary."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

import pyarrow as pa

from aqlib.errors import InputError
from aqlib.store.frames import nan_as_null

if TYPE_CHECKING:
    import pandas as pd

Rows: TypeAlias = "pd.DataFrame | pa.Table"
ColumnType = Literal["text", "int", "float", "bool", "date", "timestamp", "utc"]
ARROW_TYPES: dict[str, pa.DataType] = {
    "text": pa.string(),
    "int": pa.int64(),
    "float": pa.float64(),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "utc": pa.timestamp("us", "UTC"),
}


class TableError(ValueError):
    """Rows that do not fit their table's declaration."""


@dataclass(frozen=True)
class Column:
    """One column. A "timestamp" is a local clock reading; a "utc" one is an instant."""

    name: str
    type: ColumnType
    description: str = ""
    unit: str = ""
    required: bool = False
    """No row may leave it empty."""


@dataclass(frozen=True)
class Table:
    """A stored table. Rows are unique by `key`, and each file is sorted by it."""

    name: str
    description: str = ""
    columns: Sequence[Column] = ()
    key: Sequence[str] = ()
    partition_by: Sequence[str] = ()
    csv: bool = False
    """Also export it to data/csv/ whenever it is saved."""
    more_columns: bool = False
    """Keep columns that are not declared, such as an instrument's own."""

    def __post_init__(self) -> None:
        check_name(self.name)

    @property
    def names(self) -> list[str]:
        """The declared columns' names, in order."""
        return [column.name for column in self.columns]

    @cached_property
    def schema(self) -> pa.Schema:
        """The declared columns as an Arrow schema."""
        return pa.schema(
            pa.field(column.name, ARROW_TYPES[column.type], nullable=not column.required)
            for column in self.columns
        )

    def column(self, name: str) -> Column:
        """Return one declared column, to reuse it in another table."""
        return self.columns[self.names.index(name)]

    def conform(self, rows: Rows) -> pa.Table:
        """Return the rows with the declared columns, order and types, or raise TableError."""
        if not isinstance(rows, pa.Table):
            has_labels = any(name is not None for name in rows.index.names)
            frame = rows.reset_index() if has_labels else rows
            rows = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
        given, declared = dict.fromkeys(rows.column_names), dict.fromkeys(self.names)
        missing = [name for name in declared if name not in given]
        extra = [name for name in given if name not in declared]
        if missing or (extra and not self.more_columns):
            raise TableError(f"{self.name}: missing columns {missing}, undeclared columns {extra}")
        columns = [self._cast(rows[field.name], field) for field in self.schema]
        fields = [
            field.with_type(values.type) for field, values in zip(self.schema, columns, strict=True)
        ]
        for name in extra:
            is_float = pa.types.is_floating(rows[name].type)
            columns.append(_nan_as_null(rows[name]) if is_float else rows[name])
            fields.append(pa.field(name, rows[name].type))
        return pa.table(columns, schema=pa.schema(fields))

    def _cast(self, values: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
        where = f"{self.name}.{field.name}"
        if pa.types.is_floating(values.type):
            values = _nan_as_null(values)
        if not field.nullable and values.null_count:
            raise TableError(f"{where}: {values.null_count} rows lack this required value")
        if values.type == field.type:
            return values
        if field.type == pa.string() and pa.types.is_dictionary(values.type):
            # Repeated text stays encoded: it is several times faster to sort and to write.
            return values.cast(pa.dictionary(pa.int32(), pa.string()))
        if values.null_count == len(values):
            return pa.chunked_array([pa.nulls(len(values), field.type)])
        if field.type == pa.string() and pa.types.is_primitive(values.type):
            raise TableError(f"{where}: expected text, not {values.type}; zeros may be lost")
        try:
            return values.cast(field.type)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise TableError(f"{where}: {error}") from None


def _nan_as_null(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array(map(nan_as_null, values.chunks), values.type)


def check_name(name: str) -> str:
    """Return a table's name, if it is safe as a folder and as SQL."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,62}", name):
        raise InputError(f"{name!r} cannot name a table. Use lower-case letters, digits and _.")
    return name
