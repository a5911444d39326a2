"""Weather measured at monitoring sites, which AQS and TAMIS files carry as parameters."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib import aqs, io, timeseries
from aqlib.aqs.formats import UNSTATED_DURATION
from aqlib.config.weather import WeatherSettings
from aqlib.errors import InputError
from aqlib.store.encoded import look_up
from aqlib.weather.places import site_offset_hours
from aqlib.weather.reports import Reports, Station
from aqlib.weather.units import to_metric

SOURCE = "Monitor"
# Each AQS parameter with our name and unit. For one name, the earlier code is preferred.
PARAMETERS = {
    "61103": ("wind_speed", "m/s"),
    "61101": ("wind_speed", "m/s"),
    "61104": ("wind_deg", "degrees"),
    "61102": ("wind_deg", "degrees"),
    "61105": ("wind_gust", "m/s"),
    "62101": ("temp_c", "degC"),
    "62103": ("dew_point_c", "degC"),
    "62201": ("humidity", "%"),
    "63101": ("visibility", "m"),
    "63301": ("ghi_cloudy_sky", "W/m2"),
    "64101": ("grnd_level", "hPa"),
    "65102": ("precipitation_mm", "mm"),
}
SPEEDS = [code for code, (name, _) in PARAMETERS.items() if name == "wind_speed"]
COLUMNS = ["aqsid", "parameter_code", "poc", "datetime", "value", "units", "duration_minutes"]
STATISTICS = {"wind_gust": "max", "precipitation_mm": "sum"}


def read(source: io.Source, settings: WeatherSettings) -> Iterator[Reports]:
    """Yield the weather in a file of air observations, with each site as a station."""
    found = aqs.recognise(source)
    assert found is not None
    blocks = []
    votes: Counter[tuple[str, str, Any]] = Counter()
    for block in found.blocks(aqs.ReadOptions(settings.date_order)):
        rows = block.rows.filter(look_up(PARAMETERS.__contains__, block.rows["parameter_code"]))
        blocks.append(rows.rename_columns({"source_units": "units"}).select(COLUMNS))
        for site, fact, value, count in block.facts:
            votes[site, fact, value] += count
    if not any(map(len, blocks)):
        return
    rows = pa.concat_tables(blocks, promote_options="permissive")
    facts = {(site, fact): value for (site, fact, value), _ in reversed(votes.most_common())}
    year = rows["datetime"].to_numpy().max().astype("datetime64[Y]").item().year
    sites = {}
    for site in rows["aqsid"].cast(pa.string()).unique().to_pylist():
        lat, lon = facts.get((site, "coordinates"), (None, None))
        given = settings.stations.get(site)
        offset = given.utc_offset_hours if given else None
        if offset is None:
            offset = facts.get((site, "utc_offset_hours"), site_offset_hours(site, lat, lon, year))
        if offset is None:
            raise source.error(
                f"the time zone of site {site} is unknown. "
                f"Set weather.stations.{site}.utc_offset_hours."
            )
        name, county = facts.get((site, "site_name")), facts.get((site, "county_name"))
        sites[site] = Station(site, SOURCE, name, lat, lon, county, offset)
    try:
        yield from read_rows(rows, sites)
    except InputError as error:
        raise source.error(str(error)) from None


def read_rows(rows: pa.Table, sites: Mapping[str, Station]) -> Iterator[Reports]:
    """Yield a report per site and hour, from rows of COLUMNS in local standard time.

    The lowest POC with a value is taken, and shorter readings fill in hours that they cover to
    75%. Sites that `sites` gives no UTC offset are left out.
    """
    frame = rows.select(COLUMNS).to_pandas(strings_to_categorical=True)
    stations = [
        sites[site]
        for site in sorted(frame["aqsid"].unique())
        if site in sites and sites[site].utc_offset_hours is not None
    ]
    frame["aqsid"] = frame["aqsid"].astype("category").cat.set_categories([s.id for s in stations])
    frame = frame[frame["parameter_code"].isin(PARAMETERS) & (frame["duration_minutes"] <= 60)]
    frame = frame.dropna(subset=["aqsid", "value"])
    if len(frame):
        hours = _hours(frame)
        station_of_row = hours.index.get_level_values("site").to_numpy()
        offsets = np.rint(np.array([each.utc_offset_hours for each in stations], float) * 3600)
        columns: dict[str, Any] = {name: hours[name].to_numpy() for name in hours}
        local = hours.index.get_level_values("time").to_numpy("datetime64[s]")
        columns["time"] = local - offsets.astype("timedelta64[s]")[station_of_row]
        yield Reports(stations, station_of_row, columns)


def _hours(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a row per site's number and hour."""
    by_duration = []
    durations = rows["duration_minutes"].copy()
    for _, own in rows[durations == UNSTATED_DURATION].groupby("aqsid", observed=True):
        durations[own.index] = _usual_minutes(own["datetime"])
    # A vane with no speed beside it is averaged without weights, so those sites go apart.
    is_speed = rows["parameter_code"].isin(SPEEDS)
    has_speed = is_speed.groupby([rows["aqsid"], durations], observed=True).transform("any")
    for (minutes, _), readings in rows.groupby([durations, has_speed]):
        wide = _side_by_side(readings)
        if minutes == 60:
            by_duration.append(wide.set_index(["site", wide.index]))
            continue
        statistic = {name: STATISTICS[name] for name in STATISTICS if name in wide}
        by_duration.append(
            timeseries.average(
                wide,
                "h",
                by="site",
                statistic=statistic,
                interval=f"{minutes}min",
                keep_empty=False,
            )
        )
    hours = by_duration.pop()
    for shorter in reversed(by_duration):
        hours = hours.combine_first(shorter)
    return hours


def _usual_minutes(times: pd.Series) -> int:
    interval = timeseries.sampling_interval(pd.DatetimeIndex(times))
    return 60 if pd.isna(interval) else int(np.clip(interval / pd.Timedelta(1, "min"), 1, 60))


def _side_by_side(rows: pd.DataFrame) -> pd.DataFrame:
    times, moment = np.unique(rows["datetime"].to_numpy(), return_inverse=True)
    site = rows["aqsid"].cat.codes.to_numpy(np.int64)
    places, slot = np.unique(site * len(times) + moment, return_inverse=True)
    values = rows["value"].to_numpy()
    series = rows.groupby(["parameter_code", "poc", "units"], dropna=False).indices
    columns: dict[str, np.ndarray] = {}
    # The least preferred are written first, and the others over them.
    order = {code: -place for place, code in enumerate(PARAMETERS)}
    keys: list[Any] = list(series)
    for key in sorted(keys, key=lambda key: (order[key[0]], -key[1])):
        (name, metric), own = PARAMETERS[key[0]], series[key]
        try:
            converted = to_metric(values[own], str(key[2]), metric)
        except ValueError as error:
            where = f"Site {rows['aqsid'].iloc[own[0]]}, parameter {key[0]}"
            raise InputError(f"{where}: {error}") from None
        columns.setdefault(name, np.full(len(places), np.nan))[slot[own]] = converted
    index = pd.Index(times[places % len(times)], name="time")
    return pd.DataFrame({"site": places // len(times)} | columns, index)
