"""Run every benchmark, or the named ones, and print a Markdown table."""

import argparse
import compileall
import importlib
import os
import platform
from pathlib import Path

from aqlib.provenance import PACKAGE

NAMES = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    compileall.compile_dir(PACKAGE, quiet=1)  # As an install does.
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Measure | Result | Target | | Detail |\n|---|---|---|---|---|")
    for name in options.names or NAMES:
        for figure in importlib.import_module(f"benchmarks.bench_{name}").measure(options.repeats):
            print(figure, flush=True)


if __name__ == "__main__":
    main()
