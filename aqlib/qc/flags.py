"""Rules that flag rows or single values. Flagging leaves the values alone; masking comes later."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from aqlib.errors import InputError, did_you_mean

VALID = "Valid"
SEVERITIES = ("reject", "warn")
MAX_RULES = 63  # One bit each.


@dataclass(frozen=True)
class Rule:
    """A named test. `condition` takes the table and is true where the rule fires.

    It returns one answer per row, or a DataFrame with one per value. A "reject" rule blanks the
    row, or with `per_value` only the values at fault; a "warn" rule marks and keeps them.
    """

    name: str
    condition: Callable[[pd.DataFrame], Any]
    description: str = ""
    severity: str = "reject"
    per_value: bool = False

    def __post_init__(self) -> None:
        if self.severity not in SEVERITIES:
            hint = did_you_mean(self.severity, SEVERITIES)
            raise InputError(f"Rule {self.name!r}: there is no severity {self.severity!r}. {hint}")
        if "," in self.name or self.name.strip() in ("", VALID):
            raise InputError(f"{self.name!r} cannot name a rule: QC_Flag would be ambiguous.")


@dataclass(frozen=True)
class Flags:
    """Which rule fired on which row."""

    index: pd.Index
    rules: Sequence[Rule]
    rows: dict[str, np.ndarray]
    values: dict[str, pd.DataFrame]
    """For the rules that answer by value, the values at fault."""

    @cached_property
    def rejected(self) -> np.ndarray:
        """Whether each whole row is rejected."""
        rejected = np.zeros(len(self.index), bool)
        for rule in self.rules:
            if rule.severity == "reject" and not self._is_per_value(rule):
                rejected |= self.rows[rule.name]
        return rejected

    @cached_property
    def flag(self) -> pd.Series:
        """QC_Flag: "Valid", or the names of the rules that fired."""
        word = np.zeros(len(self.index), np.int64)
        for bit, fired in enumerate(self.rows.values()):
            word[fired] |= 1 << bit
        codes, words = pd.factorize(word, sort=True)
        labels = [
            ", ".join(name for bit, name in enumerate(self.rows) if each >> bit & 1) or VALID
            for each in words
        ]
        return pd.Series(pd.Categorical.from_codes(codes, labels), self.index, name="QC_Flag")

    def blanked(self, column: str) -> np.ndarray:
        """Tell which of one column's values are rejected."""
        blanked = self.rejected
        for rule in self.rules:
            if rule.severity == "reject" and self._is_per_value(rule):
                blanked = blanked | self._hits(rule, column)
        return blanked

    def mask(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table with what is rejected left blank."""
        is_blank = np.broadcast_to(self.rejected[:, None], table.shape)
        if any(rule.severity == "reject" and self._is_per_value(rule) for rule in self.rules):
            is_blank = np.array([self.blanked(str(name)) for name in table]).T
        if (table.dtypes == np.float64).all():  # Several times faster than DataFrame.mask.
            values = np.array(table, order="F")
            np.copyto(values, np.nan, where=is_blank)
            return pd.DataFrame(values, table.index, table.columns, copy=False)
        return table.mask(is_blank)

    def summary(self, quantity: pd.Series) -> pd.DataFrame:
        """Count each rule's rows, and say how rejecting them alone moves the quantity's mean.

        The last rows are "Valid" (no rule fired) and "Kept", whose shift is that of all QC.
        """
        values, name = quantity.to_numpy(float), str(quantity.name)
        counted = ~np.isnan(values)

        def mean_without(removed: np.ndarray) -> float:
            left = values[counted & ~removed]
            return left.mean() if len(left) else np.nan

        is_flagged = np.asarray(self.flag != VALID)
        entries = [
            (
                rule.name,
                rule.severity,
                self.rows[rule.name],
                self._hits(rule, name),
                rule.description,
            )
            for rule in self.rules
        ]
        entries.append((VALID, "", ~is_flagged, is_flagged, "No rule fired."))
        entries.append(
            ("Kept", "", ~self.rejected, self.blanked(name), "No rule rejected the row.")
        )
        before = mean_without(np.zeros(len(values), bool))
        summary = pd.DataFrame(
            [
                (rule, severity, int(rows.sum()), before, mean_without(removed), description)
                for rule, severity, rows, removed, description in entries
            ],
            columns=["rule", "severity", "rows", "mean_before", "mean_after", "description"],
        )
        summary.insert(3, "percent", 100 * summary["rows"] / (len(values) or np.nan))
        shift = (summary["mean_after"] - before) / (abs(before) or np.nan)
        summary.insert(6, "mean_shift_pct", 100 * shift)
        return summary

    def _is_per_value(self, rule: Rule) -> bool:
        return rule.per_value and rule.name in self.values

    def _hits(self, rule: Rule, column: str) -> np.ndarray:
        if not self._is_per_value(rule):
            return self.rows[rule.name]
        marks = self.values[rule.name]
        return marks[column].to_numpy() if column in marks else np.zeros(len(marks), bool)


class FlagBuilder:
    """Collects rules and applies them. A rule replaces an earlier one of the same name.

    >>> table = pd.DataFrame({"pm": [5.0, -1.0, 900.0]})
    >>> builder = FlagBuilder([Rule("High", lambda t: t["pm"] > 500)])
    >>> builder.add_rule(Rule("Odd", lambda t: t["pm"] != 5, severity="warn"))  # doctest: +ELLIPSIS
    <...>
    >>> list(builder.apply(table)["QC_Flag"])
    ['Valid', 'Odd', 'High, Odd']
    """

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self._rules: dict[str, Rule] = {}
        self.add_rules(rules)

    def add_rule(self, rule: Rule) -> Self:
        """Add one rule."""
        return self.add_rules([rule])

    def add_rules(self, rules: Iterable[Rule]) -> Self:
        """Add several rules."""
        self._rules |= {rule.name: rule for rule in rules}
        if len(self._rules) > MAX_RULES:
            raise InputError(f"There are over {MAX_RULES} rules, the limit. Combine some.")
        return self

    def evaluate(self, table: pd.DataFrame) -> Flags:
        """Run every rule. A missing answer does not fire."""
        rows, values = {}, {}
        for name, rule in self._rules.items():
            try:
                answer = rule.condition(table)
            except KeyError as error:
                hint = did_you_mean(str(error.args[0]), map(str, table.columns))
                raise InputError(f"Rule {name!r}: there is no column {error}. {hint}") from None
            if np.ndim(answer) == 0 or len(answer) != len(table):
                raise InputError(f"Rule {name!r} must give one true or false for each row.")
            fired = np.asarray(answer)
            if fired.dtype != bool:
                fired = np.where(pd.isna(fired), False, fired).astype(bool)
            if isinstance(answer, pd.DataFrame):
                values[name] = pd.DataFrame(fired, table.index, answer.columns, copy=False)
            rows[name] = np.asarray(fired.any(axis=1) if fired.ndim > 1 else fired)
        return Flags(table.index, list(self._rules.values()), rows, values)

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table with a QC_Flag column."""
        return table.assign(QC_Flag=self.evaluate(table).flag.array)

    def get_summary(self, table: pd.DataFrame, column: str | None = None) -> pd.DataFrame:
        """Return the QC summary, with each rule's effect on `column` (by default the first)."""
        return self.evaluate(table).summary(table[column or table.columns[0]])
