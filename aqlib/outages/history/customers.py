"""How many customers each county has, from MCC.csv or the user's own counts."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import pandas as pd

from aqlib import io
from aqlib.errors import InputError
from aqlib.io.numbers import padded_code
from aqlib.outages.history import eaglei
from aqlib.report.html import listing

COLUMNS = {"fips": eaglei.FIPS_HEADINGS, "customers": ("total_customers", "mcc")}
Customers: TypeAlias = io.Paths | Mapping[Any, float] | pd.Series | pd.DataFrame


def customers_header(source: io.Source) -> io.Header | None:
    """Find the header of a file of customer counts."""
    return io.find_header(source, COLUMNS, COLUMNS)


def read_customers(sources: Iterable[io.Source]) -> dict[int, int]:
    """Return customers by numeric FIPS code. A zero or blank count is no count."""
    found: dict[int, int] = {}
    for source in sources:
        header = customers_header(source)
        assert header is not None
        has_counts = False
        for cells in io.read_cells(source, header):
            pairs = zip(eaglei.county_codes(cells), eaglei.counts(cells, "customers"), strict=True)
            for row, (fips, count) in enumerate(pairs):
                if fips < 0 or count <= 0:
                    continue
                has_counts = True
                if found.setdefault(int(fips), int(count)) != count:
                    cause = f"county {fips:05} also has the count {found[fips]:,}. Keep one."
                    raise cells.error(row, "customers", cause)
        if not has_counts:
            raise source.error("no county has a count of customers. Export it again.")
    return found


def given_customers(customers: Customers) -> dict[int, int]:
    """Return counts from a file, a mapping by FIPS code or a table like MCC.csv."""
    if isinstance(customers, pd.DataFrame):
        names = {io.normalise(str(name)): name for name in customers}
        picked = [
            [names[key] for key in map(io.normalise, (ours, *others)) if key in names]
            for ours, others in COLUMNS.items()
        ]
        if not all(picked):
            raise InputError("The table of customers needs the columns fips and customers.")
        customers = customers.set_index(picked[0][0])[picked[1][0]]
    if not isinstance(customers, Mapping | pd.Series):
        sources = io.discover(customers)
        if not (tables := list(filter(customers_header, sources))):
            files = listing(source.name for source in sources) or "The folder"
            raise InputError(f"{files}: it lacks the columns County_FIPS and Customers of MCC.csv.")
        return read_customers(tables)
    try:
        return {
            int(padded_code(str(fips), 5) or ""): int(count)
            for fips, count in customers.items()
            if pd.notna(count) and float(count) > 0 and "total" not in str(fips).lower()
        }
    except (TypeError, ValueError):
        raise InputError("customers must map five-digit county codes to counts.") from None
