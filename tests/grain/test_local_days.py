"""Each hour's temperature is its number, so a day's minimum shows where the day began."""

import json

import pandas as pd
import pytest

from aqlib import InputError, grain
from aqlib.config.grain import GrainSettings
from aqlib.grain.tables import WEATHER_FIELDS
from tests.saving import damaged, resaved

DAILY_CSV = """latitude,longitude,elevation,utc_offset_seconds,timezone
53.2,63.6,170.0,18000,Asia/Qostanay

time,temperature_2m_mean (°C),precipitation_sum (mm)
2025-01-12,-14.5,0.00
2025-01-13,-9.0,1.25
"""


def at(timezone, latitude=53.2, longitude=63.6):
    place = {"latitude": latitude, "longitude": longitude, "timezone": timezone}
    return GrainSettings(locations={"here": place})


@pytest.mark.parametrize(
    ("year", "settings", "first_hour"),
    [
        (2025, None, 19),
        (2023, None, 18),  # Kostanay was at UTC+6 until March 2024.
        (2025, GrainSettings(utc_offset_hours=6), 18),
        (2025, at("Asia/Kolkata"), 19),
    ],
)
def test_days_begin_at_local_midnight(tmp_path, hourly_reply, year, settings, first_hour):
    (tmp_path / "w.json").write_bytes(hourly_reply(f"{year}-01-01", f"{year}-01-02"))
    days = grain.read_weather(tmp_path, settings)
    assert days["status"].tolist() == ["partial", "complete", "partial"]
    assert days.loc[1, "date"] == pd.Timestamp(year, 1, 2)
    assert days.loc[1, WEATHER_FIELDS].tolist() == [
        first_hour + 23,
        first_hour,
        first_hour + 11.5,
        70,
        12,
    ]
    assert days.loc[[0, 2], WEATHER_FIELDS].isna().all(axis=None)


def test_a_change_of_clocks_makes_a_short_but_complete_day(tmp_path, hourly_reply):
    (tmp_path / "w.json").write_bytes(hourly_reply("2025-03-29", "2025-03-31"))
    day = grain.read_weather(tmp_path, at("Europe/Berlin")).set_index("date").loc["2025-03-30"]
    assert (day["n_hours"], day["status"], day["precipitation_sum"]) == (23, "complete", 11.5)


def test_a_day_is_pieced_from_two_replies_and_repeats_count_once(tmp_path, hourly_reply):
    for name, day in (("a", "2024-12-31"), ("b", "2025-01-01"), ("c", "2025-01-01")):
        (tmp_path / f"{name}.json").write_bytes(hourly_reply(day, day))
    day = grain.read_weather(tmp_path).set_index("date").loc["2025-01-01"]
    assert (day["status"], day["precipitation_sum"]) == ("complete", 12)


def test_one_null_hour_blanks_the_days_extremes_and_fails_the_checks(export, hourly_reply):
    folder = export("a.csv", *(f"1,wheat,12,1,2025-01-0{day},,good" for day in (2, 3, 9)))
    (folder / "w.json").write_bytes(hourly_reply("2025-01-01", "2025-01-03", blank=[30]))
    staged = grain.stage(folder)
    weather = grain.stage_weather(staged.replies)
    fact = grain.join_weather(staged.storage, weather.days).to_pandas(date_as_object=False)
    assert fact["has_weather"].tolist() == [False, True, False]
    assert fact["temperature_2m_max"].isna().tolist() == [True, False, True]
    checks = grain.verify(staged, weather, fact)
    assert checks.loc[checks["result"] == "failed", ["expected", "found"]].to_numpy().tolist() == [
        [8, 1],
        [3, 1],
    ]


def test_daily_values_on_another_clock_are_refused(tmp_path, sample_folder):
    reply = json.loads(next(sample_folder.glob("*.json")).read_text())
    (tmp_path / "w.json").write_text(json.dumps(reply | {"utc_offset_seconds": 0}))
    with pytest.raises(InputError, match=r"w.json: .*UTC\+0.*UTC\+5.*utc_offset_hours"):
        grain.read_weather(tmp_path)
    assert len(grain.read_weather(tmp_path, GrainSettings(utc_offset_hours=0))) == 202
    (tmp_path / "local.json").write_text(json.dumps(reply))
    assert set(grain.read_weather(tmp_path)["source_file"]) == {"local.json"}


def test_each_location_gets_its_own_weather(tmp_path, hourly_reply):
    (tmp_path / "w.json").write_bytes(hourly_reply("2025-01-01", "2025-01-02", 50.4, -104.6))
    with pytest.raises(InputError, match=r"latitude 50\.4.*grain\.locations"):
        grain.read_weather(tmp_path)
    (tmp_path / "k.json").write_bytes(hourly_reply("2025-01-01", "2025-01-02"))
    both = GrainSettings().locations | at("America/Regina", 50.45, -104.6).locations
    days = grain.read_weather(tmp_path, GrainSettings(locations=both)).dropna()
    assert dict(zip(days["location"], days["temperature_2m_min"], strict=True)) == {
        "here": 6,
        "kostanay": 19,
    }


def test_days_from_hours_match_open_meteos_own(reference):
    """Two real replies for Berlin: hours labelled at +9 in °C, and GMT days in °F and inches."""
    folder, berlin = reference / "weather-and-grain/data/open-meteo", at("UTC", 52.55, 13.41)
    ours, theirs = (
        grain.read_weather(folder / name, berlin).set_index("date")
        for name in ("hourly_berlin_tokyo-offset.csv", "daily_berlin_imperial_2014-2024.csv")
    )
    gap = (ours[WEATHER_FIELDS] - theirs[WEATHER_FIELDS]).abs().loc["2020-01-01":"2024-10-20"]
    assert gap["temperature_2m_mean"].count() == 1755
    assert gap.filter(like="temperature").max(axis=None) < 0.08
    assert gap["precipitation_sum"].max() < 0.02
    assert pd.isna(theirs["temperature_2m_max"].iloc[-1])


def test_daily_weather_as_spreadsheets_save_it(tmp_path):
    for way, path in resaved(DAILY_CSV, "weather.csv", tmp_path):
        days = grain.read_weather(path)
        assert days["date"].dt.strftime("%F").tolist() == ["2025-01-12", "2025-01-13"], way
        assert days["temperature_2m_mean"].tolist() == [-14.5, -9], way
        assert days["precipitation_sum"].tolist() == [0, 1.25], way


def test_a_reply_with_none_of_the_fields_is_refused(tmp_path):
    without_units = DAILY_CSV.replace(" (°C)", "").replace(" (mm)", "")
    (tmp_path / "w.csv").write_text(without_units, encoding="utf-8")
    with pytest.raises(InputError, match=r"w\.csv: it has neither.*needs its unit"):
        grain.read_weather(tmp_path)


def test_hours_of_rain_alone_join_another_reply(tmp_path, hourly_reply):
    for name, lacking in (("rain", "temperature_2m"), ("air", "precipitation")):
        reply = json.loads(hourly_reply("2025-01-01", "2025-01-02"))
        del reply["hourly"][lacking]
        (tmp_path / f"{name}.json").write_text(json.dumps(reply))
    day = grain.read_weather(tmp_path).loc[1]
    assert (day["status"], day["precipitation_sum"]) == ("complete", 12)


def test_damaged_weather_gives_days_or_an_input_error(tmp_path):
    outcomes = set()
    for content in damaged(DAILY_CSV, 80):
        (tmp_path / "w.csv").write_bytes(content)
        try:
            days = grain.read_weather(tmp_path)
        except InputError as error:
            assert "w.csv" in str(error)
            outcomes.add("refused")
        else:
            assert 1 <= len(days) <= 2
            outcomes.add("read")
    assert outcomes == {"read", "refused"}
