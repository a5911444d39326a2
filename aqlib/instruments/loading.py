"""From a messy folder to checked results, in one call."""

import itertools
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
from pydantic import ValidationError

from aqlib import io, qc
from aqlib.config.instruments import InstrumentSettings, OneInstrument
from aqlib.errors import InputError, did_you_mean
from aqlib.instruments.catalogue import INSTRUMENTS, instrument_named
from aqlib.instruments.formats.recognition import FileReading, read_files
from aqlib.instruments.formats.recording import Recording
from aqlib.instruments.inventory import Inventory
from aqlib.instruments.options import key_of
from aqlib.instruments.record import assemble
from aqlib.instruments.result import Result
from aqlib.instruments.unit import Unit
from aqlib.parallel import map_batches
from aqlib.report.html import count, listing

FILES_AT_ONCE, BYTES_AT_ONCE = 64, 4 << 20
Rules = Sequence[qc.Rule] | Mapping[str, Any]
Groups = dict[tuple[str, str], list[Recording]]


def load(
    paths: io.Paths,
    instrument: str | None = None,
    start: Any = None,
    end: Any = None,
    mean_freq: str | None = None,
    *,
    serial: str | None = None,
    rules: Rules = (),
    executor: Executor | None = None,
    **settings: Any,
) -> Result:
    """Read, check and average the files of one kind of instrument, known by their content.

    instrument: needed only to choose among several kinds; `load_all` returns them all.
    start, end: a half-open period, so end="2025-02-01" keeps all of January and nothing more.
    mean_freq: such as "10min", "1h", "D" or "month"; None keeps each measurement.
    serial: choose one serial number or station.
    rules: `qc.Rule`s of your own, or changes such as `{"Invalid BC": {"high": 50_000}}`.
    settings: any `instruments` setting (`preset`, `timezone`, `date_order`, `min_coverage`,
        `exclusions`) or setting of one instrument (`c_factor`, `size_range`, `status`).
    """
    name = instrument_named(instrument).name if instrument else None
    given = _settings(settings | {"start": start, "end": end, "mean_freq": mean_freq}, rules)
    inventory, groups = _read(paths, given, name, executor)
    if serial is not None:
        known = {each for _, each in groups}
        groups = {key: group for key, group in groups.items() if key[1] == serial}
        if not groups:
            raise InputError(f"No file is from {serial!r}. {did_you_mean(serial, known)}")
    if len(kinds := list(dict.fromkeys(kind for kind, _ in groups))) > 1:
        raise InputError(
            f"The files are from {listing(kinds, len(kinds))}. Choose one with instrument=, or "
            "get them all with instruments.load_all."
        )
    own = {} if isinstance(rules, Mapping) else {kinds[0]: rules}
    ((_, units),) = units_of(groups, inventory, given, own)
    result = Result(units, inventory)
    _warn([result])
    return result


def load_all(
    paths: io.Paths,
    start: Any = None,
    end: Any = None,
    mean_freq: str | None = None,
    *,
    executor: Executor | None = None,
    **settings: Any,
) -> dict[str, Result]:
    """Like `load`, with a result for each kind of instrument that the files hold."""
    given = _settings(settings | {"start": start, "end": end, "mean_freq": mean_freq}, ())
    inventory, groups = _read(paths, given, None, executor)
    checked = units_of(groups, inventory, given, {})
    results = {name: Result(units, inventory) for name, units in checked}
    _warn(results.values())
    return results


def take_inventory(
    paths: io.Paths, *, executor: Executor | None = None, **settings: Any
) -> pd.DataFrame:
    """Say what each file is, whether or not any can be read."""
    return Inventory.of(_readings(paths, _settings(settings, ()), None, executor)).files


def runs(sources: Sequence[io.Source]) -> Iterator[Sequence[io.Source]]:
    """Cut files into runs of neighbours, large enough to repay the set-up of each column."""
    members = Counter(source.path for source in sources)
    start, size = 0, 0.0
    for end, source in enumerate(sources, start=1):
        size += source.size / members[source.path]
        if size >= BYTES_AT_ONCE or end - start == FILES_AT_ONCE or end == len(sources):
            yield sources[start:end]
            start, size = end, 0.0


def grouped(readings: Sequence[FileReading]) -> Groups:
    """Gather the recordings by instrument and serial number, or say why there are none."""
    groups: Groups = {}
    for reading in readings:
        for recording in filter(len, reading.recordings):
            groups.setdefault((recording.instrument, recording.serial), []).append(recording)
    if not groups:
        refusals = [each.note for each in readings if each.outcome == "refused"]
        others = [f"{each.file}: {each.outcome}." for each in readings]
        advice = "" if refusals else " Export the data in a format that docs/instruments.md lists."
        found = f"No measurements were found in {count(len(readings), 'file')}."
        raise InputError(" ".join([*(refusals or others)[:3], found]) + advice)
    order = list(INSTRUMENTS)
    return dict(sorted(groups.items(), key=lambda item: (order.index(item[0][0]), item[0][1])))


def units_of(
    groups: Groups,
    inventory: Inventory,
    settings: InstrumentSettings,
    rules: Mapping[str, Sequence[qc.Rule]],
) -> Iterator[tuple[str, list[Unit]]]:
    """Check one kind of instrument after another. `groups` is emptied, to free its memory."""
    is_empty = True
    for name, keys in itertools.groupby(list(groups), key=lambda key: key[0]):
        records = (assemble(INSTRUMENTS[name], groups.pop(key), settings) for key in keys)
        units = [
            Unit.checked(record, rules.get(name, ()))
            for record in records
            if len(record.measured) and record.species
        ]
        if units:
            is_empty = False
            yield name, units
        del units  # Before the next instrument is built.
    if is_empty and (settings.start or settings.end):
        first, last = inventory.files["first"].min(), inventory.files["last"].max()
        raise InputError(
            f"No measurement lies from start to end: the files span {first} to {last}."
        )
    if is_empty:
        raise InputError("The files have times, but no column holds a measurement.")


def check_names(settings: InstrumentSettings, groups: Groups) -> None:
    """Refuse settings for an instrument that does not exist, which would do nothing."""
    known = {*INSTRUMENTS, *(serial for _, serial in groups if serial)}
    for name in [*settings.by_instrument, *(each.instrument for each in settings.exclusions)]:
        if name and key_of(name) not in map(key_of, known):
            raise InputError(
                f"The settings name {name!r}, which is no instrument or serial number in the "
                f"files. {did_you_mean(name, map(str.lower, known))}"
            )


def _readings(
    paths: io.Paths, settings: InstrumentSettings, instrument: str | None, executor: Executor | None
) -> list[FileReading]:
    read = partial(read_files, settings=settings, instrument=instrument, is_lean=True)
    batches = map_batches(read, runs(io.discover(paths)), executor)
    return [reading for batch in batches for reading in batch]


def _read(
    paths: io.Paths, settings: InstrumentSettings, instrument: str | None, executor: Executor | None
) -> tuple[Inventory, Groups]:
    readings = _readings(paths, settings, instrument, executor)
    pa.default_memory_pool().release_unused()  # The parser's scratch space, before QC takes more.
    inventory = Inventory.of(readings)
    groups = grouped(readings)
    check_names(settings, groups)
    return inventory, groups


def _warn(results: Iterable[Result]) -> None:
    for sentence in dict.fromkeys(text for result in results for text in result.warnings):
        warnings.warn(sentence, stacklevel=3)


def _settings(given: dict[str, Any], rules: Rules) -> InstrumentSettings:
    known = {*InstrumentSettings.model_fields, *OneInstrument.model_fields}
    for name in given.keys() - known:
        raise InputError(f"There is no setting {name!r}. {did_you_mean(name, known)}")
    general = {name: given[name] for name in given if name in InstrumentSettings.model_fields}
    particular = {name: given[name] for name in given.keys() - general.keys()}
    particular |= {"rules": rules} if isinstance(rules, Mapping) else {}
    if particular:
        named = general.get("by_instrument", {})
        unnamed = {name: particular | named.get(name, {}) for name in INSTRUMENTS}
        general["by_instrument"] = unnamed | {n: v for n, v in named.items() if n not in unnamed}
    try:
        return InstrumentSettings(**general)
    except ValidationError as error:
        problem = error.errors()[0]
        place = problem["loc"][2:] if problem["loc"][0] == "by_instrument" else problem["loc"]
        raise InputError(
            f"{'.'.join(map(str, place))}: {problem['msg']} (it is {problem['input']!r})."
        ) from None
