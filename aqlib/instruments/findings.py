"""The sentences and labelled tables of the instruments' pages."""

import pandas as pd

from aqlib.instruments.formats.rows import WORDS_NOTE
from aqlib.report.html import Format, count, listing, significant

LOW_RATE_PCT = 75
OVERVIEW_COLUMNS = {
    "name": "Instrument",
    "first": "First",
    "last": "Last",
    "step_seconds": "Step (s)",
    "acquisition_rate": "Acquisition",
    "yield_rate": "Yield",
    "total_rate": "Total",
}
ACCOUNT_COLUMNS = {
    "name": "Instrument",
    "rows_read": "Rows read",
    "rows_kept": "Kept",
    "rows_rejected": "Rejected",
    "copies": "Copies",
    "off_grid": "Off-grid stamps",
}
MEAN_COLUMNS = {
    "name": "Instrument",
    "quantity": "Quantity",
    "unit": "Unit",
    "mean_before": "Mean before QC",
    "mean_after": "After",
    "mean_shift_pct": "Shift",
}
SUMMARY_COLUMNS = {
    "serial": "Serial",
    "rule": "Rule",
    "severity": "Action",
    "rows": "Rows",
    "percent": "Share",
    "mean_shift_pct": "Shift if rejected",
    "description": "Meaning",
}
RULE_COLUMNS = {"name": "Instrument"} | {k: v for k, v in SUMMARY_COLUMNS.items() if k != "serial"}
MESSAGE_COLUMNS = {"name": "Instrument", "message": "Message", "severity": "Action", "rows": "Rows"}
RATE_COLUMNS = {
    **{"name": "Instrument", "period": "Period", "start": "From", "expected": "Expected"},
    **{"measured": "Measured", "passed": "Passed", "acquisition_rate": "Acquisition"},
    **{"yield_rate": "Yield", "total_rate": "Total"},
}
FILE_COLUMNS = {
    **{"file": "File", "outcome": "Outcome", "instrument": "Instrument", "rows": "Rows"},
    **{"damaged": "Damaged lines", "note": "Note"},
}
DAMAGE_COLUMNS = {"file": "File", "line": "Line", "fault": "Fault"}
TONES = {"reject": "bad", "warn": "warn", "refused": "bad", "not recognised": "warn"}


def figure(value: float) -> str:
    """Spell a number to three significant digits, or whole if it is large.

    >>> figure(12345.6), figure(0.012345)
    ('12,346', '0.0123')
    """
    return f"{value:,.0f}" if abs(value) >= 100 else significant(value)


FORMATS: dict[str, Format] = {
    **dict.fromkeys(("acquisition_rate", "yield_rate", "total_rate", "percent"), "{:.1f}%"),
    **dict.fromkeys(("Acquisition", "Yield", "Total"), "{:.1f}%"),
    **dict.fromkeys(("mean_before", "mean_after", "mean", "median", "p05", "p95"), figure),
    "mean_shift_pct": lambda shift: f"{shift:+,.1f}%" if round(shift, 1) else "0.0%",
}


def named(table: pd.DataFrame) -> pd.DataFrame:
    """Add `name`: the instrument, with its serial number where the table has several of a kind."""
    serial = table["serial"].fillna("")
    is_shared = serial.groupby(table["instrument"]).transform("nunique") > 1
    name = table["instrument"] + (" " + serial).where(is_shared, "").str.rstrip()
    # These makers' serial numbers begin with the model.
    return table.assign(name=name.str.replace(r"^\w+ (?=(?:AE|MA)\d+-)", "", regex=True))


def overview_table(overview: pd.DataFrame) -> pd.DataFrame:
    """Return each instrument's period and rates, labelled."""
    return named(overview)[list(OVERVIEW_COLUMNS)].rename(columns=OVERVIEW_COLUMNS)


def fired_rules(summary: pd.DataFrame) -> pd.DataFrame:
    """List the rules that fired, those that reject first, each kind by its effect on the mean."""
    rules = named(summary)
    fired = rules[(rules["rows"] > 0) & rules["severity"].isin(["reject", "warn"])]
    # A rule that fires on every row leaves no mean at all, which matters most.
    fired = fired.sort_values(
        "mean_shift_pct", key=abs, ascending=False, na_position="first", kind="stable"
    )
    return fired.sort_values("severity", kind="stable")


def files_by_concern(files: pd.DataFrame) -> pd.DataFrame:
    """Order the inventory so that the files that need a look come first."""
    concern = 4 * (files["outcome"] == "refused") + 2 * (files["outcome"] != "read")
    return files.iloc[(-concern - (files["damaged"] > 0)).argsort(kind="stable")]


def headline(overview: pd.DataFrame) -> str:
    """Say how much of the expected data passed QC."""
    units = named(overview)
    period = f"{units['first'].min():%Y-%m-%d} to {units['last'].max():%Y-%m-%d}"
    if len(units) == 1:
        unit = units.iloc[0]
        name = f"{unit['instrument']} {unit['serial'] or ''}".strip()
        return f"{name}: {unit['total_rate']:.1f}% of expected measurements passed QC, {period}."
    n_good = (units["total_rate"] >= LOW_RATE_PCT).sum()
    return (
        f"{n_good} of {len(units)} instruments delivered at least {LOW_RATE_PCT}% of their "
        f"expected measurements through QC, {period}."
    )


def details(overview: pd.DataFrame, files: pd.DataFrame) -> list[str]:
    """Name the weakest instruments, the largest effect of QC, and what was read."""
    units = named(overview).sort_values("total_rate", kind="stable")
    low = units[units["total_rate"] < LOW_RATE_PCT]
    is_absent = low["acquisition_rate"] < low["yield_rate"].fillna(100)
    causes = {"gaps in or between files": low[is_absent], "QC's rejections": low[~is_absent]}
    sentences = [
        f"Below {LOW_RATE_PCT}%, mostly through {cause}: "
        f"{listing(f'{row.name} ({row.total_rate:.1f}%)' for row in rows.itertuples())}."
        for cause, rows in causes.items()
        if len(rows)
    ]
    if units["mean_shift_pct"].notna().any():
        most = units.loc[units["mean_shift_pct"].abs().idxmax()]
        sentences.append(
            f"The largest effect of QC on a mean is {most['mean_shift_pct']:+.1f}%, for "
            f"{most['name']} {most['quantity']}: {figure(most['mean_before'])} becomes "
            f"{figure(most['mean_after'])} {most['unit']}."
        )
    n_read = (files["outcome"] == "read").sum()
    sentences.append(
        f"{count(units['rows_read'].sum(), 'row')} came from {n_read:,} "
        f"of {count(len(files), 'file')}: {units['rows_kept'].sum():,} kept, "
        f"{units['rows_rejected'].sum():,} rejected and {units['copies'].sum():,} copies."
    )
    return sentences


def warnings(summary: pd.DataFrame, files: pd.DataFrame) -> list[str]:
    """Say what a reader must not miss: lost files, clashing files and empty results."""
    sentences = []
    refused = files[files["outcome"] == "refused"]
    if len(refused):
        sentences.append(
            f"{count(len(refused), 'file')} could not be read. {refused['note'].iloc[0]}"
        )
    if n_damaged := files["damaged"].sum():
        sentences.append(f"{count(n_damaged, 'damaged line')} had to be left out.")
    worded = files.loc[files["note"].str.contains(WORDS_NOTE, regex=False), "file"]
    if len(worded):
        sentences.append(f"{WORDS_NOTE} {listing(worded, 2)}; the inventory names the columns.")
    if n_conflicts := summary.loc[summary["rule"] == "Conflicting Duplicate", "rows"].sum():
        sentences.append(
            f"Files disagree about {count(n_conflicts, 'time')}, and the first file by name was "
            "used. If they come from different instruments, name those in instruments.serials."
        )
    summary = named(summary)
    for name in summary.loc[(summary["rule"] == "Kept") & (summary["rows"] == 0), "name"]:
        rules = summary[(summary["name"] == name) & (summary["severity"] == "reject")]
        worst = rules.loc[rules["rows"].idxmax()]
        sentences.append(
            f"QC rejected every row of {name}, {worst['rows']:,} of them under "
            f"{worst['rule']}. {worst['description']} A rule's or a status message's severity "
            "is a setting."
        )
    return sentences


def preset_warning(preset: str) -> str:
    """Warn that the strict preset biases the results."""
    if preset != "strict":
        return ""
    return "The strict preset is on. It rejects noise, low values and plumes, which biases means."


def coverage_note(overview: pd.DataFrame, period: str | None, min_coverage: float) -> str:
    """Say how much data stands behind the results."""
    low, high = overview["total_rate"].min(), overview["total_rate"].max()
    rates = f"{low:.0f}%" if round(low) == round(high) else f"Between {low:.0f}% and {high:.0f}%"
    averages = f" An average is blank unless {min_coverage:.0%} of its period is covered."
    return f"{rates} of expected measurements passed QC.{averages if period else ''}"


def sizers_note(n_sizers: int, n_shown: int) -> str:
    """Say when there are no size distributions, or more than are drawn."""
    if n_sizers > n_shown:
        return f"The first {n_shown} of {n_sizers} sizers are drawn."
    return "" if n_sizers else "There is no particle sizer among the instruments."
