"""What became of each notebook, and the saved results that let an unchanged one be skipped."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from aqlib.io import atomic
from aqlib.io.discovery import files_under
from aqlib.io.fingerprints import Fingerprints, digest
from aqlib.location import Location
from aqlib.provenance import code_fingerprint
from aqlib.runner.plan import Notebook
from aqlib.trace import Trace, read_trace

Status = Literal["ran", "unchanged", "skipped", "not selected", "blocked", "failed", "interrupted"]
RESULT_FILE, BODY_FILE = "result.json", "body.html"


@dataclass
class Result:
    """One execution of a notebook."""

    recipe: str
    """A digest of the notebook and the package."""
    computed: str
    trace: Trace
    inputs: dict[str, str]
    """The digest of each raw file and table that it read."""
    findings: list[dict[str, Any]]


@dataclass
class Outcome:
    """What became of one notebook in this run."""

    notebook: Notebook
    status: Status
    message: str = ""
    seconds: float = 0.0
    result: Result | None = None
    folder: Path | None = field(default=None, repr=False)
    """Holds the page's body and attachments."""


class Results:
    """The last good result of each notebook, under data/_cache/steps/."""

    def __init__(self, location: Location, *, is_preview: bool = False) -> None:
        self.location = location
        self.folder = location.cache / "steps"
        self.fingerprints = Fingerprints(location.cache / "fingerprints.json")
        # A preview changes nothing, so it need look at each path only once.
        self._digest = cache(self.fingerprints.of) if is_preview else self.fingerprints.of

    def recipe(self, notebook: Notebook) -> str:
        """Digest the code that a notebook runs, and whether its pages are labelled synthetic."""
        is_synthetic = self.location.is_synthetic
        return digest(code_fingerprint(), self._helper_modules, notebook.source, is_synthetic)

    def load(self, notebook: Notebook) -> Result | None:
        """Return a notebook's last good result."""
        try:
            saved = json.loads((self.folder / notebook.stem / RESULT_FILE).read_bytes())
            return Result(**saved | {"trace": Trace(**saved["trace"])})
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def keep(self, notebook: Notebook, result: Result, scratch: Path) -> Path:
        """Make a result the last good one, and drop what only the one before it wrote."""
        self._remove_outputs(notebook, keep=result.trace.wrote)
        (scratch / RESULT_FILE).write_text(json.dumps(asdict(result)), encoding="utf-8")
        with atomic.replacing(self.folder / notebook.stem) as draft:
            atomic.move(scratch, draft)
        return self.folder / notebook.stem

    def forget(self, notebook: Notebook) -> None:
        """Remove a result and its tables, whose raw files are gone."""
        self._remove_outputs(notebook, keep={})
        atomic.remove(self.folder / notebook.stem)

    def recover(self, notebooks: Iterable[Notebook]) -> None:
        """Clear away failed and killed attempts, noting what they wrote for the next to replace."""
        for notebook in notebooks:
            if wrote := read_trace(self.scratch(notebook)).wrote:
                stamps = self._strays(notebook) | {name: self.stamp(name) for name in wrote}
                with atomic.replacing(self._strays_file(notebook)) as draft:
                    draft.write_text(json.dumps(stamps), encoding="utf-8")
        atomic.recover(self.folder)

    def scratch(self, notebook: Notebook) -> Path:
        """Return the folder of a notebook's attempt in progress."""
        return self.folder / f"{atomic.UNFINISHED}{notebook.stem}"

    def why_run(self, notebook: Notebook) -> str | None:
        """Say why the last result no longer holds; None if it does."""
        result = self.load(notebook)
        if not notebook.is_declared:
            return "it declares no tables, so it always runs"
        if result is None or not (self.folder / notebook.stem / BODY_FILE).exists():
            return "it has not run yet"
        if result.recipe != self.recipe(notebook):
            return "code changed"
        if self._strays_file(notebook).exists():
            return "its last run did not finish"
        if result.trace.outside:
            return f"{min(result.trace.outside)} may have changed"
        for name, stamp in result.trace.setting.items():
            if digest(getattr(self.location.settings, name)) != stamp:
                return f"the setting {name} changed"
        for name, stamp in result.trace.variable.items():
            if digest(os.environ.get(name)) != stamp:
                return f"{name} changed"
        changed = self.changed(result.trace.read | result.trace.wrote)
        return f"{changed[0]} changed" if changed else None

    def changed(self, stamps: dict[str, str]) -> list[str]:
        """List the paths whose content no longer has the given digest."""
        return [name for name, stamp in stamps.items() if self.stamp(name) != stamp]

    def stamp(self, name: str) -> str:
        """Return the digest of a path in the workspace."""
        return self._digest(self.location.home / name)

    def _remove_outputs(self, notebook: Notebook, keep: dict[str, str]) -> None:
        previous = self.load(notebook)
        wrote = previous.trace.wrote if previous else {}
        for name, stamp in (wrote | self._strays(notebook)).items():
            # One that has changed since is no longer this notebook's to remove.
            if name not in keep and self.stamp(name) == stamp:
                atomic.remove(self.location.home / name)
        atomic.remove(self._strays_file(notebook))

    def _strays(self, notebook: Notebook) -> dict[str, str]:
        path = self._strays_file(notebook)
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def _strays_file(self, notebook: Notebook) -> Path:
        return self.folder / f"{notebook.stem} strays.json"

    @cached_property
    def _helper_modules(self) -> str:
        files = files_under(self.location.notebooks)
        return digest(*(path.read_bytes() for path in files if path.suffix in (".py", ".sql")))
