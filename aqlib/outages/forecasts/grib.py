"""GRIB2 forecasts, such as NOAA's GFS: messages are split here, and decoded in a helper."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from io import BytesIO
from typing import IO

import numpy as np
import pyarrow as pa

from aqlib.errors import InputError
from aqlib.io import limits
from aqlib.outages.forecasts import isolated
from aqlib.outages.forecasts.cells import Seen, Wanted, as_cells

MAGIC, END = b"GRIB", b"7777"
SURFACE, PRESSURE, HEIGHT = 1, 100, 103
# WMO's category and number of the parameter, then the kind and value of its level.
FIELDS: dict[tuple[int, int, int, float], str] = {
    (2, 2, HEIGHT, 10): "u10",
    (2, 3, HEIGHT, 10): "v10",
    (2, 2, PRESSURE, 925): "u925",
    (2, 3, PRESSURE, 925): "v925",
    (2, 2, PRESSURE, 500): "u500",
    (2, 3, PRESSURE, 500): "v500",
    (2, 8, PRESSURE, 700): "omega700",
    (0, 0, PRESSURE, 700): "t700_c",
    (0, 0, PRESSURE, 850): "t850_c",
    (1, 8, SURFACE, 0): "precip_mm",
    (2, 22, SURFACE, 0): "gust",
}
MAX_PADDING_BYTES = limits.MB


@dataclass(frozen=True)
class Slice:
    """What the fields that share rows have in common."""

    source: str
    init_time: np.datetime64
    lead_hours: int
    member: str
    cell_degrees: float
    grid: str
    n_points: int


Field = tuple[Slice, dict[str, np.ndarray]]


def read_grib(stream: IO[bytes], wanted: Wanted, seen: Seen) -> Iterator[pa.Table]:
    """Yield the wanted cells of each run and lead. Raise ValueError for a damaged file."""
    slices: dict[Slice, dict[str, np.ndarray]] = defaultdict(dict)
    for _, (where, columns) in _decoded(stream, wanted):
        slices[where] |= columns
    for where, columns in slices.items():
        seen.rows += where.n_points
        seen.leads.add(where.lead_hours)
        seen.sources.add(where.source)
        if columns:
            yield as_cells(vars(where) | columns, len(columns["lat"]))


def contents(data: bytes) -> set[tuple[str, np.datetime64, int]]:
    """Return the name, init time and lead of each field that the study uses, without its values."""
    found = _decoded(BytesIO(data), None)
    return {(name, where.init_time, where.lead_hours) for name, (where, _) in found}


def messages(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield each message of a stream, checking that it is whole."""
    while start := _next_start(stream):
        length = int.from_bytes(start[8:])
        if start[:4] != MAGIC or start[7:8] != b"\2" or not 20 < length < 256 * limits.MB:
            raise ValueError("it is damaged, or not GRIB edition 2")
        message = start + stream.read(length - 16)
        if len(message) != length or not message.endswith(END):
            raise ValueError("a message is cut short")
        yield message


def require_eccodes() -> None:
    """Say how to get ecCodes, which is an extra, if it is missing."""
    if not find_spec("eccodes"):
        raise InputError('GRIB files need ecCodes. Run: pip install ".[grib]"')


def _next_start(stream: IO[bytes]) -> bytes:
    """Return a message's first 16 bytes, after any padding; nothing at the stream's end."""
    start = b""
    for _ in range(MAX_PADDING_BYTES // 16):
        more = stream.read(16 - len(start))
        start = (start + more).lstrip(b"\0")
        # A range cut with curl leaves an extra byte between messages.
        start = start[max(start.find(MAGIC), 0) :]
        if len(start) == 16:
            return start
        if not more:
            return start if start.startswith(MAGIC) else b""
    raise ValueError("it is damaged: only zeros follow a message")


def _decoded(stream: IO[bytes], wanted: Wanted | None) -> Iterator[tuple[str, Field]]:
    require_eccodes()
    for number, message in enumerate(messages(stream), start=1):
        for name, single in _single_fields(message):
            try:
                field = isolated.call(_decode, single, name, wanted)
            except isolated.Crash:
                raise ValueError(f"message {number} is so damaged that ecCodes fails") from None
            if field:
                yield name, field


def _decode(message: bytes, name: str, wanted: Wanted | None) -> Field | None:
    from aqlib.outages.forecasts.grib_field import decode

    return decode(message, name, wanted)


def _single_fields(message: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield each field that the study uses as a message of its own, with our name for it.

    GFS packs u and v together. ecCodes then skips v, unless a switch is on that is global to the
    process and works only on real files.
    """
    sections: dict[int, bytes] = {}
    at = 16
    while message[6] == 0 and at < len(message) - len(END):
        length, number = int.from_bytes(message[at : at + 4]), message[at + 4]
        if length < 5 or at + length > len(message) - len(END) or not 1 <= number <= 7:
            raise ValueError("a message is damaged")
        section, at = message[at : at + length], at + length
        reuses_bitmap = number == 6 and section[5:6] == b"\xfe"
        if not reuses_bitmap:
            sections[number] = section
        if number == 7 and not sections.keys() >= {1, 3, 4, 5, 6}:
            raise ValueError("a message lacks a section")
        if number == 7 and (name := _field_name(sections[4])):
            body = b"".join(sections[each] for each in sorted(sections)) + END
            yield name, message[:8] + (16 + len(body)).to_bytes(8) + body


def _field_name(product: bytes) -> str | None:
    """Read section 4, whose templates 0 to 15 all begin with the parameter and its level."""
    if len(product) < 28 or int.from_bytes(product[7:9]) > 15:
        return None
    kind, scale, scaled = product[22], product[23], int.from_bytes(product[24:28])
    # The scale's top bit is its sign. Pressures are in Pa.
    level = scaled * 10 ** (scale - 128) if scale >= 128 else scaled / 10**scale
    level = {SURFACE: 0, PRESSURE: level / 100}.get(kind, level)
    return FIELDS.get((product[9], product[10], kind, level))
