"""Tables that follow from the design values: headroom, counties, exceedances and events."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from aqlib.air.frames import require_columns
from aqlib.air.naaqs.assessment import (
    EXCEEDS_FROM,
    MEETS,
    STANDARDS_OF_METRIC,
    UNDECIDED,
    VIOLATES,
    Assessment,
)
from aqlib.air.naaqs.dates import date_of
from aqlib.air.naaqs.standards import LEAD_IN_PM10, PM10, PM10_EXCEEDANCE, STANDARDS, Standard
from aqlib.air.naaqs.years import Year
from aqlib.air.tables.naaqs import (
    NAAQS_COUNTY_VALUES,
    NAAQS_EVENT_EFFECTS,
    NAAQS_EXCEEDANCE_DAYS,
    NAAQS_HEADROOM,
)


def headroom_of(assessment: Assessment, year: int | None = None) -> pd.DataFrame:
    """Return the table naaqs_headroom, for `year` or else each standard's latest year."""
    latest: dict[str, int] = {}
    for result in assessment.results:
        latest[result.standard.name] = max(latest.get(result.standard.name, 0), result.year)
    rows = []
    for record, years in assessment.years.items():
        for standard in STANDARDS_OF_METRIC[record.metric]:
            last = year or latest[standard.name]
            period = [years[y] for y in range(last - standard.years + 1, last + 1) if y in years]
            is_running = last in years or (year and last - 1 in years)
            if is_running and record.parameter_code != LEAD_IN_PM10:
                rows.append(record._asdict() | _headroom(standard, last, period))
    return assessment.frame(NAAQS_HEADROOM, rows)


def _headroom(standard: Standard, last: int, period: list[Year]) -> dict[str, Any]:
    earlier = [y.statistic for y in period if y.year < last and y.statistic is not None]
    now = next((year for year in period if year.year == last), None)
    so_far = now.statistic if now else None
    per_unit = standard.pollutant.steps_per_unit
    row: dict[str, Any] = {
        "year": last,
        "standard": standard.name,
        "units": standard.units,
        "value_so_far": None if so_far is None else float(so_far),
        "last_day": date_of(now.days[-1]) if now and len(now.days) else None,
    }
    if standard.takes_highest_year:
        critical = standard.threshold
    elif len(earlier) == standard.years - 1:
        critical = standard.threshold * standard.years - sum(earlier)
    else:
        return row
    # A ranked day is a whole step, PM10's estimate a tenth; a mean is shown to two more digits.
    is_ranked = standard.name in EXCEEDS_FROM and standard.pollutant is not PM10
    grain = per_unit if is_ranked else 10 ** (standard.decimals + (standard.pollutant is not PM10))
    row["critical_value"] = math.ceil(critical * grain) / grain
    row["reached"] = so_far is not None and so_far >= critical
    values = now.values if now else np.zeros(0)
    if is_ranked:
        row["days_at_critical"] = int((values >= math.ceil(critical * per_unit)).sum())
        row["days_to_violate"] = period[-1].full_rank
        row["reached"] = row["days_at_critical"] >= row["days_to_violate"]
    elif standard.pollutant is PM10:
        row["days_at_critical"] = int((values >= PM10_EXCEEDANCE).sum())
    return row


def exceedance_days_of(assessment: Assessment) -> pd.DataFrame:
    """Return the table naaqs_exceedance_days."""
    return assessment.frame(NAAQS_EXCEEDANCE_DAYS, _exceedances(assessment))


def _exceedances(assessment: Assessment) -> Iterator[dict[str, Any]]:
    for record, years in assessment.years.items():
        standard = STANDARDS_OF_METRIC[record.metric][0]
        whose = record._asdict() | {"standard": standard.name, "units": standard.pollutant.units}
        for year in years.values() if standard.name in EXCEEDS_FROM else ():
            is_over = year.values >= EXCEEDS_FROM[standard.name]
            values = year.values[is_over] / standard.pollutant.steps_per_unit
            for day, value in zip(year.days[is_over].tolist(), values.tolist(), strict=True):
                yield whose | {"date_local": day, "value": value}


def county_values(design_values: pd.DataFrame) -> pd.DataFrame:
    """Return each county's highest valid design value, by standard and period.

    A county does not meet a standard while one of its invalid values is above the level.
    """
    require_columns(design_values, ["aqsid", "standard", "year", "valid"], "design values")
    key = ["county_fips", "standard", "year"]
    is_valid = design_values["valid"].astype(bool)
    thresholds = {name: float(standard.threshold) for name, standard in STANDARDS.items()}
    sites = design_values.assign(
        county_fips=design_values["aqsid"].str[:5],
        is_above=design_values["value"] >= design_values["standard"].map(thresholds).astype(float),
        value=design_values["value"].where(is_valid),
        valid_site=design_values["aqsid"].where(is_valid),
        violates=design_values["exceeds"].fillna(False).astype(bool),
    ).sort_values(["value", "aqsid"], ascending=[False, True])
    counties = sites.groupby(key, as_index=False).agg(
        **{name: (name, "first") for name in ("county_name", "value", "units", "naaqs_level")},
        aqsid=("valid_site", "first"),
        n_sites=("aqsid", "nunique"),
        n_valid_sites=("valid_site", "nunique"),
        violates=("violates", "any"),
        is_above=("is_above", "any"),
    )
    is_clear = (counties["n_valid_sites"] > 0) & ~counties["is_above"]
    counties["status"] = np.select([counties["violates"], is_clear], [VIOLATES, MEETS], UNDECIDED)
    return counties[NAAQS_COUNTY_VALUES.names]


def event_effects(
    all_data: Assessment, reported: Assessment, what_if: Assessment | None
) -> pd.DataFrame:
    """Return the table naaqs_event_effects."""
    if all_data is reported and not what_if:
        return reported.frame(NAAQS_EVENT_EFFECTS, [])
    versions = {"_all_data": all_data, "": reported} | ({"_what_if": what_if} if what_if else {})
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for suffix, assessment in versions.items():
        for result in assessment.results:
            key = (result.record.aqsid, result.record.poc, result.year, result.standard.name)
            row = rows.setdefault(key, dict(zip(NAAQS_EVENT_EFFECTS.names, key, strict=False)))
            row |= {f"value{suffix}": result.value, f"status{suffix}": result.status}
            row["units"] = result.standard.units
    changed = (
        {"status": UNDECIDED} | row
        for row in rows.values()
        if len({(row.get(f"value{s}"), row.get(f"status{s}")) for s in versions}) > 1
    )
    return reported.frame(NAAQS_EVENT_EFFECTS, changed)
