"""Pairing and the join. A tenth of a degree of latitude is 11.12 km."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from aqlib import InputError, Workspace
from aqlib.air.merge import findings, pairing, staging
from aqlib.air.tables.summaries import POLLUTANT_DAILY

BEXAR = {"aqsid": "480290052", "latitude": 29.5, "longitude": -98.5}


def chosen(study, site=BEXAR["aqsid"]):
    return study.registry.loc[site, ["weather_station", "distance_km", "pairing"]].tolist()


def test_the_nearest_station_with_data_for_the_period(study):
    study.sites(BEXAR)
    study.station("Closed", 29.5, -98.5, start="2019-07-01")
    study.station("Patchy", 29.51, -98.5, n_hours=54)
    study.station("Wind only", 29.52, -98.5, temp_c=np.nan, humidity=np.nan)
    study.station("Near", 29.6, -98.5, n_hours=78)
    study.station("Far", 29.8, -98.5)
    study.merge()
    assert chosen(study) == ["Near", pytest.approx(11.12, abs=0.001), "nearest"]
    assert study.registry["weather_coverage"].tolist() == [0.75]
    study.merge(min_relative_coverage=1)
    assert chosen(study)[0] == "Far"


def test_the_distance_limit_holds_even_within_the_county(study):
    study.sites(BEXAR)
    study.station("Far", 30.0, -98.5, county_name="Bexar")
    merge = study.merge()
    assert chosen(study)[2] == pairing.TOO_FAR
    assert study.daily["temp_c"].isna().all()
    assert "max_distance_km" in findings.cautions(merge, study.workspace.settings.weather)[0]
    study.merge(max_distance_km=55.6)
    assert chosen(study)[0] == "Far"


def test_the_county_decides_where_coordinates_are_lacking(study):
    # Bexar by the station's point, Karnes by name; Washington County, Texas, is not Oregon's.
    study.sites({"aqsid": "480290052"}, {"aqsid": "482551070"}, {"aqsid": "484770001"})
    study.station("In Bexar", 29.5, -98.5)
    study.station("Unplaced", np.nan, np.nan, county_name="KARNES COUNTY")
    study.station("Hillsboro", 45.54, -122.95, county_name="Washington")
    study.merge()
    assert study.registry["weather_station"].dropna().tolist() == ["In Bexar", "Unplaced"]
    assert study.registry["pairing"].tolist() == ["county", "county", pairing.NO_PLACE]
    assert study.registry["distance_km"].isna().all()


def test_each_site_has_days_on_its_own_clock(study):
    # Hudspeth County keeps Mountain time and Jeff Davis County Central time.
    place = {"latitude": 30.7, "longitude": -104.9}
    study.sites({"aqsid": "482290001"} | place, {"aqsid": "482430001"} | place)
    study.station("Between", 30.7, -104.9)
    study.merge()
    first = study.daily[study.daily["date_local"] == "2024-07-01"]
    assert study.registry["utc_offset_hours"].tolist() == [-7, -6]
    assert first["temp_c_min"].tolist() == [0.7, 0.6]
    assert first["temp_c"].tolist() == [1.85, 1.75]
    assert first["rain_1h_sum"].isna().all()


def test_the_merge_neither_adds_nor_loses_a_row(study):
    study.sites(BEXAR, {"aqsid": "060371103"}, {"aqsid": "Roof"}, days=("2024-06-20", "2024-07-09"))
    study.station("A", 29.6, -98.5)
    study.station("A", 29.6, -98.5, start="2024-07-03")
    merge = study.merge()
    before = study.workspace.table("pollutant_daily")
    pd.testing.assert_frame_equal(study.daily[POLLUTANT_DAILY.names], before)
    assert study.daily["temp_c"].count() == 7
    assert chosen(study, "Roof")[2] == pairing.NO_CLOCK
    account = merge.stations.loc[0, ["n_read", "n_hours", "n_repeated", "n_conflicts"]]
    assert account.tolist() == [240, 168, 72, 72]


def test_weather_hourly_has_the_stations_own_calendar(study):
    study.station("A", 29.6, -98.5, start="2024-01-01 05:00", n_hours=2)
    study.merge()
    hours = study.workspace.table("weather_hourly", location="A")
    assert hours[["year", "month", "hour", "season"]].to_numpy().tolist() == [
        [2023, 12, 23, "DJF"],
        [2024, 1, 0, "DJF"],
    ]


def test_new_pollutant_days_reuse_the_weather(study, monkeypatch):
    study.sites(BEXAR, days=("2024-07-01", "2024-07-02"))
    study.station("A", 29.6, -98.5)
    study.station("B", 29.7, -98.5)
    study.merge()
    study.sites(BEXAR)
    with monkeypatch.context() as patch:
        patch.delattr(staging, "by_station")
        patch.delattr(staging, "hours_of")
        study.merge()
    assert study.daily["temp_c_min"].tolist() == [0.6, 3.0, 5.4, 7.8]


def test_a_changed_weather_file_is_read_again(study):
    study.sites(BEXAR)
    study.station("A", 29.6, -98.5)
    study.merge()
    path = study.raw / "1.csv"
    path.write_text(path.read_text().replace(",50,", ",60,"))
    study.merge()
    assert set(study.daily["humidity"]) == {60}


def test_the_batches_can_travel_to_a_cluster(study, monkeypatch):
    class Pickling(ThreadPoolExecutor):
        def submit(self, *call):
            sent.append(call)
            return super().submit(*pickle.loads(pickle.dumps(call)))

    sent = []
    study.sites(BEXAR)
    study.station("A", 29.6, -98.5)
    with Pickling() as executor:
        monkeypatch.setattr(Workspace, "executor", executor)
        study.merge()
    assert len(sent) == 4
    assert study.daily["temp_c_min"].tolist() == [0.6, 3.0, 5.4, 7.8]


def test_expected_counts_stop_the_run(study):
    study.sites(BEXAR)
    study.station("Only", 29.5, -98.5, n_hours=54)
    study.merge(expect_reports=54, expect_stations=1)
    with pytest.raises(InputError, match="hold 54 reports"):
        study.merge(expect_reports=60)
    with pytest.raises(InputError, match="expect_stations is 15"):
        study.merge(expect_stations=15)


def test_stations_give_the_same_tables_alone_as_in_one_batch(study, monkeypatch):
    places = {f"48029000{n}": 29.0 + n for n in range(3)}
    study.sites(*(BEXAR | {"aqsid": site, "latitude": lat} for site, lat in places.items()))
    for name, lat in zip("cab", places.values(), strict=True):
        study.station(name, lat, -98.5, humidity=lat)
    results = []
    for least, n_parts in ((1, 3), (1000, 1)):
        monkeypatch.setattr("aqlib.air.merge.build.LEAST_REPORTS_IN_A_BATCH", least)
        assert len(study.merge().hourly.folders) == n_parts
        assert study.daily.groupby("aqsid")["humidity"].mean().to_dict() == places
        names = ("weather_hourly", "weather_stations", "aq_weather_daily")
        results.append([study.workspace.arrow(name) for name in names])
    assert results[0] == results[1]
