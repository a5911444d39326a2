"""What reading in memory and reading into a workspace share: files in, county timelines out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from aqlib import io
from aqlib.config.outages import OutageSettings
from aqlib.errors import InputError
from aqlib.outages.history import eaglei
from aqlib.outages.history.customers import customers_header
from aqlib.outages.history.timeline import Columns, Runs, Timelines, build_timelines
from aqlib.report.html import listing
from aqlib.store.encoded import from_codes
from aqlib.store.table import Table

READINGS, CUSTOMERS, NOTES, UNKNOWN = "readings", "customers", "EAGLE-I notes", "not recognised"
# Counties times slots in one set of timelines: a year of any group, in under 100 MB.
MOST_PLACES = 2_000_000


@dataclass(frozen=True)
class Feed:
    """What every county is read against."""

    runs: Runs
    customers: Mapping[int, int]
    prefer_rows: bool
    max_silence_days: int

    def timelines(self, rows: np.ndarray, also: Sequence[int] = ()) -> Iterator[Timelines]:
        """Yield the timelines of the rows' counties, and of those in `also`, a few at a time."""
        fips = rows[:, eaglei.FIPS]
        counties = np.union1d(np.flatnonzero(np.bincount(fips)), np.array(also, np.intp))
        at_once = max(MOST_PLACES // len(self.runs.ran), 1)
        lots = {0: rows}
        if len(counties) > at_once:
            lot_of = counties.searchsorted(np.arange(counties[-1] + 1)) // at_once
            lots = dict(eaglei.split(rows, lot_of.take(fips)))
        silence = self.max_silence_days * eaglei.SLOTS_PER_DAY
        for number, first in enumerate(range(0, len(counties), at_once)):
            lot, own = counties[first : first + at_once], lots.get(number, rows[:0])
            customers = np.array([self.customers.get(code, np.nan) for code in lot.tolist()], float)
            yield build_timelines(lot, own, self.runs, customers, self.prefer_rows, silence)


def kinds_of(sources: Sequence[io.Source]) -> list[str]:
    """Tell what each file is. Having no readings among them is an error."""
    kinds = [_kind(source) for source in sources]
    if READINGS not in kinds:
        raise InputError(
            f"{listing(source.name for source in sources) or 'The folder'}: no outage readings. "
            "An EAGLE-I file has the columns fips_code, run_start_time and customers_out (or sum)."
        )
    return kinds


def selection_of(settings: OutageSettings) -> eaglei.Selection:
    """Return the counties and window that the settings choose."""
    whole = eaglei.Selection()
    return eaglei.Selection(
        settings.county_fips,
        eaglei.slot_of(settings.start_date) if settings.start_date else whole.first,
        eaglei.slot_of(settings.end_date) if settings.end_date else whole.end,
        (settings.max_silence_days + 1) * eaglei.SLOTS_PER_DAY,
    )


def as_table(
    table: Table,
    lines: Timelines,
    columns: Columns,
    as_text: Callable[[np.ndarray, Sequence[str]], pa.Array] = from_codes,
) -> pa.Table:
    """Return columns that were worked out from `lines` as rows of `table`, yet to be conformed."""
    if not columns:
        return table.schema.empty_table()
    fips = as_text(columns["county"], [f"{code:05}" for code in lines.counties.tolist()])
    arrays = {name: _arrow(columns[name]) for name in table.names[1:]}
    return pa.table({"fips": fips} | arrays)


def joined(table: Table, parts: Iterable[pa.Table]) -> pa.Table:
    """Return several sets of a table's rows as one."""
    return pa.concat_tables([part for part in parts if len(part)] or [table.schema.empty_table()])


def _arrow(values: np.ndarray) -> pa.Array:
    has_blanks = values.dtype.kind == "i" and values.min(initial=0) == eaglei.BLANK
    return pa.array(values, mask=values == eaglei.BLANK if has_blanks else None)


def _kind(source: io.Source) -> str:
    if eaglei.readings_header(source):
        return READINGS
    if customers_header(source):
        return CUSTOMERS
    is_notes = io.find_header(source, {"max_covered": ()}, ["max_covered"])
    return NOTES if is_notes else UNKNOWN
