"""Look up weather days, and put them beside pollutant days."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.air.tables.weather import DAILY_WEATHER
from aqlib.store.groups import distinct_integers
from aqlib.store.table import ARROW_TYPES

DAYS_SCHEMA = pa.schema(
    [("date", pa.date32()), *((column.name, ARROW_TYPES[column.type]) for column in DAILY_WEATHER)]
)


@dataclass(frozen=True)
class WeatherDays:
    """Stations' days, as a run of rows in date order for each station and UTC offset."""

    rows: pa.Table
    runs: Mapping[tuple[str, float], tuple[int, np.ndarray]]
    """Each run's first row and its dates."""

    @classmethod
    def of(
        cls, tables: Iterable[pa.Table], places: Iterable[tuple[str, float, int]]
    ) -> "WeatherDays":
        """Gather tables of DAYS_SCHEMA, given the station, offset and length of each run."""
        rows = pa.concat_tables([DAYS_SCHEMA.empty_table(), *tables]).combine_chunks()
        dates, runs, start = rows["date"].to_numpy(), {}, 0
        for station, offset, n_days in places:
            runs[station, offset] = (start, dates[start : start + n_days])
            start += n_days
        return cls(rows, runs)

    def find(self, station: str, utc_offset_hours: float, dates: np.ndarray) -> np.ndarray:
        """Return the row for each date; -1 where there is none."""
        start, known = self.runs.get((station, utc_offset_hours), (0, dates[:0]))
        if not len(known):
            return np.full(len(dates), -1)
        places = known.view(np.int64).searchsorted(dates.view(np.int64)).clip(max=len(known) - 1)
        return np.where(known[places] == dates, start + places, -1)


def days_by_site(batches: Iterable[pa.Table]) -> dict[str, np.ndarray]:
    """Return each site's distinct dates, from batches of pollutant_daily."""
    found = defaultdict(list)
    for rows in batches:
        dates = rows["date_local"].to_numpy()
        for site, own in _rows_by_site(rows):
            found[site].append(dates[own])
    return {site: distinct_days(np.concatenate(parts)) for site, parts in found.items()}


def distinct_days(dates: np.ndarray) -> np.ndarray:
    """Return each date once, in order."""
    return distinct_integers(dates.view(np.int64)).view(dates.dtype)


def with_weather(daily: pa.Table, paired: pd.DataFrame, weather: WeatherDays) -> pa.Table:
    """Return rows of pollutant_daily, unchanged and in order, with their weather beside them."""
    numbers = {site: number for number, site in enumerate(paired["aqsid"])}
    stations, offsets = paired["weather_station"].tolist(), paired["utc_offset_hours"].tolist()
    dates = daily["date_local"].to_numpy()
    pair_row, weather_row = np.full((2, daily.num_rows), -1)
    for site, own in _rows_by_site(daily):
        if (number := numbers.get(site)) is not None:
            pair_row[own] = number
            weather_row[own] = weather.find(stations[number], offsets[number], dates[own])
    pairs = pa.table(
        {
            "weather_station": pa.array(stations, pa.string()).dictionary_encode(),
            "distance_km": pa.array(paired["distance_km"], pa.float64()),
        }
    )
    for table, rows in ((pairs, pair_row), (weather.rows.drop_columns("date"), weather_row)):
        taken = table.take(pa.array(rows, mask=rows < 0))
        for name in taken.column_names:
            daily = daily.append_column(name, taken[name])
    return daily


def _rows_by_site(rows: pa.Table) -> Iterator[tuple[str, np.ndarray]]:
    sites = pc.dictionary_encode(rows["aqsid"].combine_chunks())
    codes = sites.indices.to_numpy()
    order = codes.argsort(kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(rows) else ():
        yield sites.dictionary[codes[own[0]]].as_py(), own
