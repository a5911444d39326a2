"""Write under a temporary name and swap in, so that a failure leaves the old version."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

UNFINISHED = ".unfinished-"
REPLACED = ".replaced-"
# On Windows an open file cannot be moved, and virus scanners open each new one for a moment.
PATIENCE_SECONDS = 5.0


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder; it becomes `target` if all goes well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{UNFINISHED}{secrets.token_hex(4)}{target.suffix}")
    try:
        yield draft
        if draft.is_dir():
            # Folders cannot be swapped in one move: `current` covers the moment in between.
            old = target.with_name(REPLACED + target.name)
            if target.exists():
                remove(old)
                move(target, old)
            move(draft, target)
            with suppress(PermissionError):  # `recover` will have another try.
                remove(old)
        else:
            move(draft, target)
    finally:
        with suppress(PermissionError):
            remove(draft)


def move(source: Path, target: Path) -> None:
    """Rename a file or a folder, waiting a little for another program to let go of it."""
    with suppress(PermissionError):
        source.replace(target)
        return
    import tenacity  # Slow to load, and seldom needed.

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(PermissionError),
        stop=tenacity.stop_after_delay(PATIENCE_SECONDS),
        wait=tenacity.wait_fixed(0.1),
    )
    try:
        retrying(source.replace, target)
    except tenacity.RetryError:
        name = target.name.removeprefix(REPLACED)
        remedy = "Close it in Excel or any other program, and run again."
        raise PermissionError(f"{name} is open elsewhere or read-only. {remedy}") from None


def current(target: Path) -> Path:
    """Return `target`, or its old version if a swap was cut off halfway."""
    old = target.with_name(REPLACED + target.name)
    return old if not target.exists() and old.exists() else target


def recover(folder: Path) -> None:
    """Undo what a killed writer left in `folder`. Call it only while holding the lock."""
    for draft in folder.glob(UNFINISHED + "*"):
        remove(draft)
    for old in folder.glob(REPLACED + "*"):
        target = old.with_name(old.name.removeprefix(REPLACED))
        if target.exists():
            remove(old)
        else:
            move(old, target)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def link(source: Path, target: Path) -> None:
    """Give a finished file a second name, by copying where the disk has no hard links."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
