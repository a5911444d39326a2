"""The study as `run_all.py` runs it, with half of its inputs, and its pages' empty states."""

import json
import pickle
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
import shapely

import aqlib
from aqlib import outages
from aqlib.outages.findings.history import HistoryFindings
from aqlib.outages.findings.skill import SkillFindings

HOSTILE = "=<img src=x onerror=alert(1)> $x^$"


def pages(home):
    return {
        path.stem: path.read_text(encoding="utf-8") for path in home.glob("reports/*/outages*.html")
    }


def test_outage_files_alone(workspace, run_all, series, write_readings):
    path = write_readings(workspace, series([0, 900, 0]), series([7], "01101", total=None))
    (path.parent / "a&b.txt").write_text("Call the depot")
    run = run_all(workspace, "--only", "outages")
    assert run.returncode == 0, run.stdout + run.stderr
    (page,) = pages(workspace).values()
    assert "1 outage event in Elmore AL" in page
    assert "no SAIDI: Montgomery AL" in page and "not read: a&amp;b.txt" in page


def test_a_year_without_a_file_is_named_and_gets_no_saidi(workspace, build, series, write_readings):
    write_readings(workspace, *(series([3] * 200, start=f"{year}-01-01") for year in (2021, 2023)))
    found = HistoryFindings(build(workspace, "ingest"))
    assert found.answer()[0].endswith("1 January 2021 to 3 January 2023, with no data for 2022.")
    assert sorted(found.years["year"]) == [2021, 2023]


def test_forecasts_alone_and_a_hostile_county_name(workspace, run_all, cell, write_cells):
    geometry = shapely.box(-86.4, 32.4, -86.1, 32.6).__geo_interface__
    features = [{"properties": {"GEOID": "01051", "NAME": HOSTILE}, "geometry": geometry}]
    (workspace / "area.json").write_text(json.dumps({"features": features}))
    write_cells(workspace, [cell("2024-05-06", hours, u=hours) for hours in (24, 36)])
    run = run_all(workspace, "--only", "outages", "--set", "outages.counties_file=area.json")
    assert run.returncode == 0, run.stdout + run.stderr
    found = pages(workspace)
    board = found["outages_20_board"]
    assert "1 MEDIUM" in board and "&lt;img src=x" in board and "<img src=x" not in board
    assert "Skill cannot be judged" in found["outages_30_skill"]
    assert "No model was trained" in found["outages_40_models"]
    assert "\"'=<img" in (workspace / "data/csv/crew_board.csv").read_text(encoding="utf-8")


def test_a_whole_states_board_prints_on_one_page(workspace, run_all, cell, write_cells):
    from playwright.sync_api import sync_playwright

    write_cells(workspace, [cell("2024-05-06", hours, u=hours) for hours in (24, 36)])
    run = run_all(workspace, "--only", "outages/20", "--set", "outages.county_fips=01")
    assert run.returncode == 0, run.stdout + run.stderr
    (board,) = workspace.glob("reports/*/outages_20_board.html")
    assert "of 67 rows" in board.read_text(encoding="utf-8")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(board.as_uri())
        for paper in ("Letter", "A4"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1


def test_no_customer_counts_is_not_no_events(workspace, build, series, write_readings):
    write_readings(workspace, series([0, 900, 0], total=None))
    assert "cannot be counted" in HistoryFindings(build(workspace, "ingest")).answer()[0]
    ws = build(workspace, "ingest", event_outage_threshold=0, event_min_customers=200)
    assert HistoryFindings(ws).answer()[0].startswith("1 outage event")


def test_a_short_record_with_one_run_a_day_says_so(
    workspace, build, series, write_readings, cell, write_cells
):
    write_readings(workspace, series([0] * 100 + [900] + [0] * 283))
    days = ("2024-05-05", "2024-05-06", "2024-05-07")
    write_cells(workspace, [cell(day, hours, u=hours) for day in days for hours in (24, 30, 48)])
    found = SkillFindings(build(workspace, "evaluate"))
    assert "too few outages" in found.answer()[0] and "(in-sample)" in found.answer()[0]
    assert "differences between times of day" in " ".join(found.warnings())


class Pickling(ThreadPoolExecutor):
    """Sends work and results as bytes, as a cluster does."""

    def submit(self, function, *arguments):
        function, arguments = pickle.loads(pickle.dumps((function, arguments)))
        return super().submit(lambda: pickle.loads(pickle.dumps(function(*arguments))))


def test_small_batches_on_an_executor_give_the_same_tables(sample, workspace, monkeypatch):
    monkeypatch.setattr("aqlib.outages.batches.FORECASTS_PER_BATCH", 20_000)
    monkeypatch.setattr("aqlib.outages.forecasts.extract.CELL_ROWS_PER_BATCH", 120_000)
    shutil.copytree(sample.raw("."), workspace / "data/raw")
    ws = aqlib.Workspace(workspace)
    with Pickling(2) as ws.executor:
        for name in ("ingest", "extract", "plan", "evaluate", "train_models"):
            getattr(outages, name)(ws)
    assert len(ws.pieces("outage_weather_blocks")) == len(ws.pieces("forecast_features")) == 2
    for name in set(sample.tables()["table"]) - {"forecast_features"}:
        pd.testing.assert_frame_equal(ws.table(name), sample.table(name), obj=name)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("lead_hours", "24,25", "multiple of 6"),
        ("county_fips", "051", "five digits"),
        ("time_zone", "Central", "America/Chicago"),
    ],
)
def test_wrong_settings_are_explained(workspace, name, value, message):
    with pytest.raises(aqlib.InputError, match=message):
        aqlib.Workspace(workspace, {f"outages.{name}": value})
