"""Shared by the tests, the doctests and nbval's run of the notebooks."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import hypothesis
import pytest

from tests.capped import refusals
from tests.replay import Replay

ROOT = Path(__file__).parent

hypothesis.settings.register_profile(
    "quick", derandomize=True, max_examples=40, deadline=None, database=None
)
hypothesis.settings.load_profile("quick")


def pytest_configure(config):
    # nbval runs the notebooks in order, on the sample of a workspace that is not the user's.
    workspace = tempfile.TemporaryDirectory(prefix="aqlib-nbval-", ignore_cleanup_errors=True)
    config.add_cleanup(workspace.cleanup)
    Path(workspace.name, "config.yaml").touch()
    for name in ("AQ_POSTGRES_URL", "AQLIB_RUN"):
        os.environ.pop(name, None)
    os.environ["AQLIB_WORKSPACE"] = workspace.name
    os.environ["PYTHONPATH"] = str(ROOT)
    os.environ["MPLBACKEND"] = "Agg"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # The notebooks share one worker, in order; so do the tests of one file.
        is_notebook = item.path.suffix == ".ipynb"
        group = "notebooks" if is_notebook else item.path.relative_to(ROOT).as_posix()
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_make_parametrize_id(val, argname):
    # A file's whole content makes an unreadable name, and a compressed one an unstable name.
    is_content = isinstance(val, bytes) or (isinstance(val, str) and "\n" in val)
    return argname if is_content else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("AQLIB_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No test may skip here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@pytest.fixture(scope="session")
def reference():
    """The folder of real files and outside answers, which is not part of the project."""
    if not os.environ.get("AQLIB_REFERENCE"):
        pytest.skip("AQLIB_REFERENCE does not name the folder of reference data")
    return Path(os.environ["AQLIB_REFERENCE"]).resolve()


@pytest.fixture
def workspace(tmp_path):
    """An empty workspace with an empty config."""
    (tmp_path / "config.yaml").touch()
    return tmp_path


@pytest.fixture(scope="session")
def run_all():
    """Run `python run_all.py` on a workspace, as a user would."""

    def run(folder, *arguments, env=None):
        command = [sys.executable, ROOT / "run_all.py", "--config", folder, *arguments]
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", env=os.environ | (env or {})
        )

    return run


@pytest.fixture
def replay():
    """A web server on loopback; see tests/replay.py."""
    with Replay() as server:
        yield server


@pytest.fixture(scope="session")
def capped():
    """Read files under a cap on memory and time; see tests/capped.py."""
    return refusals
