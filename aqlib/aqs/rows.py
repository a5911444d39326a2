"""From a layout's cells to rows that mean the same in every layout."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from aqlib.aqs import codes
from aqlib.aqs.clocks import standard_offset
from aqlib.aqs.formats import UNSTATED_DURATION, Block, ReadOptions
from aqlib.aqs.layouts import QUALIFIER_COLUMNS, Layout
from aqlib.aqs.parameters import CODES_BY_NAME, parameter, parameter_code
from aqlib.aqs.summaries import daily_values
from aqlib.aqs.units import unit_name
from aqlib.io.cells import Cells
from aqlib.io.delimited import normalise
from aqlib.store.encoded import combinations, constant, derive, from_codes, look_up, tally

SOURCES = {"aqs": "EPA", "aqsdatamart": "EPA"} | {
    name.lower(): name for name in ("EPA", "TCEQ", "AirNow", "OpenAQ")
}
PRELIMINARY_SOURCES = ("AirNow", "OpenAQ")
# AQCSV's qc codes from this one up mean insufficient, missing or invalid.
FIRST_VOID_QC = 7
HOUR = np.timedelta64(3600, "s")


def to_block(
    cells: Cells, layout: Layout, options: ReadOptions, starts: np.ndarray | None = None
) -> Block:
    """Convert one block of a file. A format with a clock of its own gives the rows' `starts`."""
    cells, set_aside = _measurements(cells)
    sites, parameters = codes.site_ids(cells), _parameters(cells)
    sources = cells.decode("data_source", partial(codes.unless_missing, _source))
    sources = derive(lambda source: source or layout.data_source, sources)
    poc = cells.numbers("poc")
    poc[np.isnan(poc)] = 1
    if (is_bad := (poc < 0) | (poc > 999) | (poc != poc.round())).any():
        raise cells.error(int(is_bad.argmax()), "poc", "a POC is a whole number from 1 to 99.")
    columns: dict[str, Any] = {
        "aqsid": sites,
        "parameter_code": parameters,
        "poc": poc.astype(np.int16),
        "datetime": local_standard_times(cells, sites, layout, options)
        if starts is None
        else starts,
        "source_units": _units(cells, parameters, sources, layout),
        "is_regulatory": look_up(lambda source: source not in PRELIMINARY_SOURCES, sources)
        & layout.is_regulatory,
        "data_source": sources,
        "rank": np.full(len(cells), layout.rank, np.int8),
        "line": cells.lines.astype(np.int32),
    }
    if "value" in layout.required:
        columns |= _sample_values(cells)
    else:
        columns |= daily_values(cells, parameters, layout.rank)
    if "method_code" in cells:
        columns["method_code"] = cells.decode("method_code", _method_code)
    if "date_of_last_change" in cells:
        columns["revised"] = cells.times("date_of_last_change", on_error="missing")
    return Block(pa.table(columns), set_aside, list(site_facts(cells, sites, parameters)))


def local_standard_times(
    cells: Cells, sites: pa.Array, layout: Layout, options: ReadOptions
) -> np.ndarray:
    """Return each row's start. A stamp with another offset is moved to the site's standard time."""
    has_clock = "time_local" in cells
    stamps = cells.times("date_local", usual_order=layout.date_order, at_midnight=has_clock)
    if has_clock:
        stamps = stamps + cells.clock("time_local")
    require_stamps(cells, stamps)
    # A stamp in UTC is within a day of its date; the time of an export is not.
    if "day" in cells and (is_far := abs(stamps - cells.times("day")) > 48 * HOUR).any():
        cause = f"it is days from the row's {cells.headings['day']!r}. Remove one of the columns."
        raise cells.error(int(is_far.argmax()), "date_local", cause)
    stated = cells.utc_offsets("date_local")
    if not len(cells) or (np.isnat(stated).all() and not layout.stamps_are_utc):
        return stamps
    hours = np.nan_to_num(stated / HOUR) if layout.stamps_are_utc else stated / HOUR

    # Daylight saving cannot be behind an offset that never changes and holds in winter.
    has_winter = ((stamps.astype("datetime64[M]").view(np.int64) + 1) % 12 < 3).any()
    is_standard = has_winter and hours[0] != 0 and np.ptp(hours) == 0

    def shift(site: str, offset: float | None) -> float:
        given = options.utc_offset_hours
        if offset is None or (is_standard and given is None):
            return 0
        if (standard := standard_offset(site) if given is None else given) is not None:
            return standard - offset
        raise cells.source.error(
            f"site {site} has stamps at UTC{offset:+g}, and its local standard time is not known. "
            "Set air.utc_offset_hours."
        )

    return stamps + look_up(shift, sites, pa.array(hours, from_pandas=True), dtype=float) * HOUR


def require_stamps(cells: Cells, stamps: np.ndarray) -> None:
    """Refuse the first row that has no time."""
    if (is_blank := np.isnat(stamps)).any():
        raise cells.error(int(is_blank.argmax()), None, "the row has no date or no time. Add it.")


def _measurements(cells: Cells) -> tuple[Cells, dict[str, int]]:
    """Set aside the rows that are not measurements, counting them by reason."""
    # A daily summary of running means is wanted; the means themselves are not.
    unused = ("other",) if "arithmetic_mean" in cells else ("other", "8-hour")
    tests = {
        "not a raw-data (RD) transaction": (
            "transaction",
            lambda cell: not codes.is_raw_data(cell),
        ),
        "a transaction that deletes": ("action", lambda cell: normalise(cell) == "d"),
        "a calculated mean or a period over a day": (
            "sample_duration",
            lambda cell: codes.duration(cell) in unused,
        ),
        "a summary with events left out": (
            "event_type",
            lambda cell: codes.event_type(cell) == "excluded",
        ),
    }
    if "arithmetic_mean" in cells:
        tests["a summary of other than hours or days"] = (
            "sample_duration",
            lambda cell: codes.duration(cell) not in ("60", "1440", "8-hour"),
        )
    set_aside = {}
    for reason, (column, test) in tests.items():
        if column in cells:
            is_aside = look_up(bool, cells.decode(column, lambda cell: "y" * test(cell)))  # noqa: B023
            if is_aside.any():
                set_aside[reason], cells = int(is_aside.sum()), cells.filter(~is_aside)
    return cells, set_aside


def _source(cell: str) -> str:
    return SOURCES.get(normalise(cell), cell)


def _parameters(cells: Cells) -> pa.Array:
    if "parameter_code" in cells:
        return cells.decode("parameter_code", parameter_code)
    words = re.findall(r"pm2\.?5|pm10|[ns]o2|o3|[a-z]+", cells.source.name.lower().split("/")[-1])
    named = {CODES_BY_NAME.get(word.replace(".", "")) for word in words} - {None}
    if len(named) != 1:
        raise cells.source.error(
            "nothing says which pollutant it holds. Add a parameter column, or put the pollutant "
            "in the file's name, as in no2_daily.csv."
        )
    return constant(named.pop(), len(cells))


def _units(cells: Cells, parameters: pa.Array, sources: pa.Array, layout: Layout) -> pa.Array:
    if "units_of_measure" in cells:
        return cells.decode("units_of_measure", unit_name)

    def implied(code: str, source: str) -> str:
        measured = parameter(code)
        return layout.unstated_units.get((source, measured.group)) or measured.units or "unstated"

    return derive(implied, parameters, sources)


def _sample_values(cells: Cells) -> dict[str, Any]:
    values = cells.numbers("value")
    if "qc" in cells:
        values = np.where(cells.numbers("qc") >= FIRST_VOID_QC, np.nan, values)
    columns: dict[str, Any] = {
        "duration_minutes": _durations(cells).astype(np.int32),
        "statistic": cells.decode("statistic", _statistic),
    }
    if "statistic" in cells:
        columns["duration_minutes"][look_up("mean".__ne__, columns["statistic"])] = codes.DAY
    if "mdl" in cells:
        columns["mdl"] = cells.numbers("mdl")
    flags = [
        cells.decode(name, codes.qualifier_codes)
        for name in ("qualifiers", *QUALIFIER_COLUMNS)
        if name in cells
    ]
    if flags or "null_code" in cells:
        null_codes = cells.decode("null_code", codes.qualifier_codes)
        values = np.where(null_codes.is_valid(), np.nan, values)
        # The API gives a voided hour's null code as its qualifier.
        rows, distinct = combinations(pa.array(np.isnan(values)), null_codes, *flags)
        joined = [
            (void, null, " ".join(filter(None, rest)) or None) for void, null, *rest in distinct
        ]
        columns["null_code"] = from_codes(rows, [n or (q if v else None) for v, n, q in joined])
        columns["qualifiers"] = from_codes(rows, [None if v and not n else q for v, n, q in joined])
    return columns | {"value": values}


def _durations(cells: Cells) -> np.ndarray:
    if "duration_minutes" in cells:
        minutes = np.nan_to_num(cells.numbers("duration_minutes", whole=True))
        if (is_bad := (minutes < 0) | (minutes > codes.DAY)).any():
            raise cells.error(int(is_bad.argmax()), "duration_minutes", "give 1 to 1440 minutes.")
        return minutes
    if "sample_duration" in cells:
        return look_up(int, cells.decode("sample_duration", codes.duration), dtype=int)
    return np.full(len(cells), 60 if "time_gmt" in cells else UNSTATED_DURATION)


def _statistic(cell: str) -> str:
    if cell.lower() not in ("", "mean", "max_1hr", "max_8hr", "max_8hr_2008"):
        raise ValueError("is not a statistic. Write mean, max_1hr or max_8hr.")
    return cell.lower() or "mean"


def _method_code(cell: str) -> str | None:
    digits = re.fullmatch(r"([0-9]{1,3})(\.0)?", cell)
    return digits[1].zfill(3) if digits else None


def site_facts(
    cells: Cells, sites: pa.Array, parameters: pa.Array
) -> Iterator[tuple[str, str, Any, int]]:
    for fact, owners in (
        ("site_name", sites),
        ("county_name", sites),
        ("pollutant_name", parameters),
    ):
        if fact in cells:
            for owner, name, count in tally(owners, cells.text(fact)):
                if name and name.lower() not in ("na", "nan"):
                    is_shouted = fact == "county_name" and (name.isupper() or name.islower())
                    yield owner, fact, name.title() if is_shouted else name, count
    if "latitude" in cells and "longitude" in cells:
        numbers = [cells.numbers(name, on_error="missing") for name in ("latitude", "longitude")]
        for site, *position, count in tally(sites, *map(_nullable, numbers)):
            if None not in position:
                yield site, "coordinates", tuple(position), count
    if "time_gmt" in cells and "time_local" in cells:
        hours = (cells.clock("time_local") - cells.clock("time_gmt", on_error="missing")) / HOUR
        for site, offset, count in tally(sites, _nullable(hours)):
            if offset is not None:
                yield site, "utc_offset_hours", (offset + 12) % 24 - 12, count


def _nullable(values: np.ndarray) -> pa.Array:
    return pa.array(values, from_pandas=True)
