"""One station's reports as one row per hour."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from aqlib.store.frames import nan_as_null
from aqlib.weather import formulas
from aqlib.weather.reports import SPECIAL

SECONDS_AN_HOUR = 3600
# Each variable, with bounds just beyond the extremes ever measured.
LIMITS: dict[str, tuple[float, float]] = {
    "temp_c": (-90, 60),
    "humidity": (0, 105),
    "wind_speed": (0, 115),
    "wind_deg": (0, 360),
    "precipitation_mm": (0, 410),
    "feels_like_c": (-120, 90),
    "dew_point_c": (-100, 40),
    "td_spread": (-5, 120),
    "heat_index_c": (-120, 120),
    "pressure": (850, 1100),
    "grnd_level": (300, 1100),
    "wind_gust": (0, 115),
    "wind_u": (-115, 115),
    "wind_v": (-115, 115),
    "clouds_all": (0, 100),
    "visibility": (0, 500_000),
    "rain_1h": (0, 410),
    "snow_1h": (0, 410),
    # Pyranometers read slightly below zero at night.
    **{
        f"{part}_{sky}_sky": (-50, 2000)
        for sky in ("cloudy", "clear")
        for part in ("ghi", "dni", "dhi")
    },
    "weather_id": (0, 9999),
}
TEXTS = ("weather_main", "weather_description")
# These describe one wind, so they are taken from one report.
WIND = ("wind_speed", "wind_deg", "wind_u", "wind_v")
# Two values for an hour conflict when they differ by more than a change of unit explains.
CONFLICT_BEYOND = {"temp_c": 0.6, "humidity": 5, "wind_speed": 0.6, "precipitation_mm": 0.3}
DERIVED_DECIMALS = 2


@dataclass(frozen=True)
class Hours:
    """A station's hours in order, and an account of its reports."""

    time: np.ndarray
    values: dict[str, np.ndarray]
    """The variables that the station has, with NaN for missing."""
    texts: dict[str, pa.ChunkedArray]
    n_read: int
    n_empty: int
    n_conflicts: int
    n_impossible: int

    @classmethod
    def end_to_end(cls, stations: Sequence["Hours"]) -> tuple["Hours", np.ndarray]:
        """Return several stations' hours as one, and the position of each hour's station."""
        parts = [{"time": each.time, **each.values, **each.texts} for each in stations]
        counts = [(s.n_read, s.n_empty, s.n_conflicts, s.n_impossible) for s in stations]
        together = cls(
            _joined(parts, "time"), *_variables(parts), *map(sum, zip(*counts, strict=True))
        )
        owner = np.arange(len(stations), dtype=np.int32)
        return together, owner.repeat([len(each.time) for each in stations])

    def arrow(self) -> dict[str, Any]:
        """Return `time` and every variable as Arrow arrays. A missing float may be NaN."""
        absent = pa.nulls(len(self.time), pa.float64())
        columns = {"time": pa.array(self.time.astype("datetime64[us]"), pa.timestamp("us", "UTC"))}
        for name in LIMITS:
            values = self.values.get(name)
            columns[name] = absent if values is None else pa.array(values)
        columns["weather_id"] = nan_as_null(columns["weather_id"]).cast(pa.int64(), safe=False)
        return columns | dict.fromkeys(TEXTS, pa.nulls(len(self.time), pa.string())) | self.texts


def to_hours(files: Sequence[dict[str, Any]]) -> Hours:
    """Reduce reports to the hour that they were made in, given each file's columns.

    An hour takes each value from the first file that has it; within that file, from the last
    routine report, else a synoptic one, else a special one.
    """
    sizes = [len(columns["time"]) for columns in files]
    n_impossible = sum(_blank_impossible(columns) for columns in files)
    for columns in files:
        _keep_hourly_rain(columns)
    seconds = np.concatenate([columns["time"] for columns in files]).astype(np.int64)
    values, texts = _variables(files)
    is_empty = np.ones(len(seconds), bool)
    for column in values.values():
        if is_empty.any():
            is_empty &= np.isnan(column)
    hour = seconds // SECONDS_AN_HOUR
    n_conflicts = 0
    if is_empty.any() or (np.diff(hour) <= 0).any():
        file = np.repeat(np.arange(len(files)), sizes)
        order = np.lexsort((-seconds, _joined(files, "rank"), file, hour))
        order = order[~is_empty[order]]
        is_first = np.diff(hour[order], prepend=hour.min() - 1) != 0
        repeats = _Repeats(order[is_first], order[~is_first], np.cumsum(is_first)[~is_first] - 1)
        n_conflicts = repeats.count_conflicts(values, seconds)
        values = repeats.best_values(values)
        texts = {name: column.take(repeats.firsts) for name, column in texts.items()}
        hour = hour[repeats.firsts]
    _derive(values, len(hour))
    time = (hour * SECONDS_AN_HOUR).astype("datetime64[s]")
    return Hours(time, values, texts, len(seconds), int(is_empty.sum()), n_conflicts, n_impossible)


@dataclass(frozen=True)
class _Repeats:
    """Each hour's preferred row, and the other rows in order of preference, with their hours."""

    firsts: np.ndarray
    others: np.ndarray
    hour_of_other: np.ndarray

    def best_values(self, values: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        if "wind_speed" not in values:
            return {name: column[self.best_rows(column)] for name, column in values.items()}
        wind_rows = self.best_rows(values["wind_speed"])
        best = {
            name: column[wind_rows if name in WIND else self.best_rows(column)]
            for name, column in values.items()
        }
        if "wind_deg" in values:
            # Speed and direction may have been exported as two files.
            alone = np.where(np.isnan(values["wind_speed"]), values["wind_deg"], np.nan)
            is_lacking = np.isnan(best["wind_deg"])
            best["wind_deg"][is_lacking] = alone[self.best_rows(alone)][is_lacking]
        return best

    def best_rows(self, column: np.ndarray) -> np.ndarray:
        fills = np.isnan(column[self.firsts[self.hour_of_other]]) & ~np.isnan(column[self.others])
        if not fills.any():
            return self.firsts
        hours, first_fill = np.unique(self.hour_of_other[fills], return_index=True)
        rows = self.firsts.copy()
        rows[hours] = self.others[fills][first_fill]
        return rows

    def count_conflicts(self, values: dict[str, np.ndarray], seconds: np.ndarray) -> int:
        """Count the hours in which two rows with one stamp disagree."""
        kept = self.firsts[self.hour_of_other]
        differs = np.zeros(len(kept), bool)
        for name in CONFLICT_BEYOND.keys() & values.keys():
            differs |= abs(values[name][kept] - values[name][self.others]) > CONFLICT_BEYOND[name]
        return len(np.unique(kept[differs & (seconds[kept] == seconds[self.others])]))


def _blank_impossible(columns: dict[str, Any]) -> int:
    count = 0
    for name in LIMITS.keys() & columns.keys():
        lowest, highest = LIMITS[name]
        values = columns[name]
        if len(values) and (np.fmin.reduce(values) < lowest or np.fmax.reduce(values) > highest):
            is_impossible = (values < lowest) | (values > highest)
            columns[name] = np.where(is_impossible, np.nan, values)
            count += int(is_impossible.sum())
    return count


def _keep_hourly_rain(columns: dict[str, Any]) -> None:
    """Keep rain from one kind of report: the kinds overlap, and specials hold running totals."""
    if "rank" in columns and "precipitation_mm" in columns:
        rank, rain = columns["rank"], columns["precipitation_mm"]
        best = rank[~np.isnan(rain)].min(initial=SPECIAL - 1)
        columns["precipitation_mm"] = np.where(rank == best, rain, np.nan)


def _variables(
    files: Sequence[dict[str, Any]],
) -> tuple[dict[str, np.ndarray], dict[str, pa.ChunkedArray]]:
    names = set().union(*files)
    values = {name: _joined(files, name) for name in LIMITS if name in names}
    return values, {name: _texts(files, name) for name in TEXTS if name in names}


def _joined(files: Sequence[dict[str, Any]], name: str) -> np.ndarray:
    parts = [
        columns[name] if name in columns else np.full(len(columns["time"]), np.nan)
        for columns in files
    ]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _texts(files: Sequence[dict[str, Any]], name: str) -> pa.ChunkedArray:
    kind = pa.dictionary(pa.int32(), pa.string())
    parts = [
        columns[name].chunks if name in columns else [pa.nulls(len(columns["time"]), kind)]
        for columns in files
    ]
    return pa.chunked_array([chunk for chunks in parts for chunk in chunks], kind)


def _derive(values: dict[str, np.ndarray], n_hours: int) -> None:
    """Fill in what follows from the other variables, wherever the source lacks it."""

    def fill(name: str, formula: Any, *arguments: str) -> None:
        if not all(argument in values for argument in arguments):
            return
        column = values.get(name, np.full(n_hours, np.nan))
        gaps = np.isnan(column)
        if gaps.any():
            values[name] = column = column.copy()
            derived = formula(*(values[argument][gaps] for argument in arguments))
            column[gaps] = derived.round(DERIVED_DECIMALS) + 0.0

    if "wind_speed" in values:
        direction = values.get("wind_deg", np.full(n_hours, np.nan))
        values["wind_deg"] = np.where(values["wind_speed"] == 0, np.nan, direction)
    fill("wind_u", lambda *wind: formulas.wind_components(*wind)[0], "wind_speed", "wind_deg")
    fill("wind_v", lambda *wind: formulas.wind_components(*wind)[1], "wind_speed", "wind_deg")
    fill("humidity", formulas.relative_humidity, "temp_c", "dew_point_c")
    fill("dew_point_c", formulas.dew_point, "temp_c", "humidity")
    fill("td_spread", np.subtract, "temp_c", "dew_point_c")
    fill("heat_index_c", formulas.heat_index, "temp_c", "humidity")
    for name, other in (("rain_1h", "precipitation_mm"), ("precipitation_mm", "rain_1h")):
        if name not in values and other in values:
            values[name] = values[other]
