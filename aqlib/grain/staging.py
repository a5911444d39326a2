"""From the exports to stg_storage and the fact table. The rules are the files in sql/."""

import warnings
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from importlib import resources
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib import io, store
from aqlib.config.grain import GrainSettings
from aqlib.errors import InputError
from aqlib.grain import bins, exports, tables
from aqlib.grain.exports import KEPT, REJECTED, Export, Problem
from aqlib.parallel import map_batches
from aqlib.report.html import count, listing
from aqlib.store.encoded import combinations, tally
from aqlib.store.frames import plain_schema
from aqlib.store.table import Rows
from aqlib.weather import openmeteo

CONFLICT = "conflicting readings"
DAY_KEY, PLACE = ["location", "reading_date"], ["source_file", "source_line"]
# Threads that read files this small only queue for the interpreter, and are slower than one.
SMALL_FILE_BYTES = 1 << 20


@dataclass(frozen=True)
class Staged:
    """The readings of a set of exports, and the account of every row."""

    storage: pa.Table
    """stg_storage."""
    files: pd.DataFrame
    """storage_files."""
    problems: pd.DataFrame
    """storage_problems."""
    replies: list[io.Source]
    """The files that hold weather instead."""
    unread: list[str]
    """The files that are neither."""


def read(
    paths: io.Paths, settings: GrainSettings | None = None, *, executor: Executor | None = None
) -> pd.DataFrame:
    """Return one reading per bin and day, with the columns of stg_storage.

    Repeated rows count once. Doubtful rows raise a warning; `stage` lists them all.
    """
    staged = stage(paths, settings, executor=executor)
    if len(staged.problems):
        first = staged.problems.iloc[0]
        warnings.warn(
            f"{count(len(staged.problems), 'problem')} in the exports, first {first.source_file}, "
            f"line {first.source_line}: {first.problem} ({first.action}). "
            "grain.stage(paths).problems lists them.",
            stacklevel=2,
        )
    if staged.unread:
        warnings.warn(f"Not storage exports, so not read: {listing(staged.unread)}.", stacklevel=2)
    return store.to_frame(staged.storage)


def stage(
    paths: io.Paths, settings: GrainSettings | None = None, *, executor: Executor | None = None
) -> Staged:
    """Read storage exports into stg_storage, accounting for every row."""
    settings = settings or GrainSettings()
    sources = _named_apart(io.discover(paths, exports.CODE_PAGES))
    read_one = partial(exports.read_export, settings=settings)
    are_small = executor is None and all(source.size < SMALL_FILE_BYTES for source in sources)
    found = list(map(read_one, sources) if are_small else map_batches(read_one, sources, executor))
    others = [source for source, file in zip(sources, found, strict=True) if not file.elevator]
    replies = [source for source in others if openmeteo.is_reply(source)]
    unread = [source.name for source in others if source not in replies]
    # The fullest file is credited with a row that several hold.
    files = sorted((file for file in found if file.elevator), key=lambda file: -file.rows_read)
    problems = [problem for file in files for problem in file.problems]
    blocks = [block for file in files for block in file.blocks if block.num_rows]
    if not blocks:
        raise _nothing_usable(files, problems, unread)

    stated = {file.elevator for file in files if file.is_elevator_stated}
    guessed = {str(file.elevator) for file in files if file.elevator not in stated}
    readings = bins.identify(pa.concat_tables(blocks).combine_chunks(), guessed, settings)
    # A day's export is too short to show a mistyped year by itself.
    is_stray = exports.is_stray(readings["reading_date"].to_numpy())
    readings = _without(readings, is_stray, "reading_date", exports.STRAY_DATE, problems)
    has_no_bin = readings["bin_id"].is_null().to_numpy()
    readings = _without(readings, has_no_bin, "source_bin_id", exports.NO_BIN, problems)
    if not readings.num_rows:
        raise _nothing_usable(files, problems, unread)
    storage, duplicates = _one_per_bin_and_day(readings, problems)
    listed = _listed(problems, duplicates)
    return Staged(
        storage, _account(files, readings, storage, duplicates, listed), listed, replies, unread
    )


def join_weather(storage: Rows, weather: Rows) -> pa.Table:
    """Return fct_storage_weather from stg_storage and stg_weather."""
    readings = tables.STG_STORAGE.conform(storage)
    day_of_row, distinct = pd.factorize(store.key_codes(readings, DAY_KEY))
    examples = np.empty(len(distinct), np.intp)
    examples[day_of_row] = np.arange(len(day_of_row))
    days = readings.select(DAY_KEY).take(examples)
    found = _run(
        "fct_storage_weather",
        days=days.append_column("number", [np.arange(len(examples))]),
        stg_weather=tables.STG_WEATHER.conform(weather),
    ).take(day_of_row)
    columns = {name: readings[name] for name in (column.name for column in tables.READING)}
    fact = tables.FCT_STORAGE_WEATHER.conform(
        pa.table(columns | dict(zip(found.column_names, found.columns, strict=True)))
    )
    keys = store.key_codes(fact, tables.STG_STORAGE.key)
    return fact if (keys[1:] >= keys[:-1]).all() else fact.take(keys.argsort(kind="stable"))


def _without(
    readings: pa.Table, is_wrong: np.ndarray, column: str, problem: str, problems: list[Problem]
) -> pa.Table:
    """Leave rows out, and add them to `problems`."""
    if not is_wrong.any():
        return readings
    problems += [
        Problem(name, line, problem, str(value), REJECTED)
        for name, line, value in _tuples(readings.select([*PLACE, column]).filter(is_wrong))
    ]
    return readings.filter(~is_wrong)


def _one_per_bin_and_day(
    readings: pa.Table, problems: list[Problem]
) -> tuple[pa.Table, pd.DataFrame]:
    """Return stg_storage and the places of exact copies, and add conflicts to `problems`."""
    keys = store.key_codes(readings, tables.STG_STORAGE.key)
    order = keys.argsort()
    in_order = keys[order]
    repeats_previous = np.r_[False, in_order[1:] == in_order[:-1]]
    shared = np.sort(order[repeats_previous | np.roll(repeats_previous, -1)])
    values = [column.name for column in tables.READING]
    versions = store.key_codes(readings.select(values).take(shared), values)
    is_copy = pd.Index(versions).duplicated()
    copies, differing = shared[is_copy], shared[~is_copy]
    is_kept = np.ones(len(keys), bool)
    is_kept[copies] = False
    if len(contested := differing[pd.Index(keys[differing]).duplicated(keep=False)]):
        rows = readings.take(contested).cast(plain_schema(readings.schema))
        found = _run("conflicts", contested=rows.append_column("row", [contested]))
        is_kept[contested] = found["is_kept"]
        problems += [
            Problem(name, line, CONFLICT, reading, KEPT if stands else REJECTED)
            for name, line, stands, reading in _tuples(found.drop_columns("row"))
        ]
    kept = readings.select(tables.STG_STORAGE.names).take(order[is_kept[order]])
    return tables.STG_STORAGE.conform(kept), store.to_frame(readings.select(PLACE).take(copies))


def _tuples(rows: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in rows.columns), strict=True)


def _run(step: str, **inputs: Any) -> pa.Table:
    sql = resources.files("aqlib.grain").joinpath("sql", f"{step}.sql").read_text(encoding="utf-8")
    return store.query(sql, **inputs)


def _named_apart(sources: list[io.Source]) -> list[io.Source]:
    """Give namesakes from several folders their folders' names, which may be their elevators'."""
    sources = list(dict.fromkeys(sources))
    roots = {
        source.path.parent.as_posix()
        .removesuffix(source.name.partition(source.path.name)[0][:-1])
        .rstrip("/")
        for source in sources
    }
    if len(roots) > 1:
        sources = [
            replace(source, name=f"{source.path.parent.name}/{source.name}") for source in sources
        ]
    seen: Counter[str] = Counter()
    renamed = []
    for source in sources:
        seen[source.name] += 1
        copy = f" ({seen[source.name]})" if seen[source.name] > 1 else ""
        renamed.append(replace(source, name=source.name + copy) if copy else source)
    return renamed


def _listed(problems: list[Problem], duplicates: pd.DataFrame) -> pd.DataFrame:
    """List each problem once: not again for a copy, and not as mended in a row that is out."""
    if not problems:
        return store.to_frame(tables.STORAGE_PROBLEMS.schema.empty_table())
    listed = pd.DataFrame(problems)
    is_out = (
        (listed["action"] == REJECTED).groupby([listed[name] for name in PLACE]).transform("any")
    )
    listed.loc[is_out, "action"] = REJECTED
    is_copy = listed.merge(duplicates, "left", PLACE, indicator=True)["_merge"] == "both"
    return listed[~is_copy].sort_values([*PLACE, "problem"], ignore_index=True)


def _account(
    files: list[Export],
    readings: pa.Table,
    storage: pa.Table,
    duplicates: pd.DataFrame,
    problems: pd.DataFrame,
) -> pd.DataFrame:
    """Count each fate on its own, so that their sum is a real check on the rows read."""
    owners: dict[str, list[str]] = {}
    for name, elevator in combinations(readings["source_file"], readings["elevator"])[1]:
        owners.setdefault(name, []).append(elevator)
    kept = dict(tally(storage["source_file"]))
    repeated = duplicates["source_file"].value_counts().to_dict()
    rejections = problems[problems["action"] == REJECTED]
    rejected = rejections.groupby("source_file")["source_line"].nunique().to_dict()
    rows = [
        (
            file.name,
            ", ".join(sorted(owners.get(file.name, []))) or file.elevator,
            file.rows_read,
            *(counts.get(file.name, 0) for counts in (kept, repeated, rejected)),
        )
        for file in files
    ]
    return pd.DataFrame(sorted(rows), columns=tables.STORAGE_FILES.names)


def _nothing_usable(files: list[Export], problems: list[Problem], unread: list[str]) -> InputError:
    if rejections := [problem for problem in problems if problem.action == REJECTED]:
        name, line, problem, value, _ = rejections[0]
        return InputError(
            f"{name}, line {line}: {problem} ({value!r}), and no other row is usable."
        )
    if files:
        return InputError(f"{files[0].name}: there are no readings under the header. Export again.")
    return InputError(
        f"{listing(unread) or 'The folder'}: found no storage export. One has a header with "
        f"{', '.join(exports.REQUIRED)}."
    )
