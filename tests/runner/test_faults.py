"""Runs that are killed, starved or raced."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

from aqlib import Workspace

HOLD = """
import os, pathlib, tempfile, time
import pandas as pd
text = (step.raw("air") / "in.txt").read_text()
pathlib.Path("temporary").write_bytes(os.fsencode(tempfile.mkdtemp()))
pathlib.Path("pid").write_text(str(os.getpid()))
pathlib.Path("holding").touch()
while text == "slow" and not pathlib.Path("release").exists():
    time.sleep(0.05)
step.save("first", pd.DataFrame({"text": [text]}))
"""
posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals and limits")


@contextlib.contextmanager
def held_run(home, add_notebook):
    """Yield a run whose notebook is waiting, and its kernel; the table holds "old"."""
    add_notebook("air/10_hold", HOLD, raw=["air"], writes=["first"])
    Workspace(home).save("first", pd.DataFrame({"text": ["old"]}))
    (home / "data/raw/air/in.txt").write_text("slow")
    command = [sys.executable, "-m", "aqlib", "run", "--config", home]
    # A shell's background job would otherwise inherit a deaf ear for Ctrl-C.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    run = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    signal.signal(signal.SIGINT, previous)
    try:
        while not (home / "holding").exists():
            assert run.poll() is None, run.stdout.read()
            time.sleep(0.05)
        yield run, psutil.Process(int((home / "pid").read_text()))
    finally:
        (home / "release").touch()
        run.communicate()


def has_ended(process):
    for _ in range(600):
        if not process.is_running() or process.status() == psutil.STATUS_ZOMBIE:
            return True
        time.sleep(0.05)
    return False


@posix
@pytest.mark.parametrize(
    ("victim", "how", "says"),
    [
        ("run", "SIGKILL", ""),
        ("run", "SIGINT", "interrupted"),
        ("kernel", "SIGKILL", "kernel died"),
    ],
)
def test_a_killed_run_leaves_old_tables_and_nothing_else(
    home, add_notebook, run_all, victim, how, says
):
    with held_run(home, add_notebook) as (run, kernel):
        family = run.children(recursive=True)
        {"run": run, "kernel": kernel}[victim].send_signal(getattr(signal, how))
        output = run.stdout.read()
        assert run.wait() != 0
        assert says in output
        assert "Traceback" not in output
        assert all(map(has_ended, family))
    assert not os.path.lexists((home / "temporary").read_bytes())
    assert Workspace(home).table("first")["text"].tolist() == ["old"]
    assert run_all(home).returncode == 0
    assert Workspace(home).table("first")["text"].tolist() == ["slow"]
    assert list(home.rglob(".unfinished*")) == []


def test_a_second_run_is_refused_and_a_changed_file_is_noticed(home, add_notebook, run_all):
    with held_run(home, add_notebook) as (run, _):
        second = run_all(home)
        assert second.returncode == 1
        assert "Another run is already using this workspace" in second.stderr
        (home / "data/raw/air/in.txt").write_text("new")
        (home / "release").touch()
        assert "data/raw/air changed during the run" in run.stdout.read()
    assert run_all(home).returncode == 0
    assert Workspace(home).table("first")["text"].tolist() == ["new"]


@pytest.mark.skipif(not os.path.lexists("/dev/full"), reason="it needs Linux's full device")
def test_a_disk_that_fills_leaves_the_old_table(chain, add_notebook, run_all):
    Workspace(chain).save("first", pd.DataFrame({"text": ["old"]}))
    code = """
import pandas as pd, pyarrow as pa
def batches():
    yield pd.DataFrame({"text": ["new"]})
    pa.OSFile("/dev/full", "wb").write(b"Arrow's own error")
step.save("first", batches())
"""
    add_notebook("air/10_copy", code, raw=["air"], writes=["first"])
    result = run_all(chain)
    assert result.returncode == 1
    assert "air/10_copy failed: The disk is full. Free some space" in result.stderr
    assert Workspace(chain).table("first")["text"].tolist() == ["old"]
    assert list(chain.rglob(".unfinished*")) == []


def test_what_only_a_failed_run_wrote_goes_with_the_file_that_caused_it(
    home, add_notebook, run_all
):
    code = """
import pandas as pd
text = (step.raw("air") / "in.txt").read_text()
step.save(f"from_{text}", pd.DataFrame({"n": [1]}))
assert text != "bad"
"""
    add_notebook("air/10_split", code, raw=["air"], writes=["from_*"])
    Workspace(home).save("from_me", pd.DataFrame({"n": [2]}))
    for text, status in (("bad", 1), ("good", 0)):
        (home / "data/raw/air/in.txt").write_text(text)
        assert run_all(home).returncode == status
    assert Workspace(home).tables()["table"].tolist() == ["from_good", "from_me", "pipeline_runs"]
    assert [path.stem for path in sorted(home.glob("data/csv/*"))] == ["from_good", "from_me"]
