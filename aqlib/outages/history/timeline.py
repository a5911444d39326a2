"""Counties' outages at every quarter hour, with what is known of each and why."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aqlib.outages import spans
from aqlib.outages.history.eaglei import BLANK, FIPS, OUT, SLOT, TOTAL, times_of
from aqlib.store.groups import Groups

SLOTS_PER_BLOCK = 24
SLOT_MINUTES = 15
NO_ROW = -2
# A dropout falls from at least this many customers to under a tenth of them, and is back to half
# within two hours. Dropouts reported in EAGLE-I last 15 to 105 minutes.
DROPOUT_MIN_CUSTOMERS = 1000
DROPOUT_DEPTH = 0.1
DROPOUT_RECOVERY = 0.5
DROPOUT_MAX_SLOTS = 8

# Rows of a table. In place of fips, "county" holds positions in `Timelines.counties`.
Columns = Mapping[str, np.ndarray]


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
class Timelines:
    """Grids of counties by slots. A place is a position in a flattened grid.

    Most places have no reading, so the arithmetic is done on those that have one.
    """

    counties: np.ndarray
    runs: Runs
    reported: np.ndarray
    """The count in the files, BLANK or NO_ROW."""
    is_known: np.ndarray
    """A calm county that is absent from a run is known to have nobody out."""
    is_silent: np.ndarray
    is_dropout: np.ndarray
    places: np.ndarray
    """Those that have a reading, in order."""
    counts: np.ndarray
    """Each reading's count, or BLANK."""
    totals: np.ndarray
    """Customers served, or NaN. Each holds from its place in `totals_from` until the next."""
    totals_from: np.ndarray

    @property
    def n_slots(self) -> int:
        """How many places a county has."""
        return len(self.runs.ran)

    @cached_property
    def edges(self) -> np.ndarray:
        """Each county's first place, and then the number of places."""
        return np.arange(len(self.counties) + 1) * self.n_slots

    @cached_property
    def out(self) -> np.ndarray:
        """Each reading's count if it is known, and otherwise zero."""
        return np.asarray(self.counts * self.is_known.take(self.places))

    @cached_property
    def total(self) -> np.ndarray:
        """Each reading's customers served."""
        return self.total_at(self.places)

    @cached_property
    def ratio(self) -> np.ndarray:
        """`out` as a share of `total`."""
        return np.asarray(self.out / self.total)

    @cached_property
    def _sums_before(self) -> np.ndarray:
        sums = np.zeros(len(self.counts) + 1, np.int64)
        np.maximum(self.counts, 0, out=sums[1:])
        return sums.cumsum(out=sums)

    def customer_hours(self, first: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Sum the readings from number `first` up to number `end`, dropouts included."""
        return np.asarray((self._sums_before[end] - self._sums_before[first]) * (SLOT_MINUTES / 60))

    def total_at(self, places: np.ndarray) -> np.ndarray:
        """Return the customers served at some places, which are in order."""
        starts = places.searchsorted(self.totals_from)
        return self.totals.repeat(np.diff(starts, append=len(places)))

    def county_at(self, places: np.ndarray) -> np.ndarray:
        """Return the position of the county at some places, which are in order."""
        sizes = np.diff(places.searchsorted(self.edges))
        return np.arange(len(sizes), dtype=np.int32).repeat(sizes)

    def times_at(self, places: np.ndarray, later_by: int = 0) -> np.ndarray:
        """Return when some places, which are in order, start; or that many slots later."""
        sizes = np.diff(places.searchsorted(self.edges))
        slots = (self.runs.first + later_by - self.edges[:-1]).repeat(sizes)
        return times_of(np.add(slots, places, out=slots))

    def between(self, first: int, end: int) -> "Timelines":
        """Return the part from slot `first` up to slot `end`."""
        part = slice(max(first - self.runs.first, 0), max(end - self.runs.first, 0))
        ran = self.runs.ran[part]
        if len(ran) == self.n_slots:
            return self
        grids = (self.reported, self.is_known, self.is_silent, self.is_dropout)
        reported, is_known, is_silent, is_dropout = (grid[:, part].copy() for grid in grids)
        county, slot = np.divmod(self.totals_from, self.n_slots)
        return Timelines(
            self.counties,
            Runs(self.runs.first + part.start, ran),
            reported,
            is_known,
            is_silent,
            is_dropout,
            *_readings(reported),
            self.totals,
            county * len(ran) + (slot - part.start).clip(0, len(ran)),
        )


def build_timelines(
    counties: np.ndarray,
    rows: np.ndarray,
    runs: Runs,
    customers: np.ndarray,
    prefer_rows: bool,
    max_silence_slots: int,
) -> Timelines:
    """Lay the rows of sorted counties, in any order, on the runs. Repeats keep the largest."""
    reported = np.full((len(counties), len(runs.ran)), NO_ROW, np.int32)
    positions = np.zeros(counties[-1] + 1, np.intp)
    positions[counties] = np.arange(len(counties))
    county = positions.take(rows[:, FIPS])
    given = county * len(runs.ran)
    given += rows[:, SLOT] - runs.first
    np.maximum.at(reported.ravel(), given, rows[:, OUT])
    places, counts = _readings(reported)
    blanks = places[counts == BLANK]
    heard = places[counts > BLANK] if len(blanks) else places
    is_silent = _silences(heard, len(counties), runs, max_silence_slots)
    is_known = runs.ran > is_silent
    is_known.put(blanks, False)
    dropouts = _dropouts(reported, is_known, places[counts >= DROPOUT_MIN_CUSTOMERS])
    is_dropout = np.zeros(reported.shape, bool)
    is_dropout.put(dropouts, True)
    is_known.put(dropouts, False)
    totals = _totals(county, given, rows[:, TOTAL], len(runs.ran), customers, prefer_rows)
    grids = (reported, is_known, is_silent, is_dropout)
    return Timelines(counties, runs, *grids, places, counts, *totals)


def _readings(reported: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places = np.flatnonzero(reported > NO_ROW)
    return places, reported.take(places)


def _silences(heard: np.ndarray, n_counties: int, runs: Runs, longest: int) -> np.ndarray:
    """Mark the stretches in which a county misses too many runs for it to be calm weather."""
    n_slots = len(runs.ran)
    is_silent = np.zeros((n_counties, n_slots), bool)
    starts = heard.searchsorted(np.arange(n_counties + 1) * n_slots)
    is_silent[starts[1:] == starts[:-1]] = True
    edges = np.concatenate([[-1], heard, [is_silent.size]])
    for gap in np.flatnonzero(np.diff(edges) > longest):
        start, stop = int(edges[gap]) + 1, int(edges[gap + 1])
        for county in range(start // n_slots, (stop - 1) // n_slots + 1):
            first, end = max(start - county * n_slots, 0), min(stop - county * n_slots, n_slots)
            is_silent[county, first:end] |= runs.n_before[end] - runs.n_before[first] > longest
    return is_silent


def _dropouts(reported: np.ndarray, is_known: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Find the places of V-shaped dips, whether the county reads low in them or is absent."""
    n_slots = reported.shape[1]

    def shares_ahead(places: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
        last = places // n_slots * n_slots + n_slots - 1
        ahead = np.minimum(places[:, None] + np.arange(1, n + 1), last[:, None])
        out = np.where(is_known.take(ahead), np.maximum(reported.take(ahead), 0), np.nan)
        return ahead, out / reported.take(places)[:, None]

    falls = high[~(shares_ahead(high, 1)[1][:, 0] >= DROPOUT_DEPTH)]
    ahead, shares = shares_ahead(falls, DROPOUT_MAX_SLOTS + 1)
    back = (shares >= DROPOUT_DEPTH).argmax(axis=1)
    has_recovered = shares[np.arange(len(falls)), back] >= DROPOUT_RECOVERY
    is_in_dip = np.arange(DROPOUT_MAX_SLOTS + 1) < (back * has_recovered)[:, None]
    return np.asarray(ahead[is_in_dip & ~np.isnan(shares)])


def _totals(
    county: np.ndarray,
    places: np.ndarray,
    stated: np.ndarray,
    n_slots: int,
    customers: np.ndarray,
    prefer_rows: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Carry each stated total forward, and the first one back. Return them and their places."""
    is_wanted = prefer_rows | np.isnan(customers)
    if not is_wanted.any():
        return customers, np.arange(len(customers)) * n_slots
    last = np.zeros(len(customers), np.int32)
    last[county] = stated
    if (last.take(county) == stated).all():
        totals, starts = last, np.arange(len(customers)) * n_slots
    else:
        grid = np.zeros((len(customers), n_slots), np.int32)
        np.maximum.at(grid.ravel(), places, stated)
        firsts = grid[np.arange(len(grid)), (grid > 0).argmax(axis=1)]
        grid[:, 0] = np.where(firsts > 0, firsts, BLANK)
        starts = np.flatnonzero(grid != 0)
        starts = starts[Groups(grid.take(starts), starts // n_slots).starts]
        totals = grid.take(starts)
    whose = starts // n_slots
    return np.where(is_wanted[whose] & (totals > 0), totals, customers[whose]), starts
