"""Hourly station files of Taiwan's Ministry of Environment, formerly its EPA."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.instruments.formats.document import Document, Heading, distinct
from aqlib.instruments.formats.recording import TEXT_SUFFIX, Recording
from aqlib.instruments.formats.rows import Rows, read_rows, words_note
from aqlib.instruments.species import INVALID

STATION, PARAMETER, VALUE = "測站|測站名稱", "測項", "資料"
MARKED = r"^(?P<number>[-+]?(?:\d+\.?\d*|\.\d+))?\s*[#*xXA]$"
NO_RAIN, RAINFALL = "NR", "RAINFALL"
MOST_PARAMETERS = 200
HOUR = np.timedelta64(3600, "s")


def is_taiwan(line: Heading) -> bool:
    """Know the yearly file and the query export by their station column."""
    return line.has(STATION) and len(line.cells) > 2


def read_taiwan(document: Document) -> list[Recording]:
    """Return a row per station and hour. The first hour column is 00:00, however it is headed."""
    heading = document.heading
    station, parameter = heading.find(STATION), heading.find(PARAMETER)
    time = heading.find("日期", ".*(時間|日期|time).*") or heading.names[0]
    rows = read_rows(document, (time, None), text=f"{STATION}|{PARAMETER}", min_fields=3)
    hours = sorted((name for name in heading.names if name.isdecimal()), key=int)
    if hours and not (parameter and len(hours) == 24):
        raise document.source.error(f"it needs {PARAMETER} and 24 hour columns.", document.line)
    if parameter:
        rows = rows.reject(np.asarray(rows.text(parameter).is_null()), "the row has no parameter.")
        columns = hours or [heading.find(VALUE) or heading.names[-1]]
    else:
        columns = [name for name in heading.names if rows.columns[name].type == pa.float64()]
    if not len(rows) or not columns or rows.columns[columns[0]].type != pa.float64():
        return [rows.recording("EPA", {})]
    cells = pd.concat(
        pd.DataFrame(
            {
                "station": rows.text(station).fill_null("").to_pandas(),
                "time": rows.stamps + (place * HOUR if hours else 0 * HOUR),
                "parameter": rows.text(parameter).to_pandas() if parameter else name,
                "number": rows.numbers(name),
                "text": rows.text(name).to_pandas(),
                "line": rows.lines,
            }
        )
        for place, name in enumerate(columns)
    )
    return _hourly(rows, cells)


def _hourly(rows: Rows, cells: pd.DataFrame) -> list[Recording]:
    # A day that is given twice stays twice, for QC to find.
    cells = cells.assign(copy=cells.groupby(["station", "time", "parameter"]).cumcount())
    row = cells.groupby(["station", "time", "copy"]).ngroup().to_numpy()
    keys = cells.groupby(row).agg({"station": "first", "time": "first", "line": "min"})
    raw, measured = {"測站": pa.array(keys["station"].to_numpy(object), pa.string())}, {}
    by_parameter = cells.groupby("parameter", sort=False).indices
    if len(by_parameter) > MOST_PARAMETERS:
        raise rows.document.source.error(f"it has over {MOST_PARAMETERS} parameters, the limit.")
    worded = []
    for name, places in zip(distinct(by_parameter), by_parameter.values(), strict=True):
        numbers, texts = np.full(len(keys), np.nan), np.full(len(keys), None, object)
        numbers[row[places]] = cells["number"].to_numpy()[places]
        texts[row[places]] = cells["text"].iloc[places].to_numpy(object, na_value=None)
        text = pa.array(texts, pa.string())
        marked = pc.extract_regex(text, MARKED)
        is_marked = np.asarray(marked.is_valid())
        written = pc.struct_field(marked, "number")
        written = pc.if_else(pc.equal(written, ""), None, written).cast(pa.float64())
        numbers = np.where(is_marked, written.to_numpy(zero_copy_only=False), numbers)
        raw[name] = pa.array(numbers, from_pandas=True)
        if text.null_count < len(text):
            raw[f"{name}{TEXT_SUFFIX}"] = text
        is_dry = (texts == NO_RAIN) & (name.upper() == RAINFALL)
        measured[name] = np.where(is_dry, 0.0, numbers)
        worded += [name] * bool(
            (np.asarray(text.is_valid()) & ~is_marked & (texts != NO_RAIN)).any()
        )
        measured[f"{INVALID}{name}"] = np.where(np.isnan(numbers) & ~is_marked, np.nan, is_marked)
    stamps = keys["time"].to_numpy("datetime64[s]")
    notes = [*rows.notes, words_note(worded)]
    hourly = Rows(rows.document, raw, stamps, keys["line"].to_numpy(), None, rows.damaged, notes)
    return hourly.recording("EPA", measured).by_serial(raw["測站"])
