"""Averaging, variation and trend beside R's openair, each timed warm in its own process."""

import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from aqlib import timeseries
from benchmarks.harness import SCRATCH, Figure, command, side_by_side, timed

PEER = SCRATCH / "openair"
# The shape of openair's own example: seven and a half years of wind and seven pollutants.
HOURS = 65_533
POLLUTANTS = ("nox", "no2", "o3", "pm10", "so2", "co", "pm25")
CYCLES = ("hour", "weekday", "month", ["weekday", "hour"])

# Each task in openair, and the same in aqlib.
TASKS: dict[str, tuple[str, Callable[[pd.DataFrame], object]]] = {
    "Daily means with capture and vector wind": (
        'timeAverage(d, avg.time = "day", data.thresh = 75, progress = FALSE)',
        lambda hours: timeseries.average(hours, "D", 0.75, ("ws", "wd")),
    ),
    "Variation by hour, weekday and month": (
        'timeVariation(d, pollutant = c("nox", "o3"), plot = FALSE)',
        lambda hours: [timeseries.variation(hours, cycle, ["nox", "o3"]) for cycle in CYCLES],
    ),
    "Theil-Sen trend with its interval": (
        'TheilSen(d, pollutant = "nox", plot = FALSE, silent = TRUE)',
        lambda hours: timeseries.theil_sen(hours["nox"]),
    ),
    "Deseasonalised trend": (
        'TheilSen(d, pollutant = "nox", deseason = TRUE, plot = FALSE, silent = TRUE)',
        lambda hours: timeseries.theil_sen(hours["nox"], deseason=True),
    ),
}
R_PROGRAM = """
suppressMessages(library(openair))
pdf(NULL)  # Otherwise R leaves its plots in the working folder.
d <- read.csv(commandArgs(TRUE)[1])
d$date <- as.POSIXct(d$date, tz = "GMT")
work <- function() suppressMessages({call})
invisible(work())
cat("\\nseconds:", system.time(work())[["elapsed"]], "\\n")
"""


def measure(repeats: int) -> Iterator[Figure]:
    hours, path = synthetic_hours(HOURS), SCRATCH / "timeseries_hours.csv"
    rscript = _rscript()
    hours.to_csv(path)
    version = subprocess.check_output(
        [rscript, "-e", 'cat(format(packageVersion("openair")))'], text=True
    )
    for name, (call, work) in TASKS.items():
        script = SCRATCH / "timeseries_peer.R"
        script.write_text(R_PROGRAM.format(call=call), encoding="utf-8")
        work(hours)
        ratio, theirs, ours = side_by_side(
            partial(command, [rscript, script, path]), partial(timed, partial(work, hours)), repeats
        )
        detail = f"{ours.seconds:.3f} s against openair {version}'s {theirs.seconds:.2f} s"
        yield Figure(name, ratio, "x openair", at_least=5, detail=detail)

    small, large = _network(hours, 7), _network(hours, 70)
    daily = partial(timeseries.average, period="D", by="site")
    daily(large)
    ratio, slow, _ = side_by_side(
        partial(timed, partial(daily, large)), partial(timed, partial(daily, small)), repeats
    )
    detail = f"{len(large):,} rows of 9 columns in {slow.seconds:.2f} s"
    yield Figure("Daily means by site, ten times the rows", ratio, "x", at_most=12, detail=detail)


def synthetic_hours(n: int) -> pd.DataFrame:
    """Invent hourly readings with cycles, a trend and gaps."""
    random, times = (
        np.random.default_rng(0),
        pd.date_range("1998", periods=n, freq="h", name="date"),
    )
    hour = np.arange(n)
    level = (2 + np.sin(2 * np.pi * hour / 24)) * (3 + np.cos(2 * np.pi * hour / 8766))
    columns = {"ws": random.gamma(3, 1.5, n), "wd": random.integers(1, 37, n) * 10.0}
    columns |= {name: level * random.lognormal(2 - hour / 2e5, 0.5) for name in POLLUTANTS}
    return pd.DataFrame(columns, times).round(2).mask(random.random((n, len(columns))) < 0.05)


def _network(hours: pd.DataFrame, n_sites: int) -> pd.DataFrame:
    return pd.concat([hours.assign(site=f"{number:09d}") for number in range(n_sites)])


def _rscript() -> Path:
    """Install openair from conda-forge into an environment of its own, once."""
    if not (PEER / "lib/R/library/openair").exists():
        channel = ["--override-channels", "-c", "conda-forge"]
        subprocess.run(
            ["micromamba", "create", "-yq", "-p", PEER, *channel, "r-openair"], check=True
        )
    return PEER / "bin" / "Rscript"
