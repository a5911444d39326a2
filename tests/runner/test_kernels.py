"""A kernel is a fresh Python in the workspace, however it was started."""

import subprocess
import sys

import pytest

from aqlib import Workspace
from aqlib.runner import processes

RUN = """
import sys
from aqlib.cli import main
from aqlib.runner import processes
processes.START_METHOD = sys.argv[1]
sys.exit(main(["run", "--config", sys.argv[2]]))
"""
LOOK_AROUND = """
import os, matplotlib, numpy as np, pandas as pd, own_module
seen = {
    "own": own_module.NAME,
    "folder": os.getcwd(),
    "backend": matplotlib.get_backend(),
    "was_marked": hasattr(pd, "mark"),
    "draw": np.random.rand(),
}
pd.mark = True
step.save("%s", pd.DataFrame([seen]))
"""


@pytest.mark.parametrize("method", sorted({"spawn", processes.START_METHOD}))
def test_kernels_share_nothing_and_find_the_notebooks_own_modules(
    home, add_notebook, monkeypatch, method
):
    for name in ("first", "second"):
        add_notebook(f"air/{name}", LOOK_AROUND % name, raw=["air"], writes=[name])
    (home / "notebooks/air/own_module.py").write_text("NAME = 'mine'")
    (home / "pandas.py").write_text("raise SystemExit('a user file stood in for a library')")
    monkeypatch.setenv("MPLBACKEND", "Agg")
    subprocess.run([sys.executable, "-P", "-c", RUN, method, home], cwd=home, check=True)
    first, second = (Workspace(home).table(name).iloc[0] for name in ("first", "second"))
    for seen in (first, second):
        assert (seen["own"], seen["folder"], seen["was_marked"]) == ("mine", str(home), False)
        assert "inline" in seen["backend"]
    assert first["draw"] != second["draw"]
