"""Expected values are worked by hand, or are EPA's own daily summaries."""

import numpy as np
import pandas as pd
import pytest

from aqlib import air


def observations(values, start="2024-01-01", step="h", **columns):
    times = pd.date_range(start, periods=len(values), freq=step)
    base = {"aqsid": "480290052", "parameter_code": "88101", "poc": 1, "units": "ug/m3"}
    return pd.DataFrame(base | {"datetime": times, "value": values} | columns)


@pytest.mark.parametrize(("n", "is_valid"), [(17, False), (18, True)])
def test_a_day_needs_18_hours_and_invalid_days_stay(n, is_valid):
    [day] = air.daily(observations(np.arange(1.0, n + 1))).itertuples()
    assert (day.n_hours, day.completeness_pct, day.valid_day) == (n, n / 24, is_valid)
    assert (day.mean, day.min, day.max) == ((n + 1) / 2, 1, n)
    assert day.std == pytest.approx((n * (n + 1) / 12) ** 0.5)


def test_two_monitors_with_the_same_nine_hours_make_nine():
    both = pd.concat([observations([10.0] * 9), observations([20.0] * 9, poc=2)])
    [day] = air.daily(both).itertuples()
    assert (day.n_hours, day.valid_day, day.mean) == (9, False, 15)


def test_a_filter_sample_is_a_whole_day_and_one_monitor_among_others():
    filters = observations([200.0] * 3, step="6D", poc=2)
    assert (
        air.daily(filters)[["n_hours", "valid_day", "mean"]].to_numpy().tolist()
        == [[24, True, 200]] * 3
    )
    assert air.daily(pd.concat([filters, observations([100.0] * 24)]))["mean"][0] == 150


def test_short_samples_need_45_minutes_to_make_an_hour():
    [day] = air.daily(observations([6.0] * 20, step="5min")).itertuples()
    assert (day.n_hours, day.mean) == (1, 6)


def test_preliminary_rows_only_fill_days_with_nothing_else():
    preliminary = observations([50.0] * 48, poc=9, is_regulatory=False)
    days = air.daily(pd.concat([observations([10.0] * 24), preliminary]))
    assert days[["mean", "is_regulatory"]].to_numpy().tolist() == [[10, True], [50, False]]


def test_months_use_valid_days_and_count_against_the_calendar():
    days = air.daily(observations([10.0] * 24 + [20.0] * 24 + [999.0] * 5, start="2024-02-01"))
    [month] = air.monthly(days).itertuples()
    assert (month.year_month, month.monthly_mean, month.n_valid_days) == ("2024-02", 15, 2)
    assert (month.completeness_pct, month.valid_month) == (2 / 29, False)


def test_no_rows_give_empty_tables():
    assert air.monthly(air.daily(observations([1.0])[:0])).empty


def test_hours_give_epa_s_own_daily_summaries(reference):
    data = reference / "naaqs/data"
    hours = data / "hourly/so2_airdata_coloradosprings_2015.csv.gz"
    summaries = data / "daily/so2_co_site_daily_coloradosprings_2013_2022.csv.gz"
    ours, epa = (air.daily(air.read(path)) for path in (hours, summaries))
    both = ours.merge(epa, on=["aqsid", "parameter_code", "date_local"])
    assert len(both) == 268
    assert both["max_x"].tolist() == both["max_y"].tolist()
    assert both["n_hours_x"].tolist() == both["n_hours_y"].tolist()
    np.testing.assert_allclose(both["mean_x"], both["mean_y"], atol=1e-5)
    assert (
        len(air.read([hours, summaries])) == len(air.read(hours)) + len(air.read(summaries)) - 268
    )


def test_a_voided_hour_in_a_frame_needs_no_unit():
    hours = pd.DataFrame(
        {
            "aqsid": "480290052",
            "parameter_code": "44201",
            "datetime": pd.date_range("2020-01-01", periods=2, freq="h"),
            "value": [0.03, None],
            "units": ["ppm", None],
        }
    )
    assert air.daily(hours)[["mean", "n_hours", "units"]].to_numpy().tolist() == [[0.03, 1, "ppm"]]
