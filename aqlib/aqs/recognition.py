"""Tell a file's format from its content, and bind the parser for it."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from aqlib.aqs import airnow, layouts, openaq, tceq_grids
from aqlib.aqs.codes import SITE_PARTS
from aqlib.aqs.formats import Block, Format, ReadOptions
from aqlib.aqs.layouts import COLUMNS, LAYOUTS, Layout
from aqlib.aqs.replies import is_json, reply_cells
from aqlib.aqs.rows import to_block
from aqlib.aqs.wide import wide_table
from aqlib.io.delimited import Header, find_header, match_header
from aqlib.io.sources import Source

EMPTY_REPLY_KEYS = {"Header", "status", "request_time", "url", "rows", "error", "Data"}
FIELDS_THROUGH_VALUE = layouts.TRANSACTION_FIELDS.index("value") + 1


def recognise(source: Source) -> Format | None:
    """Return the format of a file of observations; None if it is anything else."""
    return next(filter(None, (recogniser(source) for recogniser in RECOGNISERS)), None)


def why_unknown(source: Source) -> str:
    """Say what a file that was not recognised lacks."""
    if tceq_grids.find_grid(source):
        return "a grid of days needs a column for each hour, 0:00 to 23:00, in order. Restore them."
    nearest = ""
    for layout in sorted(LAYOUTS, key=lambda layout: layout.name != "Plain table"):
        for absent in layout.required:
            rest = [name for name in layout.required if name != absent]
            if (
                not nearest
                and len(rest) > 3
                and find_header(source, COLUMNS | layout.columns, rest)
            ):
                heading = {"units_of_measure": "units", "aqsid": "site"}.get(absent, absent)
                nearest = f" It is like the layout {layout.name!r} but has no column {heading!r}."
    first_line = source.head.strip().partition("\n")[0].strip()[:80]
    return (
        f"unknown layout, starting {first_line!r}.{nearest} Your own table needs the columns "
        "site, parameter, date, time, value and units; otherwise move the file out."
    )


def _api_reply(source: Source) -> Format | None:
    if not is_json(source):
        return None
    keys = tuple(dict.fromkeys(re.findall(r'"(\w+)"\s*:', source.head)))
    for layout in LAYOUTS:
        if match_header(source, keys, COLUMNS | layout.columns, layout.required):
            return Format(f"{layout.name} (JSON)", partial(_json_blocks, source, layout))
    if set(keys) <= EMPTY_REPLY_KEYS and "status" in keys:
        return Format("AQS API reply", partial(_json_blocks, source, LAYOUTS[0]))
    return None


def _table(source: Source) -> Format | None:
    for layout in LAYOUTS:
        if header := find_header(source, COLUMNS | layout.columns, layout.required):
            return Format(layout.name, partial(_table_blocks, source, layout, header))
    return None


def _bare_transactions(source: Source) -> Format | None:
    """Recognise RD transactions that have no line of headings."""
    names = layouts.TRANSACTION_FIELDS
    for number, line in enumerate(io.StringIO(source.head, newline=None)):
        if record := re.match(r'"?RD"?([|,;\t])"?[IUD]"?\1', line):
            layout = layouts.TAMIS if "TAMIS" in source.head[:2000] else layouts.AQS_TRANSACTIONS
            positions = {name: field for field, name in enumerate(names)}
            header = Header(record[1], number, names, positions, FIELDS_THROUGH_VALUE)
            return Format(layout.name, partial(_table_blocks, source, layout, header))
    return None


def _table_blocks(
    source: Source, layout: Layout, header: Header, options: ReadOptions
) -> Iterator[Block]:
    if all(name in header for name in SITE_PARTS):
        # The whole id would only repeat its parts, and each column costs time to parse.
        header = replace(
            header, positions={k: v for k, v in header.positions.items() if k != "aqsid"}
        )
    if "value" in layout.required:
        header = layouts.with_whole_stamps(header)
    for cells in options.cells(source, header):
        yield to_block(cells, layout, options)


def _json_blocks(source: Source, layout: Layout, options: ReadOptions) -> Iterator[Block]:
    for cells in reply_cells(source, COLUMNS | layout.columns, layout.required, options):
        yield to_block(cells, layout, options)


# A new format is one more function here.
RECOGNISERS: tuple[Callable[[Source], Format | None], ...] = (
    airnow.bare_file,
    _api_reply,
    _table,
    _bare_transactions,
    airnow.named_columns,
    openaq.export,
    tceq_grids.monthly_grid,
    wide_table,
)
