"""The study in a workspace: what it stores, and what a rerun notices."""

import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pandas as pd
import pytest

from aqlib import Workspace, instruments, qc
from aqlib.instruments import findings, parts, plots, profiles, sample

RAW = "data/raw/instruments/"


def test_tables_and_files_hold_what_load_gives(workspace, write, day_of):
    paths = [write(day_of[name], RAW + name) for name in ("AE33", "SMPS")]
    space = Workspace(workspace)
    instruments.process(space)
    for path in paths:
        name, result = path.name.lower(), instruments.load(path, mean_freq="1h")
        stored = space.table(f"instrument_{name}_output").set_index("time").drop(columns="serial")
        pd.testing.assert_frame_equal(stored, result.data, check_freq=False)
        joined = space.sql(
            f"select QC_Flag from instrument_{name}_raw join instrument_{name}_qc "
            "using (source_file, source_line) order by source_line"
        )
        assert joined["QC_Flag"].tolist() == result.qc["QC_Flag"].tolist()
    folder = workspace / "data/instruments/smps_outputs"
    assert sorted(path.name for path in folder.iterdir()) == [
        *("output_smps.csv", "output_smps_dNdlogDp.csv", "output_smps_dSdlogDp.csv"),
        *("output_smps_dVdlogDp.csv", "report.json", "smps.log"),
    ]
    assert json.loads((folder / "report.json").read_bytes())["rates"][0]["expected"] == 240
    assert sorted((workspace / RAW).iterdir()) == paths


def test_a_rerun_sees_new_files_and_limits_and_parses_only_what_is_new(
    workspace, write, ae33, monkeypatch
):
    write(ae33([100] * 60), RAW + "a.dat")
    instruments.process(Workspace(workspace))
    write(ae33([900] * 60, start="2025-03-05 01:00"), RAW + "b.dat")
    write(
        "instruments:\n  timezone: UTC+08:00\n  by_instrument:\n    AE33:\n      rules:\n"
        "        Invalid BC: {high: 500, severity: reject}\n        Invalid AAE: {severity: off}\n"
        "        Flow: {column: Flow1, low: 8, severity: warn}\n",
        "config.yaml",
    )
    parsed, read = [], parts.read_files
    monkeypatch.setattr(parts, "read_files", lambda s, o: parsed.extend(s) or read(s, o))
    space = Workspace(workspace)
    summary = instruments.process(space).summary.set_index("rule")["rows"]
    assert [source.name for source in parsed] == ["b.dat"]
    assert summary[["Invalid BC", "Flow"]].tolist() == [60, 120]
    assert "Invalid AAE" not in summary
    output = space.table("instrument_ae33_output")
    assert output["n"].tolist() == [60, 0]
    assert output["time_utc"].iloc[0] == pd.Timestamp("2025-03-04 16:00Z")
    mine = qc.Rule("Mine", lambda table: table["Timebase"] == 60)
    assert instruments.process(space, {"ae33": [mine]}).overview["rows_kept"].tolist() == [0]


def test_other_processes_can_do_the_reading(write, ae33):
    path = write(ae33([100, 300]))
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert instruments.load(path, executor=executor).data["eBC"].tolist() == [100, 300]


def test_a_page_can_be_made_when_qc_leaves_nothing(workspace, write, ae33, smps):
    write(ae33([100], status=3), RAW + "a")
    write(smps(["2025/03/20 10:00:00"], errors="=Sheath flow error"), RAW + "b")
    space = Workspace(workspace)
    quality = instruments.process(space)
    assert findings.headline(quality.overview).startswith("0 of 2 instruments")
    assert len(findings.warnings(quality.summary, quality.files)) == 2
    assert len(plots.before_and_after(quality.hourly, quality.overview).axes) == 2
    assert plots.uptime(quality.hourly).images[0].get_array().shape[0] == 2
    stored = profiles.stored_profiles(space)
    assert profiles.headline(profiles.highlights(stored), "1h")[0].startswith("No result")
    assert plots.size_heat_map(stored[1].distribution, "nm") is None
    assert plots.absorption_spectra(profiles.absorption_spectra(stored)) is None
    assert plots.daily_cycles(profiles.daily_cycles(quality.hourly, quality.overview)) is None


@pytest.mark.parametrize(("seed", "is_same"), [(0, True), (1, False)])
def test_the_sample_follows_its_seed(tmp_path, day_of, seed, is_same):
    (path,) = sample.write_instrument(tmp_path, "AE33", 1, seed, gaps=False)
    assert (path.read_bytes() == day_of["AE33"]) == is_same


def test_a_heat_map_of_campaigns_far_apart_shows_the_longest():
    times = pd.to_datetime(["2020-01-01 00:00", "2024-05-01 00:00", "2024-05-01 01:00"])
    ax = plots.size_heat_map(pd.DataFrame({10.0: [1, 2, 3], 20.0: [4, 5, 6]}, times), "nm", "A")
    assert ax.get_title("left") == "A (the longest of 2 stretches)"
    assert ax.collections[0].get_array().shape == (2, 2)
