"""Give a batch's unique rows their names and calendar columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from aqlib.air.ingest.combining import optional
from aqlib.air.tables.observations import POLLUTANT_OBSERVATIONS
from aqlib.aqs.parameters import PARAMETERS, parameter
from aqlib.geo.names import county_facts
from aqlib.store.encoded import combinations, from_codes
from aqlib.timeseries.frames import SEASONS

Facts = Mapping[tuple[str, str], Any]


def pollutant_name(code: str, facts: Facts) -> str:
    """Return our name for a parameter, or else the files'."""
    stated = None if code in PARAMETERS else facts.get((code, "pollutant_name"))
    return stated or parameter(code).name


def county_name(aqsid: str, facts: Facts) -> str | None:
    """Return the files' name for a site's county, or else the Census Bureau's."""
    known = county_facts("county").get(aqsid[:5]) if len(aqsid) == 9 else None
    return facts.get((aqsid, "county_name")) or known


def label(rows: pa.Table, facts: Facts) -> pa.Table:
    """Return the columns of pollutant_observations, not yet in its types."""
    site_of, sites = combinations(rows["aqsid"])
    code_of, codes = combinations(rows["parameter_code"])
    day, second = np.divmod(rows["datetime"].to_numpy().view(np.int64), 86_400)
    first, last = (day.min(), day.max()) if len(day) else (0, 0)
    months = (
        np.arange(first, last + 1).astype("datetime64[D]").astype("datetime64[M]").view(np.int64)
    )
    day -= first
    added = {
        "pollutant_name": from_codes(code_of, [pollutant_name(code, facts) for (code,) in codes]),
        "pollutant_group": from_codes(code_of, [parameter(code).group for (code,) in codes]),
        "site_name": from_codes(site_of, [facts.get((site, "site_name")) for (site,) in sites]),
        "county_name": from_codes(site_of, [county_name(site, facts) for (site,) in sites]),
        "year": (months // 12 + 1970).take(day),
        "month": (months % 12 + 1).take(day),
        "hour": second // 3600,
        "season": from_codes(((months + 1) % 12 // 3)[day], SEASONS),
    }
    columns = {
        name: added[name] if name in added else optional(rows, name)
        for name in POLLUTANT_OBSERVATIONS.names
    }
    return pa.table(columns)
