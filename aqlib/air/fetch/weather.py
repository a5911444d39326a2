"""Hourly weather for the air study: Open-Meteo near the monitors, or named GHCNh stations."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from aqlib import geo, io
from aqlib.aqs.formats import ReadOptions
from aqlib.aqs.replies import is_json, reply_cells
from aqlib.fetch import Download, Job
from aqlib.fetch.open_meteo import REVISED_FOR, save
from aqlib.io.http import BadReply, Service
from aqlib.parallel import map_batches
from aqlib.store.encoded import tally
from aqlib.weather import openmeteo
from aqlib.weather.places import haversine_km, is_on_earth

Point = tuple[float, float]
FOLDER = "weather/open-meteo"
COORDINATES: dict[str, list[str]] = {"latitude": [], "longitude": []}
DAY = dt.timedelta(days=1)
# Of a reply with the usual ten variables, for a dry run's estimate.
BYTES_AN_HOUR = 66


def open_meteo(job: Job, files: Mapping[str, Sequence[Path]]) -> Iterator[Download]:
    """Yield a file for each point and year, given each place's pollutant files.

    A place without such files is served at the middle of each of its counties.
    """
    settings = job.settings.fetch
    sites: set[Point] = set()
    for place, paths in files.items():
        sites.update(*map_batches(_sites_in, paths) if paths else [_county_middles(place)])
    earlier = _fetched_points(job.raw / FOLDER)
    for point in cover(sorted(sites), earlier, settings.weather_spacing_km):
        for year in settings.years:
            yield from _year_at(job, point, year)


def cover(sites: Iterable[Point], earlier: Sequence[Point], within_km: float) -> list[Point]:
    """Return points that leave no site further than `within_km` from one.

    The `earlier` points are used first, so that a station keeps its place from fetch to fetch.
    """
    points, used = list(earlier), set()
    for site in sites:
        distances = [haversine_km(*site, *point) for point in points]
        if not any(distance <= within_km for distance in distances):
            points.append(site)
            distances.append(0)
        used.add(points[int(np.argmin(distances))])
    return sorted(used)


def ghcnh(job: Job) -> Iterator[Download]:
    """Yield NOAA's file for each station and year."""
    settings = job.settings.fetch
    service = Service("GHCNh", settings.ghcnh_url)
    for station in settings.ghcnh_stations:
        for year in settings.years:
            name = f"GHCNh_{station}_{year}.psv"
            path = f"{year}/psv/{name}"
            yield Download(
                f"weather/ghcnh/{name}",
                save=partial(job.client.download, service, path, check=_count_reports),
                size=partial(job.client.size, service, path),
                settled=dt.date(year + 1, 3, 1),
                # Otherwise the id is wrong, or the station was closed: the user must hear of it.
                is_optional=year == job.today.year,
            )


def _year_at(job: Job, point: Point, year: int) -> Iterator[Download]:
    # The reply's days are UTC, and the local year overhangs them at one end.
    first = dt.date(year, 1, 1) - DAY * (point[1] > 0)
    end = dt.date(year, 12, 31) + DAY * (point[1] <= 0)
    last = min(end, job.today - DAY)
    if last < first:
        return
    query = openmeteo.query(*point, first, last, hourly=openmeteo.HOURLY_VARIABLES)
    n_hours = 24 * ((last - first).days + 1)
    yield Download(
        f"{FOLDER}/{point[0]:.4f}_{point[1]:.4f}_{year}.json",
        save=partial(_save_hours, job, query),
        size=n_hours * BYTES_AN_HOUR,
        expected=n_hours,
        settled=end + REVISED_FOR,
        request=f"{first} {last} {query['hourly']}",
    )


def _save_hours(job: Job, query: Mapping[str, str], target: Path) -> int:
    values = save(job, query, target).hourly.drop(columns="time")
    n_hours = int(values.notna().any(axis="columns").sum())
    if not n_hours:
        target.unlink()
    return n_hours


def _fetched_points(folder: Path) -> list[Point]:
    names = (re.match(r"(-?\d+\.\d+)_(-?\d+\.\d+)_", path.name) for path in folder.glob("*.json"))
    return sorted({(float(name[1]), float(name[2])) for name in names if name})


def _sites_in(path: Path) -> set[Point]:
    (source,) = io.discover(path)
    if is_json(source):
        blocks = reply_cells(source, COORDINATES, (), ReadOptions())
    else:
        header = io.find_header(source, COORDINATES, COORDINATES)
        blocks = io.read_cells(source, header) if header else iter(())
    found = {
        (lat, lon)
        for cells in blocks
        for lat, lon, _ in tally(
            *(pa.array(cells.numbers(n), from_pandas=True) for n in COORDINATES)
        )
        if None not in (lat, lon)
    }
    return {(round(lat, 4), round(lon, 4)) for lat, lon in found if is_on_earth(lat, lon)}


def _county_middles(place: str) -> set[Point]:
    counties = geo.counties()
    inside = counties.loc[counties["fips"].str.startswith(place[:5]), ["lat", "lon"]]
    return {(round(lat, 4), round(lon, 4)) for lat, lon in inside.to_numpy(float).tolist()}


def _count_reports(path: Path) -> int:
    source = io.Source(path, "the reply")
    columns = {"temperature": [], "time": ["DATE", "Year"]}
    header = io.find_header(source, columns, columns)
    if header is None:
        raise BadReply("the reply is not a GHCNh file")
    return sum(map(len, io.read_cells(source, header)))
