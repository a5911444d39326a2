"""Past a limit, the refusal is quick and clear. Children are ended at 1 GB or 20 CPU-seconds."""

import json
import re

from aqlib.grain.sample import HEADER, UNITS

ROW = "1,wheat,12,1,{},,good\n"
FILES = {
    "9999.csv": (HEADER + ROW.format("9999-01-01"), "line 2: unusable reading date"),
    "0001.csv": (HEADER + ROW.format("0001-01-01"), "line 2: unusable reading date"),
    "2099.csv": (HEADER + ROW.format("2099-01-01"), "line 2: reading date over a year from now"),
    "line.csv": (HEADER + ROW.format("9" * 20_000_000), "line is longer"),
    "columns.csv": (HEADER[:-1] + ",x" * 60_000 + "\n" + ROW.format("2025-01-01"), "50,000 col"),
    "weather.json": (
        json.dumps(
            {"latitude": 53.2, "longitude": 63.6, "utc_offset_seconds": 18000, "daily_units": UNITS}
            | {"daily": {"time": ["2025-01-01", "9999-01-01"], "temperature_2m_mean": [1, 2]}}
        ),
        "weather.json.*9999",
    ),
}


def test_files_past_a_limit_are_refused(tmp_path, capped):
    for name, (text, _) in FILES.items():
        (tmp_path / name).write_text(text)
    code = "(grain.read if path.endswith('csv') else grain.read_weather)(path)"
    messages = capped(code, *(tmp_path / name for name in FILES))
    for (name, (_, expected)), message in zip(FILES.items(), messages, strict=True):
        assert re.search(expected, message), (name, message)


def test_dataframes_with_a_wild_year_are_refused(capped):
    code = """
import numpy as np, pandas as pd
function, table, year = path.split()
days = {name: np.array(["2025-01-01", year if name == table else "2025-01-02"], "datetime64[s]")
    for name in ("storage", "weather")}
storage = pd.DataFrame({"bin_id": "A", "reading_date": days["storage"], "quality_status": "good"})
weather = pd.DataFrame({"date": days["weather"], "temperature_2m_mean": 1.0})
getattr(grain, function)(storage, *[weather][: function != "bin_days"])
"""
    calls = [
        f"{function} {table} {year}"
        for function in ("association", "bin_risk", "aeration_days", "bin_days")
        for table in ("storage", "weather")[: 1 if function == "bin_days" else 2]
        for year in ("9999", "0001")
    ]
    for call, message in zip(calls, capped(code, *calls), strict=True):
        assert "outside the years 1900 to 2100" in message, call


def test_the_notebooks_list_wild_dates_and_go_on(workspace, export, run_all):
    days = ["2025-01-01", "2025-01-02", "9999-12-31", "0001-01-01", "1900-01-01"]
    export("elevator_a.csv", *(ROW.format(day).strip() for day in days))
    assert run_all(workspace, "--only", "grain").returncode == 0
    listed = (workspace / "data/csv/storage_problems.csv").read_text()
    assert "9999-12-31" in listed and "0001-01-01" in listed
