"""The built-in QC rules. By default a fault is rejected and anything else is only marked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from aqlib import qc
from aqlib.instruments import conditions, optics, species
from aqlib.instruments.record import Record
from aqlib.timeseries.timeline import ticks_of

SCATTER = ("B", "G", "R", "BB", "BG", "BR")
KEEP = {"severity": "warn"}


@dataclass(frozen=True)
class Check:
    """A rule with its limits. `test` gets a record and the limits in force."""

    name: str
    description: str
    """May quote {low} and {high}."""
    test: Callable[[Record, float, float], Any]
    severity: str = "warn"
    low: float = -np.inf
    high: float = np.inf
    per_value: bool = False
    strict: Mapping[str, Any] = field(default_factory=dict)
    """What the strict preset changes, besides rejecting the whole row."""


def _spike(names: Sequence[str], floor: float) -> Check:
    def test(record: Record, low: float, high: float) -> pd.DataFrame:
        # A value that the instrument disowns says nothing about its neighbours.
        sound = record.columns(names)
        sound.loc[conditions.is_faulty(record)] = np.nan
        return qc.spike_detection(sound, n=high, floor=low)

    text = "Over {high:g} noise sigmas, and over {low:g}, from the median of its neighbours."
    return Check("Spike", text, test, low=floor, high=5)


def _below_noise(names: Sequence[str], floor: float, unit: str) -> Check:
    text = f"Below {{low:g}} {unit}, further than noise reaches."
    return Check("Below Noise", text, lambda r, low, _: r.columns(names) < low, "reject", floor)


def _below_limit(limits: Mapping[str, float]) -> Check:
    def test(record: Record, *_: float) -> pd.DataFrame:
        in_force = {**limits, **record.options.detection_limits}
        return record.columns(list(in_force)) < list(in_force.values())

    return Check("Below MDL", "A value is under its detection limit.", test, per_value=True)


def absorption(photometer: optics.Photometer) -> tuple[Check, ...]:
    """Return the rules of a filter photometer."""

    def odd_exponent(record: Record, low: float, high: float) -> np.ndarray:
        channels = record.columns(photometer.channels)
        rows: Any = slice(None)
        if record.settings.preset != "strict":
            is_new_hour = np.diff(ticks_of(channels.index) // 3_600_000_000, prepend=np.nan) != 0
            starts, rows = np.flatnonzero(is_new_hour), np.cumsum(is_new_hour) - 1
            is_faulty = conditions.is_faulty(record)
            # Sums have the same exponent as means.
            channels = pd.DataFrame(
                {
                    name: np.add.reduceat(np.where(is_faulty | np.isnan(values), 0, values), starts)
                    for name, values in zip(channels, channels.to_numpy().T, strict=True)
                }
            )
        exponent = optics.angstrom_exponent(photometer.absorption(channels), photometer.wavelengths)
        return np.asarray(conditions.outside(exponent, low, high)[rows])

    bounds = "A channel is at or below {low:g} or above {high:g} ng/m³."
    hourly = "The AAE of the hour's mean is outside {low:g} to {high:g}."
    strict = {"high": 2.0, "description": "AAE is outside {low:g} to {high:g}."}
    return (
        Check("Invalid BC", bounds, conditions.beyond(), low=0, high=20_000),
        Check("Invalid AAE", hourly, odd_exponent, low=0.7, high=3.0, strict=strict),
        INSUFFICIENT,
    )


def _number(low: float, high: float, strict_low: float) -> Check:
    text = "The total is outside {low:g} to {high:g} per cm³."
    return Check(
        "Invalid Number Conc",
        text,
        lambda r, *limits: conditions.outside(r.quantity, *limits),
        "warn",
        low,
        high,
        strict={"low": strict_low},
    )


INSUFFICIENT = Check(
    "Insufficient",
    "Under {low:.0%} of the hour's measurements are there.",
    conditions.is_sparse,
    low=0.5,
)
STATUS = (
    Check(
        "Status Error", "The instrument reports a fault or a test.", conditions.is_faulty, "reject"
    ),
    Check(
        "Status Warning",
        "The instrument reports a warning.",
        conditions.has_status("warn"),
        strict=KEEP,
    ),
)
COMMON = (
    Check("No Data", "The row holds no measurement.", lambda r, *_: ~r.has_data, "reject"),
    Check(
        "Repeated Stamp",
        "The same time again with other values, as after a clock is set back.",
        lambda record, *_: record.measured.index.duplicated(),
        strict=KEEP,
    ),
    Check("Excluded", "In an exclusion window.", conditions.is_excluded, "reject"),
)
REPEATED_RECORD = Check(
    "Repeated Record",
    "The logger wrote the previous measurement again.",
    conditions.is_repeat,
    "reject",
)
MISSING_BIN = Check(
    "Missing Bin",
    "A size bin is empty, so the totals would be too low.",
    lambda record, *_: record.column("_missing_bins") > 0,
    "reject",
)
SMPS = (
    MISSING_BIN,
    _number(10, 1e7, strict_low=2000),
    Check(
        "DMA Water Ingress",
        "A bin above 400 nm is over {high:g} dN/dlogDp.",
        conditions.has_water,
        high=4000,
    ),
    Check(
        "Vendor Mismatch",
        "The bins sum to less than {low:g} or more than {high:g} of the file's own total.",
        lambda record, *limits: conditions.outside(record.column("_vendor_ratio"), *limits),
        low=0.99,
        high=1.01,
        strict=KEEP,
    ),
    INSUFFICIENT,
)
APS = (MISSING_BIN, _number(1, 700, strict_low=1), INSUFFICIENT)
GRIMM = (
    MISSING_BIN,
    Check("Negative Value", "A count is below {low:g}.", conditions.is_negative, "reject", low=0),
    INSUFFICIENT,
)
SCATTERING = (
    Check(
        "Settling",
        "Within {high:g} minutes after a zero or span check.",
        conditions.is_settling,
        "reject",
        high=5,
        strict=KEEP,
    ),
    _below_noise(SCATTER[:3], -20, "Mm⁻¹"),
    Check(
        "Invalid Scat",
        "A channel is at or below {low:g} or above {high:g} Mm⁻¹.",
        conditions.beyond(SCATTER),
        low=0,
        high=2000,
    ),
    Check(
        "Invalid Scat Rel",
        "Blue is below green and green below red, as in dust.",
        conditions.is_reddish,
    ),
    INSUFFICIENT,
)
TEOM = (
    Check(
        "High Noise",
        "The balance's noise is {high:g} or more.",
        lambda record, _, high: record.column("_noise") >= high,
        high=0.1,
        strict={"high": 0.01},
    ),
    _below_noise(["PM_Total"], -50, "µg/m³"),
    Check(
        "Not Started",
        "Both masses are exactly zero, as before the first reference cycle ends.",
        lambda record, *_: (record.columns(["PM_Total", "PM_NV"]) == 0).all(axis=1),
        "reject",
    ),
    Check("Non-positive", "A mass is at or below {low:g} µg/m³.", conditions.beyond(), low=0),
    Check(
        "NV > Total",
        "The base mass exceeds the total: the reference is positive.",
        lambda record, *_: record.column("PM_NV") > record.column("PM_Total"),
    ),
    _spike(["PM_Total", "PM_NV"], floor=5),
    INSUFFICIENT,
)
BAM = (
    _below_noise(["Conc"], -15, "µg/m³"),
    Check(
        "Invalid Conc",
        "At or below {low:g} or above {high:g} µg/m³.",
        conditions.beyond(),
        low=0,
        high=500,
    ),
    _spike(["Conc"], floor=10),
)
CARBON = tuple(species.CARBON_LIMITS)
OCEC = (
    _below_noise(CARBON, -5, "µgC/m³"),
    Check(
        "Invalid Carbon",
        "At or below {low:g} or above {high:g} µgC/m³.",
        conditions.beyond(CARBON),
        low=-5,
        high=100,
    ),
    _below_limit(species.CARBON_LIMITS),
    _spike(CARBON, floor=1),
    Check(
        "Missing OC",
        "Organic carbon is missing.",
        conditions.any_missing(["Thermal_OC", "Optical_OC"]),
    ),
)
IGAC = (
    Check(
        "Mass Closure",
        "The ions weigh over {high:g} times PM2.5.",
        lambda record, _, high: (
            conditions.ions(record)["total_ions"] > high * record.column("PM2.5")
        ),
        high=1,
    ),
    Check(
        "Missing Main",
        "Ammonium, sulfate or nitrate is missing.",
        conditions.any_missing(species.MAIN_IONS),
    ),
    _below_limit(species.ION_LIMITS),
    Check(
        "Above Range",
        "An ion is above {high:g} µg/m³.",
        conditions.beyond(tuple(species.GRAMS_PER_EQUIVALENT)),
        high=300,
        per_value=True,
        strict=KEEP,
    ),
    Check(
        "Ion Balance",
        "Cations over anions, in equivalents, is outside {low:g} to {high:g}.",
        lambda record, *limits: conditions.outside(conditions.ions(record)["ion_balance"], *limits),
        low=0.7,
        high=1.3,
    ),
)
XACT = (
    Check(
        "Invalid Value",
        "An element is below {low:g} or above {high:g} ng/m³.",
        lambda record, *limits: conditions.outside(record.columns(record.species), *limits),
        low=0,
        high=1e5,
        per_value=True,
        strict=KEEP,
    ),
    Check(
        "Internal Std Drift",
        "The niobium standard is outside {low:g} to {high:g} times its median.",
        conditions.niobium_drifts,
        low=0.8,
        high=1.2,
        strict=KEEP,
    ),
    replace(_below_limit(species.ELEMENT_LIMITS), strict=KEEP),
)
VOC = (
    Check(
        "Not Detected",
        "A species was not detected, and counts as zero.",
        lambda record, *_: record.columns(record.species) == 0,
        per_value=True,
        strict=KEEP,
    ),
    replace(_below_limit({}), strict=KEEP),
)
EPA = (
    Check(
        "Agency Flag",
        "The ministry marks a value as invalid or suspect.",
        conditions.agency_flags,
        "reject",
        per_value=True,
        strict={"per_value": True},
    ),
    Check(
        "Negative Value", "A value is below {low:g}.", conditions.is_negative, low=0, per_value=True
    ),
)
