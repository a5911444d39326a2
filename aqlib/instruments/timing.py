"""When each measurement was made, and how often measurements are due."""

import datetime as dt
from collections.abc import Sequence

import numpy as np
import pandas as pd

from aqlib.errors import InputError
from aqlib.instruments.formats.recording import Recording
from aqlib.timeseries.timeline import usual_step

# Fewer steps than this do not show a file's own pace.
ENOUGH_STEPS = 4
# Restarts leave short steps in a file, so its pace must be a common one.
SHARE_OF_STEPS = 0.25


def stamps_of(recordings: Sequence[Recording], zone: dt.tzinfo | None) -> pd.DatetimeIndex:
    """Join the recordings' stamps. With a zone they become instants; a stated offset wins."""
    clock = pd.DatetimeIndex(np.concatenate([each.stamps for each in recordings]), name="time")
    if zone is None:
        return clock.as_unit("us")
    owner = np.repeat(np.arange(len(recordings)), [len(each) for each in recordings])
    offsets = np.concatenate(
        [
            np.full(len(each), np.nan) if each.offsets is None else each.offsets
            for each in recordings
        ]
    )
    is_stated = np.abs(offsets) <= 86400
    local = clock.tz_localize(zone, ambiguous=_is_first_pass(clock, owner, zone), nonexistent="NaT")
    for row in np.flatnonzero(local.isna() & ~is_stated)[:1]:
        raise InputError(
            f"{recordings[owner[row]].file}: {clock[row]} does not exist in {zone}, so this clock "
            "ignores daylight saving. Set timezone to its fixed offset, such as UTC+01:00."
        )
    seconds = np.where(is_stated, clock.asi8 - np.where(is_stated, offsets, 0), local.asi8)
    instants = pd.DatetimeIndex(seconds.astype("datetime64[s]"), name="time", tz="UTC")
    return instants.tz_convert(zone).as_unit("us")


def steps_of(recordings: Sequence[Recording], nominal: float) -> np.ndarray:
    """Return the seconds that each row stands for: as stated, else by its file's usual step."""
    overall = None
    steps = []
    for each in recordings:
        if len(each) > ENOUGH_STEPS:
            usual = pace(each.stamps, nominal)
        else:
            overall = overall or pace(np.concatenate([r.stamps for r in recordings]), nominal)
            usual = overall
        stated = np.zeros(len(each)) if each.seconds is None else each.seconds
        steps.append(np.where((stated >= 1) & (stated <= 86400), stated, usual))
    return np.concatenate(steps)


def pace(stamps: np.ndarray, nominal: float) -> float:
    """Return the seconds between measurements; at most `nominal` if too few stamps show it.

    >>> pace(np.array([0, 60, 120, 3600, 3660, 3720], "datetime64[s]"), nominal=300)
    60.0
    """
    steps = np.diff(np.sort(stamps.view(np.int64)))
    steps = steps[steps > 0]
    is_even = len(steps) > 1 and steps.min() == steps.max()
    if len(steps) < ENOUGH_STEPS and not is_even:
        return float(min([nominal, *np.sort(steps)[len(steps) // 2 :]]))
    return usual_step(steps, SHARE_OF_STEPS)


def count_off_grid(starts: pd.DatetimeIndex, steps: np.ndarray) -> int:
    """Count stamps that lie over a tenth of a step from the clock's own grid of steps."""
    whole = np.maximum(steps.round().astype(np.int64), 1)
    past = starts.tz_localize(None).as_unit("s").asi8 % 86400 % whole
    return int(np.count_nonzero(np.minimum(past, whole - past) > whole / 10))


def _is_first_pass(clock: pd.DatetimeIndex, owner: np.ndarray, zone: dt.tzinfo) -> np.ndarray:
    """In the hour that autumn repeats, tell the rows from before a file's clock steps back."""
    is_first = np.ones(len(clock), bool)
    rows = np.flatnonzero(clock.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").isna())
    nights = [owner[rows], clock[rows].normalize()]
    steps_back = pd.Series(clock.asi8[rows]).groupby(nights).diff() <= 0
    is_first[rows] = ~steps_back.groupby(nights).cummax().to_numpy(bool)
    return is_first
