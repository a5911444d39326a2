"""Each format on invented files. Expected values are worked by hand."""

import contextlib
import datetime as dt
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aqlib import InputError, weather
from aqlib.weather import openmeteo

NAN = np.nan


def check(hours, **expected):
    for name, values in expected.items():
        if name == "time":
            assert hours["time"].tolist() == list(pd.to_datetime(values, utc=True))
        else:
            assert hours[name].tolist() == pytest.approx(values, abs=0.02, nan_ok=True), name


def test_openweather_in_kelvin_with_a_repeated_hour(saved):
    check(
        weather.read(saved("bulk.csv")),
        time=["2024-07-15 00:00", "2024-07-15 01:00", "2024-07-15 02:00"],
        temp_c=[30, 25, 24],
        td_spread=[10, 5, 4],
        # Blank under a clear sky is dry; blank while it rains is unknown.
        precipitation_mm=[0, 1.5, NAN],
        wind_deg=[90, 180, NAN],
        wind_u=[-4.5, 0, 0],
        wind_v=[0, 2.5, 0],
    )


@pytest.mark.parametrize(
    ("temp", "dew_point", "expected"),
    [(10, 0, [10, 10]), (283.15, 273.15, [10, 10]), (50, 32, [10, 4.47]), (41, 23.7, [5, 4.47])],
)
def test_openweather_units_show_in_the_values(tmp_path, temp, dew_point, expected):
    (tmp_path / "a.csv").write_text(
        f"dt,temp,dew_point,humidity,wind_speed\n1721001600,{temp},{dew_point},50,10\n"
    )
    check(weather.read(tmp_path), temp_c=expected[:1], wind_speed=expected[1:])


@pytest.mark.parametrize(
    "text",
    [
        "dt,temp\n1721001600,32\n",
        "dt,lat,lon,temp,humidity\n1704067200,44.98,-93.27,32,60\n",
        # In saturated air the dew point fits both scales.
        "dt,temp,dew_point,humidity\n1704067200,32,32,100\n",
    ],
)
def test_units_that_the_values_cannot_show_are_asked_for(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=r"^a\.csv: .*Celsius or Fahrenheit.*openweather_units"):
        weather.read(tmp_path)
    check(weather.read(tmp_path, openweather_units="metric"), temp_c=[32])
    check(weather.read(tmp_path, openweather_units="imperial"), temp_c=[0])


def test_the_units_setting_leaves_alone_a_file_that_proves_its_own(saved):
    check(weather.read(saved("bulk.csv"), openweather_units="imperial"), temp_c=[30, 25, 24])


def test_a_summer_week_that_would_be_freezing_in_fahrenheit_is_celsius(tmp_path):
    def july_at(latitude):
        rows = [f"{1721001600 + 86400 * day},{latitude},-70,25" for day in range(7)]
        (tmp_path / "a.csv").write_text("\n".join(["dt,lat,lon,temp", *rows]))
        return weather.read(tmp_path)

    check(july_at(44), temp_c=[25] * 7)
    for latitude in (-44, 80):
        with pytest.raises(InputError, match="Celsius or Fahrenheit"):
            july_at(latitude)


def test_a_cool_fahrenheit_file_shows_by_its_impossible_dew_point(tmp_path):
    (tmp_path / "a.csv").write_text("dt,temp,humidity\n1721001600,41,90\n")
    check(weather.read(tmp_path), temp_c=[5])


def test_blank_rain_is_missing_in_a_file_that_writes_zeros(saved):
    hours = weather.read(saved("bulk.csv", ("0,0,,,500", "0,0,0,,800")))
    check(hours, precipitation_mm=[NAN, 1.5, 0])


def test_times_rounded_by_a_spreadsheet(saved, tmp_path):
    rounded = [(stamp, "1.721E+09") for stamp in ("1721001600", "1721005200", "1721008800")]
    clean = weather.read(saved("bulk.csv"))
    pd.testing.assert_frame_equal(weather.read(saved("bulk.csv", *rounded)), clean)
    with pytest.raises(InputError, match="rounded"):
        weather.read(saved("bulk.csv", *rounded, ("dt_iso", "other")))


def test_two_places_with_one_name_stay_apart(saved, tmp_path):
    saved("bulk.csv")
    saved("bulk.csv", ("29.42", "29.47"), as_name="other.csv")
    assert weather.read(tmp_path)["station"].value_counts().to_dict() == {
        "Alamo 29.420N 98.490W": 3,
        "Alamo 29.470N 98.490W": 3,
    }


def test_open_meteo_keeps_the_offset_of_the_request(saved):
    # Asked for in summer, January is labelled at -5, not at Chicago's winter -6.
    check(
        weather.read(saved("meteo.csv")),
        time=["2024-01-15 05:00", "2024-01-15 06:00"],
        temp_c=[10, 5],
        precipitation_mm=[2.54, NAN],
        wind_speed=[4.47, 2.46],
    )
    check(weather.read_daily(saved("meteo.csv")), temperature_2m_max=[15, NAN])


def test_open_meteo_headings_with_full_width_brackets(saved):
    clean = weather.read(saved("meteo.csv"))
    assert weather.read(saved("meteo.csv", ("(", "（"), (")", "）"))).equals(clean)


def test_open_meteo_json_by_label_or_unix_time(saved):
    unix = [('"2025-01-01T00:00"', "1735671600"), ('"2025-01-01T01:00"', "1735675200")]
    for changes in ([], unix):
        check(
            weather.read(saved("meteo.json", *changes)),
            time=["2024-12-31 19:00", "2024-12-31 20:00"],
            temp_c=[-12.5, NAN],
            wind_speed=[5, 10],
        )


def test_open_meteo_with_several_locations(tmp_path):
    (tmp_path / "a.csv").write_text(
        "location_id,latitude,longitude,utc_offset_seconds\n0,1.5,2.5,0\n1,3.5,-4.5,3600\n\n"
        "location_id,time,temperature_2m (°C)\n0,2024-01-15T00:00,1\n1,2024-01-15T00:00,2\n",
        encoding="utf-8",
    )
    check(weather.read(tmp_path), time=["2024-01-15 00:00", "2024-01-14 23:00"], lon=[2.5, -4.5])


def test_open_meteo_without_its_location_needs_a_clock(tmp_path):
    (tmp_path / "a.csv").write_text("time,rain (mm)\n2024-01-15T00:00,1\n")
    with pytest.raises(InputError, match="clock is unknown"):
        weather.read(tmp_path)
    check(
        weather.read(tmp_path, stations={"a": {"utc_offset_hours": 2}}), time=["2024-01-14 22:00"]
    )


def test_open_meteo_query():
    day = dt.date(2025, 1, 1)
    assert openmeteo.query(53.2, 63.6, day, day, hourly=["rain", "cloud_cover"]) == {
        "latitude": "53.2000",
        "longitude": "63.6000",
        "start_date": "2025-01-01",
        "end_date": "2025-01-01",
        "hourly": "rain,cloud_cover",
        "timezone": "GMT",
        "wind_speed_unit": "ms",
    }


def test_lcd_versions_land_on_one_scale_and_clock(saved):
    old, new = weather.read(saved("lcd1.csv")), weather.read(saved("lcd2.csv"))
    for hours in (old[:1], new):
        check(
            hours,
            time=["2024-07-16 00:00"],
            temp_c=[30],
            precipitation_mm=[2.54],
            pressure=[1015.91],
            wind_speed=[4.47],
            wind_u=[-4.47],
        )
        assert hours["visibility"][0] == pytest.approx(16093, abs=1)
    check(old[1:], temp_c=[NAN], precipitation_mm=[0], wind_deg=[NAN], wind_u=[NAN])


def test_lcd_without_a_sign_of_its_zone_is_refused(saved):
    path = saved("lcd1.csv", (",REM,", ",OTHER,"))
    with pytest.raises(InputError, match=r"weather\.stations\.72253012921\.utc_offset_hours"):
        weather.read(path)
    hours = weather.read(path, stations={"72253012921": {"utc_offset_hours": -6}})
    check(hours, time=["2024-07-16 00:00", "2024-07-16 01:00"])


@pytest.mark.parametrize("spelling", ["72253012921.0", '"72,253,012,921"'])
def test_lcd_id_saved_as_a_number(saved, spelling):
    assert set(weather.read(saved("lcd1.csv", ("72253012921", spelling)))["station"]) == {
        "72253012921"
    }


def test_one_stray_zero_does_not_make_dry_hours_missing(tmp_path):
    rows = [f"{3600 * hour},20,{'' if hour else 0},800" for hour in range(24)]
    (tmp_path / "a.csv").write_text("\n".join(["dt,temp_c,rain_1h,weather_id", *rows]))
    check(weather.read(tmp_path), rain_1h=[0] * 24)


def test_ghcnh_prefers_the_routine_report_and_keeps_its_wind_whole(saved):
    check(
        weather.read(saved("ghcnh.psv")),
        temp_c=[27.2, NAN],
        precipitation_mm=[4.8, NAN],
        wind_speed=[1.5, 2],
        wind_deg=[NAN, 360],
    )


def test_isd_in_both_forms(saved):
    fixed = weather.read(saved("722530-12921-2024"))
    check(
        fixed,
        temp_c=[27.2, NAN],
        pressure=[1013.2, 1013.2],
        wind_speed=[4.1, 0],
        wind_gust=[10.3, NAN],
        precipitation_mm=[2.5, NAN],
        lon=[-98.484, -98.484],
    )
    pd.testing.assert_frame_equal(
        weather.read(saved("global_hourly.csv")).drop(columns="visibility"),
        fixed[:1].drop(columns="visibility"),
    )


def test_isd_lite(saved):
    check(
        weather.read(saved("722530-12921-2023.txt")),
        time=["2023-07-15 00:00", "2023-07-15 02:00"],
        temp_c=[27.2, -1.1],
        precipitation_mm=[0, NAN],
        clouds_all=[50, NAN],
        wind_deg=[90, NAN],
    )


def test_stations_without_coordinates_get_them_from_a_list_or_a_sister_file(saved, tmp_path):
    lcd, lite = saved("lcd1.csv"), saved("722530-12921-2023.txt")
    history = tmp_path / "isd-history.csv"
    history.write_text("USAF,WBAN,STATION NAME,LAT,LON\n722530,12921,SAT,+29.5,-098.5\n")
    assert weather.read([lcd, lite])["lat"].isna().all()
    assert set(weather.read([lcd, lite, history])["lat"]) == {29.5}
    assert set(weather.read([lcd, lite, saved("ghcnh.psv")])["lat"]) == {29.544}


def test_tamis_sites_keep_their_own_standard_time(saved):
    hours = weather.read(saved("tamis.txt"))
    assert hours["station"].tolist() == ["481410037", "482551070"]
    check(hours, time=["2024-07-16 01:00", "2024-07-16 00:00"], temp_c=[30, 30], wind_u=[4.47] * 2)


def test_speed_and_direction_in_separate_files_make_one_wind(saved, tmp_path):
    saved("tamis.txt", ("61104", "42101"), as_name="speed.txt")
    saved("tamis.txt", ("61103", "42101"), as_name="direction.txt")
    check(weather.read(tmp_path), wind_u=[4.47] * 2)


def test_five_minute_readings_need_most_of_their_hour(tmp_path):
    readings = [(18, minute, 10 + minute) for minute in range(0, 45, 5)] + [(19, 0, 5)]
    (tmp_path / "a.txt").write_text(
        "".join(
            f"RD|I|48|255|1070|62101|01|H|017|050|20240715|{hour}:{minute:02}|{value}{'|' * 15}\n"
            for hour, minute, value in readings
        )
    )
    check(weather.read(tmp_path), time=["2024-07-16 00:00"], temp_c=[30])


def test_impossible_values_are_blanked(saved):
    check(
        weather.read(saved("bulk.csv", ("1012,55", "1012,555"), ("4.5,90", "-4.5,90")))[:1],
        humidity=[55.08],
        wind_speed=[NAN],
    )


def test_other_files_are_passed_over_aloud(saved, tmp_path):
    (tmp_path / "notes.txt").write_text("Bring gloves.")
    with pytest.raises(InputError, match=r"notes\.txt: it is not a known kind"):
        weather.read(tmp_path)
    saved("bulk.csv")
    with pytest.warns(UserWarning, match="notes.txt"):
        assert len(weather.read(tmp_path)) == 3


@pytest.mark.parametrize("name", ["bulk.csv", "meteo.csv", "lcd1.csv", "ghcnh.psv"])
def test_as_a_european_spreadsheet_saves_it(saved, texts, tmp_path, name):
    text = texts[name].replace("|", ",").replace(",", ";").replace(".", ",").upper()
    path = tmp_path / "resaved.csv"
    path.write_bytes(f"Weather export\n\n{text}".replace("\n", "\r\n").encode("utf-16"))
    clean, resaved = (weather.read(p).select_dtypes(exclude="str") for p in (saved(name), path))
    pd.testing.assert_frame_equal(resaved, clean)


@settings(max_examples=250)
@given(st.data())
def test_damage_gives_hours_or_an_input_error(texts, tmp_path_factory, data):
    name = data.draw(st.sampled_from(sorted(texts)))
    content = texts[name].encode()
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.sampled_from([0, 1, 3, 20, len(content)]))
    junk = st.sampled_from(
        [b"", b"\n", b",", b'"', b"9", b"-", b"x", b"\0", b"\xff", b"9e99", b"[]"]
    )
    path = tmp_path_factory.mktemp("damaged") / name
    path.write_bytes(content[:start] + data.draw(junk) + content[end:])
    with contextlib.suppress(InputError), warnings.catch_warnings(action="error"):
        hours = weather.read(path)
        assert not hours.duplicated(["station", "time"]).any()
        assert hours["temp_c"].dropna().between(-90, 60).all()


def test_a_mistyped_setting_names_the_right_one(saved):
    with pytest.raises(InputError, match="openweather_units"):
        weather.read(saved("bulk.csv"), openweather_unit="metric")
