"""NO2 and SO2: 40 CFR Part 50, Appendices S and T."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from aqlib.air.naaqs.dates import quarter_edges
from aqlib.air.naaqs.days import join
from aqlib.air.naaqs.standards import NO2, Standard
from aqlib.air.naaqs.years import (
    HALF_PCT,
    NO_VALUES,
    Part,
    Ruling,
    SiteDays,
    Year,
    by_quarter,
    by_substitution,
    lacking_years,
    mean_of,
    nth_highest,
    pooled,
    rank_for,
    shortfall,
    with_values,
)

DAYS_PER_RANK = {"no2_1hr_p98": 50, "so2_1hr_p99": 100}
ENOUGH_TO_SUBSTITUTE = 200
ALL_COMPLETE = "all 12 quarters are at least 75% complete"
MOST_DAYS_SEEN = "75% of each quarter's days have an hour, which suffices above the level"
BORROWED_TEST = "(the 1-hour standard's test, which aqlib applies to this one too)"
# Daily means are carried to a billionth of a step, far finer than any rounding that follows.
_FINE = 10**9


def years(site: SiteDays) -> Iterator[Year]:
    """Yield each year's percentile and mean, from one monitor alone."""
    metric = "no2_1hr_p98" if site.series == "no2" else "so2_1hr_p99"
    for year, monitors in site.by_year():
        records = {f"POC {poc}": rows for poc, rows in monitors.items()}
        primary = _primary_days(site, monitors) if site.series == "no2" else None
        if primary is not None:
            pocs = ", then ".join(map(str, dict.fromkeys(primary["poc"].tolist())))
            records = {f"Primary POC {pocs}": primary} | records
        candidates = {
            who: _percentile_year(site, metric, year, who, records[who]) for who in records
        }
        # The primary monitor if it is complete; else the fullest, preferring complete ones.
        who = max(
            candidates,
            key=lambda who: (
                candidates[who].is_complete,
                candidates[who].is_complete and records[who] is primary,
                sum(quarter.have for quarter in candidates[who].parts),
            ),
        )
        yield candidates[who]
        annual = _no2_annual if site.series == "no2" else _so2_annual
        yield annual(site, replace(candidates[who], rank=None, full_rank=None), who, records[who])


def _primary_days(site: SiteDays, monitors: dict[int, np.ndarray]) -> np.ndarray | None:
    """Return the days of whichever monitor was primary on them, at a site with several."""
    if len(monitors) == 1:
        return None
    rows = join([rows[site.listed.primary(rows["day"]) == poc] for poc, rows in monitors.items()])
    return rows.take(rows["day"].argsort()) if len(rows) else None


def _percentile_year(site: SiteDays, metric: str, year: int, who: str, rows: np.ndarray) -> Year:
    # Excluded days stay as minus infinity: they count toward n, and rank below all others.
    values = np.nan_to_num(rows["value"].astype(float), nan=-np.inf)
    quarters = [
        Part(f"Q{number}", int(counts.sum()), end - start, peaks[counts], peaks[~counts])
        for number, (start, end), peaks, counts in zip(
            (1, 2, 3, 4),
            pairwise(quarter_edges(year)),
            by_quarter(year, rows["day"], values),
            by_quarter(year, rows["day"], rows["counts"]),
            strict=True,
        )
    ]
    per_rank = DAYS_PER_RANK[metric]
    steps, n_days, is_of_all_days = _percentile(quarters, per_rank)
    days, kept = with_values(rows, True if is_of_all_days else rows["counts"])
    kinds = ["complete days", "days with any hour"]
    return Year(
        metric,
        year,
        None,
        site.in_units(steps),
        all(quarter.is_complete for quarter in quarters),
        quarters,
        days,
        kept,
        int(rows["is_flagged"].sum()),
        f"{who}. Rank {rank_for(n_days, per_rank)} of {n_days} {kinds[is_of_all_days]}, which "
        f"is no lower than that of {kinds[not is_of_all_days]}; hours are truncated to 0.1 ppb.",
        rank=rank_for(n_days, per_rank),
        full_rank=rank_for(365, per_rank),
        is_from_summaries=bool(rows["is_summary"].any()),
    )


def _percentile(quarters: Sequence[Part], per_rank: int) -> tuple[int | None, int, bool]:
    """Return the higher of the two procedures' results, its days, and whether it is the second."""
    complete = np.concatenate([quarter.values for quarter in quarters])
    every = np.concatenate([complete, *(quarter.partial_values for quarter in quarters)])
    first, second = (
        nth_highest(values[np.isfinite(values)], rank_for(len(values), per_rank))
        for values in (complete, every)
    )
    if second is not None and (first is None or second > first):
        return second, len(every), True
    return first, len(complete), False


def _no2_annual(site: SiteDays, like: Year, who: str, rows: np.ndarray) -> Year:
    rows = rows.compress(~np.isnan(rows["mean"]) | (rows["kept_hours"] == 0))
    hours = Part("Hours", int(rows["hours"].sum()), 24 * sum(q.need for q in like.parts))
    kept = rows.compress(rows["kept_hours"] > 0)
    n_hours = int(kept["kept_hours"].sum())
    total = _total(kept["mean"] * kept["kept_hours"])
    return replace(
        like,
        metric="no2_annual_mean",
        statistic=site.in_units(total / n_hours if n_hours else None),
        is_complete=hours.is_complete,
        parts=[hours],
        days=kept["day"],
        values=kept["mean"],
        how=f"{who}. Mean of {n_hours:,} hours, each truncated to 0.1 ppb.",
    )


def _so2_annual(site: SiteDays, like: Year, who: str, rows: np.ndarray) -> Year:
    kept = rows.compress(rows["counts"] & (rows["kept_hours"] > 0) & ~np.isnan(rows["mean"]))
    return replace(
        like,
        metric="so2_annual_mean",
        statistic=site.in_units(_total(kept["mean"]) / len(kept) if len(kept) else None),
        days=kept["day"],
        values=kept["mean"],
        how=f"{who}. Mean of the means of {len(kept)} complete days.",
    )


def _total(values: np.ndarray) -> Fraction:
    return Fraction(round(math.fsum(values.tolist()) * _FINE), _FINE)


def no2_annual_ruling(standard: Standard, years: Sequence[Year], value: Fraction) -> Ruling:
    """The year needs 75% of its hours."""
    why = f"{years[0].parts[0].percent}% of the year's hours are reported"
    is_complete = years[0].is_complete
    return Ruling(is_complete, "3.1(b)", why if is_complete else f"{why}; 75% are needed")


def so2_annual_ruling(standard: Standard, years: Sequence[Year], value: Fraction) -> Ruling:
    """Apply the completeness of the 1-hour standard, without its substitution tests."""
    if lacking := lacking_years(standard, years, ""):
        return lacking
    if all(year.is_complete for year in years):
        return Ruling(True, "", f"{ALL_COMPLETE} {BORROWED_TEST}")
    if standard.is_above(value) and _saw_most_days(years):
        return Ruling(True, "", f"{shortfall(years)}, but {MOST_DAYS_SEEN} {BORROWED_TEST}")
    return Ruling(False, "", f"{shortfall(years)} {BORROWED_TEST}")


def hourly_ruling(standard: Standard, years: Sequence[Year], value: Fraction) -> Ruling:
    """Apply the completeness rule, then its three exceptions."""
    section = "3.2" if standard.pollutant is NO2 else "3"
    if lacking := lacking_years(standard, years, f"{section}(b)"):
        return lacking
    if all(year.is_complete for year in years):
        return Ruling(True, f"{section}(b)", ALL_COMPLETE)
    if standard.is_above(value):
        if _saw_most_days(years):
            return Ruling(True, f"{section}(c)(i)", f"{shortfall(years)}, but {MOST_DAYS_SEEN}")
        result = _test_value(standard, years, with_highest=False)
        if result is not None and standard.is_above(result):
            return by_substitution(standard, f"{section}(c)(iii)", "lowest", result)
    elif (result := _test_value(standard, years, with_highest=True)) is not None:
        # Appendix S asks for a result below the level, Appendix T for one at or below it.
        is_level = standard.pollutant is NO2 and standard.stated(result) == standard.level
        if not standard.is_above(result) and not is_level:
            return by_substitution(standard, f"{section}(c)(ii)", "highest", result)
    why = f"{shortfall(years)}, and no substitution test passes"
    return Ruling(False, f"{section}(b) and (c)", why)


def _saw_most_days(years: Sequence[Year]) -> bool:
    return all(
        replace(quarter, have=quarter.have + len(quarter.partial_values)).is_complete
        for year in years
        for quarter in year.parts
    )


def _test_value(standard: Standard, years: Sequence[Year], with_highest: bool) -> Fraction | None:
    """Fill incomplete quarters to 100% with the highest day, or to 75% with the lowest."""
    statistics = []
    for year in years:
        quarters = list(year.parts)
        for index, quarter in enumerate(quarters):
            if quarter.is_complete:
                continue
            pool = pooled(years, index, with_partial=with_highest)
            pool = pool[np.isfinite(pool)]
            n_complete = sum(other.parts[index].have for other in years)
            if n_complete < ENOUGH_TO_SUBSTITUTE or not len(pool):
                return None
            if with_highest and quarter.percent < HALF_PCT:
                return None
            n_days = quarter.need if with_highest else math.ceil(0.75 * quarter.need)
            added = np.full(n_days - quarter.have, pool.max() if with_highest else pool.min())
            values = np.concatenate([quarter.values, added])
            quarters[index] = replace(quarter, values=values, partial_values=NO_VALUES)
        statistics.append(_percentile(quarters, DAYS_PER_RANK[year.metric])[0])
    mean = mean_of(statistics)
    return None if mean is None else mean / standard.pollutant.steps_per_unit
