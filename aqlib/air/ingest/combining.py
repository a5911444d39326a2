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
from aqlib.store.encoded import combinations, look_up, without_others_text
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
    rows = without_others_text(rows)
    is_wrong = wrong_scale(rows, reject_implausible)
    monitors, seconds = key_codes(rows, MONITOR), rows["datetime"].to_numpy().view(np.int64)
    order = (keys := _sortable(monitors, seconds)).argsort(kind="stable")
    if is_wrong.any():
        order = order[~is_wrong[order]]
    minutes = rows["duration_minutes"].to_numpy().astype(np.int64)
    minutes[order] = infer_durations(
        minutes.take(order),
        monitors.take(order),
        seconds.take(order),
        lambda positions: rows["parameter_code"].take(order[positions]),
    )
    rows = rows.set_column(
        rows.schema.get_field_index("duration_minutes"), "duration_minutes", [minutes]
    )
    if (kinds := key_codes(rows, ["duration_minutes", "statistic"])).any():
        keys = _sortable(monitors, seconds, kinds)
        order = order[keys[order].argsort(kind="stable")]

    kept, winners, losers = _settle_repeats(rows, order, keys.take(order))
    is_conflict = _disagree(rows, winners, losers)
    is_replaced = _replaced_by_hours(rows, kept, monitors, seconds, minutes)
    fates = _count_by_file(
        rows["source_file"],
        implausible=np.flatnonzero(is_wrong),
        kept=(stored := kept[~is_replaced]),
        duplicate=np.concatenate([losers[~is_conflict], kept[is_replaced]]),
        conflict=losers[is_conflict],
    )
    conflicts = None
    if is_conflict.any():
        conflicts = _list_conflicts(rows.take(winners[is_conflict]), rows.take(losers[is_conflict]))
    unique = _taken(rows.drop_columns(["rank", "line"]), stored)
    return Combined(unique, conflicts, fates)


def optional(rows: pa.Table, name: str) -> pa.ChunkedArray:
    """Return a column that a format may lack, as nulls if it does."""
    if rows.schema.get_field_index(name) >= 0:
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
    first = seconds.min()
    keys = monitors * (seconds.max() - first + 1) + (seconds - first)
    return np.asarray(keys if kinds is None else keys * (kinds.max() + 1) + kinds)


def _settle_repeats(
    rows: pa.Table, order: np.ndarray, keys: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the best row of each key; then each other row's better one, and those others."""
    is_repeat = np.concatenate([[False], keys[1:] == keys[:-1], [False]])
    if not is_repeat.any():
        return order, order[:0], order[:0]
    shared = np.flatnonzero(is_repeat[:-1] | is_repeat[1:])
    rivals = Groups(keys.take(shared))
    best_first = _best_first(rows, order.take(shared), rivals)
    order = order.copy()
    order[shared] = best_first
    winners = best_first[rivals.starts].repeat(rivals.sizes - 1)
    return order[~is_repeat[:-1]], winners, best_first[~rivals.is_start]


def _best_first(rows: pa.Table, positions: np.ndarray, rivals: Groups) -> np.ndarray:
    """Within each key: regulatory, by the layout's rank, latest revised, then highest value."""
    present = set(rows.column_names)
    flags = sorted({"qualifiers", "method_code"} & present)
    names = ["is_regulatory", "rank", "value", "source_file", *flags, *{"revised"} & present]
    repeated = rows.select(names).take(positions)
    values = repeated["value"].to_numpy()
    preferences = [
        ~repeated["is_regulatory"].to_numpy(),
        repeated["rank"].to_numpy(),
        -optional(repeated, "revised").cast(pa.int64()).fill_null(0).to_numpy(),
        np.where(np.isnan(values), np.inf, -values),
        -key_codes(repeated, flags),
        key_codes(repeated, ["source_file"]),
    ]
    # Most repeats are exact copies, which need no sorting.
    differs = Groups(*preferences).is_start & ~rivals.is_start
    if not differs.any():
        return positions
    contested = np.flatnonzero(rivals.spread(rivals.count(differs) > 0))
    key = rivals.spread(np.arange(len(rivals)))
    best = np.lexsort([each[contested] for each in (*reversed(preferences), key)])
    positions = positions.copy()
    positions[contested] = positions[contested[best]]
    return positions


def _count_by_file(files: pa.ChunkedArray, **fates: np.ndarray) -> Counter[tuple[str, str]]:
    file_of, names = combinations(files)
    counts: Counter[tuple[str, str]] = Counter()
    for fate, positions in fates.items():
        runs = Groups(owners := file_of.take(positions))
        for owner, count in enumerate(np.bincount(owners[runs.starts], runs.sizes).tolist()):
            counts[names[owner][0], fate] = int(count)
    return counts


def _disagree(rows: pa.Table, winners: np.ndarray, losers: np.ndarray) -> np.ndarray:
    best, other = (rows["value"].to_numpy().take(each) for each in (winners, losers))
    differs = ~np.isclose(best, other, SAME_VALUE, 0, equal_nan=True)
    if differs.any():
        # A block mean and the untruncated mean of the same hours are one result, stated twice.
        is_counted = optional(rows, "n_values").is_valid().to_numpy()
        differs &= ~((is_counted[winners] != is_counted[losers]) & (abs(best - other) < 1))
    return differs


def _replaced_by_hours(
    rows: pa.Table, kept: np.ndarray, monitors: np.ndarray, seconds: np.ndarray, minutes: np.ndarray
) -> np.ndarray:
    """Mark the daily values of monitor-days whose own hours are there, and are as good."""
    is_daily = (minutes == DAY).take(kept)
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
