"""Each bin's readings as a succession of lots, and the onsets of spoilage in them."""

import numpy as np
import pandas as pd

from aqlib.config.grain import GrainSettings
from aqlib.errors import InputError
from aqlib.grain import exposures
from aqlib.grain.tables import SPOILAGE_ONSETS, WEATHER_FIELDS

STATUSES = ("good", "degraded", "spoilage")
OPTIONAL = ("elevator", "location", "grain_type", "farmer_id")


def history(storage: pd.DataFrame, settings: GrainSettings | None = None) -> pd.DataFrame:
    """Sort the readings by bin and day, and place each in its lot. Later readings play no part.

    A new lot begins after a dispatch, with another crop or farmer, or when a spoiled bin reads
    good again after `recovery_days`. A reading dated after its own dispatch is left out.

    Adds `bin` and `lot` (numbers from 0), `has_spoiled` (at this reading or earlier), `is_onset`,
    `is_prevalent` (spoiled at the lot's first known status), and `gap_days`: for a lot that was
    still sound, the days since its previous status; otherwise NaN.
    """
    settings = settings or GrainSettings()
    rows = _in_order(storage)
    day = day_numbers(rows["reading_date"])
    is_spoiled = (rows["quality_status"] == "spoilage").to_numpy(bool, na_value=False)
    is_good = (rows["quality_status"] == "good").to_numpy(bool, na_value=False)
    has_status = rows["quality_status"].notna().to_numpy()

    is_new = np.diff(rows["bin"].to_numpy(), prepend=-1) != 0
    is_new |= (rows["dispatch_date"].shift() < rows["reading_date"]).to_numpy()
    # A misspelt crop must not split a lot.
    identities = [rows["grain_type"].where(rows["grain_type"].isin(settings.safe_moisture_pct))]
    identities += [rows["farmer_id"]] if settings.new_farmer_starts_lot else []
    for identity in identities:
        codes = pd.factorize(identity)[0]
        earlier = _previous(codes >= 0, is_new)
        is_new |= (codes >= 0) & (earlier >= 0) & (codes != codes[earlier])
    spoiled_at = _previous(is_spoiled, is_new)
    is_recovered = is_good & (spoiled_at >= 0) & (day - day[spoiled_at] >= settings.recovery_days)
    is_new |= is_recovered & (_previous(is_recovered, is_new) < spoiled_at)

    status_at = _previous(has_status, is_new)
    was_sound = _previous(is_spoiled, is_new) < 0
    is_at_risk = has_status & was_sound & (status_at >= 0)
    return rows.assign(
        lot=is_new.cumsum() - 1,
        gap_days=np.where(is_at_risk, day - day[status_at], np.nan),
        has_spoiled=is_spoiled | ~was_sound,
        is_onset=is_spoiled & is_at_risk,
        is_prevalent=is_spoiled & (status_at < 0),
    )


def onsets(
    storage: pd.DataFrame,
    daily_weather: pd.DataFrame | None = None,
    settings: GrainSettings | None = None,
) -> pd.DataFrame:
    """Return each lot's first spoiled reading after a sound one, as spoilage_onsets.

    A lot that is spoiled at its first reading has no onset, since its start was not seen.
    Without `daily_weather`, the columns of the weather before are empty.
    """
    rows = history(storage, settings)
    earlier_moisture = rows.groupby("lot")["moisture_pct"].ffill().groupby(rows["lot"]).shift()
    found = rows.assign(previous_moisture_pct=earlier_moisture)[rows["is_onset"]]
    found = found.assign(
        onset_date=found["reading_date"],
        previous_date=found["reading_date"] - pd.to_timedelta(found["gap_days"], unit="D"),
        gap_days=found["gap_days"].astype(int),
    ).reindex(columns=SPOILAGE_ONSETS.names)
    if daily_weather is not None:
        for location, days in exposures.by_location(daily_weather, rows["location"]).items():
            here = found["location"] == location
            before = exposures.lagged_means(days, exposures.PRIMARY_LAGS)
            found.loc[here, [f"{field}_before" for field in WEATHER_FIELDS]] = (
                before.reindex(found.loc[here, "onset_date"]).round(3).to_numpy()
            )
    return found.sort_values(["onset_date", "bin_id"], ignore_index=True)


def day_numbers(dates: pd.Series) -> np.ndarray:
    """Return days since 1970; a missing date is later than any other."""
    days = dates.to_numpy().astype("datetime64[D]")
    return np.where(np.isnat(days), np.iinfo(np.int32).max, days.astype(np.int64))


def _in_order(storage: pd.DataFrame) -> pd.DataFrame:
    needed = ["bin_id", "reading_date", "quality_status"]
    if lacking := [name for name in needed if name not in storage]:
        raise InputError(f"The storage table lacks {', '.join(lacking)}. Use grain.read's result.")
    rows = storage.reindex(columns=[*needed, *OPTIONAL, "moisture_pct", "dispatch_date"])
    rows = rows.assign(
        reading_date=exposures.as_calendar_days(rows["reading_date"], "reading_date"),
        dispatch_date=exposures.as_dates(rows["dispatch_date"], "dispatch_date"),
        moisture_pct=rows["moisture_pct"].astype(float),
        **{name: "" for name in ("elevator", "location") if name not in storage},
    )
    if unknown := set(rows["quality_status"].dropna().unique()) - set(STATUSES):
        raise InputError(
            f"quality_status {min(map(str, unknown))!r} is none of {', '.join(STATUSES)}."
        )
    if rows["reading_date"].isna().any() or rows["bin_id"].isna().any():
        raise InputError("Every reading needs a bin_id and a reading_date.")
    rows = rows[~(rows["dispatch_date"] < rows["reading_date"])]
    bins = rows.groupby(["elevator", "bin_id"], dropna=False, observed=True).ngroup().to_numpy()
    keys = (bins.astype(np.int64) << 32) + day_numbers(rows["reading_date"])
    rows = rows.assign(bin=bins)
    if (np.diff(keys) <= 0).any():
        order = keys.argsort()
        rows = rows.take(order)
        if (is_repeat := np.diff(keys[order]) == 0).any():
            first = rows.iloc[is_repeat.argmax()]
            raise InputError(
                f"Bin {first.bin_id} has two readings on {first.reading_date:%Y-%m-%d}. "
                "grain.read leaves one per bin and day."
            )
    return rows.reset_index(drop=True)


def _previous(is_marked: np.ndarray, is_start: np.ndarray) -> np.ndarray:
    """Return each row's nearest earlier marked row since the last start, or -1."""
    row = np.arange(len(is_marked))
    marked = np.r_[-1, np.maximum.accumulate(np.where(is_marked, row, -1))][:-1]
    return np.where(marked >= np.maximum.accumulate(np.where(is_start, row, 0)), marked, -1)
