import pandas as pd
import pyarrow as pa
import pytest

from aqlib.weather.readers import monitors
from aqlib.weather.reports import Station, by_station


def test_each_site_keeps_its_own_clock_and_way_of_averaging_wind():
    series = [
        ("480290001", "61104", "degrees", [0, 0, 90, 90]),
        ("480290001", "61103", "m/s", [0, 0, 2, 2]),
        ("060370001", "61104", "degrees", [0, 0, 90, 90]),
        ("480290002", "61104", "degrees", [10] * 4),
    ]
    times = pd.date_range("2024-01-01", periods=4, freq="15min")
    rows = [
        (site, code, 1, time, float(value), units, 15)
        for site, code, units, values in series
        for time, value in zip(times, values, strict=True)
    ]
    offsets = {"480290001": -6, "060370001": -8, "480290002": None}
    sites = {site: Station(site, "Monitor", utc_offset_hours=offsets[site]) for site in offsets}
    table = pa.Table.from_pandas(pd.DataFrame(rows, columns=monitors.COLUMNS))
    found = {
        station.id: [(hour["time"].hour, hour["wind_deg"]) for hour in hours.to_pylist()]
        for station, hours in by_station(monitors.read_rows(table, sites))
    }
    # By hand: calm readings carry no weight, and a vane alone weighs all alike.
    assert found == {"480290001": [(6, pytest.approx(90))], "060370001": [(8, pytest.approx(45))]}
