"""The sentences and display tables of the grain pages. Each is computed from its tables."""

from typing import Any

import pandas as pd

from aqlib.config.grain import GrainSettings
from aqlib.grain import aeration, risk, weather_link
from aqlib.grain.local_days import NEAR_KM, StagedWeather
from aqlib.grain.masking import hide_accounts
from aqlib.grain.shift_test import ALPHA
from aqlib.grain.staging import CONFLICT, Staged
from aqlib.grain.verification import FAILED, PASSED, SPOT_CHECK
from aqlib.report.html import count, date, listing, period

VARIABLES = {
    "temperature_2m_mean": "mean temperature",
    "temperature_2m_min": "minimum temperature",
    "temperature_2m_max": "maximum temperature",
    "relative_humidity_2m_mean": "humidity",
    "precipitation_sum": "precipitation",
}
# What a fall and a rise are called, by unit.
CHANGES = {
    "°C": ("{:g} °C colder", "{:g} °C warmer"),
    "% RH": ("{:g} points less humid", "{:g} points more humid"),
    "mm a day": ("{:g} mm a day drier", "{:g} mm a day wetter"),
}
TONES = {PASSED: "good", FAILED: "bad", risk.SPOILED: "bad", risk.CHECK: "warn"}


def pipeline_answer(staged: Staged, fact: pd.DataFrame, checks: pd.DataFrame) -> list[str]:
    """Say what was read and whether it adds up."""
    failed = checks.loc[checks["result"] == FAILED, "check"].str.partition(". ")
    n_without = int((~fact["has_weather"]).sum())
    n_read, _, n_duplicate, n_rejected = staged.files.filter(like="rows_").sum()
    return [
        f"{count(len(fact), 'reading')} of {count(fact['bin_id'].nunique(), 'bin')} at "
        f"{count(fact['elevator'].nunique(), 'elevator')}, {period(fact['reading_date'])}; "
        + (f"{count(len(failed), 'check')} failed." if len(failed) else "every count reconciles."),
        f"Failed: {listing(failed[2].str.lower(), 5)}." if len(failed) else "",
        f"Of {count(n_read, 'row')} in {count(len(staged.files), 'file')}, "
        f"{n_duplicate:,} repeated another and {n_rejected:,} had to be left out. "
        + (
            f"Listed below: {count(len(staged.problems), 'problem')}."
            if len(staged.problems)
            else ""
        ),
        f"{count(n_without, 'reading has', 'readings have')} no complete weather. "
        "`aqlib fetch grain` downloads it."
        if n_without
        else "Every reading has the weather of its own local day.",
    ]


def input_warning(staged: Staged, weather: StagedWeather) -> list[str]:
    """Name the files that were passed over, and say what conflicts may mean."""
    return [
        f"Neither a storage export nor weather, so not read: {listing(staged.unread)}."
        if staged.unread
        else "",
        f"Over {NEAR_KM} km from every location, so not used: {listing(weather.unused)}."
        if weather.unused
        else "",
        "Some bins have different readings for one day, and the worst was kept. If they are from "
        "different elevators, say which files are whose in grain.elevators."
        if (staged.problems["problem"] == CONFLICT).any()
        else "",
    ]


def spot_check_sentence(checks: pd.DataFrame) -> str:
    """Put the spot check beside its base rate."""
    spot = checks[checks["check"] == SPOT_CHECK].iloc[0]
    if not spot["expected"]:
        return "No spoiled reading has weather, so there is nothing to check."
    return (
        f"{spot['found']:,} of {count(spot['expected'], 'spoiled reading')} fell on a day that was "
        f"both very cold and humid: {spot['detail']}. This is no test of a link, because one "
        "spoiled lot is read many times and winter differs from summer in more than its weather."
    )


def what_spoiled(storage: pd.DataFrame, onsets: pd.DataFrame) -> str:
    """Count the onsets, for the headline."""
    span = period(storage["reading_date"])
    if storage["quality_status"].isna().all():
        return f"No reading has a usable status, so spoilage is unknown for {span}."
    if onsets.empty:
        return f"No lot was seen to begin spoiling, {span}."
    return (
        f"{count(len(onsets), 'lot')} began to spoil, in {onsets['bin_id'].nunique():,} of "
        f"{count(storage['bin_id'].nunique(), 'bin')}, {span}."
    )


def where_it_spoiled(history: pd.DataFrame, onsets: pd.DataFrame, settings: GrainSettings) -> str:
    """Split the onsets by crop, and set their moisture beside that of all sound readings."""
    sentences = []
    if len(onsets):
        crops = hide_accounts(onsets, "grain_type", settings)["grain_type"].fillna("unnamed")
        sentences.append(
            f"By crop: {listing(f'{n:,} {crop}' for crop, n in crops.value_counts().items())}."
        )
        sound = history[~history["has_spoiled"]]
        before, usual = (
            (
                rows[column] - rows["grain_type"].map(settings.safe_moisture_pct).astype(float)
            ).dropna()
            > 0
            for rows, column in ((onsets, "previous_moisture_pct"), (sound, "moisture_pct"))
        )
        if len(before):
            sentences.append(
                f"{before.mean():.0%} were over the crop's safe moisture at the reading before, "
                f"against {usual.mean():.0%} of all sound readings."
            )
    if n_prevalent := int(history["is_prevalent"].sum()):
        sentences.append(
            f"{count(n_prevalent, 'lot was', 'lots were')} already spoiled when first read, with "
            "no known start; that count is separate."
        )
    return " ".join(sentences)


def weather_verdict(tests: pd.DataFrame, settings: GrainSettings) -> str:
    """Say what spoilage is associated with. Only a result that survives the correction counts."""
    done = tests.dropna(subset="p_value")
    primary = tests[tests["is_primary"]].iloc[0]
    if done.empty:
        return _why_untested(primary, settings)
    found = done[done["p_adjusted"] < ALPHA].sort_values("p_adjusted", kind="stable")
    if len(found):
        best = found.iloc[0]
        rest = done[~done["variable"].isin(found["variable"])]["variable"].unique()
        return (
            f"Spoilage is associated with {_effect(best)}; p = {best.p_adjusted:.3f} after "
            f"allowing for {count(len(done), 'test')}. That does not show a cause."
            + (f" No association was found with {_either(rest)}." if len(rest) else "")
        )
    if primary.p_value < ALPHA:
        return (
            f"Spoilage may be associated with {_effect(primary)}; p = {primary.p_value:.3f}. "
            f"This test was chosen in advance, but it does not pass once all {len(done)} are "
            f"allowed for (p = {primary.p_adjusted:.2f}). Treat it as a lead."
        )
    return (
        f"No association was found with {_either(done['variable'].unique())}, beyond the time of "
        "year. That does not rule one out."
    )


def power_sentence(tests: pd.DataFrame) -> str:
    """Say how large an effect this record could have shown."""
    primary = tests[tests["is_primary"]].iloc[0]
    if pd.isna(primary.detectable_ratio):
        return ""
    return (
        f"With {count(primary.n_onsets, 'onset')} on {primary.n_onset_days:,} of "
        f"{primary.n_days:,} days, this record can be expected to show only an effect of about "
        f"{primary.detectable_ratio:.1f} times per {primary.per:g} °C or more; smaller ones are "
        "often missed."
    )


def primary_sentence(tests: pd.DataFrame) -> str:
    """Give the primary test's whole interval, whatever its p-value."""
    primary = tests[tests["is_primary"]].iloc[0]
    if pd.isna(primary.p_value):
        return ""
    most = f"{1 / primary.ci_low:.2f}" if primary.ci_low else "any number of"
    return (
        f"After a week {primary.per:g} °C colder than usual, the record fits anything from "
        f"{1 / primary.ci_high:.2f} to {most} times the usual rate of spoilage."
    )


def bins_to_check(bins: pd.DataFrame) -> str:
    """Name the bins at the top of the ranking."""
    if bins.empty:
        return "No bin holds grain on the day of the ranking."
    spoiled, doubtful = (
        bins.loc[bins["level"] == level, "bin_id"] for level in (risk.SPOILED, risk.CHECK)
    )
    sentences = [
        f"On {date(bins['as_of'].iloc[0])}, {count(len(bins), 'bin holds', 'bins hold')} grain."
    ]
    if len(spoiled):
        sentences.append(f"Spoiled and not dispatched: {listing(spoiled)}.")
    if len(doubtful):
        sentences.append(f"Check first: {listing(doubtful, 5)}.")
    return " ".join(sentences if len(sentences) > 1 else [*sentences, "None shows a warning sign."])


def data_warning(checks: pd.DataFrame) -> str:
    """Carry failed checks over to the page that people act on."""
    if n_failed := int((checks["result"] == FAILED).sum()):
        return f"{count(n_failed, 'check')} of the data failed; the storage page says which."
    return ""


def dispatch_warning(storage: pd.DataFrame) -> str:
    """Name the bins whose readings were set aside for being dated after their dispatch."""
    late = storage[storage["dispatch_date"] < storage["reading_date"]]
    if late.empty:
        return ""
    bins = late.sort_values("reading_date", ascending=False, kind="stable")["bin_id"].unique()
    return (
        f"Not analysed, because dated after the grain's dispatch: {count(len(late), 'reading')}, "
        f"{(late['quality_status'] == 'spoilage').sum():,} of them spoiled, in {listing(bins)}. "
        "See whether those bins are really empty."
    )


def ranking_warning(bins: pd.DataFrame) -> str:
    """Say when part of the index could not be worked out."""
    if n_bins := int(bins["grain_temperature_c"].isna().sum()):
        return (
            f"For {count(n_bins, 'bin')} there is no recent temperature, so the index lacks the "
            "humidity between kernels and the storage time. Run `aqlib fetch grain`, or set "
            "grain.grain_temperature_c."
        )
    return ""


def record_sentence(record: pd.DataFrame) -> str:
    """Say how the index did against chance and against moisture alone."""
    return " ".join(
        f"Looking {count(row.lead_days, 'day')} ahead, its top tenth held {row.n_in_top:,} "
        f"of the {count(row.n_onsets, 'lot')} that then spoiled; moisture alone gives "
        f"{row.n_in_top_by_moisture:,} and chance {row.n_by_chance:.1f}."
        for row in record[record["n_onsets"] > 0].itertuples()
    ) or "There is no past onset to try the ranking on."  # fmt: skip


def aeration_sentence(days: pd.DataFrame, settings: GrainSettings) -> str:
    """Count the days that suited aeration, and say what the grain's temperature rests on."""
    judged = days.dropna(subset="suits_aeration")
    if judged.empty:
        return "Without weather, no day can be judged for aeration."
    suited = judged.loc[judged["suits_aeration"].astype(bool), "date"]
    basis = f"the mean air temperature of {aeration.STAND_IN_DAYS} days"
    if settings.grain_temperature_c is not None:
        basis += (
            f", and as {settings.grain_temperature_c:g} °C for the last {aeration.MEASURED_DAYS}"
        )
    latest = f"; the latest was {date(suited.max())}" if len(suited) else ""
    return (
        f"{suited.nunique():,} of {count(judged['date'].nunique(), 'day')} suited cooling by "
        f"fan{latest}. The grain's temperature is taken as {basis}. A large bin lags the air by "
        "longer, so measure it before running fans."
    )


def tests_table(tests: pd.DataFrame) -> pd.DataFrame:
    """Return the tests that were made, with a `label` for each."""
    done = tests.dropna(subset="p_value")
    labels = [
        f"{VARIABLES[row.variable].capitalize()}, days {row.lags}, +{row.per:g} {row.unit}"
        + (" (primary)" if row.is_primary else "")
        for row in done.itertuples()
    ]
    return done.assign(label=labels)


def summary_table(summary: pd.DataFrame, dimension: str, settings: GrainSettings) -> pd.DataFrame:
    """Return one dimension of storage_summary without accounts: by month, or worst first."""
    rows = summary[summary["dimension"] == dimension].drop(columns="name")
    if dimension == "month":
        return rows
    rows = hide_accounts(rows, "label", settings) if dimension == "grain" else rows
    return rows.sort_values(
        ["n_onsets", "spoiled_bin_days", "label"], ascending=[False, False, True]
    )


def _why_untested(primary: Any, settings: GrainSettings) -> str:
    if primary.note == weather_link.FEW_ONSETS:
        return (
            "Spoilage began on too few days to say whether it is associated with weather: "
            f"that takes onsets on at least {settings.min_onset_days} different days."
        )
    remedy = " Run `aqlib fetch grain`." if primary.note == weather_link.NO_WEATHER else ""
    return f"No link to weather could be tested: {primary.note}.{remedy}"


def _effect(test: Any) -> str:
    """Word a result in the direction that has more spoilage."""
    is_rise = test.ci_low > 1
    ratios = pd.Series([test.rate_ratio, test.ci_low, test.ci_high]) ** (1 if is_rise else -1)
    change = CHANGES[test.unit][int(is_rise)].format(test.per)
    size = f"{ratios[0]:.1f} times as" if pd.notna(ratios[0]) else "more"
    low, high = sorted(ratios[1:])
    upper = "no upper bound" if high == float("inf") else f"{high:.1f}"
    return (
        f"{VARIABLES[test.variable]} {test.lags.replace('-', ' to ')} days before: it began {size} "
        f"often when that was {change} than usual for the season "
        f"(95% interval {low:.1f} to {upper})"
    )


def _either(variables: Any) -> str:
    names = [VARIABLES[name] for name in variables]
    if sum("temperature" in name for name in names) == 3:
        names = ["temperature", *(name for name in names if "temperature" not in name)]
    return listing(names, 5).replace(" and ", " or ")
