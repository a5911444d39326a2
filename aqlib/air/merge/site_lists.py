"""Lists of monitoring sites: a user's CSV or workbook, and EPA's aqs_sites."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, get_args

import numpy as np

from aqlib import io
from aqlib.aqs import codes
from aqlib.config.weather import SiteStatus
from aqlib.weather.places import is_on_earth

SITE_LIST, WORKBOOK, EPA = "site list", "workbook", "EPA"
COLUMNS: dict[str, list[str]] = {
    "aqsid": ["aqs_site_id", "aqs_code", "site_id", "aqs_site", "site"],
    "state_code": [],
    "county_code": [],
    "site_number": ["site_num"],
    "lat": ["latitude"],
    "lon": ["longitude", "long"],
    "site_name": ["local_site_name", "name"],
    "county_name": ["county"],
    "utc_offset_hours": ["gmt_offset"],
    "data_status": [],
    "co_located_with": [],
    "notes": [],
}
TEXTS = ("site_name", "county_name", "co_located_with", "notes")
# Tables of results also give sites and coordinates.
NOT_A_LIST = re.compile(r"^(date(local|time)?|dt|year)$|designvalue")
EPA_HEADINGS = {"datum", "siteestablisheddate", "firstyearofdata"}


def find_header(source: io.Source) -> io.Header | None:
    """Find a header with sites and their coordinates, but no results."""
    for ids in (["aqsid"], list(codes.SITE_PARTS)):
        if header := io.find_header(source, COLUMNS, [*ids, "lat", "lon"]):
            has_results = any(NOT_A_LIST.search(io.normalise(name)) for name in header.names)
            return None if has_results else header
    return None


def is_pairing_table(source: io.Source) -> bool:
    """Tell the original pipeline's table of pairs, which is recomputed and so never read."""
    columns: dict[str, list[str]] = {"wx_site": [], "distance_km": []}
    return io.find_header(source, columns, columns) is not None


def read(source: io.Source, header: io.Header) -> Iterator[dict[str, Any]]:
    """Yield what the list says of each site, leaving out what it does not say."""
    is_epa = "state_code" in header and EPA_HEADINGS & set(map(io.normalise, header.names))
    kind = EPA if is_epa else SITE_LIST if source.sheet is None else WORKBOOK
    is_preferred = source.sheet is None or io.normalise(source.sheet) == "missingsites"
    for cells in io.read_cells(source, header):
        lat, lon = cells.numbers("lat"), cells.numbers("lon")
        if not is_epa and (is_wrong := (np.abs(lat) > 90) | (np.abs(lon) > 180)).any():
            cause = "these are not degrees of latitude and longitude. Are the columns swapped?"
            raise cells.error(int(is_wrong.argmax()), None, cause)
        offsets = cells.numbers("utc_offset_hours")
        is_placed = is_on_earth(lat, lon)
        statuses = cells.decode("data_status", partial(codes.unless_missing, _status))
        columns = {
            "aqsid": codes.site_ids(cells, required=False).to_pylist(),
            "lat": _where(is_placed, lat),
            "lon": _where(is_placed, lon),
            "utc_offset_hours": _where(np.abs(offsets) <= 14, offsets),
            "data_status": statuses.to_pylist(),
        } | {name: cells.text(name).to_pylist() for name in TEXTS}
        for values in zip(*columns.values(), strict=True):
            said = {n: v for n, v in zip(columns, values, strict=True) if v is not None}
            if "aqsid" in said:
                yield said | {"kind": kind, "is_preferred": is_preferred}


def _status(cell: str) -> str:
    statuses = {io.normalise(status): status for status in get_args(SiteStatus)}
    if io.normalise(cell) not in statuses:
        raise ValueError(f"is not a status. Write one of: {', '.join(statuses.values())}.")
    return str(statuses[io.normalise(cell)])


def _where(is_known: np.ndarray, values: np.ndarray) -> list[float | None]:
    return [
        value if known else None for known, value in zip(is_known, values.tolist(), strict=True)
    ]
