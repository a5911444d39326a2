"""The `aqlib` command. Each subcommand imports what it needs, so that --help stays quick."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aqlib.errors import InputError, in_plain_words

if TYPE_CHECKING:
    from aqlib.location import Location

FETCH_LISTS = {
    "states": "48",
    "counties": "48029,48091",
    "sites": "480290052",
    "years": "2022-2024",
    "sources": "airdata,aqs,open-meteo,ghcnh",
    "parameters": "44201,88101",
}


def main(arguments: Sequence[str] | None = None, default_workspace: Path | None = None) -> int:
    """Run a command and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # Not every console can show every name.
    options = _parser().parse_args(arguments)
    options.default_workspace = default_workspace
    try:
        return int(options.command(options))
    except (InputError, OSError) as error:
        from aqlib.provenance import redact

        print(f"Error: {redact(in_plain_words(str(error)))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="aqlib", description="Raw environmental files in, checked tables and reports out."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    workspace = argparse.ArgumentParser(add_help=False)
    add = workspace.add_argument
    add("--config", metavar="PATH", help="a workspace's config file or folder")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="override a setting")

    run = commands.add_parser("run", parents=[workspace], help="run the notebooks into a report")
    run.set_defaults(command=_run)
    add = run.add_argument
    names: dict[str, Any] = {"type": _names, "action": "extend", "default": [], "metavar": "NAMES"}
    add("--only", **names, help="run only these studies or notebooks, as in air,grain/20")
    add("--skip", **names, help="leave out these studies or notebooks")
    add("--dry-run", action="store_true", help="show the plan and change nothing")
    add("--continue-on-error", action="store_true", help="run what a failure does not affect")
    add("--force", action="store_true", help="run unchanged notebooks too")
    add("--sample", action="store_true", help="use generated data even if there are raw files")
    add("--jobs", type=_positive, metavar="N", help="notebooks to run at once")
    add("--scheduler", metavar="ADDRESS", help="run batches on this Dask scheduler")

    init = commands.add_parser("init", help="make a new workspace")
    init.set_defaults(command=_init)
    init.add_argument("folder", metavar="DIR", type=Path)

    fetch = commands.add_parser("fetch", parents=[workspace], help="download into data/raw/")
    fetch.set_defaults(command=_fetch)
    add = fetch.add_argument
    add("studies", nargs="*", metavar="STUDY", help="air, outages or grain; default: as configured")
    for name, example in FETCH_LISTS.items():
        add(f"--{name}", nargs="+", action="extend", metavar="VALUE", help=f"as in {example}")
    add("--dry-run", action="store_true", help="show what would be fetched, and its size")
    add("--force", action="store_true", help="fetch files that are up to date too")

    sql = commands.add_parser("sql", parents=[workspace], help="query the tables with DuckDB")
    sql.set_defaults(command=_sql)
    sql.add_argument("query", metavar="QUERY")
    sql.add_argument("--sample", action="store_true", help="query the sample's tables")
    sql.add_argument("--csv", type=Path, metavar="FILE", help="write the result to this CSV file")
    return parser


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def _overrides(options: argparse.Namespace) -> dict[str, Any]:
    from aqlib.config import parse_overrides

    flags = {name: getattr(options, name, None) for name in ("sample", "scheduler")}
    return parse_overrides(options.set) | {name: value for name, value in flags.items() if value}


def _locate(options: argparse.Namespace) -> "Location":
    from aqlib.location import WORKSPACE_VARIABLE, locate, nearest_workspace

    named = options.config or os.environ.get(WORKSPACE_VARIABLE)
    return locate(named or nearest_workspace() or options.default_workspace, _overrides(options))


def _run(options: argparse.Namespace) -> int:
    from aqlib.runner.run import dry_run, run
    from aqlib.runner.schedule import Options

    choices = Options(
        only=options.only,
        skip=options.skip,
        continue_on_error=options.continue_on_error,
        force=options.force,
        jobs=options.jobs or Options.jobs,
        overrides=_overrides(options),
    )
    return (dry_run if options.dry_run else run)(_locate(options), choices)


def _fetch(options: argparse.Namespace) -> int:
    from aqlib.fetch.command import fetch

    given = {name: values for name in FETCH_LISTS if (values := getattr(options, name))}
    if given.keys() & {"states", "counties", "sites"}:  # They replace all of the config's places.
        given = {"states": [], "counties": [], "sites": []} | given
    options.set += [f"fetch.{name}={','.join(values)}" for name, values in given.items()]
    options.set.append("sample=false")  # The sample runs on default settings; fetch never does.
    return fetch(_locate(options), options.studies, dry_run=options.dry_run, force=options.force)


def _init(options: argparse.Namespace) -> int:
    from aqlib.scaffold import init_workspace

    init_workspace(options.folder)
    print(f"Made a workspace in {options.folder}. Put files in data/raw/, then `aqlib run` there.")
    return 0


def _sql(options: argparse.Namespace) -> int:
    from aqlib.store.exports import write_csv
    from aqlib.workspace import Workspace

    workspace = Workspace(options.config, _overrides(options))
    rows = workspace.sql(options.query)
    if workspace.is_synthetic:
        print("Synthetic sample data.", file=sys.stderr)
    if options.csv:
        write_csv(rows, options.csv)
    else:
        print(rows.to_string(index=False) if len(rows) else "No rows.")
    return 0
