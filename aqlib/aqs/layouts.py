"""The tabular layouts, as data: which headings identify each, and what it leaves unsaid."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from aqlib.aqs.codes import SITE_PARTS
from aqlib.config.base import DateOrder
from aqlib.io.delimited import Header, normalise

QUALIFIER_COLUMNS = [f"qualifier_{number}" for number in range(1, 11)]

# Our name for each column, and its other headings in any layout.
COLUMNS: dict[str, Sequence[str]] = {
    "state_code": ["state cd"],
    "county_code": ["county cd"],
    "site_number": ["site num"],
    "aqsid": ["site id", "aqs site id", "site"],
    "parameter_code": ["aqs parameter code", "parameter cd", "parameter", "pollutant"],
    "poc": [],
    "date_local": ["date", "datetime", "datetime local", "timestamp"],
    "time_local": ["time", "start time", "hour"],
    "time_gmt": [],
    "value": ["sample measurement", "sample value", "concentration"],
    "units_of_measure": ["units", "unit", "unit cd", "units of measure code"],
    "sample_duration": ["duration description", "dur cd", "sample duration code", "duration"],
    "duration_minutes": [],
    "mdl": ["detection limit", "alternate mdl", "alternate method detectable limit"],
    "method_code": ["meth cd"],
    "qualifiers": ["qualifier"],
    "null_code": ["null data code", "null data cd"],
    "date_of_last_change": [],
    "data_source": [],
    "latitude": ["site latitude", "lat"],
    "longitude": ["site longitude", "lon"],
    "site_name": ["local site name"],
    "county_name": ["county"],
    "pollutant_name": ["parameter name", "aqs parameter description", "aqs parameter desc"],
}
_STAMP_HEADING = re.compile("datetime(local|[lecmp]st)?|timestamp")
_MEASUREMENT = ("parameter_code", "date_local", "value", "units_of_measure")


@dataclass(frozen=True)
class Layout:
    """One family of files."""

    name: str
    required: Sequence[str]
    columns: dict[str, Sequence[str]] = field(default_factory=dict)
    """Columns beyond, or in place of, the common ones."""
    data_source: str = "EPA"
    rank: int = 0
    """In a conflict between layouts, the lowest wins."""
    date_order: DateOrder | None = None
    is_regulatory: bool = True
    stamps_are_utc: bool = False
    """Unless a stamp gives its own offset."""
    unstated_units: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By data source and group, where a layout with no units departs from the standard ones."""


def with_whole_stamps(header: Header) -> Header:
    """Where no column has the time, prefer a column of stamps to one of their dates, now `day`."""
    keys = list(map(normalise, header.names))
    stamps = [field for field, key in enumerate(keys) if _STAMP_HEADING.fullmatch(key)]
    if "time_local" in header or not stamps or header.positions["date_local"] in stamps:
        return header
    moved = {"date_local": stamps[0], "day": header.positions["date_local"]}
    return replace(header, positions={**header.positions, **moved})


def _transactions(name: str, telling: dict[str, Sequence[str]], source: str, rank: int) -> Layout:
    columns: dict[str, Sequence[str]] = {
        "transaction": ["transaction type", "rd"],
        "action": ["action code"],
        "site_number": ["site id"],
        "method_code": ["meth cd", "method"],
    } | {name: [name.replace("ifier_", " cd ")] for name in QUALIFIER_COLUMNS}
    required = [*telling, *SITE_PARTS, *_MEASUREMENT, "time_local", "sample_duration"]
    return Layout(name, required, columns | telling, source, rank)


TAMIS = _transactions("TCEQ TAMIS", {"tceq_state": ["state cd"]}, "TCEQ", 2)
AQS_TRANSACTIONS = _transactions("AQS RD transactions", {"action": ["action code"]}, "EPA", 0)
# The fields of an RD transaction, for files with no headings.
TRANSACTION_FIELDS = (
    "transaction", "action", "state_code", "county_code", "site_number", "parameter_code", "poc",
    "sample_duration", "units_of_measure", "method_code", "date_local", "time_local", "value",
    "null_code", "frequency", "protocol", *QUALIFIER_COLUMNS, "mdl", "uncertainty",
)  # fmt: skip

_DOWNLOAD = ["aqsid", "parameter_code", "date_local", "units_of_measure", "observation_count"]


def _download_daily(column: str, *headings: str) -> Layout:
    columns: dict[str, Sequence[str]] = {
        column: [f"daily {heading} concentration" for heading in headings],
        "observation_count": ["daily obs count"],
        "data_source": ["source"],
    }
    return Layout("Download Daily Data", [*_DOWNLOAD, column], columns, date_order="month-first")


# The first layout whose required columns are all there is the file's.
LAYOUTS = (
    TAMIS,
    AQS_TRANSACTIONS,
    Layout(
        "AQS daily summaries",
        [
            *SITE_PARTS,
            "parameter_code",
            "date_local",
            "units_of_measure",
            "sample_duration",
            "arithmetic_mean",
            "first_max_value",
            "observation_count",
        ],
        {
            "arithmetic_mean": [],
            "first_max_value": ["1st max value", "x1st max value", "first maximum value"],
            "observation_count": [],
            "pollutant_standard": [],
            "event_type": ["exceptional data type"],
            "data_source": [],
        },
    ),
    _download_daily("daily_mean", "mean pm2.5", "mean pm10", "mean pb"),
    _download_daily("daily_max_8hr", "max 8-hour ozone", "max 8-hour co"),
    _download_daily("daily_max_1hr", "max 1-hour no2", "max 1-hour so2"),
    Layout("AQS API samples", [*SITE_PARTS, *_MEASUREMENT, "time_local", "sample_duration"]),
    Layout("AirData hourly", [*SITE_PARTS, *_MEASUREMENT, "time_local"]),
    Layout(
        "AQCSV",
        ["aqsid", *_MEASUREMENT, "data_status", "duration_minutes"],
        {"data_status": [], "qc": [], "duration_minutes": ["duration"], "sample_duration": []},
        stamps_are_utc=True,
    ),
    Layout("Plain table", ["aqsid", *_MEASUREMENT], {"statistic": []}, "user", 4),
    Layout(
        "15-column CSV",
        [*SITE_PARTS, "parameter_code", "date_local", "time_local", "value", "data_source"],
        rank=4,
        unstated_units={("TCEQ", "Ozone"): "ppb", ("TCEQ", "VOCs"): "ppb", ("EPA", "VOCs"): "ppbC"},
    ),
    Layout(
        "EPA daily extract",
        ["aqsid", "poc", "date_local", "daily_max_1hr"],
        {"daily_max_1hr": ["conc.max"], "daily_mean": ["conc.mean"]},
    ),
    Layout(
        "EPA daily extract", ["aqsid", "poc", "date_local", "daily_mean"], {"daily_mean": ["conc"]}
    ),
)
