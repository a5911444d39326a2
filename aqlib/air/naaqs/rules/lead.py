"""Lead: 40 CFR Part 50, Appendix R."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from aqlib.air.naaqs.dates import month_edges
from aqlib.air.naaqs.schedules import sampled_year
from aqlib.air.naaqs.standards import LEAD, LEAD_IN_TSP, Standard, round_half_up
from aqlib.air.naaqs.years import (
    COMPLETE_PCT,
    HALF_PCT,
    Part,
    Ruling,
    SiteDays,
    Year,
    exact_mean,
    mean_of,
)
from aqlib.timeseries.frames import MONTHS

# Capture is of the required schedule (40 CFR 58.12(b)), however often a sampler runs.
REQUIRED_INTERVAL = 6
ENOUGH_TO_SUBSTITUTE = 10


@dataclass(frozen=True)
class LeadYear(Year):
    """A year, with the November and December before it that its first two means need."""

    months_before: Sequence[Part] = ()
    is_tsp: bool = True

    def windows(self) -> list[Sequence[Part]]:
        """Return the three months of each mean that ends in this year."""
        months = [*self.months_before, *self.parts]
        return [months[first : first + 3] for first in range(12)]


def years(site: SiteDays) -> Iterator[Year]:
    """Yield each year's highest complete 3-month mean, or its highest if none is complete."""
    months_of: dict[int, list[Part]] = {}
    unsampled = [Part(name, 0, 1) for name in MONTHS]
    for year, monitors in site.by_year():
        record = sampled_year(year, monitors, site.listed, required=REQUIRED_INTERVAL)
        months_of[year] = record.parts(MONTHS, month_edges(year))
        before = months_of.get(year - 1, unsampled)[-2:]
        months = [*before, *months_of[year]]
        windows = [months[first : first + 3] for first in range(12)]
        complete = list(filter(_is_complete, windows))
        means = {window[-1].name: _mean(window) for window in complete or windows}
        known = {name: mean for name, mean in means.items() if mean is not None}
        highest = max(known, key=known.__getitem__, default=None)
        n_complete = len(complete)
        yield LeadYear(
            "lead_3month_max",
            year,
            None,
            round_half_up(known[highest], 2) if highest else None,
            n_complete == 12,
            months_of[year],
            *record.with_values(),
            record.n_flagged,
            f"{record.how}. {n_complete} of 12 means are complete"
            + (f"; the highest ends in {highest} and is rounded to 0.01." if highest else "."),
            record.assumed,
            months_before=before,
            is_tsp=site.parameter_code == LEAD_IN_TSP,
        )


def _mean(window: Sequence[Part]) -> Fraction | None:
    mean = mean_of([exact_mean(month.values) for month in window])
    return None if mean is None else mean / LEAD.steps_per_unit


def _is_complete(window: Sequence[Part]) -> bool:
    rates = [min(month.have / month.need, 1) if month.need else 1 for month in window]
    return math.floor(100 * sum(rates) / 3 + 0.5 + 1e-9) >= COMPLETE_PCT


def ruling(standard: Standard, years: Sequence[Year], value: Fraction) -> Ruling:
    """One valid mean above the level violates; meeting it takes all 36, of lead in TSP."""
    lead_years = [year for year in years if isinstance(year, LeadYear)]
    months = [*lead_years[0].months_before, *(month for y in lead_years for month in y.parts)]
    valid = [
        (mean, is_complete, f"{window[-1].name} {year.year}")
        for year in lead_years
        for window in year.windows()
        if (mean := _mean(window)) is not None
        and ((is_complete := _is_complete(window)) or _passes_test(standard, window, months, mean))
    ]
    highest, is_complete, when = max(valid, default=(None, False, ""))
    if highest is not None and standard.is_above(highest):
        how = "is complete" if is_complete else "stays so with the lowest values put in the gaps"
        why = f"the mean ending {when} is above the level and {how}"
        return Ruling(True, "4(c)(i)" if is_complete else "4(c)(ii)(A)", why, highest)
    if not lead_years[0].is_tsp:
        return Ruling(False, "2(a)", "lead in PM10 can show only a violation", highest)
    if len(valid) < 36:
        return Ruling(False, "4(a)", f"{len(valid)} of the 36 three-month means are valid", highest)
    if n_substituted := sum(not is_complete for _, is_complete, _ in valid):
        why = f"all 36 means are valid, {n_substituted} with the highest values put in the gaps"
        return Ruling(True, "4(c)(ii)(B)", why, highest)
    return Ruling(True, "4(c)(i)", "all 36 three-month means are at least 75% complete", highest)


def _passes_test(
    standard: Standard, window: Sequence[Part], months: Sequence[Part], mean: Fraction
) -> bool:
    result = _test_value(window, months, with_highest=not standard.is_above(mean))
    return result is not None and standard.is_above(result) == standard.is_above(mean)


def _test_value(
    window: Sequence[Part], months: Sequence[Part], with_highest: bool
) -> Fraction | None:
    """Fill short months to 100% with that month's highest value, or to 75% with its lowest."""
    filled = []
    for month in window:
        values = month.values
        if not month.is_complete:
            alike = [other for other in months if other.name == month.name and len(other.values)]
            if len(alike) < 2 or sum(len(other.values) for other in alike) < ENOUGH_TO_SUBSTITUTE:
                return None
            if with_highest and month.percent < HALF_PCT:
                return None
            pool = np.concatenate([other.values for other in alike])
            n_samples = month.need if with_highest else math.ceil(0.75 * month.need)
            added = np.full(n_samples - month.have, pool.max() if with_highest else pool.min())
            values = np.concatenate([values, added])
        filled.append(Part(month.name, 0, 0, values))
    return _mean(filled)
