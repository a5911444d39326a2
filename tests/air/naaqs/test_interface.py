"""What users pass in, and the tables that follow from the design values."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aqlib import InputError, air

O3 = "44201"
FUNCTIONS = [air.annual_statistics, air.design_values, air.headroom, air.exceedance_days]
FUNCTIONS += [air.county_design_values, air.daily_aqi, air.nowcast]


def mixed(make, seed):
    """Two sites with gaps and collocated monitors, over a new year."""
    random, parts = np.random.default_rng(seed), []
    for aqsid, code, poc, step in [
        ("060010001", O3, 1, 0.001),
        ("060010001", O3, 2, 0.001),
        ("480290052", "88101", 1, 0.3),
        ("480290052", "88101", 3, 0.3),
        ("480290052", "42602", 1, 0.7),
        ("480290052", "42101", 1, 0.1),
    ]:
        rows = make.span(code, "2021-12-20", "2022-01-10", aqsid=aqsid, poc=poc)
        rows["value"] = (random.integers(0, 130, len(rows)) * step).round(3)
        parts.append(rows[random.random(len(rows)) < 0.85])
    return pd.concat(parts, ignore_index=True)


def assert_same_results(one, other):
    for function in (air.annual_statistics, air.design_values, air.daily_aqi):
        pd.testing.assert_frame_equal(function(one), function(other), check_exact=True)


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_order_duplicates_and_units_change_nothing(make, seed):
    rows = mixed(make, seed)
    other = pd.concat([rows, rows.sample(frac=0.3, random_state=seed)], ignore_index=True)
    other = other.sample(frac=1, random_state=seed)
    swapped = other["units"].map({"ppm": "ppb", "ppb": "ppm"}).where(other.index % 2 == 0)
    other["value"] *= swapped.map({"ppb": 1000, "ppm": 0.001}).fillna(1)
    assert_same_results(rows, other.assign(units=swapped.fillna(other["units"])))


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_splitting_files_changes_nothing(make, tmp_path_factory, seed):
    rows, folder = mixed(make, seed), tmp_path_factory.mktemp("split")
    for number, part in rows.groupby(np.random.default_rng(seed).integers(0, 3, len(rows))):
        part.to_csv(folder / f"{number}.csv", index=False)
    assert_same_results(rows, air.read(folder).drop(columns=["site_name", "county_name"]))


def test_numbers_for_codes_and_text_for_times_change_nothing(make):
    rows = mixed(make, 0)
    loose = rows.astype(
        {"aqsid": int, "parameter_code": float, "datetime": str, "units": "category"}
    )
    assert_same_results(rows, loose)


def test_the_argument_is_left_alone(make):
    rows = mixed(make, 0).assign(null_code="BG")
    before = rows.copy()
    for function in FUNCTIONS:
        function(rows)
    pd.testing.assert_frame_equal(rows, before)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_no_criteria_data_give_an_empty_table_with_its_columns(make, function):
    rows = mixed(make, 0)
    for nothing in (rows.iloc[:0], rows.assign(parameter_code="45201"), rows.assign(value=np.nan)):
        assert function(nothing).empty
        assert list(function(nothing)) == list(function(rows))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop(columns="units"), "lack the columns"),
        (lambda rows: rows.assign(value=70.0), "cannot be real"),
        (lambda rows: rows.assign(value=-999.0), "cannot be real"),
        (lambda rows: rows.assign(units="ppb"), "too low"),
        (lambda rows: rows.assign(units="mph"), "units are missing or unknown"),
        (lambda rows: rows.assign(value="high"), "must hold numbers"),
        (lambda rows: rows.assign(aqsid=None), "have no aqsid"),
        (lambda rows: rows.assign(datetime="soon"), "must hold dates"),
        (lambda rows: rows.assign(datetime=rows["datetime"].dt.tz_localize("UTC")), "time zone"),
        (
            lambda rows: rows.assign(datetime=pd.date_range("2021", periods=48, freq="5min")),
            "one hour",
        ),
    ],
)
def test_bad_observations_name_their_fault(make, change, message):
    with pytest.raises(InputError, match=message):
        air.design_values(change(make.hours(O3, "2021-07-01", [0.04] * 48)))


@pytest.fixture
def smoky(make):
    """Fourth maxima of 0.069, 0.070 and 0.080; the last from four flagged days."""
    rows = make.span(O3, value=0.06, qualifiers=None, site_name="Hill", county_name="Alameda")
    for year, value in ((2021, 0.069), (2022, 0.070), (2023, 0.080)):
        for day in range(1, 5):
            make.put(rows, f"{year}-07-0{day} 10:00", f"{year}-07-0{day} 17:00", value)
    rows.loc[rows["value"] == 0.08, "qualifiers"] = "RT"
    rows.loc[rows["value"] == 0.07, "qualifiers"] = "IT"
    return rows


def test_events_stay_in_unless_excluded_and_still_count_as_complete(make, smoky):
    kept = make.design(smoky, "ozone_8hr_2015")
    assert (kept.value, kept.exceeds, kept.flagged_days, kept.site_name) == (0.073, True, 4, "Hill")
    listed = pd.DataFrame({"aqsid": [make.site], "start": "2023-07-01", "end": "2023-07-04"})
    one_day = pd.DataFrame({"aqsid": [60010001], "date": ["2023-07-02"]})
    for exclusions in ("requested", listed, one_day):
        assert make.design(smoky, "ozone_8hr_2015", 2023, None, exclusions).value == 0.066
        assert make.annual(smoky, "ozone_8hr_4th_max", 2023, None, exclusions).n_samples == 364
    elsewhere = listed.assign(parameter_code="88101")
    assert make.design(smoky, "ozone_8hr_2015", 2023, None, elsewhere).value == 0.073


def test_excluded_days_still_count_toward_the_rank(make):
    rows = make.samples("88101", last="2021-02-20", value=np.arange(1, 52))
    listed = pd.DataFrame({"aqsid": [make.site], "start": ["2021-02-20"]})
    assert make.annual(rows, "pm25_24hr_p98", 2021, None, listed).value == 49


def test_the_trail_gives_ranks_completeness_rounding_and_the_paragraph(make, smoky):
    trail = air.explain(smoky, make.site, "ozone_8hr_2015", 2023)
    selected = trail.ranked_days[trail.ranked_days["selected"]]
    assert selected["value"].tolist() == [0.069, 0.070, 0.080]
    assert trail.completeness["samples"].tolist() == [365, 365, 364]
    for words in ("POC 1", "0.073000 ppm, truncated to 0.073", "Appendix U, 4(b)", "violates"):
        assert words in str(trail)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("060010001", "ozone_8hr_215"), "Did you mean 'ozone_8hr_2015'"),
        (("060010001", "ozone_8hr_2015", 2030), "2021, 2022 and 2023"),
        (("060010002", "ozone_8hr_2015"), "no regulatory data"),
    ],
)
def test_asking_for_a_missing_trail_says_what_there_is(smoky, arguments, message):
    with pytest.raises(InputError, match=message):
        air.explain(smoky, *arguments)


def test_the_critical_value_is_the_lowest_that_violates(make, smoky):
    # 3 x 0.071 - 0.069 - 0.070
    row = air.headroom(smoky).set_index("standard").loc["ozone_8hr_2015"]
    assert row[["critical_value", "days_at_critical", "days_to_violate", "reached"]].tolist() == [
        0.074,
        4,
        4,
        True,
    ]
    for value, exceeds in ((0.074, True), (0.073, False)):
        assert (
            make.design(smoky.replace({"value": {0.08: value}}), "ozone_8hr_2015").exceeds
            == exceeds
        )
    ahead = air.headroom(smoky, year=2024).set_index("standard").loc["ozone_8hr_2015"]
    assert (ahead["critical_value"], ahead["days_at_critical"]) == (0.063, 0)


def test_headroom_of_particles(make):
    table = air.headroom(make.samples("88101", last="2023-03-31", value=8)).set_index("standard")
    # 3 x 9.05 - 16, and 3 x 35.5 - 16 on eight days.
    assert table.loc["pm25_annual_2024", "critical_value"] == 11.15
    assert table.loc["pm25_24hr", ["critical_value", "days_to_violate"]].tolist() == [90.5, 8]


def test_exceedance_days(smoky):
    days = air.exceedance_days(smoky).query("standard == 'ozone_8hr_2015'")
    assert days["date_local"].dt.strftime("%Y-%m-%d").tolist() == [
        f"2023-07-0{n}" for n in range(1, 5)
    ]


def test_a_county_takes_its_highest_valid_site(make):
    def county(*sites):
        rows = [
            make.samples("88101", first, value=value, aqsid=f"06001000{n}")
            for n, (first, value) in enumerate(sites)
        ]
        table = air.county_design_values(pd.concat(rows)).set_index(["standard", "year"])
        return table.loc[("pm25_annual_2024", 2023), ["value", "aqsid", "status"]].tolist()

    assert county(("2021", 7), ("2021", 8), ("2023", 8.5)) == [8, "060010001", "meets"]
    assert county(("2021", 7), ("2023", 11)) == [7, "060010000", "cannot be judged"]
    assert county(("2021", 10), ("2021", 8)) == [10, "060010000", "violates"]


@pytest.mark.parametrize(
    "listed",
    [
        {"AQS Site ID": "6-1-1", "Start Date": "6/30/2023", "End": "7/4/2023"},
        {"site": 60010001.0, "start": "30 Jun 2023", "end": "4 Jul 2023", "Pollutant": "Ozone"},
        {"aqsid": "060010001", "start": "30.06.2023", "END_DATE": "04.07.2023", "POC": "01"},
    ],
)
def test_exclusions_as_a_spreadsheet_spells_them(make, smoky, listed):
    assert make.design(smoky, "ozone_8hr_2015", 2023, None, pd.DataFrame([listed])).value == 0.066


@pytest.mark.parametrize(
    ("exclusions", "message"),
    [
        ([{"aqsid": "060010001", "start": "2023-07-01"}], "must be a DataFrame"),
        (pd.DataFrame({"aqsid": ["060010001"], "start": "7/4/2023"}), "day-first or month-first"),
        (pd.DataFrame({"aqsid": ["060010001"], "start": "2023-07-01", "poc": "x"}), "'poc': 'x'"),
    ],
)
def test_exclusions_are_never_passed_over(make, exclusions, message):
    with pytest.raises(InputError, match=message):
        air.design_values(make.hours(O3, "2021-07-01", [0.04] * 48), exclusions=exclusions)


def test_a_pollutant_may_go_by_name_and_samples_by_their_spacing(make):
    rows = make.samples("88101", value=8, every=3).drop(columns="duration_minutes", errors="ignore")
    loose = rows.assign(parameter_code="PM2.5", datetime=rows["datetime"] + pd.Timedelta(hours=9))
    result = make.design(loose, "pm25_annual_2024")
    assert (result.value, result.valid) == (8, True)


def test_sites_worked_together_give_what_each_does_alone(make):
    sites = [mixed(make, n).replace({"060010001": f"06001000{n}", "480290052": f"48029000{n}"})
             for n in range(3)]  # fmt: skip
    monitors = pd.DataFrame(
        {"aqsid": ["060010001"], "parameter_code": O3, "poc": 2, "primary_begin": "2022-01-01"}
    )
    for function in (air.annual_statistics, air.daily_aqi):
        apart = pd.concat([function(rows, monitors) for rows in sites])
        pd.testing.assert_frame_equal(
            function(pd.concat(sites), monitors),
            apart.sort_values("aqsid", kind="stable", ignore_index=True),
        )
