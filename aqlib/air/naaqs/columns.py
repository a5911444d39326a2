"""A table of observations as arrays, and where each monitor's rows are in it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.air.frames import OBSERVATION_COLUMNS, checked_observations, meaning_of
from aqlib.air.naaqs.standards import POLLUTANTS
from aqlib.aqs.codes import site_id
from aqlib.aqs.parameters import parameter_code
from aqlib.errors import InputError
from aqlib.store.table import Rows

NAMES = [*OBSERVATION_COLUMNS, "poc", "duration_minutes", "statistic", "n_values", "day_mean"]
NAMES += ["mdl", "method_code", "qualifiers", "null_code", "is_regulatory"]
TEXT = ["aqsid", "parameter_code", "units", "statistic", "method_code", "qualifiers", "null_code"]
Positions = slice | np.ndarray


class MonitorRows(NamedTuple):
    """One monitor, and its runs of neighbouring rows."""

    parameter_code: str
    aqsid: str
    poc: int
    starts: np.ndarray
    lengths: np.ndarray
    n_rows: int


def positions(monitors: list[MonitorRows]) -> Positions:
    """Return the rows of some monitors, one monitor after the other."""
    starts = np.concatenate([monitor.starts for monitor in monitors])
    lengths = np.concatenate([monitor.lengths for monitor in monitors])
    ends = lengths.cumsum()
    shifts = starts - (ends - lengths)
    if (shifts == shifts[0]).all():
        return slice(starts[0], starts[0] + ends[-1])
    return np.asarray(np.arange(ends[-1]) + np.repeat(shifts, lengths))


class Columns:
    """The columns by name. One that is absent, or means the same in every row, gives a scalar."""

    def __init__(self, observations: Rows) -> None:
        self._rows = _as_arrow(observations)
        self._filled = {
            name
            for name, values in zip(self._rows.column_names, self._rows.columns, strict=True)
            if values.null_count < len(values)
        }
        self._meanings: dict[tuple[Any, ...], np.ndarray] = {}
        self._numbers: dict[str, np.ndarray] = {}
        self._codes: dict[str, tuple[np.ndarray, list[Any]]] = {}

    def numbers(self, name: str, at: Positions, default: float = np.nan) -> np.ndarray:
        """Return some rows of a column of numbers, with `default` for a missing one."""
        if name not in self._filled:
            return np.array(default)
        if name not in self._numbers:
            column = self._rows[name]
            if not pa.types.is_primitive(column.type):
                try:
                    column = column.cast(pa.float64())
                except pa.ArrowException as error:
                    raise InputError(f"The column {name!r} must hold numbers: {error}") from None
            if column.null_count:
                column = column.cast(pa.float64()).fill_null(float(default))
            self._numbers[name] = column.to_numpy()
        return self._numbers[name][at]

    def decoded(
        self, name: str, at: Positions, meaning: Callable[..., Any], *context: Any
    ) -> np.ndarray:
        """Translate some rows of a text column, once per distinct value."""
        if name not in self._filled:
            return np.array(meaning(None, *context))
        codes, labels = self._encoded(name)
        if (name, meaning, context) not in self._meanings:
            meanings = np.array([meaning(label, *context) for label in labels])
            is_one = (meanings == meanings[0]).all()
            self._meanings[name, meaning, context] = np.array(meanings[0]) if is_one else meanings
        meanings = self._meanings[name, meaning, context]
        return meanings.take(codes[at]) if meanings.ndim else meanings

    def monitors(self) -> Iterator[MonitorRows]:
        """Yield the criteria monitors, by parameter, site and POC."""
        if not (n_rows := len(self._rows)):
            return
        pocs = np.broadcast_to(self.numbers("poc", slice(None), default=1), n_rows)
        (parameters, _), (sites, _) = self._encoded("parameter_code"), self._encoded("aqsid")
        # Only the first row of each run is looked at, so sorted rows cost little.
        is_start = np.ones(n_rows, bool)
        is_start[1:] = (sites[1:] != sites[:-1]) | (parameters[1:] != parameters[:-1])
        is_start[1:] |= pocs[1:] != pocs[:-1]
        starts = np.flatnonzero(is_start)
        lengths, pocs = np.diff(starts, append=n_rows), pocs[starts]
        if not ((pocs >= 0) & (pocs <= 999) & (pocs % 1 == 0)).all():
            raise InputError("The column 'poc' must hold a monitor's number, such as 1.")
        parameter_of, codes = self._ranked("parameter_code", starts, parameter_code)
        site_of, ids = self._ranked("aqsid", starts, site_id)
        keys = (parameter_of * len(ids) + site_of) * 1000 + pocs.astype(int)
        ranks, distinct = pd.factorize(keys, sort=True)
        order = ranks.astype(np.min_scalar_type(len(distinct))).argsort(kind="stable")
        starts, lengths, end = starts[order], lengths[order], 0
        for key, n_runs in zip(distinct.tolist(), np.bincount(ranks).tolist(), strict=True):
            runs, end = slice(end, end + n_runs), end + n_runs
            code, site = divmod(key // 1000, len(ids))
            if codes[code] in POLLUTANTS:
                own = starts[runs], lengths[runs], int(lengths[runs].sum())
                yield MonitorRows(codes[code], ids[site], key % 1000, *own)

    def _encoded(self, name: str) -> tuple[np.ndarray, list[Any]]:
        """Return each row's place in the list of distinct values."""
        if name not in self._codes:
            column = pc.dictionary_encode(self._rows[name]).combine_chunks()
            labels, indices = column.dictionary.to_pylist(), column.indices
            if indices.null_count:
                indices = indices.cast(pa.int32()).fill_null(len(labels))
                labels.append(None)
            self._codes[name] = indices.to_numpy(), labels
        return self._codes[name]

    def _ranked(
        self, name: str, at: np.ndarray, meaning: Callable[[str], str]
    ) -> tuple[np.ndarray, list[str]]:
        codes, labels = self._encoded(name)
        texts = [meaning_of(label, meaning, name, "observations") for label in labels]
        if None in texts:
            raise InputError(f"Some observations have no {name}. Fill it in or drop them.")
        distinct, ranks = np.unique(np.array(texts, str), return_inverse=True)
        return ranks.take(codes[at]), distinct.tolist()


def _as_arrow(observations: Rows) -> pa.Table:
    if not isinstance(observations, pa.Table):
        frame = checked_observations(observations)
        frame = frame[[name for name in NAMES if name in frame]]
        mixed = {name: "str" for name in frame if frame[name].dtype == object and name in TEXT}
        try:
            observations = pa.Table.from_pandas(
                frame.astype(mixed), preserve_index=False, nthreads=1
            )
        except pa.ArrowException as error:
            raise InputError(f"The observations mix text and numbers: {error}") from None
    stamps = observations["datetime"].cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    return observations.set_column(observations.column_names.index("datetime"), "datetime", stamps)
