"""`air.read`: files to one DataFrame of observations."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib.air.frames import checked_observations
from aqlib.air.ingest.batching import BatchKey, join_small_states, split_into_batches
from aqlib.air.ingest.combining import combine
from aqlib.air.ingest.files import (
    FileReport,
    Reading,
    excuse_other_sheets,
    read_file,
    resolve_facts,
)
from aqlib.air.ingest.labelling import Facts, label
from aqlib.air.ingest.plausibility import in_standard_units
from aqlib.air.tables.observations import POLLUTANT_OBSERVATIONS
from aqlib.aqs import codes
from aqlib.aqs.formats import ROW_SCHEMA, UNSTATED_DURATION
from aqlib.aqs.parameters import WEATHER, parameter_code
from aqlib.aqs.units import unit_name
from aqlib.config.air import AirSettings
from aqlib.errors import InputError
from aqlib.io.discovery import Paths, discover
from aqlib.io.sources import Source
from aqlib.parallel import map_batches
from aqlib.store.encoded import derive, tally
from aqlib.store.frames import to_frame
from aqlib.store.keys import key_codes


def read(
    paths: Paths, settings: AirSettings | None = None, executor: Executor | None = None
) -> pd.DataFrame:
    """Read air files of any known format as the rows of pollutant_observations.

    Each measurement appears once, in its pollutant's standard unit and in local standard time.
    A voided hour has a missing value. Weather parameters are left to `weather.read`.
    """
    settings = settings or AirSettings()
    reading, sources = Reading.of(settings), discover(paths)
    files = list(map_batches(partial(_read_whole, reading), sources, executor))
    reports = excuse_other_sheets([report for report, _ in files], sources)
    for report in reports:
        if report.status == "failed" or (report.status, settings.unknown_files) == (
            "unknown",
            "stop",
        ):
            raise InputError(report.message)
    if not any(report.status == "read" for report in reports):
        causes = [report.message or f"{report.name}: {report.format}." for report in reports]
        raise InputError(" ".join(["There is no file of air observations to read.", *causes[:3]]))
    blocks = (block for _, file_blocks in files for block in file_blocks)
    batches = _batches(blocks, resolve_facts(reports), reading.rejects_implausible, executor)
    return to_frame(
        in_key_order([POLLUTANT_OBSERVATIONS.schema.empty_table(), *batches], "datetime")
    )


def standard_batches(observations: pd.DataFrame) -> Iterator[pa.Table]:
    """Check and convert a user's own frame of observations just as a file's rows would be."""
    observations = checked_observations(observations)
    defaults = {"poc": 1, "duration_minutes": UNSTATED_DURATION, "statistic": "mean"} | {
        "is_regulatory": True,
        "data_source": "user",
        "source_file": "the observations",
    }
    frame = observations.assign(
        **{
            name: observations[name].fillna(x) if name in observations else x
            for name, x in defaults.items()
        },
        source_units=observations["units"],
        datetime=observations["datetime"].dt.floor("s"),
        rank=0,
        line=np.arange(1, len(observations) + 1),
    )
    meanings: dict[str, Callable[[str], str]] = {
        "aqsid": codes.site_id,
        "parameter_code": parameter_code,
        "source_units": unit_name,
    }
    columns = {}
    for field in [*ROW_SCHEMA, ROW_SCHEMA.field("aqsid").with_name("source_file")]:
        if field.name in frame:
            try:
                values = pa.array(frame[field.name])
                if pa.types.is_dictionary(field.type):
                    meaning = partial(_meaning_of, meanings.get(field.name, str))
                    columns[field.name] = derive(meaning, values)
                else:
                    columns[field.name] = values.cast(field.type)
            except (ValueError, TypeError) as error:
                raise InputError(f"The observations' {field.name}: a value {error}") from None
    facts = {
        (owner, fact): name
        for fact, key in (
            ("site_name", "aqsid"),
            ("county_name", "aqsid"),
            ("pollutant_name", "parameter_code"),
        )
        if fact in frame and len(frame)
        for owner, name, _ in sorted(tally(columns[key], pa.array(frame[fact])), key=repr)
        if name
    }
    rows = in_standard_units(pa.table(columns), Source(Path(), "The observations"), reject=False)
    return _batches([rows] if len(rows) else [], facts, False, None)


def in_key_order(batches: list[pa.Table], time: str) -> pa.Table:
    """Join batches, sorted by site, parameter, monitor and time. The first may only give types."""
    rows = pa.concat_tables(batches[1:] or batches, promote_options="permissive")
    key = [name for name in ("aqsid", "parameter_code", "poc", time) if name in rows.column_names]
    return rows.take(key_codes(rows, key).argsort(kind="stable"))


def _meaning_of(meaning: Callable[[str], str], value: object) -> str | None:
    return None if value is None else meaning(str(value).strip())


def _read_whole(reading: Reading, source: Source) -> tuple[FileReport, list[pa.Table]]:
    report = FileReport(source.name)
    return report, list(read_file(source, reading, report))


def _batches(
    blocks: Iterable[pa.Table], facts: Facts, reject: bool, executor: Executor | None
) -> Iterator[pa.Table]:
    slices = [s for block in blocks for s in split_into_batches(block) if s.key[0] != WEATHER]
    joined = join_small_states((key, len(rows)) for key, rows, _ in slices)
    batches: dict[BatchKey, list[pa.Table]] = defaultdict(list)
    for key, rows, _ in slices:
        batches[joined[key]].append(rows)
    return map_batches(partial(_unique_rows, facts, reject), batches.values(), executor)


def _unique_rows(facts: Facts, reject: bool, blocks: list[pa.Table]) -> pa.Table:
    return POLLUTANT_OBSERVATIONS.conform(label(combine(blocks, reject).rows, facts))
