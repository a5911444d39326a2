"""Limits on the time that readings and forecasts span. Every county gets a row for all of it."""

import numpy as np

from aqlib.errors import InputError

# EAGLE-I's record begins in 2014.
EARLIEST = np.datetime64("1990-01-01", "s")
IMPLAUSIBLE = "is before 1990 or over a year from now. Correct it."
STRAY_GAP_DAYS, STRAY_MOST_TIMES = 300, 24
# Over four years of the whole nation.
MAX_EMPTY_COUNTY_DAYS = 5_000_000


def is_implausible(stamps: np.ndarray) -> np.ndarray:
    """Tell which UTC stamps no outage or forecast run can have."""
    return (stamps < EARLIEST) | (stamps > np.datetime64("now") + np.timedelta64(366, "D"))


def check_span(times: np.ndarray, n_counties: int, what: str) -> None:
    """Refuse sorted, distinct times if a few stray ones would add years of rows to many counties.

    Whole years may be missing between files, and a small study may span anything plausible.
    """
    times = times.astype("datetime64[s]")
    if (is_wild := is_implausible(times)).any():
        raise InputError(f"{what} at {times[is_wild][0]} {IMPLAUSIBLE}")
    gaps = np.diff(times) // np.timedelta64(1, "D")
    breaks = np.flatnonzero(gaps > STRAY_GAP_DAYS)
    if not len(breaks):
        return
    spells = np.split(times, breaks + 1)
    for spell, gap in sorted(
        [(spells[0], gaps[breaks[0]]), (spells[-1], gaps[breaks[-1]])], key=lambda end: len(end[0])
    ):
        if len(spell) <= STRAY_MOST_TIMES and gap * n_counties > MAX_EMPTY_COUNTY_DAYS:
            raise InputError(
                f"{what} at {spell[0]} lies {gap:,} days from the rest, too long a gap to fill "
                "for so many counties. Correct its year, or remove it."
            )
