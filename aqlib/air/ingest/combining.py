"""Make one batch's rows unique: drop duplicates and settle conflicts, whatever their order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from aqlib.air.ingest.durations import infer_durations
from aqlib.air.ingest.plausibility import wrong_scale
from aqlib.aqs.codes import DAY
from aqlib.aqs.formats import ROW_SCHEMA
from aqlib.store.encoded import combinations, look_up
from aqlib.store.groups import Groups
from aqlib.store.keys import key_codes

MONITOR = ["aqsid", "parameter_code", "poc"]
HOURS_THAT_REPLACE_A_SUMMARY = 18
SAME_VALUE = 1e-9
ROWS_WORTH_A_SLICE = 2000


@dataclass(frozen=True)
class Combined:
    """A batch's unique rows, sorted by key, and what became of the others."""

    rows: pa.Table
    conflicts: pa.Table | None
    fates: Counter[tuple[str, str]]
    """Rows by file and fate: kept, duplicate, conflict or implausible."""


def combine(blocks: Sequence[pa.Table], reject_implausible: bool = False) -> Combined:
    """Merge the blocks that hold one batch."""
    rows = pa.concat_tables(blocks, promote_options="default").unify_dictionaries().combine_chunks()
    fates: Counter[tuple[str, str]] = Counter()
    file_of, files = combinations(rows["source_file"])

    def account(fate: str, positions: np.ndarray) -> None:
        runs = Groups(owners := file_of.take(positions))
        for owner, count in enumerate(np.bincount(owners[runs.starts], runs.sizes).tolist()):
            fates[files[owner][0], fate] += int(count)

    is_wrong = wrong_scale(rows, reject_implausible)
    account("implausible", np.flatnonzero(is_wrong))
    monitors, seconds = key_codes(rows, MONITOR), rows["datetime"].to_numpy().view(np.int64)
    order, keys = np.flatnonzero(~is_wrong), _sortable(monitors, seconds)
    order = order.take(keys.take(order).argsort(kind="stable"))
    minutes = np.zeros(len(rows), np.int64)
    narrow = rows.select(["duration_minutes", "parameter_code"]).take(order)
    minutes[order] = infer_durations(narrow, monitors.take(order), seconds.take(order))
    kinds = minutes * 8 + key_codes(rows, ["statistic"])
    if len(order) and np.ptp(kinds.take(order)):
        kinds = pa.array(kinds)
        keys = _sortable(monitors, seconds, key_codes(pa.table({"kind": kinds}), ["kind"]))
        order = order[keys[order].argsort(kind="stable")]

    groups = Groups(keys.take(order))
    order = _best_first(rows, order, groups)
    kept, losers = order[groups.starts], order[~groups.is_start]
    winners = groups.spread(kept)[~groups.is_start]
    is_conflict = _disagree(rows, winners, losers)
    is_replaced = _replaced_by_hours(rows, kept, monitors, seconds, minutes)
    account("kept", stored := kept[~is_replaced])
    account("duplicate", np.concatenate([losers[~is_conflict], kept[is_replaced]]))
    account("conflict", losers[is_conflict])
    rows = rows.set_column(
        rows.column_names.index("duration_minutes"), "duration_minutes", [minutes]
    )
    conflicts = None
    if is_conflict.any():
        conflicts = _list_conflicts(rows.take(winners[is_conflict]), rows.take(losers[is_conflict]))
    unique = _taken(rows.drop_columns(["rank", "line"]), stored)
    return Combined(unique, conflicts, fates)


def optional(rows: pa.Table, name: str) -> pa.ChunkedArray:
    """Return a column that a format may lack, as nulls if it does."""
    if name in rows.column_names:
        return rows[name]
    return pa.chunked_array([pa.nulls(len(rows), ROW_SCHEMA.field(name).type)])


def _taken(rows: pa.Table, positions: np.ndarray) -> pa.Table:
    """Like `take`. A monitor's rows mostly lie in order already, and stretches copy faster."""
    stretches = Groups(positions - np.arange(len(positions)))
    if not 0 < len(stretches) <= len(positions) // ROWS_WORTH_A_SLICE:
        return rows.take(positions)
    slices = map(rows.slice, positions[stretches.starts].tolist(), stretches.sizes.tolist())
    return pa.concat_tables(slices).combine_chunks()


def _sortable(
    monitors: np.ndarray, seconds: np.ndarray, kinds: np.ndarray | None = None
) -> np.ndarray:
    keys = monitors * (np.ptp(seconds) + 1) + (seconds - seconds.min())
    return np.asarray(keys if kinds is None else keys * (kinds.max() + 1) + kinds)


def _best_first(rows: pa.Table, order: np.ndarray, groups: Groups) -> np.ndarray:
    """Within each key: regulatory, by the layout's rank, latest revised, then highest value."""
    positions = np.flatnonzero(groups.spread(groups.sizes > 1))
    group = groups.spread(np.arange(len(groups)))[positions]
    names = {
        "is_regulatory",
        "rank",
        "revised",
        "value",
        "qualifiers",
        "method_code",
        "source_file",
    }
    repeated = rows.select(sorted(names & set(rows.column_names))).take(order[positions])
    preferences = np.array(
        [
            ~repeated["is_regulatory"].to_numpy(),
            repeated["rank"].to_numpy(),
            -optional(repeated, "revised").cast(pa.int64()).fill_null(0).to_numpy(),
            np.nan_to_num(-repeated["value"].to_numpy(), nan=np.inf),
            -key_codes(repeated, sorted({"qualifiers", "method_code"} & set(rows.column_names))),
            key_codes(repeated, ["source_file"]),
        ],
        float,
    )
    # Most repeats are exact copies, which need no sorting.
    differs = (preferences[:, 1:] != preferences[:, :-1]).any(axis=0) & (group[1:] == group[:-1])
    contested = np.flatnonzero(np.isin(group, group[1:][differs], kind="table"))
    best = np.lexsort([*preferences[::-1, contested], group[contested]])
    order = order.copy()
    order[positions[contested]] = order[positions[contested[best]]]
    return order


def _disagree(rows: pa.Table, winners: np.ndarray, losers: np.ndarray) -> np.ndarray:
    values = rows["value"].to_numpy()
    is_same = np.isclose(values[winners], values[losers], SAME_VALUE, 0, equal_nan=True)
    # A block mean and the untruncated mean of the same hours are one result, stated twice.
    counts = optional(rows, "n_values")
    is_restated = (
        counts.take(winners).is_null().to_numpy() != counts.take(losers).is_null().to_numpy()
    )
    return np.asarray(~is_same & ~(is_restated & (abs(values[winners] - values[losers]) < 1)))


def _replaced_by_hours(
    rows: pa.Table, kept: np.ndarray, monitors: np.ndarray, seconds: np.ndarray, minutes: np.ndarray
) -> np.ndarray:
    """Mark the daily values of monitor-days whose own hours are there, and are as good."""
    is_daily = minutes[kept] == DAY
    if is_daily.all() or not is_daily.any():
        return np.zeros(len(kept), bool)
    days = Groups(monitors[kept], seconds[kept] // 86_400)
    is_hour = (minutes[kept] == 60) & ~np.isnan(rows["value"].to_numpy()[kept])
    is_regulatory = rows["is_regulatory"].to_numpy()[kept]
    hours = np.where(
        is_regulatory,
        days.spread(days.count(is_hour & is_regulatory)),
        days.spread(days.count(is_hour)),
    )
    stated = optional(rows, "n_values").take(kept).fill_null(24).to_numpy()
    stated = np.where(look_up(lambda name: "8hr" in name, rows["statistic"].take(kept)), 24, stated)
    return np.asarray(is_daily & (hours >= np.clip(stated, 1, HOURS_THAT_REPLACE_A_SUMMARY)))


def _list_conflicts(winners: pa.Table, losers: pa.Table) -> pa.Table:
    shared = {name: winners[name] for name in (*MONITOR, "datetime", "duration_minutes", "units")}
    return pa.table(
        shared
        | {
            f"{side}_{label}": rows[name]
            for side, rows in (("kept", winners), ("dropped", losers))
            for label, name in (("value", "value"), ("file", "source_file"), ("line", "line"))
        }
    )
