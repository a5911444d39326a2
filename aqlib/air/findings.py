"""The sentences and small tables of the observations and daily pages."""

import pandas as pd

from aqlib.air.ingest.staging import Staged
from aqlib.air.validation import Validation
from aqlib.report.html import count, listing

GROUP_ORDER = ["Ozone", "PM2.5", "PM10", "NOx_Family", "SO2", "CO", "Lead", "VOCs", "Other"]
GROUP_NAMES = {"NOx_Family": "Nitrogen oxides"}


def short_names(names: pd.Series, most: int = 28) -> pd.Series:
    """Cut long names, with a mark that says so."""
    names = names.astype("str")
    return names.mask(names.str.len() > most, names.str.slice(0, most - 1).str.rstrip() + "…")


def site_labels(rows: pd.DataFrame) -> pd.Series:
    """Name each row's site by its name, if it has one, and its id."""
    return (short_names(rows["site_name"]) + " " + rows["aqsid"]).fillna(rows["aqsid"])


def in_group_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Sort rows so that the criteria pollutants come first."""
    return rows.sort_values(
        "pollutant_group", key=lambda g: g.map(GROUP_ORDER.index), kind="stable"
    )


def what_was_read(staged: Staged, validation: Validation) -> list[str]:
    """Say how much was read and what needs a look."""
    files, series = staged.files, staged.series
    if series.empty:
        return ["The air files hold no pollutant measurements."]
    warnings = validation.failures("warning")
    groups = in_group_order(series)["pollutant_group"].replace(GROUP_NAMES).unique()
    return [
        f"{count(series['n_rows'].sum(), 'pollutant record')} from "
        f"{count(series['aqsid'].nunique(), 'site')}, {series['first'].min():%B %Y} to "
        f"{series['last'].max():%B %Y}, passed validation"
        + (f" with {count(len(warnings), 'warning')}." if warnings else "."),
        f"Measured: {listing(groups, 9)}. Of {count(files['rows_read'].sum(), 'row')} in "
        f"{count((files['status'] == 'read').sum(), 'file')}, {files['rows_duplicate'].sum():,} "
        f"were duplicates and {files['rows_rejected'].sum():,} were rejected.",
    ]


def row_counts(staged: Staged) -> dict[str, int]:
    """Return read = kept + duplicate + rejected."""
    return {
        "rows read": staged.files["rows_read"].sum(),
        "kept, with any weather rows": staged.files["rows_kept"].sum(),
        "duplicates": staged.files["rows_duplicate"].sum(),
        "rejected": staged.files["rows_rejected"].sum(),
    }


def by_pollutant(series: pd.DataFrame) -> pd.DataFrame:
    """Summarise what there is of each parameter."""
    totals = series.groupby(["pollutant_group", "parameter_code", "pollutant_name", "units"]).agg(
        Sites=("aqsid", "nunique"),
        From=("first", "min"),
        To=("last", "max"),
        Records=("n_rows", "sum"),
        Voided=("n_voided", "sum"),
        Highest=("highest", "max"),
    )
    totals = in_group_order(totals.reset_index()).drop(columns="pollutant_group")
    totals = totals.assign(From=totals["From"].dt.normalize(), To=totals["To"].dt.normalize())
    names = {"parameter_code": "Code", "pollutant_name": "Pollutant", "units": "Units"}
    return totals.rename(columns=names)[["Pollutant", "Code", *totals.columns[3:], "Units"]]


def completeness(days: pd.DataFrame) -> pd.DataFrame:
    """For each site and parameter, the share of its sampling days that are valid, worst first.

    A series' sampling days run from its first day to its last, at its usual spacing, so that a
    sampler run every sixth day is not faulted for the days between.
    """
    key = ["aqsid", "parameter_code"]
    spacing = days["date_local"].diff().dt.days.where(days.duplicated(key))
    series = (
        days.assign(spacing=spacing)
        .groupby(key, sort=False)
        .agg(
            **{
                name: (name, "first") for name in ("site_name", "pollutant_name", "pollutant_group")
            },
            first=("date_local", "min"),
            last=("date_local", "max"),
            every=("spacing", "median"),
            valid_days=("valid_day", "sum"),
        )
        .reset_index()
    )
    every = series["every"].fillna(1).round().clip(1, 12)
    expected = (series["last"] - series["first"]).dt.days // every + 1
    return series.assign(
        site=site_labels(series), every=every, share=(series["valid_days"] / expected).clip(upper=1)
    ).sort_values("share", kind="stable", ignore_index=True)


def how_complete(days: pd.DataFrame, series: pd.DataFrame, min_fraction: float) -> list[str]:
    """Say how many days are valid and which series are thin."""
    if days.empty:
        return ["There are no pollutant measurements to summarise."]
    thin = series[series["share"] < min_fraction]
    names = listing((thin["pollutant_name"] + " at " + thin["site"]), 3)
    return [
        f"{len(series) - len(thin):,} of {len(series):,} site and pollutant series have a valid "
        f"value on at least {min_fraction:.0%} of their sampling days.",
        f"Below that: {names}." if len(thin) else "",
        f"Of {count(len(days), 'site-day')} with any data, {days['valid_day'].mean():.1%} cover "
        f"at least {min_fraction:.0%} of the day. The others are kept and marked invalid.",
    ]
