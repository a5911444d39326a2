"""QC, time, averages and rates through `load`. Expected values are worked by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aqlib import InputError, instruments, qc

# Many files here are damaged or wholly rejected on purpose.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SPECIFIED_RULES = {
    "AE33": "Status Error, Invalid BC, Invalid AAE, Insufficient",
    "SMPS": "Status Error, Invalid Number Conc, DMA Water Ingress, Insufficient",
    "APS": "Status Error, Invalid Number Conc, Insufficient",
    "NEPH": "Status Error, No Data, Invalid Scat, Invalid Scat Rel, Insufficient",
    "TEOM": "Status Error, High Noise, Non-positive, NV > Total, Spike, Insufficient",
    "BAM1020": "Invalid Conc, Spike",
    "OCEC": "Invalid Carbon, Below MDL, Spike, Missing OC",
    "IGAC": "Mass Closure, Missing Main, Below MDL, Ion Balance",
    "EPA": "Negative Value",
}


def hourly(header, *rows):
    return "\n".join([header, *(f"2025-01-20 {n:02}:00,{row}" for n, row in enumerate(rows)), ""])


@pytest.mark.parametrize("name", SPECIFIED_RULES)
def test_the_strict_preset_rejects_on_every_classic_rule(day_of, write, name):
    summary = instruments.load(write(day_of[name]), preset="strict").summary.set_index("rule")
    assert set(summary.loc[SPECIFIED_RULES[name].split(", "), "severity"]) == {"reject"}


def test_noise_and_plumes_stay_in_marked_unless_strict(ae33, write):
    path = write(ae33([-100, 0, 20_000, 20_001, 99]))
    result = instruments.load(path)
    assert list(result.qc["QC_Flag"] == "Invalid BC") == [True, True, False, True, False]
    assert result.data["eBC"].mean() == 8000
    assert result.summary.set_index("rule").loc["Invalid BC", "mean_after"] == 10_049.5
    assert instruments.load(path, preset="strict").data["eBC"].mean() == 10_049.5


def test_ae33_status_is_decoded_by_field(ae33, write):
    is_kept = {0: 1, 3: 0, 8: 1, 12: 0, 64: 0, 128: 1, 256: 1, 384: 0, 512: 1, 3072: 0, 8192: 1}
    result = instruments.load(write(ae33([100] * len(is_kept), list(is_kept))))
    assert result.data["eBC"].notna().tolist() == list(is_kept.values())
    assert result.qc["Status_Text"].iloc[[1, 7]].tolist() == ["stopped", "tape stuck or finished"]


def test_optics_and_the_c_factor(ae33, write):
    wavelengths = np.array([370, 470, 520, 590, 660, 880, 950])
    cross_sections = np.array([18.47, 14.54, 13.14, 11.58, 10.35, 7.77, 7.19])
    channels = tuple(7.77 * (880 / wavelengths) ** 2 / cross_sections * 1000)
    row = instruments.load(write(ae33([channels])), c_factor=2).data.iloc[0]
    expected = [1000, 2, 7.77 / 2, 7.77 / 2 * (880 / 550) ** 2]
    assert row[["eBC", "AAE", "abs_880", "abs_550"]].tolist() == pytest.approx(expected)


def test_a_microaeths_absorption_has_its_c_factor_and_its_offset_gives_the_instant(write):
    header = "Date / time local,Timezone offset (mins),UV BCc,Blue BCc,Green BCc,Red BCc,IR BCc"
    data = instruments.load(write(hourly(header, "120,1,1,1,1,1300")), timezone="UTC").data
    assert data.loc[pd.Timestamp("2025-01-19 22:00Z"), "abs_880"] == pytest.approx(10.12)


@pytest.mark.parametrize("stamp", ["2025-01-20 19:00 -05:00", "1/20/2025 7:00 PM -05:00"])
@pytest.mark.parametrize("unstamped", ["", ",1,1,1,1,1\n"])
def test_a_stamp_s_own_offset_gives_the_instant(write, stamp, unstamped):
    header = "Date / time local,UV BCc,Blue BCc,Green BCc,Red BCc,IR BCc"
    path = write(f"{header}\n{unstamped}{stamp},1,1,1,1,1300\n")
    assert list(instruments.load(path, timezone="UTC").data.index) == [
        pd.Timestamp("2025-01-21 00:00Z")
    ]


def test_the_exponent_is_fitted_after_averaging(ae33, write):
    rows = [(-100, 300, 300, 300, 300, 300, 300), (700, 300, 300, 300, 300, 300, 300)] * 30
    averaged = instruments.load(write(ae33(rows)), mean_freq="1h").data.iloc[0]
    assert averaged["AAE"] == instruments.load(write(ae33([300]))).data["AAE"].iloc[0]
    assert averaged[["n", "coverage"]].tolist() == [60, 1]


def test_three_minutes_an_hour_is_five_percent_and_gives_no_mean(ae33, write):
    times = [f"2025-03-05 {hour:02}:0{minute}" for hour in range(5) for minute in range(3)]
    path = write(ae33([100] * 15, [1] + [0] * 14, times=times))
    result = instruments.load(path, end="2025-03-05 05:00", mean_freq="1h")
    overall = result.rates.iloc[0]
    assert overall[["expected", "measured", "passed"]].tolist() == [300, 15, 14]
    assert overall[["acquisition_rate", "yield_rate"]].tolist() == pytest.approx([5, 1400 / 15])
    assert result.data["eBC"].isna().all()
    assert result.data["n"].tolist() == [2, 3, 3, 3, 3]


def test_rates_by_week_and_month_and_monthly_means(write):
    times = pd.date_range("2025-01-01", "2025-02-14 23:00", freq="h")
    path = write("Time,Benzene\n" + "".join(f"{time},{time.month}\n" for time in times))
    result = instruments.load(path, start="2025-01-01", end="2025-03-01", mean_freq="MS")
    rates = result.rates.set_index("period")
    assert rates.loc["month", "total_rate"].tolist() == [100, 50]
    assert rates.loc["week", "expected"].tolist() == [120, *[168] * 7, 120]
    assert result.data["Benzene"].tolist() == [1, 2]


def test_the_period_is_half_open(ae33, write):
    path = write(ae33([1, 2, 3], start="2025-03-05 23:58"))
    assert instruments.load(path, None, "2025-03-05 23:59", "2025-03-06").raw["BC6"].tolist() == [2]


def test_irregular_scans_keep_their_stamps_and_all_count(smps, write):
    times = pd.date_range("2025-03-20 10:00:00", periods=39, freq="91s")
    result = instruments.load(write(smps(times.strftime("%Y/%m/%d %T"))), mean_freq="1h")
    assert result.raw.index.tolist() == times.tolist()
    assert result.data["n"].tolist() == [39]
    assert result.overview["off_grid"].iloc[0] > 0


def test_a_clock_that_is_set_back_gives_two_hours(write):
    clock = ["01:00", "01:30", "02:00", "02:30", "02:00", "02:30", "03:00", "03:30"]
    path = write("Time,Benzene\n" + "".join(f"2024-10-27 {t},{n}\n" for n, t in enumerate(clock)))
    zoned = instruments.load(
        path, start="2024-10-26T23:00Z", mean_freq="1h", timezone="Europe/Zurich"
    )
    assert zoned.data["Benzene"].tolist() == [0.5, 2.5, 4.5, 6.5]
    assert instruments.load(path).qc["QC_Flag"].str.contains("Repeated Stamp").sum() == 2


def test_wind_is_a_vector_and_a_repeated_record_counts_once(write):
    header = "Time," + ",".join(f"BC{n} (ng/m3)" for n in range(1, 11)) + ",WS (m/s),WD (Deg)"
    rows = [f"{bc}," * 10 + f"2,{direction}" for bc, direction in [(5, 350), (7, 10), (7, 10)]]
    row = instruments.load(write(hourly(header, *rows)), mean_freq="3h").data.iloc[0]
    assert row[["eBC", "wind_speed", "wind_deg", "n"]].tolist() == [6, 2, 0, 2]


def test_scattering_settles_after_a_zero_and_dust_is_only_marked(write):
    states = [0, 4, 0, 0, 0, 0, 0, 0]
    text = "Data_Time,Red,Green,Blue,B_Red,S1\n"
    text += "".join(f"2025/01/01 00:0{n}:00,12,11,10,1,0{s}\n" for n, s in enumerate(states))
    result = instruments.load(write(text))
    assert result.data["G"].notna().tolist() == [True, *[False] * 6, True]
    assert result.qc["QC_Flag"].iloc[0] == "Invalid Scat Rel"


def test_ion_balance_is_in_equivalents_and_low_values_are_marked_one_by_one(write):
    text = hourly("Time,NH₄⁺ (ug/m3),NO3-,SO4 2-,K+", "3.608,6.2,4.803,0", "3.608,0.62,4.803,1")
    result = instruments.load(write(text))
    assert result.data["ion_balance"].tolist() == pytest.approx([1, (0.2 + 1 / 39.1) / 0.11])
    assert list(result.qc["QC_Flag"]) == ["Below MDL", "Ion Balance"]
    assert result.marks("Below MDL").sum().loc[lambda n: n > 0].to_dict() == {"K+": 1}


def test_ratios_come_from_the_means(write):
    text = hourly("Time Stamp,PM-2.5 MC,PM-2.5 base MC", "10,12", "30,18")
    data = instruments.load(write(text), mean_freq="2h", step_seconds=3600).data
    assert data["Volatile_Fraction"].tolist() == [0.25]


def test_size_range_cuts_bins_and_two_grids_average_to_the_mean_total(smps, write):
    path = write(smps(["2025/03/20 10:00:00"]))
    assert instruments.load(path, size_range=(20, 300)).data["total_num"].tolist() == [3]
    larger = smps(["2025/03/20 10:06:00"], "8,8,8,8").replace(
        "13.3,23.7,42.2,75.0", "42.2,75,133,237"
    )
    both = instruments.load([path, write(larger, "b")], mean_freq="12min")
    assert both.data["total_num"].tolist() == pytest.approx([6])


def test_each_smps_message_has_its_own_severity_and_a_total_loss_is_explained(smps, write):
    path = write(smps(["2025/03/20 10:00:00"], errors="Low aerosol flow"))
    assert instruments.load(path).data["total_num"].notna().all()
    result = instruments.load(path, status={"aerosol flow": "reject"})
    assert "rejected every row of SMPS, 1 of them under Status Error" in result._repr_html_()


def test_users_change_limits_add_rules_and_exclude_windows(ae33, write):
    path = write(ae33([100, 200, 300, 400, 500]))
    rules = {
        "invalid bc": {"high": 450, "severity": "reject"},
        "Low": {"column": "BC61", "low": 2, "severity": "warn"},
    }
    window = {"start": "2025-03-05 00:01", "end": "2025-03-05 00:02", "instrument": "AE33"}
    result = instruments.load(path, rules=rules, exclusions=[window])
    assert result.data["eBC"].dropna().tolist() == [100, 300, 400]
    assert result.qc["QC_Flag"].iloc[1] == "Excluded, Low"
    own = qc.Rule("Mine", lambda table: table["eBC"] > 200 * table["BC61"])
    assert instruments.load(path, rules=[own]).data["eBC"].count() == 2


def test_a_messy_folder(ae33, day_of, write, tmp_path):
    write(ae33([1, 2, 3]), "a.dat")
    write(ae33([3, 4], start="2025-03-05 00:02"), "b/overlap.dat")
    write(ae33([9], serial="AE33-S02-00002"), "c.dat")
    write(ae33([]), "header_only.dat")
    write("2025/03/05 00:00:00 Tape advance\n", "log.dat")
    write(day_of["BAM1020"], "mass.csv")
    with pytest.raises(InputError, match="AE33 and BAM1020"):
        instruments.load(tmp_path)
    assert list(instruments.load_all(tmp_path)) == ["AE33", "BAM1020"]
    result = instruments.load(tmp_path, "ae33")
    assert result.data.groupby("serial")["eBC"].agg(list).tolist() == [[1, 2, 3, 4], [9]]
    assert len(result.raw) == 6
    outcomes = ["read"] * 3 + ["no rows", "not recognised", "another instrument"]
    assert result.inventory["outcome"].tolist() == outcomes
    assert instruments.load(tmp_path, serial="AE33-S02-00002").data["eBC"].tolist() == [9]


def test_files_that_disagree_are_never_averaged_together(write, tmp_path):
    write(hourly("Time,Benzene", 1, 1), "roof/a.csv")
    write(hourly("Time,Benzene", 5, 5), "street/a.csv")
    with pytest.warns(UserWarning, match="disagree"):
        assert instruments.load(tmp_path).data["Benzene"].tolist() == [1, 1]
    apart = instruments.load(tmp_path, serials={"roof/*": "roof", "street/*": "<b>street"})
    assert apart.data["Benzene"].tolist() == [5, 1, 5, 1]
    assert "<b>" not in apart._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"start": "2025-03-05T00:00Z"}, "Set timezone"),
        ({"start": "03/05/2025"}, "YYYY-MM-DD"),
        ({"start": "2026-01-01"}, "the files span 2025-03-30"),
        ({"timezone": "Mars"}, "not a zone"),
        ({"timezone": "Europe/Zurich"}, "ignores daylight saving"),
        ({"instrument": "AE3"}, "Did you mean"),
        ({"mean_freq": "often"}, "not a period"),
        ({"mean_freq": "1s", "start": "1970-01-01"}, "too many periods"),
        ({"rules": {"Invalid B": {"high": 1}}}, "has no rule"),
        ({"c_factor": -1}, "c_factor: Input should be greater than 0"),
        ({"cfactor": 2}, "Did you mean 'c_factor'"),
        ({"by_instrument": {"AE34": {}}}, "no instrument or serial number"),
    ],
)
def test_a_mistake_is_named(ae33, write, arguments, cause):
    with pytest.raises(InputError, match=cause):
        instruments.load(write(ae33([1], start="2025-03-30 02:30")), **arguments)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(-900, 30_000), min_size=2, max_size=30), st.data())
def test_overlapping_exports_give_the_result_of_one_whole_file(ae33, write, values, data):
    times = pd.date_range("2025-03-05 00:50", periods=len(values), freq="min")
    second = data.draw(st.integers(0, len(values) - 1))
    first = data.draw(st.integers(max(second, 1), len(values)))
    parts = [
        write(ae33(values[second:], times=times[second:]), "a"),
        write(ae33(values[:first], times=times[:first]), "b"),
    ]
    result = instruments.load(parts, mean_freq="10min", min_coverage=0)
    expected = pd.Series(values, times).resample("10min").mean()
    np.testing.assert_allclose(result.data["eBC"], expected)
    assert result.overview["copies"].iloc[0] == first - second
