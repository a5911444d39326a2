"""The `outages` section of config.yaml."""

import re
import zoneinfo
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from aqlib.config.base import DateOrder, Day, Section


class OutageModelSettings(Section):
    """The boosted trees and their test."""

    max_iterations: int = Field(default=50, ge=1, le=5000)
    """Trees in each boosted model."""
    learn_rate: float = Field(default=0.1, gt=0, le=1)
    """How much each tree may add."""
    min_tree_child_weight: int = Field(default=5, ge=1)
    """Fewest rows in a leaf."""
    subsample: float = Field(default=0.8, gt=0, le=1)
    """Share of the rows that each tree sees."""
    budget_hours: float = Field(default=1.0, ge=0)
    """The search over tree depths starts no new trial after this long; 0 turns it off."""
    test_from: Day | None = None
    """Train once, before this date. Unset, refit after 60, 120, 240 ... days of record."""
    gap_days: int = Field(default=3, ge=0, le=60)
    """Days left out before each test period; never fewer than the longest lead needs."""
    min_outage_days: int = Field(default=10, ge=2)
    """Fewest days with an outage on which a model is trained, or tested."""
    max_training_rows: int = Field(default=40_000, ge=1000)
    """Beyond this, rows are sampled and weighted back, so probabilities keep their meaning."""


class OutageSettings(Section):
    """Outages against forecasts."""

    county_fips: tuple[str, ...] = ()
    """Five-digit county codes, or two digits for a state. Empty: every county with outage data."""
    start_date: Day | None = None
    """First UTC day analysed. Earlier forecasts still serve to fit the thresholds."""
    end_date: Day | None = None
    """The UTC day after the last one analysed. The board is the last one issued before it."""
    time_zone: str = "local"
    """Whose days to use: "local" for each county's own, "UTC", or a name like America/Chicago."""
    date_order: DateOrder | None = None
    """How to read dates like 05/06/2024 in a file that does not show it."""
    counties_file: str | None = None
    """GeoJSON or a zipped shapefile in the workspace, whose shapes replace the packaged ones."""
    customers_from: Literal["mcc", "readings"] = "mcc"
    """Which customer count wins where MCC.csv and a total_customers column both give one."""
    max_silence_days: int = Field(default=30, ge=1, le=366)
    """A county absent for longer than this is taken as not reporting, rather than as calm."""
    min_samples_per_block: int = Field(default=8, ge=1, le=24)
    """Known 15-minute readings that a 6-hour block needs to be scored."""
    event_outage_threshold: float = Field(default=0.005, ge=0, le=1)
    """Share of customers out at which an event is on."""
    event_min_customers: int = Field(default=1, ge=1)
    """Customers out that an event needs as well."""
    event_gap_minutes: int = Field(default=60, ge=0, le=10_080)
    """Readings over the event threshold and at most this far apart belong to one event."""
    outage_threshold: float = Field(default=0.05, gt=0, le=1)
    """Share of customers out that counts as an outage when flags, tiers and models are scored."""

    forecast_source: str | None = None
    """The forecast model to use when the files hold several. Unset: that of the newest run."""
    lead_hours: tuple[int, ...] = Field(default=(24, 30, 36, 42, 48), min_length=1)
    """Forecast leads to use, in multiples of 6 hours."""
    init_hours: tuple[int, ...] = ()
    """UTC hours of the runs to use. Empty: every run in the files, and 00Z for `aqlib fetch`."""
    publication_delay_hours: float = Field(default=6.75, ge=0, le=48)
    """From a run's init time until it can be read. Hours of notice count from then."""
    spatial_buffer_m: float = Field(default=25_000, ge=0, le=300_000)
    """A grid cell belongs to a county if it comes within this many metres of it."""
    wind_at_both_edges: bool = False
    """Take the larger wind of a block's start and end, where the run has both; else its end's."""
    wind_percentile: float = Field(default=90, gt=0, lt=100)
    """Each county's percentile at which 10 m wind, 925 hPa wind and shear are flagged."""
    updraft_percentile: float = Field(default=80, gt=0, lt=100)
    """Each county's percentile at which updraft is flagged."""
    threshold_days: int = Field(default=30, ge=1, le=365)
    """Days of earlier forecasts that thresholds need, and the days between refits."""
    hail_temp_threshold: float = Field(default=0.0, ge=-60, le=30)
    """The hail flag needs a 700 hPa temperature at or under this, in °C."""
    hail_precip_threshold: float = Field(default=2.0, ge=0)
    """The hail flag needs this many mm in 6 hours, in the same cell."""
    wind_consistency_min: int = Field(default=2, ge=1)
    """Runs that must flag wind in the same block for HIGH."""
    hail_consistency_min: int | None = Field(default=1, ge=1)
    """Runs that must flag hail in the same block for HIGH; null keeps hail out of the tiers."""
    onset_blocks_before: int = Field(default=1, ge=0, le=8)
    """An event is detected by a flag on its first block, or on this many blocks before."""
    bootstrap_days: int = Field(default=5, ge=1, le=60)
    """Length of the stretches of days that intervals resample, all counties together."""
    ml: OutageModelSettings = Field(default_factory=OutageModelSettings)

    @field_validator("county_fips", "lead_hours", "init_hours", mode="before")
    @classmethod
    def _split_commas(cls, given: Any) -> Any:
        if isinstance(given, str | int):
            return re.findall(r"[^,\s]+", str(given))
        return () if given is None else given

    @field_validator("county_fips")
    @classmethod
    def _restore_zeros(cls, codes: tuple[str, ...]) -> tuple[str, ...]:
        for code in codes:
            if not re.fullmatch(r"[0-9]{1,2}|[0-9]{4,5}", code):
                raise ValueError(f"{code!r} is neither a county's five digits nor a state's two")
        return tuple(sorted({code.zfill(2 if len(code) <= 2 else 5) for code in codes}))

    @field_validator("lead_hours")
    @classmethod
    def _leads_end_blocks(cls, hours: tuple[int, ...]) -> tuple[int, ...]:
        if any(hour % 6 or not 6 <= hour <= 384 for hour in hours):
            raise ValueError("each lead must be a multiple of 6 from 6 to 384")
        return tuple(sorted(set(hours)))

    @field_validator("init_hours")
    @classmethod
    def _runs_start_blocks(cls, hours: tuple[int, ...]) -> tuple[int, ...]:
        if not set(hours) <= {0, 6, 12, 18}:
            raise ValueError("each hour must be 0, 6, 12 or 18")
        return tuple(sorted(set(hours)))

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name != "local" and name not in zoneinfo.available_timezones():
            raise ValueError(f'{name!r} is not "local", "UTC" or a name like America/Chicago')
        return name

    @model_validator(mode="after")
    def _window_is_not_empty(self) -> Self:
        if self.start_date and self.end_date and self.end_date <= self.start_date:
            raise ValueError("end_date must be after start_date; it is not itself analysed")
        return self
