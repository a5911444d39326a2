"""A wild stamp or a tiny period is refused in a child process with little memory and time."""

import pandas as pd

from aqlib import timeseries

SETUP = """
import numpy as np, pandas as pd
from aqlib import qc, timeseries

def until(last):
    times = np.sort(np.array(["2024-01-01", "2024-01-02", last], "datetime64[s]"))
    return pd.DataFrame({"value": 1.0, "ws": 2.0, "wd": 90.0}, times)

eval(path)
"""
WILD = [
    "timeseries.average({}, 'h')",
    "timeseries.rolling_mean({}, '8h')",
    "timeseries.variation({})",
    "timeseries.theil_sen({})",
    "timeseries.normalise_weather({}, 'value')",
    "timeseries.plot_calendar({})",
    "qc.time_aware_std_QC({})",
]
REFUSED = {
    **{call.format("until('9999-12-31')"): "in the year 9999" for call in WILD},
    **{call.format("until('0001-01-01')"): "in the year 1," for call in WILD},
    "timeseries.average(until('2034-01-01'), '1s')": "too many periods",
    "timeseries.trends(until('2034-01-01'), by='ws', period='1s')": "too many periods",
    "timeseries.average(pd.concat(until('2034-01-01').assign(site=n) for n in range(900)), 'h', "
    "by='site')": "too many periods",
    "timeseries.average(until('2024-01-03'), '1ns')": "1 ms to 100 years",
    "timeseries.average(until('2024-01-03'), '9999 years')": "1 ms to 100 years",
    "timeseries.rolling_mean(until('2024-01-03'), 10**30)": "must hold 1 to",
}


def test_each_limit_is_named(capped):
    messages = capped(SETUP, *REFUSED, megabytes=600, cpu_seconds=15)
    for (call, cause), message in zip(REFUSED.items(), messages, strict=True):
        assert cause in message, call


def test_a_period_finer_than_the_times_unit_keeps_its_own_starts():
    seconds = pd.Series([1.0, 2.0], pd.to_datetime([0, 1], unit="s").as_unit("s"))
    assert timeseries.average(seconds, "500ms", 0).index.microsecond.tolist() == [0, 500_000, 0]
