"""Daily and monthly statistics by site and parameter, under the 75% rule."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import feather

from aqlib.air.ingest.reading import in_key_order, standard_batches
from aqlib.air.tables.summaries import POLLUTANT_DAILY, POLLUTANT_MONTHLY
from aqlib.aqs.codes import DAY
from aqlib.errors import InputError
from aqlib.parallel import lumps
from aqlib.store.cache import Cache
from aqlib.store.encoded import combinations, from_codes, look_up
from aqlib.store.frames import to_frame
from aqlib.store.groups import Groups
from aqlib.store.keys import key_codes
from aqlib.store.parquet import Parts, Piece, write_part
from aqlib.store.table import Rows

SERIES = ["aqsid", "parameter_code"]
LABELS = [*SERIES, "pollutant_name", "pollutant_group", "county_name", "site_name", "units"]
NUMBERS = ["poc", "datetime", "value", "duration_minutes", "n_values", "day_mean", "is_regulatory"]
DAYS, STATES = "days.arrow", "states.json"
LEAST_PART_BYTES = 1 << 20
MINUTES_THAT_MAKE_AN_HOUR = 45
OZONE_WINDOWS = 17


def daily(observations: pd.DataFrame, min_fraction: float = 0.75) -> pd.DataFrame:
    """Return the rows of pollutant_daily.

    Collocated monitors are averaged hour by hour, so an hour counts once. A 24-hour sample
    covers its whole day. Days with too few hours are kept, with `valid_day` false.
    """
    days = [_days(batch, min_fraction) for batch in standard_batches(observations)]
    return to_frame(in_key_order([POLLUTANT_DAILY.schema.empty_table(), *days], "date_local"))


def summaries_of_store(
    pieces: Sequence[Piece], years: Cache, records: Cache, min_fraction: float
) -> Parts:
    """Return pollutant_daily and pollutant_monthly of the stored observations.

    Each part has one pollutant group in a state, or in a few small ones. Only those that changed
    are redone.
    """
    folders = years.map(_cache_days, pieces, [(p.partition, p.stamp) for p in pieces], min_fraction)
    groups: dict[str, list[Path]] = defaultdict(list)
    for piece, folder in zip(pieces, folders, strict=True):
        groups[piece.partition["pollutant_group"]].append(folder)
    ordered = [
        [folder for years in states for folder in years]
        for _, group in sorted(groups.items())
        for states in lumps(_by_shared_states(group), _bytes_of, LEAST_PART_BYTES)
    ]
    stamps = [[folder.name for folder in batch] for batch in ordered]
    return Parts(records.map(_write_summaries, ordered, stamps, min_fraction))


def monthly(days: Rows, min_fraction: float = 0.75) -> pd.DataFrame:
    """Return the rows of pollutant_monthly: statistics of each month's valid daily means."""
    rows = in_key_order([POLLUTANT_DAILY.conform(days)], "date_local")
    return to_frame(_months(rows, min_fraction))


def _months(rows: pa.Table, min_fraction: float) -> pa.Table:
    """Summarise days that are sorted by series and date."""
    month = rows["date_local"].to_numpy().astype("datetime64[M]")
    months = Groups(key_codes(rows, SERIES), month.view(np.int64))
    is_valid = rows["valid_day"].to_numpy()
    means = np.where(is_valid, rows["mean"].to_numpy(), np.nan)
    month = month[months.starts]
    length = ((month + 1).astype("datetime64[D]") - month.astype("datetime64[D]")).astype(int)
    distinct, which = np.unique(month, return_inverse=True)
    share = months.count(is_valid) / length
    columns = {name: rows[name].take(months.starts) for name in LABELS} | {
        "year_month": from_codes(which, distinct.astype(str).tolist()),
        "monthly_mean": months.mean(means),
        "monthly_min": months.min(means),
        "monthly_max": months.max(means),
        "monthly_std": months.std(means),
        "n_valid_days": months.count(is_valid),
        "completeness_pct": share,
        "valid_month": share >= min_fraction,
    }
    return POLLUTANT_MONTHLY.conform(pa.table(columns))


def _cache_days(piece: Piece, folder: Path, min_fraction: float) -> None:
    text = [name for name in (*LABELS, "statistic") if name not in piece.partition]
    rows = piece.read([*LABELS, "statistic", *NUMBERS], encoded=text)
    feather.write_feather(_days(rows, min_fraction), folder / DAYS, "uncompressed")
    first_and_last = [rows["aqsid"][row].as_py()[:2] for row in (0, -1)]
    (folder / STATES).write_text(json.dumps(first_and_last), encoding="utf-8")


def _by_shared_states(years: Sequence[Path]) -> list[list[Path]]:
    """Gather the years whose ranges of states overlap, so that no site is in two parts."""
    gathered: list[list[Path]] = []
    reach = ""
    states = {year: json.loads((year / STATES).read_bytes()) for year in years}
    for year in sorted(years, key=states.__getitem__):
        first, last = states[year]
        if first > reach:
            gathered.append([])
        gathered[-1].append(year)
        reach = max(reach, last)
    return gathered


def _bytes_of(years: Sequence[Path]) -> int:
    return sum((year / DAYS).stat().st_size for year in years)


def _write_summaries(years: Sequence[Path], folder: Path, min_fraction: float) -> None:
    days = [feather.read_table(year / DAYS, use_threads=False) for year in years]
    rows = in_key_order(
        [pa.concat_tables(days, promote_options="default").combine_chunks()], "date_local"
    )
    write_part(POLLUTANT_DAILY, rows, folder)
    write_part(POLLUTANT_MONTHLY, _months(rows, min_fraction), folder)


def _days(rows: pa.Table, min_fraction: float) -> pa.Table:
    """Summarise one batch of observations, which is sorted by monitor and time."""
    _check_one_unit(rows)
    values = rows["value"].to_numpy()
    hour = rows["datetime"].to_numpy().view(np.int64) // 3_600_000_000
    first_day = hour.min() // 24
    date = (hour := hour - first_day * 24) // 24
    runs = Groups(site_day := key_codes(rows, SERIES) * (date.max() + 1) + date)
    _, first_runs, day_of_run = np.unique(
        site_day[runs.starts], return_index=True, return_inverse=True
    )
    first_rows, day, n_days = runs.starts[first_runs], runs.spread(day_of_run), len(first_runs)
    # Preliminary rows stand in only where the day has nothing else.
    is_regulatory, has_value = rows["is_regulatory"].to_numpy(), ~np.isnan(values)
    has_regulatory = np.zeros(n_days, bool)
    has_regulatory[day_of_run[runs.count(is_regulatory & has_value) > 0]] = True
    is_used = has_value & (is_regulatory | runs.spread(~has_regulatory[day_of_run]))
    minutes = rows["duration_minutes"].to_numpy()

    hours = np.empty((n_days, 24))
    chosen = is_used & (minutes < DAY)
    cells = ((day - date) * 24 + hour)[chosen]
    n_monitors = _fill_hours(
        hours, cells, rows["poc"].to_numpy()[chosen], minutes[chosen], values[chosen]
    )
    by_day = Groups(np.repeat(np.arange(n_days), 24))
    grid = hours.ravel()
    n_hours = by_day.count(~np.isnan(grid))
    whole = _whole_days(rows, np.flatnonzero(is_used & (minutes == DAY)), day, n_days, min_fraction)

    # Each monitor with a valid day has the same weight; failing any, take what there is.
    mean, weight = by_day.mean(grid), np.where(n_hours / 24 >= min_fraction, n_monitors, 0)
    total = np.where(weight > 0, weight * mean, 0) + whole["valid_sum"]
    with np.errstate(invalid="ignore"):
        pooled = total / (weight + whole["n_valid"])
    mean = np.where(whole["n_valid"] > 0, pooled, np.where(np.isnan(mean), whole["mean"], mean))
    covered = np.fmax(n_hours, whole["hours"])
    share = np.fmax(covered / 24, whole["window_share"])
    columns = {name: rows[name].take(first_rows) for name in LABELS} | {
        "date_local": (date[first_rows] + first_day).astype("datetime64[D]"),
        "mean": mean,
        "min": by_day.min(grid),
        "max": np.fmax(by_day.max(grid), whole["max_1hr"]),
        "std": by_day.std(grid),
        "n_hours": pa.array(covered.astype(np.int64), mask=(covered == 0) & (share > 0)),
        "completeness_pct": share,
        "valid_day": share >= min_fraction,
        "max_8hr": whole["max_8hr"],
        "is_regulatory": has_regulatory | is_regulatory[first_rows] & (share == 0),
    }
    return POLLUTANT_DAILY.conform(pa.table(columns))


def _fill_hours(
    hours: np.ndarray, cells: np.ndarray, pocs: np.ndarray, minutes: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Put each hour's mean over monitors into `hours`; return the most monitors in each day."""
    if (minutes != 60).any():
        # Short samples make their monitor's hour, unless it reports that hour itself.
        spans = np.clip(minutes // 60, 1, 24 - cells % 24)
        offsets = np.arange(spans.sum()) - np.repeat(np.cumsum(spans) - spans, spans)
        cells, pocs, minutes, values = (np.repeat(x, spans) for x in (cells, pocs, minutes, values))
        order = np.lexsort([cells + offsets, pocs])
        cells, pocs, minutes, values = (x[order] for x in (cells + offsets, pocs, minutes, values))
        own = Groups(pocs, cells)
        has_hour = own.spread(own.count(minutes >= 60) > 0)
        values = np.where(has_hour & (minutes < 60), np.nan, values)
        is_covered = own.sum(minutes.astype(float)) >= MINUTES_THAT_MAKE_AN_HOUR
        cells, values = cells[own.starts][is_covered], own.mean(values)[is_covered]
    counts = np.bincount(cells, minlength=hours.size)
    with np.errstate(invalid="ignore"):
        np.divide(np.bincount(cells, values, hours.size), counts, out=hours.ravel())
    return np.asarray(counts.reshape(hours.shape).max(axis=1))


def _whole_days(
    rows: pa.Table, chosen: np.ndarray, day: np.ndarray, n_days: int, min_fraction: float
) -> dict[str, np.ndarray]:
    """Gather what 24-hour samples and EPA's daily summaries say of each day."""
    if not len(chosen):
        totals = dict.fromkeys(["valid_sum", "n_valid"], np.zeros(n_days))
        return defaultdict(lambda: np.full(n_days, np.nan), totals)
    needed = ["statistic", "value", "n_values", "parameter_code", "day_mean", "poc"]
    rows, day = rows.select(needed).take(chosen), day[chosen]
    statistic = look_up(str, rows["statistic"], dtype=str)
    values, counts = rows["value"].to_numpy(), rows["n_values"].fill_null(24).to_numpy()
    is_windows = np.char.startswith(statistic, "max_8hr")
    is_ozone = look_up("44201".__eq__, rows["parameter_code"])
    windows = np.where(is_ozone & (statistic == "max_8hr"), OZONE_WINDOWS, 24)
    means = np.where(statistic == "mean", values, rows["day_mean"].to_numpy())
    # A monitor may state its mean twice, as a block mean and beside its highest hour.
    _, firsts = np.unique(
        (day * 1000 + rows["poc"].to_numpy()) * ~np.isnan(means) - np.isnan(means),
        return_index=True,
    )
    has_mean = np.isin(np.arange(len(day)), firsts) & ~np.isnan(means)
    is_valid = has_mean & (counts / 24 >= min_fraction)

    def highest(where: np.ndarray, of: np.ndarray) -> np.ndarray:
        result = np.full(n_days, np.nan)
        np.fmax.at(result, day[where], of[where])
        return result

    with np.errstate(invalid="ignore"):
        mean = np.bincount(day[has_mean], means[has_mean], n_days) / np.bincount(
            day[has_mean], minlength=n_days
        )
    is_2015 = statistic == "max_8hr"
    max_8hr = highest(is_2015, values)
    return {
        "mean": mean,
        "valid_sum": np.bincount(day[is_valid], means[is_valid], n_days),
        "n_valid": np.bincount(day[is_valid], minlength=n_days),
        "hours": highest(~is_windows, np.minimum(counts, 24)),
        "window_share": highest(is_windows, np.minimum(counts / windows, 1)),
        "max_1hr": highest(statistic == "max_1hr", values),
        "max_8hr": np.where(np.isnan(max_8hr), highest(is_windows, values), max_8hr),
    }


def _check_one_unit(rows: pa.Table) -> None:
    seen: dict[tuple[str, str], str] = {}
    for site, code, unit in combinations(rows["aqsid"], rows["parameter_code"], rows["units"])[1]:
        if seen.setdefault((site, code), unit) != unit:
            raise InputError(
                f"Parameter {code} at site {site} is given in both {seen[site, code]} and {unit}, "
                "which cannot be converted. Keep the files with one of them."
            )
