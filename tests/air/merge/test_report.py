import html

import numpy as np
import pandas as pd
import pytest

import aqlib
from aqlib.air.merge import associations
from aqlib.air.sample.network import Network
from aqlib.air.sample.weather import write_master, write_weather_files

OBSERVATIONS = "site,parameter,date,time,value,units\n" + "".join(
    f"482551070,{code},2024-07-15,{hour}:00,{value},{unit}\n"
    for hour in range(24)
    for code, value, unit in [("44201", 40, "ppb"), ("62101", 86, "degF")]
)


def run(run_all, workspace, files):
    for name, text in files.items():
        path = workspace / "data" / "raw" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    result = run_all(workspace, "--only", "air/10,air/20,air/40")
    assert result.returncode == 0, result.stdout + result.stderr
    return sorted(workspace.glob("reports/*/*40_weather.html"))[-1].read_text(encoding="utf-8")


def test_weather_alone_and_a_hostile_name(run_all, workspace):
    name = "<b>$x^$</b>"
    page = run(
        run_all, workspace, {"weather/a.csv": f"dt,location,lat,lon,temp_c\n0,{name},30,-98,9\n"}
    )
    assert "Read 1 hour of weather at 1 station" in page
    assert html.escape(name) in page
    assert name not in page
    assert aqlib.Workspace(workspace).table("aq_weather_daily").empty


def test_no_weather_and_then_the_sites_own(run_all, workspace):
    page = run(run_all, workspace, {"air/a.csv": OBSERVATIONS.replace("62101,", "61999,")})
    tables = aqlib.Workspace(workspace)
    assert "There is no weather" in page
    assert tables.table("site_registry")["data_status"].tolist() == ["active"]
    assert tables.table("aq_weather_daily")["mean"].tolist() == [pytest.approx(0.04)]

    run(
        run_all,
        workspace,
        {"air/a.csv": OBSERVATIONS, "air/b.csv": "aqsid,lat,lon\n482551070,29,-98\n"},
    )
    (day,) = tables.table("aq_weather_daily").itertuples()
    assert (day.weather_station, day.distance_km, day.temp_c) == ("482551070", 0, 30)
    assert tables.table("weather_stations")["lat"].tolist() == [29]


def test_every_sample_format_gives_back_the_networks_weather(tmp_path):
    network = Network(3, 3, "2024-01-01", "2024-02-01")
    write_weather_files(network, tmp_path)
    hours = aqlib.weather.read(tmp_path / "weather")
    for station in network.stations:
        own = hours[hours["lat"] == station.latitude]
        local = own["time"].to_numpy("datetime64[h]") - np.timedelta64(6, "h")
        truth = pd.DataFrame(network.weather(station), network.hours).loc[local]
        assert len(own) > 600
        for name in ("temp_c", "wind_speed", "precipitation_mm"):
            assert np.nanmax(own[name].to_numpy() - truth[name].to_numpy()) < 0.051
    write_master(network, tmp_path / "master.csv")
    assert pd.read_csv(tmp_path / "master.csv").shape == (3 * 31 * 24, 45)


def days(mean, temp_c):
    dates = pd.date_range("2020-01-01", periods=len(mean))
    rows = pd.DataFrame({"aqsid": "1", "date_local": dates, "mean": mean, "temp_c": temp_c})
    return {
        ("Ozone", "ppm"): rows.assign(
            **{name: 0.0 for name in associations.VARIABLES if name not in rows}
        )
    }


def test_a_shared_season_makes_no_correlation_but_a_daily_link_does():
    random = np.random.default_rng(0)
    season = 10 * (pd.date_range("2020-01-01", periods=2000).month % 12 // 3).to_numpy()
    noise, other = random.normal(size=(2, 2000))
    unrelated = associations.correlations(days(season + other, season + noise)).iloc[0]
    related = associations.correlations(days(season - noise, season + noise)).iloc[0]
    assert abs(unrelated["temp_c"]) < 0.07
    assert related["temp_c"] == pytest.approx(-1)
    assert np.isnan(related["humidity"])
