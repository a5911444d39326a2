"""One file, zip member or sheet, as bytes or as UTF-8 text."""

import codecs
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO, Any

from aqlib.errors import InputError
from aqlib.io import archives, limits

BLOCK_BYTES = 8 * limits.MB
HEAD_BYTES = 256 * 1024
ASCII = bytes(range(128))
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")


@dataclass(frozen=True)
class Source:
    """One file's worth of data: a file, a member of a zip, or a sheet of a workbook."""

    path: Path
    name: str
    """What messages and tables call it. Never an absolute path."""
    members: tuple[str, ...] = ()
    sheet: str | None = None
    code_pages: tuple[str, ...] = ("cp1252",)
    """The encodings besides Unicode that this kind of file is saved in."""
    fault: str | None = None
    """Why it could not be looked into. Opening it raises this, so each study can list it."""
    entries: tuple[zipfile.ZipInfo, ...] = field(default=(), repr=False, compare=False)
    """Where each of `members` lies in its archive."""

    def error(self, cause: str, line: int | None = None, column: str | None = None) -> InputError:
        """Return an InputError that names this source and the place in it."""
        place = [self.name, line and f"line {line}", column and f"column {column!r}"]
        return InputError(f"{', '.join(part for part in place if part)}: {cause}")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the unpacked bytes. A sheet opens as comma-separated text."""
        if self.fault:
            raise InputError(self.fault)
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self.path.open("rb"))
                for entry in self.entries:
                    try:
                        stream = archives.open_member(archives.without_gzip(stream), entry)
                    except (RuntimeError, OSError, ValueError) as error:
                        raise self.error(
                            f"it cannot be unpacked here ({error}). Unzip it first."
                        ) from None
                stream = stack.enter_context(archives.without_gzip(stream))
                if self.sheet is not None:
                    from aqlib.io.workbooks import sheet_as_csv

                    stream = io.BytesIO(sheet_as_csv(stream, self))
                yield stream
        except archives.DAMAGE as error:
            raise self.error(
                f"the compressed file is truncated or damaged ({error}). Download or copy it again."
            ) from None
        except PermissionError:
            raise self.error("it may not be read. Close it elsewhere, or allow reading.") from None

    def chunks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """Yield the unpacked bytes, refusing an archive that grows beyond reason."""
        with self.open() as stream:
            total = 0
            while chunk := stream.read(size + _rest_of_line(stream, size)):
                total += len(chunk)
                if total > limits.ALWAYS_UNPACKED_BYTES and (
                    cause := archives.excess(self.size, total)
                ):
                    raise self.error(cause)
                yield chunk

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """Yield UTF-8 text in blocks of whole lines. Only the last may lack its line end."""
        rest = b""
        for chunk in self._utf8(size):
            if b"\n" not in chunk:
                chunk = chunk.replace(b"\r", b"\n")
            end = chunk.rfind(b"\n") + 1
            # In a chunk of under twice the limit, an overlong line covers the start or the middle.
            lengths = len(rest) + _line_length(chunk, 0), _line_length(chunk, len(chunk) // 2)
            if max(lengths) > limits.MAX_LINE_BYTES:
                raise self.error(
                    f"a line is longer than the limit of {limits.MAX_LINE_BYTES // limits.MB} MB. "
                    "Export the table again."
                )
            if end:
                yield rest + memoryview(chunk)[:end] if rest or end < len(chunk) else chunk
                rest = b""
            rest += chunk[end:]
        if rest:
            yield rest

    def text(self) -> str:
        """Return all of the text."""
        whole = bytearray()
        for chunk in self._utf8(BLOCK_BYTES):
            whole += chunk
            if len(whole) > limits.MAX_WHOLE_FILE_BYTES:
                raise self.error("it is over the 1 GB limit for this kind of file. Split it.")
        return whole.decode()

    @cached_property
    def head(self) -> str:
        """The start of the text, for recognising the format; empty for a binary file."""
        start = next(self.chunks(HEAD_BYTES), b"")
        encoding = self._encoding_of(start)
        return start.decode(encoding, "replace").lstrip("\ufeff") if encoding else ""

    @property
    def size(self) -> int:
        """Bytes on disk of the file that holds this source."""
        return self.path.stat().st_size

    def _utf8(self, size: int) -> Iterator[bytes]:
        decoder, encoding = None, None
        for number, chunk in enumerate(self.chunks(size)):
            # ASCII says nothing of the encoding, and needs no decoding.
            if decoder is None and chunk.isascii() and (number or b"\0" not in chunk[:64]):
                yield chunk
                continue
            if decoder is None:
                end = _telling_end(chunk)
                encoding = self._encoding_of(chunk[:end])
                if encoding is None:
                    raise self.error("it is not text, or it is damaged. Export it again as CSV.")
                decoder = codecs.getincrementaldecoder(encoding)("replace")
                if not encoding.lower().startswith("utf-16"):
                    yield decoder.decode(chunk[:end]).lstrip("\ufeff").encode() + chunk[end:]
                    continue
            elif encoding in UNICODE[:2] and not decoder.getstate()[0] and _is_utf8(chunk):
                yield chunk
                continue
            yield decoder.decode(chunk).lstrip("\ufeff").encode()

    def _encoding_of(self, chunk: bytes) -> str | None:
        # Searching all of an ASCII chunk would take longer than parsing it.
        telling = re.search(rb"\A.?\x00|[\x80-\xff]", chunk[:2] if chunk.isascii() else chunk)
        if telling is None:
            return "utf-8"
        start = max(telling.start() - 64, 0) // 2 * 2
        return _detect(chunk[start : start + HEAD_BYTES], UNICODE + self.code_pages)


def _line_length(chunk: bytes, within: int) -> int:
    end = chunk.find(b"\n", within)
    return (len(chunk) if end < 0 else end) - chunk.rfind(b"\n", 0, within) - 1


def _rest_of_line(stream: IO[bytes], ahead: int) -> int:
    """Measure from `ahead` bytes on to a line's end, so that a plain file's blocks need no copy."""
    if ahead < BLOCK_BYTES or not (isinstance(stream, io.BufferedReader) and stream.seekable()):
        return 0
    start = stream.tell()
    stream.seek(start + ahead)
    length = len(stream.readline(HEAD_BYTES))
    stream.seek(start)
    return length


def _is_utf8(chunk: bytes) -> bool:
    """Check with Arrow, which is many times faster than decoding and lets other threads run."""
    import pyarrow as pa

    offsets = pa.array([0, len(chunk)], pa.int32()).buffers()[1]
    try:
        pa.StringArray.from_buffers(1, offsets, pa.py_buffer(chunk)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _telling_end(chunk: bytes) -> int:
    """Find where only ASCII is left, as it often is below a header with one degree sign."""
    end = chunk.find(b"\n", len(chunk[:4096].rstrip(ASCII))) + 1
    is_plain = end and b"\0" not in chunk[: end + 1] and chunk[end:].isascii()
    return end if is_plain else len(chunk)


@lru_cache(maxsize=16)  # Daily files repeat their header.
def _detect(sample: bytes, encodings: tuple[str, ...]) -> str | None:
    import chardet

    return chardet.detect(sample, include_encodings=encodings)["encoding"]
