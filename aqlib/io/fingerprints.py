"""Digests of content, by which the runner and the caches know that something changed."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import xxhash

from aqlib.io.atomic import replacing
from aqlib.io.discovery import files_under
from aqlib.parallel import lumps, map_batches

ABSENT = "absent"
# A file changed this recently could change again without its coarse time stamp moving.
SETTLING_NS = 2_000_000_000
BYTES_IN_A_BATCH = 8 << 20
BYTES_IN_A_STRETCH = 32 << 20


def digest(*parts: object) -> str:
    """Return one digest of bytes and of values whose `repr` says all about them."""
    hasher = xxhash.xxh3_64()
    for part in parts:
        content = part if isinstance(part, bytes | memoryview) else repr(part).encode()
        hasher.update(xxhash.xxh3_128_digest(content))
    return hasher.hexdigest()


class Fingerprints:
    """XXH3 digests of files, remembered for as long as the file system shows no change."""

    def __init__(self, memory: Path) -> None:
        self._memory = memory
        self._known = self._recall()
        self._used: dict[str, str] = {}

    def of(self, path: Path) -> str:
        """Return the digest of a file, or of the names and contents of a folder's files."""
        if path.is_dir():
            files = self.of_each(path)
            return digest(files) if files else ABSENT
        try:
            return self._of_file(path)
        except FileNotFoundError:
            return ABSENT

    def of_each(self, folder: Path) -> dict[str, str]:
        """Return the digest of each file under a folder, by its relative name."""
        paths = files_under(folder)
        names = (path.relative_to(folder).as_posix() for path in paths)
        return dict(zip(names, self.of_all(paths), strict=True))

    def of_all(self, files: Sequence[Path]) -> list[str]:
        """Return the digests of some files, reading them side by side if they are many or large."""
        batches = lumps(dict.fromkeys(files), _size, BYTES_IN_A_BATCH)
        each = map_batches if len(batches) > 1 else map
        found: dict[Path, str] = {}
        for digests in each(lambda batch: {path: self.of(path) for path in batch}, batches):
            found |= digests
        return [found[path] for path in files]

    def save(self, *, forget_unused: bool = False) -> None:
        """Remember the digests for other processes. Losing a race costs only a second reading."""
        known = dict(self._used) if forget_unused else self._recall() | self._used
        with suppress(OSError), replacing(self._memory) as draft:
            draft.write_text(json.dumps(known), encoding="utf-8")

    def refresh(self) -> None:
        """Take up what other processes have saved since."""
        self._known |= self._recall()

    def _recall(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._memory.read_bytes()))
        except (OSError, ValueError):
            return {}

    def _of_file(self, path: Path) -> str:
        stat = path.stat()
        # The change time moves even when a tool restores the modification time.
        state = digest(str(path), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        result = self._known.get(state)
        if result is None:
            # On Windows, st_ctime is the time of creation.
            stamps = (stat.st_ctime_ns, stat.st_mtime_ns)
            is_settled = all(abs(time.time_ns() - stamp) > SETTLING_NS for stamp in stamps)
            result = _content_digest(path, stat.st_size)
            if not is_settled:
                return result
        self._known[state] = self._used[state] = result
        return result


def _content_digest(path: Path, size: int) -> str:
    """Return a file's digest. A large one's is that of its stretches, read side by side."""

    def of_stretch(start: int) -> str:
        hasher = xxhash.xxh3_64()
        with path.open("rb") as file:
            file.seek(start)
            while file.tell() < start + BYTES_IN_A_STRETCH and (chunk := file.read(1 << 20)):
                hasher.update(chunk)
        return hasher.hexdigest()

    if size <= BYTES_IN_A_STRETCH:
        return of_stretch(0)
    return digest(*map_batches(of_stretch, range(0, size, BYTES_IN_A_STRETCH)))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
