"""Theil-Sen trends, with intervals that allow for one month being like the next."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aqlib.errors import InputError
from aqlib.report.html import paragraph, significant
from aqlib.timeseries import frames
from aqlib.timeseries.averaging import average
from aqlib.timeseries.frames import By, Data, Floats, Ints
from aqlib.timeseries.periods import Period
from aqlib.timeseries.timeline import ticks_of

# openair's year, so that slopes agree with its to every digit.
_MICROSECONDS_A_YEAR = 365 * 86_400e6
RESAMPLES = 999
FEWEST_FOR_INTERVAL = 6
_MOST_POINTS = 5000
# A long series is resampled on this many of its pairs, which widens its interval very slightly.
_MOST_RESAMPLED_PAIRS = 10_000
# Few enough to stay in the processor's cache.
_SLOPES_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Trend:
    """A change per year, in the data's unit. What the data cannot give is NaN."""

    slope: float
    ci_low: float
    ci_high: float
    p_value: float
    percent_per_year: float
    """The slope against the line's value halfway through the record."""
    n: int
    points: pd.DataFrame = field(repr=False, compare=False)
    """By period: `value`, less its season if that was asked for, and the `fitted` line."""
    confidence: float = 0.95

    @property
    def interval(self) -> tuple[float, float]:
        """The slope's lower and upper limits."""
        return self.ci_low, self.ci_high

    def __str__(self) -> str:
        if np.isnan(self.slope):
            return "too few data for a trend"
        slope, low, high = (significant(x, signed=True) for x in (self.slope, *self.interval))
        limits = f"{self.confidence:.0%} interval {low} to {high}"
        limits = "too few data for an interval" if np.isnan(self.ci_low) else limits
        return f"{slope} a year ({limits})"

    def _repr_html_(self) -> str:
        return paragraph(f"Theil-Sen trend through {self.n:,} points: {self}.")


class _Estimate(NamedTuple):
    slope: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan
    p_value: float = np.nan
    percent_per_year: float = np.nan


def theil_sen(
    data: Data,
    column: Hashable | None = None,
    *,
    deseason: bool = False,
    period: Period = "month",
    min_capture: float = 0.0,
    confidence: float = 0.95,
    seed: int = 0,
    **averaging: Any,
) -> Trend:
    """Return the median of the slopes between all pairs of monthly means, per year of 365 days.

    With `deseason`, only pairs from the same calendar month are compared, so the seasonal cycle
    cancels and a missing month needs no filling. The interval comes from resampling the residuals
    in blocks. `period`, `min_capture` and further options go to `average`; as in openair, any
    month with a value counts unless `min_capture` is given.

    >>> years = pd.to_datetime(["2021", "2022", "2023"])
    >>> theil_sen(pd.Series([9.0, 7.0, 5.0], years)).slope
    -2.0
    """
    means = _means(data, column, None, period, min_capture, averaging)
    times = means.index
    estimate, value, fitted = _fit(
        _years(times), means.to_numpy(), _seasons(times, deseason), confidence, seed
    )
    points = pd.DataFrame({"value": value, "fitted": fitted}, times)
    return Trend(*estimate, len(points), points, confidence)


def trends(
    data: Data,
    column: Hashable | None = None,
    *,
    by: By,
    deseason: bool = False,
    period: Period = "month",
    min_capture: float = 0.0,
    confidence: float = 0.95,
    seed: int = 0,
    **averaging: Any,
) -> pd.DataFrame:
    """Return `theil_sen` for each group, such as a site or a season, as a table.

    The columns are those of `by`, then slope, ci_low, ci_high, p_value, percent_per_year, n,
    and the starts of the first and last periods used. A group with no usable period has no row.
    """
    means = frames.timed(_means(data, column, by, period, min_capture, averaging).rename(None))
    group, labels = frames.groups(means, by)
    bounds = np.searchsorted(group, np.arange(len(labels) + 1))
    years, seasons = _years(means.index), _seasons(means.index, deseason)
    values = means["value"].to_numpy()
    estimates = [
        _fit(years[start:stop], values[start:stop], seasons[start:stop], confidence, seed)[0]
        for start, stop in pairwise(bounds)
    ]
    results = dict(pd.DataFrame(estimates, columns=_Estimate._fields, dtype=float).items())
    span = {"first": means.index[bounds[:-1]], "last": means.index[bounds[1:] - 1]}
    return frames.labelled(labels, np.arange(len(labels)), results | {"n": np.diff(bounds)} | span)


def _means(
    data: Data,
    column: Hashable | None,
    by: By,
    period: Period,
    min_capture: float,
    averaging: dict[str, Any],
) -> pd.Series:
    frame = frames.timed(data)
    column = frames.value_column(frame, column, by)
    keys = [name for name in frames.names(by) if name in frame]
    values = frame[keys].copy()
    values[column] = frames.numbers(frame, column)
    return average(values, period, min_capture, by=by, keep_empty=False, **averaging)[
        column
    ].dropna()


def _years(times: pd.DatetimeIndex) -> Floats:
    return ticks_of(times.tz_localize(None)) / _MICROSECONDS_A_YEAR


def _seasons(times: pd.DatetimeIndex, deseason: bool) -> Ints:
    return np.asarray(times.month.to_numpy(np.int64) * bool(deseason))


def _fit(
    years: Floats, values: Floats, seasons: Ints, confidence: float, seed: int
) -> tuple[_Estimate, Floats, Floats]:
    """Return the estimate, the values less their seasons, and the line."""
    frames.check_confidence(confidence)
    if len(values) > _MOST_POINTS:
        raise InputError(f"{len(values):,} points are too many for a trend. Use a longer period.")
    earlier, later = np.nonzero(np.triu(seasons[:, None] == seasons, 1))
    apart = years[later] - years[earlier]
    if seasons.any():
        # Two days of one month tell nothing of the change from year to year.
        is_yearly = apart > 0.5
        earlier, later, apart = earlier[is_yearly], later[is_yearly], apart[is_yearly]
    if not len(apart):
        return _Estimate(), values, np.full(len(values), np.nan)
    slope = float(np.median((values[later] - values[earlier]) / apart))

    rise = slope * (years - (years[0] + years[-1]) / 2)
    _, season, sizes = np.unique(seasons, return_inverse=True, return_counts=True)
    levels = np.bincount(season, values - rise) / sizes
    adjusted = values - (levels - levels.mean())[season]
    middle = float(np.median(adjusted - rise))
    estimate = _Estimate(slope, percent_per_year=100 * slope / middle if middle > 0 else np.nan)

    # A season's level was fitted to its own points, which shrinks their residuals.
    peers = sizes[season]
    residuals = (values - rise - levels[season])[peers > 1]
    residuals = residuals * np.sqrt(peers[peers > 1] / (peers[peers > 1] - 1))
    if len(values) - len(sizes) + 1 >= FEWEST_FOR_INTERVAL:
        errors = np.abs(_resampled_slopes(residuals, len(values), earlier, later, apart, seed))
        margin = float(np.quantile(errors, confidence))
        p_value = (1 + int(np.count_nonzero(errors >= abs(slope)))) / (1 + RESAMPLES)
        estimate = estimate._replace(ci_low=slope - margin, ci_high=slope + margin, p_value=p_value)
    return estimate, adjusted, middle + rise


def _resampled_slopes(
    residuals: Floats, size: int, earlier: Ints, later: Ints, apart: Floats, seed: int
) -> Floats:
    """Return the slopes of series that have the residuals' noise and no trend."""
    if len(apart) > _MOST_RESAMPLED_PAIRS:
        chosen = np.random.default_rng(seed).choice(len(apart), _MOST_RESAMPLED_PAIRS, False)
        earlier, later, apart = earlier[chosen], later[chosen], apart[chosen]
    n = len(residuals)
    block = _block_length(residuals)
    noise = residuals.astype(np.float32)[_block_positions(n, size, block, seed)]
    medians, apart = np.empty(RESAMPLES, np.float32), apart.astype(np.float32)
    at_once = _SLOPES_AT_ONCE // len(apart)
    for start in range(0, RESAMPLES, at_once):
        some = slice(start, start + at_once)
        slopes = (noise[some].take(later, axis=1) - noise[some].take(earlier, axis=1)) / apart
        # NumPy's vectorised sort is several times faster than the selection that its median uses.
        slopes.sort(axis=1)
        medians[some] = (slopes[:, len(apart) // 2] + slopes[:, (len(apart) - 1) // 2]) / 2
    # Fitting a level and a slope takes two blocks' worth of the slow noise out of the residuals,
    # and joining blocks at random loses about as much again.
    return np.asarray(medians * np.sqrt(n / max(n - 4 * block, n / 4)), np.float64)


def _block_length(residuals: Floats) -> int:
    """The cube root of the count, or longer as the lag-1 correlation asks (Carlstein's rule)."""
    n, spread = len(residuals), float(residuals @ residuals)
    alike = min(max(float(residuals[1:] @ residuals[:-1]) / spread, 0), 0.95) if spread else 0
    stretch = max((6**0.5 * alike / (1 - alike**2)) ** (2 / 3), 1)
    return max(min(round(stretch * n ** (1 / 3)), n // 4), 1)


@lru_cache(maxsize=32)
def _block_positions(n: int, size: int, block: int, seed: int) -> Ints:
    starts = np.random.default_rng(seed).integers(n, size=(RESAMPLES, -(-size // block), 1))
    return ((starts + np.arange(block)) % n).reshape(RESAMPLES, -1)[:, :size]
