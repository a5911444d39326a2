"""Skill is found where it was planted and nowhere else, and the future never reaches the past."""

import shutil

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import brier_score_loss

from aqlib.outages.findings.models import ModelFindings
from aqlib.outages.findings.skill import SkillFindings
from aqlib.outages.sample import write_sample
from aqlib.outages.scoring import bootstrap

POOLED = {"target": "all blocks", "flag": "weather", "scope": "all leads"}
CHANGED_FROM = pd.Timestamp("2024-02-27", tz="UTC")


def test_a_planted_effect_is_found(sample):
    skill = sample.table("forecast_skill", **POOLED).iloc[0]
    assert skill["skill_low"] > 0 and skill["gain_over_persistence_low"] > 0
    assert not skill["is_in_sample"]
    pod = sample.table("forecast_skill", **POOLED | {"scope": "lead"})["pod"]
    assert pod.iloc[0] > pod.iloc[-1]
    strongest = sample.table("model_importance").nlargest(1, "pr_auc_lost")["feature"].item()
    assert strongest.startswith(("ws", "precip", "shear"))
    assert SkillFindings(sample).answer()[0].startswith("The weather flag beats chance")


@pytest.mark.parametrize("is_planted", [True, False])
def test_over_a_year_the_models_find_an_effect_only_if_planted(
    workspace, build, series, write_readings, cell, write_cells, is_planted
):
    # The sample has 60 test days, too few for an interval to tell. These 400 days leave 340.
    random, runs = np.random.default_rng(3), pd.date_range("2023-01-01", periods=1600, freq="6h")
    forecast, other = random.gamma(4, 1.5, (2, len(runs)))
    felt = (forecast if is_planted else other) + random.normal(0, 1.5, len(runs))
    counts = np.repeat(np.where(felt > 11, 900, 3), 24)
    write_readings(workspace, series(counts, start=runs[0] + pd.Timedelta(hours=18)))
    write_cells(workspace, [cell(run, 24, u) for run, u in zip(runs, forecast, strict=True)])
    ws = build(workspace, lead_hours=24, ml={"budget_hours": 0})
    scores = ws.table("model_scores", model=["boosted", "logistic"])
    assert len(scores) == 4 and scores["brier_skill_low"].notna().all()
    assert (scores["brier_skill_low"] > 0).tolist() == [is_planted] * 4
    assert ModelFindings(ws).answer()[0].startswith("Boosted trees beat") == is_planted


def test_outages_independent_of_the_weather_show_no_skill(workspace, build):
    write_sample(workspace / "data/raw", has_effect=False)
    ws = build(workspace)
    skill = ws.table("forecast_skill", **POOLED).iloc[0]
    assert skill["skill_low"] < 0 < skill["skill_high"]
    assert (ws.table("model_scores", model=["boosted", "logistic"])["brier_skill_low"] < 0).all()
    assert "no skill beyond chance" in SkillFindings(ws).answer()[0]
    assert "do not clearly beat" in ModelFindings(ws).answer()[0]


def test_later_data_change_nothing_earlier(sample, workspace, build):
    raw = shutil.copytree(sample.raw("."), workspace / "data/raw")
    for path in sorted(raw.glob("forecasts/*"))[1:]:
        rows = (
            pq.read_table(path)
            .filter(pc.field("init_time") < pd.Timestamp("2024-03-20", tz="UTC"))
            .to_pandas()
        )
        rows.loc[rows["time"] > CHANGED_FROM, "10m_u_component_of_wind"] *= 3
        rows.to_parquet(path)
    path = next(raw.glob("outages/*2024.csv"))
    rows = pd.read_csv(path).query("run_start_time < '2024-03-20'")
    rows.loc[rows["run_start_time"] >= "2024-02-27", "customers_out"] += 4000
    rows.to_csv(path, index=False)
    changed = build(workspace)
    earlier = {
        "weather_thresholds": {"applies_from": slice(None, CHANGED_FROM)},
        "daily_plan": {"day": slice(None, "2024-02-26")},
        "model_predictions": {"valid_time": slice(None, CHANGED_FROM)},
    }
    for name, before in earlier.items():
        assert len(sample.table(name, **before)) and not changed.table(name).equals(
            sample.table(name)
        )
        pd.testing.assert_frame_equal(
            changed.table(name, **before), sample.table(name, **before), check_exact=True
        )


def test_models_are_tested_after_a_gap_and_scored_as_scikit_learn_does(sample):
    fold, predictions = sample.table("model_folds").iloc[0], sample.table("model_predictions")
    first_run = (predictions["valid_time"] - pd.to_timedelta(predictions["lead_hours"], "h")).min()
    assert fold["trained_to"] <= first_run
    onsets = predictions[predictions["may_be_onset"]]
    brier = [
        brier_score_loss(onsets["max_ratio"] >= 0.05, onsets[p])
        for p in ("p_boosted", "p_climatology")
    ]
    score = sample.table("model_scores", target="onsets", model="boosted").iloc[0]
    assert score["brier_skill"] == pytest.approx(1 - brier[0] / brier[1])
    sweep = sample.table("model_threshold_sweep", threshold=0.03).iloc[0]
    assert sweep["fp"] == len(predictions.query("predicted_ratio >= 0.03 and max_ratio < 0.03"))


@pytest.fixture
def copied(sample, workspace):
    from aqlib import Workspace, outages

    shutil.copytree(sample.location.store, workspace / "data/parquet")

    def train(**settings):
        ws = Workspace(workspace, {f"outages.{name}": value for name, value in settings.items()})
        outages.train_models(ws)
        return ws

    return train


def test_too_few_outages_give_a_statement_not_a_model(copied):
    ws = copied(outage_threshold=0.6)
    assert ModelFindings(ws).answer()[0] == "No model was trained: there are too few outages."
    assert ws.table("model_predictions").empty and ws.table("model_scores").empty


def test_sampled_training_keeps_probabilities_at_the_base_rate(copied):
    ws = copied(**{"ml.max_training_rows": 2000, "ml.budget_hours": 0})
    assert ws.table("model_folds")["depths_tried"].tolist() == [0]
    means = ws.table("model_predictions").mean(numeric_only=True)
    assert means[["p_boosted", "p_logistic"]].tolist() == pytest.approx(
        [means["p_climatology"]] * 2, rel=0.35
    )


def test_intervals_cover_the_truth_when_days_come_in_spells():
    random, weights, covered = np.random.default_rng(1), bootstrap.day_weights(200, 5), 0
    for _ in range(200):
        daily = np.repeat(random.normal(size=100), 2)[:, None]
        low, high = bootstrap.interval(bootstrap.resampled_sums(weights, daily)[0], 40)
        covered += low < 0 < high
    # Resampling single days would cover about 83%.
    assert (weights.sum(axis=1) == 200).all() and 180 <= covered < 200


def test_the_sample_is_the_same_each_time(sample, tmp_path):
    write_sample(tmp_path)
    files = sorted(path.relative_to(tmp_path) for path in tmp_path.glob("*/*"))
    assert len(files) == 7
    assert all(
        (tmp_path / name).read_bytes() == (sample.raw(".") / name).read_bytes() for name in files
    )
