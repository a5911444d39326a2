"""Which workspace is meant, where its folders are, and whether the sample stands in for it."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aqlib.config import Settings, load_settings
from aqlib.errors import InputError
from aqlib.io import atomic
from aqlib.io.discovery import files_under
from aqlib.provenance import PACKAGE
from aqlib.store.version import check_version
from aqlib.studies import RAW_FOLDERS

CONFIG_NAME = "config.yaml"
WORKSPACE_VARIABLE = "AQLIB_WORKSPACE"
# The runner's own channel to its kernels: JSON with the overrides and the step's scratch folder.
RUN_VARIABLE = "AQLIB_RUN"


@dataclass(frozen=True)
class Location:
    """A workspace's folders and settings."""

    config: Path
    settings: Settings
    is_sample: bool

    @property
    def home(self) -> Path:
        """The user's folder, which has the config, the notebooks and the reports."""
        return self.config.parent

    @property
    def root(self) -> Path:
        """The folder that has the data in use: the user's, or the sample's."""
        return self.home / "data" / "sample" if self.is_sample else self.home

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def store(self) -> Path:
        return self.data / "parquet"

    @property
    def cache(self) -> Path:
        return self.data / "_cache"

    @property
    def notebooks(self) -> Path:
        """The workspace's own notebooks, or else the packaged ones."""
        own = self.home / "notebooks"
        return own if own.is_dir() else packaged_notebooks()

    @property
    def is_synthetic(self) -> bool:
        return self.is_sample or self.settings.synthetic

    def table_names(self) -> list[str]:
        """List the stored tables."""
        names = {path.name.removeprefix(atomic.REPLACED) for path in self.store.glob("*/")}
        return sorted(name for name in names if name[0] not in "._" and name != "desktop.ini")

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the only writer. The system frees the lock when its holder dies."""
        from filelock import FileLock, Timeout  # Slow to load, and a dry run takes no lock.

        (self.home / "data").mkdir(exist_ok=True)
        lock = FileLock(self.home / "data" / ".lock", is_singleton=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                "Another run is already using this workspace. Wait for it to end, then run again."
            ) from None
        try:
            if lock.lock_counter == 1:
                atomic.recover(self.store)
            yield
        finally:
            lock.release()


def locate(
    workspace: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    for_reading: bool = False,
) -> Location:
    """Resolve a folder or config file; None means $AQLIB_WORKSPACE or the nearest one upward.

    With no raw file the sample stands in, unless `for_reading` and there are stored tables.
    """
    if workspace is None:
        overrides = run_context().get("overrides", {}) | dict(overrides or {})
        workspace = os.environ.get(WORKSPACE_VARIABLE) or nearest_workspace()
    if workspace is None:
        raise InputError(
            f"There is no {CONFIG_NAME} in this folder or above it. Go to a workspace, or make "
            "one with `aqlib init DIR`."
        )
    given = Path(workspace).expanduser().resolve()
    if not given.exists():
        raise InputError(f"{workspace}: there is no such workspace or config file.")
    config = given / CONFIG_NAME if given.is_dir() else given
    settings = load_settings(config if config.exists() else None, overrides)
    own = Location(config, settings, is_sample=False)
    has_files = any(files_under(own.data / "raw" / folder) for folder in RAW_FOLDERS)
    if settings.sample and has_files:
        # The config describes the user's files, not the generated ones.
        location = Location(
            config, load_settings(None, {"sample": True, **(overrides or {})}), True
        )
    elif has_files or (for_reading and own.table_names() and not settings.sample):
        location = own
    else:
        location = Location(config, settings, is_sample=True)
    check_version(location.store)
    return location


def nearest_workspace() -> Path | None:
    """Return the working directory, or the nearest folder above it, that has a config."""
    folders = (Path.cwd(), *Path.cwd().parents)
    return next((folder for folder in folders if (folder / CONFIG_NAME).is_file()), None)


def packaged_notebooks() -> Path:
    """Return the notebooks inside an installed wheel, or beside the package in a checkout."""
    inside = PACKAGE / "notebooks"
    return inside if inside.is_dir() else PACKAGE.parent / "notebooks"


def run_context() -> dict[str, Any]:
    """Return what the runner told this kernel; empty outside a run."""
    context: dict[str, Any] = json.loads(os.environ.get(RUN_VARIABLE, "{}"))
    return context
