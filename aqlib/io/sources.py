"""Find a user's files, look inside archives and workbooks, and give their text as UTF-8."""

import codecs
import io
import os
import re
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO, Any

from aqlib.errors import InputError
from aqlib.io import archives, limits

BLOCK_BYTES = 8 * limits.MB
HEAD_BYTES = 256 * 1024
OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
ASCII = bytes(range(128))
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# What operating systems, editors and browsers leave beside real files.
CLUTTER = re.compile(
    r"\..*|~\$.*|__macosx|desktop\.ini|thumbs\.db|readme(\.md|\.txt)?|.*\.(lock|tmp|crdownload|part)",
    re.IGNORECASE,
)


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
            while chunk := stream.read(size):
                total += len(chunk)
                if total > limits.ALWAYS_UNPACKED_BYTES and (cause := _excess(self, total)):
                    raise self.error(cause)
                yield chunk

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """Yield UTF-8 text in blocks of whole lines. Only the last may lack its line end."""
        rest = b""
        for chunk in self._utf8(size):
            if b"\n" not in chunk:
                chunk = chunk.replace(b"\r", b"\n")
            end = chunk.rfind(b"\n") + 1
            if len(rest) + (chunk.find(b"\n") if end else len(chunk)) > limits.MAX_LINE_BYTES:
                raise self.error(
                    f"a line is longer than the limit of {limits.MAX_LINE_BYTES // limits.MB} MB. "
                    "Export the table again."
                )
            if end:
                yield rest + memoryview(chunk)[:end]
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


Paths = str | os.PathLike[str] | Source | Iterable[str | os.PathLike[str] | Source]


def files_under(folder: Path) -> list[Path]:
    """List the files at any depth, in name order, without hidden files and other clutter."""
    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [
            name
            for name in folders
            if not CLUTTER.fullmatch(name) and Path(parent, name).resolve() not in visited
        ]
        found += [Path(parent, name) for name in names if not CLUTTER.fullmatch(name)]
    return sorted((path for path in found if path.is_file()), key=Path.as_posix)


def discover(paths: Paths, code_pages: tuple[str, ...] = ("cp1252",)) -> list[Source]:
    """List the sources in a file, a folder or a list of them."""
    given = [paths] if isinstance(paths, str | os.PathLike | Source) else paths
    sources: list[Source] = []
    for item in given:
        if isinstance(item, Source):
            sources.append(replace(item, code_pages=code_pages))
            continue
        path = Path(item).expanduser().absolute()
        if not path.exists():
            raise InputError(f"{item}: there is no such file or folder.")
        base, files = (path, files_under(path)) if path.is_dir() else (path.parent, [path])
        for file in files:
            name = file.relative_to(base).as_posix().encode(errors="replace").decode()
            sources += _contents(Source(file, name, code_pages=code_pages))
    return sources


def _contents(file: Source) -> list[Source]:
    """List what a file holds. One that is past a limit is refused whole, before any is parsed."""
    found, waiting = [], deque([file])
    n_bytes = n_files = 0
    while waiting:
        source = waiting.popleft()
        try:
            magic = _magic(source)
            entries = _entries(source) if magic == archives.ZIP_MAGIC else {}
            n_files += len(entries)
            n_bytes += sum(entry.file_size for entry in entries.values())
            if entries and (cause := _excess(file, n_bytes, n_files)):
                return [replace(file, fault=str(file.error(cause)))]
            if magic == OLD_EXCEL_MAGIC or WORKBOOK_MEMBERS.intersection(entries):
                found += _sheets(source)
            elif entries:
                waiting += _members(source, entries)
            else:
                found.append(source)
        except InputError as error:
            found.append(replace(source, fault=str(error)))
    return sorted(found, key=lambda source: source.members)


def _excess(file: Source, n_bytes: int, n_files: int = 1) -> str | None:
    allowed = max(limits.ALWAYS_UNPACKED_BYTES, limits.MAX_UNPACK_RATIO * file.size)
    allowed = min(allowed, limits.MAX_UNPACKED_BYTES)
    if n_bytes > allowed:
        return (
            f"it unpacks to over {allowed // limits.MB:,} MB, the limit for a file of its size. "
            "If it is real data, unpack or split it first."
        )
    if n_files > limits.MAX_ARCHIVED_FILES:
        return f"it holds over {limits.MAX_ARCHIVED_FILES:,} files, the limit. Split it."
    return None


def _magic(source: Source) -> bytes:
    with source.open() as stream:
        magic = stream.read(4)
    if not source.members:
        with source.path.open("rb") as packed:
            if archives.swells(packed):
                deque(source.chunks(), maxlen=0)  # Measuring is far cheaper than parsing.
    return magic


def _entries(source: Source) -> dict[str, zipfile.ZipInfo]:
    with source.open() as stream:
        try:
            return {entry.filename: entry for entry in zipfile.ZipFile(stream).infolist()}
        except (NotImplementedError, OSError, ValueError) as error:
            raise zipfile.BadZipFile(error) from None


def _sheets(source: Source) -> list[Source]:
    from aqlib.io.workbooks import sheet_names

    with source.open() as stream:
        sheets = sheet_names(stream, source)
    return [replace(source, name=f"{source.name} [{name}]", sheet=name) for name in sheets]


def _members(source: Source, entries: dict[str, zipfile.ZipInfo]) -> list[Source]:
    if len(source.members) >= limits.MAX_NESTED_ARCHIVES:
        raise source.error("archives are nested too deeply. Unpack it first.")
    return [
        replace(
            source,
            name=f"{source.name}/{name}",
            members=(*source.members, name),
            entries=(*source.entries, entry),
        )
        for name, entry in entries.items()
        if not _is_clutter(name)
    ]


def _is_clutter(member: str) -> bool:
    # Some Windows tools write backslashes, and a name may start with "./" or "../".
    *folders, name = re.split(r"[/\\]", member)
    return not name or any(CLUTTER.fullmatch(part) for part in (*folders, name) if part.strip("."))
