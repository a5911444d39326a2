"""The cached work: each file's reports by station, then each station's hours and days."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from aqlib import io
from aqlib.air.merge import site_lists
from aqlib.air.merge.joining import DAYS_SCHEMA, WeatherDays, with_weather
from aqlib.air.merge.station_rows import day_rows, hourly_rows
from aqlib.air.tables.summaries import POLLUTANT_DAILY
from aqlib.air.tables.weather import AQ_WEATHER_DAILY, WEATHER_HOURLY
from aqlib.config.weather import WeatherSettings
from aqlib.store import Piece, write_part
from aqlib.weather import formats, station_lists
from aqlib.weather.hourly import Hours
from aqlib.weather.readers import monitors
from aqlib.weather.reports import Reports, Station, by_station
from aqlib.weather.stations import Run, hours_of

CONTENTS, REPORTS = "contents.json", "reports.arrows"
DAYS, PLACES, ACCOUNTS = "days.arrow", "places.json", "accounts.json"
MONITOR_ROWS_AT_ONCE = 2_000_000
DAILY_TEXTS = [column.name for column in POLLUTANT_DAILY.columns if column.type == "text"]
PAIR_COLUMNS = ["aqsid", "weather_station", "utc_offset_hours", "distance_km"]


@dataclass
class Contents:
    """What one file held."""

    name: str
    kind: str = ""
    note: str = ""
    """Why nothing was taken from it."""
    runs: list[Run] = field(default_factory=list)
    stations: list[Station] = field(default_factory=list)
    sites: list[dict[str, Any]] = field(default_factory=list)

    def save(self, folder: Path) -> None:
        (folder / CONTENTS).write_text(json.dumps(asdict(self)), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Contents":
        """Read it back. A run's handle becomes its file and its place there."""
        saved = json.loads((folder / CONTENTS).read_bytes())
        saved["stations"] = [Station(*fields) for fields in saved["stations"]]
        saved["runs"] = [
            replace(
                Run(**run),
                station=Station(*run["station"]),
                handle=(folder / REPORTS, *run["handle"]),
            )
            for run in saved["runs"]
        ]
        return cls(**saved)


@dataclass(frozen=True)
class StationWork:
    """A station, its reports, and the UTC offsets of the sites that it may serve."""

    station: Station
    runs: Sequence[Run]
    offsets: Sequence[float]

    @property
    def stamp(self) -> object:
        folders = sorted({run.handle[0].parent.name for run in self.runs})
        return self.station, self.offsets, folders, len(self.runs)

    def n_reports(self) -> int:
        return sum(run.n_rows for run in self.runs)


@dataclass(frozen=True)
class JoinWork:
    """A piece of pollutant_daily, its sites' PAIR_COLUMNS, and their stations' folders."""

    piece: Piece
    pairs: pd.DataFrame
    folders: Sequence[Path]

    @property
    def stamp(self) -> object:
        names = [folder.name for folder in self.folders]
        return self.piece.stamp, self.pairs.to_dict("list"), names


def stage_file(source: io.Source, folder: Path, settings: WeatherSettings) -> None:
    """Read a file of weather, of stations or of sites into `folder`."""
    contents = Contents(source.name)
    if kind := formats.recognise(source):
        contents.kind = kind.name
        contents.runs = _stage_reports(kind.read(source, settings), source.name, folder)
        contents.note = "" if contents.runs else formats.NO_HOURS
    elif site_lists.is_pairing_table(source):
        contents.kind = "Earlier pairing, not used"
    elif header := site_lists.find_header(source):
        contents.kind, contents.sites = "Site list", list(site_lists.read(source, header))
    elif header := station_lists.find_header(source):
        contents.kind, contents.stations = "Station list", list(station_lists.read(source, header))
    else:
        contents.note = formats.why_unknown(source)
    contents.save(folder)


def stage_monitors(pieces: Sequence[Piece], folder: Path, sites: Mapping[str, Station]) -> None:
    """Read site_weather_observations into `folder`, as if it were one more file."""
    name = "the air files"

    def reports() -> Iterator[Reports]:
        ids = sorted(sites)
        n_groups = sum(piece.rows for piece in pieces) // MONITOR_ROWS_AT_ONCE + 1
        for group in np.array_split(np.array(ids, object), n_groups):
            wanted = pc.field("aqsid").isin(pa.array(group, pa.string()))
            rows = pq.read_table([str(piece.path) for piece in pieces], filters=wanted)
            yield from monitors.read_rows(rows, sites)

    runs = _stage_reports(reports(), name, folder)
    Contents(name, monitors.SOURCE, runs=runs).save(folder)


def stage_stations(work: Sequence[StationWork], folder: Path, settings: WeatherSettings) -> None:
    """Write some stations' part of weather_hourly, their days at each offset and their accounts."""
    hours = [
        hours_of(each.runs, [_load(*run.handle) for run in each.runs], settings) for each in work
    ]
    write_part(WEATHER_HOURLY, hourly_rows([each.station for each in work], hours), folder)
    (folder / ACCOUNTS).write_text(json.dumps([*map(_account, hours)]), encoding="utf-8")
    places = []
    with pa.ipc.new_file(str(folder / DAYS), DAYS_SCHEMA) as writer:
        for offset in sorted({offset for each in work for offset in each.offsets}):
            served = [number for number, each in enumerate(work) if offset in each.offsets]
            days, counts = day_rows([hours[n] for n in served], offset, settings.min_day_capture)
            writer.write_batch(days)
            for number, count in zip(served, counts, strict=True):
                places.append((work[number].station.id, offset, count))
    (folder / PLACES).write_text(json.dumps(places), encoding="utf-8")


def load_accounts(folder: Path) -> list[dict[str, Any]]:
    """Return the columns of weather_stations that `stage_stations` worked out."""
    return list(json.loads((folder / ACCOUNTS).read_bytes()))


def load_days(folders: Iterable[Path]) -> WeatherDays:
    """Return the days that `stage_stations` made."""
    tables, places = [], []
    for folder in dict.fromkeys(folders):
        tables.append(pa.ipc.open_file((folder / DAYS).read_bytes()).read_all())
        places += json.loads((folder / PLACES).read_bytes())
    return WeatherDays.of(tables, places)


def stage_join(work: JoinWork, folder: Path) -> None:
    """Write one part of aq_weather_daily."""
    daily = work.piece.read(encoded=DAILY_TEXTS)
    write_part(AQ_WEATHER_DAILY, with_weather(daily, work.pairs, load_days(work.folders)), folder)


def _account(hours: Hours) -> dict[str, Any]:
    n_hours = len(hours.time)
    first, last = map(str, hours.time[[0, -1]]) if n_hours else (None, None)
    return {
        "first_time": first,
        "last_time": last,
        "n_read": hours.n_read,
        "n_hours": n_hours,
        "n_repeated": hours.n_read - hours.n_empty - n_hours,
        "n_empty": hours.n_empty,
        "n_conflicts": hours.n_conflicts,
        "n_impossible": hours.n_impossible,
    }


def _stage_reports(reports: Iterable[Reports], name: str, folder: Path) -> list[Run]:
    runs = []
    with pa.OSFile(str(folder / REPORTS), "wb") as file:
        for station, rows in by_station(reports):
            start = file.tell()
            with pa.ipc.new_stream(file, rows.schema) as writer:
                writer.write_table(rows)
            runs.append(Run.of(name, station, rows, (start, file.tell() - start)))
    return runs


def _load(path: Path, start: int, length: int) -> pa.Table:
    with pa.OSFile(str(path)) as file:
        file.seek(start)
        return pa.ipc.open_stream(file.read_buffer(length)).read_all()
