"""A caller's DataFrame of readings, handed out a group of counties at a time and never copied."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from aqlib.errors import InputError
from aqlib.io.numbers import padded_code
from aqlib.outages import spans
from aqlib.outages.history import eaglei
from aqlib.outages.history.timeline import Runs
from aqlib.parallel import map_batches
from aqlib.report.html import listing
from aqlib.store.groups import Groups

COUNTS = {"customers_out": eaglei.OUT, "total_customers": eaglei.TOTAL}
ROWS_PER_SCAN = 250_000


@dataclass(frozen=True)
class Given:
    """Readings in which each county's rows lie together, in the order of their codes."""

    rows: pd.DataFrame
    """time as plain UTC stamps, and the counts."""
    counties: np.ndarray
    edges: np.ndarray
    """The row at which each county starts, and then the number of rows."""

    @classmethod
    def of(cls, readings: pd.DataFrame) -> "Given":
        """Check the readings, and order them if they are not."""
        if missing := [name for name in ("fips", "time", "customers_out") if name not in readings]:
            raise InputError(f"The readings lack {listing(missing)}. Make them with outages.read.")
        with _explained():
            codes, sizes = _stretches(readings["fips"])
            times = readings["time"]
            if not pd.api.types.is_datetime64_any_dtype(times):
                times = pd.to_datetime(times, utc=True, format="ISO8601")
        counts = {name: readings[name].array for name in COUNTS if name in readings}
        stamps = times.to_numpy(f"datetime64[{times.dt.unit}]")
        rows = pd.DataFrame({"time": stamps} | counts, copy=False)
        if (codes[1:] < codes[:-1]).any():
            rows = rows.take(np.repeat(codes, sizes).argsort(kind="stable"))
        n_rows = np.bincount(codes, sizes).astype(np.int64)
        counties = np.flatnonzero(n_rows)
        return cls(rows, counties, np.append(0, n_rows[counties].cumsum()))

    def runs(self) -> Runs:
        """Take the feed to have run at the times of the readings."""
        times = self.rows["time"].to_numpy()
        parts = np.array_split(times, len(times) // ROWS_PER_SCAN + 1)
        slots = _distinct(np.concatenate(list(map_batches(_distinct_slots, parts))))
        return Runs.covering(slots, len(self.counties))

    def groups(self) -> Iterator[Callable[[], np.ndarray]]:
        """Yield for each group a function that gives its rows as files give them."""
        groups = Groups(self.counties // eaglei.GROUP)
        for first, end in zip(groups.starts, groups.starts + groups.sizes, strict=True):
            counties, edges = self.counties[first:end], self.edges[first : end + 1]
            rows = self.rows.iloc[edges[0] : edges[-1]]
            yield partial(_compact, rows, counties, edges)

    def counties_without_customers(self) -> list[int]:
        """Return the counties of which no row states a total."""
        if "total_customers" not in self.rows or not len(self.counties):
            return list(self.counties)
        with _explained():
            is_stated = self.rows["total_customers"].gt(0)
        has_total = np.logical_or.reduceat(
            is_stated.to_numpy(bool, na_value=False), self.edges[:-1]
        )
        return list(self.counties[~has_total])


def _stretches(fips: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the numeric code and the length of each stretch of rows that share a county."""
    is_start = np.ones(len(fips), bool)
    is_start[1:] = pd.Series(fips.array[1:] != fips.array[:-1]).to_numpy(bool, na_value=True)
    places, written = pd.factorize(fips.array[is_start], use_na_sentinel=False)
    codes = [None if pd.isna(code) else padded_code(str(code).strip(), 5) for code in written]
    if None in codes:
        raise ValueError("a county code is missing")
    sizes = np.diff(np.flatnonzero(is_start), append=len(fips))
    return np.array(codes, np.int32).take(places), sizes


def _slots(times: np.ndarray) -> np.ndarray:
    per_second = int(np.datetime64(1, "s").astype(times.dtype).astype(np.int64))
    return eaglei.nearest_slots(times.view(np.int64), per_second)


def _distinct_slots(times: np.ndarray) -> np.ndarray:
    ticks = times.view(np.int64)  # NaT is the lowest.
    ends = np.array([ticks.min(), ticks.max()]).view(times.dtype).astype("datetime64[s]")
    if np.isnat(ends).any():
        raise InputError("Each reading needs a time, and one is missing.")
    spans.check_span(ends, 0, "The reading")
    return _distinct(_slots(times))


def _distinct(slots: np.ndarray) -> np.ndarray:
    first = slots.min()
    return np.asarray(np.flatnonzero(np.bincount(slots - first)) + first)


def _compact(readings: pd.DataFrame, counties: np.ndarray, edges: np.ndarray) -> np.ndarray:
    rows = np.full((len(readings), 4), eaglei.BLANK, np.int32, order="F")
    rows[:, eaglei.FIPS] = counties.astype(np.int32).repeat(np.diff(edges))
    rows[:, eaglei.SLOT] = _slots(readings["time"].to_numpy())
    with _explained():
        for name in COUNTS.keys() & set(readings):
            cells = readings[name]
            if not pd.api.types.is_signed_integer_dtype(cells):
                cells = pd.Series(cells.to_numpy(float, na_value=np.nan).round())
            values = cells.fillna(eaglei.BLANK).to_numpy()
            if values.max() > eaglei.MAX_CUSTOMERS:
                raise ValueError(f"{values.max():g} is not a count of customers")
            np.maximum(values, eaglei.BLANK, out=rows[:, COUNTS[name]], casting="unsafe")
    return rows


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        cause = str(error).partition(" You might")[0]  # pandas goes on to offer its own options.
        raise InputError(f"Each reading needs a county code, a time and counts: {cause}") from None
