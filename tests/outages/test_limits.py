"""Past a limit, the refusal is quick and clear. Children are ended at 1 GB or 20 CPU-seconds."""

import re

import pandas as pd
import pytest

from aqlib import InputError, Workspace, geo

HEADER = "fips_code,customers_out,run_start_time"
FORECAST = "init_time,hours,lat,lon,u10,v10\n{},24,32.5,-86.25,3,4\n"
NATION = "".join(f"{fips},5,2022-06-01 00:15\n" for fips in geo.counties()["fips"])
FILES = {
    "outages/9999": (f"{HEADER}\n1051,5,9999-01-01 00:00\n", "line 2.*outside the years"),
    "outages/0001": (f"{HEADER}\n1051,5,0001-01-01 00:00\n", "line 2.*outside the years"),
    "outages/stray": (f"{HEADER}\n{NATION}1051,5,2002-06-01 00:30\n", "2002-06-01.*7,304 days"),
    "outages/line": (f"{HEADER}\n1051,5,{'9' * 20_000_000}", "line is longer"),
    "outages/columns": (HEADER + ",x" * 60_000 + "\n1051,5,2022-06-01\n", "50,000 columns"),
    "forecasts/9999": (FORECAST.format("9999-01-01"), "line 2.*outside the years"),
    "forecasts/1900": (FORECAST.format("1900-01-01"), "run at 1900.*before 1990"),
    "forecasts/line": (FORECAST.format("9" * 20_000_000), "line is longer"),
}


def test_files_past_a_limit_are_refused(tmp_path, capped):
    homes = {name: tmp_path / name.replace("/", "_") for name in FILES}
    for name, home in homes.items():
        (home / "data/raw" / name).parent.mkdir(parents=True)
        (home / "data/raw" / name).write_text(FILES[name][0])
        (home / "config.yaml").write_text("outages: {county_fips: 1051}" * ("forecasts" in name))
    code = """
from pathlib import Path
if Path(path).is_file():
    outages.read(path)
else:
    is_outages = Path(path).name.startswith("outages")
    (outages.ingest if is_outages else outages.extract)(aqlib.Workspace(path))
"""
    direct = [name for name in FILES if name.startswith("outages")]
    messages = capped(code, *homes.values(), *(homes[name] / "data/raw" / name for name in direct))
    for name, message in zip([*FILES, *direct], messages, strict=True):
        assert re.search(FILES[name][1], message), (name, message)


def test_a_dataframe_with_a_wild_year_is_refused(capped):
    code = """
import numpy as np, pandas as pd
times = np.array(["2024-05-06", path], "datetime64[s]")
outages.blocks(pd.DataFrame({"fips": "01051", "time": times, "customers_out": 5}))
"""
    for message in capped(code, "9999-01-01", "0001-01-01"):
        assert "before 1990 or over a year from now" in message


def test_a_notebook_names_the_wild_stamp(workspace, run_all):
    (workspace / "data/raw/outages").mkdir(parents=True)
    (workspace / "data/raw/outages/a.csv").write_text(FILES["outages/9999"][0])
    done = run_all(workspace, "--only", "outages/10")
    output = done.stdout + done.stderr
    assert done.returncode and "a.csv, line 2" in output and "Traceback" not in output


@pytest.mark.parametrize("setting", ["outages.end_date", "outages.start_date", "grain.as_of"])
def test_a_date_setting_has_bounds(workspace, setting):
    with pytest.raises(InputError, match=rf"(?s){setting}.*2100"):
        Workspace(workspace, {setting: "9999-12-31"})


def test_a_wide_window_adds_at_most_a_year_to_the_plan(workspace, build, cell, write_cells):
    write_cells(workspace, [cell("2024-05-06", 24, u=4)])
    window = {"start_date": "1900-01-01", "end_date": "2100-01-01"}
    days = build(workspace, "plan", county_fips="01051", **window).table("daily_plan")["day"]
    assert [days.min(), days.max()] == [pd.Timestamp("2023-05-06"), pd.Timestamp("2025-05-07")]
