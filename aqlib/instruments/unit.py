"""One physical instrument after QC, and the tables that describe it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from aqlib import qc
from aqlib.instruments import averages, conditions, quality, sizes, timing
from aqlib.instruments.copies import CONFLICT, DUPLICATE, ORIGINAL
from aqlib.instruments.record import Record

COPIES = {
    DUPLICATE: ("Duplicate", "Its time is counted already; any species that only it has are used."),
    CONFLICT: (
        "Conflicting Duplicate",
        "Another file gave other values for this time; the first by name is used.",
    ),
}


@dataclass(frozen=True)
class Unit:
    """A record with its flags."""

    record: Record
    flags: qc.Flags

    @classmethod
    def checked(cls, record: Record, rules: Sequence[qc.Rule] = ()) -> "Unit":
        """Run QC on a record."""
        return cls(record, quality.flag(record, rules))

    @property
    def label(self) -> str:
        """What the main quantity is called."""
        return self.record.instrument.label or str(self.record.quantity.name)

    @property
    def unit(self) -> str:
        """The unit of the main quantity."""
        instrument = self.record.instrument
        is_usual = instrument.name != "EPA" or self.label in instrument.quantities
        return instrument.unit if is_usual else "as in the file"

    @cached_property
    def data(self) -> pd.DataFrame:
        """The results. Exponents and ratios come from the averages."""
        values, support, shares = self._means
        # Where scans on two size grids share a period, each bin counts for its own scans only.
        values = values.assign(**{name: values[name] * share for name, share in shares.items()})
        return self.record.instrument.derive(values, self.record).assign(**support)

    def distribution(self, weighting: str) -> pd.DataFrame:
        """Return a size distribution per decade of diameter, with a column for each bin."""
        return sizes.weighted(self._means.values, self.record.bins, weighting)

    def source_flags(self) -> pd.DataFrame:
        """Return QC_Flag and the decoded status of every source row, copies included."""
        source, flag = self.record.source, self.flags.flag.array
        labels = [*flag.categories, *(name for name, _ in COPIES.values())]
        codes = source.copies.astype(np.int32) + len(flag.categories) - 1
        codes[source.copies == ORIGINAL] = flag.codes
        status = pd.Categorical.from_codes(source.status.codes, list(source.status.texts))
        columns = {
            "Status_Text": status.remove_categories([""] if "" in status.categories else []),
            "QC_Flag": pd.Categorical.from_codes(codes, labels).remove_unused_categories(),
        }
        return pd.DataFrame(columns, source.stamps)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The QC summary. Copies stand first, and are in no other count."""
        copies = self.record.source.copies
        summary = self.flags.summary(self.record.quantity)
        if not copies.any():
            return summary
        counted = [
            {"rule": name, "severity": "copy", "rows": n, "description": description}
            for code, (name, description) in COPIES.items()
            if (n := np.count_nonzero(copies == code))
        ]
        return pd.DataFrame([*counted, *summary.to_dict("records")], columns=summary.columns)

    @cached_property
    def rates(self) -> pd.DataFrame:
        """Acquisition, yield and total rates."""
        return averages.rates(self.record, self.flags)

    def messages(self) -> pd.DataFrame:
        """Count the instrument's status messages, and say what each does."""
        status = self.record.status
        counts: Counter[str] = Counter()
        for text, n in zip(status.texts, np.bincount(status.codes), strict=False):
            counts.update(dict.fromkeys(conditions.messages_in(text) if n else (), int(n)))
        rows = [(m, conditions.severity_of(self.record, m), n) for m, n in counts.most_common()]
        return pd.DataFrame(rows, columns=["message", "severity", "rows"]).astype({"rows": int})

    def overview(self) -> dict[str, object]:
        """Sum the unit up. Rows read = kept + rejected + copies."""
        record, overall = self.record, self.rates.iloc[0]
        means = self.summary.iloc[-1]
        return {
            "first": record.source.stamps.min().tz_localize(None),
            "last": record.source.stamps.max().tz_localize(None),
            "timezone": record.options.timezone,
            "step_seconds": float(np.median(record.steps)),
            "rows_read": len(record.source.copies),
            "rows_kept": int((~self.flags.rejected).sum()),
            "rows_rejected": int(self.flags.rejected.sum()),
            "copies": len(record.source.copies) - len(record.measured),
            "off_grid": timing.count_off_grid(record.measured.index, record.steps),
            **overall[["acquisition_rate", "yield_rate", "total_rate"]],
            "quantity": self.label,
            "unit": self.unit,
            **means[["mean_before", "mean_after", "mean_shift_pct"]],
        }

    def hourly(self) -> pd.DataFrame:
        """Return the main quantity before and after QC, for each clock hour that has rows."""
        record = self.record
        before = record.quantity.to_numpy()
        steps = record.steps / 3600
        rows = {
            "before": before,
            "after": np.where(self.flags.blanked(str(record.quantity.name)), np.nan, before),
            "measured_hours": steps * record.has_data,
            "passed_hours": steps * averages.is_passing(record, self.flags),
        }
        hours = record.measured.index.tz_localize(None).floor("h")
        how = {"before": "mean", "after": "mean", "measured_hours": "sum", "passed_hours": "sum"}
        return pd.DataFrame(rows, hours, copy=False).groupby("time").agg(how).reset_index()

    def daily_flags(self) -> pd.DataFrame:
        """Count each rule's rows on each day on which it fired."""
        codes, days = pd.factorize(self.record.measured.index.tz_localize(None).normalize())
        n_rows = np.bincount(codes)
        rules = self.flags.rules
        fired = (codes[self.flags.rows[rule.name]] for rule in rules)
        counts = np.array([np.bincount(rows, minlength=len(days)) for rows in fired])
        which, day = np.nonzero(counts)
        return pd.DataFrame(
            {
                "date": days[day],
                "rule": np.array([rule.name for rule in rules])[which],
                "severity": np.array([rule.severity for rule in rules])[which],
                "rows": counts[which, day],
                "share": counts[which, day] / n_rows[day],
            }
        )

    @cached_property
    def _means(self) -> averages.Means:
        period = self.record.settings.mean_freq
        if period is None:
            return averages.Means(averages.kept(self.record, self.flags), pd.DataFrame(), {})
        return averages.means(self.record, self.flags, period)
