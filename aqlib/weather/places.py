"""Distances between places, and the standard time that they keep."""

from typing import Any

import numpy as np

from aqlib.aqs.clocks import standard_offset, zone_offset

EARTH_RADIUS_KM = 6371.0088


def haversine_km(lat: Any, lon: Any, other_lat: Any, other_lon: Any) -> Any:
    """Return great-circle distances between points in degrees. Arrays broadcast.

    >>> round(float(haversine_km(0, 0, 0, 1)), 2)
    111.2
    """
    north, other_north = np.radians(lat), np.radians(other_lat)
    across = np.cos(north) * np.cos(other_north) * np.sin(np.radians(other_lon - lon) / 2) ** 2
    half_chord = np.sqrt(np.sin((other_north - north) / 2) ** 2 + across)
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(half_chord, 1))


def nearby_km(
    lat: float, lon: float, other_lat: np.ndarray, other_lon: np.ndarray, limit_km: float
) -> np.ndarray:
    """Like `haversine_km`, but quick: where latitude alone shows over the limit, give infinity.

    >>> nearby_km(0, 0, np.array([0, 9, np.nan]), np.array([1, 0, np.nan]), 200).round()
    array([111.,  inf,  nan])
    """
    distances = np.where(np.isnan(other_lat + other_lon + (lat + lon)), np.nan, np.inf)
    near = np.flatnonzero(abs(other_lat - lat) <= np.degrees(limit_km / EARTH_RADIUS_KM) + 1e-9)
    distances[near] = haversine_km(lat, lon, other_lat[near], other_lon[near])
    return distances


def is_on_earth(lat: Any, lon: Any) -> Any:
    """Tell whether coordinates are usable. Agencies write 0, 0 for unknown."""
    return (np.abs(lat) <= 90) & (np.abs(lon) <= 180) & ((lat != 0) | (lon != 0))


def standard_offset_at(lat: float, lon: float, year: int) -> float:
    """Return the standard offset from UTC at a point, in hours; NaN if the point is unknown."""
    if not is_on_earth(lat, lon):
        return np.nan
    from tzfpy import get_tz

    zone = get_tz(lon, lat)
    return zone_offset(zone, year) if zone else np.nan


def site_offset_hours(aqsid: str, lat: float | None, lon: float | None, year: int) -> float | None:
    """Return a monitoring site's standard offset, by the county in its id, else by its point.

    >>> site_offset_hours("481410037", None, None, 2024)  # El Paso
    -7.0
    """
    offset = standard_offset(aqsid)
    if offset is None and lat is not None and lon is not None:
        offset = standard_offset_at(lat, lon, year)
    return None if offset is None or np.isnan(offset) else float(offset)
