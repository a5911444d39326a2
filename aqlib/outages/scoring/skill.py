"""The flags' skill over all counties, against climatology and persistence."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib import timeseries
from aqlib.config.outages import OutageSettings
from aqlib.outages import sql
from aqlib.outages.forecasts.tiers import BLOCK
from aqlib.outages.scoring import bootstrap
from aqlib.outages.scoring.steps import SCORABLE
from aqlib.outages.tables.scores import FORECAST_SKILL

FLAGS = ("weather", "wind", "hail", "updraft")
ALL_BLOCKS, ONSETS = "all blocks", "onsets"
ALL_LEADS, BY_LEAD, BY_DAY = "all leads", "lead", "forecast day"
WITH_INTERVAL = ("pod", "far", "csi", "skill", "gain_over_persistence")

# Chance is judged within a county, hour of day and season, so that a flag earns nothing for
# knowing that afternoons, winters or coasts are stormier.
DAILY_COUNTS = f"""
with scorable as (
    select fips, valid_time, lead_hours, is_in_sample, previous_ratio, season, columns('_flag$'),
        (valid_time::timestamp - interval 6 hours)::date as day,
        epoch(valid_time) % 86400 as time_of_day,
        max_ratio >= $outage as outage, coalesce(persistence_ratio >= $outage, false) as persists
    from master where {SCORABLE}
), targets as (
    select '{ALL_BLOCKS}' as target, * from scorable
    union all select '{ONSETS}', * from scorable where previous_ratio < $outage
), climate as (
    select target, fips, time_of_day, season, is_in_sample, avg(outage::int) as usual
    from targets group by all
), leads as (
    select fips, valid_time, count(*) as n_leads from scorable
    group by all having bool_and(is_in_sample) = bool_or(is_in_sample)
)
select target, day, lead_hours, is_in_sample, coalesce(n_leads, 0) as n_leads,
    count(*) as n, count(*) filter (outage) as outages,
    count(*) filter (persists) as persistence_flags,
    count(*) filter (persists and outage) as persistence_hits, {{by_flag}}
from targets
join climate using (target, fips, time_of_day, season, is_in_sample)
left join leads using (fips, valid_time)
group by all
"""


def daily_counts(master: pa.Table, settings: OutageSettings) -> pa.Table:
    """Return counts per UTC day and lead, which add up across batches of counties."""
    by_flag = ", ".join(
        f"count(*) filter ({flag}_flag) as {flag}_flags, "
        f"count(*) filter ({flag}_flag and outage) as {flag}_hits, "
        f"sum(if({flag}_flag, usual, 0)) as {flag}_chance"
        for flag in FLAGS
    )
    query = DAILY_COUNTS.format(by_flag=by_flag)
    starts = pd.DatetimeIndex(master["valid_time"].to_numpy()) - BLOCK
    seasonal = master.append_column("season", [timeseries.season(starts).codes])
    return sql.run(query, {"outage": settings.outage_threshold}, master=seasonal)


def forecast_skill(counts: pd.DataFrame, settings: OutageSettings) -> pd.DataFrame:
    """Return forecast_skill. In-sample days count only if there are no others."""
    is_in_sample = bool(counts["is_in_sample"].all())
    counts = counts[counts["is_in_sample"] == is_in_sample]
    rows = []
    for target, own in counts.groupby("target"):
        days = np.unique(own["day"])
        weights = bootstrap.day_weights(len(days), settings.bootstrap_days)
        for labels, part in _scopes(own):
            daily = part.groupby("day").sum(numeric_only=True).reindex(days, fill_value=0)
            labels |= {"target": target, "is_in_sample": is_in_sample}
            rows += [labels | _row(daily, flag, weights, settings) for flag in FLAGS]
    return pd.DataFrame(rows, columns=FORECAST_SKILL.names)


def _scopes(counts: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """With one run a day, each lead sees its own hour; so leads share blocks wherever they can."""
    yield {"scope": ALL_LEADS, "on_shared_blocks": False}, counts
    shared = counts[counts["n_leads"] == counts["lead_hours"].nunique()]
    is_fair = shared["n"].sum() >= counts["n"].sum() / 2
    counts = shared if is_fair else counts
    for scope, hours in ((BY_LEAD, 1), (BY_DAY, 24)):
        for lead, part in counts.groupby(-(-counts["lead_hours"] // hours) * hours):
            yield {"scope": scope, "lead_hours": lead, "on_shared_blocks": is_fair}, part


def _row(
    daily: pd.DataFrame, flag: str, weights: np.ndarray, settings: OutageSettings
) -> dict[str, Any]:
    own = [f"{flag}_{count}" for count in ("flags", "hits", "chance")]
    values = daily[["n", "outages", *own, "persistence_flags", "persistence_hits"]].to_numpy(float)
    n_days, n_outage_days = np.count_nonzero(values[:, :2], axis=0)
    row = {"flag": flag, "n_days": n_days, "n_outage_days": n_outage_days}
    row |= _scores(*values.sum(axis=0))
    if bootstrap.is_enough(n_days, n_outage_days, settings.bootstrap_days):
        draws = _scores(*bootstrap.resampled_sums(weights, values))
        for name in WITH_INTERVAL:
            ends = bootstrap.interval(draws[name], n_days / settings.bootstrap_days)
            row[f"{name}_low"], row[f"{name}_high"] = ends
    return row


def _scores(
    n: Any, outages: Any, flags: Any, hits: Any, chance: Any, lasting: Any, lasting_hits: Any
) -> dict[str, Any]:
    either = flags + outages - hits
    with np.errstate(invalid="ignore", divide="ignore"):
        csi, persistence = hits / either, lasting_hits / (lasting + outages - lasting_hits)
        return {
            "n": n,
            "tp": hits,
            "fp": flags - hits,
            "fn": outages - hits,
            "tn": n - either,
            "base_rate": outages / n,
            "bias": flags / np.where(outages, outages, np.nan),
            "pod": hits / outages,
            "far": (flags - hits) / flags,
            "csi": csi,
            "csi_climatology": chance / (flags + outages - chance),
            "csi_persistence": persistence,
            "skill": (hits - chance) / (either - chance),
            "gain_over_persistence": csi - persistence,
        }
