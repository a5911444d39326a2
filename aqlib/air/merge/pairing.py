"""Choose each site's weather station."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from aqlib import geo
from aqlib.air.merge.joining import WeatherDays, distinct_days
from aqlib.io import normalise
from aqlib.weather.places import nearby_km

NEAREST, COUNTY = "nearest", "county"
NO_WEATHER = "no weather was given"
NO_CLOCK = "its time zone is unknown"
NO_PLACE = "no coordinates, and no station in its county"
TOO_FAR = "no station is in range"
NO_OVERLAP = "no station in range has data for its days"
# A station has data for a day to the extent that it has these.
CORE = ("temp_c", "humidity", "wind_speed")


def candidates(sites: pd.DataFrame, stations: pd.DataFrame, max_distance_km: float) -> pd.DataFrame:
    """List the stations that could serve each site, nearest first.

    These are the ones within the limit; then, where the site or the station has no coordinates,
    the ones in the same county. The result has aqsid, utc_offset_hours, station and distance_km.
    """
    ids, lat, lon = (stations[name].to_numpy() for name in ("station", "lat", "lon"))
    named = np.array([_county_key(name) for name in stations["county_name"]], str)
    inside = _counties_at(lat, lon) if sites["lat"].isna().any() else np.full(len(ids), "")
    states = inside.astype("U2")
    row_of = {station: row for row, station in enumerate(ids)}
    rows = []
    for site in sites.dropna(subset="utc_offset_hours").to_dict("records"):
        aqsid, county = site["aqsid"], _county_key(site["county_name"])
        distance = nearby_km(site["lat"], site["lon"], lat, lon, max_distance_km)
        if aqsid in row_of:
            distance[row_of[aqsid]] = 0.0
        is_usable = distance <= max_distance_km
        if (is_unplaced := np.isnan(distance)).any():
            # Many states have a county of the same name.
            is_namesake = (named == county) & ((states == "") | (states == aqsid[:2]))
            is_usable |= is_unplaced & (is_namesake & bool(county) | (inside == aqsid[:5]))
        usable = np.flatnonzero(is_usable)
        rows += [
            (aqsid, site["utc_offset_hours"], ids[row], round(distance[row], 3))
            for row in usable[distance[usable].argsort(kind="stable")]
        ]
    return pd.DataFrame(rows, columns=["aqsid", "utc_offset_hours", "station", "distance_km"])


def pair(
    sites: pd.DataFrame,
    possible: pd.DataFrame,
    site_days: Mapping[str, np.ndarray],
    weather: WeatherDays,
    min_relative_coverage: float,
    *,
    has_stations: bool = True,
) -> pd.DataFrame:
    """Add weather_station, distance_km, pairing and weather_coverage to the sites.

    A site gets its nearest candidate that covers at least `min_relative_coverage` of what the best
    one covers. One without pollutant days is judged on all the days that have weather.
    """
    # The last entry, which the row -1 finds, is for a day without weather.
    present = [~np.isnan(weather.rows[name].to_numpy()) for name in CORE]
    worth = np.append(np.sum(present, axis=0), 0)
    options = defaultdict(list)
    for option in possible.to_dict("records"):
        options[option["aqsid"]].append(option)
    every_day = distinct_days(weather.rows["date"].to_numpy())
    choices = []
    for site in sites.to_dict("records"):
        days = site_days.get(site["aqsid"], every_day)
        own = options.get(site["aqsid"], [])
        covered = [
            worth[weather.find(option["station"], option["utc_offset_hours"], days)]
            for option in own
        ]
        scores = np.array([by_day.sum() for by_day in covered])
        if not scores.any():
            choices.append((None, np.nan, _why_unpaired(site, bool(own), has_stations), np.nan))
            continue
        chosen = int(((scores > 0) & (scores >= min_relative_coverage * scores.max())).argmax())
        distance = own[chosen]["distance_km"]
        coverage = (covered[chosen] > 0).mean() if site["aqsid"] in site_days else np.nan
        method = COUNTY if np.isnan(distance) else NEAREST
        choices.append((own[chosen]["station"], distance, method, round(coverage, 4)))
    names = ["weather_station", "distance_km", "pairing", "weather_coverage"]
    numbers = {"distance_km": float, "weather_coverage": float}
    return sites.join(pd.DataFrame(choices, sites.index, names).astype(numbers))


def _why_unpaired(site: Mapping[Any, Any], has_candidates: bool, has_stations: bool) -> str:
    if not has_stations:
        return NO_WEATHER
    if np.isnan(site["utc_offset_hours"]):
        return NO_CLOCK
    if has_candidates:
        return NO_OVERLAP
    return NO_PLACE if np.isnan(site["lat"]) else TOO_FAR


def _county_key(name: object) -> str:
    return normalise(name).removesuffix("county") if isinstance(name, str) else ""


def _counties_at(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Return the FIPS code of the county that each point is in, or an empty one."""
    codes = np.full(len(lat), "", "U5")
    if (is_placed := ~np.isnan(lat)).any():
        import shapely

        shapes = geo.county_shapes()
        points = shapely.points(lon[is_placed], lat[is_placed])
        point, county = shapely.STRtree(shapes.to_numpy()).query(points, predicate="within")
        codes[np.flatnonzero(is_placed)[point]] = shapes.index.to_numpy()[county]
    return codes
