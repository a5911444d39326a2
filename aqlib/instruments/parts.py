"""The readings of a run of files, kept on disk so that a rerun parses only new files."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from aqlib.config.instruments import InstrumentSettings
from aqlib.instruments.formats.recognition import FileReading, read_files
from aqlib.instruments.formats.recording import Recording, Status
from aqlib.instruments.tables import raw_table
from aqlib.io import Source
from aqlib.store import write_part
from aqlib.store.encoded import from_codes

DESCRIPTION, NUMBERS = "readings.json", "arrays.bin"
DESCRIBED = ("instrument", "serial", "damaged", "notes")
ARRAYS = ("stamps", "lines", "values", "seconds", "offsets")


@dataclass(frozen=True)
class StoredArray:
    """An array that takes no memory until NumPy asks for it."""

    path: Path
    offset: int
    dtype: str
    shape: Sequence[int]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.fromfile(
            self.path, self.dtype, int(np.prod(self.shape)), offset=self.offset
        ).reshape(self.shape)


def write_readings(sources: Sequence[Source], folder: Path, settings: InstrumentSettings) -> None:
    """Read files into `folder`: each instrument's raw rows, and each recording's measurements."""
    readings = read_files(sources, settings)
    by_instrument: dict[str, list[Recording]] = defaultdict(list)
    layouts: dict[tuple[Any, ...], int] = {}

    def describe(each: Recording, numbers: IO[bytes]) -> dict[str, Any]:
        arrays = {name: getattr(each, name) for name in ARRAYS} | {"codes": each.status.codes}
        layout = tuple(each.names), tuple(each.bins.items())
        first_row = sum(map(len, by_instrument[each.instrument]))
        by_instrument[each.instrument].append(each)
        return {name: getattr(each, name) for name in DESCRIBED} | {
            "texts": each.status.texts,
            "layout": layouts.setdefault(layout, len(layouts)),
            "first_row": first_row,
            "arrays": {n: _append(a, numbers) for n, a in arrays.items() if a is not None},
        }

    with (folder / NUMBERS).open("wb") as numbers:
        files = [
            [each.file, each.outcome, each.note, [describe(r, numbers) for r in each.recordings]]
            for each in readings
        ]
    (folder / DESCRIPTION).write_text(json.dumps([list(layouts), files]), encoding="utf-8")
    for name, recordings in by_instrument.items():
        write_part(raw_table(name), _raw_rows(recordings), folder)


def read_readings(
    folder: Path, raw_columns: Callable[[str], Collection[str] | None]
) -> list[FileReading]:
    """Read them back, with the raw columns that an instrument's rules need; None is all of them.

    The measurements stay on disk until their instrument's turn comes.
    """
    layouts, files = json.loads((folder / DESCRIPTION).read_bytes())
    layouts = [(names, {name: tuple(size) for name, size in bins}) for names, bins in layouts]
    raw_of = cache(lambda name: _stored_raw(folder, name, raw_columns(name)))

    def recording(file: str, fields: dict[str, Any]) -> Recording:
        arrays: dict[str, Any] = {
            name: StoredArray(folder / NUMBERS, *place)
            for name, place in fields.pop("arrays").items()
        }
        arrays |= {name: np.asarray(arrays[name]) for name in arrays.keys() - {"values"}}
        names, bins = layouts[fields.pop("layout")]
        raw = raw_of(fields["instrument"]).slice(fields.pop("first_row"), len(arrays["stamps"]))
        status = Status(arrays.pop("codes"), fields.pop("texts"))
        return Recording(
            file=file, raw=raw, names=names, bins=bins, status=status, **fields, **arrays
        )

    return [
        FileReading(file, outcome, tuple(recording(file, each) for each in described), note)
        for file, outcome, note, described in files
    ]


def _append(array: np.ndarray, numbers: IO[bytes]) -> tuple[int, str, tuple[int, ...]]:
    offset = numbers.tell()
    numbers.write(array.tobytes())
    return offset, array.dtype.str, array.shape


def _raw_rows(recordings: Sequence[Recording]) -> pa.Table:
    owner = np.repeat(np.arange(len(recordings)), [len(each) for each in recordings])
    origin = {
        "serial": from_codes(owner, [each.serial for each in recordings]),
        "stamp": np.concatenate([each.stamps for each in recordings]),
        "source_file": from_codes(owner, [each.file for each in recordings]),
        "source_line": np.concatenate([each.lines for each in recordings]),
    }
    raw = pa.concat_tables([each.raw for each in recordings], promote_options="default")
    raw = raw.combine_chunks()
    return pa.table([*origin.values(), *raw.columns], [*origin, *raw.column_names])


def _stored_raw(folder: Path, instrument: str, wanted: Collection[str] | None) -> pa.Table:
    table = raw_table(instrument)
    path = next((folder / table.name).glob("*.parquet"), None)
    if path is None or not (wanted is None or wanted):
        return pa.table({})
    with pq.ParquetFile(path) as stored:
        own = [name for name in stored.schema.names if name not in table.names]
        return stored.read(["source_line", *(n for n in own if wanted is None or n in wanted)])
