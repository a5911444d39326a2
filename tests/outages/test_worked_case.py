"""Every step's table for one small synthetic case, worked by hand.

Elmore County has 1,000 customers and two cells; Mobile has no forecast. Runs start at 00 and 06
UTC with leads of 24 and 30 hours, so each day has forecasts for the blocks that end at 00 (24 h),
06 (30 h and 24 h) and 12 UTC (30 h). Thresholds need two days. Days are UTC.

    run      24 h block   ws10    30 h block   ws10
    4 May 00   5 May 00      2      5 May 06      4     fitted on: 2, 4, 6, 10, 10,
    4 May 06   5 May 06      6      5 May 12     10     whose 90th percentile is 10
    5 May 00   6 May 00     10      6 May 06      1
    6 May 00   7 May 00      3      7 May 06     10     10 ties with the threshold
    6 May 06   7 May 06     13      7 May 12      5     13 is 5 by 12
    7 May 00   8 May 00     11      8 May 06      2     8 May 06 has the hail flag
"""

import statistics

import pandas as pd
import pytest

RUNS = {
    "05-04 00": (2, 4),
    "05-04 06": (6, 10),
    "05-05 00": (10, 1),
    "05-06 00": (3, 10),
    "05-06 06": (13, 5),
    "05-07 00": (11, 2),
}
OUT = {
    "05-07 05:45": 50,  # The last reading of the block that ends at 06:00, and exactly 5%.
    "05-07 06:00": 20,  # The first of the next.
    "05-07 07:00": 5,  # Exactly 0.5%, and exactly 60 minutes on.
    "05-07 16:00": 100,  # Its block has no forecast, and the one before is not flagged.
    "05-06 14:00": 10,  # Neither its block nor the one before has a forecast.
}


def at(text):
    return pd.Timestamp(f"2024-{text}", tz="UTC")


def rows(table, *columns):
    return [
        tuple(None if pd.isna(x) else x for x in row) for row in table[list(columns)].to_numpy()
    ]


@pytest.fixture(scope="module")
def ws(tmp_path_factory, build, cell, write_cells, series, write_readings):
    home, cells = tmp_path_factory.mktemp("worked"), []
    for init, winds in RUNS.items():
        for hours, wind in zip((24, 30), winds, strict=True):
            # Aloft, the fitted forecasts are windier than the rest, so only ws10 sets flags.
            fields = {"u": wind, "u925": 30, "u500": 50} if init < "05-06" else {"u": wind}
            other = {}
            if wind == 13:
                fields = {"u": 5, "v": -12, "u925": 8, "v925": 15, "u500": 12, "v500": 12}
                fields |= {"omega": -0.5, "rain": 0.004}
                other = {
                    "t700": 270.15,
                    "t850": 281.15,
                    "rain": 0.001,
                }  # Cold, but not the wet one.
            if (init, hours) == ("05-07 00", 30):
                other = {"t700": 273.15, "rain": 0.002}
            cells += [
                cell(f"2024-{init}", hours, **fields),
                cell(f"2024-{init}", hours, lat=32.75, **other),
            ]
            cells.append(cell(f"2024-{init}", hours, u=40, lon=-85.25))  # Beyond the buffer.
    write_cells(home, cells)
    elmore = series([0] * 96 * 3, total=1000).set_index("time")
    for time, count in OUT.items():
        elmore.loc[at(time), "customers_out"] = count
    elmore.loc[at("05-06 18:00") : at("05-06 21:45"), "customers_out"] = None  # Leaves 8 samples.
    elmore.loc[at("05-07 18:00") : at("05-07 22:00"), "customers_out"] = None  # Leaves 7.
    write_readings(home, elmore.reset_index(), series([1] * 96 * 3, "01097", total=1000))
    return build(
        home,
        start_date="2024-05-06",
        end_date="2024-05-09",
        lead_hours=[24, 30],
        threshold_days=2,
        time_zone="UTC",
    )


def test_01_features(ws):
    features = ws.table("forecast_features")
    assert features["ws10"].tolist() == [2, 6, 4, 10, 10, 1, 3, 13, 10, 5, 11, 2]
    storm = features[features["ws10"] == 13]
    assert rows(storm, "init_time", "valid_time", "n_cells") == [
        (at("05-06 06"), at("05-07 06"), 2)
    ]
    assert rows(storm, "ws925", "shear", "updraft") == [(17, 25, 0.5)]
    assert rows(storm, "t700_min", "t700_mean", "t850_mean") == [(-3, 1, 9)]
    assert rows(storm, "precip_max", "precip_mean") == [(4, 2.5)]
    assert features["hail_flag"].tolist() == [False] * 11 + [True]


def test_02_and_03_blocks_on_the_grid(ws):
    blocks = ws.table("outage_blocks", fips="01051")
    assert blocks["valid_time"].tolist() == list(
        pd.date_range(at("05-06 06"), at("05-09 00"), freq="6h")
    )
    assert blocks["max_ratio"].tolist() == [0, 0, 0.01, 0, 0.05, 0.02, 0.1, 0, 0, 0, 0, 0]
    assert blocks["mean_ratio"][5] == pytest.approx(0.025 / 24)
    assert blocks["n_samples"].tolist() == [24, 24, 24, 8, 24, 24, 24, 7, 24, 24, 24, 24]
    assert blocks.index[~blocks["passes_qc"]].tolist() == [7]


def test_04_thresholds(ws):
    thresholds = ws.table("weather_thresholds")
    assert rows(
        thresholds, "applies_from", "fitted_to", "n_rows", "ws10_threshold", "is_in_sample"
    ) == [
        (at("05-04 00"), at("05-06 00"), 5, 10, True),
        (at("05-06 00"), at("05-06 00"), 5, 10, False),
    ]
    # Shear is 48, 46, 44, 40 and 40: the 90th percentile lies 0.6 of the way from 46 to 48.
    assert thresholds["shear_threshold"][1] == pytest.approx(47.2)


def test_05_master_join(ws):
    master = ws.table("outage_weather_blocks", fips="01051")
    assert len(master) == 13 and len(ws.table("outage_weather_blocks", fips="01097")) == 12
    forecast = master.dropna(subset="lead_hours")[1:]
    assert rows(forecast, "ws10", "wind_flag", "updraft_flag", "weather_flag", "max_ratio") == [
        (3, False, False, False, 0),
        (13, True, True, True, 0.05),
        (10, True, False, True, 0.05),
        (5, False, False, False, 0.02),
        (11, True, False, True, 0),
        (2, False, False, True, 0),
    ]
    # The 7 May 00 run is published at 06:45, just after the block with 5% out.
    assert forecast["persistence_ratio"].tolist() == [0, 0, 0, 0, 0.05, 0.05]
    assert rows(forecast, "previous_ratio") == [(0.01,), (0,), (0,), (0.05,), (0.1,), (None,)]


def test_06_events(ws):
    columns = ("start", "end", "duration_minutes", "peak_ratio", "customer_hours")
    assert rows(ws.table("outage_events"), *columns) == [
        (at("05-06 14:00"), at("05-06 14:15"), 15, 0.01, 2.5),
        (at("05-07 05:45"), at("05-07 07:15"), 90, 0.05, 18.75),
        (at("05-07 16:00"), at("05-07 16:15"), 15, 0.1, 25),
    ]


def test_07_coverage(ws):
    coverage = ws.table("event_coverage")
    columns = (
        "status",
        "dect_24h",
        "dect_30h",
        "any_flag_anylead",
        "earliest_lead_h",
        "notice_hours",
    )
    # From 6 May 06:45 to 7 May 05:45 is 23 hours.
    assert rows(coverage, *columns) == [
        ("no forecast", None, None, None, None, None),
        ("flagged", True, True, True, 30, 23),
        ("missed", None, False, False, None, None),
    ]
    # Of the onset blocks 7 May 00, 06, 12 and 18, and 8 May 00, 06 and 12, five would be flagged.
    assert coverage["chance_rate"][1] == pytest.approx(5 / 7)


def test_08_daily_plan(ws):
    plan = ws.table("daily_plan", fips="01051")
    columns = (
        "tier",
        "reason_codes",
        "ws10_daymax",
        "wind_consistency",
        "hail_consistency",
        "n_blocks",
    )
    # The block that ends at 00 UTC belongs to the day before.
    assert rows(plan, *columns) == [
        ("LOW", None, 3, 0, 0, 2),
        ("HIGH", "WIND_OVER_THRESHOLD,RUNS_AGREE", 13, 2, 0, 3),
        ("HIGH", "HAIL_FLAG", 2, 0, 1, 1),
    ]
    assert ws.table("daily_plan", fips="01097")["tier"].tolist() == ["NO FORECAST"] * 3


def test_09_lead_performance(ws):
    # The in-sample 6 May 06 and the 8 May 00 block, which fails QC, are left out.
    columns = ("lead_hours", "n", "tp", "fp", "fn", "tn", "precision", "recall", "f1", "far", "csi")
    assert rows(ws.table("lead_performance"), *columns) == [
        (24, 2, 1, 0, 0, 1, 1, 1, 1, 0, 1),
        (30, 3, 1, 1, 0, 1, 0.5, 1, 2 / 3, 0.5, 0.5),
    ]


def test_pooled_skill(ws):
    skill = ws.table("forecast_skill", target="all blocks", flag="weather", scope="all leads").iloc[
        0
    ]
    assert skill[["tp", "fp", "fn", "tn", "base_rate", "csi_persistence"]].tolist() == [
        2,
        1,
        0,
        2,
        0.4,
        0,
    ]
    # All three flags fall at 06 UTC, when two of the three forecasts had an outage: just chance.
    assert skill[["csi", "csi_climatology", "skill"]].tolist() == pytest.approx([2 / 3, 2 / 3, 0])
    assert pd.isna(skill["skill_low"])


def test_10_correlations(ws):
    long_lead = ws.table("correlations", lead_hours=30).iloc[0]
    expected = statistics.correlation([1, 10, 5, 2], [0, 0.05, 0.02, 0])
    assert (long_lead["n"], long_lead["r_ws10"]) == (4, pytest.approx(expected))
    assert pd.isna(long_lead["r_updraft"])


def test_the_board(ws):
    board = ws.table("crew_board", fips="01051")
    assert rows(board, "days_ahead", "tier", "previous_tier", "change") == [
        (0, "HIGH", "HIGH", "same"),
        (1, "HIGH", "NO FORECAST", "new"),
        (2, "NO FORECAST", "NO FORECAST", None),
    ]
    # Only 6 May was over when the run was published; it was LOW, and peaked at 1%.
    record = ws.table("tier_record", day="2024-05-07")
    assert rows(record, "tier", "past_days", "came_true", "event_rate") == [("LOW", 1, 0, 1)]


def test_the_dashboard_tables(ws):
    sizes = {"timeseries_6h": 7, "correlation": 2, "risk_map": 6, "preboard": 6, "events": 3}
    for name, size in sizes.items():
        saved = pd.read_csv(ws.location.data / f"csv/looker_{name}.csv", dtype={"fips": str})
        assert (len(saved), *saved.iloc[0][["fips", "county", "state"]]) == (
            size,
            "01051",
            "Elmore",
            "AL",
        )
    assert (
        ws.table("looker_preboard")["tier"].tolist() == ["HIGH"] * 2 + ["LOW"] + ["NO FORECAST"] * 3
    )
    assert ws.table("looker_risk_map")["geometry"][0].startswith("POLYGON ((-8")


def test_so_short_a_record_gives_no_model(ws):
    from aqlib.outages.findings.models import ModelFindings

    assert ModelFindings(ws).answer()[0].startswith("No model was trained: too few days")
    assert ws.table("model_predictions").empty
