"""The sentences of the delivery page."""

import pandas as pd

from aqlib.config.postgres import PostgresSettings
from aqlib.report.html import listing


def postgres_finding(loads: pd.DataFrame, settings: PostgresSettings) -> str:
    """Say what the database now holds."""
    if loads.empty:
        why = "AQ_POSTGRES_URL is not set"
        why = why if settings.enabled and settings.tables else "the settings turn it off"
        return f"Postgres was skipped: {why}."
    current = loads[loads["status"].isin(["loaded", "unchanged"])]
    if current.empty:
        return "No table was loaded into Postgres."
    schema = current["destination"].iloc[0].rpartition(".")[0]
    return (
        f"The Postgres schema {schema} is up to date for {len(current)} of {len(loads)} tables, "
        f"with {current['rows'].sum():,} rows."
    )


def r_finding(bundles: pd.DataFrame) -> str:
    """Say which files R users have."""
    written = bundles.loc[bundles["status"] == "written", "destination"]
    if written.empty:
        return "No file was written for R."
    names = listing(written.str.removeprefix("data/rds/"), len(written))
    return f"For R, data/rds/ has {names}."


def problems(*deliveries: pd.DataFrame) -> list[str]:
    """Return a sentence for each table that exists but was not delivered."""
    return [
        f"{row['destination']} was not delivered. {row['note']}"
        for rows in deliveries
        for row in rows.to_dict("records")
        if row["status"] in ("skipped", "failed")
    ]
