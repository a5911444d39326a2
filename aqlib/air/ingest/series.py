"""A row per monitor and year, with the figures that validation looks at."""

import numpy as np
import pyarrow as pa

from aqlib.air.ingest.combining import MONITOR
from aqlib.aqs.parameters import parameter
from aqlib.store.encoded import combinations, look_up
from aqlib.store.groups import Groups
from aqlib.store.keys import key_codes


def describe_series(observations: pa.Table) -> pa.Table:
    """Summarise one labelled batch as rows of air_series."""
    monitors = key_codes(observations, MONITOR)
    series = Groups(monitors)
    values = observations["value"].to_numpy()
    stamps = observations["datetime"].to_numpy()
    seconds, position = stamps.view(np.int64), np.arange(len(stamps))
    has_value = ~np.isnan(values)

    latest = np.maximum.accumulate(position * (has_value | series.is_start))
    gaps = seconds - seconds.take(np.roll(latest, 1))
    gaps[series.starts] = 0
    repeats = Groups(monitors, values, seconds - 3600 * position)
    stuck = np.where(values.take(repeats.starts) != 0, repeats.sizes, 1)

    firsts = observations.select([*MONITOR, "year", "pollutant_group", "pollutant_name", "units"])
    firsts = firsts.take(series.starts)
    unusual = look_up(
        lambda code: parameter(code).unusual_above, firsts["parameter_code"], dtype=float
    )
    source_of, sources = combinations(observations["data_source"])
    has_source = [(name, series.count(source_of == n) > 0) for n, (name,) in enumerate(sources)]
    figures = {
        "data_sources": [
            ";".join(sorted(name for name, has in has_source if has[row]))
            for row in range(len(series))
        ],
        "first": stamps[series.starts],
        "last": stamps[series.starts + series.sizes - 1],
        "n_rows": series.sizes,
        "n_voided": series.count(~has_value),
        "n_negative": series.count(values < 0),
        "n_unusual": series.count(values > series.spread(unusual)),
        "highest": series.max(values),
        "longest_gap_days": series.max(gaps) // 86_400,
        "longest_repeat_hours": np.maximum.reduceat(
            stuck, repeats.starts.searchsorted(series.starts)
        ),
    }
    return pa.table({name: firsts[name] for name in firsts.column_names} | figures)
