"""What every reader yields: a station's reports in UTC and metric units, as they were made."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from aqlib.config.weather import WeatherSettings
from aqlib.io import Cells, Header, Source, read_cells
from aqlib.io.limits import FIRST_YEAR, LAST_YEAR
from aqlib.store.encoded import combinations
from aqlib.weather.places import is_on_earth

DATE_ORDER_SETTING = "weather.date_order"
# Among the reports of one hour, a lower rank is preferred.
ROUTINE, SYNOPTIC, SPECIAL = 0, 1, 2
# Enough rows that each station's share of an interleaved file is worth handling by itself.
ROWS_PER_SPLIT = 100_000


class Station(NamedTuple):
    """A station as one file describes it."""

    id: str
    source: str
    name: str | None = None
    lat: float | None = None
    lon: float | None = None
    county_name: str | None = None
    utc_offset_hours: float | None = None


@dataclass(frozen=True)
class Reports:
    """A block of reports."""

    stations: Sequence[Station]
    station_of_row: np.ndarray
    columns: Mapping[str, Any]
    """`time` (UTC, datetime64[s]), optionally `rank`, and the variables, with NaN for missing."""

    @classmethod
    def of_one(cls, station: Station, columns: Mapping[str, Any]) -> "Reports":
        """Return reports that all come from one station."""
        return cls([station], np.zeros(len(columns["time"]), np.int64), columns)


def cells_of(
    source: Source, header: Header, settings: WeatherSettings, **options: Any
) -> Iterator[Cells]:
    """Yield a table's rows, with the settings' order of day and month."""
    return read_cells(
        source,
        header,
        date_order=settings.date_order,
        date_order_setting=DATE_ORDER_SETTING,
        **options,
    )


def stations_of(cells: Cells, source: str, unnamed: str | None = None) -> tuple[list[Station], Any]:
    """Return the stations in the columns station, name, lat, lon and county_name, and each row's.

    With `unnamed`, a file may name no station: it goes by its coordinates, or else by that.
    """
    names = [name for name in ("station", "name", "lat", "lon", "county_name") if name in cells]
    columns = {name: cells.columns[name] for name in names}
    codes = combinations(*columns.values())[0] if names else np.zeros(len(cells), np.intp)
    # Numbered by first appearance, a new station is one that exceeds all before it.
    station_of_row = pa.array(codes).dictionary_encode().indices.to_numpy()
    is_first = np.diff(np.maximum.accumulate(station_of_row), prepend=-1) > 0
    examples = replace(cells, columns=columns).filter(is_first)
    ids, titles, counties = (
        examples.text(name).to_pylist() for name in ("station", "name", "county_name")
    )
    lats, lons = examples.numbers("lat").tolist(), examples.numbers("lon").tolist()
    stations = []
    for row, (lat, lon) in enumerate(zip(lats, lons, strict=True)):
        north, east = (lat, lon) if is_on_earth(lat, lon) else (None, None)
        label = ids[row]
        if unnamed and not any(ids):
            label = place_name(lat, lon) if is_on_earth(lat, lon) else unnamed
        if not label:
            raise examples.error(row, "station", "the station is missing. Fill it in.")
        stations.append(Station(label, source, titles[row], north, east, counties[row]))
    return stations, station_of_row


def place_name(lat: float, lon: float) -> str:
    """Name a point.

    >>> place_name(29.4241, -98.4936)
    '29.424N 98.494W'
    """
    return f"{abs(lat):.3f}{'NS'[lat < 0]} {abs(lon):.3f}{'EW'[lon < 0]}"


def required_times(cells: Cells, name: str, times: np.ndarray) -> np.ndarray:
    """Return the times, or refuse the first row that has none."""
    if np.isnat(times).any():
        raise cells.error(int(np.isnat(times).argmax()), name, "the time is missing. Fill it in.")
    return times


def times_from_parts(cells: Cells) -> np.ndarray:
    """Return times from the columns year, month, day, hour and, if there is one, minute."""
    year, month, day, hour = (cells.numbers(part) for part in ("year", "month", "day", "hour"))
    minute = cells.numbers("minute") if "minute" in cells else np.zeros(len(cells))
    parts = np.array([year, month, day, hour, minute])
    lowest, highest = np.array([[FIRST_YEAR, 1, 1, 0, 0], [LAST_YEAR, 12, 31, 23, 59]])[..., None]
    is_time = ((parts >= lowest) & (parts <= highest)).all(axis=0)
    year, month, day, hour, minute = np.where(is_time, parts, 1).astype(np.int64)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    times: np.ndarray = (
        months.astype("datetime64[s]") + (((day - 1) * 24 + hour) * 60 + minute) * 60
    )
    is_time &= times.astype("datetime64[M]") == months
    if not is_time.all():
        cause = f"it is not a real time in the years {FIRST_YEAR} to {LAST_YEAR}. Correct it."
        raise cells.error(int(is_time.argmin()), None, cause)
    return times


def by_text(text: pa.DictionaryArray, meaning: Callable[[str], float]) -> np.ndarray:
    """Return a number for each row of `Cells.text`, working on each distinct cell once."""
    meanings = np.array([*map(meaning, text.dictionary.to_pylist()), meaning("")])
    return meanings[text.indices.fill_null(-1).to_numpy()]


def by_station(blocks: Iterable[Reports]) -> Iterator[tuple[Station, pa.Table]]:
    """Regroup one file's reports as runs of one station each, keeping each station's order."""
    numbers: dict[Station, int] = {}
    tables: list[pa.Table] = []
    owners: list[np.ndarray] = []

    def flush() -> Iterator[tuple[Station, pa.Table]]:
        rows, owner = pa.concat_tables(tables, promote_options="default"), np.concatenate(owners)
        tables.clear()
        owners.clear()
        if (owner[1:] < owner[:-1]).any():
            order = owner.argsort(kind="stable")
            rows, owner = rows.take(order), owner[order]
        starts, stations = np.flatnonzero(np.diff(owner, prepend=-1)), list(numbers)
        for start, end in zip(starts, [*starts[1:], len(owner)], strict=True):
            yield stations[owner[start]], rows.slice(start, end - start)

    for block in blocks:
        if not len(block.station_of_row):
            continue
        known = [numbers.setdefault(station, len(numbers)) for station in block.stations]
        tables.append(pa.table(dict(block.columns)))
        owners.append(np.array(known)[block.station_of_row])
        if sum(map(len, owners)) >= ROWS_PER_SPLIT:
            yield from flush()
    if tables:
        yield from flush()
