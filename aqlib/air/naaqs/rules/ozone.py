"""Ozone: 40 CFR Part 50, Appendix U (2015) and Appendix P (2008)."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from aqlib.air.naaqs.dates import day_number, month_edges
from aqlib.air.naaqs.network import NO_POC
from aqlib.air.naaqs.seasons import ozone_season
from aqlib.air.naaqs.standards import Standard, round_half_up
from aqlib.air.naaqs.years import (
    Part,
    Ruling,
    SiteDays,
    Year,
    lacking_years,
    nth_highest,
    with_values,
)

RANK = 4
AVERAGE_PCT = 90


def years(site: SiteDays) -> Iterator[Year]:
    """Yield the fourth highest valid day of each year, in season or not."""
    stated = site.listed.season()
    for year, monitors in site.by_year():
        first, last = ozone_season(site.aqsid, year, stated)
        for poc, rows in monitors.items():
            season = _season(year, first, last, rows["day"][rows["counts"]])
            days, values = with_values(rows, rows["counts"])
            assumed = [] if stated else ["ozone season"]
            how = "POC " + ", then ".join(map(str, dict.fromkeys(rows["poc"].tolist())))
            if n_borrowed := int(rows["borrowed_hours"].sum()):
                how = f"Primary {how}; {n_borrowed:,} hours from other monitors"
                if (site.listed.primary(rows["day"]) == NO_POC).any():
                    assumed.append("primary monitor")
            yield Year(
                "ozone_8hr_4th_max" if poc == NO_POC else "ozone_8hr_2008_4th_max",
                year,
                None if poc == NO_POC else poc,
                site.in_units(nth_highest(values, RANK)),
                season.is_complete,
                [season],
                days,
                values,
                int(rows["is_flagged"].sum()),
                f"{how}. Rank {RANK} of {len(values)} valid days; hours and 8-hour means are "
                "truncated to 0.001 ppm.",
                assumed,
                rank=RANK,
                full_rank=RANK,
            )


def _season(year: int, first: str, last: str, valid_days: np.ndarray) -> Part:
    def place(month_day: str) -> int:
        month, day = map(int, month_day.split("-"))
        return min(month_edges(year)[month - 1] + day, month_edges(year)[month]) - 1

    days = np.arange(day_number(year), day_number(year + 1))
    start, end = place(first), place(last)
    # A season may run over the new year, as for winter ozone.
    in_season = (days >= start) & (days <= end) if start <= end else (days >= start) | (days <= end)
    have = np.count_nonzero(in_season[valid_days - days[0]])
    return Part(f"{first} to {last}", int(have), int(in_season.sum()))


def ruling(standard: Standard, years: Sequence[Year], value: Fraction) -> Ruling:
    """A value above the level is always valid; another needs 90% of days, and 75% in each year."""
    paragraph = "4(b)" if standard.source == "Appendix U" else "comparisons with the standards"
    if lacking := lacking_years(standard, years, paragraph):
        return lacking
    percents = [year.parts[0].percent for year in years]
    average = round_half_up(Fraction(sum(percents), len(percents)))
    capture = f"valid days cover {average}% of the seasons and {min(percents)}% of the worst one"
    if average >= AVERAGE_PCT and all(year.is_complete for year in years):
        return Ruling(True, paragraph, capture)
    if standard.is_above(value):
        why = f"{capture}, but a value above the level is always valid"
        return Ruling(True, paragraph, why)
    return Ruling(False, paragraph, f"{capture}; 90% and 75% are needed")
