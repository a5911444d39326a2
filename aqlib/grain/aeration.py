"""The grain's likely temperature, and the days on which fans would have cooled it."""

import numpy as np
import pandas as pd

from aqlib import store, timeseries
from aqlib.config.grain import GrainSettings
from aqlib.errors import InputError
from aqlib.grain import crops, exposures
from aqlib.grain.tables import AERATION_DAYS

STAND_IN_DAYS, MEASURED_DAYS = 21, 14
# North Dakota State University: cool with air 6 to 8 °C below the grain, down to -1 to -7 °C.
COOLING_MARGIN_C, COOL_ENOUGH_C = 6.0, -1.0
# The moisture equations fail near -56 °C.
COLDEST_C = -50.0


def grain_temperature(
    calendar: pd.DataFrame, as_of: pd.Timestamp, settings: GrainSettings
) -> pd.Series:
    """Return the temperature of the grain by day, in °C, from that day's and earlier air."""
    air = calendar["temperature_2m_mean"]
    grain: pd.Series = timeseries.rolling_mean(air, STAND_IN_DAYS, 0.3, interval="D")
    if settings.grain_temperature_c is not None:
        grain.loc[measured_from(as_of) : as_of] = settings.grain_temperature_c
    return grain.clip(lower=COLDEST_C)


def measured_from(as_of: pd.Timestamp) -> pd.Timestamp:
    """Return the first day for which a measured grain temperature is taken to hold."""
    return as_of - pd.Timedelta(days=MEASURED_DAYS - 1)


def ranking_day(storage: pd.DataFrame, settings: GrainSettings) -> pd.Timestamp:
    """Return the day that counts as today."""
    return pd.Timestamp(settings.as_of or _reading_days(storage).max()).as_unit("us")


def _reading_days(storage: pd.DataFrame) -> pd.Series:
    if "reading_date" not in storage:
        raise InputError("The storage table lacks reading_date. Use grain.read's result.")
    return exposures.as_calendar_days(storage["reading_date"].drop_duplicates(), "reading_date")


def aeration_days(
    storage: pd.DataFrame, daily_weather: pd.DataFrame, settings: GrainSettings | None = None
) -> pd.DataFrame:
    """Return aeration_days, from the first reading to the last day of weather.

    A day suits aeration if it is dry and its mean is 6 °C below grain that is still above -1 °C.
    Air that cold also has its dew point below the grain, so it cannot wet it by condensation.
    """
    settings = settings or GrainSettings()
    as_of, first = ranking_day(storage, settings), _reading_days(storage).min()
    places = storage.get("location", pd.Series([""]))
    found = []
    for location, calendar in exposures.by_location(daily_weather, places).items():
        days = calendar.assign(grain_temperature_c=grain_temperature(calendar, as_of, settings))
        days = days.loc[first:].dropna(subset="temperature_2m_mean")
        air, grain = days["temperature_2m_mean"], days["grain_temperature_c"]
        rain, humidity = days["precipitation_sum"], days["relative_humidity_2m_mean"]
        suits = (air <= grain - COOLING_MARGIN_C) & (grain > COOL_ENOUGH_C) & (rain == 0)
        humidity = humidity.where(humidity.between(0, 100, inclusive="neither"))
        found.append(
            days.assign(
                location=location,
                date=days.index,
                grain_temperature_c=grain.round(1),
                suits_aeration=suits.astype("boolean").where(grain.notna() & rain.notna()),
                is_extrapolated=air < crops.EXTRAPOLATED_BELOW_C,
                **{
                    f"{crop}_emc_pct": np.round(
                        crops.equilibrium_moisture(crop, air.clip(lower=COLDEST_C), humidity), 1
                    )
                    for crop in crops.HENDERSON
                },
            )[AERATION_DAYS.names]
        )
    if not found:
        return store.to_frame(AERATION_DAYS.schema.empty_table())
    return pd.concat(found, ignore_index=True)
