"""Find a user's files, and what their archives and workbooks hold."""

import os
import re
import zipfile
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from aqlib.errors import InputError
from aqlib.io import archives, limits
from aqlib.io.sources import Source

OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# What operating systems, editors and browsers leave beside real files.
CLUTTER = re.compile(
    r"\..*|~\$.*|__macosx|desktop\.ini|thumbs\.db|readme(\.md|\.txt)?|.*\.(lock|tmp|crdownload|part)",
    re.IGNORECASE,
)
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
            if entries and (cause := archives.excess(file.size, n_bytes, n_files)):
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
