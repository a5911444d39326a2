"""The trail behind one design value."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from aqlib.air.naaqs.assessment import MEETS, UNDECIDED, Assessment, DesignValue
from aqlib.air.naaqs.dates import date_of
from aqlib.air.naaqs.standards import PM10, spell_units, standard_named
from aqlib.air.naaqs.years import Year
from aqlib.errors import InputError
from aqlib.report.html import listing, paragraph
from aqlib.timeseries.frames import MONTHS

DAYS_PAST_THE_RANK = 2
DAYS_OF_A_MEAN = 3


@dataclass(frozen=True)
class Explanation:
    """How one design value came about. Print it, or show it in a notebook."""

    result: DesignValue

    @property
    def headline(self) -> str:
        """The site, standard, period, value and verdict."""
        result, standard = self.result, self.result.standard
        monitor = "" if result.record.poc is None else f" POC {result.record.poc}"
        value = "no value" if result.value is None else standard.spell(result.value)
        period = spell_period(result.year, standard.years)
        return (
            f"{result.record.aqsid}{monitor}, {standard.title}, {period}: {value}, {result.status}"
        )

    @property
    def steps(self) -> list[str]:
        """Each year's monitors and statistic, the last rounding, and the ruling on validity."""
        result, standard = self.result, self.result.standard
        steps = [
            f"{year.year}: {self._spelled(year)}. {year.how} {self._evidence(year)}"
            for year in result.years
        ]
        if result.unrounded is not None:
            what = "The highest year" if standard.takes_highest_year else "The mean of the years"
            what = "The year's mean" if standard.years == 1 else what
            what = "A third of the years' sum" if standard.pollutant is PM10 else what
            what = "The highest valid mean" if result.ruling.value is not None else what
            steps.append(
                f"{what} is {standard.spell(result.unrounded, 3)}, "
                f"{'truncated' if standard.truncates else 'rounded half up'} to "
                f"{standard.spell(standard.stated(result.unrounded))}."
            )
        steps.append(result.reason)
        if result.status != UNDECIDED:
            side = "not above" if result.status == MEETS else "above"
            as_whole = ", as a whole number," * (
                standard.decimals > 0 and "." not in standard.level_text
            )
            steps.append(f"The value{as_whole} is {side} the level of {standard.spelled_level}.")
        return steps

    @cached_property
    def completeness(self) -> pd.DataFrame:
        """The samples held and required in each season, quarter or month."""
        rows = [
            (year.year, part.name, part.have, part.need, part.percent)
            for year in self.result.years
            for part in year.parts
        ]
        return pd.DataFrame(rows, columns=["year", "part", "samples", "required", "percent"])

    @cached_property
    def ranked_days(self) -> pd.DataFrame:
        """Each year's highest days, in the pollutant's units; `selected` marks the statistic."""
        rows = [row for year in self.result.years for row in self._ranked(year)]
        return pd.DataFrame(rows, columns=["year", "rank", "date", "value", "selected"])

    def _ranked(self, year: Year) -> Iterator[tuple[int, int, dt.date, float, bool]]:
        n_shown = year.rank + DAYS_PAST_THE_RANK if year.rank else DAYS_OF_A_MEAN
        values = year.values / self.result.standard.pollutant.steps_per_unit
        for rank, place in enumerate(np.argsort(-values, kind="stable")[:n_shown], 1):
            yield year.year, rank, date_of(year.days[place]), values[place], rank == year.rank

    def _evidence(self, year: Year) -> str:
        parts = ", ".join(f"{p.name} {p.have}/{p.need} ({p.percent}%)" for p in year.parts)
        days = ", ".join(
            f"{value:.5g} ({date.day} {MONTHS[date.month - 1]}{', selected' * is_selected})"
            for _, _, date, value, is_selected in self._ranked(year)
        )
        return f"Completeness: {parts}." + (f" Highest days: {days}." if days else "")

    def _spelled(self, year: Year) -> str:
        if year.statistic is None:
            return "no statistic"
        pollutant = self.result.standard.pollutant
        units = "days" if pollutant is PM10 else spell_units(pollutant.units)
        return f"{float(year.statistic):.6g} {units}"

    def __str__(self) -> str:
        return "\n".join([self.headline, *(f"- {step}" for step in self.steps)])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return "".join(map(paragraph, [self.headline, *self.steps]))


def spell_period(last_year: int, n_years: int) -> str:
    """Name a period by its years.

    >>> spell_period(2023, 3), spell_period(2023, 1)
    ('2021–2023', '2023')
    """
    return f"{last_year - n_years + 1}–{last_year}" if n_years > 1 else str(last_year)


def explanation(
    assessment: Assessment, aqsid: str, standard: str, year: int | None, poc: int | None
) -> Explanation:
    """Find one design value. Without a year it is the latest; without a POC, the worst monitor."""
    wanted = standard_named(standard)
    results = [
        result
        for result in assessment.results
        if (result.record.aqsid, result.standard) == (aqsid, wanted)
        and (poc is None or result.record.poc in (None, poc))
    ]
    if not results:
        monitor = "" if poc is None else f", POC {poc},"
        raise InputError(f"Site {aqsid}{monitor} has no regulatory data for {wanted.title}.")
    years = sorted({result.year for result in results})
    if year is not None and year not in years:
        raise InputError(
            f"Site {aqsid} has no period that ends in {year}. Choose from {listing(years, 30)}."
        )
    results = [result for result in results if result.year == (year or years[-1])]
    return Explanation(max(results, key=lambda r: (r.ruling.is_valid, r.value or 0)))
