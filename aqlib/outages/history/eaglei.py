"""EAGLE-I's yearly files, as compact rows of county, quarter hour, customers out and served."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib import io
from aqlib.config.base import DateOrder
from aqlib.io.times import in_utc
from aqlib.outages import spans
from aqlib.parallel import map_batches

SLOT_SECONDS = 900
SLOTS_PER_DAY = 96
BLANK = -1
# The columns of an array of rows. A slot counts quarter hours since 1970.
FIPS, SLOT, OUT, TOTAL = range(4)
# Counties that share their code's first three digits are worked on together: about 50 at most.
GROUP = 100
# A feed that ran this often, and only ever on the hour, has lost its minutes or been thinned.
MIN_RUNS_TO_JUDGE = 8
MAX_CUSTOMERS = 200_000_000

FIPS_HEADINGS = ("fips_code", "county_fips", "geoid")
COLUMNS = {
    "fips": FIPS_HEADINGS,
    "run_start_time": ("time", "datetime", "timestamp", "ts"),
    "customers_out": ("sum",),
    "total_customers": (),
}
REQUIRED = ("fips", "run_start_time", "customers_out")
NOT_QUARTER_HOURS = (
    "its stamps are whole days or hours, but each reading must stand for a quarter hour. "
    "A spreadsheet may have cut them short: use the file as it was downloaded."
)


@dataclass(frozen=True)
class Selection:
    """The counties and slots to keep. `margin` more slots on each side give the edges context."""

    counties: Sequence[str] = ()
    first: int = 0
    end: int = 2**30
    margin: int = 0

    def has(self, fips: np.ndarray) -> np.ndarray:
        """Tell which numeric codes are chosen, by themselves or by their state."""
        chosen = np.full(100_000, not self.counties)
        for code in self.counties:
            width = 1000 if len(code) == 2 else 1
            chosen[int(code) * width : (int(code) + 1) * width] = True
        return chosen.take(fips)


@dataclass
class Tally:
    """What reading one file has shown so far."""

    rows: Counter[str] = field(default_factory=Counter)
    runs: Counter[int] = field(default_factory=Counter)
    """Rows per slot, whichever county they are for."""
    counties: set[int] = field(default_factory=set)


def slot_of(day: dt.date) -> int:
    """Return the slot at which a UTC day begins."""
    return (day - dt.date(1970, 1, 1)).days * SLOTS_PER_DAY


def times_of(slots: np.ndarray) -> np.ndarray:
    """Return the UTC start of each slot."""
    return (slots * np.int64(SLOT_SECONDS * 1_000_000)).view("datetime64[us]")


def nearest_slots(ticks: np.ndarray, per_second: int = 1) -> np.ndarray:
    """Return the slot nearest to each count of seconds since 1970, or of parts of a second."""
    return (ticks + SLOT_SECONDS // 2 * per_second) // (SLOT_SECONDS * per_second)


def readings_header(source: io.Source) -> io.Header | None:
    """Find the header of any year. A file with only part of one is refused, not passed over."""
    header = io.find_header(source, COLUMNS, REQUIRED)
    if header is None:
        for telling in ("run_start_time", "customers_out"):
            if io.find_header(source, {telling: ()}, [telling]):
                raise source.error(
                    f"it has {telling}, but outage readings need all of fips_code, run_start_time "
                    "and customers_out (or sum). Add the missing column, or move the file away."
                )
    return header


def counts(cells: io.Cells, name: str) -> np.ndarray:
    """Return a column of customers, with BLANK for none."""
    values = cells.numbers(name, whole=True)
    values[np.isnan(values)] = BLANK
    is_wrong = (values < BLANK) | (values > MAX_CUSTOMERS) | (values != np.rint(values))
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise cells.error(
            row, name, f"{values[row]:g} is not a count of customers. Correct it or leave it empty."
        )
    return values


def county_codes(cells: io.Cells) -> np.ndarray:
    """Return the FIPS codes as numbers, with BLANK for none."""
    codes = cells.codes("fips", 5)
    numbers = np.append(codes.dictionary.cast("int64").to_numpy(), BLANK)
    return numbers.take(codes.indices.fill_null(-1).to_numpy())


class _KnownCounties:
    """Every block of a file has much the same counties, so each spelling is decoded only once."""

    def __init__(self) -> None:
        self._spellings, self._codes = pa.array([], pa.string()), np.empty(0, np.int64)

    def codes(self, cells: io.Cells) -> np.ndarray:
        written, which = cells.distinct("fips")
        spellings = written.columns["fips"]
        if (is_new := ~np.asarray(pc.is_in(spellings, self._spellings))).any():
            self._codes = np.append(self._codes, county_codes(written.filter(is_new)))
            self._spellings = pa.concat_arrays([self._spellings, spellings.filter(is_new)])
        return self._codes.take(pc.index_in(spellings, self._spellings).to_numpy()).take(which)


def read_rows(
    source: io.Source,
    selection: Selection,
    date_order: DateOrder | None,
    tally: Tally,
) -> Iterator[np.ndarray]:
    """Yield the selected rows in the file's order, and account for all of them in `tally`."""
    header = readings_header(source)
    assert header is not None
    counties = _KnownCounties()
    for cells in io.read_cells(
        source, header, date_order=date_order, date_order_setting="outages.date_order"
    ):
        rows = np.empty((len(cells), 4), np.int32)
        rows[:, FIPS] = fips = counties.codes(cells)
        # A run's stamp is repeated for each of its counties, so times are judged once per stamp.
        written, which = cells.distinct("run_start_time")
        stamps = _utc_stamps(written)
        rows[:, OUT] = counts(cells, "customers_out")
        rows[:, TOTAL] = counts(cells, "total_customers") if "total_customers" in cells else BLANK
        is_placed = (fips != BLANK) & ~np.isnat(stamps).take(which)
        if not is_placed.all():
            rows, fips, which = rows[is_placed], fips[is_placed], which[is_placed]
        tally.rows.update(rows_read=len(cells), rows_rejected=len(cells) - len(rows))
        if not len(rows):
            continue
        seconds, n_rows = stamps.view(np.int64), np.bincount(which, minlength=len(stamps))
        slots = nearest_slots(seconds)
        rows[:, SLOT] = slots.astype(np.int32).take(which)
        ran, run_of = np.unique(slots[n_rows > 0], return_inverse=True)
        per_run = np.bincount(run_of, n_rows[n_rows > 0]).astype(int)
        tally.runs.update(dict(zip(ran.tolist(), per_run.tolist(), strict=True)))
        if not (ran % SLOTS_PER_DAY).any():
            _refuse_bare_dates(rows, source)
        is_chosen = selection.has(fips)
        beyond = np.maximum(selection.first - slots, slots + 1 - selection.end)
        n_selected = np.count_nonzero(is_chosen & (beyond <= 0).take(which))
        tally.rows.update(
            rows_not_selected=len(rows) - int(n_selected),
            rows_off_grid=int(n_rows[slots * SLOT_SECONDS != seconds].sum()),
        )
        is_kept = is_chosen & (beyond <= selection.margin).take(which)
        if not is_kept.all():
            rows, fips = rows[is_kept], fips[is_kept]
        tally.counties.update(np.flatnonzero(np.bincount(fips)).tolist())
        yield rows
    if len(tally.runs) >= MIN_RUNS_TO_JUDGE and not any(slot % 4 for slot in tally.runs):
        raise source.error(NOT_QUARTER_HOURS)


def by_group(blocks: Iterator[np.ndarray], at_once: int) -> Iterator[tuple[int, np.ndarray]]:
    """Deal rows out to their group of counties, `at_once` of them at a time."""

    def lots() -> Iterator[list[np.ndarray]]:
        held: list[np.ndarray] = []
        for block in blocks:
            held.append(block)
            if sum(map(len, held)) >= at_once:
                yield held
                held = []
        if held:
            yield held

    def deal(lot: list[np.ndarray]) -> list[tuple[int, np.ndarray]]:
        rows = np.concatenate(lot)
        lot.clear()
        return list(split(rows, rows[:, FIPS] // GROUP))

    for dealt in map_batches(deal, lots()):
        yield from dealt


def split(rows: np.ndarray, labels: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each label, from 0 to 65,535, with its rows."""
    # NumPy sorts 16-bit integers by radix, several times faster than wider ones.
    labels = labels.astype(np.uint16)
    ordered, sizes = rows.take(labels.argsort(kind="stable"), axis=0), np.bincount(labels)
    ends = sizes.cumsum()
    for label in np.flatnonzero(sizes):
        yield int(label), ordered[ends[label] - sizes[label] : ends[label]]


def _refuse_bare_dates(rows: np.ndarray, source: io.Source) -> None:
    """Stamps without their times show as counties that have several counts at one midnight."""
    versions = np.unique(rows[:, [FIPS, SLOT, OUT]], axis=0)
    if len(versions) > 2 * len(np.unique(versions[:, :2], axis=0)):
        raise source.error(NOT_QUARTER_HOURS)


def _utc_stamps(cells: io.Cells) -> np.ndarray:
    stamps = utc_stamps(cells, "run_start_time")
    if (is_wild := spans.is_implausible(stamps)).any():
        row = int(is_wild.argmax())
        raise cells.error(row, "run_start_time", f"{stamps[row]} {spans.IMPLAUSIBLE}")
    return stamps


def utc_stamps(cells: io.Cells, name: str) -> np.ndarray:
    """Return stamps in UTC, which they are unless they state an offset."""
    return in_utc(cells.times(name), cells.utc_offsets(name))
