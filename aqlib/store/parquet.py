"""Tables as folders of Hive-partitioned Parquet, replaced whole or not at all."""

from __future__ import annotations

import base64
import itertools
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from aqlib.errors import InputError
from aqlib.io import atomic
from aqlib.io.fingerprints import digest
from aqlib.parallel import map_batches
from aqlib.store.encoded import constant, without_others_text
from aqlib.store.frames import plain_schema
from aqlib.store.groups import Groups
from aqlib.store.keys import key_codes
from aqlib.store.table import Rows, Table, TableError

MANIFEST = "_table.json"
# Small enough that a filter on one site skips most of a file.
ROW_GROUP_ROWS = 24_576
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Parts:
    """A table's rows as folders that `write_part` has already filled, in order."""

    folders: Sequence[Path]


@dataclass(frozen=True)
class Piece:
    """One Parquet file of a table: a batch that a worker can read by itself."""

    path: Path
    partition: Mapping[str, Any]
    rows: int
    stamp: str
    """Changes whenever the file's content does."""

    @property
    def row_groups(self) -> range:
        """The numbers of the parts of the file that can be read by themselves."""
        return range(pq.read_metadata(self.path).num_row_groups)

    def read(
        self,
        columns: Sequence[str] | None = None,
        encoded: Sequence[str] = (),
        row_group: int | None = None,
    ) -> pa.Table:
        """Read the file and its partition columns, keeping the `encoded` text as dictionaries."""
        stored = columns and [name for name in columns if name not in self.partition]
        metadata = pq.read_metadata(self.path)
        kept = set(encoded).intersection(metadata.schema.names)
        with pq.ParquetFile(self.path, metadata=metadata, read_dictionary=kept) as file:
            groups = range(metadata.num_row_groups) if row_group is None else [row_group]
            rows = file.read_row_groups(groups, stored, use_threads=False)
        for name, value in self.partition.items():
            if columns is None or name in columns:
                repeated = constant if name in encoded else pa.repeat
                rows = rows.append_column(name, repeated(value, rows.num_rows))
        return rows


@dataclass(frozen=True)
class Stored:
    """A table on disk, as its manifest describes it."""

    schema: pa.Schema
    description: str
    pieces: Sequence[Piece]

    @classmethod
    def open(cls, folder: Path) -> Stored:
        """Read a table's manifest."""
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
        except (OSError, ValueError):
            raise InputError(
                f"The table {folder.name} is damaged. Delete it and run again."
            ) from None
        pieces = [
            Piece(folder / file["path"], file["partition"], file["rows"], file["stamp"])
            for file in manifest["files"]
        ]
        return cls(_decode(manifest["schema"]), manifest["table"]["description"], pieces)


def write_part(table: Table, rows: Rows, folder: Path) -> None:
    """Check one batch of a table's rows and write it, sorted, for `Parts` to collect."""
    checked = table.conform(rows)
    if table.key or table.partition_by:
        codes = key_codes(checked, list(dict.fromkeys([*table.partition_by, *table.key])))
        if (codes[1:] < codes[:-1]).any():
            order = codes.argsort(kind="stable")
            checked, codes = checked.take(order), codes[order]
        repeats = np.flatnonzero(codes[1:] == codes[:-1])
        if table.key and len(repeats):
            example = checked.select(table.key).slice(repeats[0], 1).to_pylist()[0]
            raise TableError(f"{table.name}: {len(repeats)} rows repeat a key, such as {example}")
    starts = Groups(key_codes(checked, table.partition_by)).starts
    folder = folder / table.name
    folder.mkdir(parents=True)
    files = []
    for number, (start, end) in enumerate(itertools.pairwise([*starts, checked.num_rows])):
        piece = checked.slice(start, end - start)
        path = folder / f"{number}.parquet"
        stamp = _write_file(piece.drop_columns(list(table.partition_by)), path)
        files.append(
            {
                "path": path.name,
                "partition": {name: piece[name][0].as_py() for name in table.partition_by},
                "rows": piece.num_rows,
                "stamp": stamp,
                "key_range": [
                    [_sortable(piece[name][row].as_py()) for name in table.key] for row in (0, -1)
                ],
            }
        )
    _write_manifest(folder, plain_schema(checked.schema), files)


def write_table(table: Table, rows: Rows | Iterable[Rows] | Parts, folder: Path) -> None:
    """Replace the table in `folder`. Batches are written as they come, to bound memory."""
    with atomic.replacing(folder) as draft:
        draft.mkdir()
        scratch = draft / "_parts"
        if not isinstance(rows, Parts):

            def write(numbered: tuple[int, Rows]) -> Path:
                write_part(table, numbered[1], scratch / str(numbered[0]))
                return scratch / str(numbered[0])

            batches: Any = [rows] if hasattr(rows, "columns") else rows
            rows = Parts(list(map_batches(write, enumerate(batches))))
        _collect(table, rows, draft)
        atomic.remove(scratch)


def _collect(table: Table, parts: Parts, folder: Path) -> None:
    schemas, files = [], []
    by_partition: dict[str, list[dict[str, Any]]] = {}
    for part in parts.folders:
        manifest = json.loads((part / table.name / MANIFEST).read_bytes())
        schemas.append(_decode(manifest["schema"]))
        for file in manifest["files"]:
            prefix = "".join(
                f"{name}={HIVE_NULL if value is None else quote(str(value), safe='')}/"
                for name, value in file["partition"].items()
            )
            siblings = by_partition.setdefault(prefix, [])
            path = f"{prefix}part-{len(siblings):05}.parquet"
            atomic.link(part / table.name / file["path"], folder / path)
            siblings.append(file | {"path": path})
    for _, siblings in sorted(by_partition.items()):
        _check_unique_across(table, siblings, folder)
        files += siblings
    schema = pa.unify_schemas(schemas or [table.schema], promote_options="permissive")
    if not files:
        # Other tools can then open an empty table too.
        _write_file(schema.empty_table(), folder / "part-00000.parquet")
    _write_manifest(folder, schema, files, table=asdict(table))


def _check_unique_across(table: Table, files: list[dict[str, Any]], folder: Path) -> None:
    key = [name for name in table.key if name not in table.partition_by]
    ranges = sorted(file["key_range"] for file in files)
    if not key or all(before[1] < after[0] for before, after in itertools.pairwise(ranges)):
        return
    rows = pa.concat_tables(
        pq.ParquetFile(folder / file["path"], read_dictionary=key).read(key) for file in files
    )
    codes = np.sort(key_codes(rows, key))
    if n_repeats := np.count_nonzero(codes[1:] == codes[:-1]):
        raise TableError(f"{table.name}: {n_repeats} rows repeat a key of another batch")


def _sortable(value: Any) -> list[Any]:
    """Spell a key's value as JSON that sorts as the value does, with null first."""
    return [] if value is None else [value if isinstance(value, int | float) else str(value)]


def _write_file(rows: pa.Table, path: Path) -> str:
    """Write one file, and return its digest."""
    repeated = [field.name for field in plain_schema(rows.schema) if field.type == pa.string()]
    whole = [f.name for f in rows.schema if f.type == pa.int64() or pa.types.is_timestamp(f.type)]
    sink = pa.BufferOutputStream()  # Straight to a file, each page would be a write of its own.
    pq.write_table(
        without_others_text(rows),
        sink,
        row_group_size=ROW_GROUP_ROWS,
        compression="snappy",
        use_dictionary=repeated,
        column_encoding=dict.fromkeys(whole, "DELTA_BINARY_PACKED"),
        write_batch_size=32_768,
        # Enough for filters to skip row groups; on every column they slow the write by a third.
        write_statistics=rows.column_names[:4],
        store_schema=False,
    )
    content = memoryview(sink.getvalue())
    path.write_bytes(content)
    return digest(content)


def _write_manifest(folder: Path, schema: pa.Schema, files: list[Any], **more: Any) -> None:
    encoded = base64.b64encode(schema.serialize().to_pybytes()).decode()
    manifest = {"schema": encoded, "files": files, **more}
    (folder / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")


def _decode(schema: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(schema)))
