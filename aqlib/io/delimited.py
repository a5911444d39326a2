"""Find the header of a delimited table and stream its rows as text cells."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aqlib.config.base import DateOrder
from aqlib.io import limits
from aqlib.io.cells import Cells, Conventions, per_value
from aqlib.io.sources import BLOCK_BYTES, Source
from aqlib.io.splitting import FLOAT, REPEATED_TEXT, split_block, steady_fields
from aqlib.parallel import map_batches

DELIMITERS = ",;\t|"
HEADER_SEARCH_LINES = 100
TOTALS_LABEL = r"(?i)^((grand |sub-?)?totals?|sum|average|mean|итого|всего):?$"
# A first cell that starts with # and is no comment: a spreadsheet's error, or a name such as #12.
NOT_A_COMMENT = r"^#(#{2,}|N/A|[A-Z/0]+[!?]|\s?\d{1,3}[A-Za-z]?)$"
# A letter first. Spelled as \pL, it would take longer to compile than a small file to read.
FOOTNOTE = r"^[#*]|^[^[:digit:][:punct:][:space:]].*\s"
UNIT_CELL = (
    r"(?i)|-|[(\[].*[)\]]|[%°].?|pp[mb].?|.{1,3}/.{1,4}(?<!\d\d)|deg.{0,4}|units?"
    r"|[chkms]|[ck]m|mm|min|inch|mph|h?pa"
)
ROWS_OF_A_FULL_SHEET = 1_048_576


@lru_cache(maxsize=4096)
def normalise(name: str) -> str:
    """Reduce a heading, or a word from a fixed list, to its letters and digits, in lower case.

    >>> normalise(" Date (Local) ") == normalise("date_local"), normalise("NO₂")
    (True, 'no2')
    """
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold()


@dataclass(frozen=True)
class Header:
    """Where a table starts and which field holds each wanted column."""

    delimiter: str
    line: int
    """The rows start after this line; 0 for a file with no header."""
    names: tuple[str, ...]
    """Every field's heading, as written."""
    positions: Mapping[str, int]
    """The field of each wanted column that the file has, by our name for it."""
    min_fields: int
    """A row with fewer fields is damaged; one with at least these only lacks empty cells."""

    def __contains__(self, column: str) -> bool:
        return column in self.positions


def find_header(
    source: Source, columns: Mapping[str, Sequence[str]], required: Collection[str]
) -> Header | None:
    """Find the first line, below any titles, that names all the required columns.

    `columns` maps our name for a column to the other headings it goes by, best first.
    Case, spacing, punctuation, order and the delimiter do not matter.
    """
    for line, delimiter, names in _candidate_headers(source.head):
        if header := match_header(source, names, columns, required, delimiter, line):
            return header
    return None


def match_header(
    source: Source,
    names: tuple[str, ...],
    columns: Mapping[str, Sequence[str]],
    required: Collection[str],
    delimiter: str = ",",
    line: int = 0,
) -> Header | None:
    """Like `find_header`, for one list of headings."""
    keys = _fields_by_heading(names)

    def fields_of(ours: str) -> list[int]:
        spellings = map(normalise, (ours, *columns[ours]))
        return next((keys[key] for key in spellings if key in keys), [])

    if not all(map(fields_of, required)):
        return None
    positions = {}
    for ours in columns:
        fields = fields_of(ours)
        if len(fields) > 1:
            raise source.error("two columns have this name. Remove one.", line, names[fields[0]])
        if fields:
            positions[ours] = fields[0]
    min_fields = max((positions[ours] + 1 for ours in required), default=1)
    return Header(delimiter, line, names, positions, min_fields)


def read_cells(
    source: Source,
    header: Header,
    *,
    varied: Collection[str] = (),
    numeric: Collection[str] = (),
    date_order: DateOrder | None = None,
    date_order_setting: str = "date_order",
    list_damage: bool = False,
    block_bytes: int = BLOCK_BYTES,
) -> Iterator[Cells]:
    """Yield the wanted columns in blocks, without blank rows, notes, totals or repeated headers.

    Columns are dictionary-encoded, so each distinct cell is parsed once; name those whose cells
    seldom repeat in `varied`. A cut or overlong row raises InputError, or with `list_damage`
    goes into `Cells.damaged`. For wide tables of measurements, `numeric` columns arrive as floats
    in a block where all of them are plain numbers; `Cells.numbers` reads them either way.
    """
    if len(header.names) > limits.MAX_COLUMNS:
        raise source.error(f"it has over {limits.MAX_COLUMNS:,} columns, the limit.", header.line)
    if len(header.delimiter.join(header.names)) > limits.MAX_HEADER_CHARACTERS:
        most = f"{limits.MAX_HEADER_CHARACTERS:,} characters"
        raise source.error(f"the header is over {most}, the limit. Remove columns.", header.line)
    conventions = Conventions(header.delimiter, date_order, date_order_setting)
    types = {"0": REPEATED_TEXT} | {
        str(field): pa.string() if name in varied else REPEATED_TEXT
        for name, field in header.positions.items()
    }
    floats = types | {str(header.positions[name]): FLOAT for name in numeric}
    headings = {name: header.names[field] for name, field in header.positions.items()}
    blocks = _below_header(source.blocks(block_bytes), header)
    if not (first := next(blocks, b"")):
        return
    width, kept = _width(first, header), max(header.positions.values(), default=0) + 1

    steady: list[str] = []

    def split(block: bytes) -> tuple[bytes, pa.Table | None]:
        for wanted in (floats, types) if numeric else (types,):
            known = [name for name in steady if wanted[name] == REPEATED_TEXT]
            if (table := split_block(block, header.delimiter, width, wanted, known)) is not None:
                break
        return block, table

    def split_blocks(block: bytes) -> Iterator[tuple[bytes, pa.Table | None]]:
        block, table = split(block)
        # A large file is split ahead, on other cores.
        if (is_large := len(block) > block_bytes // 4) and table:
            steady.extend(steady_fields(table))
        yield block, table
        del block, table
        yield from map_batches(split, blocks) if is_large else map(split, blocks)

    tables = split_blocks(first)
    del first  # Several files are read at once, and each would keep its first block to the end.
    lines_before, previous = header.line, b""
    for block, table in tables:
        if table and conventions.decimal_mark == "," and FLOAT in table.schema.types:
            # Beside decimal commas, Arrow has read "1.000" as one.
            table = split_block(block, header.delimiter, width, types)
        last_line = block[block.rfind(b"\n", 0, -1) + 1 :]
        damaged: list[tuple[int, str]] = []
        if table is None:
            block, damaged = _even_out(block, source, header, width, lines_before, previous)
            table = split_block(block, header.delimiter, kept, types)
        if table is None:
            raise source.error("its rows cannot be split into fields. Export it again.")
        if damaged and not list_damage:
            raise source.error(damaged[0][1], damaged[0][0])
        batch = table.to_batches()[0]
        fields = dict(zip(batch.schema.names, batch.columns, strict=True))
        columns = {name: fields[str(field)] for name, field in header.positions.items()}
        lines = np.arange(lines_before + 1, lines_before + 1 + table.num_rows)
        cells = Cells(source, columns, headings, lines, conventions, damaged)
        is_data = _is_data(fields, header)
        if header.line and lines_before == header.line and _is_units_row(block, header):
            is_data[0] = False
        yield cells.filter(is_data)
        lines_before, previous = lines_before + table.num_rows, last_line
    if lines_before == ROWS_OF_A_FULL_SHEET:
        raise source.error(
            f"it ends at line {lines_before:,}, where a spreadsheet cuts off a longer file. Use "
            "the original. If this one is whole, add an empty line at the end of it as CSV."
        )


def _below_header(blocks: Iterator[bytes], header: Header) -> Iterator[bytes]:
    skipped = 0
    for block in blocks:
        start = 0
        while skipped < header.line and start < len(block):
            start = block.find(b"\n", start) + 1 or len(block)
            skipped += 1
        if start < len(block):
            yield block[start:]


def _candidate_headers(head: str) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    for number, line in enumerate(_first_lines(head), start=1):
        for delimiter in filter(line.__contains__, DELIMITERS):
            yield number, delimiter, _names(line, delimiter)


@lru_cache(maxsize=8)
def _first_lines(head: str) -> list[str]:
    lines = io.StringIO(head.replace("\0", ""), newline=None)
    return list(itertools.islice(lines, HEADER_SEARCH_LINES))


@lru_cache(maxsize=1024)
def _names(line: str, delimiter: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in _split(line, delimiter))


@lru_cache(maxsize=1024)
def _fields_by_heading(names: tuple[str, ...]) -> dict[str, list[int]]:
    keys: dict[str, list[int]] = {}
    for field, name in enumerate(names):
        keys.setdefault(normalise(name), []).append(field)
    return keys


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []


def _width(block: bytes, header: Header) -> int:
    """Count a row's fields, allowing for a trailing delimiter on the header or on the rows."""
    first = _split(block[: block.find(b"\n")].decode(errors="replace"), header.delimiter)
    only_empty_extras = len(first) > len(header.names) and not any(first[len(header.names) :])
    return min(len(first), limits.MAX_COLUMNS) if only_empty_extras else len(header.names)


def _even_out(
    block: bytes, source: Source, header: Header, width: int, lines_before: int, previous: bytes
) -> tuple[bytes, list[tuple[int, str]]]:
    """Rewrite a block with each line cut or padded to the last wanted field, listing damage."""
    kept, named = max(header.positions.values(), default=0) + 1, _named_width(header)
    lines = io.TextIOWrapper(io.BytesIO(block), "utf-8", "replace", newline="\n")
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    needed = header.min_fields
    if block[-1] != 10:
        # A last line with no line end may have been cut, so it must be as full as the one above.
        above = len(_split(previous.decode(errors="replace"), header.delimiter))
        needed = max(needed, min(above or width, named))
    text = io.BytesIO()
    even = io.TextIOWrapper(text, "utf-8", newline="")
    writer = csv.writer(even, delimiter=header.delimiter, lineterminator="\n")
    damaged, n_done = [], 0
    try:
        for row in reader:
            problem = _damage(row, header, needed, named)
            if problem:
                damaged.append((lines_before + n_done + 1, problem))
            if problem or _is_comment(row):
                row = []
            if reader.line_num > n_done + 1:
                row = [" ".join(cell.splitlines()) for cell in row]
            writer.writerow(row[:kept] + [""] * (kept - len(row)))
            writer.writerows([[""] * kept] * (reader.line_num - n_done - 1))
            n_done = reader.line_num
    except csv.Error as error:
        raise source.error(
            f"the row is truncated or has a stray quote ({error}). Mend it or export again.",
            lines_before + n_done + 1,
        ) from None
    even.flush()
    return text.getvalue(), damaged


def _damage(row: list[str], header: Header, needed: int, expected: int) -> str | None:
    first = row[0].strip(" \t\x1a") if row else ""
    is_note = len(row) == 1 and first[:1].isalpha() and " " in first
    if not (first or any(row[1:])) or is_note or _is_comment(row) or re.match(TOTALS_LABEL, first):
        return None
    if len(row) < needed:
        return (
            f"the row stops after {len(row)} of {expected} fields, so the file is truncated or "
            "damaged. Download or export it again."
        )
    if any(cell.strip() for cell in row[len(header.names) :]):
        return (
            f"the row has {len(row)} fields but the header has {expected}. Put quotes around "
            f"cells that contain {header.delimiter!r}."
        )
    return None


def _is_comment(row: list[str]) -> bool:
    first = row[0].strip() if row else ""
    return first.startswith("#") and not (re.match(NOT_A_COMMENT, first) and any(row[1:]))


def _named_width(header: Header) -> int:
    return max(field for field, name in enumerate(header.names) if name or not field) + 1


def _is_units_row(block: bytes, header: Header) -> bool:
    """Tell whether a block starts with units under the headings, as in `,[ppb],°C`."""
    cells = _split(block[: block.find(b"\n")].decode(errors="replace"), header.delimiter)
    return bool(cells) and all(re.fullmatch(UNIT_CELL, cell.strip()) for cell in cells)


def _is_data(fields: Mapping[str, pa.Array], header: Header) -> np.ndarray:
    def matches(field: str, pattern: str) -> np.ndarray:
        if fields[field].type == FLOAT:
            is_empty = fields[field].is_null().to_numpy(zero_copy_only=False)
            return is_empty & pc.match_substring_regex("", pattern).as_py()
        return per_value(
            fields[field],
            lambda cells: pc.match_substring_regex(pc.utf8_trim_whitespace(cells), pattern),
        )

    # Compiling the patterns costs more than parsing a small file, and none matches a number.
    if fields["0"].type == FLOAT and not fields["0"].null_count:
        return np.ones(len(fields["0"]), bool)
    if fields["0"].type == REPEATED_TEXT and not (header.line and header.names[0][:1].isdecimal()):
        initials = pc.utf8_slice_codeunits(fields["0"].dictionary, 0, 1)
        if pc.all(pc.ascii_is_decimal(initials)).as_py():
            return np.ones(len(fields["0"]), bool)
    # A row is nothing but a note, or blank, until one of its other cells shows otherwise.
    is_filler = matches("0", rf"^\x1a?$|{FOOTNOTE}")
    for field in fields.keys() - {"0"}:
        if not is_filler.any():
            break
        is_filler = is_filler & matches(field, "^$")
    if (is_marked := matches("0", f"^#|{TOTALS_LABEL}")).any():
        is_filler = is_filler | (is_marked & ~matches("0", NOT_A_COMMENT))
    named = min(header.positions.values(), default=0)
    if header.line and header.names[named]:
        is_filler |= matches(str(named), rf"^\x{{feff}}?\Q{header.names[named]}\E$")
    return ~is_filler
