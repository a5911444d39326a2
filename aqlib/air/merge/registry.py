"""Everything known of each site, from the observations, site lists and settings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from aqlib.air.merge.site_lists import EPA, SITE_LIST, WORKBOOK
from aqlib.air.tables.weather import SITE_REGISTRY
from aqlib.config.weather import SiteSettings
from aqlib.geo.names import county_facts
from aqlib.weather.places import haversine_km, is_on_earth, nearby_km, site_offset_hours

SETTINGS, OBSERVATIONS = "settings", "observations"
# What a user wrote down on purpose corrects what the agencies' files say.
PRECEDENCE = (SETTINGS, SITE_LIST, WORKBOOK, OBSERVATIONS, EPA)
CO_LOCATED_KM = 0.05
# For the time zone of a site that has no data.
RECENT_YEAR = 2025
DISAGREEMENT_KM = 1
DISAGREEMENT = "Coordinates differ"
PAIRING_COLUMNS = ["weather_station", "distance_km", "pairing", "weather_coverage"]
COLUMNS = [name for name in SITE_REGISTRY.names if name not in PAIRING_COLUMNS]


def describe_sites(
    observed: Iterable[Mapping[str, Any]],
    listed: Iterable[Mapping[str, Any]],
    given: Mapping[str, SiteSettings],
    utc_offset_hours: float | None = None,
) -> pd.DataFrame:
    """Return site_registry without its pairing, from rows of air_sites and of site lists.

    Each fact comes from the first kind of source in PRECEDENCE that states it. EPA's national
    list adds no site of its own. `utc_offset_hours` is for sites whose zone cannot be told.
    """
    statements = [
        *(_statement(SETTINGS, {"aqsid": site} | dict(given[site])) for site in given),
        *sorted(listed, key=lambda said: not said["is_preferred"]),
        *(_statement(OBSERVATIONS, row) for row in observed),
    ]
    by_site: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
    for said in sorted(statements, key=lambda said: PRECEDENCE.index(said["kind"])):
        by_site[said["aqsid"]].append(said)
    rows = [
        _site(own, utc_offset_hours) for _, own in sorted(by_site.items()) if own[0]["kind"] != EPA
    ]
    numbers = dict.fromkeys(["lat", "lon", "utc_offset_hours"], float)
    sites = pd.DataFrame(rows, columns=COLUMNS).astype(numbers)
    found = pd.Series(_co_located(sites), dtype=object)
    return sites.assign(co_located_with=sites["co_located_with"].astype(object).fillna(found))


def _statement(kind: str, row: Mapping[str, Any]) -> dict[str, Any]:
    said = {name: value for name, value in row.items() if value is not None} | {"kind": kind}
    lat, lon = said.pop("latitude", np.nan), said.pop("longitude", np.nan)
    return said | ({"lat": lat, "lon": lon} if is_on_earth(lat, lon) else {})


def _site(statements: list[Mapping[str, Any]], usual_offset: float | None) -> dict[str, Any]:
    site = {name: value for said in reversed(statements) for name, value in said.items()}
    aqsid = site["aqsid"]
    placed = [said for said in statements if "lat" in said]
    if len(aqsid) == 9 and aqsid[2:].isdecimal():
        site |= {"state_code": aqsid[:2], "county_code": aqsid[2:5], "site_number": aqsid[5:]}
        site.setdefault("county_name", county_facts("county").get(aqsid[:5]))
    if "utc_offset_hours" not in site:
        year = site["last_date"].year if "last_date" in site else RECENT_YEAR
        offset = site_offset_hours(aqsid, site.get("lat"), site.get("lon"), year)
        site["utc_offset_hours"] = usual_offset if offset is None else offset
    sources = site.get("data_sources") or ""
    site.setdefault("n_records", 0)
    site.setdefault("data_status", "active" if site["n_records"] else "reference")
    return site | {
        "network": "BOTH" if {"EPA", "TCEQ"} <= set(sources.split(";")) else sources or None,
        "n_pollutants": len([name for name in site.get("pollutants", "").split(";") if name]),
        "coordinate_source": placed[0]["kind"] if placed else None,
        "notes": " ".join(filter(None, [site.get("notes"), _disagreement(placed)])) or None,
    }


def _disagreement(placed: list[Mapping[str, Any]]) -> str:
    for other in placed[1:]:
        distance = haversine_km(placed[0]["lat"], placed[0]["lon"], other["lat"], other["lon"])
        if distance > DISAGREEMENT_KM:
            return f"{DISAGREEMENT} by {distance:,.1f} km: {placed[0]['kind']}, {other['kind']}."
    return ""


def _co_located(sites: pd.DataFrame) -> list[str | None]:
    ids, lat, lon = (sites[name].to_numpy() for name in ("aqsid", "lat", "lon"))
    neighbours = []
    for row in range(len(sites)):
        is_near = nearby_km(lat[row], lon[row], lat, lon, CO_LOCATED_KM) <= CO_LOCATED_KM
        is_near[row] = False
        neighbours.append(";".join(ids[is_near]) or None)
    return neighbours
