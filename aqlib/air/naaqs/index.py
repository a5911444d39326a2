"""The Air Quality Index and the particle NowCast."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from aqlib.air.naaqs.days import Days, hour_grids, join
from aqlib.air.naaqs.events import Events
from aqlib.air.naaqs.network import Network
from aqlib.air.naaqs.readings import by_timeline, whole_steps
from aqlib.air.naaqs.standards import PM10, PM25, POLLUTANTS
from aqlib.air.tables.naaqs import AQI_DAILY
from aqlib.aqi_categories import CATEGORIES, HIGHEST, category_number
from aqlib.errors import InputError, did_you_mean
from aqlib.store.frames import to_frame
from aqlib.store.groups import distinct_integers

# Steps per unit, the first band's category and lowest step, and the highest step of each band.
BREAKPOINTS = {
    "ozone": (1000, 0, 0, (54, 70, 85, 105, 200)),
    "ozone_1hr": (1000, 2, 125, (164, 204, 404, 604)),
    "pm25": (10, 0, 0, (90, 354, 554, 1254, 2254, 3254)),
    "pm10": (1, 0, 0, (54, 154, 254, 354, 424, 604)),
    "no2": (1, 0, 0, (53, 100, 360, 649, 1249, 2049)),
    "so2": (1, 0, 0, (35, 75, 185, 304)),
    "so2_24hr": (1, 4, 305, (604, 1004)),
    "co": (10, 0, 0, (44, 94, 124, 154, 304, 504)),
}
# Each sub-index's series of days, and the fields that it takes the higher result of.
_SUB_INDICES = {
    "ozone": ("ozone_2015", {"ozone": "value", "ozone_1hr": "peak"}),
    "pm25": ("pm25", {"pm25": "value"}),
    "pm10": ("pm10", {"pm10": "value"}),
    "no2": ("no2", {"no2": "value"}),
    "so2": ("so2", {"so2": "value", "so2_24hr": "mean"}),
    "co": ("co_8hr", {"co": "value"}),
}
_NAMES = ["Ozone", "PM2.5", "PM10", "NO2", "SO2", "CO"]
_REGULATORY_FIRST = 1 << 24


def aqi(concentrations: ArrayLike, pollutant: str) -> np.ndarray:
    """Return the AQI of concentrations, on the breakpoints of May 2024; NaN where there is none.

    `pollutant` is ozone (8-hour, ppm), ozone_1hr, pm25 or pm10 (24-hour, µg/m³), no2 or so2
    (1-hour, ppb), so2_24hr, or co (8-hour, ppm). Above 500 the last band's line goes on.

    >>> aqi([9.0, 9.1, 20.25], "pm25")
    array([50., 51., 72.])
    """
    if pollutant not in BREAKPOINTS:
        raise InputError(f"{pollutant!r} has no AQI. {did_you_mean(pollutant, BREAKPOINTS)}")
    per_unit, first_band, lowest, tops = BREAKPOINTS[pollutant]
    steps = np.maximum(whole_steps(np.asarray(concentrations, float), per_unit), 0)
    index_edges = np.array([-1, *HIGHEST])[first_band:][: len(tops) + 1]
    edges = np.array([lowest - 1, *tops])
    band = np.minimum(np.searchsorted(tops, steps), len(tops) - 1)
    rise, run = np.diff(index_edges)[band] - 1, np.diff(edges)[band] - 1
    index = (
        index_edges[band] + 1 + np.floor((2 * rise * (steps - edges[band] - 1) + run) / (2 * run))
    )
    if index_edges[-1] < HIGHEST[-1]:
        index = np.minimum(index, index_edges[-1])
    return np.where(steps >= lowest, index, np.nan)


def daily_index(days: Days) -> pd.DataFrame:
    """Return the table aqi_daily. Of a site's monitors, the highest regulatory one speaks."""
    sites = sorted({key.aqsid for key in days})
    number_of = {aqsid: number for number, aqsid in enumerate(sites)}
    places, scores = [np.zeros(0, int)] * len(_NAMES), [np.zeros(0, np.int32)] * len(_NAMES)
    for column, (series, fields) in enumerate(_SUB_INDICES.values()):
        if keys := [key for key in days if key.series == series]:
            rows, sizes = join([days[key] for key in keys]), [len(days[key]) for key in keys]
            index = np.fmax.reduce(list(_indices(rows, fields, keys[0].parameter_code)))
            place = np.repeat([number_of[key.aqsid] << 32 for key in keys], sizes) + rows["day"]
            score = np.repeat([_REGULATORY_FIRST * (not key.bar) for key in keys], sizes) + index
            has_index = ~np.isnan(index)
            places[column] = place[has_index] + (1 << 31)  # Days before 1970 are negative.
            scores[column] = score[has_index].astype(np.int32)
    distinct = distinct_integers(np.concatenate(places))
    best = np.full((len(_NAMES), len(distinct)), -1, np.int32)
    for highest, place, score in zip(best, places, scores, strict=True):
        np.maximum.at(highest, np.searchsorted(distinct, place), score)
    indices = np.where(best < 0, best, best & (_REGULATORY_FIRST - 1))
    main, overall = indices.argmax(axis=0), indices.max(axis=0)
    table = {
        "aqsid": pa.array(sites, pa.string()).take(distinct >> 32),
        "date_local": ((distinct & 0xFFFFFFFF) - (1 << 31)).astype("datetime64[D]"),
        "aqi": overall,
        "category": _categories(overall),
        "main_pollutant": pa.array(_NAMES).take(main),
        **{
            f"aqi_{name}": pa.array(index, mask=index < 0)
            for name, index in zip(_SUB_INDICES, indices, strict=True)
        },
        "is_regulatory": best[main, np.arange(len(main))] >= _REGULATORY_FIRST,
        "site_name": pa.nulls(len(main), pa.string()),
        "county_name": pa.nulls(len(main), pa.string()),
    }
    return to_frame(AQI_DAILY.conform(pa.table(table)))


def _indices(rows: np.ndarray, fields: dict[str, str], code: str) -> Iterator[np.ndarray]:
    for pollutant, field in fields.items():
        steps = rows[field].astype(float)
        if field == "mean":
            steps[~rows["counts"]] = np.nan
        yield aqi(steps / POLLUTANTS[code].steps_per_unit, pollutant)


def _categories(index: np.ndarray) -> pa.Array:
    return pa.array(list(CATEGORIES)).take(category_number(index))


def weighted_hours(hours: np.ndarray) -> np.ndarray:
    """Return the NowCast at each of a run of hours, oldest first, with NaN for gaps.

    Each of the last 12 hours weighs w to the power of its age, where w is their lowest over their
    highest, and at least a half. Two of the last three hours must exist.

    >>> float(weighted_hours(np.array([10.0] * 9 + [20, 30, 40]))[-1].round(3))
    31.255
    """
    by_age = sliding_window_view(np.r_[np.full(11, np.nan), hours], len(hours))[::-1]
    is_present = ~np.isnan(by_age)
    lowest, highest = np.fmin.reduce(by_age), np.fmax.reduce(by_age)
    with np.errstate(divide="ignore", invalid="ignore"):
        factor = np.where(highest > 0, np.maximum(lowest / highest, 0.5), 1)
        weights = is_present * factor ** np.arange(12)[:, None]
        mean = (weights * np.nan_to_num(by_age)).sum(axis=0) / weights.sum(axis=0)
    return np.where(is_present[:3].sum(axis=0) >= 2, mean, np.nan)


def nowcast(observations: pd.DataFrame) -> pd.DataFrame:
    """Return the NowCast of each PM2.5 and PM10 monitor for every hour that has one.

    The columns are aqsid, parameter_code, poc, datetime (the start of the newest hour), nowcast
    (µg/m³, truncated as for the AQI), aqi and category. Preliminary data are used.
    """
    names = {PM25: "pm25", PM10: "pm10"}
    tables = [_nowcast_rows("", "88101", 1, np.zeros(0, int), np.zeros(0), "pm25")]
    if isinstance(observations, pd.DataFrame):
        observations = observations.drop(columns="is_regulatory", errors="ignore")
    for monitors in by_timeline(observations, Network(), Events(), most_sites=1):
        code, ((aqsid, _),) = monitors[0].timeline.parameter_code, monitors[0].timeline.sites
        for monitor in monitors if (pollutant := POLLUTANTS[code]) in names else ():
            (grid,) = hour_grids([monitor])
            if len(grid.days):
                steps = whole_steps(weighted_hours(grid.reported.ravel().astype(float)), 1)
                hours = (24 * grid.days[:, None] + np.arange(24)).ravel()
                keep = ~np.isnan(steps) & (hours <= monitor.hour.max())
                values = steps[keep] / pollutant.steps_per_unit
                who = (aqsid, code, monitor.pocs.item())
                tables.append(_nowcast_rows(*who, hours[keep], values, names[pollutant]))
    return to_frame(pa.concat_tables(tables))


def _nowcast_rows(
    aqsid: str, code: str, poc: int, hours: np.ndarray, values: np.ndarray, pollutant: str
) -> pa.Table:
    index = aqi(values, pollutant).astype(int)
    return pa.table(
        {
            "aqsid": pa.repeat(aqsid, len(hours)),
            "parameter_code": pa.repeat(code, len(hours)),
            "poc": pa.repeat(poc, len(hours)),
            "datetime": hours.astype("datetime64[h]").astype("datetime64[us]"),
            "nowcast": values,
            "aqi": index,
            "category": _categories(index),
        }
    )
