"""How long each sample lasted, where its file does not say."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from aqlib.aqs.codes import DAY
from aqlib.aqs.formats import UNSTATED_DURATION
from aqlib.aqs.parameters import parameter
from aqlib.aqs.summaries import PEAK_GROUPS
from aqlib.store.encoded import look_up
from aqlib.store.groups import Groups

# A failing hourly monitor has days with one reading too, but not at the same hour day after day.
SINGLE_READING_DAYS_IN_A_ROW = 3


def infer_durations(
    stated: np.ndarray,
    monitors: np.ndarray,
    seconds: np.ndarray,
    parameters_at: Callable[[np.ndarray], pa.Array],
) -> np.ndarray:
    """Return every row's minutes. Rows are sorted by monitor and time.

    Particles and VOCs read once a day are 24-hour samples. Readings closer than an hour last
    until the next. Anything else is an hour, so one ozone reading never makes a day.
    """
    is_unstated = stated == UNSTATED_DURATION
    if not is_unstated.any():
        return stated
    monitors, seconds = monitors[is_unstated], seconds[is_unstated]
    days = Groups(monitors, seconds // 86_400)
    steps = np.diff(seconds, prepend=seconds[0])
    steps[days.is_start | (steps == 0)] = 86_400
    shortest = days.min(steps)
    inferred = np.clip(shortest // 60, 1, 60)

    is_single = shortest == 86_400
    streaks = Groups(monitors[days.starts], is_single, seconds[days.starts] % 86_400)
    series = Groups(monitors[days.starts])
    is_sampler = streaks.spread(streaks.sizes >= SINGLE_READING_DAYS_IN_A_ROW)
    # A file of hours often ends on the first hour of a new year, alone in its batch.
    first_hour = (
        seconds.min().astype("datetime64[s]").astype("datetime64[Y]").astype("datetime64[s]")
    )
    is_spill = series.spread(series.sizes == 1) & (
        seconds[days.starts] == first_hour.view(np.int64)
    )
    is_sampler |= series.spread(series.count(streaks.is_start) == 1) & ~is_spill
    if len(once_a_day := np.flatnonzero(is_single & is_sampler)):
        codes = parameters_at(np.flatnonzero(is_unstated)[days.starts[once_a_day]])
        can_be_sampled = look_up(lambda code: parameter(code).group not in PEAK_GROUPS, codes)
        inferred[once_a_day[can_be_sampled]] = DAY
    minutes = stated.copy()
    minutes[is_unstated] = days.spread(inferred)
    return minutes
