"""Composition: the Sunset OCEC analyser, the Xact, and hourly tables of ions or VOCs."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from aqlib.instruments import species, statuses
from aqlib.instruments.formats.document import Document, Heading, heading_from, split_line
from aqlib.instruments.formats.recording import Recording, Status
from aqlib.instruments.formats.rows import NOT_DETECTED, Rows, read_rows, stamp_columns
from aqlib.io import normalise

CARBON = {
    "Thermal_OC": "thermalopticalocugc.*|ocugc.*thermaloptical",
    "Thermal_EC": "thermalopticalecugc.*|ecugc.*thermaloptical",
    "Optical_OC": "octcbc.*|ocbydiff.*",
    "Optical_EC": "bcugc.*|optecugc.*",
    "TC": "tcugc.*",
}
ELEMENT = r"[a-z]{1,2}\d{1,2}ngm3"
# The per-sample export's keys, under the headings that the table export gives them.
XACT_KEYS = {
    "samplestarttime": "TIME",
    "pumpstarttime": "PUMP START TIME",
    "ambienttempavg": "AT (C)",
    "sampletempavg": "SAMPLE (C)",
    "bpavg": "BP (mmHg)",
    "flow25lmact": "FLOW 25 (slpm)",
    "flowactlmact": "FLOW ACT (lpm)",
    "flowstdlmact": "FLOW STD (slpm)",
    "volume": "VOLUME (L)",
    "relativehumidityavg": "RH (%)",
    "windspeedavg": "WIND (m/s)",
    "winddirectionavg": "WIND DIR (deg)",
    "sampletimemin": "SAMPLE TIME (min)",
    "alarm": "ALARM",
    "xcversion": "XC VER",
}
PER_MICROGRAM = {"ng": 1000, "mg": 0.001}
UNIT = re.compile(r"\s*[(\[_ ]\s*([uµμnm]g\s?/?\s?m-?[3³]|pp[bmt][vC]?)\s*[)\]]?$", re.IGNORECASE)


def is_ocec(line: Heading) -> bool:
    """Know a Sunset results file by its thermal organic carbon."""
    return line.has(CARBON["Thermal_OC"], "startdatetime")


def read_ocec(document: Document) -> list[Recording]:
    """Read results of RTCalc 705 or 802. Peaks are masses, so the sampled volume divides them."""
    heading = document.heading
    rows = read_rows(
        document,
        stamp_columns(heading, "startdatetime"),
        text="sampleid|midtime.*|lasertemp.*|.*basicver",
    )
    measured = {name: rows.numbers(heading.find(key)) for name, key in CARBON.items()}
    if heading.has("ocpk1.*"):
        volume = rows.numbers(heading.find("samplevolume.*"))
        peaks = rows.matrix([heading.find(f"ocpk{n}ugc") for n in range(1, 5)])
        peaks /= np.where(volume > 0, volume, np.nan)
        measured |= {f"OC{n}": peak for n, peak in enumerate(peaks, start=1)}
        measured["PC"] = measured["Thermal_OC"] - peaks.sum(axis=0)
    return [rows.recording("OCEC", measured)]


def is_xact(line: Heading) -> bool:
    """Know an Xact table by its elements and their uncertainties."""
    return line.has(ELEMENT, "[a-z]{1,2}uncert.*")


def read_xact(document: Document) -> list[Recording]:
    """Read a table of samples. Elements that were never configured are no results."""
    heading = document.heading
    stamp = stamp_columns(heading, "time")
    rows = read_rows(document, stamp, text="xcver|outputpin.*", usual_order="month-first")
    measured = {}
    for name in heading.find_all(ELEMENT):
        symbol = re.sub(r"\d.*", "", normalise(name))
        if rows.columns[name].null_count < len(rows):
            measured[symbol.title()] = rows.numbers(name)
            uncertainty = rows.numbers(heading.find(f"{symbol}uncert.*"))
            measured[symbol.title() + species.VARIANCE] = uncertainty**2
    volume, flow = rows.matrix([heading.find("volumel"), heading.find("flowactlpm")])
    # The sample after the daily check is half as long as its SAMPLE TIME says.
    measured["sample_minutes"] = volume / np.where(flow > 0, flow, np.nan)
    measured["wind_speed"] = rows.numbers(heading.find("windms"))
    measured["wind_deg"] = rows.numbers(heading.find("winddirdeg"))
    alarms, codes = np.unique(
        np.nan_to_num(rows.numbers(heading.find("alarm"))), return_inverse=True
    )
    is_check = np.nan_to_num(rows.numbers(heading.find("sampletype")), nan=1) != 1
    status = Status(is_check.astype(np.int32), ["", statuses.XACT_CHECK]) + Status(
        codes, [statuses.xact_alarm(alarm) for alarm in alarms]
    )
    return [rows.recording("Xact", measured, status=status)]


def is_xact_sample(line: Heading) -> bool:
    """Know the Xact's file for one sample by the table of elements in it."""
    return line.has("atsym", "atno", "concentration")


def read_xact_sample(document: Document) -> list[Recording]:
    """Read one sample as a row of the table export."""
    lines = document.body.decode(errors="replace").splitlines()
    delimiter = document.heading.delimiter
    row: dict[str, str] = {}
    above = [list(line.cells) for line in document.preamble]
    for cells in above + [split_line(line, delimiter) for line in lines]:
        if len(cells) > 2 and cells[1].endswith("="):
            key = cells[1].rstrip("= ")
            row[XACT_KEYS.get(normalise(key), key)] = cells[2]
        elif len(cells) > 5 and re.fullmatch(r"[A-Z][a-z]?", cells[0]) and cells[1].isdigit():
            row[f"{cells[0]} Mass (ng)"], row[f"{cells[0]} Mass Unc (ng)"] = cells[2:4]
            row[f"{cells[0]} {cells[1]} (ng/m3)"] = cells[4]
            row[f"{cells[0]} Uncert (ng/m3)"] = cells[5]
    if "ALARM" not in row or not row.get("Sample Type", "1"):
        raise document.source.error("it stops before its alarm code: it is truncated.")
    body = "\t".join(cell.replace("\t", " ").replace('"', "") for cell in row.values()) + "\n"
    return read_xact(replace(document, heading=heading_from(row, "\t"), body=body.encode()))


def is_ion_table(line: Heading) -> bool:
    """Know a table of ions by having three of them."""
    n_ions = len({_species(name) for name in line.names} & set(species.GRAMS_PER_EQUIVALENT))
    return n_ions >= 3 and stamp_columns(line) is not None


def read_ion_table(document: Document) -> list[Recording]:
    """Read ions, gases and PM2.5 in µg/m³."""
    rows = _read_table(document)
    measured = {}
    for name, values in _species_columns(rows).items():
        unit = re.search("([mn]g)m3$|pp[bmt][vc]?$|$", rows.unit_key(name).replace("³", "3"))
        assert unit
        if unit[0].startswith("pp") and _species(name) in species.GRAMS_PER_EQUIVALENT:
            raise document.source.error("ions must be in µg/m³.", document.line, name)
        if _species(name) in measured:
            cause = f"another column holds {_species(name)} too. Remove one."
            raise document.source.error(cause, document.line, name)
        measured[_species(name)] = values / PER_MICROGRAM.get(unit[1], 1)
    return [rows.recording("IGAC", measured)]


def is_voc_table(line: Heading) -> bool:
    """Know a table of VOCs by having a common one."""
    return line.has(species.COMMON_VOCS) and stamp_columns(line) is not None


def read_voc_table(document: Document) -> list[Recording]:
    """Read every numeric column as a species, in the file's own unit."""
    rows = _read_table(document)
    return [rows.recording("VOC", _species_columns(rows))]


def _read_table(document: Document) -> Rows:
    # People edit these tables, and may drop the empty cells at the end of a row.
    return read_rows(document, min_fields=2)


def _species_columns(rows: Rows) -> dict[str, np.ndarray]:
    """Return the columns that hold measurements. "Not detected" is zero, which is not missing."""
    measured = {}
    for name in rows.document.heading.names:
        if rows.columns[name].type == "double" and not re.fullmatch(r"Field \d+|_.*", name):
            is_undetected = pc.match_substring_regex(rows.text(name), NOT_DETECTED).fill_null(False)
            values = np.where(is_undetected, 0.0, rows.numbers(name))
            if not np.isnan(values).all():
                measured[name] = values
    return measured


def _species(name: str) -> str:
    bare = UNIT.sub("", name)
    key = re.sub(r"[\s_^]", "", unicodedata.normalize("NFKC", bare)).replace("−", "-").casefold()
    return species.SPELLINGS.get(key, bare)
