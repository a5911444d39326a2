"""What the crew board says."""

import pandas as pd

from aqlib.outages import places
from aqlib.outages.findings.wording import county_list, n_counties, share, unrecognised
from aqlib.outages.forecasts.tiers import HIGH, LOW, MEDIUM, NO_FORECAST, TIERS
from aqlib.report.html import count, date, listing
from aqlib.workspace import Workspace

TONES = {HIGH: "bad", MEDIUM: "warn"}
PARTIAL = "*"


class BoardFindings:
    """The tables of `outages.extract` and `outages.plan`, as one page."""

    def __init__(self, workspace: Workspace) -> None:
        self._settings = workspace.settings.outages
        self.board = workspace.table("crew_board")
        self.files = workspace.table("forecast_files")
        self._counties = workspace.table("forecast_counties")
        self._record = workspace.table("tier_record")
        self.shapes = places.shapes_of(self._counties["fips"], places.own_counties(workspace))
        self.tones = TONES | {tier + PARTIAL: tone for tier, tone in TONES.items()}
        covered = self.board["days_ahead"][self.board["n_blocks"] > 0]
        # The page leads with tomorrow, or failing that with the nearest day that has forecasts.
        ahead = covered[covered > 0].min() if (covered > 0).any() else 0
        self._focus = self.board[self.board["days_ahead"] == ahead]

    def answer(self) -> list[str]:
        """Return the headline and its details."""
        if self.board.empty:
            return ["There is no board: no forecast fits these counties and settings.", self._why()]
        focus, init = self._focus, self.board["board_init_time"].iloc[0]
        by_tier = {tier: self._ranked(focus[focus["tier"] == tier]) for tier in TIERS}
        parts = [f"{len(rows):,} {tier}" for tier, rows in by_tier.items() if len(rows)]
        headline = f"{self._day()}, by county: {', '.join(parts)}."
        worst = next((tier for tier in (HIGH, MEDIUM) if len(by_tier[tier])), None)
        where = f"{worst}: {county_list(by_tier[worst], 6)}. " if worst else ""
        published = init + pd.Timedelta(hours=self._settings.publication_delay_hours)
        zone = self._counties["time_zone"].mode()[0]
        issued = (
            f"The newest run starts {date(init)}, {init:%H:%M} UTC, for use from about "
            f"{published.tz_convert(zone):%a %H:%M %Z}."
        )
        return [headline, where + self._other_days() + issued]

    def warnings(self) -> list[str]:
        """Return what a planner must know before acting."""
        counties, files = self._counties, self.files
        sentences = [unrecognised(files)]
        if self.board["is_in_sample"].fillna(False).any():
            sentences.append(
                f"In-sample: with under {self._settings.threshold_days} days of earlier forecasts, "
                "thresholds come from these same forecasts, so even a calm spell gets wind flags."
            )
        shapeless = counties[~counties["has_shape"]]
        if len(shapeless):
            sentences.append(f"No shape for {county_list(shapeless)}: set outages.counties_file.")
        covered = self._focus[self._focus["n_blocks"] > 0]
        n_unknown = covered["hail_consistency"].isna().sum()
        if n_unknown and self._settings.hail_consistency_min:
            sentences.append(
                "The forecasts lack precipitation or 700 hPa temperature for "
                f"{n_counties(n_unknown)}, whose tiers rest on wind alone."
            )
        unused = files[(files["rows_read"] > 0) & (files["rows_used"] == 0)]
        if len(unused) and len(self.board):
            sentences.append(
                f"Nothing was used from {listing(unused['file'], 2)}: other places, runs or leads, "
                "or another model than that of the board (outages.forecast_source)."
            )
        return sentences

    def caption(self) -> str:
        """Return the table's caption."""
        return f"Tier by local day, with the details for {self._day()}" if len(self.board) else ""

    def rows(self) -> pd.DataFrame:
        """Return a row per county, most urgent first and LOW last."""
        if self.board.empty:
            return pd.DataFrame()
        board, focus = self.board, self._ranked(self._focus).set_index("fips")
        is_partial = board["n_blocks"].between(1, board["day_blocks"] - 1)
        marked = board.assign(tier=board["tier"] + is_partial.map({True: PARTIAL, False: ""}))
        tiers = marked.pivot(index="fips", columns="day", values="tier").loc[focus.index]
        tiers.columns = tiers.columns.strftime("%a %d")
        details = pd.DataFrame([_details(row) for row in focus.itertuples()], index=focus.index)
        details = details.dropna(axis="columns", how="all")
        names = places.labels(focus).rename("County")
        return pd.concat([names, tiers, details], axis="columns").reset_index(drop=True)

    def trust(self) -> list[str]:
        """Say how often each tier came true, and how to read the table."""
        if self.board.empty:
            return []
        level = share(self._settings.outage_threshold)
        record = self._record[self._record["day"] == self._focus["day"].iloc[0]].set_index("tier")
        parts = [
            f"{row.came_true_rate:.0%} of {count(row.past_days, f'{row.Index} day')}"
            for row in record.reindex([t for t in TIERS if t in record.index]).itertuples()
        ]
        sentences = ["There is no earlier outage history to say how often a tier came true."]
        if parts:
            label = " (in-sample)" if record["is_in_sample"].any() else ""
            sentences = [
                f"At this notice, {level} or more of a county's customers lost power on "
                f"{listing(parts)}{label}.",
                "Customers out applies the median and 90th percentile of those days to the county."
                if self._focus["customers_out_p90"].notna().any()
                else "",
            ]
        if self.board["n_blocks"].between(1, self.board["day_blocks"] - 1).any():
            sentences.append(f"A star ({PARTIAL}) marks a day that forecasts reach only in part.")
        if (self.board["tier"] == NO_FORECAST).any():
            sentences.append(f"{NO_FORECAST} does not mean {LOW}.")
        return sentences

    def method(self) -> str:
        """State the rule with this run's settings."""
        settings = self._settings
        hail = (
            f", or {count(settings.hail_consistency_min, 'run')} with the hail flag, which mostly "
            "means cold rain or snow"
            if settings.hail_consistency_min
            else ""
        )
        return (
            f"MEDIUM: a run puts the 10 m wind in the county's top "
            f"{100 - settings.wind_percentile:g}%. HIGH: "
            f"{count(settings.wind_consistency_min, 'run')} doing so for the same 6 hours{hail}. "
            "Wind ×2 means two runs. Tiers rank the weather; they ignore trees, ice and the grid."
        )

    def _day(self) -> str:
        day = self._focus["day"].iloc[0]
        return f"{day.day_name()} {date(day)}"

    def _why(self) -> str:
        found = {lead for leads in self.files["leads_found"] for lead in leads.split(", ") if lead}
        if not found:
            return "The files in data/raw/forecasts hold none of the fields that the study uses."
        settings = self._settings
        if not found & set(map(str, settings.lead_hours)):
            return (
                f"The files have leads of {listing(sorted(found, key=int), 8)} hours, but "
                f"outages.lead_hours is {listing(settings.lead_hours, 8)}."
            )
        return (
            "No cell with a 10 m wind lies near the counties, in the runs that outages.init_hours "
            "and outages.end_date allow."
        )

    def _other_days(self) -> str:
        others = self.board[~self.board.index.isin(self._focus.index)]
        days = others["day"][others["tier"] == HIGH].value_counts().sort_index()
        parts = [f"{n_counties(number)} on {day:%A}" for day, number in days.items()]
        return f"{HIGH} on other days: {listing(parts)}. " if parts else ""

    def _ranked(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Order one day's rows, so that a county at risk on another day is not cut off as LOW."""
        rank = rows["tier"].map({HIGH: 0, MEDIUM: 1, NO_FORECAST: 3, LOW: 4})
        at_risk = self.board["fips"][self.board["tier"].isin([HIGH, MEDIUM])]
        rank = rank.mask((rank > 1) & rows["fips"].isin(at_risk), 2)
        ranked = rows.assign(rank=rank, excess=-rows["ws10_daymax"] / rows["ws10_threshold"])
        return ranked.sort_values(["rank", "excess", "fips"])


def _details(row: tuple) -> dict[str, str | None]:
    def spell(template: str, *names: str) -> str | None:
        values = [getattr(row, name) for name in names]
        return None if any(map(pd.isna, values)) else template.format(*values)

    codes = spell("{}", "reason_codes") or ""
    reasons = [
        spell("wind ×{:.0f}", "wind_consistency") if "WIND" in codes else None,
        "hail" if "HAIL" in codes else None,
    ]
    return {
        "Reasons": ", ".join(filter(None, reasons)) or None,
        "Wind / limit (m/s)": spell("{:.1f} / {:.1f}", "ws10_daymax", "ws10_threshold"),
        "Gust (m/s)": spell("{:.0f}", "gust_daymax"),
        "Since last run": spell("{}", "change"),
        "Came true": spell("{:.0%}", "came_true_rate"),
        "Customers out": spell("{:,}–{:,}", "customers_out_median", "customers_out_p90"),
    }
