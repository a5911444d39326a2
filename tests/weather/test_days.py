import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aqlib import weather
from aqlib.weather.places import nearby_km


def hours(start, **columns):
    n_hours = len(next(iter(columns.values())))
    time = pd.date_range(start, periods=n_hours, freq="h", tz="UTC")
    return pd.DataFrame({"station": "A", "time": time} | columns)


def test_days_keep_standard_time_across_the_clock_change():
    days = weather.daily(hours("2024-03-10 06:00", temp_c=np.arange(48.0)), -6)
    assert days["date"].dt.day.tolist() == [10, 11]
    assert days["temp_c_min"].tolist() == [0, 24]
    assert days["temp_c"].tolist() == [11.5, 35.5]


@pytest.mark.parametrize(("n_hours", "expected"), [(17, np.nan), (18, 18), (0, np.nan)])
def test_each_variable_needs_18_hours_of_its_own(n_hours, expected):
    rain = np.where(np.arange(24) < n_hours, 1, np.nan)
    (day,) = weather.daily(hours("2024-01-01", temp_c=np.ones(24), rain_1h=rain)).itertuples()
    assert day.rain_1h_sum == pytest.approx(expected, nan_ok=True)
    assert (day.temp_c, day.weather_hours) == (1, 24)


def test_wind_is_averaged_as_a_vector():
    rows = hours("2024-01-01", wind_speed=[2.0] * 48, wind_deg=[350, 10] * 12 + [90, 270] * 12)
    days = weather.daily(rows)
    assert days["wind_deg"].tolist() == pytest.approx([0, np.nan], nan_ok=True)
    assert days["wind_v"].tolist() == pytest.approx([-1.9696, 0])
    assert days["wind_speed"].tolist() == [2, 2]


def test_one_gust_counts_on_a_day_with_wind():
    rows = hours("2024-01-01", wind_speed=[2.0] * 25, wind_gust=[9] + [np.nan] * 23 + [8])
    assert weather.daily(rows)["wind_gust_max"].tolist() == pytest.approx([9, np.nan], nan_ok=True)


@given(st.lists(st.floats(0, 50), min_size=1, max_size=80), st.sampled_from([-10, -6, 0, 5.5, 14]))
def test_no_rain_is_lost_or_counted_twice(rain, offset):
    days = weather.daily(hours("2023-12-31", rain_1h=rain), offset, min_capture=0)
    assert days["rain_1h_sum"].sum() == pytest.approx(sum(rain), abs=1e-3)
    assert days["weather_hours"].sum() == len(rain)


# From the National Weather Service's heat index chart, in °F.
@pytest.mark.parametrize(
    ("temp_f", "humidity", "chart"), [(80, 40, 80), (90, 50, 95), (100, 40, 109), (90, 70, 106)]
)
def test_heat_index_matches_the_chart(temp_f, humidity, chart):
    index = weather.heat_index(np.array([(temp_f - 32) / 1.8]), np.array([humidity]))
    assert index[0] * 1.8 + 32 == pytest.approx(chart, abs=0.6)


@given(st.floats(-40, 50), st.floats(1, 100))
def test_dew_point_and_humidity_undo_each_other(temp_c, humidity):
    dew_point = weather.dew_point(np.array([temp_c]), np.array([humidity]))
    assert weather.relative_humidity(np.array([temp_c]), dew_point)[0] == pytest.approx(humidity)


def test_haversine_by_hand():
    # A quarter of a great circle of radius 6371.0088 km; and one degree, across the date line.
    assert weather.haversine_km(0, 0, 90, 0) == pytest.approx(10007.557, abs=0.001)
    assert weather.haversine_km(0, 179.5, 0, -179.5) == pytest.approx(111.195, abs=0.001)


def test_the_quick_distances_miss_nothing_within_the_limit():
    random = np.random.default_rng(0)
    lat, lon = random.uniform(86, 90, 300), random.uniform(-180, 180, 300)
    lat[:5], lon[3:8] = np.nan, np.nan
    for here in zip(lat, lon, strict=True):
        full, quick = weather.haversine_km(*here, lat, lon), nearby_km(*here, lat, lon, 100)
        np.testing.assert_array_equal(np.minimum(quick, 100), np.minimum(full, 100))
