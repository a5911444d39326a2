"""Kill runs at random moments, and check what each leaves behind. POSIX only.

Two synthetic workspaces give the old and the new tables. Each trial starts from the old
results with the new raw files, kills the run or one of its kernels, and then runs again.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from aqlib import Workspace
from aqlib.io.fingerprints import Fingerprints
from aqlib.sample import ensure_sample
from aqlib.studies import STUDIES

KILLS = ("SIGKILL", "Ctrl-C", "kernel")


def start(folder: Path) -> psutil.Popen:
    command = [sys.executable, "-m", "aqlib", "run", "--config", folder]
    return psutil.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, process_group=0
    )


def tables(folder: Path) -> dict[str, object]:
    ws = Workspace(folder)
    return {name: ws.arrow(name) for name in ws.tables()["table"] if name != "pipeline_runs"}


def trial(folder: Path, how: str, delay: float, old: dict, new: dict) -> list[str]:
    """Return what went wrong."""
    raw = Fingerprints(folder / "none").of(folder / "data/raw")
    run = start(folder)
    time.sleep(delay)
    children = []
    with suppress(psutil.NoSuchProcess, ProcessLookupError):
        children = run.children(recursive=True)
        if how == "Ctrl-C":
            os.killpg(run.pid, signal.SIGINT)
        else:
            # Each kernel leads a session; the other children only start them.
            kernels = [child for child in children if os.getsid(child.pid) == child.pid]
            (kernels[0] if how == "kernel" and kernels else run).kill()
    run.wait()
    deadline = time.monotonic() + 15
    while (
        alive := [child for child in children if is_alive(child)]
    ) and time.monotonic() < deadline:
        time.sleep(0.1)
    faults = [f"process {child.pid} was left" for child in alive]
    left = tables(folder)
    faults += [
        f"{name} is mixed or lost" for name in old if left.get(name) not in (old[name], new[name])
    ]
    if start(folder).wait() or tables(folder) != new:
        faults.append("the next run did not give the clean tables")
    if Fingerprints(folder / "none").of(folder / "data/raw") != raw:
        faults.append("raw files changed")
    return faults + [f"{path.name} was left" for path in folder.rglob(".unfinished*")]


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--studies", nargs="+", default=list(STUDIES), choices=STUDIES)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    chance, n_failed = random.Random(options.seed), 0
    with tempfile.TemporaryDirectory() as scratch:
        before, after, work = (Path(scratch, name) for name in ("before", "after", "work"))
        for seed, folder in enumerate((before, after)):
            for study in options.studies:
                ensure_sample(folder, study, 1.0, seed)
            started = time.perf_counter()
            assert start(folder).wait() == 0
        seconds = time.perf_counter() - started
        old, new = tables(before), tables(after)
        for number in range(options.trials):
            shutil.copytree(before, work, ignore=shutil.ignore_patterns("raw"))
            shutil.copytree(after / "data/raw", work / "data/raw")
            how, delay = KILLS[number % len(KILLS)], chance.uniform(0, seconds)
            faults = trial(work, how, delay, old, new)
            print(f"{how} at {delay:.1f} s: {'; '.join(faults) or 'survived'}", flush=True)
            n_failed += bool(faults)
            shutil.rmtree(work)
    print(f"{options.trials - n_failed} of {options.trials} kills survived")
    return int(n_failed > 0)


if __name__ == "__main__":
    sys.exit(main())
