"""Open-Meteo's replies as weather on each location's own calendar days."""

import datetime as dt
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aqlib import io, store, timeseries
from aqlib.config.grain import GrainSettings
from aqlib.errors import InputError
from aqlib.grain.tables import STG_WEATHER, WEATHER_FIELDS
from aqlib.report.html import listing
from aqlib.weather import openmeteo
from aqlib.weather.places import haversine_km

# A reply names its grid cell, which can be most of a 0.25° step from the point asked for.
NEAR_KM = 50
FROM_HOURS = {
    "temperature_2m_max": ("temperature_2m", "max"),
    "temperature_2m_min": ("temperature_2m", "min"),
    "temperature_2m_mean": ("temperature_2m", "mean"),
    "relative_humidity_2m_mean": ("relative_humidity_2m", "mean"),
    "precipitation_sum": ("precipitation", "sum"),
}
HOURLY_VARIABLES = list(dict.fromkeys(variable for variable, _ in FROM_HOURS.values()))
Found = list[tuple[io.Source, openmeteo.Reply]]


@dataclass(frozen=True)
class StagedWeather:
    """The weather of a set of replies, and the account of their days."""

    days: pd.DataFrame
    """stg_weather."""
    days_read: int
    """Local days that the replies touch, counting each as often as it is given."""
    days_repeated: int
    unused: list[str]
    """Replies for places that are far from every location."""


def read_weather(paths: io.Paths, settings: GrainSettings | None = None) -> pd.DataFrame:
    """Return the saved Open-Meteo replies among the paths as stg_weather."""
    sources = io.discover(paths)
    if not (replies := list(filter(openmeteo.is_reply, sources))):
        names = listing(source.name for source in sources) or "The folder"
        raise InputError(f"{names}: found no reply from Open-Meteo. Run `aqlib fetch grain`.")
    return stage_weather(replies, settings).days


def stage_weather(
    sources: Iterable[io.Source], settings: GrainSettings | None = None
) -> StagedWeather:
    """Turn replies into one row per location and local day, keeping a day's fullest version."""
    settings = settings or GrainSettings()
    found = [
        (source, reply)
        for source in sources
        for reply in openmeteo.read(
            source,
            utc_offset_hours=settings.utc_offset_hours,
            date_order=settings.date_order,
            date_order_setting="grain.date_order",
        )
    ]
    placed = [(each, _locations_of(each[1], settings)) for each in found]
    if found and not any(locations for _, locations in placed):
        source, reply = found[0]
        raise source.error(
            f"it is weather for latitude {reply.latitude:g}, longitude {reply.longitude:g}, over "
            f"{NEAR_KM} km from every place in grain.locations. Add the place there, with its "
            "latitude, longitude and timezone."
        )
    versions = [
        version
        for location in settings.locations
        for version in _versions(
            [each for each, at in placed if location in at], location, settings
        )
    ]
    unused = sorted({source.name for (source, _), locations in placed if not locations})
    n_unused = sum(
        len(reply.daily) or len(reply.hourly) // 24 for (_, reply), at in placed if not at
    )
    if not versions:
        return StagedWeather(store.to_frame(STG_WEATHER.schema.empty_table()), n_unused, 0, unused)
    given = pd.concat(versions, ignore_index=True).reindex(columns=[*STG_WEATHER.names, "offset"])
    n_fields = given[WEATHER_FIELDS].notna().sum(axis="columns")
    is_null = (n_fields == 0) & (given["n_hours"].fillna(0) == 0)
    given["status"] = np.select(
        [n_fields == len(WEATHER_FIELDS), is_null], ["complete", "null"], "partial"
    )
    given["worth"] = n_fields.where(given["offset"].isna(), -1)
    best_first = given.sort_values("worth", ascending=False, kind="stable")
    is_repeat = best_first.duplicated(["location", "date"])
    days = best_first[~is_repeat].sort_values(["location", "date"])
    _refuse_other_clocks(days[days["offset"].notna()], settings)
    rows = store.to_frame(STG_WEATHER.conform(days[STG_WEATHER.names]))
    return StagedWeather(rows, len(given) + n_unused, int(is_repeat.sum()), unused)


def days_from_hours(hours: pd.DataFrame, zone: dt.tzinfo) -> pd.DataFrame:
    """Aggregate hours, indexed by UTC time, to local days. A field needs all of its day's hours.

    Rain is grouped by its stamps, as in Open-Meteo's own daily sums.
    """
    fields = pd.DataFrame({field: hours[source] for field, (source, _) in FROM_HOURS.items()})
    statistics = {field: statistic for field, (_, statistic) in FROM_HOURS.items()}
    days, counts, _ = timeseries.average_with_counts(
        fields.tz_convert(zone), "D", 1.0, statistic=statistics, interval="h", keep_empty=False
    )
    days = days.round(3).assign(n_hours=counts["temperature_2m_mean"])
    return days.tz_localize(None).rename_axis("date").reset_index()


def _locations_of(reply: openmeteo.Reply, settings: GrainSettings) -> list[str]:
    if math.isnan(reply.latitude):
        return list(settings.locations) if len(settings.locations) == 1 else []
    return [name for name in settings.locations if _km(reply, name, settings) <= NEAR_KM]


def _km(reply: openmeteo.Reply, location: str, settings: GrainSettings) -> float:
    place = settings.locations[location]
    if not math.isfinite(reply.latitude + reply.longitude):
        return math.inf
    return float(haversine_km(reply.latitude, reply.longitude, place.latitude, place.longitude))


def _versions(found: Found, location: str, settings: GrainSettings) -> list[pd.DataFrame]:
    """Return the days that a location's replies give: the nearest first, then the last named."""
    found = sorted(found, key=lambda each: -_km(each[1], location, settings))[::-1]
    zone = settings.zone(location)
    versions = []
    for source, reply in found:
        if not (_has_hours(reply) or _has_days(reply)):
            raise source.error(
                f"it has neither hours of {', '.join(HOURLY_VARIABLES)} nor their daily values. "
                "A heading needs its unit, as in 'temperature_2m (°C)'. Download it again, or "
                "move it away."
            )
    hourly = [
        reply.hourly.assign(source_file=source.name) for source, reply in found if _has_hours(reply)
    ]
    if hourly:
        # Hours are pooled first, because a local day can straddle two replies.
        pooled = pd.concat(hourly).reindex(columns=["time", "source_file", *HOURLY_VARIABLES])
        hours = pooled.groupby("time").first()
        days = days_from_hours(hours[HOURLY_VARIABLES], zone)
        day_of_hour = pd.DatetimeIndex(hours.index).tz_convert(zone).tz_localize(None).normalize()
        files = hours["source_file"].groupby(day_of_hour).last()
        versions.append(days.assign(source_file=days["date"].map(files)))
    for source, reply in found:
        if _has_days(reply):
            if reply.utc_offset_seconds is None:
                raise source.error(
                    "it lacks the location lines, so the clock of its days is unknown. Download "
                    "it with them, or set grain.utc_offset_hours."
                )
            offset = reply.utc_offset_seconds / 3600
            is_local = _offset_hours(reply.daily["date"], zone) == offset
            wrong_offset = np.where(is_local, np.nan, offset)
            versions.append(reply.daily.assign(source_file=source.name, offset=wrong_offset))
    return [version.assign(location=location) for version in versions]


def _has_hours(reply: openmeteo.Reply) -> bool:
    return not reply.hourly.filter(HOURLY_VARIABLES).empty


def _has_days(reply: openmeteo.Reply) -> bool:
    return not reply.daily.filter(WEATHER_FIELDS).empty


def _offset_hours(dates: pd.Series, zone: dt.tzinfo) -> np.ndarray:
    noon = pd.DatetimeIndex(dates) + pd.Timedelta(hours=12)
    local = noon.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    return ((local - noon) / pd.Timedelta(hours=1)).to_numpy()


def _refuse_other_clocks(days: pd.DataFrame, settings: GrainSettings) -> None:
    if len(days):
        day = days.iloc[0]
        true_offset = _offset_hours(days["date"], settings.zone(day["location"]))[0]
        raise InputError(
            f"{day['source_file']}: its days are cut at UTC{day['offset']:+g}, but on "
            f"{day['date']:%Y-%m-%d} {day['location']} was at UTC{true_offset:+g}, and daily "
            "values cannot be moved to other hours. Remove it and run `aqlib fetch grain`, or set "
            f"grain.utc_offset_hours to {day['offset']:g} to use its days as they are."
        )
