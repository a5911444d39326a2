"""General filters. Each returns true where it fires, in the shape of its input, and never on NaN.

The time-aware ones need a sorted DatetimeIndex.
"""

from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from aqlib.errors import InputError
from aqlib.timeseries import sampling_interval
from aqlib.timeseries.frames import check_years
from aqlib.timeseries.periods import parse_length

Data = TypeVar("Data", pd.Series, pd.DataFrame)

# The median size of the step between two independent Gaussian values, in their sigmas.
MEDIAN_STEP_SIGMAS = 0.6745 * np.sqrt(2)


def n_sigma(data: Data, n: float = 5) -> Data:
    """Find values over `n` standard deviations from the mean of the whole series."""
    return (data - data.mean()).abs() > n * data.std()


def iqr(data: Data, factor: float = 1.5, *, log: bool = False) -> Data:
    """Find values beyond Tukey's fences. With `log`, only positive values are judged.

    >>> iqr(pd.Series([1, 2, 3, 4, 7.0])).any(), iqr(pd.Series([1, 2, 3, 4, 7.1])).any()
    (np.False_, np.True_)
    """
    values: Any = np.log10(data.where(data > 0)) if log else data
    return _beyond_fences(values, values.quantile(0.25), values.quantile(0.75), factor)


def time_aware_rolling_iqr(
    data: Data, window: str = "24h", factor: float = 5, min_points: int = 5
) -> Data:
    """Like `iqr`, on the trailing window; the whole series stands in where that has too few."""
    rolling = _rolling(data, window, min_points)
    lower, upper = (rolling.quantile(q).fillna(data.quantile(q)) for q in (0.25, 0.75))
    return _beyond_fences(data, lower, upper, factor)


def time_aware_std_QC(data: Data, window: str = "6h", n: float = 3, min_points: int = 4) -> Data:
    """Like `n_sigma`, on the trailing window; the whole series stands in where that has too few.

    A value is not part of its own window, where it would widen the limits that judge it.
    """
    before = _rolling(data, window, min_points, closed="left")
    deviation = (data - before.mean().fillna(data.mean())).abs()
    return deviation > n * before.std().fillna(data.std())


def bidirectional_trend_std_QC(
    data: Data, window: str = "6h", n: float = 3, min_points: int = 4
) -> Data:
    """Find values that stand out from both the window before and the window after them.

    A rise, fall or lasting step agrees with one side, so it is spared. Each window's standard
    deviation counts as at least a tenth of the whole series'.
    """

    def stands_out(values: Data) -> Data:
        side = _rolling(values, window, min_points, closed="left")
        deviation = (values - side.mean().fillna(data.mean())).abs()
        return (deviation > n * side.std().fillna(data.std())) & (deviation > n * data.std() / 10)

    forwards = stands_out(data)
    mirrored = data.iloc[::-1].set_axis(data.index.max() - data.index[::-1])
    return forwards & stands_out(mirrored).to_numpy()[::-1]


def filter_error_status(
    status: pd.Series, error_bits: Collection[int] = (), *, ok: Collection[Any] = (0,)
) -> pd.Series:
    """Find status words that hold all the bits of one of `error_bits`; with none, any not `ok`.

    >>> filter_error_status(pd.Series([0, 128, 384, 385]), [384]).tolist()
    [False, False, True, True]
    """
    if not error_bits:
        return status.notna() & ~status.isin(ok)
    words = status.fillna(0).to_numpy(np.int64)
    return pd.Series(np.any([words & code == code for code in error_bits], axis=0), status.index)


def hourly_completeness_QC(
    data: pd.Series | pd.DataFrame, step: Any = None, minimum: float = 0.5
) -> pd.Series:
    """Find the rows of clock hours that hold under `minimum` of their expected measurements.

    `step` is the time between measurements: one length, or one for each row. The first and last
    hours are judged on the part that the record spans.
    """
    times = _times(data)
    if not len(times):
        return pd.Series(False, times)
    is_measured = pd.DataFrame(data).notna().to_numpy().any(axis=1)
    lengths = sampling_interval(times) if step is None else step
    seconds = np.asarray(pd.to_timedelta(lengths) / pd.Timedelta(seconds=1))
    seconds = np.broadcast_to(seconds, len(times))
    instants = times.as_unit("s").asi8
    hour_starts = instants - times.tz_localize(None).as_unit("s").asi8 % 3600
    codes, hours = pd.factorize(hour_starts)
    spanned = np.minimum(hours + 3600, instants[-1] + seconds[-1]) - np.maximum(hours, instants[0])
    is_short = np.bincount(codes, is_measured * seconds) < minimum * spanned
    return pd.Series(is_short[codes] & is_measured, times)


def spike_detection(data: Data, n: float = 5, floor: float = 0, window: int = 7) -> Data:
    """Find values over `n` noise sigmas, and over `floor`, from the median of their neighbours.

    The noise is the median step between neighbours: near the value or in the whole series,
    whichever is more. A step or a plume longer than half of `window` is no spike.
    """
    if isinstance(data, pd.DataFrame):
        found = {name: spike_detection(data[name], n, floor, window).array for name in data}
        return pd.DataFrame(found, data.index)
    is_present = data.notna().to_numpy()
    values = pd.Series(data.to_numpy(float)[is_present])
    steps = values.diff().abs()
    # In a series that is mostly flat the median step is zero; the mean step is not.
    overall = max(steps.median(), steps.mean() / 2) if len(values) > 2 else np.inf
    nearby = steps.rolling(7 * window, center=True, min_periods=1).median()
    sigma = nearby.clip(lower=overall) / MEDIAN_STEP_SIGMAS
    deviation = (values - values.rolling(window, center=True, min_periods=3).median()).abs()
    is_spike = np.zeros(len(data), bool)
    is_spike[is_present] = (deviation > n * sigma) & (deviation > floor)
    return pd.Series(is_spike, data.index, name=data.name)


def _beyond_fences(data: Data, lower: Any, upper: Any, factor: float) -> Data:
    reach = factor * (upper - lower)
    return (data < lower - reach) | (data > upper + reach)


def _rolling(data: Data, window: str, min_points: int, closed: Any = None) -> Any:
    length = parse_length(window)
    return data.set_axis(_times(data)).rolling(length, min_periods=min_points, closed=closed)


def _times(data: pd.Series | pd.DataFrame) -> Any:
    is_timed = isinstance(data.index, pd.DatetimeIndex | pd.TimedeltaIndex)
    if not (is_timed and data.index.is_monotonic_increasing):
        raise InputError("This filter needs rows indexed by time, in order. Use sort_index().")
    if isinstance(data.index, pd.DatetimeIndex):
        check_years(data.index)
    return data.index
