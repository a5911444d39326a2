"""The `instruments` section of config.yaml."""

from typing import Any, Literal

from pydantic import Field, PositiveFloat, field_validator

from aqlib.config.base import DateOrder, Section

Severity = Literal["reject", "warn", "off"]


class RuleSettings(Section):
    """A change to a built-in rule, or with `column` a rule of your own."""

    severity: Severity | None = None
    """Whether the rule blanks a row, only marks it, or is not run."""
    low: float | None = None
    """The lower limit."""
    high: float | None = None
    """The upper limit."""
    column: str | None = None
    """For your own rule: the measured or raw column that must lie within the limits."""


class OneInstrument(Section):
    """Settings for one kind of instrument, or one serial number."""

    timezone: str | None = None
    """The zone of its clock, where that differs from the others'."""
    date_order: DateOrder | None = None
    """The order of day and month in files that do not show it."""
    stamps: Literal["start", "end"] | None = None
    """Whether a stamp opens or closes the interval that it labels."""
    step_seconds: float | None = Field(default=None, ge=0.01, le=366 * 86400)
    """The time between measurements, which sets how many are expected."""
    c_factor: PositiveFloat | None = None
    """Divides absorption, for multiple scattering in the filter. eBC is not changed."""
    size_range: tuple[PositiveFloat, PositiveFloat] | None = None
    """Keep the size bins between these diameters: nm for an SMPS, otherwise µm."""
    detection_limits: dict[str, float] = Field(default_factory=dict)
    """Detection limits by species, in the unit of the results."""
    rules: dict[str, RuleSettings] = Field(default_factory=dict)
    """Changes to rules, and new rules, by name."""
    status: dict[str, Severity] = Field(default_factory=dict)
    """The severity of status messages that contain each text."""


class Exclusion(Section):
    """A window of time to reject, such as a calibration."""

    start: str
    """The first moment to reject."""
    end: str
    """The first moment to keep again."""
    instrument: str | None = None
    """An instrument or serial number; without one, all of them."""
    reason: str = ""
    """Why, for the QC summary."""

    @field_validator("start", "end", mode="before")
    @classmethod
    def _times_as_text(cls, given: Any) -> str:
        return str(given)


class InstrumentSettings(Section):
    """Reading, checking and averaging the files of aerosol instruments."""

    preset: Literal["default", "strict"] = "default"
    """`default` rejects faults and marks the rest. `strict` also rejects noise, values under a
    detection limit and plumes, as AeroViz 0.3 does, which biases means."""
    mean_freq: str | None = "1h"
    """The averaging period of the output, such as 10min, 1h, D or month; null for none."""
    min_coverage: float = Field(default=0.5, ge=0, le=1)
    """An average is blank unless kept measurements cover this share of its period."""
    start: str | None = None
    """Leave out measurements before this time."""
    end: str | None = None
    """Leave out measurements from this time on."""
    timezone: str | None = None
    """The zone of the instruments' clocks, such as Europe/Zurich or UTC+08:00. Without one,
    times stay plain clock readings."""
    date_order: DateOrder | None = None
    """The order of day and month in files whose own dates, name and header do not settle it."""
    serials: dict[str, str] = Field(default_factory=dict)
    """Names for instruments whose files state no serial number, by file pattern, as in
    `{"roof/*": roof}`. Differently named instruments are kept apart."""
    exclusions: list[Exclusion] = Field(default_factory=list)
    """Windows to reject, each with `start`, `end` and optionally `instrument` and `reason`."""
    by_instrument: dict[str, OneInstrument] = Field(default_factory=dict)
    """Settings by instrument (AE33) or serial number: `timezone`, `date_order`, `stamps`,
    `step_seconds`, `c_factor`, `size_range`, `detection_limits`, `rules` and `status`."""

    @field_validator("start", "end", mode="before")
    @classmethod
    def _times_as_text(cls, given: Any) -> str | None:
        return None if given is None else str(given)
