"""The design values in EPA's yearly workbooks: Table 5 (status) and Table 6 (trends)."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from aqlib import io

EPA_VALUES = pa.schema(
    {
        "aqsid": pa.string(),
        "poc": pa.int64(),
        "standard": pa.string(),
        "year": pa.int64(),
        "value": pa.float64(),
        "valid": pa.bool_(),
        "published_for": pa.int64(),
        "annual": pa.list_(pa.float64()),
    }
)
_TITLE = re.compile(r"Table ?(\d)[a-z]?\..*NAAQS.*", re.I)
_STANDARD_OF_TITLE = {
    "2015 8-hour ozone": "ozone_8hr_2015",
    "2008 8-hour ozone": "ozone_8hr_2008",
    "2024 annual pm2.5": "pm25_annual_2024",
    "2012 annual pm2.5": "pm25_annual_2012",
    "24-hour pm2.5": "pm25_24hr",
    "24-hour pm10": "pm10_24hr",
    "1-hour nitrogen": "no2_1hr",
    "annual nitrogen": "no2_annual",
    "1-hour sulfur": "so2_1hr",
    "annual sulfur": "so2_annual",
    "8-hour carbon": "co_8hr",
    "1-hour carbon": "co_1hr",
    "lead naaqs": "lead_3month",
}
_DESIGN_VALUE = re.compile(
    r"(?:(valid|invalid) )?(?:\d{4}\W+)?(\d{4}) "
    r"(?:.*design value|.*average estimated exceedances|ene\b)"
)
_ANNUAL = re.compile(r"(\d{4}) (?:4th high|annual mean|9[89]th perc|estimated exc|3-month max)")


def is_workbook_table(source: io.Source) -> bool:
    """Tell whether a sheet is one of a design-value workbook's numbered tables."""
    return _TITLE.search(source.head[:400]) is not None


def epa_values_in(source: io.Source) -> pa.Table:
    """Read a site table's design values; any other sheet or file gives no rows."""
    return pa.Table.from_pylist(list(_rows(source)), EPA_VALUES)


def _rows(source: io.Source) -> Iterator[dict[str, Any]]:
    title = _TITLE.search(source.head[:400])
    if not title or title[1] not in "56":
        return
    words = " ".join(title[0].lower().split())
    standard = next((name for text, name in _STANDARD_OF_TITLE.items() if text in words), None)
    header = io.find_header(source, {"aqsid": ["AQS Site ID"], "poc": []}, ["aqsid"])
    if not standard or not header:
        return
    headings = [" ".join(name.lower().split()) for name in header.names]
    periods = {str(i): m for i, text in enumerate(headings) if (m := _DESIGN_VALUE.match(text))}
    in_year_order = sorted(enumerate(headings), key=lambda item: item[1][:4])
    annual = [str(i) for i, text in in_year_order if _ANNUAL.match(text)]
    fields = {name: int(name) for name in [*periods, *annual]}
    latest = max((int(period[2]) for period in periods.values()), default=0)
    for cells in io.read_cells(source, replace(header, positions={**header.positions, **fields})):
        is_note = np.logical_and.reduce([cells.is_missing(name) for name in periods])
        cells = cells.filter(~cells.is_missing("aqsid") & ~is_note)
        sites = cells.codes("aqsid", 9).to_pylist()
        pocs = cells.numbers("poc", on_error="missing")
        statistics = [cells.numbers(name, on_error="missing") for name in annual]
        for name, period in periods.items():
            values = cells.numbers(name, on_error="missing")
            for row in np.flatnonzero(~np.isnan(values)):
                yield {
                    "aqsid": sites[row],
                    "poc": None if np.isnan(pocs[row]) else int(pocs[row]),
                    "standard": standard,
                    "year": int(period[2]),
                    "value": values[row],
                    "valid": period[1] != "invalid",
                    "published_for": latest,
                    "annual": [column[row] for column in statistics],
                }
