import gzip
import json
import math
import os
import time
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from aqlib import InputError, outages
from aqlib.outages.findings.board import BoardFindings
from aqlib.outages.forecasts import isolated
from tests.saving import resaved

INIT = "2024-05-06"
ELMORE = {"county_fips": "01051"}


def nested(rows, geography=shapely.to_wkb):
    cells = {}
    for row in rows:
        step = {name: row[name] for name in row if name not in ("init_time", "lat", "lon")}
        step |= {"time": row["init_time"] + pd.Timedelta(hours=row["hours"]), "2m_temperature": 290}
        cells.setdefault((row["init_time"], row["lon"], row["lat"]), []).append(step)
    return [
        {"init_time": init, "geography": geography(shapely.Point(place)), "forecast": steps}
        for (init, *place), steps in cells.items()
    ]


def test_every_layout_reads_alike(tmp_path, cell):
    rows = [
        cell(INIT, h, u=3, v=h, lon=lon, rain=0.0021) for lon in (-86.25, -86) for h in (24, 30)
    ]
    flat = pd.DataFrame(rows)
    flat.to_parquet(tmp_path / "flat")
    pq.write_table(pa.Table.from_pylist(nested(rows)), tmp_path / "wkb")
    pq.write_table(pa.Table.from_pylist(nested(rows, shapely.to_wkt)), tmp_path / "wkt")
    (tmp_path / "gzip").write_bytes(gzip.compress((tmp_path / "wkb").read_bytes()))
    respelled = flat.assign(lon=flat["lon"] + 360, init_time="2024-05-05 19:00:00-05:00")
    respelled.rename(columns=lambda name: f"_{name.upper()}").to_parquet(tmp_path / "respelled")
    flat.to_csv(tmp_path / "csv", index=False, sep=";", decimal=",", date_format="%F %T UTC")
    expected = outages.read_forecasts(tmp_path / "flat")
    expected.to_parquet(tmp_path / "ours")
    assert expected.iloc[1][["lead_hours", "v10", "t700_c", "precip_mm"]].tolist() == [
        30,
        30,
        5,
        2.1,
    ]
    assert expected["valid_time"][1] == pd.Timestamp("2024-05-07 06:00Z")
    for path in tmp_path.iterdir():
        pd.testing.assert_frame_equal(outages.read_forecasts(path), expected, obj=path.name)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"700_temperature": 4.0}, "t700_c comes to -269.15.*kelvin and metres"),
        ({"total_precipitation_6hr": 12.0}, "precip_mm comes to 12000"),
        ({"time": pd.Timestamp("2024-05-09", tz="UTC")}, "not its init_time plus its lead"),
        ({"init_time": "2024-05-05 19:00"}, "local time"),
        ({"lat": 132.0}, "not a latitude"),
        ({"hours": None}, "lead is missing"),
    ],
)
def test_a_wrong_export_is_refused(tmp_path, cell, write_cells, change, message):
    with pytest.raises(InputError, match=f"export.parquet: .*{message}"):
        outages.read_forecasts(write_cells(tmp_path, [cell(INIT, 24) | change]))


def test_a_retyped_table_keeps_its_model_and_members(tmp_path, cell):
    rows = pd.DataFrame([cell(INIT, 24, source="Gen", member=n) for n in (0.0, 1.0, 2.0)])
    rows.loc[0, "source"] = "GEN."
    rows.to_csv(tmp_path / "a.csv", index=False)
    found = outages.read_forecasts(tmp_path)[["source", "member"]]
    assert found.to_numpy().tolist() == [["Gen", "0"], ["Gen", "1"], ["Gen", "2"]]
    rows.assign(lat=[32.5, None, 32.5]).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match=r"a\.csv, line 3: a place is missing"):
        outages.read_forecasts(tmp_path)


def test_an_export_as_spreadsheets_save_it(tmp_path, cell):
    rows = pd.DataFrame([cell("2024-05-13 06:00", h, u=3.125, rain=1.2e-5) for h in (24, 30)])
    text = rows.to_csv(index=False, date_format="%Y-%m-%d %H:%M", float_format="%.6f")
    for way, path in resaved(text, "export.csv", tmp_path):
        found = outages.read_forecasts(path)
        assert found["valid_time"].dt.strftime("%F %H").tolist() == [
            "2024-05-14 06",
            "2024-05-14 12",
        ]
        values = found.loc[0, ["lon", "u10", "t700_c", "precip_mm"]].tolist()
        assert values == pytest.approx([-86.25, 3.125, 5, 0.012]), way


def test_members_without_their_column_are_refused(workspace, build, cell, write_cells):
    write_cells(workspace, [cell(INIT, 24, u=4), cell(INIT, 24, u=19)])
    with pytest.raises(InputError, match=r"different winds.*needs a member column"):
        build(workspace, "extract", **ELMORE)


def test_speeds_are_taken_per_member(workspace, build, cell, write_cells):
    (row,) = nested([cell(INIT, 24)])
    step = row["forecast"][0]
    wind = "10m_u_component_of_wind"
    members = [
        {name: step[name] for name in step if name[0].isdigit()} | {"ensemble_member": n, wind: u}
        for n, u in enumerate([10.0, -6.0])
    ]
    write_cells(workspace, [row | {"forecast": [{"hours": 24, "ensemble": members}]}])
    features = build(workspace, "extract", **ELMORE).table("forecast_features").iloc[0]
    assert (features["ws10"], features["n_members"]) == (8, 2)
    assert pd.isna(features["precip_max"])


def test_shards_and_repeats_join_into_one_run(workspace, build, cell, write_cells):
    write_cells(workspace, [cell(INIT, 24, u=4, rain=0.001)], "a.parquet")
    write_cells(
        workspace,
        [cell(INIT, 24, u=4, rain=0.001), cell(INIT, 24, 7, lat=32.75, rain=0.004)],
        "b.parquet",
    )
    features = build(workspace, "extract", **ELMORE).table("forecast_features")
    assert features[["n_cells", "ws10", "precip_mean"]].to_numpy().tolist() == [[2, 7, 2.5]]


@pytest.mark.parametrize(("both", "expected"), [(False, 4), (True, 9)])
def test_wind_at_both_edges(workspace, build, cell, write_cells, both, expected):
    write_cells(workspace, [cell(INIT, 18, u=9), cell(INIT, 24, u=4), cell("2024-05-05", 42, u=30)])
    ws = build(workspace, "extract", wind_at_both_edges=both, lead_hours=24, **ELMORE)
    assert ws.table("forecast_features")["ws10"].tolist() == [expected]


def test_one_run_cannot_agree_with_itself_and_days_are_local(workspace, build, cell, write_cells):
    write_cells(workspace, [cell(INIT, hours, u=9) for hours in (24, 30, 36, 42, 48)])
    # The blocks start at 13:00 and 19:00 on 6 May, and at 01:00, 07:00 and 13:00 on 7 May, CDT.
    ws = build(workspace, "plan", **ELMORE)
    plan = ws.table("daily_plan")
    assert plan[["tier", "wind_consistency", "n_blocks"]].to_numpy().tolist() == [
        ["MEDIUM", 1, 2],
        ["MEDIUM", 1, 3],
    ]
    found = BoardFindings(ws)
    assert found.answer()[0] == "Tuesday 7 May 2024, by county: 1 MEDIUM."
    assert found.rows().iloc[0, :4].tolist() == ["Elmore, AL", "MEDIUM*", "MEDIUM*", "NO FORECAST"]
    assert "In-sample" in " ".join(found.warnings()) and "no earlier outage" in found.trust()[0]


def test_two_models_are_never_mixed(workspace, build, cell, write_cells):
    write_cells(workspace, [cell(INIT, 24, u=4, source="Old")], "a.parquet")
    write_cells(workspace, [cell("2024-05-07", 24, u=6, source="New")], "b.parquet")
    ws = build(workspace, "plan", **ELMORE)
    assert ws.table("forecast_features")["ws10"].tolist() == [6]
    assert "Nothing was used from a.parquet" in " ".join(BoardFindings(ws).warnings())
    ws = build(workspace, "extract", forecast_source="old", **ELMORE)
    assert ws.table("forecast_features")["ws10"].tolist() == [4]


def test_the_users_shapes_replace_the_packaged_ones(workspace, build, cell, write_cells):
    geometry = shapely.box(-100.1, 39.9, -99.9, 40.1).__geo_interface__
    features = [{"properties": {"GEOID": "01051", "NAME": "Ours"}, "geometry": geometry}]
    (workspace / "area.json").write_text(json.dumps({"features": features}))
    write_cells(workspace, [cell(INIT, 24, u=4), cell(INIT, 24, u=2, lat=40, lon=-100)])
    plan = build(workspace, "plan", counties_file="area.json").table("looker_risk_map")
    assert plan[["county", "ws10_daymax"]].to_numpy().tolist() == [["Ours", 2]]


def test_the_real_gfs_file(workspace, build, reference):
    path = reference / "outages/data/forecast/gfs_2011100800_f072_2p5deg.grib2"
    cells = outages.read_forecasts(path)
    point = cells.query("lat == 32.5 and lon == -87.5").iloc[0]
    assert (len(cells), point["init_time"], point["lead_hours"]) == (
        144 * 73,
        pd.Timestamp("2011-10-08 00:00Z"),
        72,
    )
    assert point["omega700"] == pytest.approx(0.02, abs=0.005)
    (workspace / "data/raw/forecasts").mkdir(parents=True)
    (workspace / "data/raw/forecasts/gfs.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    # Hale County touches that cell alone. The values come from a separate decoding of the file.
    ws = build(workspace, "plan", county_fips="01065", lead_hours=72)
    names = ["n_cells", "ws10", "ws925", "shear", "updraft", "t700_min", "t850_mean", "precip_max"]
    expected = [1, 4.51, 14.24, 7.12, 0, 4.85, 14.05, 0.3]
    assert ws.table("forecast_features")[names].iloc[0].tolist() == pytest.approx(
        expected, abs=0.005
    )
    why = BoardFindings(build(workspace, "plan", county_fips="01065")).answer()[1]
    assert why.startswith("The files have leads of 72 hours")


@pytest.mark.parametrize("name", ["hrrr_2020121400_f12_two_apcp", "aifs_2026031012_t500_ccsds"])
def test_real_files_without_our_fields_give_no_rows(reference, name):
    assert outages.read_forecasts(reference / f"outages/data/forecast/{name}.grib2").empty


def test_bytes_that_abort_eccodes_are_refused(tmp_path, reference):
    from aqlib.outages.forecasts import grib

    with (reference / "outages/data/forecast/gfs_2011100800_f072_2p5deg.grib2").open("rb") as file:
        message = bytearray(next(filter(grib.contents, grib.messages(file))))
    message[178] = 200  # Octet 36 of section 5: the groups' least width in bits.
    (tmp_path / "file").write_bytes(message)
    with pytest.raises(InputError, match=r"file: .*message"):
        outages.read_forecasts(tmp_path)


@pytest.mark.parametrize("padding", [b"", b"G", bytes(14), bytes(4000)])
def test_padding_between_grib_messages_is_passed_over(tmp_path, gfs, padding):
    (tmp_path / "file").write_bytes(padding.join([gfs(INIT, 24)[0], gfs(INIT, 30)[0], b""]))
    assert outages.read_forecasts(tmp_path)["lead_hours"].value_counts().tolist() == [35, 35]


def test_a_crash_or_a_hang_ends_only_the_helper(monkeypatch):
    with pytest.raises(isolated.Crash):
        isolated.call(os._exit, 1)
    assert isolated.call(os.getpid) == isolated.call(os.getpid) != os.getpid()
    monkeypatch.setattr(isolated, "SECONDS_PER_CALL", 0.01)
    with pytest.raises(isolated.Crash):
        isolated.call(time.sleep, 60)


def test_grib_takes_the_six_hour_bucket(tmp_path, gfs):
    body, _ = gfs(INIT, 24)
    (tmp_path / "f024").write_bytes(body)
    point = outages.read_forecasts(tmp_path).iloc[0]
    assert (math.hypot(point["u10"], point["v10"]), point["precip_mm"]) == (5, 3)
    assert (point["source"], point["lon"], point["t700_c"]) == (
        "GFS 0.25°",
        -87,
        pytest.approx(5, abs=1e-3),
    )


@pytest.mark.parametrize("kind", ["grib", "parquet", "text"])
@given(st.floats(0, 1), st.floats(0, 1), st.binary(min_size=1, max_size=2))
def test_a_cut_or_damaged_file_gives_rows_or_an_input_error(
    tmp_path_factory, gfs, cell, kind, cut, at, junk
):
    path = tmp_path_factory.mktemp("cut") / "file"
    pq.write_table(pa.Table.from_pylist(nested([cell(INIT, 24), cell(INIT, 30)])), path)
    if kind == "text":
        pd.DataFrame([cell(INIT, 24), cell(INIT, 30)]).to_csv(path, index=False)
    data = bytearray(gfs(INIT, 24)[0] if kind == "grib" else path.read_bytes())
    data[int(at * len(data)) : int(at * len(data)) + len(junk)] = junk
    path.write_bytes(data[: int(2 * cut * len(data))])
    try:
        with warnings.catch_warnings(action="ignore"):
            cells = outages.read_forecasts(path)
    except InputError as error:
        assert str(error).startswith("file")
    else:
        assert not (np.abs(cells[["u10", "lat"]]) > 200).any(axis=None)
