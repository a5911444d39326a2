"""Split by time, train, predict and score, over the pieces of outage_weather_blocks."""

import datetime as dt
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from aqlib import store
from aqlib.config.outages import OutageSettings
from aqlib.outages.models import metrics, training
from aqlib.outages.tables import scores as tables
from aqlib.parallel import map_batches
from aqlib.workspace import Workspace

FIRST_TRAINING_DAYS = 60
SEVERE_RATIO = 0.15
# Sampling keeps the blocks from this share out in preference to the calm ones.
ELEVATED_RATIO = 0.01
# A county's own rate is pulled towards that of all counties, as if by this many more forecasts.
PRIOR_ROWS = 500
IMPORTANCE_ROWS = 6000
READ = [
    *("fips", "valid_time", "lead_hours", "max_ratio", "passes_qc"),
    *("previous_ratio", "persistence_ratio", *training.WEATHER),
]


@dataclass(frozen=True)
class Fold:
    """What was learned before the test days, which run from `first` up to `end`."""

    first: int
    end: float
    models: training.Models
    by_county: pd.Series
    by_state_at_publication: pd.Series
    overall: float


def train_models(workspace: Workspace) -> None:
    """Make the model_* tables. With too few outages they are empty, but for model_folds."""
    settings = workspace.settings.outages
    deadline = time.monotonic() + settings.ml.budget_hours * 3600
    gap = max(settings.ml.gap_days, math.ceil(max(settings.lead_hours) / 24))
    pieces, executor = workspace.pieces("outage_weather_blocks"), workspace.executor
    tallies = list(map_batches(partial(_tally, settings), pieces, executor))
    tally = pd.concat(tallies) if tallies else pd.DataFrame({"day": []})

    def sample(first: float, end: float, most: int) -> pd.DataFrame:
        sizes = tally[tally["day"].between(first, end - 1)].groupby("is_elevated")["n"].sum()
        n_elevated = min(sizes.get(True, 0), most / 2)
        rates = (
            (most - n_elevated) / max(sizes.get(False, 0), 1),
            most / 2 / max(sizes.get(True, 0), 1),
        )
        draw = partial(_sample, settings, first, end, np.minimum(rates, 1))
        return pd.concat(map_batches(draw, pieces, executor), ignore_index=True)

    folds, listed = [], []
    starts = _test_starts(tally["day"].to_numpy(), settings.ml.test_from)
    for first, end in zip(starts, [*starts[1:], math.inf], strict=False):
        earlier = tally[tally["day"] < first - gap]
        n_outage_days = _outage_days(earlier)
        row: dict[str, Any] = {"test_from": _midnight(first), "trained_to": _midnight(first - gap)}
        row |= {"n_rows": earlier["n"].sum(), "n_outage_days": n_outage_days}
        has_calm = earlier["n"].sum() - earlier["outages"].sum() >= settings.ml.min_outage_days
        if n_outage_days >= settings.ml.min_outage_days and has_calm:
            rows = sample(-math.inf, first - gap, settings.ml.max_training_rows)
            models = training.fit(rows, settings.ml, gap, deadline)
            folds.append(Fold(first, end, models, *_rates(earlier)))
            row |= {"tree_depth": models.depth, "depths_tried": models.depths_tried}
        listed.append(row)
    workspace.save(tables.MODEL_FOLDS, pd.DataFrame(listed, columns=tables.MODEL_FOLDS.names))

    predict = partial(_predict, settings, folds)
    workspace.save(
        tables.MODEL_PREDICTIONS, map_batches(predict, pieces if folds else [], executor)
    )
    scored = [
        c.name for c in tables.MODEL_PREDICTIONS.columns if c.type in ("float", "bool", "utc")
    ]
    predictions = workspace.table("model_predictions", scored)
    workspace.save(tables.MODEL_SCORES, metrics.scores(predictions, settings))
    workspace.save(
        tables.MODEL_CALIBRATION, metrics.calibration(predictions, settings.outage_threshold)
    )
    workspace.save(tables.MODEL_SWEEP, metrics.sweep(predictions))
    lost = pd.DataFrame(columns=tables.MODEL_IMPORTANCE.names)
    for fold in reversed(folds):
        tested = tally[tally["day"].between(fold.first, fold.end - 1)]
        if _outage_days(tested) >= settings.ml.min_outage_days:
            lost = metrics.importance(fold.models, sample(fold.first, fold.end, IMPORTANCE_ROWS))
            break
    workspace.save(tables.MODEL_IMPORTANCE, lost)


def _test_starts(days: np.ndarray, test_from: dt.date | None) -> list[int]:
    """Count from the record's start, so that later data never move an earlier split."""
    days = np.unique(days)
    if test_from:
        first = (test_from - dt.date(1970, 1, 1)).days
        return [first] if (days >= first).any() else []
    places = FIRST_TRAINING_DAYS * 2 ** np.arange(12)
    return [int(day) for day in days[places[places < len(days)]]]


def _midnight(day: int) -> pd.Timestamp:
    return pd.Timestamp(day, unit="D", tz="UTC")


def _outage_days(tally: pd.DataFrame) -> int:
    return int(tally["day"][tally["outages"] > 0].nunique())


def _rates(tally: pd.DataFrame) -> tuple[pd.Series, pd.Series, float]:
    overall = tally["outages"].sum() / tally["n"].sum()

    def by(key: str, prior: int) -> pd.Series:
        sums = tally.groupby(key)[["outages", "n"]].sum()
        return (sums["outages"] + prior * overall) / (sums["n"] + prior)

    return by("fips", PRIOR_ROWS), by("persists", 1), overall


def _scorable(piece: store.Piece, settings: OutageSettings) -> pd.DataFrame:
    is_scorable = pc.field("passes_qc") & pc.field("max_ratio").is_valid()
    rows = store.to_frame(piece.read(READ).filter(is_scorable & pc.field("lead_hours").is_valid()))
    return rows.assign(
        day=metrics.day_numbers(rows["valid_time"]),
        outage=rows["max_ratio"] >= settings.outage_threshold,
        persists=rows["persistence_ratio"] >= settings.outage_threshold,
        is_elevated=rows["max_ratio"] >= min(ELEVATED_RATIO, settings.outage_threshold),
    )


def _tally(settings: OutageSettings, piece: store.Piece) -> pd.DataFrame:
    groups = _scorable(piece, settings).groupby(["fips", "day", "persists", "is_elevated"])
    return groups["outage"].agg(n="size", outages="sum").reset_index()


def _sample(
    settings: OutageSettings, first: float, end: float, rates: np.ndarray, piece: store.Piece
) -> pd.DataFrame:
    rows = _scorable(piece, settings)
    rows = rows[rows["day"].between(first, end - 1)]
    rate = rates[rows["is_elevated"].to_numpy(int)]
    # A row's lot depends on its key alone, not on the other rows or on how they are batched.
    keys = pd.util.hash_pandas_object(rows[list(tables.MODEL_PREDICTIONS.key)], index=False)
    return rows.assign(weight=1 / rate)[keys.to_numpy() / 2.0**64 <= rate]


def _predict(settings: OutageSettings, folds: Sequence[Fold], piece: store.Piece) -> Any:
    every, parts = _scorable(piece, settings), []
    for fold in folds:
        rows = every[every["day"].between(fold.first, fold.end - 1)]
        if len(rows):
            known = {
                "p_climatology": rows["fips"].map(fold.by_county),
                "p_persistence": rows["persists"].map(fold.by_state_at_publication),
            }
            rates = {name: each.astype(float).fillna(fold.overall) for name, each in known.items()}
            parts.append(rows.assign(**fold.models.predict(rows), **rates))
    if not parts:
        return tables.MODEL_PREDICTIONS.schema.empty_table()
    rows = pd.concat(parts)
    is_outage = rows["predicted_ratio"] >= settings.outage_threshold
    is_severe = is_outage & (rows["predicted_ratio"] >= SEVERE_RATIO)
    rows["predicted_tier"] = np.select([is_severe, is_outage], ["SEVERE", "OUTAGE"], "NORMAL")
    rows["may_be_onset"] = rows["previous_ratio"] < settings.outage_threshold
    return rows[tables.MODEL_PREDICTIONS.names]
