"""What is known of the monitors: who is primary, when they sample, and what EPA leaves out."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib.air.naaqs.dates import day_number
from aqlib.air.naaqs.monitor_files import monitors_in_frame
from aqlib.air.naaqs.seasons import Season

NO_POC = -1
STILL_OPEN = day_number(9999)


class Monitor(NamedTuple):
    """One row of a monitor list. Dates are day numbers, and a period includes its last day."""

    aqsid: str
    parameter_code: str
    poc: int
    last_sample: int | None
    primary_begin: int | None
    primary_end: int | None
    exclusion_begin: int | None
    exclusion_end: int | None
    every_n_days: int | None
    season_begin: str | None
    season_end: str | None
    non_reference_methods: str | None
    combined_with: str | None
    combined_from: int | None


@dataclass(frozen=True)
class Site:
    """The listed monitors of one parameter at one site; there may be none."""

    monitors: list[Monitor] = field(default_factory=list)

    def primary(self, days: np.ndarray) -> np.ndarray:
        """Return each day's primary POC, or NO_POC where none is stated."""
        pocs = np.full(len(days), NO_POC)
        for monitor in self.monitors:
            pocs[_within(days, monitor.primary_begin, monitor.primary_end)] = monitor.poc
        return pocs

    def is_barred(self, poc: int, days: np.ndarray) -> np.ndarray:
        """Tell on which days EPA has excluded a monitor from the standards."""
        barred = np.zeros(len(days), bool)
        for monitor in self._numbered(poc):
            barred |= _within(days, monitor.exclusion_begin, monitor.exclusion_end)
        return barred

    def non_reference_methods(self, poc: int) -> set[str]:
        """Return a monitor's methods that are neither reference nor equivalent."""
        lists = (monitor.non_reference_methods or "" for monitor in self._numbered(poc))
        return {code for codes in lists for code in codes.split(",") if code}

    def every_n_days(self, poc: int, year: int) -> int | None:
        """Return a monitor's stated sampling interval, if the list can speak for that year.

        EPA lists only the latest interval, and schedules change. So it holds for the year of the
        monitor's last listed sample and the three before, which a workbook covers.
        """
        intervals = [
            (monitor.last_sample or STILL_OPEN, monitor.every_n_days)
            for monitor in self._numbered(poc)
            if monitor.every_n_days and (monitor.last_sample or 0) < day_number(year + 4)
        ]
        return min(intervals)[1] if intervals else None

    def season(self) -> Season | None:
        """Return the stated season: that of the latest primary monitor, if there is one."""
        seasons = [(m.season_begin, m.season_end) for m in self.monitors]
        return next(((begin, end) for begin, end in reversed(seasons) if begin and end), None)

    @property
    def last_sample(self) -> int:
        """The last day on which any of the monitors is known to have run."""
        return max((m.last_sample or STILL_OPEN for m in self.monitors), default=0)

    def _numbered(self, poc: int) -> list[Monitor]:
        return [monitor for monitor in self.monitors if monitor.poc == poc]


class Network:
    """A monitor list, as `read_monitors` gives it, arranged by site."""

    def __init__(self, monitors: pd.DataFrame | None = None) -> None:
        self._sites: dict[tuple[str, str], Site] = defaultdict(Site)
        listed = [] if monitors is None else _monitors_in(monitors)
        # Where primary periods overlap, the one that began later holds.
        self.monitors = sorted(listed, key=lambda m: (m.primary_begin or -STILL_OPEN, repr(m)))
        for monitor in self.monitors:
            self._sites[monitor.aqsid, monitor.parameter_code].monitors.append(monitor)

    def site(self, aqsid: str, parameter_code: str) -> Site:
        """Return what is known of one site's monitors."""
        return self._sites.get((aqsid, parameter_code)) or Site()

    def successions(self) -> list[tuple[int, str, str, str]]:
        """List the first day, parameter, old site and new site of each approved combination."""
        found = set()
        for monitor in self.monitors:
            if monitor.combined_with and monitor.combined_from:
                pair = {monitor.aqsid, monitor.combined_with}
                # Each of the two names the other. The new one is the one that ran later.
                order = sorted(pair, key=lambda s: (self.site(s, monitor[1]).last_sample, s))
                found.add((monitor.combined_from, monitor.parameter_code, order[0], order[-1]))
        return sorted(succession for succession in found if succession[2] != succession[3])


def _within(days: np.ndarray, first: int | None, last: int | None) -> np.ndarray:
    if first is None:
        return np.zeros(len(days), bool)
    return (days >= first) & (days <= (STILL_OPEN if last is None else last))


def _monitors_in(monitors: pd.DataFrame) -> list[Monitor]:
    rows = monitors_in_frame(monitors).select(Monitor._fields)
    columns = [
        (values.cast(pa.int32()) if pa.types.is_date(values.type) else values).to_pylist()
        for values in rows.columns
    ]
    return list(map(Monitor._make, zip(*columns, strict=True)))
