"""A table of observations, in any order and units, as each monitor's whole steps."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, fields, replace

import numpy as np

from aqlib.air.ingest.durations import infer_durations
from aqlib.air.naaqs import events
from aqlib.air.naaqs.columns import Columns, MonitorRows, positions
from aqlib.air.naaqs.network import NO_POC, Network, Site
from aqlib.air.naaqs.standards import AQI_ONLY_PM25, LEAD, OZONE, POLLUTANTS
from aqlib.aqs.codes import DAY
from aqlib.aqs.formats import UNSTATED_DURATION
from aqlib.aqs.parameters import parameter
from aqlib.aqs.units import conversion, unit_name
from aqlib.errors import InputError
from aqlib.store.encoded import constant
from aqlib.store.table import Rows

# What a row is. The rest are a day's value, by the `statistic` column.
UNUSED, HOUR, DAY_MEAN, MAX_1HR, MAX_8HR, MAX_8HR_2008 = range(6)
_DAILY = {"mean": DAY_MEAN, "max_1hr": MAX_1HR, "max_8hr": MAX_8HR, "max_8hr_2008": MAX_8HR_2008}
# Why rows count for the AQI but not for the standards. Those that do count have no reason.
BARS = ("", "preliminary", "parameter 88502", "excluded by EPA", "not a reference method")
_, _PRELIMINARY, _AQI_ONLY, _EXCLUDED, _NOT_REFERENCE = range(len(BARS))
# Ozone that EPA agrees would have been low counts toward completeness (Appendix U, 4(c)).
ASSUMED_LOW = "BG"
# Enough that NumPy's cost per call is lost in the work, and little enough for a processor's cache.
ROWS_AT_ONCE, SITES_AT_ONCE = 100_000, 256
# Lifts 0.071 x 1000 = 70.99999 over the step that it stands for, also in single precision.
_NUDGE = 1 + 2e-7
_MICROSECONDS_PER_HOUR = 3_600_000_000


@dataclass(frozen=True)
class Timeline:
    """Sites laid end to end on one axis of days, so that one pass serves them all.

    Site n's days are moved on by n spans. A span has an empty day at each end.
    """

    parameter_code: str
    sites: list[tuple[str, str]]
    """Each one's id and bar."""
    listed: list[Site]
    first_day: int
    span: int

    def site_of(self, days: np.ndarray) -> np.ndarray:
        """Return the number of the site that each day on the axis belongs to."""
        return (days - self.first_day) // self.span

    def primary(self, days: np.ndarray) -> np.ndarray:
        """Return each day's primary POC, or NO_POC where none is stated."""
        pocs, sites = np.full(len(days), NO_POC), self.site_of(days)
        for number, site in enumerate(self.listed):
            if site.monitors:
                pocs[sites == number] = site.primary(days[sites == number] - number * self.span)
        return pocs

    def split(self, rows: np.ndarray) -> list[np.ndarray]:
        """Return each site's part of some days in order, at their own dates."""
        sites = self.site_of(rows["day"])
        rows["day"] -= sites * self.span
        cuts = np.searchsorted(sites, np.arange(len(self.sites) + 1)).tolist()
        return [rows[start:end] for start, end in itertools.pairwise(cuts)]


@dataclass(frozen=True)
class Readings:
    """The rows that have a value, in no order, of one monitor at each site of a timeline."""

    timeline: Timeline
    pocs: np.ndarray
    """By site."""
    hour: np.ndarray
    """Hours from 1970 in local standard time, as the timeline moves them."""
    kind: np.ndarray
    steps: np.ndarray
    """Truncated whole steps, held as floats so that NaN can mark gaps later."""
    is_excluded: np.ndarray
    is_flagged: np.ndarray
    n_values: np.ndarray
    day_mean: np.ndarray
    mdl: np.ndarray

    def poc_on(self, days: np.ndarray) -> np.ndarray:
        """Return the POC of the monitor that each day belongs to."""
        return self.pocs.take(self.timeline.site_of(days))

    def where(self, keep: np.ndarray) -> "Readings":
        """Return the rows where `keep` is true."""
        if keep.all():
            return self
        kept, changes = np.flatnonzero(keep), {}
        for field in fields(self)[2:]:
            values = getattr(self, field.name)
            is_constant = values.strides == (0,)
            changes[field.name] = values[: len(kept)] if is_constant else values.take(kept)
        return replace(self, **changes)


def whole_steps(values: np.ndarray, steps_per_unit: np.ndarray | float) -> np.ndarray:
    """Truncate values to their reporting step, as written in decimals."""
    return np.trunc(values * (np.float64(_NUDGE) * steps_per_unit))


def by_timeline(
    observations: Rows, network: Network, excluded: events.Events, most_sites: int = SITES_AT_ONCE
) -> Iterator[list[Readings]]:
    """Yield sites that have as many monitors of a parameter: the lowest POCs, the next, and so on.

    Rows with different bars count as different sites.
    """
    columns = Columns(observations)
    for monitors in _batches(columns.monitors(), most_sites):
        yield from _Batch(columns, monitors, network).laid_out(excluded, most_sites)


def _batches(monitors: Iterable[MonitorRows], most_sites: int) -> Iterator[list[MonitorRows]]:
    for _, alike in itertools.groupby(monitors, lambda monitor: monitor.parameter_code):
        batch: list[MonitorRows] = []
        for _, of_site in itertools.groupby(alike, lambda monitor: monitor.aqsid):
            if len(batch) >= most_sites or sum(each.n_rows for each in batch) >= ROWS_AT_ONCE:
                yield batch
                batch = []
            batch += of_site
        yield batch


class _Batch:
    """The rows of some sites' monitors of one parameter, one monitor after the other."""

    def __init__(self, columns: Columns, monitors: list[MonitorRows], network: Network) -> None:
        self.columns, self.monitors, self.at = columns, monitors, positions(monitors)
        self.code = monitors[0].parameter_code
        self.pollutant = POLLUTANTS[self.code]
        self.sites = {each.aqsid: network.site(each.aqsid, self.code) for each in monitors}
        self.sizes = [monitor.n_rows for monitor in monitors]
        self.edges = [0, *itertools.accumulate(self.sizes)]
        self.stamps = columns.numbers("datetime", self.at)
        self.hour = self.stamps // _MICROSECONDS_PER_HOUR

    def laid_out(self, excluded: events.Events, most_sites: int) -> Iterator[list[Readings]]:
        kind = self._kinds()
        self._check_hourly(kind)
        values = self._for_each_row(self.columns.numbers("value", self.at))
        scale = self.pollutant.steps_per_unit * self._factors(values)
        steps, is_excluded = whole_steps(values, scale), self._excluded(excluded, kind)
        if self.pollutant is OZONE:
            is_low = self.columns.decoded("null_code", self.at, _has_any, (ASSUMED_LOW,))
            if is_low.any():
                is_low = is_low & np.isnan(steps)
                steps[is_low], is_excluded[is_low] = 0, True
        others = [
            self.columns.decoded("qualifiers", self.at, _has_any, events.EVENT_CODES),
            self.columns.numbers("n_values", self.at),
            self.columns.numbers("day_mean", self.at) * scale,
            self.columns.numbers("mdl", self.at) * scale,
        ]
        arrays = [kind, steps, is_excluded, *map(self._for_each_row, others)]
        # The last number of a monitor's tracks stands for its rows that are not used.
        n_tracks = len(BARS) + 1
        tracks = np.repeat(np.arange(0, len(self.monitors) * n_tracks, n_tracks), self.sizes)
        tracks += np.where(np.isfinite(steps) & (kind != UNUSED), self._bars(), np.int8(len(BARS)))
        tracks_of_site = defaultdict(list)
        for track in np.flatnonzero(np.bincount(tracks)).tolist():
            if (bar := track % n_tracks) < len(BARS):
                tracks_of_site[self.monitors[track // n_tracks].aqsid, BARS[bar]].append(track)
        alike = defaultdict(list)
        for number, (site, own) in enumerate(tracks_of_site.items()):
            alike[len(own), number // most_sites].append(site)

        first_day = int(self.hour.min()) // 24 - 1
        span = int(self.hour.max()) // 24 + 2 - first_day
        for sites in alike.values():
            listed = [self.sites[aqsid] for aqsid, _ in sites]
            timeline, layers = Timeline(self.code, sites, listed, first_day, span), []
            for layer in zip(*(tracks_of_site[site] for site in sites), strict=True):
                shifts = np.full(len(self.monitors) * n_tracks, -1)
                shifts[list(layer)] = 24 * span * np.arange(len(sites))
                shifts = shifts.take(tracks)
                pocs = np.array([self.monitors[track // n_tracks].poc for track in layer])
                readings = Readings(timeline, pocs, self.hour + shifts, *arrays)
                layers.append(readings.where(shifts >= 0))
            yield layers

    def _for_each_row(self, values: np.ndarray) -> np.ndarray:
        return np.broadcast_to(values, self.hour.shape)

    def _each_monitor(self) -> Iterator[tuple[MonitorRows, slice]]:
        own = itertools.starmap(slice, itertools.pairwise(self.edges))
        return zip(self.monitors, own, strict=True)

    def _error(self, row: int | np.integer, cause: str) -> InputError:
        monitor = self.monitors[np.searchsorted(self.edges, row, "right") - 1]
        whose = f"Site {monitor.aqsid}, {self.pollutant.name}, POC {monitor.poc}"
        return InputError(f"{whose}: {cause}")

    def _kinds(self) -> np.ndarray:
        minutes = self.columns.numbers("duration_minutes", self.at, default=UNSTATED_DURATION)
        if (is_unstated := minutes == UNSTATED_DURATION).any():
            minutes = np.where(is_unstated, np.where(self._are_samples(), DAY, 60), minutes)
        daily = self.columns.decoded("statistic", self.at, _daily_kind).astype(np.int8)
        is_hour = (minutes == 60) & (daily == DAY_MEAN)
        return self._for_each_row((minutes == DAY) * daily + is_hour * np.int8(HOUR))

    def _are_samples(self) -> np.ndarray | bool:
        """Tell which rows last 24 hours if nothing says so, by the rule for files."""
        if self.pollutant is LEAD or self.pollutant.units != "ug/m3":
            return self.pollutant is LEAD
        monitors = np.repeat(np.arange(len(self.sizes)), self.sizes)
        order = np.lexsort([self.stamps, monitors])
        minutes = np.full(len(order), UNSTATED_DURATION)
        seconds = self.stamps[order] // 1_000_000
        minutes[order] = infer_durations(
            minutes, monitors, seconds, lambda positions: constant(self.code, len(positions))
        )
        return np.asarray(minutes == DAY)

    def _check_hourly(self, kind: np.ndarray) -> None:
        if (self.stamps == self.hour * _MICROSECONDS_PER_HOUR).all():
            return
        for _, own in self._each_monitor():
            stamps = np.unique(self.stamps[own][kind[own] == HOUR])
            if not np.diff(stamps // _MICROSECONDS_PER_HOUR).all():
                cause = "several times fall in one hour. Average them to hours first."
                raise self._error(own.start, cause)

    def _factors(self, values: np.ndarray) -> np.ndarray:
        """Return what converts each row, having checked that the results can be real."""
        factors = self.columns.decoded("units", self.at, _factor, self.code)
        measured = parameter(self.code)
        if np.isnan(factors).any() and (is_bare := np.isnan(factors) & ~np.isnan(values)).any():
            cause = f"some units are missing or unknown. Use {measured.units}."
            raise self._error(is_bare.argmax(), cause)
        values, (lowest, highest) = values * factors, measured.possible
        if (is_impossible := (values < lowest) | (values > highest)).any():
            raise self._error(
                is_impossible.argmax(),
                f"{values[is_impossible][0]:g} {measured.units} cannot be real. Check the units, "
                "and give missing values as NaN.",
            )
        peaks = np.fmax.reduceat(values, self.edges[:-1])
        is_low = (peaks > 0) & (peaks < measured.least_peak) & (np.array(self.sizes) >= 24)
        if is_low.any():
            cause = "the values are too low for their units. Check the units."
            raise self._error(self.edges[is_low.argmax()], cause)
        return factors

    def _excluded(self, excluded: events.Events, kind: np.ndarray) -> np.ndarray:
        is_excluded = np.zeros(len(kind), bool)
        if excluded.grant_requests:
            requests = events.REQUEST_CODES
            is_excluded |= self.columns.decoded("qualifiers", self.at, _has_any, requests)
        for (code, aqsid, poc, *_), own in self._each_monitor():
            if aqsid in excluded.periods:
                lengths = np.where(kind[own] == HOUR, 1, 24)
                is_excluded[own] |= excluded.covers(aqsid, code, poc, self.hour[own], lengths)
        return is_excluded

    def _bars(self) -> np.ndarray:
        """Return each row's place in BARS. Of several that apply, the first there holds."""
        bars = np.zeros(len(self.hour), np.int8)
        for monitor, own in self._each_monitor():
            if (site := self.sites[monitor.aqsid]).monitors:
                if methods := frozenset(site.non_reference_methods(monitor.poc)):
                    at = positions([monitor])
                    is_other = self.columns.decoded("method_code", at, _is_method_in, methods)
                    bars[own][is_other] = _NOT_REFERENCE
                bars[own][site.is_barred(monitor.poc, self.hour[own] // 24)] = _EXCLUDED
        bars[self.code == AQI_ONLY_PM25] = _AQI_ONLY
        bars[np.logical_not(self.columns.numbers("is_regulatory", self.at, 1))] = _PRELIMINARY
        return bars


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
