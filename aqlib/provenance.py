"""What produced a result: versions, code and commit, without anything private."""

import os
import platform
import re
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path, PurePath
from urllib.parse import unquote

from aqlib.io.fingerprints import digest

PACKAGE = Path(__file__).parent
__version__ = metadata.version("aqlib")

SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD|EMAIL|POSTGRES_URL", re.IGNORECASE)
# In a URL, or in libpq's "password=..." form.
PASSWORD = re.compile(r"://[^:/]*:(.+)@|password\s*=\s*(?:'([^']*)'|([^\s&]+))")
# Shorter values would blank ordinary words and numbers.
SHORTEST_SECRET = 6


@cache
def versions() -> dict[str, str]:
    """Return the versions of Python, aqlib and each library that aqlib requires."""
    required = [line for line in metadata.requires("aqlib") or [] if ";" not in line]
    names = ["aqlib", *(re.split(r"[^\w-]", line)[0] for line in required)]
    return {"python": platform.python_version()} | {name: _version(name) for name in names}


def _version(name: str) -> str:
    # metadata.version would parse each library's whole description as an e-mail.
    found = re.search(r"\nVersion: (\S+)", metadata.distribution(name).read_text("METADATA") or "")
    return found[1] if found else metadata.version(name)


@cache
def code_fingerprint() -> str:
    """Return a digest of the package's files and of the libraries' versions."""
    files = []
    for parent, folders, names in os.walk(PACKAGE):
        folders[:] = sorted(set(folders) - {"__pycache__", "notebooks"})
        files += [Path(parent, name) for name in sorted(names)]
    return digest(versions(), *(path.read_bytes() for path in files))


def git_commit(folder: Path) -> str | None:
    """Return the commit checked out at `folder`, ending in "-dirty" if it has been edited."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return (
            subprocess.run(command, cwd=folder, capture_output=True).stdout.decode().strip() or None
        )
    except OSError:
        return None


def redact(text: str, workspace: PurePath | None = None) -> str:
    """Remove the environment's secrets and this machine's folders from text that may be shared."""
    for secret in _secrets():
        text = text.replace(secret, "[secret]")
    for folder, label in ((workspace, "."), (Path.home(), "~")):
        if folder and folder != folder.parent:
            text = _spellings(folder).sub(label, text)
    return text


def _secrets() -> list[str]:
    values = [os.environ[name] for name in os.environ if SECRET_VARIABLE.search(name)]
    values += ["".join(found) for value in values for found in PASSWORD.findall(value)]
    spelled = {spell(value) for value in values for spell in (str, unquote)}
    return sorted((each for each in spelled if len(each) >= SHORTEST_SECRET), key=len, reverse=True)


@cache
def _spellings(folder: PurePath) -> re.Pattern[str]:
    """Match a folder also as repr, JSON and Arrow spell it, with other or doubled separators."""
    path = r"[\\/]{1,4}".join(map(re.escape, folder.as_posix().split("/")))
    return re.compile(rf"(?<![\w.]){path}(?![\w-])", re.IGNORECASE if folder.drive else 0)
