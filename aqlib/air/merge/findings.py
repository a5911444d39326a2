"""The weather report's sentences and tables."""

import pandas as pd

from aqlib.air.merge import pairing
from aqlib.air.merge.associations import VARIABLES
from aqlib.air.merge.build import Merge
from aqlib.air.merge.registry import DISAGREEMENT
from aqlib.config.weather import WeatherSettings
from aqlib.report import count, listing
from aqlib.weather import openmeteo
from aqlib.weather.readers import models

# A link is named if it is at least this strong, and this many standard errors from none.
NOTABLE_CORRELATION, NOTABLE_ERRORS = 0.2, 4
MOST_LINKS = 3
LOW_COVERAGE = 0.75
PAIRING_COLUMNS = {
    "aqsid": "Site",
    "site_name": "Name",
    "weather_station": "Station",
    "distance_km": "km",
    "weather_coverage": "Days with weather",
    "pairing": "Paired by",
}
PAIRING_FORMATS = {"distance_km": "{:.1f}", "weather_coverage": "{:.0%}"}
REGISTRY_COLUMNS = {
    "aqsid": "Site",
    "site_name": "Name",
    "county_name": "County",
    "data_status": "Status",
    "pollutants": "Pollutants",
    "first_date": "From",
    "last_date": "To",
    "coordinate_source": "Coordinates from",
    "notes": "Notes",
}
STATION_COLUMNS = {
    "station": "Station",
    "source": "Format",
    "first_time": "From (UTC)",
    "last_time": "To (UTC)",
    "n_read": "Reports",
    "n_hours": "Hours",
    "n_repeated": "Same hour",
    "n_empty": "Empty",
}
STATION_FORMATS = {"first_time": "{:%Y-%m-%d}", "last_time": "{:%Y-%m-%d}"}
FILE_COLUMNS = {"file": "File", "kind": "Read as", "n_reports": "Reports", "note": "Note"}
CORRELATION_COLUMNS = {"pollutant": "Pollutant", "sites": "Sites", "days": "Site-days"} | {
    name: label.partition(" (")[0] for name, (label, *_) in VARIABLES.items()
}
CORRELATION_FORMATS = dict.fromkeys(VARIABLES, "{:+z.2f}")


def answer(merge: Merge, correlations: pd.DataFrame) -> list[str]:
    """Return the headline and the sentences under it."""
    sites, stations = _measuring(merge), merge.stations[merge.stations["n_hours"] > 0]
    if stations.empty:
        return [
            "There is no weather to set beside the pollutants.",
            f"The site registry lists {count(len(merge.registry), 'site')}, and the weather "
            "columns of aq_weather_daily are empty.",
            "Put station or Open-Meteo files in data/raw/weather, or run aqlib fetch.",
        ]
    if sites.empty:
        first, last = stations["first_time"].min(), stations["last_time"].max()
        return [
            f"Read {count(stations['n_hours'].sum(), 'hour')} of weather at "
            f"{count(len(stations), 'station')}, from {first:%Y-%m-%d} to {last:%Y-%m-%d}.",
            "There are no pollutant days to join them to. Put air files in data/raw/air.",
        ]
    paired = sites.dropna(subset="weather_station")
    distances = paired["distance_km"].dropna()
    pairs = f"{len(paired):,} of {count(len(sites), 'site')} "
    pairs += f"{'has' if len(paired) == 1 else 'have'} a weather station"
    if len(distances):
        pairs += f", typically {distances.median():.1f} km away"
    links = _links(correlations)
    if not links:
        too_weak = "No pollutant shows a clear link with the day's weather."
        too_few = "There are too few days with weather to look for links with the pollutants."
        return [f"{pairs}.", too_weak if correlations[list(VARIABLES)].count().any() else too_few]
    return [*links[:MOST_LINKS], f"{pairs}."]


def key_numbers(merge: Merge) -> dict[str, object]:
    """Return the row of figures under the answer."""
    sites = _measuring(merge)
    numbers: dict[str, object] = {
        "weather stations": len(merge.stations),
        "station hours": int(merge.stations["n_hours"].sum()),
        "sites in the registry": len(merge.registry),
        "pollutant days, all kept": merge.n_pollutant_days,
    }
    if sites["weather_coverage"].count():
        numbers["of a typical site's days have weather"] = (
            f"{sites['weather_coverage'].fillna(0).median():.0%}"
        )
    return numbers


def cautions(merge: Merge, settings: WeatherSettings) -> list[str]:
    """Return a paragraph for each thing that weakens the results."""
    sites, stations = _measuring(merge), merge.stations
    remedies = {
        pairing.TOO_FAR: f"The limit, weather.max_distance_km, is {settings.max_distance_km:g}.",
        pairing.NO_PLACE: "Add a CSV with aqsid, latitude and longitude, or EPA's aqs_sites.",
        pairing.NO_CLOCK: "Give utc_offset_hours under weather.sites.",
        pairing.NO_OVERLAP: "Add weather for the same period.",
    }
    found = [
        _about(sites["aqsid"][sites["pairing"] == reason], "site", f"No weather ({reason})", remedy)
        for reason, remedy in remedies.items()
    ]
    found += [
        _about(
            sites["aqsid"][sites["pairing"] == pairing.COUNTY],
            "site",
            "Paired by county, at an unknown distance",
            "Coordinates would settle it.",
        ),
        _about(
            sites["aqsid"][sites["weather_coverage"] < LOW_COVERAGE],
            "site",
            f"Weather on under {LOW_COVERAGE:.0%} of the days",
        ),
        _about(
            sites["aqsid"][sites["notes"].astype("str").str.contains(DISAGREEMENT, na=False)],
            "site",
            "Sources disagree on the coordinates",
            "The registry's notes say by how much.",
        ),
        _about(
            stations["station"][stations["lat"].isna()],
            "station",
            "No coordinates",
            "Add NOAA's isd-history.csv to data/raw/weather, or set weather.stations.",
        ),
        _about(
            stations["station"][stations["n_conflicts"] > 0],
            "station",
            f"Repeats disagree on {count(stations['n_conflicts'].sum(), 'hour')}",
            "The first, by file name and line, was kept.",
        ),
        _about(
            stations["station"][stations["n_impossible"] > 0],
            "station",
            f"Blanked {count(stations['n_impossible'].sum(), 'impossible value')}",
        ),
    ]
    for note, files in merge.files[merge.files["note"] != ""].groupby("note"):
        found.append(_about(files["file"], "file", f"Not used, since {note}"))
    return [paragraph for paragraph in found if paragraph]


def account(merge: Merge) -> str:
    """Account for every weather report that was read."""
    totals = merge.stations[["n_read", "n_hours", "n_repeated", "n_empty"]].sum()
    if not totals["n_read"]:
        return "No weather report was read."
    return (
        f"Of {count(totals['n_read'], 'weather report')}, {totals['n_hours']:,} became hours, "
        f"{totals['n_repeated']:,} fell in an hour that already had one, and "
        f"{totals['n_empty']:,} were summaries or held no usable value."
    )


def weakest_first(merge: Merge) -> pd.DataFrame:
    """Return the sites with those that have no station first, then the most distant."""
    sites = merge.registry
    order = sites.assign(is_paired=sites["weather_station"].notna())
    order = order.sort_values(
        ["is_paired", "distance_km"], ascending=[True, False], na_position="first", kind="stable"
    )
    return sites.loc[order.index]


def method(merge: Merge, settings: WeatherSettings) -> list[str]:
    """Return the rules that depend on the settings, and the credit that the data ask for."""
    is_modelled = merge.stations["source"].astype("str").str.contains(models.SOURCE).any()
    return [
        f"A site takes the nearest station within {settings.max_distance_km:g} km that has "
        "temperature, humidity and wind for at least "
        f"{settings.min_relative_coverage:.0%} as many of its days as the best station in range.",
        f"A daily weather value needs {settings.min_day_capture:.0%} of the day's hours.",
        f"{openmeteo.CREDIT} Its values are a model's, not measurements." if is_modelled else "",
    ]


def _measuring(merge: Merge) -> pd.DataFrame:
    return merge.registry[merge.registry["n_records"] > 0]


def _links(correlations: pd.DataFrame) -> list[str]:
    sentences = []
    for row in correlations.to_dict("records"):
        least = max(NOTABLE_CORRELATION, NOTABLE_ERRORS * (row["sites"] / row["days"]) ** 0.5)
        notable = [name for name in VARIABLES if abs(row[name]) >= least]
        if strongest := sorted(notable, key=lambda name: -abs(row[name]))[:2]:
            words = [VARIABLES[name][1 if row[name] > 0 else 2] for name in strongest]
            values = listing(f"{abs(row[name]):.2f}" for name in strongest)
            sentences.append(
                f"{row['pollutant']} is higher on {listing(words)} days "
                f"(rank correlation of strength {values} within a month)."
            )
    return sentences


def _about(names: pd.Series, noun: str, fault: str, remedy: str = "") -> str:
    if names.empty:
        return ""
    return f"{fault}: {count(len(names), noun)} ({listing(names)}). {remedy}".strip()
