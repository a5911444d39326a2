"""From a workspace's weather files and air tables to the weather notebook's tables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from aqlib.air.merge import pairing, staging
from aqlib.air.merge.joining import days_by_site
from aqlib.air.merge.registry import describe_sites
from aqlib.air.merge.staging import Contents, JoinWork, StationWork
from aqlib.air.tables.weather import WEATHER_STATIONS
from aqlib.aqs.codes import name_key
from aqlib.config.weather import WeatherSettings
from aqlib.errors import InputError
from aqlib.io import Source
from aqlib.parallel import lumps
from aqlib.store import Parts
from aqlib.weather.readers import monitors
from aqlib.weather.reports import Station
from aqlib.weather.stations import catalogue
from aqlib.workspace import Workspace

LEAST_REPORTS_IN_A_BATCH = 20_000


@dataclass(frozen=True)
class Merge:
    """The weather and its pairing with the sites, ready to save."""

    files: pd.DataFrame
    """file, kind, n_reports, and a note if nothing was taken from it."""
    hourly: Parts
    stations: pd.DataFrame
    registry: pd.DataFrame
    daily: Parts
    """The rows of aq_weather_daily."""
    n_pollutant_days: int


def merge_weather(workspace: Workspace) -> Merge:
    """Read the weather and pair it with the sites. Work on unchanged files is not repeated."""
    settings = workspace.settings.weather
    files = _read_files(workspace, settings)
    _check_expected(files, settings, workspace.settings.air.expect.tolerance)
    sites = describe_sites(
        workspace.arrow("air_sites").to_pylist() if workspace.has("air_sites") else [],
        [site for file in files for site in file.sites],
        settings.sites,
        workspace.settings.air.utc_offset_hours,
    )
    as_stations = _as_stations(sites)
    files += _read_monitors(workspace, as_stations)
    listed = [*(station for file in files for station in file.stations), *as_stations.values()]
    entries = catalogue((run for file in files for run in file.runs), listed, settings)
    stations = pd.DataFrame([station for station, _ in entries], columns=list(Station._fields))
    stations = stations.rename(columns={"id": "station", "name": "station_name"})
    stations = stations.astype(dict.fromkeys(["lat", "lon", "utc_offset_hours"], float))

    possible = pairing.candidates(sites, stations, settings.max_distance_km)
    offsets: dict[str, set[float]] = defaultdict(set)
    for name, offset in zip(
        possible["station"].tolist(), possible["utc_offset_hours"].tolist(), strict=True
    ):
        offsets[name].add(offset)
    work = [StationWork(station, runs, sorted(offsets[station.id])) for station, runs in entries]
    batches = lumps(work, StationWork.n_reports, LEAST_REPORTS_IN_A_BATCH)
    folders = workspace.cache("weather_stations").map(
        staging.stage_stations,
        batches,
        [[each.stamp for each in batch] for batch in batches],
        _only(settings, "openweather_units", "min_day_capture"),
    )
    by_station = {
        each.station.id: folder
        for batch, folder in zip(batches, folders, strict=True)
        for each in batch
    }
    days = staging.load_days(folders)
    pieces = workspace.pieces("pollutant_daily") if workspace.has("pollutant_daily") else []
    keys = [piece.read(["aqsid", "date_local"], ["aqsid"]) for piece in pieces]
    site_days = days_by_site(keys)
    registry = pairing.pair(
        sites, possible, site_days, days, settings.min_relative_coverage, has_stations=bool(work)
    )
    paired = registry.dropna(subset="weather_station")[staging.PAIR_COLUMNS]
    joins = []
    for piece, rows in zip(pieces, keys, strict=True):
        own = paired[paired["aqsid"].isin(rows["aqsid"].unique().to_pylist())]
        joins.append(JoinWork(piece, own, [by_station[name] for name in own["weather_station"]]))
    joined = workspace.cache("weather_joins").map(
        staging.stage_join, joins, [each.stamp for each in joins]
    )
    return Merge(
        _file_table(files),
        Parts(folders),
        _with_accounts(stations, folders),
        registry,
        Parts(joined),
        sum(piece.rows for piece in pieces),
    )


def _check_expected(files: Sequence[Contents], settings: WeatherSettings, tolerance: float) -> None:
    runs = [run for file in files for run in file.runs]
    for name, expected, found, slack in (
        ("reports", settings.expect_reports, sum(run.n_rows for run in runs), tolerance),
        ("stations", settings.expect_stations, len({name_key(run.station.id) for run in runs}), 0),
    ):
        if expected is not None and abs(found - expected) > slack * expected:
            raise InputError(
                f"The weather files hold {found:,} {name}, but weather.expect_{name} is "
                f"{expected:,}. Add what is missing, or change the setting."
            )


def _only(settings: WeatherSettings, *names: str) -> WeatherSettings:
    """Reset the settings that a stage does not use, so that changing them spares its cache."""
    return WeatherSettings(**{name: getattr(settings, name) for name in names})


def _read_files(workspace: Workspace, settings: WeatherSettings) -> list[Contents]:
    own = [replace(each, name=f"weather/{each.name}") for each in workspace.sources("weather")]
    sources = own + _companions(workspace)
    folders = workspace.cache("weather_files").map_files(
        staging.stage_file, sources, _only(settings, "date_order", "stations")
    )
    files = list(zip(sources, map(Contents.load, folders), strict=True))
    # Other steps' files in raw/air, and a workbook's other sheets, are no cause for a warning.
    known_books = {source.path for source, file in files if source.sheet and file.kind}
    return [
        file
        for number, (source, file) in enumerate(files)
        if file.kind or (number < len(own) and source.path not in known_books)
    ]


def _companions(workspace: Workspace) -> list[Source]:
    """List the files in raw/air that hold no observations."""
    if not workspace.has("air_files"):
        return []
    names = set(workspace.arrow("air_files", status="companion")["file"].to_pylist())
    sources = workspace.sources("air") if names else []
    return [replace(each, name=f"air/{each.name}") for each in sources if each.name in names]


def _as_stations(sites: pd.DataFrame) -> dict[str, Station]:
    columns = ["site_name", "lat", "lon", "county_name", "utc_offset_hours"]
    facts: Any = sites[columns].astype(object).where(sites[columns].notna(), None).to_numpy()
    return {
        site: Station(site, monitors.SOURCE, *row)
        for site, row in zip(sites["aqsid"], facts.tolist(), strict=True)
    }


def _read_monitors(workspace: Workspace, sites: dict[str, Station]) -> list[Contents]:
    name = "site_weather_observations"
    pieces = workspace.pieces(name) if workspace.has(name) else []
    batches = [pieces] if pieces else []
    stamps = [[piece.stamp for piece in batch] for batch in batches]
    cache = workspace.cache("weather_monitors")
    files = map(Contents.load, cache.map(staging.stage_monitors, batches, stamps, sites))
    return [file for file in files if file.runs]


def _file_table(files: Sequence[Contents]) -> pd.DataFrame:
    rows = [(f.name, f.kind, sum(run.n_rows for run in f.runs), f.note) for f in files]
    return pd.DataFrame(rows, columns=["file", "kind", "n_reports", "note"])


def _with_accounts(stations: pd.DataFrame, folders: Sequence[Path]) -> pd.DataFrame:
    names = [name for name in WEATHER_STATIONS.names if name not in stations]
    accounts = pd.DataFrame(
        [row for folder in folders for row in staging.load_accounts(folder)], columns=names
    )
    for name in ("first_time", "last_time"):
        accounts[name] = pd.to_datetime(accounts[name], utc=True)
    return stations.join(accounts)[WEATHER_STATIONS.names]
