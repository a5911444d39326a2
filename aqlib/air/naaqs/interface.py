"""The functions that users call on a table of observations.

Each takes `observations` as `air.read` gives them, or any DataFrame with aqsid, parameter_code,
poc, datetime (local standard time), value and units. `monitors` is from `read_monitors`.
`exclusions` lists exceptional events (aqsid, start, and optionally end, parameter_code and poc),
or is "requested" to leave out all that carry a request flag.
"""

import pandas as pd
import pyarrow as pa

from aqlib import io
from aqlib.air.frames import meaning_of
from aqlib.air.naaqs import outlook
from aqlib.air.naaqs.assessment import Assessment
from aqlib.air.naaqs.days import reduce_to_days
from aqlib.air.naaqs.epa_workbooks import EPA_VALUES, epa_values_in
from aqlib.air.naaqs.events import Events, Exclusions
from aqlib.air.naaqs.index import daily_index
from aqlib.air.naaqs.network import Network
from aqlib.air.naaqs.reconciliation import reconcile_with
from aqlib.air.naaqs.trail import Explanation, explanation
from aqlib.aqs.codes import site_id
from aqlib.errors import InputError


def assess(
    observations: pd.DataFrame, monitors: pd.DataFrame | None = None, exclusions: Exclusions = None
) -> Assessment:
    """Do the work once, for both `.annual` and `.design_values`."""
    network = Network(monitors)
    days = reduce_to_days(observations, network, Events(exclusions))
    return Assessment(days, network, _names(observations))


def annual_statistics(
    observations: pd.DataFrame, monitors: pd.DataFrame | None = None, exclusions: Exclusions = None
) -> pd.DataFrame:
    """Return each site's or monitor's annual statistics, as in the table naaqs_annual."""
    return assess(observations, monitors, exclusions).annual


def design_values(
    observations: pd.DataFrame, monitors: pd.DataFrame | None = None, exclusions: Exclusions = None
) -> pd.DataFrame:
    """Return every standard's design values, as in the table naaqs_design_values.

    `year` is the period's last. `exceeds` is null unless `valid`, and `reason` says why.
    """
    return assess(observations, monitors, exclusions).design_values


def explain(
    observations: pd.DataFrame,
    aqsid: str,
    standard: str,
    year: int | None = None,
    monitors: pd.DataFrame | None = None,
    exclusions: Exclusions = None,
    *,
    poc: int | None = None,
) -> Explanation:
    """Return the trail behind one design value: monitors, ranks, completeness and roundings."""
    assessment = assess(observations, monitors, exclusions)
    return explanation(
        assessment, meaning_of(aqsid, site_id, "aqsid", "arguments") or "", standard, year, poc
    )


def headroom(
    observations: pd.DataFrame,
    monitors: pd.DataFrame | None = None,
    exclusions: Exclusions = None,
    *,
    year: int | None = None,
) -> pd.DataFrame:
    """Return the value at which each site would violate in `year`, and its days at that so far."""
    return outlook.headroom_of(assess(observations, monitors, exclusions), year)


def exceedance_days(
    observations: pd.DataFrame, monitors: pd.DataFrame | None = None, exclusions: Exclusions = None
) -> pd.DataFrame:
    """Return each day above the level of a short-term standard."""
    return outlook.exceedance_days_of(assess(observations, monitors, exclusions))


def county_design_values(
    observations: pd.DataFrame, monitors: pd.DataFrame | None = None, exclusions: Exclusions = None
) -> pd.DataFrame:
    """Return each county's highest valid design value, by standard and period."""
    return outlook.county_values(design_values(observations, monitors, exclusions))


def reconcile(
    observations: pd.DataFrame,
    workbooks: io.Paths,
    monitors: pd.DataFrame | None = None,
    exclusions: Exclusions = None,
) -> pd.DataFrame:
    """Compare our design values with those in EPA's workbooks, and suggest why any differ."""
    tables = [EPA_VALUES.empty_table(), *map(epa_values_in, io.discover(workbooks))]
    if not sum(map(len, tables)):
        raise InputError("No site-level table of an EPA design-value workbook was found there.")
    return reconcile_with(assess(observations, monitors, exclusions), pa.concat_tables(tables))


def daily_aqi(observations: pd.DataFrame, monitors: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return each site's daily AQI. Unlike the standards, it uses preliminary data and events."""
    assessment = assess(observations, monitors)
    return assessment.named(daily_index(assessment.days))


def _names(observations: pd.DataFrame) -> pd.DataFrame | None:
    names = [name for name in ("site_name", "county_name") if name in observations]
    if not names or not isinstance(observations, pd.DataFrame):
        return None
    rows = observations[["aqsid", *names]]
    # Rows mostly come in long runs of one site, and comparing neighbours is cheaper than hashing.
    sites = rows["aqsid"].array
    rows = rows.iloc[1:][sites[1:] != sites[:-1]]
    rows = pd.concat([observations[["aqsid", *names]].head(1), rows]).drop_duplicates()
    return rows.astype("str").assign(aqsid=[site_id(str(site).strip()) for site in rows["aqsid"]])
