import pandas as pd
import pytest

import aqlib
from aqlib.air.merge.build import merge_weather
from aqlib.air.tables import weather as tables
from aqlib.air.tables.observations import AIR_SITES
from aqlib.air.tables.summaries import POLLUTANT_DAILY


class Study:
    """A workspace whose air tables are given directly, and whose weather is in files."""

    def __init__(self, folder):
        self.folder = folder
        self.raw = folder / "data" / "raw" / "weather"
        self.raw.mkdir(parents=True)
        # Without any raw file, the workspace would open its sample.
        (self.raw / "sites.csv").write_text("aqsid,latitude,longitude\n")

    def sites(self, *sites, days=("2024-07-01", "2024-07-04")):
        """Store sites, each a dict of air_sites' columns, with a value on each day."""
        described = pd.DataFrame([{"n_records": 9} | site for site in sites])
        rows = described[["aqsid"]].merge(
            pd.Series(pd.date_range(*days), name="date_local"), "cross"
        )
        rows = rows.assign(parameter_code="44201", pollutant_group="Ozone", valid_day=True)
        workspace = aqlib.Workspace(self.folder)
        workspace.save(AIR_SITES, described.reindex(columns=AIR_SITES.names))
        rows = rows.assign(mean=rows.index / 7).reindex(columns=POLLUTANT_DAILY.names)
        workspace.save(POLLUTANT_DAILY, rows)

    def station(self, name, lat, lon, start="2024-07-01", n_hours=120, **columns):
        """Write a master whose temperature counts the hours from `start`, in UTC, in tenths."""
        time = pd.date_range(start, periods=n_hours, freq="h").as_unit("s")
        rows = {"dt": time.astype("int64"), "site_name": name, "lat": lat, "lon": lon}
        rows |= {"temp_c": pd.RangeIndex(n_hours) / 10, "humidity": 50, "wind_speed": 2} | columns
        pd.DataFrame(rows).to_csv(self.raw / f"{len(list(self.raw.iterdir()))}.csv", index=False)

    def merge(self, **settings):
        self.workspace = aqlib.Workspace(self.folder, {"weather": settings})
        merge = merge_weather(self.workspace)
        self.workspace.save(tables.WEATHER_HOURLY, merge.hourly)
        self.workspace.save(tables.WEATHER_STATIONS, merge.stations)
        self.workspace.save(tables.SITE_REGISTRY, merge.registry)
        self.workspace.save(tables.AQ_WEATHER_DAILY, merge.daily)
        self.registry = self.workspace.table("site_registry").set_index("aqsid")
        self.daily = self.workspace.table("aq_weather_daily")
        return merge


@pytest.fixture
def study(workspace):
    return Study(workspace)
