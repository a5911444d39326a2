"""The `grain` section of config.yaml."""

import datetime as dt
import re
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from aqlib.config.base import DateOrder, Day, Section
from aqlib.errors import did_you_mean

# Long-term storage, wet basis: Hellevang, North Dakota State University, 2010 and 2019.
SAFE_MOISTURE_PCT = {"wheat": 13.5, "barley": 12.0, "flax": 8.0}


class Location(Section):
    """A place whose weather one or more elevators share."""

    latitude: float = Field(ge=-90, le=90)
    """Degrees north."""
    longitude: float = Field(ge=-180, le=180)
    """Degrees east."""
    timezone: ZoneInfo
    """The zone whose calendar the reading dates follow, such as Asia/Qostanay."""


class Elevator(Section):
    """What cannot be told from an elevator's own files."""

    files: list[str] = Field(default_factory=list)
    """Patterns for its files' paths under data/raw/grain/, such as "north/*"."""
    bin_pattern: re.Pattern[str] | None = None
    """A regular expression that matches a whole bin id; its groups name the bin."""
    location: str | None = None
    """One of `locations`; needed when there are several."""


class GrainSettings(Section):
    """Grain storage and spoilage."""

    elevators: dict[str, Elevator] = Field(default_factory=dict)
    """Each elevator's `files`, `bin_pattern` and `location`, by its name. Without an entry, the
    elevator is read from a column called elevator or from the file's path."""
    locations: dict[str, Location] = Field(
        default_factory=lambda: {
            "kostanay": Location(
                latitude=53.21, longitude=63.63, timezone=ZoneInfo("Asia/Qostanay")
            )
        },
        min_length=1,
    )
    """The `latitude`, `longitude` and `timezone` of each place that needs weather, by its name."""
    utc_offset_hours: float | None = Field(default=None, ge=-12, le=14)
    """Cut weather into days at this fixed offset instead of by each location's time zone."""
    date_order: DateOrder | None = None
    """day-first or month-first, for a file whose dates could be either."""
    farmer_id_digits: int = Field(default=11, ge=0, le=30)
    """A shorter id made of digits gets back the leading zeros that a spreadsheet dropped."""
    mask_farmer_ids: bool = True
    """Show "Farmer 12" instead of the account number in pages and the CSV files they link."""
    min_moisture_pct: float = Field(default=3, ge=0, lt=100)
    """A lower moisture reading is listed as impossible and left blank."""
    max_moisture_pct: float = Field(default=40, gt=0, lt=100)
    """A higher moisture reading is listed as impossible and left blank."""
    safe_moisture_pct: dict[str, Annotated[float, Field(gt=0, lt=100)]] = Field(
        default_factory=SAFE_MOISTURE_PCT.copy
    )
    """Each crop's safe moisture, wet basis. Entries change or add to the defaults."""
    new_farmer_starts_lot: bool = True
    """Take another farmer id as new grain. Turn it off where farmers share a bin."""
    recovery_days: int = Field(default=7, ge=1)
    """A good reading this long after a bin's last spoiled one is taken as new grain."""
    max_gap_days: int = Field(default=14, ge=1, le=366)
    """A reading describes its bin for at most this long. An onset after a longer gap is listed,
    but is too loosely dated for the weather tests."""
    min_onset_days: int = Field(default=10, ge=5)
    """With onsets on fewer days than this, no link to weather is estimated."""
    stale_days: int = Field(default=5, ge=1)
    """A bin that has not been read for this many days needs checking."""
    as_of: Day | None = None
    """The day to rank the bins for; by default, that of the latest reading."""
    grain_temperature_c: float | None = Field(default=None, ge=-40, le=60)
    """The grain's measured temperature, used for the 14 days up to the ranking. Otherwise the
    mean air temperature of 21 days stands in."""
    spot_check_temperature_c: float = -15
    """The spot check looks for days colder than this."""
    spot_check_humidity_pct: float = Field(default=80, ge=0, le=100)
    """The spot check looks for days more humid than this."""

    @field_validator("safe_moisture_pct")
    @classmethod
    def _add_to_defaults(cls, given: dict[str, float]) -> dict[str, float]:
        return SAFE_MOISTURE_PCT | {crop.casefold(): limit for crop, limit in given.items()}

    @model_validator(mode="after")
    def _locations_exist(self) -> Self:
        for name, elevator in self.elevators.items():
            if elevator.location and elevator.location not in self.locations:
                hint = did_you_mean(elevator.location, self.locations)
                raise ValueError(f"the location of elevator {name} is not in locations. {hint}")
        return self

    def zone(self, location: str) -> dt.tzinfo:
        """Return the clock on which a location's days begin and end."""
        if self.utc_offset_hours is not None:
            return dt.timezone(dt.timedelta(hours=self.utc_offset_hours))
        return self.locations[location].timezone
