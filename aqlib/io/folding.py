"""Take the fields that line after line begins and ends with out of a block, to split them once.

A monitoring file spends most of its bytes on repeating a site's codes and names.
"""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Looking for a shorter run of lines costs more than splitting them.
SHORTEST_RUN_BYTES = 64 * 1024
SHORT_RUNS_ALLOWED = 16
SAMPLES = 4
# With a greater share of the fields in the middle, folding gains nothing.
MOST_CHANGING = 0.6
LINES_AT_FIRST, LINES_AT_MOST = 1024, 8192


@dataclass(frozen=True)
class Folded:
    """A block as runs of lines that differ only in their middle fields."""

    middle_fields: range
    middles: bytes
    """Those fields of every line, as lines of their own."""
    firsts: bytes
    """The whole first line of each run."""
    run_sizes: list[int]


def fold(block: bytes, delimiter: str, width: int) -> Folded | None:
    """Fold a block of lines with `width` fields; None if that would gain little or is unsafe."""
    if len(block) < 4 * SAMPLES * SHORTEST_RUN_BYTES or not block.endswith(b"\n"):
        return None
    if not (middle := _changing_fields(block, delimiter, width)):
        return None
    content = np.frombuffer(block, np.uint8)
    edges = np.concatenate([[0], np.flatnonzero(content == 10) + 1])
    lines = _stretches(block, edges)
    # In any other line, a quote left open swallows a line end, which shows in the count of rows.
    if not _fields(lines[-1].as_py(), delimiter, width):
        return None
    starts, stops = edges[:-1].copy(), edges[1:].copy()
    firsts: list[bytes] = []
    sizes, start = [], 0
    while start < len(lines):
        firsts.append(lines[start].as_py())
        fields = _fields(firsts[-1], delimiter, width)
        if not fields or len(firsts) > edges[start] // SHORTEST_RUN_BYTES + SHORT_RUNS_ALLOWED:
            return None
        head = b"".join(fields[: middle.start])
        tail = fields[middle.stop - 1][-1:] + b"".join(fields[middle.stop :])
        if middle.stop == width:
            tail = b"\r\n" if firsts[-1].endswith(b"\r\n") else b"\n"
        sizes.append(_count_alike(lines[start:], head, tail))
        run = slice(start, start := start + sizes[-1])
        starts[run] += len(head)
        stops[run] -= len(tail) - 1  # The tail's first byte stays, to become the line end.
    middles = _as_lines(block, starts, stops)
    return Folded(middle, middles, b"".join(firsts), sizes) if middles else None


def _changing_fields(block: bytes, delimiter: str, width: int) -> range:
    """Guess the fields between the repeated ones, from a few samples of the lines."""
    n_changes = np.zeros(width, int)
    changing = range(0)
    for sample in range(SAMPLES):
        start = len(block) * sample // SAMPLES
        text = block[start : start + SHORTEST_RUN_BYTES // 2]
        forwards, backwards = text.split(b"\n")[1:-1], text[::-1].split(b"\n")[1:-1]
        if not forwards:
            return range(0)
        # What the least and the greatest of some lines begin with, they all do.
        extremes = min(forwards), max(forwards), min(backwards)[::-1], max(backwards)[::-1]
        rows = [_fields(line + b"\n", delimiter, width) for line in extremes]
        if not all(rows):
            return range(0)
        n_changes += [len(set(cells)) > 1 for cells in zip(*rows, strict=True)]
        # One sample may happen to span two runs.
        if len(fields := np.flatnonzero(n_changes > 1)):
            changing = range(fields[0], fields[-1] + 1)
        if len(changing) > width * MOST_CHANGING:
            return range(0)
    return changing


def _fields(line: bytes, delimiter: str, width: int) -> list[bytes]:
    """Return a flawless line's fields as written, each with the delimiter or line end after it."""
    mark = re.escape(delimiter.encode())
    field = rb'(?:"(?:[^"\r]++|"")*+"|[^"\r\n%b]*+)' % mark
    if not re.fullmatch(rb"(?:%b%b){%d}%b\r?\n" % (field, mark, width - 1, field), line):
        return []
    return re.findall(rb"%b(?:%b|\r?\n)" % (field, mark), line)


def _count_alike(lines: pa.Array, head: bytes, tail: bytes) -> int:
    """Count the lines until one does not begin with `head` and end with `tail`."""
    start = 0
    while len(some := lines[start : start + min(start + LINES_AT_FIRST, LINES_AT_MOST)]):
        is_alike = pc.and_(pc.starts_with(some, head), pc.ends_with(some, tail))
        if is_alike.false_count:
            return start + int(is_alike.to_numpy(zero_copy_only=False).argmin())
        start += len(some)
    return len(lines)


def _as_lines(block: bytes, starts: np.ndarray, stops: np.ndarray) -> bytes:
    """Join stretches, making each one's last byte a line end. Give nothing unless all are lines."""
    lengths = stops - starts
    if lengths.min() < 2:
        return b""
    with_gaps = _stretches(block, np.column_stack([starts, stops]).ravel())
    joined = with_gaps.take(np.arange(0, len(with_gaps), 2)).buffers()[2]
    text = np.frombuffer(joined, np.uint8, lengths.sum())
    text[lengths.cumsum() - 1] = 10
    lines = text.tobytes()
    return b"" if b"\r" in lines else lines


def _stretches(block: bytes, edges: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(block)]
    return pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)
