"""The `weather` section of config.yaml."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from aqlib.config.base import DateOrder, Section

SiteStatus = Literal["active", "reference", "excluded", "disabled", "pending", "tceq_alias"]
SiteId = Annotated[
    str,
    StringConstraints(min_length=1),
    AfterValidator(lambda site: site.zfill(9) if len(site) == 8 and site.isdecimal() else site),
]


class Place(Section):
    """What the files leave out about a place, or have wrong."""

    latitude: float | None = Field(default=None, ge=-90, le=90)
    """Degrees north."""
    longitude: float | None = Field(default=None, ge=-180, le=180)
    """Degrees east, so negative in the Americas."""
    utc_offset_hours: float | None = Field(default=None, ge=-12, le=14)
    """Local standard time less UTC, such as -6 for Central time."""

    @model_validator(mode="after")
    def _both_coordinates_or_neither(self) -> Self:
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("give both latitude and longitude")
        return self


class StationSettings(Place):
    """One weather station."""

    county_name: str | None = None
    """Its county, for pairing where coordinates are lacking."""


class SiteSettings(Place):
    """One monitoring site."""

    data_status: SiteStatus | None = None
    """Its tag in site_registry. A tag removes no data."""
    co_located_with: str | None = None
    """The sites at the same spot."""
    notes: str | None = None
    """Your note on it."""


class WeatherSettings(Section):
    """Reading weather files, and pairing monitoring sites with weather stations."""

    max_distance_km: float = Field(default=50, gt=0, le=20_100)
    """A site is never paired with a station known to be further away than this."""
    min_relative_coverage: float = Field(default=0.75, ge=0, le=1)
    """A station is passed over for one further away if it covers less than this share of the
    site's days that the best station in range covers."""
    min_day_capture: float = Field(default=0.75, gt=0, le=1)
    """The share of a day's hours that a daily weather value needs."""
    openweather_units: Literal["standard", "metric", "imperial"] | None = None
    """The units of OpenWeather files whose values do not prove theirs (standard is kelvin)."""
    expect_reports: int | None = Field(default=None, ge=0)
    """Stop unless the weather files hold this many reports, within `air.expect.tolerance`."""
    expect_stations: int | None = Field(default=None, ge=0)
    """Stop unless the weather files hold this many stations."""
    date_order: DateOrder | None = None
    """day-first or month-first, for a weather file whose dates do not show which."""
    stations: dict[str, StationSettings] = Field(default_factory=dict)
    """By station id: latitude, longitude, utc_offset_hours and county_name. These win over the
    files; ISD-Lite and LCD version 1 have no coordinates of their own."""
    sites: dict[SiteId, SiteSettings] = Field(default_factory=dict)
    """By AQS site id: latitude, longitude, utc_offset_hours, data_status, co_located_with and
    notes. These win over the files."""
