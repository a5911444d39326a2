"""One county's outages at every quarter hour, with what is known of each and why."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aqlib.outages import spans
from aqlib.outages.history.eaglei import BLANK, OUT, SLOT, TOTAL, times_of

SLOTS_PER_BLOCK = 24
SLOT_MINUTES = 15
NO_ROW = -2
# A dropout falls from at least this many customers to under a tenth of them, and is back to half
# within two hours. Dropouts reported in EAGLE-I last 15 to 105 minutes.
DROPOUT_MIN_CUSTOMERS = 1000
DROPOUT_DEPTH = 0.1
DROPOUT_RECOVERY = 0.5
DROPOUT_MAX_SLOTS = 8


@dataclass(frozen=True)
class Runs:
    """At which slots the feed ran, over whole 6-hour blocks from the slot `first`."""

    first: int
    ran: np.ndarray

    @classmethod
    def covering(cls, slots: np.ndarray, n_counties: int) -> "Runs":
        """Return the runs at `slots`, which are sorted and distinct, and at least one."""
        spans.check_span(times_of(slots), n_counties, "The reading")
        first = int(slots.min()) // SLOTS_PER_BLOCK * SLOTS_PER_BLOCK
        end = (int(slots.max()) // SLOTS_PER_BLOCK + 1) * SLOTS_PER_BLOCK
        ran = np.zeros(end - first, bool)
        ran[slots - first] = True
        return cls(first, ran)

    @cached_property
    def n_before(self) -> np.ndarray:
        """How many runs come before each slot, and then how many there are."""
        return np.concatenate([[0], self.ran.cumsum()])


@dataclass(frozen=True)
class Timeline:
    """Arrays with an element per slot from `first`."""

    first: int
    reported: np.ndarray
    """The count in the files, BLANK or NO_ROW."""
    out: np.ndarray
    """Customers out where known, zero for a calm absent county, and otherwise NaN."""
    total: np.ndarray
    ran: np.ndarray
    is_silent: np.ndarray
    is_dropout: np.ndarray

    @cached_property
    def ratio(self) -> np.ndarray:
        """The share of customers out, where known."""
        return self.out / self.total

    @cached_property
    def is_known(self) -> np.ndarray:
        """Where `out` has a value."""
        return ~np.isnan(self.out)

    @cached_property
    def as_reported(self) -> np.ndarray:
        """The counts to sum into customer-hours, dropouts included."""
        return np.maximum(self.reported, 0)

    def between(self, first: int, end: int) -> "Timeline":
        """Return the part from slot `first` up to slot `end`."""
        first = max(first, self.first)
        part = slice(first - self.first, max(end - self.first, 0))
        arrays = ("reported", "out", "total", "ran", "is_silent", "is_dropout")
        return replace(self, first=first, **{name: getattr(self, name)[part] for name in arrays})


def build_timeline(
    rows: np.ndarray, runs: Runs, customers: float, prefer_rows: bool, max_silence_slots: int
) -> Timeline:
    """Lay one county's rows, in any order, on the runs. Repeats of a slot keep the largest."""
    places = (rows[:, SLOT] - runs.first).astype(np.intp)
    reported = np.full(len(runs.ran), NO_ROW, np.int64)
    np.maximum.at(reported, places, rows[:, OUT].astype(np.int64))
    is_silent = _silences(np.flatnonzero(reported > BLANK), runs, max_silence_slots)
    out = np.maximum(reported, 0).astype(float)
    out[is_silent | ~runs.ran | (reported == BLANK)] = np.nan
    is_dropout = _dropouts(out)
    out[is_dropout] = np.nan
    total = np.broadcast_to(np.float64(customers), len(out))
    if (prefer_rows or np.isnan(customers)) and (rows[:, TOTAL] > 0).any():
        total = _stated_totals(places, rows[:, TOTAL], len(out))
    return Timeline(runs.first, reported, out, total, runs.ran, is_silent, is_dropout)


def readings(line: Timeline) -> Mapping[str, np.ndarray]:
    """Return the county's rows of outage_readings, with BLANK for a missing count."""
    places = np.flatnonzero(line.reported > NO_ROW)
    out, total = line.reported.take(places), line.total[places]
    return {
        "time": times_of(places + line.first),
        "customers_out": out,
        "total_customers": np.fmax(total, BLANK).astype(np.int64),
        "is_dropout": line.is_dropout.take(places),
        "exceeds_total": out > total,
    }


def blocks(line: Timeline, min_samples: int) -> Mapping[str, np.ndarray]:
    """Return the county's rows of outage_blocks. The block [T - 6 h, T) is labelled T."""
    starts = np.arange(0, len(line.out), SLOTS_PER_BLOCK)

    def count(is_true: np.ndarray) -> np.ndarray:
        return np.add.reduceat(is_true.view(np.uint8), starts, dtype=np.uint8)

    n_samples, max_ratio = count(line.is_known), np.fmax.reduceat(line.ratio, starts)
    sums = np.add.reduceat(np.fmax(line.ratio, 0), starts)
    return {
        "valid_time": times_of(starts + line.first + SLOTS_PER_BLOCK),
        "max_ratio": max_ratio,
        "mean_ratio": np.where(np.isnan(max_ratio), np.nan, sums / np.maximum(n_samples, 1)),
        "max_customers_out": np.fmax.reduceat(line.out, starts),
        "n_rows": count(line.reported > NO_ROW),
        "n_samples": n_samples,
        "passes_qc": n_samples >= min_samples,
        "is_reporting": count(line.is_silent) < SLOTS_PER_BLOCK,
    }


def quality(line: Timeline) -> dict[str, int]:
    """Count the county's quarter hours of each kind."""
    is_absent = line.ran & (line.reported == NO_ROW)
    kinds = {
        "n_readings": line.reported > NO_ROW,
        "n_blank": line.reported == BLANK,
        "n_zero": line.reported == 0,
        "n_absent": is_absent & line.is_known,
        "n_silent": is_absent & line.is_silent,
        "n_dropouts": line.is_dropout,
        "n_over_total": line.reported > line.total,
    }
    return {name: int(np.count_nonzero(is_kind)) for name, is_kind in kinds.items()}


def _silences(heard: np.ndarray, runs: Runs, longest: int) -> np.ndarray:
    """Mark the stretches in which a county misses too many runs for it to be calm weather."""
    is_silent = np.full(len(runs.ran), not len(heard))
    edges = np.concatenate([[-1], heard, [len(runs.ran)]])
    for gap in np.flatnonzero(np.diff(edges) > longest):
        first, end = edges[gap] + 1, edges[gap + 1]
        is_silent[first:end] |= runs.n_before[end] - runs.n_before[first] > longest
    return is_silent


def _dropouts(out: np.ndarray) -> np.ndarray:
    """Mark V-shaped dips, whether the county reads low in them or is absent."""
    is_dropout = np.zeros(len(out), bool)
    high = np.flatnonzero(out[:-1] >= DROPOUT_MIN_CUSTOMERS)
    falls = high[~(out[high + 1] >= DROPOUT_DEPTH * out[high])]
    if len(falls):
        ahead = np.minimum(falls[:, None] + np.arange(1, DROPOUT_MAX_SLOTS + 2), len(out) - 1)
        shares = out[ahead] / out[falls, None]
        back = (shares >= DROPOUT_DEPTH).argmax(axis=1)
        has_recovered = shares[np.arange(len(falls)), back] >= DROPOUT_RECOVERY
        is_in_dip = np.arange(DROPOUT_MAX_SLOTS + 1) < (back * has_recovered)[:, None]
        is_dropout[ahead[is_in_dip & ~np.isnan(shares)]] = True
    return is_dropout


def _stated_totals(places: np.ndarray, totals: np.ndarray, n_slots: int) -> np.ndarray:
    """Carry each stated total forward, and the first one back."""
    if totals.min() == totals.max():
        return np.broadcast_to(np.float64(totals[0]), n_slots)
    stated = np.zeros(n_slots, np.int32)
    np.maximum.at(stated, places, totals)
    at = np.flatnonzero(stated)
    return np.repeat(stated[at].astype(float), np.diff(at[1:], prepend=0, append=n_slots))
