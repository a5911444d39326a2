"""The sentences and small tables of the NAAQS page."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from aqlib.air.findings import site_labels
from aqlib.air.naaqs.assessment import MEETS, UNDECIDED, VIOLATES, Assessment, DesignValue
from aqlib.air.naaqs.reconciliation import ABSENT_YEARS
from aqlib.air.naaqs.standards import STANDARDS, spell_units
from aqlib.air.naaqs.trail import Explanation, spell_period
from aqlib.aqi_categories import CATEGORIES
from aqlib.errors import InputError
from aqlib.report.html import MISSING, count, listing

TONES = {MEETS: "good", VIOLATES: "bad", UNDECIDED: "warn"}
FAR_BELOW = 0.5
_URGENCY = {VIOLATES: 0, UNDECIDED: 1, MEETS: 2}
_ORDER = {name: place for place, name in enumerate(STANDARDS)}


def latest_periods(assessment: Assessment, year: int | None = None) -> pd.DataFrame:
    """Return each site's design values for the period ending in `year`, the worst first.

    Without a year it is the last that any site completed, so a year in progress is left to the
    headroom; a site whose data end earlier is shown with its own last period.
    """
    last_whole: dict[str, int] = {}
    for result in assessment.results:
        if result.years[-1].is_complete:
            name = result.standard.name
            last_whole[name] = max(last_whole.get(name, 0), result.years[-1].year)
    chosen: dict[tuple[object, ...], int] = {}
    for place, result in enumerate(assessment.results):
        key = (result.record.aqsid, result.record.poc, result.standard.name)
        is_due = result.year <= last_whole.get(result.standard.name, result.year)
        has_ended = result.year > result.years[-1].year
        if result.year == year if year else (is_due or key not in chosen) and not has_ended:
            chosen[key] = place
    if year and assessment.results and not chosen:
        raise InputError(f"naaqs.year is {year}, but no design value's period ends then.")
    rows = labelled(assessment.design_values.iloc[list(chosen.values())])
    rows = rows.assign(
        share=rows["value"] / rows["naaqs_level"],
        urgency=rows["status"].map(_URGENCY),
        is_superseded=[STANDARDS[name].is_superseded for name in rows["standard"]],
        level=[STANDARDS[name].spelled_level for name in rows["standard"]],
    )
    rows["is_superseded"] = rows["is_superseded"].astype(bool)
    return rows.sort_values(["urgency", "share", "aqsid"], ascending=[True, False, True])


def labelled(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the site, the standard's title, the period, and `*_text` for each kind of value."""
    standards = [STANDARDS[name] for name in rows["standard"]]
    added: dict[str, object] = {"title": [standard.title for standard in standards]}
    if "site_name" in rows:
        monitors = (" POC " + rows["poc"].astype("Int64").astype("str")).fillna("")
        added["site"] = site_labels(rows) + monitors
    if "year" in rows:
        added["period"] = list(map(spell_period, rows["year"], (s.years for s in standards)))
    for name in (name for name in rows if "value" in name):
        is_annual = name in ("critical_value", "value_so_far")
        added[f"{name}_text"] = [
            MISSING if pd.isna(value) else standard.spell(value, is_annual * _finer(standard.name))
            for standard, value in zip(standards, rows[name], strict=True)
        ]
    return rows.assign(**added)


def _finer(standard: str) -> int:
    return 0 if standard.startswith(("ozone", "co_", "pm10")) else 1


def verdicts(latest: pd.DataFrame, design_values: pd.DataFrame) -> list[str]:
    """Say which sites violate, meet or cannot be judged, and how near they are."""
    rows = latest[~latest["is_superseded"]]
    if rows.empty:
        return [
            "No site can be judged: there are no regulatory data for a criteria pollutant.",
            "Preliminary data and PM2.5 under parameter 88502 count only for the AQI.",
        ]
    sites = Counter(rows.groupby("aqsid")["urgency"].min())
    n_violate, n_undecided, n_meet = (sites[urgency] for urgency in _URGENCY.values())
    headline = (
        f"Of {count(sites.total(), 'site')}, {n_violate or 'none'} "
        f"{'violates' if n_violate <= 1 else 'violate'} a standard, {n_meet or 'none'} "
        f"{'meets' if n_meet <= 1 else 'meet'} every standard monitored"
        + (f", and {n_undecided} cannot be fully judged." if n_undecided else ".")
    )
    details, far_below = [], []
    for _, group in sorted(rows.groupby("standard"), key=lambda item: _ORDER[str(item[0])]):
        if (group["status"] == MEETS).all() and group["share"].max() < FAR_BELOW:
            far_below.append(group["title"].iloc[0])
        else:
            details.append(_verdict(group))
    if far_below:
        details.append(f"Met everywhere, at under half the level: {listing(far_below, 13)}.")
    return [headline, *details, *_already_violating(design_values, rows)]


def _already_violating(design_values: pd.DataFrame, latest: pd.DataFrame) -> Iterator[str]:
    """Name the violations that a later, unfinished period shows and the opening one does not."""
    key = ["aqsid", "poc", "standard"]
    clear = latest.loc[latest["status"] != VIOLATES, [*key, "year"]]
    rows = design_values[design_values["status"] == VIOLATES].merge(
        clear, on=key, suffixes=("", "0")
    )
    rows = labelled(rows[rows["year"] > rows["year0"]].drop_duplicates(key))
    if len(rows):
        which = rows["site"] + " (" + rows["title"] + ", " + rows["period"] + ")"
        yield f"A later period already violates at {listing(which, 3)}."


def _verdict(rows: pd.DataFrame) -> str:
    newest = rows[rows["year"] == rows["year"].max()]
    first = newest.iloc[0]
    violating, meeting = (newest[newest["status"] == status] for status in (VIOLATES, MEETS))
    undecided = newest[newest["status"] == UNDECIDED]
    clauses = []
    if len(violating):
        clauses.append(f"violated at {_with_values(violating)}")
    if len(meeting):
        nearest = meeting.iloc[0]
        where = f"{nearest['site']} ({nearest['value_text']})"
        clauses.append(
            f"met at {len(meeting)}, the highest {where}" if len(meeting) > 1 else f"met at {where}"
        )
    if len(undecided):
        clauses.append(_why_undecided(undecided))
    sentence = f"{first['title']}, {first['period']}, level {first['level']}: {'; '.join(clauses)}."
    if len(earlier := rows[rows["year"] < rows["year"].max()]):
        violated = earlier[earlier["status"] == VIOLATES]
        sentence += (
            f" Of {count(len(earlier), 'record')} ending earlier, {len(violated) or 'none'} "
            "violated it when last measured"
            + (f": {_with_values(violated)}." if len(violated) else ".")
        )
    return sentence


def _with_values(rows: pd.DataFrame) -> str:
    return listing(rows["site"] + " (" + rows["value_text"] + ")", 3)


def _why_undecided(rows: pd.DataFrame) -> str:
    standard = STANDARDS[rows["standard"].iloc[0]]
    lacks_years = (rows["n_years"] < standard.years).all() and standard.years > 1
    why = f"for want of {standard.years} years" if lacks_years else "for gaps in the data"
    n_above = (rows["value"] >= float(standard.threshold)).sum()
    above = f", though {n_above} {'is' if n_above == 1 else 'are'} above the level so far"
    return f"{len(rows)} cannot be judged, {why}" + (above if n_above else "")


def trust(assessment: Assessment, latest: pd.DataFrame) -> Iterator[str]:
    """Say what was inferred, what was kept out, and whether events are in the values."""
    rows = latest[~latest["is_superseded"]]
    inferred = Counter(item for items in rows["inferred"].dropna() for item in items.split(", "))
    if inferred:
        what = listing(
            f"the {item} for {count(n, 'value')}" for item, n in sorted(inferred.items())
        )
        yield f"No monitor list gives {what}, so aqlib inferred them."
    barred: Counter[str] = Counter()
    for key, days in assessment.days.items():
        if key.bar and key.series not in ("ozone_2008", "co_1hr"):
            barred[key.bar] += len(days)
    if barred:
        what = listing(f"{count(n, 'day')} ({bar})" for bar, n in sorted(barred.items()))
        yield f"Kept out of the standards, though not of the AQI: {what}."
    if n_flagged := (rows["flagged_days"] > 0).sum():
        yield (
            f"Days flagged for an exceptional event lie behind {count(n_flagged, 'value')}. They "
            "stay in unless listed in naaqs.exclusions; naaqs.what_if_requested shows their effect."
        )
    yield f"{rows['valid'].sum():,} of the {count(len(rows), 'design value')} above are valid."


def trails(
    assessment: Assessment, latest: pd.DataFrame, most: int
) -> tuple[dict[str, list[Explanation]], str]:
    """Group the trails of the violating and invalid values, and say if any are left out."""
    current = set(latest.index[~latest["is_superseded"]])
    numbered = [(place, r) for place, r in enumerate(assessment.results) if r.status != MEETS]

    def priority(item: tuple[int, DesignValue]) -> tuple[object, ...]:
        place, result = item
        return (
            place not in current,
            _URGENCY[result.status],
            result.standard.is_superseded,
            -result.year,
        )

    groups: dict[str, list[Explanation]] = {}
    for place, result in sorted(numbered, key=priority)[:most]:
        kind = "Violations" if result.status == VIOLATES else "Values that cannot be judged"
        when = (
            "in the latest periods" if place in current else "in other periods or older standards"
        )
        groups.setdefault(f"{kind} {when}", []).append(Explanation(result))
    if not numbered:
        return {}, "No design value violates a standard or is invalid."
    note = "Open a value to see its monitors, ranked days, completeness, rounding and ruling."
    if len(numbered) > most:
        note += f" These are {most:,} of {len(numbered):,}; air.explain gives any other."
    return {f"{name} ({len(group):,})": group for name, group in groups.items()}, note


def headroom_rows(headroom: pd.DataFrame) -> pd.DataFrame:
    """Order today's standards by how near the year so far is to its critical value."""
    rows = headroom[headroom["critical_value"].notna()]
    rows = labelled(
        rows[~rows["standard"].isin([n for n, s in STANDARDS.items() if s.is_superseded])]
    )
    nearness = (rows["value_so_far"] / rows["critical_value"].clip(lower=1e-9)).fillna(0)
    critical = rows["critical_value_text"].astype("str").mask(rows["critical_value"] <= 0, "any")
    rows = rows.assign(nearness=nearness, critical_value_text=critical)
    return rows.sort_values(["nearness", "aqsid"], ascending=[False, True])


def event_rows(effects: pd.DataFrame) -> pd.DataFrame:
    """Put changed verdicts first, then valid values, each with the latest period first."""
    statuses = effects[["status_all_data", "status", "status_what_if"]]
    rows = effects.assign(n=statuses.nunique(axis=1), is_valid=effects["status"] != UNDECIDED)
    return labelled(rows.sort_values(["n", "is_valid", "year"], ascending=False, kind="stable"))


def county_rows(counties: pd.DataFrame, latest: pd.DataFrame) -> pd.DataFrame:
    """Return each county's latest period for today's standards, the worst first."""
    sites = latest[~latest["is_superseded"]].assign(county_fips=latest["aqsid"].str[:5])
    periods = sites.groupby(["county_fips", "standard"], as_index=False)["year"].max()
    rows = labelled(counties.merge(periods))
    rows = rows.assign(
        county=(rows["county_name"] + " " + rows["county_fips"]).fillna(rows["county_fips"]),
        urgency=rows["status"].map(_URGENCY),
        share=rows["value"] / rows["naaqs_level"],
    )
    return rows.sort_values(["urgency", "share", "county_fips"], ascending=[True, False, True])


def exceedance_rows(days: pd.DataFrame) -> pd.DataFrame:
    """Count the days above today's short-term levels, by site and year, the latest first."""
    days = days[days["standard"] != "ozone_8hr_2008"].assign(year=days["date_local"].dt.year)
    key = ["year", "aqsid", "poc", "site_name", "standard", "units"]
    rows = days.groupby(key, as_index=False, dropna=False).agg(
        days=("value", "size"), peak=("value", "max")
    )
    peaks = [
        f"{peak:.{3 if name.startswith('ozone') else 1}f} {spell_units(units)}"
        for peak, units, name in rows[["peak", "units", "standard"]].to_numpy()
    ]
    rows = labelled(rows).assign(peak=peaks)
    return rows.sort_values(["year", "days", "aqsid"], ascending=[False, False, True])


def difference_rows(reconciled: pd.DataFrame) -> pd.DataFrame:
    """Order the differences from EPA: the latest first, and those of absent years last."""
    rows = labelled(reconciled[~reconciled["agrees"]])
    rows = rows.assign(is_telling=~rows["likely_cause"].str.startswith(ABSENT_YEARS))
    return rows.sort_values(["is_telling", "year"], ascending=False, kind="stable")


def agreement(reconciled: pd.DataFrame, has_workbook: bool) -> str:
    """Say how our values compare with those of EPA's workbooks."""
    if not has_workbook:
        return (
            "Put one of EPA's design-value workbooks in data/raw/air to use its monitor list and "
            "to compare with its values here."
        )
    if reconciled.empty:
        return "The workbooks and the data have no site and period in common."
    causes = reconciled["likely_cause"].dropna().str.split(":").str[0].str.lower().value_counts()
    sentence = (
        f"{reconciled['agrees'].sum():,} of {count(len(reconciled), 'design value')} agree with "
        "EPA's in both value and validity."
    )
    if causes.empty:
        return sentence
    tally = listing((f"{cause} ({n:,})" for cause, n in causes.items()), len(causes))
    return f"{sentence} Likely causes of the rest: {tally}."


def air_quality(aqi: pd.DataFrame) -> str:
    """Sum up the daily AQI."""
    if aqi.empty:
        return "No day has an AQI."
    worst = aqi.loc[[aqi["aqi"].idxmax()]]
    day, is_over = worst.iloc[0], aqi["aqi"] > CATEGORIES["Moderate"].highest
    return (
        f"Of {count(len(aqi), 'site-day')}, {(aqi['category'] == 'Good').mean():.0%} were "
        f"Good and {is_over.sum():,} were above 100. The highest AQI was {day['aqi']}, from "
        f"{day['main_pollutant']}, at {site_labels(worst).iloc[0]} on {day['date_local']:%Y-%m-%d}."
    )
