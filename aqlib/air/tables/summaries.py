"""The daily and monthly tables."""

from aqlib.air.tables.observations import (
    AQSID,
    COUNTY_NAME,
    PARAMETER_CODE,
    POLLUTANT_GROUP,
    POLLUTANT_NAME,
    SITE_NAME,
    UNITS,
)
from aqlib.store.table import Column, Table

_LABELS = [PARAMETER_CODE, POLLUTANT_NAME, POLLUTANT_GROUP, COUNTY_NAME, SITE_NAME]

POLLUTANT_DAILY = Table(
    "pollutant_daily",
    "Each site's day by parameter, with collocated monitors averaged. Invalid days are kept. "
    "Rows go by pollutant group, then by site.",
    [
        AQSID,
        Column("date_local", "date", "The day, in local standard time", required=True),
        *_LABELS,
        Column("mean", "float", "The day's mean; empty if only a maximum is known", "see units"),
        Column("min", "float", "The lowest hour; empty for a 24-hour value", "see units"),
        Column("max", "float", "The highest hour; empty for a 24-hour value", "see units"),
        Column("std", "float", "Standard deviation of the hours, over n - 1", "see units"),
        Column("n_hours", "int", "Distinct hours covered; 24 for a 24-hour sample", "h"),
        Column("completeness_pct", "float", "n_hours / 24, from 0 to 1", "fraction"),
        Column("valid_day", "bool", "Whether 75% of the day is covered", required=True),
        UNITS,
        Column("max_8hr", "float", "The highest 8-hour mean, from a daily summary", "see units"),
        Column("is_regulatory", "bool", "False if the day rests on preliminary data"),
    ],
    key=["aqsid", "parameter_code", "date_local"],
    csv=True,
)

POLLUTANT_MONTHLY = Table(
    "pollutant_monthly",
    "Each site's month by parameter, over the means of its valid days.",
    [
        AQSID,
        Column("year_month", "text", "The month, as YYYY-MM", required=True),
        *_LABELS,
        Column("monthly_mean", "float", "Mean of the valid daily means", "see units"),
        Column("monthly_min", "float", "The lowest of them", "see units"),
        Column("monthly_max", "float", "The highest of them", "see units"),
        Column("monthly_std", "float", "Their standard deviation, over n - 1", "see units"),
        Column("n_valid_days", "int", "Valid days in the month", required=True),
        Column("completeness_pct", "float", "Valid days over calendar days, 0 to 1", "fraction"),
        Column("valid_month", "bool", "Whether 75% of the calendar days are valid", required=True),
        UNITS,
    ],
    key=["aqsid", "parameter_code", "year_month"],
    csv=True,
)
