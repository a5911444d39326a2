"""A file's text in memory, and the line by which its format is known."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from aqlib.config.base import DateOrder
from aqlib.io import Source, limits, normalise

DELIMITERS = "\t|;,"
HEADER_SEARCH_LINES, HEADER_SEARCH_BYTES = 300, 256 * 1024
# The widest real exports, of an SMPS with its raw data, have about a thousand.
MOST_COLUMNS = 3000
# The columns that stored tables put beside an instrument's own.
RESERVED = ("stamp", "serial", "source_file", "source_line", "qc_flag", "status_text")
# Those that stand beside the results. Instruments have a Time or an N of their own, in capitals.
ADDED_TO_RESULTS = ("n", "coverage", "is_kept", "time_utc")


@dataclass(frozen=True, eq=False)
class Heading:
    """One line, split into cells. Daily files repeat theirs, so the work on it is kept."""

    text: str
    delimiter: str
    cells: tuple[str, ...]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The cells without case, spaces or punctuation."""
        return tuple(map(normalise, self.cells))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The cells as distinct column names. An empty one is named by its position."""
        cells = enumerate(self.cells, start=1)
        return distinct(" ".join(cell.split()) or f"Field {place}" for place, cell in cells)

    def find(self, *patterns: str) -> str | None:
        """Name the first column whose key matches a pattern, trying the patterns in turn."""
        return next((name for pattern in patterns for name in self.find_all(pattern)), None)

    def find_all(self, pattern: str) -> tuple[str, ...]:
        """Name every column whose key matches."""
        return _matching(self, pattern)

    def has(self, *patterns: str) -> bool:
        """Tell whether each pattern matches some column."""
        return all(map(self.find_all, patterns))


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    """Number each name that is reserved or, in any letter case, taken already.

    >>> distinct(["AT", "at", "Serial", "coverage"])
    ('AT', 'at (2)', 'Serial (2)', 'coverage (2)')
    """
    seen = Counter(RESERVED)
    found = []
    for name in names:
        while seen[name.casefold()] or name in ADDED_TO_RESULTS:
            seen[name.casefold()] = max(seen[name.casefold()], 1) + 1
            name = f"{name} ({seen[name.casefold()]})"
        seen[name.casefold()] += 1
        found.append(name)
    return tuple(found)


@lru_cache(maxsize=4096)
def _matching(heading: Heading, pattern: str) -> tuple[str, ...]:
    matches = re.compile(pattern).fullmatch
    return tuple(n for n, key in zip(heading.names, heading.keys, strict=True) if matches(key))


def split_line(text: str, delimiter: str) -> list[str]:
    """Split one line into trimmed cells."""
    try:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def delimiter_of(text: str) -> str:
    """Return the separator of a line. Commas lose a near tie, since they may be decimal marks."""
    return max(DELIMITERS, key=lambda mark: text.count(mark) * (0.4 if mark == "," else 1))


@lru_cache(maxsize=512)
def heading_of(text: str) -> Heading:
    """Split a line at its commonest separator, dropping the empty cells at its end."""
    delimiter = delimiter_of(text) if any(mark in text for mark in DELIMITERS) else ","
    cells = split_line(text.rstrip(delimiter + " "), delimiter)
    while cells and not cells[-1]:
        cells.pop()
    return Heading(text, delimiter, tuple(cells[: limits.MAX_COLUMNS + 1]))


def heading_from(names: Iterable[str], delimiter: str) -> Heading:
    """Make the heading of a table that has none of its own."""
    return _named(tuple(names), delimiter)


@lru_cache(maxsize=64)
def _named(names: tuple[str, ...], delimiter: str) -> Heading:
    return Heading(delimiter.join(names), delimiter, names)


def first_lines(text: bytes) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and text of each line in which a header is looked for."""
    start = 0
    for line in itertools.islice(io.BytesIO(text), HEADER_SEARCH_LINES):
        yield start, start + len(line), line.decode(errors="replace").strip("\r\n\ufeff")
        start += len(line)
        if start > HEADER_SEARCH_BYTES:
            return


@dataclass(frozen=True)
class Document:
    """One export: a preamble, the line that shows its format, and the rest."""

    source: Source
    preamble: tuple[Heading, ...]
    heading: Heading
    body: bytes
    line: int
    """The number, in the file, of the line before the body."""
    date_order: DateOrder | None = None
    """What the settings say, for when the file does not."""
    units: Mapping[str, str] = field(default_factory=dict)
    """What a row under the header says of each column."""
    parts: tuple[tuple[int, "Document"], ...] = ()
    """Where it joins several files: each one, with the number of lines before it."""

    def stated(self, pattern: str) -> str:
        """Return the value beside a matching key in the preamble, or an empty text."""
        matches = re.compile(pattern).fullmatch
        for line in self.preamble:
            for key, value in zip(line.keys, line.cells[1:], strict=False):
                if matches(key):
                    return value
        return ""

    @property
    def preamble_text(self) -> str:
        """The lines above the header."""
        return "\n".join(line.text for line in self.preamble)

    def headerless(self, heading: Heading) -> "Document":
        """Treat the line that showed the format as the first row, under the given heading."""
        body = self.heading.text.encode() + b"\n" + self.body
        return replace(self, heading=heading, body=body, line=self.line - 1)


@dataclass(frozen=True)
class InMemory(Source):
    """Rows that are already decoded, for `io.read_cells`."""

    body: bytes = field(default=b"", repr=False)

    def blocks(self, size: int = 0) -> Iterator[bytes]:
        """Yield them as one block."""
        yield self.body
