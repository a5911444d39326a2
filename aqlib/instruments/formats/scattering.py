"""Nephelometers: the TSI 3563 and the Aurora 3000."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.instruments import statuses
from aqlib.instruments.formats.clocks import clock_note
from aqlib.instruments.formats.document import Document, Heading, heading_from
from aqlib.instruments.formats.recording import Recording, Status
from aqlib.instruments.formats.rows import read_rows, stamp_columns
from aqlib.io.delimited import FOOTNOTE, TOTALS_LABEL
from aqlib.qc import decode_status

CHANNELS = ("B", "G", "R", "BB", "BG", "BR")
COLOURS = ("blue", "green", "red")
COUNTS = [
    f"{cycle} {count}"
    for cycle in ("total", "back")
    for count in ("calibrator", "signal", "dark", "revolutions")
]
# The fields of each kind of TSI record, after its letter.
RECORDS = {
    **{c: [f"{c} {name}" for name in (*COUNTS, "pressure (hPa)", "temp (K)")] for c in "BGR"},
    "D": ["Mode", "Seconds left", *(f"{name} (1/m)" for name in CHANNELS)],
    "Y": [
        *("Reference counts", "Pressure (hPa)", "Sample temp (K)", "Inlet temp (K)", "RH (%)"),
        *("Lamp (V)", "Lamp (A)", "Analogue input", "Status"),
    ],
    "Z": [f"Zero {number}" for number in range(1, 10)],
}
TSI_FIELDS = ["Time", *(name for names in RECORDS.values() for name in names)]
TSI_MODES = {"N": "", "Z": "zero measurement", "B": "blanking"}


def is_tsi(line: Heading) -> bool:
    """Know a TSI log by its first time record."""
    cells = line.cells
    return len(cells) == 7 and cells[0] == "T" and all(cell.isdigit() for cell in cells[1:])


def read_tsi(document: Document) -> list[Recording]:
    """Make a row of each time record and the records that follow it, however many there are."""
    separator = document.heading.delimiter.encode()
    document = document.headerless(heading_from(TSI_FIELDS, "\t"))
    body, lines, damaged = _grouped(document, separator)
    rows = read_rows(replace(document, body=body, line=0), text="mode|status")
    faults = [(int(lines[row - 1]), fault) for row, fault in rows.damaged]
    rows = replace(rows, lines=lines[rows.lines - 1], damaged=sorted(damaged + faults))
    if not any(rows.columns[name].null_count < len(rows) for name in RECORDS["Z"]):
        kept = {name: cells for name, cells in rows.columns.items() if name not in RECORDS["Z"]}
        rows = replace(rows, columns=kept)
    values = 1e6 * rows.matrix(RECORDS["D"][2:])
    modes = pc.utf8_upper(pc.utf8_normalize(rows.text("Mode"), "NFKC"))
    is_total_only = pc.match_substring_regex(modes, "^.T").fill_null(False)
    values[3:, np.asarray(is_total_only)] = np.nan
    status = Status.of_text(
        modes, lambda mode: [TSI_MODES.get(mode[0], f"mode {mode}")]
    ) + Status.of_text(rows.text("Status"), lambda word: decode_status(int(word, 16), statuses.TSI))
    return [rows.recording("NEPH", dict(zip(CHANNELS, values, strict=True)), status=status)]


def is_aurora(line: Heading) -> bool:
    """Know an Aurora by its three colours, under either style of name."""
    named = line.has(*COLOURS, "bred") or line.has("0σspb", "0σspg", "0σspr")
    return named and stamp_columns(line, "datatime") is not None


def read_aurora(document: Document) -> list[Recording]:
    """Read a logger's table, on the logger's clock."""
    heading = document.heading
    rows = read_rows(document, stamp_columns(heading, "datatime"), text="s2|dio(state)?")
    names = [heading.find(colour, f"0σsp{colour[0]}") for colour in COLOURS]
    names += [heading.find(f"b{colour}", f"90σsp{colour[0]}") for colour in COLOURS]
    state = rows.numbers(heading.find("s1", "majorstate", "status"))
    return [
        rows.recording(
            "Aurora",
            dict(zip(CHANNELS, rows.matrix(names), strict=True)),
            status=Status.of_words(state, statuses.AURORA),
            notes=rows.notes + clock_note(rows, heading.find("rawdatatime")),
        )
    ]


def _grouped(
    document: Document, separator: bytes
) -> tuple[bytes, np.ndarray, list[tuple[int, str]]]:
    """Return a tab-separated row for each group, its line in the file, and the broken records."""
    # Every second piece lies inside quotes, where a comma is a decimal mark.
    pieces = document.body.split(b'"')
    if len(pieces) % 2 == 0:
        pieces = [b"".join(pieces)]
    pieces[::2] = [piece.replace(separator, b"\t") for piece in pieces[::2]]
    text = b"".join(pieces).replace(b" \t", b"\t")
    whole = pa.array([text.decode(errors="replace")], pa.large_string())
    lines = pc.utf8_trim(pc.split_pattern(whole, "\n").flatten(), "\r\t ").cast(pa.string())
    kinds = pc.utf8_slice_codeunits(lines, 0, 2)
    widths = pc.count_substring(lines, "\t").to_numpy()
    is_time = np.asarray(pc.equal(kinds, "T\t"))
    group = np.cumsum(is_time) - 1
    stamp = r"^T\t *(\d+)\t *(\d+)\t *(\d+)\t *(\d+)\t *(\d+)\t *(\d+)$"
    stamps = pc.replace_substring_regex(lines.filter(is_time), stamp, r"\1-\2-\3 \4:0\5:0\6")
    stamps = pc.replace_substring_regex(stamps, r":0(\d\d)", r":\1")
    parts = [pc.replace_substring(stamps, "\t", " ")]
    is_used = is_time.copy()
    for letter, names in RECORDS.items():
        is_kind = np.asarray(pc.equal(kinds, f"{letter}\t"))
        places = np.flatnonzero(is_kind & (widths == len(names)))
        # A second record of one kind belongs to a group whose time record is lost.
        groups, firsts = np.unique(group[places], return_index=True)
        chosen = np.full(len(stamps), -1)
        chosen[groups] = places[firsts]
        is_used[places[firsts]] = True
        fields = pc.utf8_slice_codeunits(lines.take(pa.array(chosen, mask=chosen < 0)), 2)
        parts.append(fields.fill_null("\t" * (len(names) - 1)))
    rows = pc.binary_join_element_wise(*parts, "\t")
    labels = pc.replace_substring_regex(lines.filter(~is_used), r"\t.*", "")
    is_used[~is_used] = pc.match_substring_regex(labels, f"^$|{FOOTNOTE}|{TOTALS_LABEL}")
    numbers = np.arange(len(lines)) + document.line + 1
    damaged = [(int(n), "the record is cut or out of place.") for n in numbers[~is_used]]
    return "\n".join([*rows.to_pylist(), ""]).encode(), numbers[is_time], damaged
