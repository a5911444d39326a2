"""Summaries of the stored results, for the page that shows what the instruments measured."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aqlib.instruments import findings, optics, tables
from aqlib.instruments.catalogue import INSTRUMENTS
from aqlib.report.html import count, listing
from aqlib.workspace import Workspace

# The results that a reader looks for first, in words and with their units.
HIGHLIGHTS = {
    "eBC": ("black carbon", "ng/m³"),
    "abs_550": ("absorption at 550 nm", "Mm⁻¹"),
    "AAE": ("AAE", ""),
    "sca_550": ("scattering at 550 nm", "Mm⁻¹"),
    "SAE": ("SAE", ""),
    "total_num": ("particle number", "per cm³"),
    "total_num_all": ("particle number", "per cm³"),
    "GMD_num": ("GMD", "{size}"),
    "GSD_num": ("GSD", ""),
    "PM_Total": ("particle mass", "µg/m³"),
    "Conc": ("particle mass", "µg/m³"),
    "Volatile_Fraction": ("volatile fraction", ""),
    "Thermal_OC": ("organic carbon", "µgC/m³"),
    "Thermal_EC": ("elemental carbon", "µgC/m³"),
    "OC_EC": ("OC/EC", ""),
    "SO42-": ("sulfate", "µg/m³"),
    "NO3-": ("nitrate", "µg/m³"),
    "NH4+": ("ammonium", "µg/m³"),
    "ion_balance": ("cations/anions", ""),
    "PM2.5": ("PM2.5", "µg/m³"),
    "PM10": ("PM10", "µg/m³"),
    "S": ("sulfur", "ng/m³"),
    "Fe": ("iron", "ng/m³"),
    "Pb": ("lead", "ng/m³"),
}
MOST_VOCS = 3
MIN_HOURS_FOR_CYCLE = 12
RESULT_COLUMNS = {
    **{"name": "Instrument", "result": "Result", "unit": "Unit", "values": "Values"},
    **{"mean": "Mean", "median": "Median", "p05": "5th percentile", "p95": "95th percentile"},
}


@dataclass(frozen=True)
class Profile:
    """One physical instrument's stored results."""

    name: str
    instrument: str
    results: pd.DataFrame
    distribution: pd.DataFrame | None
    """dN/dlogDp, with a column for each diameter."""

    @property
    def size_unit(self) -> str:
        """The unit of the diameters."""
        return INSTRUMENTS[self.instrument].size_unit


def stored_profiles(workspace: Workspace) -> list[Profile]:
    """Read the results of every instrument in the workspace."""

    def read(instrument: str, serial: str, kind: str) -> pd.DataFrame:
        table = workspace.table(tables.output_table(instrument, kind).name, serial=serial)
        return table.set_index("time").select_dtypes("number")

    profiles = []
    for unit in findings.named(workspace.table(tables.OVERVIEW.name)).itertuples():
        spectra = None
        if INSTRUMENTS[unit.instrument].size_unit:
            spectra = read(unit.instrument, unit.serial, "dndlogdp").rename(columns=float)
            spectra = spectra.dropna(axis=1, how="all").sort_index(axis=1)
        results = read(unit.instrument, unit.serial, "output")
        profiles.append(Profile(unit.name, unit.instrument, results, spectra))
    return profiles


def highlights(profiles: list[Profile]) -> pd.DataFrame:
    """Describe each instrument's main results. A ratio or exponent has a median but no mean."""
    rows = [
        (
            *(profile.name, label, unit, len(values)),
            values.mean() if unit and not result.startswith("GMD") else np.nan,
            *values.quantile([0.5, 0.05, 0.95]),
        )
        for profile in profiles
        for result, label, unit in _highlighted(profile)
        if len(values := profile.results[result].dropna())
    ]
    return pd.DataFrame(rows, columns=list(RESULT_COLUMNS))


def daily_cycles(hourly: pd.DataFrame, overview: pd.DataFrame) -> pd.DataFrame:
    """Return each instrument's mean by hour of day, from hours that are at least half kept."""
    labels = findings.named(overview)
    labels["label"] = labels["name"] + " " + labels["quantity"]
    hours = hourly[hourly["passed_hours"] >= 0.5].merge(labels, on=["instrument", "serial"])
    cycles = hours.groupby(["label", hours["time"].dt.hour])["after"].mean().unstack()
    cycles = cycles.reindex(index=labels["label"], columns=range(24))
    return cycles[(cycles.count(axis=1) >= MIN_HOURS_FOR_CYCLE) & (cycles.mean(axis=1) > 0)]


def absorption_spectra(profiles: list[Profile]) -> dict[str, pd.Series]:
    """Return each photometer's mean absorption by wavelength, in Mm⁻¹."""
    spectra = {}
    for profile in profiles:
        names = [n for n in profile.results if re.fullmatch(r"abs_\d+", n) and n != "abs_550"]
        whole = profile.results[names].dropna()
        if "eBC" in profile.results and len(whole):
            spectra[profile.name] = whole.mean().rename(lambda name: int(name[4:]))
    return spectra


def exponent_of(spectrum: pd.Series) -> float:
    """Return the AAE of a mean spectrum."""
    return float(optics.angstrom_exponent(spectrum.to_numpy()[:, None], spectrum.index)[0])


def headline(table: pd.DataFrame, period: str | None) -> tuple[str, ...]:
    """State the main result of the instrument with the most values, then a few others'."""
    amounts = table.dropna(subset="mean").drop_duplicates("name")
    if amounts.empty:
        return ("No result passed QC with enough coverage; the quality page says why.",)
    kinds = amounts.sort_values("values", ascending=False, kind="stable").drop_duplicates("result")
    _, *others = [
        f"{findings.figure(row.mean)} {row.unit} for {row.result} ({row.name})"
        for row in kinds.itertuples()
    ]
    basis = f"means of {period} averages" if period else "means of single measurements"
    lead = kinds.iloc[0]
    return (
        f"{lead['name']}: {lead['result']} averaged {findings.figure(lead['mean'])} "
        f"{lead['unit']}.",
        f"Nine in ten of its {count(lead['values'], 'value')} lie between "
        f"{findings.figure(lead['p05'])} and {findings.figure(lead['p95'])} {lead['unit']}.",
        f"Other means: {listing(others[:4])}." if others else "",
        f"These are {basis} after QC, each over its own instrument's period.",
    )


def _highlighted(profile: Profile) -> Iterator[tuple[str, str, str]]:
    if profile.instrument == "VOC":
        species = [name for name in profile.results if name not in ("n", "coverage")]
        yield from ((name, name, "in the file's unit") for name in species[:MOST_VOCS])
        return
    for result, (label, unit) in HIGHLIGHTS.items():
        if result in profile.results:
            yield result, label, unit.format(size=profile.size_unit)
