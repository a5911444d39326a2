"""The invented weather files, saved again or with a stamp beyond reason."""

import pandas as pd
import pytest

from aqlib import weather
from tests.saving import resaved

TABLES = ["bulk.csv", "lcd1.csv", "lcd2.csv", "ghcnh.psv", "global_hourly.csv", "tamis.txt"]


@pytest.mark.parametrize("name", [*TABLES, "meteo.csv"])
def test_hours_however_they_are_saved(saved, texts, tmp_path, name):
    clean = weather.read(saved(name))
    for way, path in resaved(texts[name], name, tmp_path):
        pd.testing.assert_frame_equal(weather.read(path), clean, obj=way)


def test_lcd_text_cells_keep_their_point_beside_decimal_commas(texts, tmp_path):
    text = texts["lcd2.csv"].replace(",", ";").replace(".", ",").replace("16,093", "16.093V")
    (tmp_path / "a.csv").write_text(text)
    assert weather.read(tmp_path)["visibility"].tolist() == [16093]


def test_a_pressure_with_a_thousands_comma(saved):
    hours = weather.read(saved("bulk.csv", ("1012", '"1,012"'), ("1013", '"1,013"')))
    assert hours["pressure"].tolist() == [1012, 1013, 1013]


def test_one_name_typed_on_two_systems_is_one_station(saved, tmp_path):
    saved("bulk.csv", ("Alamo", "\u00c1lamo"))
    saved("bulk.csv", ("Alamo", "A\u0301lamo"), as_name="mac.csv")
    assert weather.read(tmp_path)["station"].tolist() == ["\u00c1lamo"] * 3


def test_a_stamp_in_the_year_1_or_9999_is_refused_quickly(texts, tmp_path, capped):
    paths = []
    for year, seconds in (("0001", "-62135596800"), ("9999", "253402214400")):
        for name, text in texts.items():
            usual = {
                "bulk.csv": "1721001600",
                "meteo.json": "2025",
                "722530-12921-2023.txt": "2023",
            }
            wild = seconds if name == "bulk.csv" else year
            paths.append(tmp_path / f"{year} {name}")
            paths[-1].write_text(text.replace(usual.get(name, "2024"), wild, 1), encoding="utf-8")
    for path, message in zip(paths, capped("weather.read(path)", *paths), strict=True):
        assert "years 1900 to 2100" in message, (path.name, message)


@pytest.mark.parametrize("typed", ["ALAMO", "Alamo.", "\uff21lamo"])
def test_a_name_typed_another_way_in_one_row_is_the_same_station(saved, typed):
    clean = weather.read(saved("bulk.csv"))
    changed = saved("bulk.csv", ("00:00:00 +0000 UTC,-18000,Alamo", f"00:00:00Z,-18000,{typed}"))
    pd.testing.assert_frame_equal(weather.read(changed), clean)
