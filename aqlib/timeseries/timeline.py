"""A table's rows in order of group and time, with how much of the calendar each covers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from aqlib.errors import InputError
from aqlib.timeseries.frames import By, Floats, Ints, groups
from aqlib.timeseries.periods import Period, parse_length

Stamps = Literal["start", "end"]
# A shorter step than the usual one sets the interval once it makes up this share of the steps.
_SHARE_OF_STEPS = 0.05
# Steps within this factor of each other are one step, read from an unsteady clock.
_JITTER = 1.5
_SHARE_OF_STEADY_CLOCK = 0.8


@dataclass(frozen=True)
class Timeline:
    """One entry for each group and distinct time. Times and lengths are in microseconds."""

    ticks: Ints
    group: Ints
    labels: pd.DataFrame
    bounds: Ints
    """Group g holds the entries from bounds[g] up to bounds[g + 1]."""
    intervals: Floats
    """Each group's time between readings; NaN if there is nothing to tell it from."""
    cover: Floats | None
    """The share of an interval before the next entry; None if all have a whole one."""
    entry_of_row: Ints | None
    """None if the rows are the entries already."""

    @classmethod
    def of(cls, frame: pd.DataFrame, by: By, interval: Period | None) -> "Timeline":
        """Order the rows of a table that is indexed by time and is not empty."""
        group, labels = groups(frame, by)
        ticks, entry_of_row = ticks_of(frame.index), None
        steps = np.diff(ticks)
        is_ordered = steps > 0
        if len(labels) > 1:
            is_ordered = (group[1:] > group[:-1]) | ((group[1:] == group[:-1]) & is_ordered)
        if not is_ordered.all():
            order = np.lexsort((ticks, group))
            group, ticks = group[order], ticks[order]
            is_new = np.r_[True, (np.diff(group) != 0) | (np.diff(ticks) != 0)]
            entry_of_row = np.empty_like(order)
            entry_of_row[order] = np.cumsum(is_new) - 1
            group, ticks = group[is_new], ticks[is_new]
            steps = np.diff(ticks)
        bounds = np.searchsorted(group, np.arange(len(labels) + 1))
        steps = np.append(steps, np.inf)
        steps[bounds[1:] - 1] = np.inf
        if interval is None and isinstance(frame.index.freq, pd.offsets.Tick) and len(frame) == 1:
            interval = frame.index.freq
        if interval is None:
            intervals = np.array([usual_step(part[:-1]) for part in np.split(steps, bounds[1:-1])])
            intervals[np.isnan(intervals)] = usual_step(intervals[~np.isnan(intervals)])
        else:
            intervals = np.full(len(labels), microseconds(parse_length(interval)), float)
        share = np.divide(steps, intervals[group] if len(labels) > 1 else intervals, out=steps)
        is_short = share < 1 / _JITTER
        cover = np.where(is_short, share, 1.0) if is_short.any() else None
        return cls(ticks, group, labels, bounds, intervals, cover, entry_of_row)

    def arrange(self, values: Floats) -> Floats:
        """Put a column in the entries' order, averaging rows that share a time."""
        if self.entry_of_row is None:
            return values
        present = ~np.isnan(values)
        entries, size = self.entry_of_row[present], len(self.ticks)
        return ratio(np.bincount(entries, values[present], size), np.bincount(entries, None, size))


def sampling_interval(times: pd.DatetimeIndex) -> pd.Timedelta:
    """Return the time between readings, however many are absent; NaT for fewer than two.

    >>> sampling_interval(pd.to_datetime([0, 1, 3, 5, 7], unit="h"))
    Timedelta('0 days 01:00:00')
    """
    steps = np.diff(np.sort(ticks_of(times)))
    step = usual_step(steps[steps > 0])
    return pd.NaT if np.isnan(step) else pd.Timedelta(np.timedelta64(round(step), "us"))


def usual_step(steps: np.ndarray, share: float = _SHARE_OF_STEPS) -> float:
    """Return the shortest step that makes up `share` of all, undisturbed by an unsteady clock.

    >>> usual_step(np.array([60, 60, 3480, 60, 60])), usual_step(np.array([60, 61, 61, 60, 900]))
    (60.0, 60.5)
    """
    if not len(steps):
        return np.nan
    # NumPy's vectorised sort is several times faster than the selection that its quantiles use.
    steps = np.sort(steps)
    short = steps[int(share * len(steps))]
    alike = steps[
        steps.searchsorted(short / _JITTER, "right") : steps.searchsorted(short * _JITTER)
    ]
    middle = alike[len(alike) // 2]
    # Where nearly every step is the same, the few odd ones are restarts and not the pace.
    return float(middle if np.mean(alike == middle) > _SHARE_OF_STEADY_CLOCK else alike.mean())


def capture_of(readings: np.ndarray, length: np.ndarray, interval: np.ndarray) -> Floats:
    """Return the share of a length of time that so many readings fill."""
    # Rounding is mostly down, since only whole readings fit; but twelve months make a year.
    return np.minimum(readings / np.maximum(np.floor(length / interval + 0.3), 1), 1)


def at_starts(frame: pd.DataFrame, stamps: Stamps) -> pd.DataFrame:
    """Move times that mark an interval's end to just inside it, so that 24:00 is in its day."""
    if stamps not in ("start", "end"):
        raise InputError(f"stamps is {stamps!r}; it must be 'start' or 'end'.")
    if stamps == "start":
        return frame
    return frame.set_axis(frame.index.as_unit("us") - pd.Timedelta(1, "us"))


def enough(capture: Floats, min_capture: float) -> np.ndarray:
    """Tell where capture meets a threshold. Unknown capture meets only a threshold of zero."""
    if not 0 <= min_capture <= 1:
        raise InputError(f"min_capture is {min_capture}; give a fraction, such as 0.75 for 75%.")
    return np.nan_to_num(capture) >= min_capture - 1e-12


def ratio(top: np.ndarray, bottom: np.ndarray) -> Floats:
    """Divide, with NaN where there is nothing to divide by."""
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    return np.divide(top, bottom, out=np.full(shape, np.nan), where=bottom != 0)


def ticks_of(times: pd.DatetimeIndex) -> Ints:
    """Return microseconds since 1970, in UTC if the times have a zone."""
    return np.asarray(times.as_unit("us").asi8)


def microseconds(length: pd.Timedelta) -> int:
    """Return a length in the timeline's unit."""
    return int(length // pd.Timedelta(1, "us"))
