"""Rank the bins in storage by a screening index, and show how that ranking did in the past."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from aqlib import timeseries
from aqlib.config.grain import GrainSettings
from aqlib.grain import aeration, crops, exposures, lots
from aqlib.grain.tables import BIN_RISK, BIN_RISK_RECORD

# A sign earns its points in proportion as it goes from the first level to the second.
# The weights are judgement; they were not fitted to any data.
SIGNS = {
    "excess_moisture_pct": (-1.0, 2.0, 35),
    "moisture_rise_pct": (0.1, 0.6, 15),
    "equilibrium_rh_pct": (65.0, 75.0, 10),
    "storage_time_used_pct": (0.0, 100.0, 10),
    "is_degraded": (0.0, 1.0, 20),
}
# Not knowing is never low risk: a stale or incomplete reading gets these.
UNKNOWN_POINTS = 10
RISING_PCT, MOULD_RH_PCT, TIME_USED_PCT = 0.3, 70.0, 50.0
TREND_DAYS = 7
TOP_SHARE, RECORD_LEADS = 0.1, (1, 7)
SPOILED, CHECK, CLEAR = "spoiled", "check", "no warning"


def bin_risk(
    storage: pd.DataFrame,
    daily_weather: pd.DataFrame | None = None,
    settings: GrainSettings | None = None,
) -> pd.DataFrame:
    """Return bin_risk: the bins that hold grain on the ranking day, the most urgent first.

    Spoiled bins lead, then those with a reason to check. The index orders a round of
    inspection; it is not a probability.
    """
    settings = settings or GrainSettings()
    as_of = aeration.ranking_day(storage, settings)
    signs = _signs(storage, daily_weather, settings)
    today = lots.day_numbers(pd.Series([as_of]))[0]
    held, age, index = _screen(signs, settings)(today)
    bins = signs.iloc[held].assign(as_of=as_of, days_since_reading=age, points=index)
    reasons = [_reasons(row, settings) for row in bins.itertuples()]
    urgency = np.where(bins["has_spoiled"], 0, [1 if found else 2 for found in reasons]).astype(int)
    bins = bins.assign(
        urgency=urgency,
        risk_index=bins["points"].mask(bins["has_spoiled"], 100),
        level=np.array([SPOILED, CHECK, CLEAR])[urgency],
        reasons=["; ".join(found) for found in reasons],
    ).sort_values(["urgency", "points", "bin"], ascending=[True, False, True])
    bins = bins.assign(rank=np.arange(1, len(bins) + 1))[BIN_RISK.names]
    rounded = ["risk_index", "grain_temperature_c", "equilibrium_rh_pct", "storage_time_used_pct"]
    return bins.round(dict.fromkeys(rounded, 1)).reset_index(drop=True)


def risk_record(
    storage: pd.DataFrame,
    daily_weather: pd.DataFrame | None = None,
    settings: GrainSettings | None = None,
) -> pd.DataFrame:
    """Return bin_risk_record: the onsets whose bin was in the index's top tenth a little earlier.

    Each past ranking is of the sound bins then in storage, from the readings up to that day.
    A bin that ties with others takes the worst of their ranks.
    """
    settings = settings or GrainSettings()
    signs = _signs(storage, daily_weather, settings)
    screen = _screen(signs, settings)
    lot, is_sound = signs["lot"].to_numpy(), ~signs["has_spoiled"].to_numpy()
    excess = signs["excess_moisture_pct"].fillna(-np.inf).to_numpy()
    onset_lots = signs[signs["is_onset"]].groupby("day")["lot"].agg(list)
    record = []
    for lead in RECORD_LEADS:
        totals = np.zeros(4)
        for day, struck in onset_lots.items():
            held, _, index = screen(day - lead)
            held, index = held[is_sound[held]], index[is_sound[held]]
            is_struck = np.isin(lot[held], struck)
            top = math.ceil(TOP_SHARE * len(held))
            hits = [
                np.count_nonzero(
                    np.searchsorted(np.sort(-score), -score[is_struck], "right") <= top
                )
                for score in (index, excess[held])
            ]
            totals += [is_struck.sum(), *hits, is_struck.sum() * top / max(len(held), 1)]
        record.append([lead, *totals[:3].astype(int), round(totals[3], 2)])
    return pd.DataFrame(record, columns=BIN_RISK_RECORD.names)


def _signs(
    storage: pd.DataFrame, daily_weather: pd.DataFrame | None, settings: GrainSettings
) -> pd.DataFrame:
    """Describe each lot at each of its readings, from that reading and earlier ones only."""
    rows = lots.history(storage, settings)
    day = lots.day_numbers(rows["reading_date"])
    by_lot = rows.groupby("lot")
    moisture = by_lot["moisture_pct"].ffill().to_numpy()
    crop = rows["grain_type"].where(rows["grain_type"].isin(settings.safe_moisture_pct))
    crop = crop.groupby(rows["lot"]).ffill()
    limit = crop.map(settings.safe_moisture_pct).to_numpy(float)
    temperature = _temperatures(rows, daily_weather, settings)

    humidity = np.full(len(rows), np.nan)
    for name in crops.HENDERSON:
        own = (crop == name).to_numpy(bool, na_value=False)
        own = own & (moisture > 0)
        humidity[own] = crops.equilibrium_humidity(name, temperature[own], moisture[own])
    elapsed = np.diff(day, prepend=0) * (np.diff(rows["lot"], prepend=-1) == 0)
    used = pd.Series(100 * elapsed * crops.storage_life_used_per_day(temperature, moisture))
    used = used.where(crop.isin(crops.CEREALS)).groupby(rows["lot"]).cumsum()
    signs = rows.assign(
        day=day,
        is_incomplete=rows[["moisture_pct", "quality_status"]].isna().any(axis="columns")
        | np.isnan(limit),
        has_no_moisture=rows["moisture_pct"].isna(),
        is_degraded=by_lot["quality_status"].ffill() == "degraded",
        moisture_pct=moisture,
        safe_moisture_pct=limit,
        excess_moisture_pct=(moisture - limit).round(6),
        moisture_rise_pct=_weekly_rise(rows),
        grain_temperature_c=temperature,
        equilibrium_rh_pct=humidity,
        is_extrapolated=temperature < crops.EXTRAPOLATED_BELOW_C,
        storage_time_used_pct=used.groupby(rows["lot"]).ffill(),
    )
    points = sum(
        np.nan_to_num(np.interp(signs[name].to_numpy(float), [low, high], [0, most]))
        for name, (low, high, most) in SIGNS.items()
    )
    return signs.assign(points=points)


def _temperatures(
    rows: pd.DataFrame, daily_weather: pd.DataFrame | None, settings: GrainSettings
) -> np.ndarray:
    as_of = aeration.ranking_day(rows, settings)
    temperature = np.full(len(rows), np.nan)
    if daily_weather is not None:
        for location, calendar in exposures.by_location(daily_weather, rows["location"]).items():
            here = (rows["location"] == location).to_numpy()
            by_day = aeration.grain_temperature(calendar, as_of, settings)
            temperature[here] = by_day.reindex(rows["reading_date"][here])
    if settings.grain_temperature_c is not None and len(rows):
        is_recent = rows["reading_date"].between(aeration.measured_from(as_of), as_of)
        temperature[is_recent] = settings.grain_temperature_c
    return temperature


def _weekly_rise(rows: pd.DataFrame) -> np.ndarray:
    """Return the lot's mean moisture over the last 7 days, less that of the 7 before."""
    # Whole thousandths, so that a long running sum loses nothing.
    read = pd.DataFrame({"lot": rows["lot"], "moisture": (rows["moisture_pct"] * 1000).round()})
    read.index = pd.DatetimeIndex(rows["reading_date"])
    # The bin may not have been read a week ago, so that day is added without a value.
    week_ago = read.assign(moisture=np.nan).set_axis(read.index - pd.Timedelta(days=TREND_DAYS))
    means = timeseries.rolling_mean(
        pd.concat([read, week_ago]), TREND_DAYS, 0, by="lot", interval="D"
    )
    recent, earlier = np.split(means["moisture"].to_numpy(), 2)
    return ((recent - earlier) / 1000).round(2)


def _screen(
    signs: pd.DataFrame, settings: GrainSettings
) -> Callable[[int], tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Return a function from a day to the held bins' latest rows, their ages and their index."""
    bins, day = signs["bin"].to_numpy(np.int64), signs["day"].to_numpy()
    dispatched = lots.day_numbers(signs["dispatch_date"])
    points, is_incomplete = signs["points"].to_numpy(), signs["is_incomplete"].to_numpy()
    keys, every_bin = (bins << 32) + day, np.unique(bins)

    def on(today: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        latest = np.searchsorted(keys, (every_bin << 32) + today, "right") - 1
        held = latest[(latest >= 0) & (bins[latest] == every_bin) & (dispatched[latest] > today)]
        age = today - day[held]
        is_unknown = (age >= settings.stale_days) | is_incomplete[held]
        return held, age, points[held] + UNKNOWN_POINTS * is_unknown

    return on


def _reasons(row: Any, settings: GrainSettings) -> list[str]:
    roughly = ", extrapolated" if row.is_extrapolated else ""
    excess, rise = row.excess_moisture_pct, row.moisture_rise_pct
    humidity, used, age = row.equilibrium_rh_pct, row.storage_time_used_pct, row.days_since_reading
    reasons = {
        "spoilage recorded and no dispatch": row.has_spoiled,
        "quality degraded": row.is_degraded,
        f"moisture {row.moisture_pct:g}%, limit {row.safe_moisture_pct:g}%": excess > 0,
        f"moisture up {rise:.1f} points in a week": rise >= RISING_PCT,
        f"{humidity:.0f}% humidity between kernels{roughly}": humidity >= MOULD_RH_PCT,
        f"{used:.0f}% of storage time used": used >= TIME_USED_PCT,
        f"not read for {age} days": age >= settings.stale_days,
        "no usable moisture in the last reading": row.has_no_moisture,
        "no usable status in the last reading": pd.isna(row.quality_status),
        "no safe moisture is set for this grain": math.isnan(row.safe_moisture_pct),
    }
    return [reason for reason, applies in reasons.items() if applies]
