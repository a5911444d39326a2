"""Sort rows into batches, so that those which can repeat each other are in the same one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from aqlib.aqs.parameters import parameter
from aqlib.parallel import lumps
from aqlib.store.encoded import combinations
from aqlib.store.groups import Groups

# A pollutant group, a year and a state.
BatchKey = tuple[str, int, str]
# Each later stage spends as long on a batch, however small, as on some tens of thousands of rows.
LEAST_ROWS_IN_A_BATCH = 50_000


class Slice(NamedTuple):
    """Some of a block's rows that belong to one batch."""

    key: BatchKey
    rows: pa.Table
    owners: set[str]
    """The sites and parameters that may be in it."""


def split_into_batches(rows: pa.Table) -> Iterator[Slice]:
    """Cut a block into slices of one batch each, keeping the rows' order within a batch."""
    rows = rows.combine_chunks()
    series, distinct = combinations(rows["parameter_code"], rows["aqsid"])
    places = [(parameter(code).group, site[:2]) for code, site in distinct]
    owners: dict[tuple[str, str], set[str]] = defaultdict(set)
    for place, ids in zip(places, distinct, strict=True):
        owners[place].update(ids)
    names = sorted(owners)
    seconds = rows["datetime"].to_numpy().view(np.int64)
    first, last = (np.datetime64(int(edge), "s") for edge in (seconds.min(), seconds.max()))
    years = np.arange(first.astype("datetime64[Y]"), last.astype("datetime64[Y]") + 1)
    runs = Groups(series, seconds // 86_400)
    keys = np.array([names.index(place) for place in places]).take(series[runs.starts]) * len(years)
    new_years = years.astype("datetime64[s]").view(np.int64)
    keys += np.searchsorted(new_years, seconds[runs.starts], "right") - 1
    sizes = runs.sizes
    if len(Groups(keys)) > 4 * len(np.unique(keys)):
        # Batches take turns often, so gather their rows. The narrowest type gets a radix sort.
        narrow = runs.spread(keys.astype(np.min_scalar_type(keys.max())))
        rows, order = rows.take(narrow.argsort(kind="stable")), keys.argsort()
        keys, sizes = keys[order], sizes[order]
    slices, start = Groups(keys), 0
    for key, size in zip(keys[slices.starts], np.add.reduceat(sizes, slices.starts), strict=True):
        group, state = names[key // len(years)]
        year = years[key % len(years)].item().year
        yield Slice((group, year, state), rows.slice(start, size), owners[group, state])
        start += size


def join_small_states(slices: Iterable[tuple[BatchKey, int]]) -> dict[BatchKey, BatchKey]:
    """Return the batch that each one joins, given slices' sizes. A group's years are joined alike.

    >>> join_small_states([(("CO", 2024, "06"), 9), (("CO", 2025, "48"), 9)])
    {('CO', 2024, '06'): ('CO', 2024, '06'), ('CO', 2025, '48'): ('CO', 2025, '06')}
    """
    sizes: Counter[BatchKey] = Counter()
    for key, size in slices:
        sizes[key] += size
    fullest_year: dict[str, dict[str, int]] = defaultdict(dict)
    for (group, _, state), size in sizes.items():
        fullest_year[group][state] = max(size, fullest_year[group].get(state, 0))
    first_state = {
        (group, state): states[0]
        for group, rows in fullest_year.items()
        for states in lumps(sorted(rows), rows.__getitem__, LEAST_ROWS_IN_A_BATCH)
        for state in states
    }
    return {
        (group, year, state): (group, year, first_state[group, state])
        for group, year, state in sizes
    }
