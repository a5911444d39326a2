"""Kill runs, or fill their disk, at random moments, and check what each leaves. POSIX only.

Two synthetic workspaces give the old and the new tables. Each trial starts from the old
results with the new raw files, does its harm, and then runs again.
"""

import argparse
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, STDOUT

import psutil

from aqlib import Workspace
from aqlib.io.fingerprints import Fingerprints
from aqlib.sample import ensure_sample
from aqlib.studies import STUDIES

KILLS = ("SIGKILL", "Ctrl-C", "kernel")
FULL_DISK = "full disk"
LARGEST_DISK_TO_FILL = 2 << 30
Tables = dict[str, object]


def start(folder: Path) -> psutil.Popen:
    temporary = folder.with_name("temporary")
    temporary.mkdir(exist_ok=True)
    return psutil.Popen(
        [sys.executable, "-m", "aqlib", "run", "--config", folder],
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=PIPE,
        stderr=STDOUT,
        encoding="utf-8",
        process_group=0,
    )


def succeeds(folder: Path) -> bool:
    run = start(folder)
    run.communicate()
    return run.returncode == 0


def tables(folder: Path) -> Tables:
    ws = Workspace(folder)
    found = {name: ws.arrow(name) for name in ws.tables()["table"] if name != "pipeline_runs"}
    return found | {path.name: path.read_bytes() for path in folder.glob("data/csv/[!.]*")}


def harm(run: psutil.Popen, how: str, filler: Path, chance: random.Random) -> None:
    with suppress(psutil.NoSuchProcess, ProcessLookupError):
        if how == FULL_DISK:
            spare = chance.choice([0, 4096, 1 << 16, 1 << 20])
            with suppress(OSError), filler.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(1 << 22))
            os.truncate(filler, max(filler.stat().st_size - spare, 0))
        elif how == "Ctrl-C":
            os.killpg(run.pid, signal.SIGINT)
        elif how == "kernel":
            # Each kernel leads a session; the other children only start them.
            kernels = [c for c in run.children(recursive=True) if os.getsid(c.pid) == c.pid]
            chance.choice(kernels or [run]).kill()
        else:
            run.kill()


def left_processes(folder: Path) -> list[psutil.Process]:
    """Find, by the environment that they inherited, the run's processes that do not end."""
    deadline, mark = time.monotonic() + 15, str(folder.with_name("temporary"))
    while True:
        left = [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get("TMPDIR", "").startswith(mark)
        ]
        if not left or time.monotonic() > deadline:
            return left
        time.sleep(0.1)


def trial(
    folder: Path, how: str, delay: float, old: Tables, new: Tables, chance: random.Random
) -> tuple[int, list[str]]:
    """Return the harmed run's exit status, and what went wrong."""
    raw, filler = Fingerprints(folder / "none").of(folder / "data/raw"), folder.with_name("filler")
    earlier_reports = set(folder.glob("reports/[!.]*"))
    run = start(folder)
    time.sleep(delay)
    harm(run, how, filler, chance)
    said = run.communicate()[0]
    filler.unlink(missing_ok=True)
    faults = [f"process {process.pid} was left" for process in left_processes(folder)]
    if "Traceback" in said or (how == FULL_DISK and run.returncode and "disk is full" not in said):
        faults.append(f"it said: {said[-700:]}")
    left = tables(folder)
    faults += [
        f"{name} is mixed or lost"
        for name in old.keys() & new.keys()
        if left.get(name) not in (old[name], new[name])
    ]
    for report in set(folder.glob("reports/[!.]*")) - earlier_reports:
        index = (report / "index.html").read_text(encoding="utf-8")
        if left != new and not ("is partial" in index or " failed.</b>" in index):
            faults.append("the report does not say that it is incomplete")
    if not succeeds(folder) or tables(folder) != new:
        faults.append("the next run did not give the clean tables")
    if Fingerprints(folder / "none").of(folder / "data/raw") != raw:
        faults.append("raw files changed")
    litter = [*folder.rglob(".unfinished*"), *folder.rglob(".replaced*")]
    litter += folder.with_name("temporary").iterdir()
    return run.returncode, faults + [
        f"{path.relative_to(folder.parent)} was left" for path in litter
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--studies", nargs="+", default=list(STUDIES), choices=STUDIES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fill", metavar="DISK", help="fill this small disk instead of killing")
    options = parser.parse_args()
    if options.fill and shutil.disk_usage(options.fill).total > LARGEST_DISK_TO_FILL:
        parser.error("--fill takes a disk of its own, of at most 2 GB, such as a tmpfs")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    chance, n_failed = random.Random(options.seed), 0
    with tempfile.TemporaryDirectory(dir=options.fill) as scratch:
        before, after, work = (Path(scratch, name) for name in ("before", "after", "work"))
        for seed, folder in enumerate((before, after)):
            for study in options.studies:
                ensure_sample(folder, study, 1.0, seed)
            started = time.perf_counter()
            assert succeeds(folder)
        seconds = time.perf_counter() - started
        old, new = tables(before), tables(after)
        for number in range(options.trials):
            shutil.copytree(before, work, ignore=shutil.ignore_patterns("raw"))
            shutil.copytree(after / "data/raw", work / "data/raw")
            how = FULL_DISK if options.fill else KILLS[number % len(KILLS)]
            delay = chance.uniform(0, seconds)
            status, faults = trial(work, how, delay, old, new, chance)
            verdict = "; ".join(faults) or "survived"
            print(f"{how} at {delay:.1f} s, exit {status}: {verdict}", flush=True)
            n_failed += bool(faults)
            shutil.rmtree(work)
            shutil.rmtree(work.with_name("temporary"))
    print(f"{options.trials - n_failed} of {options.trials} trials survived")
    return int(n_failed > 0)


if __name__ == "__main__":
    sys.exit(main())
