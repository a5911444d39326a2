"""One physical instrument's recordings, joined in order of time with the copies set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib.config.instruments import InstrumentSettings, OneInstrument
from aqlib.errors import InputError
from aqlib.instruments import timing
from aqlib.instruments.copies import ORIGINAL, find_copies
from aqlib.instruments.formats.recording import TEXT_SUFFIX, Recording, Status, paged
from aqlib.instruments.options import moment, options_for, zone_of
from aqlib.store import to_frame

if TYPE_CHECKING:
    from aqlib.instruments.catalogue import Instrument


@dataclass(frozen=True)
class SourceRows:
    """Every row in the period asked for, copies included, in order of time."""

    stamps: pd.DatetimeIndex
    copies: np.ndarray
    """ORIGINAL, DUPLICATE or CONFLICT."""
    status: Status
    files: pd.Categorical
    lines: np.ndarray
    recordings: Sequence[Recording]
    order: np.ndarray
    """Each row's place in the recordings, taken together."""

    def as_written(self, table: pd.DataFrame) -> pd.DataFrame:
        """Reorder a table of these rows so that each file's stand as they do in the file."""
        if (np.diff(self.order) > 0).all():
            return table
        written = np.argsort(self.order)
        reached = pd.Series(self.stamps.asi8[written]).groupby(self.files.codes[written]).cummax()
        return table.iloc[written[np.argsort(reached.to_numpy(), kind="stable")]]

    def raw(self) -> pd.DataFrame:
        """Return the files' own columns, indexed by their own stamps."""
        table = pa.concat_tables(
            map(Recording.whole_raw, self.recordings), promote_options="default"
        )
        names = {}
        for name in table.column_names:
            bare = name.removesuffix(TEXT_SUFFIX)
            # A column that holds only words needs no numeric twin.
            is_words = bare != name and bare in names and table[bare].null_count == len(table)
            names[bare if is_words else name] = name
        table = pa.table({name: table[source] for name, source in names.items()})
        if len(self.order) < len(table) or (np.diff(self.order) < 0).any():
            table = table.take(self.order)
        return to_frame(table).set_axis(self.stamps) if names else pd.DataFrame(index=self.stamps)


@dataclass(frozen=True)
class Record:
    """What QC and averaging work on. Rows are indexed by the start of their interval."""

    instrument: "Instrument"
    serial: str
    settings: InstrumentSettings
    options: OneInstrument
    source: SourceRows
    measured: pd.DataFrame
    steps: np.ndarray
    """The seconds that each row stands for."""
    status: Status
    bins: Mapping[str, tuple[float, float]]
    start: pd.Timestamp | None
    end: pd.Timestamp | None

    @cached_property
    def species(self) -> list[str]:
        """The columns that are the instrument's own measurements, not helpers or weather."""
        return [name for name in self.measured if self.instrument.is_species(name)]

    @cached_property
    def has_data(self) -> np.ndarray:
        """Whether each row holds any measurement."""
        has_data = np.zeros(len(self.measured), bool)
        for name in self.species:
            has_data |= ~np.isnan(self.measured[name].to_numpy())
        return has_data

    @cached_property
    def quantity(self) -> pd.Series:
        """The main quantity, by which the effect of QC is shown."""
        if self.bins:
            total = np.zeros(len(self.measured))
            for name, (_, width) in self.bins.items():
                density = self.measured[name].to_numpy()
                np.add(total, density * width, out=total, where=~np.isnan(density))
            return pd.Series(np.where(self.has_data, total, np.nan), self.measured.index, name="N")
        present = [name for name in self.instrument.quantities if name in self.species]
        return self.column([*present, *self.species, ""][0])

    def column(self, name: str) -> pd.Series:
        """Return a measured quantity; all missing if the files lack it."""
        return self.columns([name])[name]

    def columns(self, names: Sequence[str]) -> pd.DataFrame:
        """Return several, in the same way."""
        return self.measured.reindex(columns=names)


def assemble(
    instrument: "Instrument", recordings: list[Recording], settings: InstrumentSettings
) -> Record:
    """Join the recordings of one serial number, and cut them to the half-open period asked for.

    The recordings give up their values, so that a year of spectra is never held twice.
    """
    serial = recordings[0].serial
    options = options_for(settings, instrument.name, serial)
    zone = zone_of(options.timezone)
    start, end = moment(settings.start, zone, "start"), moment(settings.end, zone, "end")
    if start and end and end <= start:
        raise InputError(f"end ({end}) must be after start ({start}); the end is left out.")
    stamps = timing.stamps_of(recordings, zone)
    steps = timing.steps_of(recordings, instrument.nominal_seconds)
    if options.step_seconds:
        steps[:] = options.step_seconds
    starts = stamps
    if (options.stamps or instrument.stamps) == "end":
        starts = stamps - pd.to_timedelta(steps.round(), unit="s").as_unit("us").to_numpy()
    order = np.argsort(starts.asi8, kind="stable")
    if start:
        order = order[starts[order] >= start]
    if end:
        order = order[starts[order] < end]

    bins = _bins(recordings, options)
    names = [*bins, *dict.fromkeys(n for each in _layouts(recordings) for n in _others(each))]
    values = _joined_values(recordings, names)
    owner = np.repeat(np.arange(len(recordings)), [len(each) for each in recordings])[order]
    compared = [row for row, name in enumerate(names) if instrument.is_species(name)]
    copies = find_copies(starts.asi8[order], owner, order, values, compared, bool(bins))
    kept = order[copies == ORIGINAL]
    if len(kept) < len(stamps) or (np.diff(kept) < 0).any():
        values = values.take(kept, axis=1)
    status = _joined_status(recordings)
    file_codes, files = pd.factorize(pd.Index([each.file for each in recordings]))
    source = SourceRows(
        stamps[order],
        copies,
        Status(status.codes[order], status.texts),
        pd.Categorical.from_codes(file_codes[owner], files),
        np.concatenate([each.lines for each in recordings])[order],
        recordings,
        order,
    )
    measured = pd.DataFrame(values.T, starts[kept], names, copy=False)
    kept_status = Status(status.codes[kept], status.texts)
    return Record(
        instrument,
        serial,
        settings,
        options,
        source,
        measured,
        steps[kept],
        kept_status,
        bins,
        start,
        end,
    )


def _layouts(recordings: Sequence[Recording]) -> list[Recording]:
    return list({tuple(each.names): each for each in recordings}.values())


def _others(recording: Recording) -> list[str]:
    return [name for name in recording.names if name not in recording.bins]


def _bins(
    recordings: Sequence[Recording], options: OneInstrument
) -> dict[str, tuple[float, float]]:
    every = {name: size for each in _layouts(recordings) for name, size in each.bins.items()}
    low, high = options.size_range or (0, np.inf)
    bins = {name: size for name, size in every.items() if low <= size[0] <= high}
    if every and not bins:
        sizes = sorted(diameter for diameter, _ in every.values())
        raise InputError(
            f"size_range: no bin lies from {low:g} to {high:g}. "
            f"The files have {sizes[0]:.3g} to {sizes[-1]:.3g}."
        )
    return dict(sorted(bins.items(), key=lambda item: item[1]))


def _joined_values(recordings: list[Recording], names: Sequence[str]) -> np.ndarray:
    row_of = {name: row for row, name in enumerate(names)}
    # The spare last row takes the bins that are not wanted.
    values = paged((len(names) + 1, sum(map(len, recordings))))
    filled = 0
    for place, each in enumerate(recordings):
        part = values[:, filled : filled + len(each)]
        part[:] = np.nan
        part[[row_of.get(name, -1) for name in each.names]] = each.values
        filled += len(each)
        if not each.verbatim:
            recordings[place] = replace(each, values=np.empty((0, 0)))
        elif list(each.names) == names:
            recordings[place] = replace(each, values=part[:-1])
    return values[:-1]


def _joined_status(recordings: Sequence[Recording]) -> Status:
    code_of: dict[str, int] = {}
    codes = [
        np.array([code_of.setdefault(text, len(code_of)) for text in each.status.texts], np.int32)[
            each.status.codes
        ]
        for each in recordings
    ]
    return Status(np.concatenate(codes), list(code_of))
