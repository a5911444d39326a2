"""Zip members and gzip streams."""

import io
import struct
import zipfile
import zlib
from contextlib import suppress
from typing import Any

from isal import igzip, isal_zlib

from aqlib.io import limits

GZIP_MAGIC, ZIP_MAGIC = b"\x1f\x8b", b"PK\x03\x04"
PROBE_BYTES = 16 * 1024
DAMAGE: tuple[Any, ...] = (
    EOFError,
    struct.error,
    zipfile.BadZipFile,
    zlib.error,
    isal_zlib.error,
    igzip.BadGzipFile,
)
_ENCRYPTED = 1


def without_gzip(stream: Any) -> Any:
    """Return a stream's unpacked bytes if it is gzipped, or else the stream."""
    return igzip.open(stream) if stream.peek(2)[:2] == GZIP_MAGIC else stream


def open_member(stream: Any, entry: zipfile.ZipInfo) -> Any:
    """Open one member. `ZipFile` would read the whole directory again for each."""
    if entry.flag_bits & _ENCRYPTED:
        raise ValueError("it needs a password")
    stream.seek(entry.header_offset)
    magic, name_bytes, extra_bytes = struct.unpack("<4s22xHH", stream.read(30))
    if magic != ZIP_MAGIC:
        raise zipfile.BadZipFile("a member is not where the directory says")
    stream.read(name_bytes + extra_bytes)
    return zipfile.ZipExtFile(stream, "r", entry)


def swells(stream: Any) -> bool:
    """Tell whether a gzip stream, which states no size, starts past the limit on unpacking."""
    most = limits.MAX_UNPACK_RATIO * PROBE_BYTES
    start = stream.read(PROBE_BYTES)
    if start.startswith(GZIP_MAGIC) and len(start) == PROBE_BYTES:
        with suppress(*DAMAGE):
            return len(igzip.open(io.BytesIO(start)).read(most)) == most
    return False


def excess(packed_bytes: int, n_bytes: int, n_files: int = 1) -> str | None:
    """Say which limit an archive is past, if any."""
    allowed = max(limits.ALWAYS_UNPACKED_BYTES, limits.MAX_UNPACK_RATIO * packed_bytes)
    allowed = min(allowed, limits.MAX_UNPACKED_BYTES)
    if n_bytes > allowed:
        return (
            f"it unpacks to over {allowed // limits.MB:,} MB, the limit for a file of its size. "
            "If it is real data, unpack or split it first."
        )
    if n_files > limits.MAX_ARCHIVED_FILES:
        return f"it holds over {limits.MAX_ARCHIVED_FILES:,} files, the limit. Split it."
    return None
