"""Moving means over a length of time, however many rows are absent."""

from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer

from aqlib.errors import InputError
from aqlib.timeseries import frames
from aqlib.timeseries.frames import By, Data, Ints
from aqlib.timeseries.periods import Period, parse_length
from aqlib.timeseries.timeline import Timeline, capture_of, enough, microseconds

Align = Literal["right", "left", "centre", "center"]
_SHARE_AHEAD = {"right": 0.0, "centre": 0.5, "center": 0.5, "left": 1.0}
_MOST_READINGS, _LONGER_THAN_ANY_RECORD = 10**9, 2**61


def rolling_mean(
    data: Data,
    window: Period | int,
    min_capture: float = 0.75,
    *,
    align: Align = "right",
    by: By = None,
    interval: Period | None = None,
) -> Any:
    """Return the moving mean of each column of numbers, row for row; a Series gives a Series.

    `window` is a length such as "8h", or a number of sampling intervals. It ends with its row
    ("right"), begins with it ("left"), or is centred on it, an even window reaching one reading
    further ahead than back. A mean is blank unless readings fill `min_capture` of the window.
    `by` and `interval` are as in `average_with_counts`.

    >>> hours = pd.to_datetime([0, 1, 2, 9], unit="h")
    >>> rolling_mean(pd.Series([1, 2, 6, 5], hours), "2h").tolist()
    [nan, 1.5, 4.0, nan]
    """
    if align not in _SHARE_AHEAD:
        raise InputError(f"align is {align!r}; it must be 'right', 'left' or 'centre'.")
    frame = frames.timed(data)
    columns = frames.numeric_columns(frame, but=frames.names(by))
    result = pd.DataFrame(np.nan, data.index, columns)
    if len(frame):
        timeline = Timeline.of(frame, by, interval)
        lengths = _lengths(timeline, window)
        windows = _Windows(bounds=_bounds(timeline, lengths, align))
        values = pd.DataFrame(
            np.array([timeline.arrange(frames.numbers(frame, name)) for name in columns]).T
        )
        cover = values.notna().mul(1.0 if timeline.cover is None else timeline.cover, axis="index")
        covered = cover.rolling(windows, min_periods=0).sum().to_numpy()
        capture = capture_of(
            covered.T, lengths[timeline.group], timeline.intervals[timeline.group]
        ).T
        means = values.rolling(windows, min_periods=1).mean().where(enough(capture, min_capture))
        rows = slice(None) if timeline.entry_of_row is None else timeline.entry_of_row
        result = pd.DataFrame(means.to_numpy()[rows], data.index, columns)
    return result.iloc[:, 0].rename(data.name) if isinstance(data, pd.Series) else result


class _Windows(BaseIndexer):
    def get_window_bounds(
        self,
        num_values: int = 0,
        min_periods: int | None = None,
        center: bool | None = None,
        closed: str | None = None,
        step: int | None = None,
    ) -> Any:
        return self.bounds


def _lengths(timeline: Timeline, window: Period | int) -> Ints:
    if not isinstance(window, int | np.integer):
        return np.full(len(timeline.labels), microseconds(parse_length(window)))
    if not 1 <= window <= _MOST_READINGS:
        raise InputError(f"The window is {window}; it must hold 1 to {_MOST_READINGS:,} readings.")
    lengths = np.nan_to_num(timeline.intervals, nan=1) * window
    return np.minimum(lengths, _LONGER_THAN_ANY_RECORD).astype(np.int64)


def _bounds(timeline: Timeline, lengths: Ints, align: Align) -> tuple[Ints, Ints]:
    starts, ends = np.empty_like(timeline.ticks), np.empty_like(timeline.ticks)
    side: Literal["left", "right"] = "left" if align == "left" else "right"
    for (first, stop), length in zip(pairwise(timeline.bounds), lengths, strict=True):
        ticks = timeline.ticks[first:stop]
        far = ticks + int(length * _SHARE_AHEAD[align])
        starts[first:stop] = first + np.searchsorted(ticks, far - length, side)
        ends[first:stop] = first + np.searchsorted(ticks, far, side)
    return starts, ends
