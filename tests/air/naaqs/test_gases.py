"""Expected values are worked by hand from Appendices S and T and section 50.8."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

NO2, SO2, CO = "42602", "42401", "42101"


def maxima(make, code, value, n_values=24, **span):
    rows = make.samples(code, value=value, statistic="max_1hr", **span)
    return rows.assign(n_values=n_values, day_mean=rows["value"] / 2)


@pytest.mark.parametrize(
    ("code", "metric", "n", "rank"),
    [
        (NO2, "no2_1hr_p98", 50, 1),
        (NO2, "no2_1hr_p98", 51, 2),
        (NO2, "no2_1hr_p98", 351, 8),
        (SO2, "so2_1hr_p99", 100, 1),
        (SO2, "so2_1hr_p99", 101, 2),
        (SO2, "so2_1hr_p99", 300, 3),
        (SO2, "so2_1hr_p99", 301, 4),
    ],
)
def test_percentiles_are_picked_by_rank(make, code, metric, n, rank):
    rows = make.hours(code, "2021-01-01", np.arange(1, n + 1).repeat(24))
    assert make.annual(rows, metric).value == n + 1 - rank


@pytest.mark.parametrize(("short_days", "expected"), [([90, 80], 80), ([1, 1], 50)])
def test_the_higher_of_the_two_procedures_holds(make, short_days, expected):
    values = [*range(1, 51), *short_days]
    rows = maxima(make, NO2, values, [24] * 50 + [17, 1], last="2021-02-21")
    assert make.annual(rows, "no2_1hr_p98").value == expected


def test_only_the_mean_of_the_years_is_rounded(make):
    rows = maxima(make, SO2, 0)
    rows["value"] = np.array([58.3, 57.0, 52.9])[rows["datetime"].dt.year - 2021]
    assert make.design(rows, "so2_1hr").value == 56
    assert make.design(rows.assign(value=75.49), "so2_1hr").status == "meets"
    assert make.design(rows.assign(value=75.5), "so2_1hr").status == "violates"


def test_monitors_are_not_merged_unless_one_succeeds_the_other_as_primary(make):
    first = maxima(make, NO2, 30, last="2021-05-31")
    rows = pd.concat([first, maxima(make, NO2, 20, first="2021-06-01", last="2021-12-31", poc=2)])
    alone = make.annual(rows, "no2_1hr_p98")
    assert (alone.value, alone.complete) == (20, False)
    listed = make.monitors(
        NO2, {"primary_begin": "2000-01-01"}, {"poc": 2, "primary_begin": "2021-06-01"}
    )
    joined = make.annual(rows, "no2_1hr_p98", 2021, listed)
    assert (joined.value, joined.complete) == (30, True)


@pytest.mark.parametrize(
    ("code", "value", "last_missing", "spike", "paragraph"),
    [
        (NO2, 50, "2022-01-22", None, "3.2(b)"),  # 68 of 90 days
        (NO2, 50, "2022-02-14", 198, "3.2(c)(ii)"),  # the test gives 99
        (NO2, 50, "2022-02-14", 200, None),  # 100 is not below the level
        (SO2, 50, "2022-02-14", 125, "3(c)(ii)"),  # 75 is at it
        (SO2, 50, "2022-02-14", 127, None),
        (SO2, 50, "2022-02-15", None, None),  # under 50%
        (SO2, 80, "2022-03-11", None, "3(c)(iii)"),  # 200 days in the three first quarters
        (SO2, 80, "2022-03-12", None, None),
    ],
)
def test_validity_with_a_short_quarter(make, code, value, last_missing, spike, paragraph):
    rows = make.without(maxima(make, code, value), "2022-01-01", last_missing)
    if spike:
        make.put(rows, "2021-02-01", "2021-02-01", spike)
    result = make.design(rows, "no2_1hr" if code == NO2 else "so2_1hr")
    assert (result.value, result.valid) == (value, paragraph is not None)
    assert paragraph is None or f", {paragraph})" in result.reason


@pytest.mark.parametrize(("value", "is_valid"), [(120, True), (90, False)])
def test_an_hour_a_day_suffices_only_above_the_level(make, value, is_valid):
    assert make.design(maxima(make, NO2, value, n_values=1), "no2_1hr").valid is is_valid


def test_no2_averages_hours_and_so2_averages_days(make):
    hours = [10.0] * 24 + [20.09] * 18
    assert make.annual(make.hours(NO2, "2021-01-01", hours), "no2_annual_mean").value == 600 / 42
    assert make.annual(make.hours(SO2, "2021-01-01", hours), "so2_annual_mean").value == 15


def test_annual_standards(make):
    result = make.design(make.span(NO2, "2023-04-01", value=53.5), "no2_annual")
    assert (result.value, result.exceeds) == (54, True)
    assert not make.design(make.span(NO2, "2023-04-10", value=5), "no2_annual").valid
    assert make.design(maxima(make, SO2, 20.8), "so2_annual").status == "meets"
    assert make.design(maxima(make, SO2, 21), "so2_annual").status == "violates"


@pytest.mark.parametrize(("n_high", "value", "exceeds"), [(8, 6.5, False), (16, 12, True)])
def test_co_exceedances_may_not_overlap(make, n_high, value, exceeds):
    rows = make.span(CO, "2022-01-01", value=1)
    rows.loc[1000 : 1000 + n_high - 1, "value"] = 12
    result = make.design(rows, "co_8hr")
    assert (result.value, result.exceeds) == (value, exceeds)
    assert make.annual(rows, "co_8hr_max", 2022).value == 12


@pytest.mark.parametrize(("value", "exceeds"), [(9.4, False), (9.45, True)])
def test_co_is_compared_as_a_whole_number(make, value, exceeds):
    assert make.design(make.span(CO, "2022-01-01", value=value), "co_8hr").exceeds == exceeds


def test_two_co_hours_of_one_day_violate_but_a_daily_maximum_cannot_tell(make):
    rows = make.put(
        make.span(CO, "2022-01-01", value=1), "2022-05-01 08:00", "2022-05-01 09:00", 40
    )
    assert make.design(rows, "co_1hr").status == "violates"
    summaries = make.put(maxima(make, CO, 1), "2022-05-01", "2022-05-01", 40)
    assert make.design(summaries, "co_1hr").status == "cannot be judged"


def test_a_few_months_of_co_do_not_meet(make):
    assert not make.design(make.span(CO, "2022-04-01", value=1), "co_8hr").valid


@given(st.lists(st.integers(0, 150), min_size=20, max_size=60))
def test_co_second_maximum_equals_a_search_of_all_pairs(make, tenths):
    windows = {}
    for end in range(len(tenths) + 7):
        hours = tenths[max(end - 7, 0) : end + 1]
        if len(hours) >= 6:
            windows[end] = (2 * sum(hours) + len(hours)) // (2 * len(hours))
    best = max(min(windows[i], windows[j]) for i in windows for j in windows if j - i >= 8)
    rows = make.hours(CO, "2021-03-01", np.array(tenths) / 10)
    assert make.annual(rows, "co_8hr_2nd_max").value == best / 10
