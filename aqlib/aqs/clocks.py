"""Local standard time: of a zone, and of a site by the county in its AQS id."""

import datetime as dt
from functools import cache
from zoneinfo import ZoneInfo

from aqlib.geo.names import county_facts

# The year whose clocks stand for a county's.
COUNTY_CLOCK_YEAR = 2020


@cache
def zone_offset(zone: str, year: int) -> float:
    """Return a zone's offset from UTC without daylight saving, in hours.

    >>> zone_offset("America/Chicago", 2024), zone_offset("Europe/Dublin", 2024)
    (-6.0, 0.0)
    """
    noons = (dt.datetime(year, month, 15, 12, tzinfo=ZoneInfo(zone)) for month in (1, 7))
    return min(noon.utcoffset() or dt.timedelta() for noon in noons) / dt.timedelta(hours=1)


def standard_offset(aqsid: str) -> float | None:
    """Return a site's standard time less UTC, in hours; None if its county is not known.

    >>> standard_offset("480290052"), standard_offset("481410037"), standard_offset("Roof")
    (-6.0, -7.0, None)
    """
    zone = county_facts("time_zone").get(aqsid[:5]) if len(aqsid) == 9 else None
    return zone_offset(zone, COUNTY_CLOCK_YEAR) if zone else None
