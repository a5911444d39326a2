"""The tables made from the raw air files."""

from aqlib.store.table import Column, Table

AQSID = Column("aqsid", "text", "AQS site id: state, county and site, nine digits", required=True)
PARAMETER_CODE = Column("parameter_code", "text", "AQS parameter code", required=True)
POLLUTANT_NAME = Column("pollutant_name", "text", "The parameter's name")
POLLUTANT_GROUP = Column(
    "pollutant_group",
    "text",
    "Ozone, PM2.5, PM10, CO, SO2, NOx_Family, Lead, VOCs or Other",
    required=True,
)
SITE_NAME = Column("site_name", "text", "The site's name, where a file gives one")
COUNTY_NAME = Column("county_name", "text", "The county's name")
UNITS = Column("units", "text", "ppm for ozone and CO; ppb for other gases; ug/m3 for particles")
POC = Column("poc", "int", "The monitor's number at its site; 1 where not given", required=True)
DATETIME = Column("datetime", "timestamp", "Start, in local standard time", required=True)
DURATION = Column("duration_minutes", "int", "The interval's length", "min", required=True)

POLLUTANT_OBSERVATIONS = Table(
    "pollutant_observations",
    "Every measurement once, in standard units, with daily summaries where hours are lacking.",
    [
        AQSID,
        PARAMETER_CODE,
        POC,
        DATETIME,
        Column("value", "float", "The measurement; empty if it was voided", "see units"),
        UNITS,
        DURATION,
        Column(
            "statistic",
            "text",
            "What the value is over its interval: mean; or, in a daily summary, max_1hr, max_8hr "
            "(for ozone, of the 17 windows of 2015) or max_8hr_2008 (of 24 windows)",
            required=True,
        ),
        Column("n_values", "int", "Hours or windows behind a daily summary; empty if not stated"),
        Column("day_mean", "float", "The day's mean, on a max_1hr row that has it", "see units"),
        Column("mdl", "float", "The method's detection limit", "see units"),
        Column("method_code", "text", "AQS method code"),
        Column(
            "qualifiers",
            "text",
            "AQS qualifier codes, separated by spaces; EVENT on a summary that includes an event",
        ),
        Column("null_code", "text", "The AQS code that says why there is no value"),
        Column("is_regulatory", "bool", "False for preliminary data, as AirNow's", required=True),
        Column("source_units", "text", "The unit that the file gave"),
        Column("data_source", "text", "EPA, TCEQ, AirNow, OpenAQ or user", required=True),
        Column("source_file", "text", "The raw file that the row was taken from", required=True),
        POLLUTANT_NAME,
        SITE_NAME,
        COUNTY_NAME,
        Column("month", "int", "Month, 1 to 12", required=True),
        Column("hour", "int", "Hour of the start, 0 to 23", required=True),
        Column("season", "text", "DJF, MAM, JJA or SON", required=True),
        POLLUTANT_GROUP,
        Column("year", "int", "Year of the start", required=True),
    ],
    key=["aqsid", "parameter_code", "poc", "datetime", "duration_minutes", "statistic"],
    partition_by=["pollutant_group", "year"],
)

SITE_WEATHER_OBSERVATIONS = Table(
    "site_weather_observations",
    "The weather parameters in the air files, once each, in the units that they came in.",
    [
        AQSID,
        PARAMETER_CODE,
        POC,
        DATETIME,
        Column("value", "float", "The measurement; empty if it was voided", "see units"),
        Column("units", "text", "Such as mph, knots, m/s, degrees, degF, degC, %, mbar or in"),
        DURATION,
    ],
    key=["aqsid", "parameter_code", "poc", "datetime", "duration_minutes"],
)

AIR_SITES = Table(
    "air_sites",
    "Each site in the air files, as they describe it.",
    [
        AQSID,
        SITE_NAME,
        COUNTY_NAME,
        Column("latitude", "float", "Latitude, where a file gives it", "degrees"),
        Column("longitude", "float", "Longitude, where a file gives it", "degrees"),
        Column("utc_offset_hours", "float", "Local standard time less UTC, where stated", "h"),
        Column("data_sources", "text", "The sources of its rows, joined by ;"),
        Column("pollutants", "text", "Its pollutant groups, joined by ;"),
        Column("first_date", "date", "Its first day with a pollutant row"),
        Column("last_date", "date", "Its last day with a pollutant row"),
        Column("n_records", "int", "Its pollutant rows, each counted once", required=True),
    ],
    key=["aqsid"],
    csv=True,
)

AIR_FILES = Table(
    "air_files",
    "What became of each raw air file. Rows read = kept + duplicate + rejected.",
    [
        Column("file", "text", "Its name under data/raw/air", required=True),
        Column("status", "text", "read, companion (another step's), ignored, unknown or failed"),
        Column("format", "text", "The format that its content shows"),
        Column("rows_read", "int", "Rows of data in it"),
        Column("rows_kept", "int", "Rows that were stored"),
        Column("rows_duplicate", "int", "Rows that repeat a stored one"),
        Column("rows_rejected", "int", "Rows left out for the reasons in the note"),
        Column("rows_in_conflict", "int", "Those of the rejected rows that air_conflicts lists"),
        Column("note", "text", "Why rows, or the file, were left out"),
    ],
    key=["file"],
    csv=True,
)

AIR_CONFLICTS = Table(
    "air_conflicts",
    "Each value that was dropped because its monitor has another for the same time.",
    [
        AQSID,
        PARAMETER_CODE,
        POC,
        DATETIME,
        DURATION,
        UNITS,
        Column("kept_value", "float", "The value that was stored", "see units"),
        Column("kept_file", "text", "Its file"),
        Column("kept_line", "int", "Its line, or its record's number in JSON"),
        Column("dropped_value", "float", "The value that was not", "see units"),
        Column("dropped_file", "text", "Its file"),
        Column("dropped_line", "int", "Its line, or its record's number in JSON"),
    ],
    csv=True,
)

AIR_SERIES = Table(
    "air_series",
    "Each monitor's year, with the figures that validation looks at.",
    [
        AQSID,
        PARAMETER_CODE,
        POC,
        Column("year", "int", "Calendar year", required=True),
        POLLUTANT_GROUP,
        POLLUTANT_NAME,
        UNITS,
        Column("data_sources", "text", "The sources of its rows, joined by ;"),
        Column("first", "timestamp", "Its first row, in local standard time"),
        Column("last", "timestamp", "Its last row"),
        Column("n_rows", "int", "Rows stored"),
        Column("n_voided", "int", "Rows with no value"),
        Column("n_negative", "int", "Values below zero, which are kept"),
        Column("n_unusual", "int", "Values that are possible but very high, which are kept"),
        Column("highest", "float", "The highest value", "see units"),
        Column("longest_gap_days", "int", "The longest wait from one value to the next", "days"),
        Column("longest_repeat_hours", "int", "The longest run of one non-zero value", "h"),
    ],
    key=["aqsid", "parameter_code", "poc", "year"],
)
