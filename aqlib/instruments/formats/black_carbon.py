"""Aethalometers AE33 and AE43, Met One's BC1054 and the microAeth MA series."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from aqlib.config.base import DateOrder
from aqlib.instruments import statuses
from aqlib.instruments.formats.clocks import clock_note
from aqlib.instruments.formats.document import Document, Heading, delimiter_of, heading_from
from aqlib.instruments.formats.recording import TEXT_SUFFIX, Recording, Status
from aqlib.instruments.formats.rows import Rows, first_row, read_rows, stamp_columns
from aqlib.io.numbers import SENTINELS

CHANNELS = range(1, 8)
SIGNALS = [f"{part}Ch{n}" for n in CHANNELS for part in ("Ref", "Sen1", "Sen2")]
SPOTS = [f"BC{n}{spot}" for n in CHANNELS for spot in ("1", "2", "")]
LOADINGS = [f"K{n}" for n in CHANNELS]
FLOWS = ["Flow1", "Flow2", "FlowC"]
CONDITIONS = ["Pressure(Pa)", "Temperature(°C)"]
SUBSTATUSES = ["ContStatus", "DetectStatus", "LedStatus", "ValveStatus"]
DAILY_FIELDS = [
    *("Date(yyyy/MM/dd)", "Time(hh:mm:ss)", "Timebase", *SIGNALS, *FLOWS, *CONDITIONS, "BB(%)"),
    *("ContTemp", "SupplyTemp", "Status", *SUBSTATUSES, "LedTemp", *SPOTS, *LOADINGS),
    "TapeAdvCount",
]
DUMP_FIELDS = [
    *("SerialNumber", "ID", "StartTime", "EndTime", "SetupID", "SetupTimestamp", *SIGNALS, *SPOTS),
    *(*LOADINGS, "BB(%)", *CONDITIONS, *FLOWS, "ContTemp", "SupplyTemp", "LedTemp", *SUBSTATUSES),
    *("Status", "TapeAdvCount"),
]
# Up to three external devices add a few unnamed fields each.
MAX_EXTRA_FIELDS = 30
DAILY_ROW = re.compile(r"\d{4}/\d\d/\d\d \d\d:\d\d:\d\d( -?\d[-+.\dE]*){65,95} *", re.IGNORECASE)
AE_SERIAL = re.compile(r"AE[34]3-S\d+-\d+", re.IGNORECASE)
MA_COLOURS = ("uv", "blue", "green", "red", "ir")
# Noise takes all channels far below zero together; a lone -999 is somebody's mark for missing.
DEEP_NOISE = -250


def is_ae33_daily(line: Heading) -> bool:
    """Know the daily file by its header, or by a row of it where the header is gone."""
    if line.text[:1].isdigit():
        return bool(DAILY_ROW.fullmatch(line.text))
    return bool(re.match(r"date.*timebase.*refch1.*bc1", "".join(line.keys)))


def read_ae33_daily(document: Document) -> list[Recording]:
    """Read the file that an AE33 writes each day. Its rows are not split as its header is."""
    names: Sequence[str] = document.heading.cells
    if document.heading.text[:1].isdigit():
        document, names = document.headerless(document.heading), []
    if len(names) < len(DAILY_FIELDS):
        names = DAILY_FIELDS
    if b'"' in document.body:  # A spreadsheet may have held each row as one cell.
        document = replace(document, body=re.sub(rb'(?m)^"([^"]*)"(?=\r?$)', rb"\1", document.body))
    row = first_row(document)
    # A row that is split at spaces may still hold a few decimal commas.
    delimiter = delimiter_of(row) if row.count(delimiter_of(row)) > len(SPOTS) else " "
    if delimiter == " " and "  " in row:
        document = replace(document, body=re.sub(rb"(?m)^ +|(?<= ) +", b"", document.body))
        row = first_row(document)
    # Spacing inside names varies with the firmware.
    names = [name.replace(" ", "") for name in names]
    rows = _with_extra_fields(document, names, delimiter, row.rstrip().count(delimiter) + 1)
    serial = AE_SERIAL.search(document.preamble_text) or AE_SERIAL.search(document.source.name)
    seconds = rows.numbers(rows.document.heading.find("timebase"))
    return [_aethalometer(rows, "AE33", serial[0].upper() if serial else "", seconds)]


def is_ae33_dump(line: Heading) -> bool:
    """Know the database dump, which has no header, by the serial number that opens each row."""
    return len(line.cells) >= len(DUMP_FIELDS) and bool(AE_SERIAL.search(line.cells[0]))


def read_ae33_dump(document: Document) -> list[Recording]:
    """Read rows fetched from an aethalometer's database."""
    line = document.heading
    rows = _with_extra_fields(
        document.headerless(line), DUMP_FIELDS, line.delimiter, len(line.cells), "month-first"
    )
    return _by_serial(rows, "AE33")


def is_ae43(line: Heading) -> bool:
    """Know the table that an AE43 writes, which is also the AE33's database with a header."""
    return line.has("starttime", "bc1", "bc7", "status")


def read_ae43(document: Document) -> list[Recording]:
    """Read it with the rows of every set-up."""
    return _by_serial(read_rows(document, stamp_columns(document.heading, "starttime")), "AE43")


def is_bc1054(line: Heading) -> bool:
    """Know a BC1054 by its ten channels."""
    return line.has(*(rf"bc{n}(.gm.?)?" for n in (1, 8, 9, 10)))


def read_bc1054(document: Document) -> list[Recording]:
    """Read a direct or a logger's export. Where there are two clocks, the logger's counts."""
    heading = document.heading
    rows = read_rows(document, stamp_columns(heading, "rawtime"))
    channels = [heading.find(rf"bc{n}(.gm.?)?") for n in range(1, 11)]
    measured = _channels(rows, channels)
    if re.search("[uμ]gm", rows.unit_key(channels[0])):
        measured = {name: 1000 * values for name, values in measured.items()}
    if heading.has("wsms", "wddeg"):
        measured["wind_speed"] = rows.numbers(heading.find("wsms"))
        measured["wind_deg"] = rows.numbers(heading.find("wddeg"))
    status = Status.of_words(rows.numbers(heading.find("status")), statuses.BC1054)
    notes = rows.notes + clock_note(rows, heading.find("rawtime") and heading.find("time"))
    serial = statuses.met_one_serial(document.preamble_text)
    return [rows.recording("BC1054", measured, status=status, notes=notes, serial=serial)]


def is_microaeth(line: Heading) -> bool:
    """Know an MA200, MA300 or MA350 by its infrared channel."""
    return line.has("irbc[c1](ngm3)?")


def read_microaeth(document: Document) -> list[Recording]:
    """Read the compensated values; in single-spot mode, where there are none, the one spot's."""
    heading = document.heading
    stamp = stamp_columns(heading, "datetimelocal")
    rows = read_rows(document, stamp, text="opticalconfig|readablestatus")
    measured = _channels(rows, [heading.find(f"{colour}bcc(ngm3)?") for colour in MA_COLOURS])
    one_spot = _channels(rows, [heading.find(f"{colour}bc1(ngm3)?") for colour in MA_COLOURS])
    words = rows.numbers(heading.find("status"))
    is_single = np.isnan(rows.numbers(heading.find("irbc2(ngm3)?"))) & np.isnan(measured["BC5"])
    is_single &= ~np.isnan(one_spot["BC5"])
    measured = {name: np.where(is_single, one_spot[name], measured[name]) for name in measured}
    recording = rows.recording(
        "MA350",
        measured,
        status=Status.of_words(words, statuses.MICROAETH)
        + Status(is_single.astype(np.int32), ["", statuses.SINGLE_SPOT]),
        seconds=rows.numbers(heading.find("timebases?")),
        offsets=60 * rows.numbers(heading.find("timezoneoffset.*"))
        if rows.offsets is None
        else rows.offsets,
    )
    return recording.by_serial(rows.text(heading.find("serialnumber")))


def _with_extra_fields(
    document: Document,
    names: Sequence[str],
    delimiter: str,
    width: int,
    usual_order: DateOrder | None = None,
) -> Rows:
    def read(n_fields: int) -> Rows:
        extras = [""] * min(n_fields - len(names), MAX_EXTRA_FIELDS)
        heading = heading_from([*names, *extras], delimiter)
        stamp = stamp_columns(heading, "starttime")
        table = replace(document, heading=heading)
        return read_rows(table, stamp, usual_order=usual_order, min_fields=len(names))

    rows = read(width)
    if rows.damaged:
        # Plugging in a device widens the rows in mid-file.
        separator = delimiter.encode()
        widths = {line.strip().count(separator) + 1 for line in document.body.split(b"\n")}
        widest = max((n for n in widths if n <= len(names) + MAX_EXTRA_FIELDS), default=0)
        rows = read(widest) if widest > width else rows
    # After a power cut the next row starts in the middle of the last one.
    for name in [name for name in rows.columns if name.endswith(TEXT_SUFFIX)]:
        is_joined = pc.match_substring_regex(rows.columns[name], r"\d/\d|AE[34]3").fill_null(False)
        rows = rows.reject(np.asarray(is_joined), "the row runs into the next one.")
    return rows


def _by_serial(rows: Rows, default: str) -> list[Recording]:
    serials = rows.text(rows.document.heading.find("serial(number)?"))
    serials = pc.replace_substring_regex(serials, "^AE33>", "")  # The prompt of a TCP session.
    return [
        replace(each, instrument=each.serial[:4].upper()) if AE_SERIAL.match(each.serial) else each
        for each in _aethalometer(rows, default, "", None).by_serial(serials)
    ]


def _aethalometer(
    rows: Rows, instrument: str, serial: str, seconds: np.ndarray | None
) -> Recording:
    heading = rows.document.heading
    measured = _channels(rows, [heading.find(f"bc{n}") for n in CHANNELS])
    status = Status.of_words(rows.numbers(heading.find("status")), statuses.AETHALOMETER)
    return rows.recording(instrument, measured, serial=serial, status=status, seconds=seconds)


def _channels(rows: Rows, names: Sequence[str | None]) -> dict[str, np.ndarray]:
    values = rows.matrix(names, missing=())
    if (values <= max(SENTINELS)).any():
        is_marked = np.isin(values, SENTINELS)
        is_noise = ((values < DEEP_NOISE) & ~is_marked).any(axis=0)
        values[is_marked & ~is_noise] = np.nan
    return {f"BC{n}": channel for n, channel in enumerate(values, start=1)}
