"""A table of observations, in any order and units, as each monitor's whole steps."""

import itertools
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.air.frames import OBSERVATION_COLUMNS, checked_observations, meaning_of
from aqlib.air.ingest.durations import infer_durations
from aqlib.air.naaqs import events
from aqlib.air.naaqs.network import Network
from aqlib.air.naaqs.standards import AQI_ONLY_PM25, LEAD, OZONE, POLLUTANTS
from aqlib.aqs.codes import DAY, site_id
from aqlib.aqs.formats import UNSTATED_DURATION
from aqlib.aqs.parameters import parameter, parameter_code
from aqlib.aqs.units import conversion, unit_name
from aqlib.errors import InputError
from aqlib.store.encoded import constant
from aqlib.store.table import Rows

REQUIRED = OBSERVATION_COLUMNS
OPTIONAL = ["poc", "duration_minutes", "statistic", "n_values", "day_mean", "mdl", "method_code"]
OPTIONAL += ["qualifiers", "null_code", "is_regulatory"]
TEXT = ["aqsid", "parameter_code", "units", "statistic", "method_code", "qualifiers", "null_code"]

# What a row is. The rest are a day's value, by the `statistic` column.
UNUSED, HOUR, DAY_MEAN, MAX_1HR, MAX_8HR, MAX_8HR_2008 = range(6)
_DAILY = {"mean": DAY_MEAN, "max_1hr": MAX_1HR, "max_8hr": MAX_8HR, "max_8hr_2008": MAX_8HR_2008}
# Why rows count for the AQI but not for the standards. Those that do count have no reason.
BARS = ("", "preliminary", "parameter 88502", "excluded by EPA", "not a reference method")
# Ozone that EPA agrees would have been low counts toward completeness (Appendix U, 4(c)).
ASSUMED_LOW = "BG"
# Lifts 0.071 x 1000 = 70.99999 over the step that it stands for, also in single precision.
_NUDGE = 1 + 2e-7
_MICROSECONDS_PER_HOUR = 3_600_000_000


@dataclass(frozen=True)
class Readings:
    """One monitor's rows that have a value, in no order."""

    aqsid: str
    parameter_code: str
    poc: int
    bar: str
    hour: np.ndarray
    """Hours from 1970, in local standard time."""
    kind: np.ndarray
    steps: np.ndarray
    """Truncated whole steps, held as floats so that NaN can mark gaps later."""
    is_excluded: np.ndarray
    is_flagged: np.ndarray
    n_values: np.ndarray
    day_mean: np.ndarray
    mdl: np.ndarray

    def where(self, keep: np.ndarray) -> "Readings":
        """Return the rows where `keep` is true."""
        if keep.all():
            return self
        arrays = {field.name: getattr(self, field.name)[keep] for field in fields(self)[4:]}
        return replace(self, **arrays)


def whole_steps(values: np.ndarray, steps_per_unit: np.ndarray | float) -> np.ndarray:
    """Truncate values to their reporting step, as written in decimals."""
    return np.trunc(values * (np.float64(_NUDGE) * steps_per_unit))


def by_site(
    observations: Rows, network: Network, excluded: events.Events
) -> Iterator[list[Readings]]:
    """Yield the readings of the monitors that share a site, a parameter and a bar."""
    columns = _Columns(observations)
    for _, monitors in itertools.groupby(columns.monitors(), key=lambda monitor: monitor[:2]):
        parts = [
            part for monitor in monitors for part in _read(columns, *monitor, network, excluded)
        ]
        for bar in BARS:
            if alike := [part for part in parts if part.bar == bar]:
                yield alike


class _Columns:
    """The columns as arrays, with text as codes into its few distinct values."""

    def __init__(self, observations: Rows) -> None:
        self.rows = _as_arrow(observations)
        self._filled = {
            n for n in self.rows.column_names if self.rows[n].null_count < len(self.rows)
        }
        self._meanings: dict[tuple[Any, ...], np.ndarray] = {}
        self._numbers: dict[str, np.ndarray] = {}
        self._codes: dict[str, tuple[np.ndarray, list[Any]]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._filled

    def numbers(self, name: str, at: Any, default: float = np.nan) -> np.ndarray:
        if name not in self:
            return np.full(at.stop - at.start if isinstance(at, slice) else len(at), default)
        if name not in self._numbers:
            column = self.rows[name]
            if not pa.types.is_primitive(column.type):
                try:
                    column = column.cast(pa.float64())
                except pa.ArrowException as error:
                    raise InputError(f"The column {name!r} must hold numbers: {error}") from None
            if column.null_count:
                column = column.cast(pa.float64()).fill_null(float(default))
            self._numbers[name] = column.to_numpy()
        return self._numbers[name][at]

    def codes(self, name: str) -> tuple[np.ndarray, list[Any]]:
        """Return each row's place in the list of distinct values, whose last is None."""
        if name not in self._codes:
            column = pc.dictionary_encode(self.rows[name]).combine_chunks()
            labels = [*column.dictionary.to_pylist(), None]
            indices = column.indices.cast(pa.int32()).fill_null(len(labels) - 1)
            self._codes[name] = indices.to_numpy(), labels
        return self._codes[name]

    def decoded(self, name: str, at: Any, meaning: Callable[..., Any], *context: Any) -> np.ndarray:
        """Translate a text column, once per distinct value."""
        if name not in self:
            return np.array(meaning(None, *context))
        codes, labels = self.codes(name)
        if (name, meaning, context) not in self._meanings:
            meanings = [meaning(label, *context) for label in labels]
            self._meanings[name, meaning, context] = np.array(meanings)
        return self._meanings[name, meaning, context].take(codes[at])

    def monitors(self) -> Iterator[tuple[str, str, int, Any]]:
        """Yield each criteria monitor's site, parameter, POC and rows, in that order."""
        if not len(self.rows):
            return
        key, names = np.zeros(len(self.rows), np.int64), []
        for name, meaning in (("aqsid", site_id), ("parameter_code", parameter_code)):
            codes, labels = self.codes(name)
            texts = [
                meaning_of(label, meaning, name, "observations") or "" for label in labels[:-1]
            ]
            distinct, ranks = np.unique(np.array(texts, str), return_inverse=True)
            key *= len(distinct)
            key += ranks.take(codes)
            names.append(distinct.tolist())
        pocs = self.numbers("poc", slice(0, len(key)), default=1).astype(np.int64, copy=False)
        if pocs.min() < 0:
            raise InputError("The column 'poc' must hold a monitor's number, such as 1.")
        n_pocs = int(pocs.max()) + 1
        key *= n_pocs
        key += pocs
        for value, at in _groups(key):
            pair, poc = divmod(value, n_pocs)
            site, parameter = divmod(pair, len(names[1]))
            if names[1][parameter] in POLLUTANTS:
                yield names[0][site], names[1][parameter], poc, at


def _groups(key: np.ndarray) -> Iterator[tuple[int, Any]]:
    """Yield each key and its rows. Runs of one key move as a whole, so sorted rows cost little."""
    starts = np.flatnonzero(np.r_[True, key[1:] != key[:-1]])
    lengths = np.diff(starts, append=len(key))
    ranks, distinct = pd.factorize(key[starts], sort=True)
    order = ranks.astype(np.min_scalar_type(len(distinct))).argsort(kind="stable")
    for value, runs in zip(distinct, np.split(order, np.bincount(ranks).cumsum()), strict=False):
        first, length = starts[runs], lengths[runs]
        if len(runs) == 1:
            yield int(value), slice(first[0], first[0] + length[0])
        else:
            ends = length.cumsum()
            yield int(value), np.arange(ends[-1]) + np.repeat(first - (ends - length), length)


def _as_arrow(observations: Rows) -> pa.Table:
    if not isinstance(observations, pa.Table):
        frame = checked_observations(observations)
        frame = frame[[name for name in REQUIRED + OPTIONAL if name in frame]]
        mixed = {name: "str" for name in frame if frame[name].dtype == object and name in TEXT}
        try:
            observations = pa.Table.from_pandas(
                frame.astype(mixed), preserve_index=False, nthreads=1
            )
        except pa.ArrowException as error:
            raise InputError(f"The observations mix text and numbers: {error}") from None
    stamps = observations["datetime"].cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    return observations.set_column(observations.column_names.index("datetime"), "datetime", stamps)


def _read(
    columns: _Columns,
    aqsid: str,
    code: str,
    poc: int,
    at: Any,
    network: Network,
    excluded: events.Events,
) -> Iterator[Readings]:
    pollutant, site = POLLUTANTS[code], network.site(aqsid, code)
    where = f"Site {aqsid}, {pollutant.name}, POC {poc}"
    stamps = columns.numbers("datetime", at)
    hour = stamps // _MICROSECONDS_PER_HOUR
    kind = _kinds(columns, at, stamps, code)
    _check_hourly(stamps, hour, kind, where)
    scale = pollutant.steps_per_unit * _in_own_units(columns, at, code, where)
    steps = whole_steps(columns.numbers("value", at), scale)

    requested = columns.decoded("qualifiers", at, _has_any, events.REQUEST_CODES)
    is_excluded = excluded.covers(aqsid, code, poc, hour, np.where(kind == HOUR, 1, 24))
    is_excluded |= requested & excluded.grant_requests
    if pollutant is OZONE:
        is_low = columns.decoded("null_code", at, _has_any, (ASSUMED_LOW,)) & np.isnan(steps)
        steps[is_low], is_excluded[is_low] = 0, True
    is_flagged = columns.decoded("qualifiers", at, _has_any, events.EVENT_CODES)
    readings = Readings(
        *(aqsid, code, poc, "", hour, kind, steps, is_excluded),
        is_flagged=np.broadcast_to(is_flagged, hour.shape),
        n_values=columns.numbers("n_values", at),
        day_mean=columns.numbers("day_mean", at) * scale,
        mdl=columns.numbers("mdl", at) * scale,
    )

    bars = np.zeros(len(hour), np.int8)  # places in BARS
    if methods := site.non_reference_methods(poc):
        bars[columns.decoded("method_code", at, _is_method_in, frozenset(methods))] = 4
    bars[site.is_barred(poc, hour // 24)] = 3
    bars[code == AQI_ONLY_PM25] = 2
    bars[columns.numbers("is_regulatory", at, default=1) == 0] = 1
    is_used = np.isfinite(steps) & (kind != UNUSED)
    for bar in range(bars.min(), bars.max() + 1):
        if (keep := is_used & (bars == bar)).any():
            yield replace(readings.where(keep), bar=BARS[bar])


def _has_any(text: object, codes: Collection[str]) -> bool:
    return any(code in codes for code in str(text).replace(",", " ").split())


def _is_method_in(method: object, methods: Collection[str]) -> bool:
    return str(method).removesuffix(".0").zfill(3) in methods


def _daily_kind(statistic: str | None) -> int:
    return _DAILY.get(statistic or "mean", UNUSED)


def _factor(units: object, code: str) -> float:
    try:
        return conversion(code, unit_name(str(units or "").strip()))[1]
    except ValueError:
        return np.nan


def _kinds(columns: _Columns, at: Any, stamps: np.ndarray, code: str) -> np.ndarray:
    pollutant = POLLUTANTS[code]
    minutes = columns.numbers("duration_minutes", at, default=UNSTATED_DURATION)
    if (is_unstated := minutes == UNSTATED_DURATION).any():
        is_sample = pollutant.units == "ug/m3" and (pollutant is LEAD or _are_samples(stamps, code))
        minutes = np.where(is_unstated, np.where(is_sample, DAY, 60), minutes)
    daily = columns.decoded("statistic", at, _daily_kind)
    return np.where(minutes == DAY, daily, HOUR * ((minutes == 60) & (daily == DAY_MEAN)))


def _are_samples(stamps: np.ndarray, code: str) -> np.ndarray:
    """Tell which of a monitor's rows a file that stated no duration would take as 24 hours."""
    order = stamps.argsort(kind="stable")
    unstated = np.full(len(stamps), UNSTATED_DURATION)
    rows = pa.table({"duration_minutes": unstated, "parameter_code": constant(code, len(stamps))})
    minutes = np.empty_like(unstated)
    minutes[order] = infer_durations(rows, np.zeros_like(order), stamps[order] // 1_000_000)
    return np.asarray(minutes == DAY)


def _check_hourly(stamps: np.ndarray, hour: np.ndarray, kind: np.ndarray, where: str) -> None:
    if (stamps == hour * _MICROSECONDS_PER_HOUR).all():
        return
    if len(np.unique(stamps[kind == HOUR])) > len(np.unique(hour[kind == HOUR])):
        raise InputError(f"{where}: several times fall in one hour. Average them to hours first.")


def _in_own_units(columns: _Columns, at: Any, code: str, where: str) -> np.ndarray:
    """Return the factor that converts each row, having checked that the results can be real."""
    factors, values = columns.decoded("units", at, _factor, code), columns.numbers("value", at)
    measured = parameter(code)
    if (np.isnan(factors) & ~np.isnan(values)).any():
        raise InputError(f"{where}: some units are missing or unknown. Use {measured.units}.")
    values, (lowest, highest) = values * factors, measured.possible
    if (is_impossible := (values < lowest) | (values > highest)).any():
        raise InputError(
            f"{where}: {values[is_impossible][0]:g} {measured.units} cannot be real. Check the "
            "units, and give missing values as NaN."
        )
    if 0 < np.fmax.reduce(values) < measured.least_peak and len(values) >= 24:
        raise InputError(f"{where}: the values are too low for their units. Check the units.")
    return factors
