"""The rules in force for a record: the built-in ones under the settings, and the user's own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aqlib import qc
from aqlib.config.instruments import RuleSettings
from aqlib.errors import InputError, did_you_mean
from aqlib.instruments import checks, conditions
from aqlib.instruments.copies import ORIGINAL
from aqlib.instruments.record import Record


def flag(record: Record, own_rules: Sequence[qc.Rule] = ()) -> qc.Flags:
    """Run every rule. The user's see the raw columns, the measurements and the results."""
    built_in = {check.name: check for check in (*checks.COMMON, *record.instrument.checks)}
    changes, added = {}, []
    for name, given in record.options.rules.items():
        known = next((each for each in built_in if each.casefold() == name.casefold()), None)
        if given.column:
            added += [] if given.severity == "off" else [_limit_rule(name, given)]
        elif known:
            changes[known] = given.model_dump(exclude_none=True)
        else:
            raise InputError(
                f"{record.instrument.name} has no rule {name!r}. {did_you_mean(name, built_in)} "
                "A rule of your own needs a `column`."
            )
    in_force = [_in_force(check, record, changes.get(name, {})) for name, check in built_in.items()]
    rules = [_bound(check, record) for check in in_force if check.severity != "off"]
    table = _everything(record) if added or own_rules else record.measured
    return qc.FlagBuilder([*rules, *added, *own_rules]).evaluate(table)


def _in_force(check: checks.Check, record: Record, changes: dict[str, Any]) -> checks.Check:
    if record.settings.preset == "strict":
        changes = {"severity": "reject", "per_value": False, **check.strict, **changes}
    return replace(check, **changes)


def _bound(check: checks.Check, record: Record) -> qc.Rule:
    description = check.description.format(low=check.low, high=check.high)
    if check.name == "Excluded":
        reasons = dict.fromkeys(w.reason for w in conditions.windows_of(record) if w.reason)
        description += f" Reasons: {'; '.join(reasons)}." if reasons else ""
    return qc.Rule(
        check.name,
        lambda _: check.test(record, check.low, check.high),
        description,
        check.severity,
        check.per_value,
    )


def _limit_rule(name: str, given: RuleSettings) -> qc.Rule:
    if given.low is None and given.high is None:
        raise InputError(f"Rule {name!r} needs a `low` or a `high` limit.")
    low = -np.inf if given.low is None else given.low
    high = np.inf if given.high is None else given.high

    def condition(table: pd.DataFrame) -> Any:
        if not pd.api.types.is_numeric_dtype(table[given.column]):
            raise InputError(f"Rule {name!r}: the column {given.column!r} is not numbers.")
        return conditions.outside(table[given.column], low, high)

    description = f"{given.column} is outside {low:g} to {high:g}."
    return qc.Rule(name, condition, description, given.severity or "reject")


def _everything(record: Record) -> pd.DataFrame:
    raw = record.source.raw()[record.source.copies == ORIGINAL].set_axis(record.measured.index)
    results = record.instrument.derive(record.measured, record)
    return pd.DataFrame({**raw, **record.measured, **results}, copy=False)
