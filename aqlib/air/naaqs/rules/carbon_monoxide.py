"""CO: 40 CFR 50.8."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from aqlib.air.naaqs.dates import quarter_edges
from aqlib.air.naaqs.standards import CO, Standard
from aqlib.air.naaqs.years import (
    Part,
    Ruling,
    SiteDays,
    Year,
    by_quarter,
    lacking_years,
    nth_highest,
    shortfall,
    with_values,
)

OWN_TEST = "(aqlib's own test: section 50.8 sets none)"


def years(site: SiteDays) -> Iterator[Year]:
    """Yield each monitor's second highest hour, or 8-hour mean clear of a higher one."""
    width = 8 if site.series == "co_8hr" else 1
    for year, monitors in site.by_year():
        for poc, rows in monitors.items():
            hours = by_quarter(year, rows["day"], rows["hours"])
            quarters = [
                Part(f"Q{index + 1}", int(hours[index].sum()), 24 * (end - start))
                for index, (start, end) in enumerate(pairwise(quarter_edges(year)))
            ]
            days, values = with_values(rows)
            is_from_summaries = bool(rows["is_summary"].any())
            what = "hour" if width == 1 else "8-hour mean that shares no hour with a higher one"
            yield Year(
                f"{site.series}_2nd_max",
                year,
                poc,
                site.in_units(_second_highest(rows, width)),
                all(quarter.is_complete for quarter in quarters),
                quarters,
                days,
                values,
                int(rows["is_flagged"].sum()),
                f"POC {poc}. The second highest {what}, rounded to 0.1 ppm."
                + " Of days given as summaries only the maximum is known." * is_from_summaries,
                full_rank=2,
                others={f"{site.series}_max": site.in_units(nth_highest(values, 1))},
                is_from_summaries=is_from_summaries,
            )


def _second_highest(rows: np.ndarray, width: int) -> int | None:
    """Return the largest value that two windows with no hour in common both reach."""
    places = rows["day"] - rows["day"][0]
    grid = np.full((places[-1] + 1, 24), np.nan, np.float32)
    grid[places] = rows["by_hour"]
    values = np.nan_to_num(grid.ravel(), nan=-np.inf)
    best = np.minimum(np.maximum.accumulate(values)[:-width], values[width:]).max()
    return int(best) if np.isfinite(best) else None


def ruling(standard: Standard, years: Sequence[Year], value: Fraction) -> Ruling:
    """Two exceedances in a year violate. To meet it, aqlib asks for 75% of each quarter's hours."""
    is_above, limit = standard.is_above(value), standard.threshold * CO.steps_per_unit
    for year in years:
        if year.statistic is not None and standard.is_above(year.statistic):
            high_days = year.days[year.values >= float(limit)]
            could_overlap = standard.name == "co_8hr" and np.ptp(high_days) == 1
            if not (year.is_from_summaries and could_overlap):
                return Ruling(True, "(a)", f"the level was exceeded more than once in {year.year}")
    if is_above or any(y.is_from_summaries and (y.values >= float(limit)).any() for y in years):
        why = "daily maxima cannot tell whether the level was exceeded twice; hours are needed"
        return Ruling(False, "(a)", why)
    if lacking := lacking_years(standard, years, ""):
        return lacking
    if all(year.is_complete for year in years):
        return Ruling(True, "", f"all 8 quarters have at least 75% of their hours {OWN_TEST}")
    return Ruling(False, "", f"{shortfall(years)} {OWN_TEST}")
