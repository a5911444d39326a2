"""A workspace's raw files and tables, for notebooks and scripts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import pandas as pd
import pyarrow as pa

from aqlib import trace
from aqlib.config import Settings
from aqlib.errors import InputError, did_you_mean
from aqlib.io import atomic
from aqlib.io.discovery import discover
from aqlib.io.fingerprints import Fingerprints, digest
from aqlib.io.sources import Source
from aqlib.location import locate, run_context
from aqlib.parallel import cluster_executor
from aqlib.runner.plan import RUN_HISTORY, maker_of, signs_of_tables
from aqlib.sample import ensure_sample
from aqlib.store import reading
from aqlib.store.cache import Cache
from aqlib.store.exports import write_stored_csv
from aqlib.store.frames import to_frame
from aqlib.store.parquet import Parts, Piece, Stored, write_table
from aqlib.store.table import Rows, Table, check_name
from aqlib.store.version import record_version
from aqlib.studies import RAW_FOLDERS


class Workspace:
    """A folder with a config.yaml. With no argument, the current one.

    `settings` overrides the config, as in `{"sample": True}`. A workspace with neither raw files
    nor tables opens its synthetic sample.
    """

    _for_reading = True

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self._run = run_context()
        for_reading = self._for_reading and not self._run
        self.location = locate(folder, settings, for_reading=for_reading)
        self._fingerprints = Fingerprints(self.location.cache / "fingerprints.json")

    @property
    def settings(self) -> Settings:
        """The checked settings."""
        if not self._run:
            return self.location.settings
        scratch = Path(self._run["scratch"])
        return cast(Settings, trace.WatchedSettings(self.location.settings, scratch))

    @property
    def is_synthetic(self) -> bool:
        """Whether the data are generated."""
        return self.location.is_synthetic

    @cached_property
    def executor(self) -> Executor | None:
        """The cluster that `--scheduler` names, or None for local threads."""
        address = self.location.settings.scheduler  # Where work is done never changes its result.
        return cluster_executor(address) if address else None

    def raw(self, folder: str) -> Path:
        """Return a folder of data/raw/, such as "air"."""
        if self.location.is_sample and folder in RAW_FOLDERS and not self._run:
            size, seed = self.settings.sample_size, self.settings.sample_seed
            ensure_sample(self.location.root, RAW_FOLDERS[folder], size, seed)
        return self._reading(self._inside(self.location.data / "raw", folder))

    def sources(self, folder: str, code_pages: tuple[str, ...] = ("cp1252",)) -> list[Source]:
        """List the files, zip members and sheets in a folder of data/raw/."""
        path = self.raw(folder)
        return discover(path, code_pages) if path.exists() else []

    def file(self, name: str | os.PathLike[str]) -> Path:
        """Return a file named relative to the config. The runner then watches it for changes."""
        path = self._reading(self._inside(self.location.home, name))
        if not path.exists():
            raise InputError(f"{name}: there is no such file in the workspace.")
        return path

    def variable(self, name: str) -> str | None:
        """Return an environment variable. The runner then watches it, keeping only a digest."""
        self._note("variable", name, digest(os.environ.get(name)))
        return os.environ.get(name) or None

    def depends_on_outside(self, what: str) -> None:
        """Name something that the runner cannot watch. It then never skips this notebook."""
        self._note("outside", what)

    @property
    def is_forced(self) -> bool:
        """Whether this run must not rely on earlier work, as with `--force`."""
        return bool(self._run.get("refresh"))

    def tables(self) -> pd.DataFrame:
        """List the stored tables with their sizes and what they hold."""
        names = self.location.table_names()
        if self._run:
            # A notebook that lists tables is due again when one appears, but not after every run.
            names = [name for name in names if name != RUN_HISTORY]
            for path in signs_of_tables(self.location.notebooks):
                self._reading(self.location.data / path)
        stored = {name: self.stored(name) for name in names}
        rows = [
            (name, sum(piece.rows for piece in table.pieces), len(table.schema), table.description)
            for name, table in stored.items()
        ]
        return pd.DataFrame(rows, columns=["table", "rows", "columns", "description"])

    def has(self, name: str) -> bool:
        """Tell whether a table is stored."""
        return self._table_folder(name).exists()

    def table(
        self, name: str, /, columns: Sequence[str] | None = None, **filters: Any
    ) -> pd.DataFrame:
        """Read a table. A filter is a value, a list of values or a half-open `slice`."""
        # pandas holds text as large strings.
        return to_frame(reading.read(self.stored(name), columns, filters, pa.large_string()))

    def arrow(self, name: str, /, columns: Sequence[str] | None = None, **filters: Any) -> pa.Table:
        """Like `table`, without the conversion to pandas."""
        return reading.read(self.stored(name), columns, filters, pa.string())

    def stored(self, name: str) -> Stored:
        """Return a table's schema, description and files, without reading its rows."""
        folder = self._table_folder(name)
        if not folder.exists():
            raise self._no_such_table(name)
        return Stored.open(folder)

    def pieces(self, name: str) -> Sequence[Piece]:
        """List a table's files, to work through a large one in batches."""
        return self.stored(name).pieces

    def sql(
        self, query: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """Run DuckDB SQL over the tables. Pass values as `parameters`, for `?` or `$name`."""
        import duckdb

        from aqlib.store import sql

        named = set(re.findall(r"\w+", query.lower())) & set(self.location.table_names())
        tables = {name: reading.dataset(self.stored(name)) for name in named}
        try:
            return to_frame(sql.query(query, parameters, **tables))
        except duckdb.Error as error:
            if missing := re.search(r"Table with name \W?(\w+)\W? does not exist", str(error)):
                raise self._no_such_table(missing[1].lower()) from None
            raise InputError(f"The query failed: {error}") from None

    def save(self, table: Table | str, rows: Rows | Iterable[Rows] | Parts) -> None:
        """Check rows against a declaration and replace the table. A bare name declares nothing."""
        if isinstance(table, str):
            table = Table(table, csv=True, more_columns=True)
        folder = self.location.store / table.name
        with self._lock():
            record_version(self.location.store)
            write_table(table, rows, folder)
        self._note("wrote", self._name_of(folder))
        if table.csv:
            name, memory = f"csv/{table.name}.csv", self.location.cache / f"csv/{table.name}.json"
            with self.output(name) as path:
                write_stored_csv(Stored.open(folder), path, self.location.data / name, memory)

    @contextmanager
    def output(self, name: str) -> Iterator[Path]:
        """Yield a path to write; on success it becomes data/<name>."""
        target = self._inside(self.location.data, name)
        if target == self.location.data or target.is_relative_to(self.location.data / "raw"):
            raise InputError(f"data/{name}: raw files are never changed. Choose another folder.")
        with self._lock(), atomic.replacing(target) as draft:
            yield draft
        self._note("wrote", self._name_of(target))

    def cache(self, name: str) -> Cache:
        """Return the cache for one kind of per-batch work."""
        folder = self.location.cache / "batches" / check_name(name)
        return Cache(folder, self._fingerprints, self.executor, self.is_forced)

    def __repr__(self) -> str:
        kind = "synthetic sample in " if self.is_synthetic else ""
        n_tables = len(self.location.table_names())
        return f"<{type(self).__name__}: {kind}{self.location.home.name}, {n_tables} tables>"

    def _repr_html_(self) -> str:
        from aqlib.report.html import paragraph, table_html

        return paragraph(repr(self)[1:-1]) + table_html(self.tables())

    def _table_folder(self, name: str) -> Path:
        return atomic.current(self._reading(self.location.store / check_name(name)))

    def _no_such_table(self, name: str) -> InputError:
        if maker := maker_of(name, self.location.notebooks):
            return InputError(
                f"The table {name} has not been made yet. The notebook {maker}.ipynb makes it: "
                "run that first, or `aqlib run`."
            )
        hint = did_you_mean(name, self.location.table_names())
        return InputError(f"There is no table {name!r}. {hint}")

    def _lock(self) -> Any:
        # During a run, the runner holds the lock for all of its notebooks.
        return nullcontext() if self._run else self.location.lock()

    def _inside(self, folder: Path, name: str | os.PathLike[str]) -> Path:
        path = Path(os.path.normpath(folder / name))
        if not path.is_relative_to(folder):
            raise InputError(f"{name}: it lies outside the workspace. Copy it in.")
        return path

    def _reading(self, path: Path) -> Path:
        if self._run:
            self._note("read", self._name_of(path), self._fingerprints.of(path))
        return path

    def _name_of(self, path: Path) -> str:
        return path.relative_to(self.location.home).as_posix()

    def _note(self, kind: trace.Kind, name: str, stamp: str = "") -> None:
        if self._run:
            trace.note(Path(self._run["scratch"]), kind, name, stamp)
