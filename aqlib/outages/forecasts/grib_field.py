"""One GRIB2 field, decoded by ecCodes. Only a helper process imports this: damage can abort it."""

from functools import partial
from typing import Any

import eccodes
import numpy as np

from aqlib.io import limits
from aqlib.outages.forecasts.cells import KELVIN, MAX_LEAD, Wanted
from aqlib.outages.forecasts.grib import Field, Slice

GFS_PROCESSES = (81, 96)
MAX_GRID_POINTS = 30_000_000
MISSING = 1e30

# The wanted points of the last grid. Working them out costs more than decoding a field.
_last_grid: dict[tuple[str, Wanted], tuple[np.ndarray, np.ndarray, np.ndarray]] = {}


def decode(message: bytes, name: str, wanted: Wanted | None) -> Field | None:
    """Return a field's slice, with lat, lon and its values if they are wanted.

    None means that it covers another period than the study uses. Damage raises ValueError.
    """
    try:
        handle = eccodes.codes_new_from_message(message)
        try:
            eccodes.codes_set(handle, "stepUnits", "h")
            first, last = (eccodes.codes_get_long(handle, key) for key in ("startStep", "endStep"))
            # Precipitation comes both per bucket and as the run's total; the bucket fits a block.
            if last - first != (6 if name == "precip_mm" else 0):
                return None
            where = _slice(handle, last)
            if not (wanted and wanted.has_time(np.array([where.init_time]), np.array([last]))[0]):
                return where, {}
            kept, lat, lon = _points(handle, where.grid, wanted)
            return where, {"lat": lat, "lon": lon, name: _values(handle, name)[kept]}
        finally:
            eccodes.codes_release(handle)
    except Exception as error:
        raise ValueError(f"a message cannot be decoded: {error}") from None


def _slice(handle: Any, lead_hours: int) -> Slice:
    get = partial(eccodes.codes_get, handle)
    if get("gridType") != "regular_ll":
        raise ValueError(f"its grid is {get('gridType')}, not one of latitudes and longitudes")
    if not get("Ni") * get("Nj") == get("numberOfDataPoints") <= MAX_GRID_POINTS:
        raise ValueError(f"its grid is damaged, or has over {MAX_GRID_POINTS:,} points")
    degrees, process = get("iDirectionIncrementInDegrees"), get("generatingProcessIdentifier")
    is_gfs = get("centre") == "kwbc" and process in GFS_PROCESSES
    model = "GFS" if is_gfs else f"{get('centre')} model {process}"
    start = "{:04}-{:02}-{:02}T{:02}".format(*map(get, ("year", "month", "day", "hour")))
    if not (limits.FIRST_YEAR <= get("year") <= limits.LAST_YEAR and 0 <= lead_hours <= MAX_LEAD):
        raise ValueError(f"its run is {start} and its lead {lead_hours} h")
    is_member = eccodes.codes_is_defined(handle, "perturbationNumber")
    return Slice(
        source=f"{model} {degrees:g}°",
        init_time=np.datetime64(start, "s"),
        lead_hours=lead_hours,
        member=str(get("perturbationNumber")) if is_member else "",
        cell_degrees=degrees,
        grid=get("md5GridSection"),
        n_points=get("numberOfDataPoints"),
    )


def _points(handle: Any, grid: str, wanted: Wanted) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if (grid, wanted) not in _last_grid:
        lat, lon = (eccodes.codes_get_array(handle, key) for key in ("latitudes", "longitudes"))
        if np.abs(lat).max() > 90:
            raise ValueError("its grid is damaged")
        kept = np.flatnonzero(wanted.has_place(lat, lon))
        _last_grid.clear()
        _last_grid[grid, wanted] = kept, lat[kept], lon[kept]
    return _last_grid[grid, wanted]


def _values(handle: Any, name: str) -> np.ndarray:
    n_points = eccodes.codes_get(handle, "numberOfDataPoints")
    # ecCodes sets memory aside by these counts before it looks at the data.
    for key in ("numberOfValues", "numberOfGroupsOfDataValues"):
        if eccodes.codes_is_defined(handle, key) and eccodes.codes_get(handle, key) > n_points:
            raise ValueError("its values do not fit its grid")
    if eccodes.codes_get_size(handle, "values") != n_points:
        raise ValueError("its values do not fit its grid")
    eccodes.codes_set(handle, "missingValue", MISSING)
    values = eccodes.codes_get_values(handle)
    values[values == MISSING] = np.nan
    return values - KELVIN if name.endswith("_c") else values
