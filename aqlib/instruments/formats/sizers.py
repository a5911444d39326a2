"""Particle sizers: exports of TSI's AIM software for the SMPS and APS, and GRIMM counters."""

import csv
import io
import itertools
import re
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from aqlib.instruments import statuses
from aqlib.instruments.formats.document import (
    MOST_COLUMNS,
    Document,
    Heading,
    heading_from,
    split_line,
)
from aqlib.instruments.formats.recording import Recording, Status
from aqlib.instruments.formats.rows import Rows, read_rows, stamp_columns
from aqlib.instruments.sizes import WEIGHTINGS
from aqlib.io import normalise
from aqlib.qc import decode_status
from aqlib.timeseries.timeline import ratio

AIM_TEXT = (
    r".*(status|errors|flags?|polarity|direction)|(sample|instrument|lab)id|leaktest.*"
    r"|downscanfirst|impactortype.*|(aerodynamic|stokes)diameter"
)
SAMPLE = "sample|samplenumber|scannumber"
SMPS_MESSAGES = "statusflag|instrumenterrors|detectorstatus|classifiererrors"
DIAMETER = re.compile(r"_?(\d+(?:[.,]\d+)?(?:[eE][-+]?\d\d?)?)")
SIZE_RANGE = re.compile(r"(>)?\s*(\d+(?:[.,]\d+)?)\s*(?:-\s*(\d+(?:[.,]\d+)?))?\s*\S{1,2}m", re.I)
RESOLUTIONS = (4, 8, 16, 32, 64, 128)
# AIM's weightings, each with its power of the diameter and its factor.
WEIGHTS = {
    "number": WEIGHTINGS["num"],
    "diameter": (1, 1.0),
    "surface": WEIGHTINGS["surf"],
    "volume": WEIGHTINGS["vol"],
    "mass": WEIGHTINGS["vol"],
}
APS_WEIGHTS = {"n": "number", "d": "diameter", "s": "surface", "v": "volume", "m": "mass"}
NM_PER_UNIT = {"nm": 1.0, "µm": 1e3, "μm": 1e3, "um": 1e3, "mm": 1e6}
APS_FLOW_CM3_PER_S = 1000 / 60
APS_FIRST_CHANNEL_DECADES = 0.25
CM3_PER_VOLUME = {"litre": 1e3, "liter": 1e3, "l": 1e3, "m3": 1e6, "m³": 1e6, "cm3": 1, "cm³": 1}


def is_aim(line: Heading) -> bool:
    """Know an AIM export by the scan number, whether scans lie in rows or in columns."""
    if not line.has(SAMPLE):
        return False
    return _is_transposed(line) or (line.has("date|datetime.*") and len(_labels(line)) >= 4)


def read_aim(document: Document) -> list[Recording]:
    """Read an SMPS or APS export of any generation, weighting and unit."""
    if _is_transposed(document.heading):
        document = _transposed(document)
    if len(_labels(document.heading)) < 4:
        raise document.source.error("it has no size bins. Export it with the distribution.")
    is_aps = document.heading.has("(aerodynamic|stokes)diameter|event1")
    return [_read_aps(document) if is_aps else _read_smps(document)]


def is_grimm(line: Heading) -> bool:
    """Know a GRIMM export by its size ranges."""
    n_ranges = sum(bool(SIZE_RANGE.fullmatch(cell)) for cell in line.cells)
    return n_ranges >= 6 and stamp_columns(line) is not None


def read_grimm(document: Document) -> list[Recording]:
    """Read counts, differential or cumulative. The open last channel has no width, so no bin."""
    heading, preamble = document.heading, document.preamble_text
    if re.search(r"(?i)mode:\s*mass|g/m[3³]", preamble):
        raise document.source.error("it holds mass, not counts. Export it in count mode.")
    volume = re.search(r"(?i)(?:particles?|#|1|p)\s*/\s*(litre|liter|l|c?m[3³])\b", preamble)
    matches = [(SIZE_RANGE.fullmatch(cell), name) for cell, name in _cells(heading)]
    channels = sorted(
        (_number(m[2]), m[3] and _number(m[3]), name, m[1]) for m, name in matches if m
    )
    rows = read_rows(document)
    counts = rows.matrix([channel[2] for channel in channels])
    counts /= CM3_PER_VOLUME[volume[1].lower() if volume else "litre"]
    if re.search("(?i)cumulative", preamble) or all(channel[3] for channel in channels):
        counts[:-1] -= counts[1:].copy()
    lower = np.array([channel[0] for channel in channels])
    last_edge = channels[-1][1]
    upper = np.array(
        [*(each[1] or nxt[0] for each, nxt in itertools.pairwise(channels)), last_edge]
    )
    n_bins = len(channels) - (not last_edge)
    lower, upper = lower[:n_bins], upper[:n_bins].astype(float)
    if not ((lower > 0) & (upper > lower)).all():
        raise document.source.error("its size ranges do not rise. Export it again.", document.line)
    widths = np.log10(upper / lower)
    others = {} if last_edge else {"total_num_above_range": counts[-1]}
    notes = rows.notes + ([] if volume else ["No unit is stated: read as particles per litre."])
    recording = _binned(rows, "GRIMM", counts[:n_bins], np.sqrt(lower * upper), widths, others)
    return [replace(recording, notes=notes)]


def _read_smps(document: Document) -> Recording:
    heading = document.heading
    stamp = stamp_columns(heading, "datetime.*")
    rows = read_rows(_with_messages_quoted(document), stamp, text=AIM_TEXT)
    names, diameters, width = _grid(document)
    total_name = heading.find("totalconc.*")
    values, vendor_total = rows.matrix(names), rows.numbers(total_name)
    share = _share_of_total(document, values, vendor_total, width)
    is_verbatim = share is width and np.isnan(values).sum() == sum(
        rows.columns[n].null_count for n in names
    )
    values *= share
    others = {"_vendor_ratio": ratio(np.nansum(values, axis=0), vendor_total)}
    weight, unit = _weighting(document, total_name or "")
    power, factor = WEIGHTS[weight]
    if power:
        values /= (factor * (diameters / unit) ** power)[:, None]
    if weight == "mass":  # 1 nm³/cm³ at 1 g/cm³ is 1e-9 µg/m³.
        values /= 1e-9 * rows.numbers(heading.find("(aerosol)?density.*"))
    status = Status.normal(len(rows))
    for name in heading.find_all(SMPS_MESSAGES):
        status += Status.of_text(rows.text(name), statuses.smps_messages)
    for pattern, meaning in statuses.SMPS_SWITCHES.items():
        if name_of_switch := heading.find(pattern):
            status += Status.of_text(rows.text(name_of_switch), meaning)
    recording = _binned(rows, "SMPS", values, diameters, np.full(len(names), width), others)
    serial = _serial(document.stated("classifiersn"))
    # The width is a power of two, so multiplying and dividing by it changed no digit.
    verbatim = names if is_verbatim and not power else ()
    return replace(recording, status=status, serial=serial, verbatim=verbatim)


def _read_aps(document: Document) -> Recording:
    heading, error = document.heading, document.source.error
    if b"orrelated" in document.body[:2000] or heading.has(".*correlated.*|sidescatter.*"):
        raise error("it is a correlated export. Export aerodynamic sizes only.")
    # The total has its unit attached.
    document = replace(document, body=re.sub(rb"\([^()\n,;\t]{1,12}\)", b"", document.body))
    rows = read_rows(document, text=AIM_TEXT, usual_order="month-first")
    names, diameters, width = _grid(document)
    first = next((name for cell, name in _cells(heading) if cell.startswith("<")), None)
    values = rows.matrix([first, *names])
    units = pc.dictionary_encode(rows.text(heading.find(".*diameter")).fill_null(""))
    for code, unit in enumerate(units.dictionary.to_pylist()):
        scale = _aps_scale(document, unit, diameters, width)
        values[:, units.indices.to_numpy() == code] *= scale[:, None]

    def meaning(cell: str) -> list[str]:
        return decode_status(int(cell.replace(" ", ""), 2), statuses.APS)

    others = {"total_num_below_range": values[0]}
    recording = _binned(rows, "APS", values[1:], diameters, np.full(len(names), width), others)
    return replace(
        recording, status=Status.of_text(rows.text(heading.find("statusflags")), meaning)
    )


def _aps_scale(document: Document, unit: str, diameters: np.ndarray, width: float) -> np.ndarray:
    """Return what turns the open first channel, and then each bin, into particles per cm³."""
    key, error = normalise(unit), document.source.error
    scale = np.ones(len(diameters) + 1)
    if "counts" in key:
        seconds = _number(document.stated("sampletime"))
        if not seconds > 0:
            raise error("it holds raw counts but no Sample Time. Export it as dN/dlogDp.")
        return scale / (APS_FLOW_CM3_PER_S * seconds)
    parts = re.match(r"(?:concentration)?d([ndsvm])(dlogdp)?", key)
    weight = APS_WEIGHTS[parts[1]] if parts else ""
    is_dense = weight != "number" and _number(document.stated("density")) != 1
    if not parts or weight == "diameter" or is_dense:
        raise error(f"numbers cannot be recovered from {unit!r} here. Export it as dN/dlogDp.")
    if parts[2]:
        scale *= [APS_FIRST_CHANNEL_DECADES, *[width] * len(diameters)]
    power, factor = WEIGHTS[weight]
    # The first channel has no diameter; 1 µm³/cm³ at 1 g/cm³ is 1e-3 mg/m³.
    per_particle = factor * np.array([np.nan, *diameters]) ** power
    return np.asarray(scale / per_particle / (1e-3 if weight == "mass" else 1))


def _binned(
    rows: Rows,
    instrument: str,
    counts: np.ndarray,
    diameters: np.ndarray,
    widths: np.ndarray,
    others: dict[str, np.ndarray],
) -> Recording:
    """Make a recording from particles per cm³ in each bin."""
    bins = _bins(tuple(diameters.tolist()), tuple(widths.tolist()))
    if len(bins) < len(diameters):
        raise rows.document.source.error("two size bins have one diameter. Export it again.")
    is_there = ~np.isnan(counts)
    n_there, n_due = is_there.sum(axis=0), len(counts)
    if instrument == "SMPS":  # Its range may change from scan to scan, leaving the ends empty.
        n_due = len(counts) - is_there.argmax(axis=0) - is_there[::-1].argmax(axis=0)
    others = others | {"_missing_bins": np.where(n_there > 0, n_due - n_there, 0.0)}
    values = np.vstack([counts, *others.values()])
    values[: len(bins)] /= widths[:, None]
    return rows.recording(instrument, names=(*bins, *others), values=values, bins=bins)


@lru_cache(maxsize=64)
def _bins(
    diameters: tuple[float, ...], widths: tuple[float, ...]
) -> dict[str, tuple[float, float]]:
    return {f"{size:.5g}": (size, width) for size, width in zip(diameters, widths, strict=True)}


def _cells(heading: Heading) -> list[tuple[str, str]]:
    return list(zip(heading.cells, heading.names, strict=True))


@lru_cache(maxsize=64)
def _labels(heading: Heading) -> list[tuple[float, str]]:
    """List the size bins by their rounded midpoints."""
    matches = [(DIAMETER.fullmatch(cell), name) for cell, name in _cells(heading)]
    return sorted((_number(match[1]), name) for match, name in matches if match)


def _grid(document: Document) -> tuple[list[str], np.ndarray, float]:
    """Return the bins' columns, true midpoints and width. Labels are rounded; the grid is not."""
    labels, names = zip(*_labels(document.heading), strict=True)
    decades = np.log10(np.maximum(labels, 1e-9))
    spacing = (decades[-1] - decades[0]) / (len(labels) - 1)
    resolution = min(RESOLUTIONS, key=lambda n: abs(n * spacing - 1))
    steps = np.round(np.mean(decades * resolution - 0.5 - np.arange(len(labels))))
    midpoints = 10 ** ((steps + np.arange(len(labels)) + 0.5) / resolution)
    if not np.allclose(midpoints, labels, rtol=min(0.03, 1 / resolution)):
        cause = "its size bins are not evenly spaced. Export it again with every bin."
        raise document.source.error(cause, document.line)
    return list(names), midpoints, 1 / resolution


def _share_of_total(
    document: Document, values: np.ndarray, total: np.ndarray, width: float
) -> float | np.ndarray:
    """Return what turns the file's unit into the amount in each bin."""
    unit = document.stated("units?")
    key = normalise(unit)
    if "percent" in key or "%" in unit or "frequency" in key:
        return ratio(total, np.nansum(values, axis=0))
    if "dlogdp" in key:
        return width
    if "concentration" in key or key == "dw":
        return 1.0
    if not unit:  # The preamble was removed, but the vendor's total still tells.
        share = np.nansum(total) / (np.nansum(values) or np.nan)
        for candidate in (width, 1.0):
            if not total.size or abs(share / candidate - 1) < 0.05:
                return candidate
    raise document.source.error(
        f"its unit is {unit or 'not stated'}, not a concentration. Export it as dW/dlogDp."
    )


def _weighting(document: Document, total_name: str) -> tuple[str, float]:
    """Return the weighting, and the nanometres in the length unit of its values."""
    unit = re.search(r"\((\S)([mg])(.?)/", total_name)
    weight = document.stated("weight").lower().removesuffix(" area")
    if not weight:
        powers = {"": "diameter", "2": "surface", "²": "surface"}
        weight = (
            "number" if not unit else "mass" if unit[2] == "g" else powers.get(unit[3], "volume")
        )
    if weight not in WEIGHTS:
        raise document.source.error(f"its weight is {weight!r}. Export it by number.")
    assumed = 1e6 if weight == "diameter" else 1.0
    return weight, NM_PER_UNIT.get(unit[1] + unit[2], assumed) if unit else assumed


def _is_transposed(line: Heading) -> bool:
    return len(line.cells) > 1 and all(cell.isdigit() for cell in line.cells[1:])


def _transposed(document: Document) -> Document:
    """Turn one scan per column into one per row. A line number is then a scan's position."""
    delimiter = document.heading.delimiter
    text = [document.heading.text, *document.body.decode(errors="replace").splitlines()]
    lines = [cells for cells in (split_line(line, delimiter) for line in text) if any(cells)]
    n_scans = len(document.heading.cells)
    if len(lines) > MOST_COLUMNS:
        raise document.source.error(f"a scan has over {MOST_COLUMNS:,} values, the limit.")
    if not any(normalise(cells[0]).startswith("totalconc") for cells in lines):
        raise document.source.error("it stops before its totals: it is truncated. Export it again.")
    names, *scans = itertools.zip_longest(*(cells[:n_scans] for cells in lines), fillvalue="")
    body = io.StringIO()
    csv.writer(body, delimiter=delimiter, lineterminator="\n").writerows(scans)
    heading = heading_from(names, delimiter)
    return replace(document, heading=heading, body=body.getvalue().encode(), line=0)


def _with_messages_quoted(document: Document) -> Document:
    """Rejoin a list of errors that its own commas have spread over several fields."""
    heading = document.heading
    name = heading.find("instrumenterrors", "classifiererrors", "statusflag")
    if name is None or heading.delimiter != ",":
        return document
    n_commas = heading.text.count(",")
    if max(line.count(b",") for line in document.body.split(b"\n")) <= n_commas:
        return document
    before = heading.names.index(name)
    after = n_commas - before
    spread = rb'(?m)^((?:[^,\n]*,){%d})([^,"\n]+(?:, ?[A-Za-z][^,"\n]*)+)((?:,[^,\n]*){%d})$'
    body = document.body.replace(b"\r\n", b"\n")
    return replace(document, body=re.sub(spread % (before, after), rb'\1"\2"\3', body))


def _serial(cell: str) -> str:
    # A spreadsheet turns the long number into 3.082E+12, which names no instrument.
    return cell if cell.isalnum() and not cell.isalpha() else ""


def _number(text: str) -> float:
    match = DIAMETER.fullmatch(text)
    return float(match[1].replace(",", ".")) if match else np.nan
