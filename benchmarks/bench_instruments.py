"""A synthetic year of AE33 and of SMPS files to hourly results after QC, beside AeroViz 0.5.1.

AeroViz runs on its fastest settings: two workers and no files written. Neither time includes
imports; both peaks include the interpreter. The ten-times figure is the whole study in a
workspace, with every table and CSV file written, on one year of both instruments and on ten.
"""

import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from aqlib.instruments.sample import write_instrument
from benchmarks.harness import SCRATCH, Cost, Figure, command, side_by_side

PEER = "AeroViz==0.5.1"
TARGETS = {"AE33": 5, "SMPS": 10}
OURS = """
import sys, time
from aqlib.instruments import load
started = time.perf_counter()
hours = load(sys.argv[2], mean_freq="1h").data
assert hours.iloc[:, 0].count() > 7000
print("seconds:", time.perf_counter() - started)
"""
THEIRS = """
import sys, tempfile, time
from AeroViz import RawDataReader
if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        hours = RawDataReader(
            sys.argv[1], sys.argv[2], reset=True, mean_freq="1h", parse_workers=2, quiet=True,
            append_stats=sys.argv[1] == "SMPS", output_dir=scratch, save_pkl=False,
            save_intermediate_csv=False, save_report=False, save_csv=False,
        )
        assert hours.iloc[:, 0].count() > 7000
        print("seconds:", time.perf_counter() - started)
"""
STUDY = """
import sys, time
import aqlib
from aqlib.instruments import process
started = time.perf_counter()
process(aqlib.Workspace(sys.argv[1]))
print("seconds:", time.perf_counter() - started)
"""


def workspace(years: int) -> Path:
    """Return a workspace with that many years of both instruments, generating it once."""
    root = SCRATCH / f"instruments-{years}"
    if not (root / "config.yaml").exists():
        for name in TARGETS:
            write_instrument(
                root / "data" / "raw" / "instruments" / name, name, 365 * years, gaps=False
            )
        (root / "config.yaml").write_text("synthetic: true\n")
    return root


def peer_python() -> Path:
    """Return the interpreter of an environment that holds only the peer."""
    home = SCRATCH / "aeroviz-env"
    python = Path(sysconfig.get_path("scripts", "venv", {"base": str(home)})) / "python"
    if not list(home.rglob("AeroViz")):
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEER], check=True)
    return python


def whole_study(program: list[str], years: int) -> Cost:
    """Run the study cold, and delete what it wrote."""
    root = workspace(years)
    try:
        return command([sys.executable, *program, root])
    finally:
        for folder in (root / "data").iterdir():
            if folder.is_dir() and folder.name != "raw":
                shutil.rmtree(folder)


def against_peer(repeats: int) -> Iterator[Figure]:
    """Compare time and memory for each instrument."""
    for name, target in TARGETS.items():
        folder = workspace(1) / "data" / "raw" / "instruments" / name
        ratio, theirs, ours = side_by_side(
            partial(command, [peer_python(), "-c", THEIRS, name, folder]),
            partial(command, [sys.executable, "-c", OURS, name, folder]),
            repeats,
        )
        times = f"{ours.seconds:.2f} s against {theirs.seconds:.1f} s"
        yield Figure(f"{name} year: speed against AeroViz", ratio, "x", None, target, times)
        peaks = f"{ours.megabytes:,.0f} MB against {theirs.megabytes:,.0f} MB"
        share = ours.megabytes / theirs.megabytes
        yield Figure(f"{name} year: memory against AeroViz", share, "x", 0.5, None, peaks)


def ten_times(repeats: int) -> Iterator[Figure]:
    """Compare ten years with one."""
    for name, program in (("process", ["-c", STUDY]), ("run_all.py", ["run_all.py", "--config"])):
        ten, one = (partial(whole_study, program, years) for years in (10, 1))
        ratio, large, usual = side_by_side(ten, one, repeats)
        times = f"{large.seconds:.0f} s against {usual.seconds:.1f} s"
        yield Figure(f"`{name}`, ten years against one: time", ratio, "x", 12, None, times)
        yield Figure(f"`{name}`, ten years: peak memory", large.megabytes, "MB", 3000)


def measure(repeats: int) -> Iterator[Figure]:
    """Yield the figures."""
    yield from against_peer(repeats)
    yield from ten_times(repeats)
