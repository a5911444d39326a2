"""Several stations' hours as rows of hours and of days. Together, small stations cost little."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib import timeseries
from aqlib.air.merge.joining import DAYS_SCHEMA
from aqlib.store.encoded import from_codes
from aqlib.store.frames import nan_as_null
from aqlib.weather.days import days_of, local_time
from aqlib.weather.hourly import Hours
from aqlib.weather.reports import Station


def hourly_rows(stations: Sequence[Station], hours: Sequence[Hours]) -> pa.Table:
    """Return weather_hourly, with the original pipeline's labels and local calendar."""
    together, owner = Hours.end_to_end(hours)
    columns = together.arrow()
    columns["station"] = columns["location"] = from_codes(owner, [each.id for each in stations])
    columns["county_name"] = from_codes(owner, [each.county_name for each in stations])
    columns["is_raining"] = pc.greater(nan_as_null(columns["rain_1h"]), 0)
    for name in ("lat", "lon"):
        columns[name] = np.array([getattr(each, name) for each in stations], float).take(owner)
    offsets = np.array([each.utc_offset_hours for each in stations], float)
    local = pa.array(together.time + np.rint(offsets * 3600).astype("timedelta64[s]").take(owner))
    month = pc.month(local)
    season = pa.array([month % 12 // 3 for month in range(13)], pa.int32()).take(month)
    return pa.table(
        columns
        | {
            "datetime_local": local,
            "date_local": local.cast(pa.date32()),
            "year": pc.year(local),
            "month": month,
            "hour": pc.hour(local),
            "season": pa.DictionaryArray.from_arrays(season, list(timeseries.SEASONS)),
        }
    )


def day_rows(
    hours: Sequence[Hours], utc_offset_hours: float, min_capture: float
) -> tuple[pa.RecordBatch, list[int]]:
    """Return the stations' days end to end as DAYS_SCHEMA, and how many each has."""
    together, owner = Hours.end_to_end(hours)
    local = local_time(together.time, utc_offset_hours)
    owner, days = days_of(local, together.values, owner, min_capture)
    days["date"] = days["date"].astype("datetime64[D]")
    columns = [pa.array(days[name], from_pandas=True) for name in DAYS_SCHEMA.names]
    counts = np.bincount(owner, minlength=len(hours)).tolist()
    return pa.record_batch(columns, schema=DAYS_SCHEMA), counts
