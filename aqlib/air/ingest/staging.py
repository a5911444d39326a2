"""The same reading through a workspace's caches, in bounded memory, redoing only what changed."""

import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import feather

from aqlib.air.ingest.batching import BatchKey, join_small_states, split_into_batches
from aqlib.air.ingest.combining import combine
from aqlib.air.ingest.files import (
    FileReport,
    Reading,
    excuse_other_sheets,
    read_file,
    resolve_facts,
)
from aqlib.air.ingest.inventory import file_table, site_table
from aqlib.air.ingest.labelling import Facts, label
from aqlib.air.ingest.series import describe_series
from aqlib.air.tables import observations as tables
from aqlib.aqs.parameters import WEATHER
from aqlib.config.air import AirSettings
from aqlib.errors import InputError
from aqlib.io.sources import Source
from aqlib.store.cache import Cache
from aqlib.store.frames import to_frame
from aqlib.store.parquet import Parts, write_part

INDEX, SERIES = "index.json", "series.arrow"
# At a negative level LZ4 still folds the steady columns, but hurries over the times and values.
COMPRESSED = pa.ipc.IpcWriteOptions(compression=pa.Codec("lz4", -1000), use_threads=False)


@dataclass(frozen=True)
class Staged:
    """The air files, read and checked but not yet stored."""

    reports: Sequence[FileReport]
    errors: Sequence[str]
    """Faults found across files. With any of these, or a failed file, there are no rows."""
    files: pd.DataFrame
    series: pd.DataFrame
    sites: pd.DataFrame
    observations: Parts
    conflicts: Parts
    site_weather: Parts


@dataclass
class _Batch:
    is_weather: bool
    slices: list[tuple[Path, int]] = field(default_factory=list)
    """A cached block's file, and which record batch in it."""
    owners: set[str] = field(default_factory=set)
    """The sites and parameters that may be in it."""
    facts: Facts = field(default_factory=dict)


def stage(sources: Sequence[Source], settings: AirSettings, files: Cache, batches: Cache) -> Staged:
    """Parse each new file, then merge each batch that a changed file has rows in."""
    reading = Reading.of(settings)
    folders = files.map_files(_parse, sources, reading)
    indexes = [json.loads((folder / INDEX).read_bytes()) for folder in folders]
    reports = excuse_other_sheets([FileReport(**index["report"]) for index in indexes], sources)
    facts = resolve_facts(reports)
    stopping = ("failed", "unknown") if settings.unknown_files == "stop" else ("failed",)
    merged: list[Path] = []
    work: list[_Batch] = []
    errors = []
    if not any(report.status in stopping for report in reports):
        work = _plan(folders, indexes, facts)
        stamps = [([(path.parts[-2:], n) for path, n in b.slices], b.facts) for b in work]
        try:
            merged = batches.map(_merge, work, stamps, reading.rejects_implausible)
        except InputError as error:
            errors.append(str(error))
    fates: Counter[tuple[str, str]] = Counter()
    for folder in merged:
        fates.update(
            {(file, fate): n for file, fate, n in json.loads((folder / INDEX).read_bytes())}
        )
    weather = [folder for folder, batch in zip(merged, work, strict=False) if batch.is_weather]
    pollutants = [folder for folder in merged if folder not in weather]
    described = [feather.read_table(folder / SERIES, use_threads=False) for folder in pollutants]
    series = to_frame(pa.concat_tables([tables.AIR_SERIES.schema.empty_table(), *described]))
    weather_sites = {
        site for batch in work if batch.is_weather for site in batch.owners if len(site) != 5
    }
    return Staged(
        reports,
        errors,
        file_table(reports, fates),
        series.sort_values(list(tables.AIR_SERIES.key), ignore_index=True),
        site_table(series, weather_sites, facts),
        Parts(pollutants),
        Parts([folder for folder in merged if (folder / tables.AIR_CONFLICTS.name).exists()]),
        Parts(weather),
    )


def _parse(source: Source, folder: Path, reading: Reading) -> None:
    report = FileReport(source.name)
    slices = []
    for number, block in enumerate(read_file(source, reading, report)):
        sink = pa.BufferOutputStream()  # Straight to a file, each column would be a write.
        with pa.ipc.new_file(sink, block.schema, options=COMPRESSED) as file:
            for position, (key, rows, owners) in enumerate(split_into_batches(block)):
                file.write_table(rows)
                slices.append((key, len(rows), number, position, sorted(owners)))
        (folder / f"{number}.arrow").write_bytes(sink.getvalue())
    index = {"report": asdict(report), "slices": slices}
    (folder / INDEX).write_text(json.dumps(index), encoding="utf-8")


def _plan(folders: Sequence[Path], indexes: Sequence[Any], facts: Facts) -> list[_Batch]:
    joined = join_small_states(
        (tuple(key), n_rows) for index in indexes for key, n_rows, *_ in index["slices"]
    )
    batches: dict[BatchKey, _Batch] = {}
    for folder, index in zip(folders, indexes, strict=True):
        for key, _, number, position, owners in index["slices"]:
            batch = batches.setdefault(joined[tuple(key)], _Batch(is_weather=key[0] == WEATHER))
            batch.slices.append((folder / f"{number}.arrow", position))
            batch.owners.update(owners)
    names: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
    for (owner, fact), value in sorted(facts.items()):
        if fact.endswith("_name"):
            names[owner][owner, fact] = value
    for batch in batches.values():
        batch.facts = {k: v for owner in sorted(batch.owners) for k, v in names[owner].items()}
    return [batches[key] for key in sorted(batches)]


def _merge(batch: _Batch, folder: Path, reject_implausible: bool) -> None:
    blocks = []
    for path, slices in itertools.groupby(batch.slices, itemgetter(0)):
        with pa.OSFile(str(path)) as file:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            blocks.append(pa.Table.from_batches([reader.get_batch(n) for _, n in slices]))
    combined = combine(blocks, reject_implausible)
    if combined.conflicts is not None:
        write_part(tables.AIR_CONFLICTS, combined.conflicts, folder)
    if batch.is_weather:
        table = tables.SITE_WEATHER_OBSERVATIONS
        write_part(table, combined.rows.select(table.names), folder)
    else:
        observations = label(combined.rows, batch.facts)
        write_part(tables.POLLUTANT_OBSERVATIONS, observations, folder)
        series = tables.AIR_SERIES.conform(describe_series(observations))
        feather.write_feather(
            series.cast(tables.AIR_SERIES.schema), folder / SERIES, "uncompressed"
        )
    fates = [(*key, count) for key, count in combined.fates.items()]
    (folder / INDEX).write_text(json.dumps(fates), encoding="utf-8")
