"""Per-batch results kept on disk, so that a rerun does only the batches that changed."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from aqlib.io import atomic
from aqlib.io.fingerprints import Fingerprints, digest
from aqlib.io.sources import Source
from aqlib.parallel import map_batches
from aqlib.provenance import code_fingerprint


@dataclass(frozen=True)
class Cache:
    """One kind of cached work. Each call forgets the batches that it was not given."""

    folder: Path
    fingerprints: Fingerprints
    executor: Executor | None = None
    refresh: bool = False

    def map(
        self,
        function: Callable[..., None],
        batches: Sequence[Any],
        stamps: Sequence[object],
        *settings: object,
    ) -> list[Path]:
        """Return a folder per batch, which `function(batch, folder, *settings)` has filled.

        A folder is reused while the code and the `repr` of the batch's stamp and of the settings
        stay the same. Its name is their digest, so it can stamp a later stage.
        """
        if self.refresh:
            atomic.remove(self.folder)
        folders = [self._folder_of(stamp, settings) for stamp in stamps]
        jobs = {
            folder: batch
            for folder, batch in zip(folders, batches, strict=True)
            if not folder.exists()
        }
        list(map_batches(partial(_fill, function, settings), jobs.items(), self.executor))
        for unused in set(self.folder.glob("*")) - set(folders):
            atomic.remove(unused)
        return folders

    def map_files(
        self, function: Callable[..., None], sources: Sequence[Source], *settings: object
    ) -> list[Path]:
        """Like `map`, for raw files, which are stamped by name and content."""
        with self._unchanging(sources) as stamps:
            return self.map(function, sources, stamps, *settings)

    def map_runs(
        self,
        function: Callable[..., None],
        sources: Sequence[Source],
        split: Callable[[Sequence[Source]], Iterable[Sequence[Source]]],
        *settings: object,
    ) -> list[Path]:
        """Like `map_files`, for files so small that `function` should get several at a time.

        A run of neighbours that was done before is kept whole. `split` cuts the rest into runs.
        """
        memory = self.folder.with_suffix(".json")
        lengths: dict[str, int] = {}
        with suppress(OSError, ValueError):
            lengths = {} if self.refresh else json.loads(memory.read_bytes())
        with self._unchanging(sources) as stamps:
            runs: list[Sequence[Source]] = []
            new_from = place = 0
            while place < len(sources):
                end = place + lengths.get(sources[place].name, 0)
                if end > place and self._folder_of(stamps[place:end], settings).exists():
                    runs += [*split(sources[new_from:place]), sources[place:end]]
                    new_from = place = end
                else:
                    place += 1
            runs += split(sources[new_from:])
            with atomic.replacing(memory) as draft:
                draft.write_text(json.dumps({run[0].name: len(run) for run in runs}), "utf-8")
            unused = iter(stamps)
            return self.map(
                function, runs, [[next(unused) for _ in run] for run in runs], *settings
            )

    def _folder_of(self, stamp: object, settings: tuple[object, ...]) -> Path:
        return self.folder / digest(code_fingerprint(), stamp, settings)

    @contextmanager
    def _unchanging(self, sources: Sequence[Source]) -> Iterator[list[tuple[str, str]]]:
        """Yield the files' stamps, and forget the work if a file changes during it."""
        contents = self.fingerprints.of_all([source.path for source in sources])
        stamps = [(source.name, content) for source, content in zip(sources, contents, strict=True)]
        self.fingerprints.save()
        yield stamps
        for source, (_, content) in zip(sources, stamps, strict=True):
            if self.fingerprints.of(source.path) != content:
                atomic.remove(self.folder)
                raise source.error("it changed while it was being read. Run again.")


def _fill(
    function: Callable[..., None], settings: tuple[object, ...], job: tuple[Path, Any]
) -> None:
    folder, batch = job
    with atomic.replacing(folder) as draft:
        draft.mkdir()
        function(batch, draft, *settings)
