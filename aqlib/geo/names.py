"""County names and time zones by FIPS code. Nothing here needs shapely."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

PACKAGED = Path(__file__).with_name("counties.parquet")
CREDIT = "County boundaries: US Census Bureau, 2016, simplified."


@cache
def _all_counties() -> pd.DataFrame:
    columns = ["fips", "county", "state", "state_code", "time_zone", "lat", "lon"]
    return pq.ParquetFile(PACKAGED).read(columns).to_pandas()


def counties() -> pd.DataFrame:
    """Return every county: fips, county, state, state_code, time_zone, and a lat and lon inside."""
    return _all_counties().copy()


@cache
def county_facts(column: str) -> Mapping[str, Any]:
    """Return one column of `counties` by FIPS code. This is far quicker to load."""
    rows = pq.ParquetFile(PACKAGED).read(["fips", column], use_threads=False)
    return dict(zip(rows["fips"].to_pylist(), rows[column].to_pylist(), strict=True))


def county_names(fips: Iterable[str], *, with_state: bool = True) -> dict[str, str]:
    """Return a name for each five-digit code. An unknown code is named by itself.

    >>> county_names(["48029", "99999"])
    {'48029': 'Bexar, TX', '99999': 'FIPS 99999'}
    """
    known = _all_counties()
    names = known["county"] + ", " + known["state_code"] if with_state else known["county"]
    by_code = dict(zip(known["fips"].tolist(), names.tolist(), strict=True))
    return {code: by_code.get(code, f"FIPS {code}") for code in fips}
