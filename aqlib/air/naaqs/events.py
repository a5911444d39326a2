"""Exceptional events: which hours a user wants left out of the values."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from aqlib.air.frames import local_times, meaning_of, require_columns, with_our_names
from aqlib.aqs import codes
from aqlib.aqs.parameters import parameter_code
from aqlib.errors import InputError, did_you_mean

REQUESTED = "requested"
Exclusions: TypeAlias = pd.DataFrame | Literal["requested"] | None

# The codes of type REQEXC in AQS's qualifier table.
REQUEST_CODES = frozenset({"E", *(f"R{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTU")})
# A daily summary says only that some event is in it, not whether exclusion was asked for.
EVENT_CODES = REQUEST_CODES | {"EVENT"}
_COLUMNS = {
    "aqsid": ["site", "site_id", "aqs_site_id"],
    "parameter_code": ["parameter", "pollutant"],
    "poc": [],
    "start": ["date", "date_local", "start_date", "begin", "begin_date"],
    "end": ["end_date"],
    "datetime": [],
}
_MEANINGS: dict[str, Callable[[str], Any]] = {
    "aqsid": codes.site_id,
    "parameter_code": parameter_code,
    "poc": codes.poc,
}


class Period(NamedTuple):
    """Excluded hours, half-open, at a site. No parameter or POC means all of them."""

    parameter_code: str | None
    poc: int | None
    first_hour: int
    end_hour: int


class Events:
    """Listed exclusions, and whether every requested one is to be taken as granted."""

    def __init__(self, exclusions: Exclusions = None, *, grant_requests: bool = False) -> None:
        if isinstance(exclusions, str) and exclusions != REQUESTED:
            hint = did_you_mean(exclusions, [REQUESTED])
            raise InputError(f"exclusions must be a table or {REQUESTED!r}. {hint}")
        self.grant_requests = grant_requests or isinstance(exclusions, str)
        self.periods = (
            {} if exclusions is None or isinstance(exclusions, str) else _periods_in(exclusions)
        )

    def covers(
        self, aqsid: str, parameter_code: str, poc: int, hours: np.ndarray, lengths: np.ndarray
    ) -> np.ndarray:
        """Tell which intervals, given by first hour and length, touch a listed period."""
        covered = np.zeros(len(hours), bool)
        for period in self.periods.get(aqsid, ()):
            if period.parameter_code in (None, parameter_code) and period.poc in (None, poc):
                covered |= (hours < period.end_hour) & (hours + lengths > period.first_hour)
        return covered


def _periods_in(given: pd.DataFrame) -> dict[str, list[Period]]:
    if isinstance(given, pd.DataFrame) and given.empty:
        return {}
    listed = with_our_names(given, _COLUMNS, "exclusions")
    # Rows of observations stand for their own hours, whatever dates they carry too.
    is_hours = "datetime" in getattr(listed, "columns", ()) and "start" not in given
    require_columns(listed, ["aqsid", "datetime" if is_hours else "start"], "exclusions")
    listed = listed.dropna(how="all")
    if is_hours:
        start = local_times(listed["datetime"], "exclusions")
        end = start + pd.Timedelta(hours=1)
    else:
        # Read as one column, so that a date in either can show the order of day and month.
        both = pd.concat([listed["start"], listed.get("end", listed["start"])], ignore_index=True)
        times = local_times(both.rename("start or end"), "exclusions")
        start = times[: len(listed)]
        last = times[len(listed) :].reset_index(drop=True).fillna(start)
        is_whole_day = last == last.dt.normalize()
        end = last + pd.to_timedelta(np.where(is_whole_day, 24, 1), "h")
    listed = listed.reindex(columns=list(_MEANINGS))
    whose = [
        [meaning_of(cell, meaning, name, "exclusions") for cell in listed[name]]
        for name, meaning in _MEANINGS.items()
    ]
    periods = defaultdict(list)
    rows = zip(*whose, start, end, strict=True)
    for number, (aqsid, code, poc, first, after) in enumerate(rows, 1):
        if aqsid is None or not first < after:
            raise InputError(f"Exclusion {number} needs a site, a start and no end before that.")
        hours = ((time - pd.Timestamp(0)) // pd.Timedelta(hours=1) for time in (first, after))
        periods[aqsid].append(Period(code, poc, *hours))
    return dict(periods)
