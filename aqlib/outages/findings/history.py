"""What the outage history page says."""

import numpy as np
import pandas as pd

from aqlib.outages.findings.wording import county_list, n_counties, share, unrecognised, with_names
from aqlib.report.html import count, date, listing, period
from aqlib.workspace import Workspace

QUARTER_HOUR = pd.Timedelta(minutes=15)
# With fewer rows in a typical run, a calm moment can look like a run that never happened.
MIN_ROWS_PER_RUN = 5
N_CURVES = 6


class HistoryFindings:
    """The tables of `outages.ingest`, as sentences and as rows to show."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._settings = workspace, workspace.settings.outages
        self.counties = workspace.table("counties")
        self._is_heard = self.counties["n_readings"] + self.counties["n_absent"] > 0
        self.files = workspace.table("outage_files")
        self.days = workspace.table("outage_territory_daily")
        self._runs = workspace.table("outage_runs")
        events = with_names(workspace.table("outage_events"), self.counties)
        self.events = events.sort_values("customer_hours", ascending=False, kind="stable").assign(
            hours=events["duration_minutes"] / 60,
            hours_to_peak=events["minutes_to_peak"] / 60,
            hours_to_half=events["minutes_to_50_restored"] / 60,
            hours_to_90=events["minutes_to_90_restored"] / 60,
            is_cut=events["is_cut_at_start"] | events["is_cut_at_end"],
        )
        years = with_names(workspace.table("outage_saidi"), self.counties)
        # A file that starts at midnight UTC holds the last local hours of the year before.
        years = years[years["known_days"] >= min(1, years["known_days"].max())]
        self.years = years.sort_values("saidi_minutes", ascending=False, kind="stable")

    def answer(self) -> list[str]:
        """Return the headline and its details."""
        settings, times = self._settings, self._runs["time"]
        span = f"from {period(times)}"
        years = times.dt.year.unique()
        if absent := sorted(set(range(years.min(), years.max())) - set(years)):
            span += f", with no data for {listing(absent)}"
        rule = f"{share(settings.event_outage_threshold)} or more of a county's customers out"
        if settings.event_min_customers > 1:
            rule += f", and at least {settings.event_min_customers:,}"
        judged = self.counties[self._is_heard]
        if judged.empty:
            return [f"The files have no reading for the chosen counties {span}."]
        if settings.event_outage_threshold:
            judged = judged.dropna(subset="total_customers")
        if judged.empty:
            return [
                "Events cannot be counted: no county has a customer count.",
                "Put EAGLE-I's MCC.csv in data/raw/outages, or run aqlib fetch.",
            ]
        events = count(len(self.events), "outage event")
        where = county_list(judged) if len(judged) == 1 else n_counties(len(judged))
        sentences = [f"{events} in {where}, {span}.", f"An event is {rule}."]
        for worst in self.events.head(1).itertuples():
            sentences[1] += (
                f" The largest began in {worst.name} on {date(worst.start)}: "
                f"{worst.peak_customers:,} customers out at its peak, and "
                f"{worst.customer_hours:,.0f} customer-hours."
            )
        return [*sentences, self._saidi()]

    def warnings(self) -> list[str]:
        """Return what limits the answer."""
        counties, sentences = self.counties, [unrecognised(self.files)]
        lacking = counties["total_customers"].isna() & self._is_heard
        is_over = counties["n_over_total"] > 0
        is_silent = (counties["n_silent"] > 0) & self._is_heard
        silence = count(self._settings.max_silence_days, "day")
        cases = {
            "No customer count, so no share out and no SAIDI": lacking,
            "No reading at all, so unknown rather than calm": ~self._is_heard,
            "More customers out than served at times, so the count is too low": is_over,
            f"Absent for over {silence}, which is taken as unknown": is_silent,
        }
        sentences += [
            f"{case}: {county_list(counties[is_case], 6)}."
            for case, is_case in cases.items()
            if is_case.any()
        ]
        if self._missing_runs() and self._runs["n_rows"].median() < MIN_ROWS_PER_RUN:
            sentences.append(
                "The files hold too few counties to tell a calm quarter hour from a missing run, "
                "so every gap counts as unknown. Use whole yearly files, and choose counties with "
                "outages.county_fips."
            )
        return sentences

    def accounting(self) -> dict[str, int]:
        """Return what became of the rows read."""
        files, counties = self.files.sum(numeric_only=True), self.counties.sum(numeric_only=True)
        counts = {
            "Rows read": files["rows_read"],
            "Kept": counties["n_readings"],
            "Repeats": counties["n_duplicates"],
            "Other counties or dates": files["rows_not_selected"],
            "No county or time": files["rows_rejected"],
        }
        return {label: int(number) for label, number in counts.items()}

    def kinds(self) -> pd.DataFrame:
        """Count the county quarter hours that have no ordinary reading."""
        sums = self.counties.sum(numeric_only=True)
        rows = [
            ("The row states zero", "Zero", sums["n_zero"]),
            ("The feed ran, and left the county out", "Zero", sums["n_absent"]),
            ("The row's count is blank", "Unknown", sums["n_blank"]),
            (
                "No county has that quarter hour",
                "Unknown",
                self._missing_runs() * len(self.counties),
            ),
            ("The county was not reporting", "Unknown", sums["n_silent"]),
            ("The feed dropped out during an outage", "Unknown", sums["n_dropouts"]),
        ]
        return pd.DataFrame(rows, columns=["In the files", "Taken as", "County quarter hours"])

    def curves(self) -> pd.DataFrame:
        """Return the largest events' readings as shares of their peaks, where known."""
        curves = [pd.DataFrame(columns=["label", "hours", "share_of_peak"])]
        for event in self.events.head(N_CURVES).itertuples():
            rows = self._workspace.table(
                "outage_readings",
                fips=event.fips,
                time=slice(event.start, event.end + QUARTER_HOUR),
            )
            rows = rows[~rows["is_dropout"]].dropna(subset="customers_out")
            label = f"{event.name}, {event.start:%d %b %Y %H:%M} ({event.peak_customers:,} out)"
            hours = (rows["time"] - event.start) / pd.Timedelta(hours=1)
            shares = rows["customers_out"].to_numpy(float) / event.peak_customers
            curves.append(pd.DataFrame({"label": label, "hours": hours, "share_of_peak": shares}))
        return pd.concat(curves[1:] or curves)

    def _missing_runs(self) -> int:
        times = self._runs["time"]
        return int((times.max() - times.min()) / QUARTER_HOUR) + 1 - len(times)

    def _saidi(self) -> str:
        days = self.days
        if days.empty:
            return ""
        saidi, is_major = days["saidi_minutes"], days["is_major_event_day"]
        whole = (
            f"The average customer was without power for {saidi.sum():,.0f} minutes (SAIDI) in "
            f"{count(len(days), 'day')}"
        )
        if is_major.isna().all():
            return f"{whole} with data, too few to tell major event days."
        is_major = is_major.fillna(False).astype(bool)
        majors = count(is_major.sum(), "major event day")
        rest = f"or {saidi[~is_major].sum():,.0f} without {majors}"
        years = listing(np.unique(days["day"][days["is_in_sample"]].dt.year))
        return f"{whole} with data, {rest if is_major.any() else 'with no major event day'}." + (
            f" Major days of {years} are judged in-sample, against that same year." if years else ""
        )
