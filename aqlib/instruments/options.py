"""The settings that apply to one instrument, and the times and zones that they name."""

import datetime as dt
import re
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import pandas as pd

from aqlib.config.instruments import InstrumentSettings, OneInstrument
from aqlib.errors import InputError
from aqlib.io import normalise

ALIASES = {
    **{"ma200": "ma350", "ma300": "ma350", "microaeth": "ma350", "bam": "bam1020"},
    **{"bam1022": "bam1020", "xrf": "xact", "tsi3563": "neph", "moenv": "epa"},
}


def key_of(name: str) -> str:
    """Reduce the name of an instrument, or a serial number, to one spelling."""
    return ALIASES.get(normalise(name), normalise(name))


def options_for(settings: InstrumentSettings, instrument: str, serial: str = "") -> OneInstrument:
    """Merge the general settings, then the instrument's, then the serial number's."""
    merged: dict[str, Any] = {"timezone": settings.timezone, "date_order": settings.date_order}
    for wanted in filter(None, (instrument, serial)):
        for name, options in settings.by_instrument.items():
            for field in options.model_fields_set if key_of(name) == key_of(wanted) else ():
                value = getattr(options, field)
                merged[field] = merged.get(field, {}) | value if isinstance(value, dict) else value
    return OneInstrument(**merged)


def zone_of(name: str | None) -> dt.tzinfo | None:
    """Read a zone's name, or a fixed offset such as UTC+8.

    >>> zone_of("UTC-03:30").utcoffset(None).total_seconds()
    -12600.0
    """
    if name is None:
        return None
    try:
        if fixed := re.fullmatch(r"(?:UTC|GMT)? ?([-+])(\d\d?)(?::?(\d\d))?", name):
            minutes = 60 * int(fixed[2]) + int(fixed[3] or 0)
            return dt.timezone(dt.timedelta(minutes=int(f"{fixed[1]}{minutes}")))
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"timezone: {name!r} is not a zone. Give one such as Asia/Taipei or UTC+08:00."
        ) from None


def moment(text: str | None, zone: dt.tzinfo | None, setting: str) -> pd.Timestamp | None:
    """Read a time from the settings, on the instrument's clock unless it states an offset."""
    if text is None:
        return None
    try:
        time = pd.Timestamp(text) if re.match(r"\s*(19|20)\d\d", text) else None
    except ValueError:
        time = None
    if time is None:
        raise InputError(
            f"{setting}: {text!r} is not a time in 1900 to 2099. Write it as YYYY-MM-DD HH:MM."
        )
    if time.tz is None:
        return time.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    if zone is None:
        raise InputError(
            f"{setting}: {text!r} has a time zone, but that of the instrument's clock is not "
            "known. Set timezone, or give the time as the clock showed it."
        )
    return time.tz_convert(zone)
