"""Step 01: from grid cells to each county's weather per run and lead."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from aqlib import geo, store
from aqlib.config.outages import OutageSettings
from aqlib.errors import InputError
from aqlib.outages import sql
from aqlib.outages.forecasts.cells import FIELDS, KEY

# Two copies of a wind may differ by this much, if one was rounded to whole m/s.
ROUNDING_M_S = 0.75

FEATURES = """
with by_cell as (
    select *,
        sqrt(u10 * u10 + v10 * v10) as ws10,
        sqrt(u925 * u925 + v925 * v925) as ws925,
        sqrt((u500 - u10) * (u500 - u10) + (v500 - v10) * (v500 - v10)) as shear,
        case when omega700 < 0 then -omega700 when omega700 >= 0 then 0 end as updraft,
        t700_c <= $hail_temp and precip_mm >= $hail_precip as is_hail
    from cells
), by_member as (
    select county, init_time, lead_hours, member, count(ws10) as n_cells,
        max(ws10) as ws10, max(ws925) as ws925, max(shear) as shear, max(updraft) as updraft,
        max(gust) as gust, min(t700_c) as t700_min, avg(t700_c) as t700_mean,
        avg(t850_c) as t850_mean, max(precip_mm) as precip_max, avg(precip_mm) as precip_mean,
        bool_or(is_hail) as is_hail
    from by_cell join pairs using (cell)
    group by all having count(by_cell.ws10) > 0
), by_run as (
    select county, init_time, lead_hours, max(n_cells) as n_cells, count(*) as n_members,
        avg(columns('^(ws.*|shear|updraft|gust|t\\d.*|precip.*)$')),
        avg(is_hail::int) >= 0.5 as hail_flag
    from by_member group by county, init_time, lead_hours
)
select fips, fips[:2] as state_fips, $source as source,
    make_timestamptz(epoch_us(ending.init_time) + ending.lead_hours * 3600000000) as valid_time,
    ending.* exclude (county) replace (
        greatest(ending.ws10, opening.ws10) as ws10,
        greatest(ending.ws925, opening.ws925) as ws925,
        greatest(ending.shear, opening.shear) as shear,
        greatest(ending.gust, opening.gust) as gust
    )
from by_run as ending
join codes using (county)
left join (from by_run where $both_edges) as opening
    on (opening.county, opening.init_time, opening.lead_hours + 6)
        = (ending.county, ending.init_time, ending.lead_hours)
where list_contains($leads, ending.lead_hours)
"""


@dataclass(frozen=True)
class Territory:
    """County shapes in a form that can key a cache and travel to a worker."""

    fips: tuple[str, ...]
    wkb: tuple[bytes, ...]

    @classmethod
    def of(cls, shapes: pd.Series) -> "Territory":
        return cls(tuple(shapes.index), tuple(shapely.to_wkb(shapes.to_numpy())))


def county_features(cells: pa.Table, territory: Territory, settings: OutageSettings) -> pa.Table:
    """Return forecast_features from whole runs of one source.

    Speeds are taken per member and cell before anything is averaged, and the hail flag's two
    conditions must hold in one cell, for at least half of the members.
    """
    source, degrees = cells["source"][0].as_py(), float(np.min(cells["cell_degrees"]))
    cells = _without_repeats(cells.select([*KEY, *FIELDS]))
    numbers, _ = pd.factorize(store.key_codes(cells, ["lat", "lon"]), sort=True)
    lat, lon = np.empty((2, numbers.max() + 1))
    lat[numbers], lon[numbers] = cells["lat"], cells["lon"]
    parameters = {
        "source": source,
        "hail_temp": settings.hail_temp_threshold,
        "hail_precip": settings.hail_precip_threshold,
        "both_edges": settings.wind_at_both_edges,
        "leads": list(settings.lead_hours),
    }
    return sql.run(
        FEATURES,
        parameters,
        cells=cells.append_column("cell", pa.array(numbers)),
        pairs=_pairs(territory, lat.tobytes(), lon.tobytes(), degrees, settings.spatial_buffer_m),
        codes=pa.table({"county": np.arange(len(territory.fips)), "fips": list(territory.fips)}),
    )


@lru_cache(maxsize=4)
def _pairs(
    territory: Territory, lat: bytes, lon: bytes, degrees: float, buffer_m: float
) -> pa.Table:
    """Match counties to cells, once for each grid."""
    shapes = pd.Series(shapely.from_wkb(territory.wkb))
    county, cell = geo.cells_near(
        shapes, np.frombuffer(lat), np.frombuffer(lon), (degrees, degrees), buffer_m
    )
    return pa.table({"county": county, "cell": cell})


def _without_repeats(cells: pa.Table) -> pa.Table:
    """Order the cells. Where files overlap, keep each field's first value."""
    codes = store.key_codes(cells, KEY)
    order = codes.argsort(kind="stable")
    cells = cells.take(order)
    if np.diff(codes[order]).all():
        return cells
    _refuse_unnamed_members(cells, np.diff(codes[order]) == 0)
    merged = cells.group_by(KEY, use_threads=False).aggregate([(name, "first") for name in FIELDS])
    return merged.rename_columns([name.removesuffix("_first") for name in merged.column_names])


def _refuse_unnamed_members(cells: pa.Table, repeats_previous: np.ndarray) -> None:
    change = np.hypot(np.diff(cells["u10"].to_numpy()), np.diff(cells["v10"].to_numpy()))
    if (differs := repeats_previous & (change > ROUNDING_M_S)).any():
        (row,) = cells.slice(differs.argmax(), 1).to_pylist()
        raise InputError(
            "The forecast files give different winds for one cell: latitude "
            f"{row['lat']:g}, longitude {row['lon']:g}, {row['lead_hours']} h into the run of "
            f"{row['init_time']:%Y-%m-%d %H} UTC. "
            "An ensemble needs a member column, two models a source column, and init_time its hour."
        )
