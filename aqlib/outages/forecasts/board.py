"""Thresholds, the daily plan, and the board for the coming days with each tier's record."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from pyarrow import feather

from aqlib import store
from aqlib.config.outages import OutageSettings
from aqlib.io.fingerprints import digest
from aqlib.outages import places, sql
from aqlib.outages.batches import Counties, county_batches
from aqlib.outages.forecasts import tiers
from aqlib.outages.forecasts.thresholds import fit_thresholds, flagged
from aqlib.outages.tables import forecasts as tables
from aqlib.outages.tables.dashboard import LOOKER_PREBOARD, LOOKER_RISK_MAP
from aqlib.outages.tables.history import OUTAGE_BLOCKS
from aqlib.workspace import Workspace

MIN_BOARD_DAYS, MAX_BOARD_DAYS = 3, 5
# With fewer earlier days than this, a tier's range of customers out is not stated.
MIN_DAYS_FOR_RANGE = 20
# However wide the window, the plan lists NO FORECAST only this far beyond the forecasts.
MAX_UNFORECAST = dt.timedelta(days=366)

OUTCOMES = """
select fips, day, max(max_ratio) as peak_ratio
from blocks join counties using (fips) join calendar using (time_zone, valid_time)
where passes_qc and max_ratio is not null and day < $today and epoch(valid_time) <= $published
group by all having count(*) >= 3
"""
RECORD = """
select board_day as day, tier, is_in_sample, count(*) as past_days,
    count(*) filter (peak_ratio >= $outage) as came_true,
    came_true / past_days as came_true_rate,
    count(*) filter (peak_ratio >= $event and peak_ratio > 0) / past_days as event_rate,
    median(peak_ratio) as median_peak_ratio, quantile_cont(peak_ratio, 0.9) as p90_peak_ratio
from past
where is_in_sample = (select bool_and(is_in_sample) from past)
group by board_day, tier, is_in_sample
"""
BOARD = """
select board.*, county, state, (day - $today)::int as days_ahead,
    past_days, came_true, came_true_rate,
    case
        when tier = 'NO FORECAST' then null
        when previous_tier = 'NO FORECAST' then 'new'
        when previous_tier = tier then 'same'
        when list_position($tiers, tier) < list_position($tiers, previous_tier) then 'up'
        else 'down'
    end as change,
    if(past_days >= $enough, round(median_peak_ratio * total_customers), null)
        as customers_out_median,
    if(past_days >= $enough, round(p90_peak_ratio * total_customers), null) as customers_out_p90
from board join counties using (fips) left join record using (day, tier)
"""


@dataclass(frozen=True)
class Issue:
    """The newest run, and the days that the plan and the board cover."""

    init_time: pd.Timestamp
    published: pd.Timestamp
    board_days: tuple[dt.date, ...]
    first_day: dt.date
    last_day: dt.date


def plan(workspace: Workspace) -> None:
    """Make weather_thresholds, daily_plan, crew_board, tier_record and two dashboard tables."""
    settings, counties = workspace.settings.outages, workspace.table("forecast_counties")
    issue = _issue(workspace, counties)
    by_county = (tables.WEATHER_THRESHOLDS, tables.DAILY_PLAN, LOOKER_RISK_MAP)
    if issue is None:
        for table in (*by_county, LOOKER_PREBOARD, tables.TIER_RECORD, tables.CREW_BOARD):
            workspace.save(table, table.schema.empty_table())
        return
    shapes = places.shapes_of(counties["fips"], places.own_counties(workspace))
    outlines = pd.Series(shapely.to_wkt(shapes.to_numpy(), rounding_precision=4), shapes.index)
    batches = [
        (batch, outlines.reindex(batch.rows["fips"]).astype("str"))
        for batch in county_batches(workspace, [tables.FORECAST_FEATURES, OUTAGE_BLOCKS])
    ]
    stamps = [(batch.stamp, digest(own.tolist())) for batch, own in batches]
    folders = workspace.cache("outage_plans").map(_plan, batches, stamps, issue, settings)
    for table in by_county:
        workspace.save(table, store.Parts(folders))
    daily = workspace.arrow("looker_risk_map", LOOKER_PREBOARD.names[:-1])
    ranks = pc.add(pc.index_in(daily["tier"], pa.array(tiers.TIERS)), 1)
    workspace.save(LOOKER_PREBOARD, daily.append_column("tier_rank", ranks))

    past, board = (
        pa.concat_tables(feather.read_table(folder / name) for folder in folders)
        for name in ("past.arrow", "board.arrow")
    )
    levels = {"outage": settings.outage_threshold, "event": settings.event_outage_threshold}
    record = sql.run(RECORD, levels, past=past)
    workspace.save(tables.TIER_RECORD, record)
    counties["total_customers"] = np.nan
    if workspace.has("counties"):
        served = workspace.table("counties").set_index("fips")["total_customers"]
        counties["total_customers"] = counties["fips"].map(served).astype(float)
    parameters = {"today": issue.board_days[0], "tiers": tiers.TIERS, "enough": MIN_DAYS_FOR_RANGE}
    board = sql.run(BOARD, parameters, board=board, counties=counties, record=record)
    issued = pa.repeat(pa.scalar(issue.init_time), board.num_rows)
    workspace.save(tables.CREW_BOARD, board.append_column("board_init_time", issued))


def _issue(workspace: Workspace, counties: pd.DataFrame) -> Issue | None:
    settings, spans = workspace.settings.outages, []
    for piece in workspace.pieces("forecast_features"):
        times = piece.read(["init_time", "valid_time"])
        spans.append((pc.max(times[0]).as_py(), *pc.min_max(times[1]).as_py().values()))
    if not spans:
        return None
    inits, firsts, lasts = (pd.DatetimeIndex(times) for times in zip(*spans, strict=True))
    published = inits.max() + pd.Timedelta(hours=settings.publication_delay_hours)
    zones = counties["time_zone"]
    today = tiers.local_day(published, zones.mode()[0])
    first = min(tiers.local_day(firsts.min() - tiers.BLOCK, zone) for zone in set(zones))
    last = max(tiers.local_day(lasts.max() - tiers.BLOCK, zone) for zone in set(zones))
    n_days = min(max((last - today).days + 1, MIN_BOARD_DAYS), MAX_BOARD_DAYS)
    days = tuple(today + dt.timedelta(days=ahead) for ahead in range(n_days))
    if settings.start_date:
        first = max(settings.start_date, first - MAX_UNFORECAST)
    if settings.end_date:
        last = min(settings.end_date - dt.timedelta(days=1), last + MAX_UNFORECAST)
    return Issue(inits.max(), published, days, first, last)


def _plan(
    work: tuple[Counties, pd.Series], folder: Path, issue: Issue, settings: OutageSettings
) -> None:
    batch, outlines = work
    features, counties = batch.read(tables.FORECAST_FEATURES), batch.rows
    thresholds = fit_thresholds(features, settings)
    store.write_part(tables.WEATHER_THRESHOLDS, thresholds, folder)
    forecasts = flagged(features, thresholds)
    calendar = tiers.calendar_of(counties["time_zone"], issue.first_day, issue.last_day)
    daily = tiers.daily_tiers(forecasts, counties, calendar, settings)
    store.write_part(tables.DAILY_PLAN, daily, folder)
    places_in_batch = pc.index_in(daily["fips"], pa.array(counties["fips"].tolist()))
    geometry = pa.array(outlines, pa.string()).dictionary_encode().take(places_in_batch)
    store.write_part(
        LOOKER_RISK_MAP, batch.named(daily).append_column("geometry", geometry), folder
    )

    coming = tiers.calendar_of(counties["time_zone"], issue.board_days[0], issue.board_days[-1])
    recent = forecasts.filter(pc.field("valid_time") >= pc.min(coming["valid_time"]))
    older = recent.filter(pc.field("init_time") < issue.init_time)
    board, before = (
        tiers.daily_tiers(rows, counties, coming, settings).sort_by(
            [("fips", "ascending"), ("day", "ascending")]
        )
        for rows in (recent, older)
    )
    feather.write_feather(
        board.append_column("previous_tier", before["tier"]), folder / "board.arrow"
    )
    past = _past_boards(forecasts, batch, calendar, issue, settings)
    feather.write_feather(past, folder / "past.arrow")


def _past_boards(
    forecasts: pa.Table, batch: Counties, calendar: pa.Table, issue: Issue, settings: OutageSettings
) -> pa.Table:
    """Replay, for each day of the board, what earlier days were told at the same notice."""
    outcomes = sql.run(
        OUTCOMES,
        {"today": issue.board_days[0], "published": issue.published.timestamp()},
        blocks=batch.read(OUTAGE_BLOCKS),
        counties=batch.rows,
        calendar=calendar,
    )
    parts = []
    for day in issue.board_days:
        notice = pd.Timestamp(day, tz="UTC") - issue.init_time
        told = tiers.daily_tiers(forecasts, batch.rows, calendar, settings, notice)
        told = told.filter(pc.field("n_blocks") > 0).select(["fips", "day", "tier", "is_in_sample"])
        scored = told.join(outcomes, ["fips", "day"], join_type="inner", use_threads=False)
        scored = scored.drop_columns(["fips", "day"])
        parts.append(scored.append_column("board_day", pa.repeat(day, scored.num_rows)))
    return pa.concat_tables(parts)
