"""The notebook, on a workspace of synthetic files."""

import numpy as np
import pandas as pd
import pytest

import aqlib
from aqlib import air

CONFIG = """
naaqs:
  what_if_requested: true
  exclusions:
    - {aqsid: 060010001, start: 2023-07-01, parameter_code: 44201}
"""


@pytest.fixture(scope="module")
def ran(make, run_all, tmp_path_factory):
    folder = tmp_path_factory.mktemp("naaqs")
    raw = folder / "data" / "raw" / "air"
    raw.mkdir(parents=True)
    (folder / "config.yaml").write_text(CONFIG)
    ozone = make.span("44201", value=0.068, qualifiers="", site_name="<b>Hill</b>")
    make.put(ozone, "2021-12-31 22:00", "2022-01-01 05:00", 0.1)
    for day, value in enumerate([0.095, 0.09, 0.09, 0.09, 0.08], 1):
        make.put(ozone, f"2023-07-0{day} 10:00", f"2023-07-0{day} 17:00", value)
    ozone.loc[ozone["value"] == 0.09, "qualifiers"] = "RT"
    ozone.to_csv(raw / "ozone.csv", index=False)
    co = make.span("42101", "2021-12-25", "2022-01-05", 1)
    make.put(co, "2021-12-31 20:00", "2022-01-01 03:00", 7).to_csv(raw / "co.csv", index=False)
    make.samples("88101", value=8, every=3).to_csv(raw / "pm25.csv", index=False)
    (raw / "monitors.csv").write_text(
        "aqsid,parameter_code,poc,every_n_days\n060010001,88101,1,1\n"
    )
    result = run_all(folder, "--only", "air/10,air/30")
    assert result.returncode == 0, result.stdout + result.stderr
    return folder


def test_yearly_pieces_give_what_the_whole_record_does(ran):
    raw, workspace = ran / "data" / "raw" / "air", aqlib.Workspace(ran)
    listed = pd.DataFrame([{"aqsid": "060010001", "start": "2023-07-01", "parameter_code": 44201}])
    whole = air.assess(air.read(raw), air.read_monitors(raw), listed)
    for name, table in (
        ("naaqs_annual", whole.annual),
        ("naaqs_design_values", whole.design_values),
    ):
        pd.testing.assert_frame_equal(workspace.table(name), table, check_dtype=False)
    assert workspace.table("naaqs_annual", metric="co_8hr_max", year=2022)["value"].item() == 7
    days = workspace.table("naaqs_exceedance_days", standard="ozone_8hr_2015")
    assert (days["date_local"][0], days["value"][0]) == (np.datetime64("2021-12-31"), 0.1)


def test_events_are_shown_side_by_side(ran):
    table = aqlib.Workspace(ran).table("naaqs_event_effects", standard="ozone_8hr_2015", year=2023)
    # 0.068 twice, with 0.090, 0.080 or 0.068.
    assert table[["value_all_data", "value", "value_what_if"]].values.tolist() == [
        [0.075, 0.072, 0.068]
    ]


def test_the_page_opens_with_the_verdicts_and_keeps_names_as_text(ran):
    (page,) = ran.glob("reports/*/*naaqs.html")
    html = page.read_text(encoding="utf-8")
    assert "violated at &lt;b&gt;Hill&lt;/b&gt; 060010001 (0.072 ppm)" in html
    assert "PM2.5 24-hour, 2021–2023, level 35 µg/m³: 1 cannot be judged, for gaps" in html
    assert "truncated to 0.072 ppm" in html and "<b>Hill" not in html
