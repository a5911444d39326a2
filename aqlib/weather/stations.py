"""Which reports belong to which station, and where each station stands."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.aqs.codes import name_key
from aqlib.config.weather import WeatherSettings
from aqlib.weather.hourly import TEXTS, Hours, to_hours
from aqlib.weather.places import haversine_km, standard_offset_at
from aqlib.weather.readers import openweather
from aqlib.weather.reports import Station, place_name
from aqlib.weather.station_lists import aliases

# One name at two points is one place if they are this close; or fairly close, at different times.
SAME_SPOT_KM, MOVED_KM = 1, 10


@dataclass(frozen=True)
class Run:
    """Some of one file's reports for one station."""

    file: str
    """Its name; where two may share one, a second line tells them apart."""
    station: Station
    n_rows: int
    first: int
    """Unix seconds."""
    last: int
    handle: Any
    """The rows, or whatever finds them again."""

    @classmethod
    def of(cls, file: str, station: Station, rows: pa.Table, handle: Any) -> "Run":
        """Describe some rows."""
        span = pc.min_max(rows["time"].cast(pa.int64())).as_py()
        return cls(file, station, rows.num_rows, span["min"], span["max"], handle)


def catalogue(
    runs: Iterable[Run], listed: Sequence[Station], settings: WeatherSettings
) -> list[tuple[Station, list[Run]]]:
    """Group runs by station, in order of id.

    Coordinates come from the settings, else a station list, else the station's own files, else
    another file of the same NOAA station.
    """
    by_id: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        by_id[name_key(run.station.id)].append(run)
    groups: dict[str, list[Run]] = defaultdict(list)
    for own in by_id.values():
        label = _usual_id(own)
        places = _separate_places(own)
        for place in places:
            lat, lon = place[0].station.lat, place[0].station.lon
            is_shared = len(places) > 1 and lat is not None and lon is not None
            groups[f"{label} {place_name(lat or 0, lon or 0)}" if is_shared else label] += place
    described = {label: _described(label, own) for label, own in sorted(groups.items())}
    in_lists, in_files = _by_alias(listed), _by_alias(list(described.values()))
    catalogued = []
    for label, station in described.items():
        names = aliases(label)
        # A list may only move a station that it names exactly.
        other = in_lists.get(names[0])
        if station.lat is None:
            found = (known.get(name) for name in names for known in (in_lists, in_files))
            other = next(filter(None, found), None)
        if other:
            station = station._replace(
                lat=other.lat,
                lon=other.lon,
                name=station.name or other.name,
                county_name=other.county_name or station.county_name,
            )
        catalogued.append((_as_set(station, groups[label], settings), groups[label]))
    return catalogued


def hours_of(runs: Sequence[Run], tables: Sequence[pa.Table], settings: WeatherSettings) -> Hours:
    """Make a station's hours from its runs' rows. Earlier files are preferred."""
    files = []
    pairs = sorted(zip(runs, tables, strict=True), key=lambda pair: pair[0].file)
    for _, own in itertools.groupby(pairs, lambda p: (p[0].file, p[0].station.source)):
        (run, *_), parts = zip(*own, strict=True)
        rows = pa.concat_tables(parts, promote_options="default")
        columns = {
            name: rows[name] if name in TEXTS else rows[name].to_numpy()
            for name in rows.column_names
        }
        if run.station.source == openweather.SOURCE:
            openweather.settle(columns, run.file.partition("\n")[0], run.station, settings)
        files.append(columns)
    return to_hours(files)


def _usual_id(runs: Sequence[Run]) -> str:
    rows: Counter[str] = Counter()
    for run in runs:
        rows[run.station.id] += run.n_rows
    return max(sorted(rows), key=rows.__getitem__)


def _separate_places(runs: list[Run]) -> list[list[Run]]:
    """Split runs that only share a name, as OpenWeather's "Custom location" makes them do."""
    by_point: dict[tuple[Any, Any], list[Run]] = defaultdict(list)
    for run in runs:
        is_named_freely = run.station.source == openweather.SOURCE
        by_point[(run.station.lat, run.station.lon) if is_named_freely else (None, None)].append(
            run
        )
    unplaced = by_point.pop((None, None), [])
    places: list[list[Run]] = []
    for point, own in by_point.items():
        for place in places:
            distance = haversine_km(*point, place[0].station.lat, place[0].station.lon)
            if distance < SAME_SPOT_KM or (distance < MOVED_KM and not _overlap(own, place)):
                place += own
                break
        else:
            places.append(own)
    if len(places) == 1:
        return [places[0] + unplaced]
    return [*places, unplaced] if unplaced else places


def _overlap(runs: Sequence[Run], others: Sequence[Run]) -> bool:
    starts = max(min(run.first for run in own) for own in (runs, others))
    return starts < min(max(run.last for run in own) for own in (runs, others))


def _described(label: str, runs: Sequence[Run]) -> Station:
    stations = [run.station for run in sorted(runs, key=lambda run: -run.n_rows)]
    facts = [
        next((value for value in values if value is not None), None)
        for values in list(zip(*stations, strict=True))[2:]
    ]
    return Station(label, ";".join(sorted({station.source for station in stations})), *facts)


def _by_alias(stations: Sequence[Station]) -> dict[str, Station]:
    placed = [station for station in reversed(stations) if station.lat is not None]
    return {name: station for station in placed for name in aliases(station.id)}


def _as_set(station: Station, runs: Sequence[Run], settings: WeatherSettings) -> Station:
    if given := settings.stations.get(station.id):
        stated = given.model_dump(exclude_none=True)
        ours = {"latitude": "lat", "longitude": "lon"}
        station = station._replace(**{ours.get(name, name): stated[name] for name in stated})
    if station.utc_offset_hours is None and station.lat is not None and station.lon is not None:
        year = np.datetime64(max(run.last for run in runs), "s").item().year
        offset = standard_offset_at(station.lat, station.lon, year)
        station = station._replace(utc_offset_hours=None if np.isnan(offset) else offset)
    return station
