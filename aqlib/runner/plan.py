"""The notebooks of a workspace, what each declares, and the order that follows."""

import ast
import graphlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from operator import attrgetter
from pathlib import Path

from aqlib.config import Settings
from aqlib.errors import InputError, did_you_mean
from aqlib.io.discovery import files_under
from aqlib.studies import STUDIES

RUN_HISTORY = "pipeline_runs"


@dataclass
class Notebook:
    """One notebook. Its id is its path under notebooks/, as in "air/10_observations"."""

    id: str
    path: Path
    title: str
    source: str
    is_declared: bool = False
    raw: Sequence[str] = ()
    reads: Sequence[str] = ()
    writes: Sequence[str] = ()
    after: list[str] = field(default_factory=list)
    """The notebooks that must end before this one starts."""
    follows_settings: bool = False
    """Whether settings name what it reads. It is then run along with those tables' studies."""

    @property
    def study(self) -> str:
        return self.id.partition("/")[0] if "/" in self.id else ""

    @property
    def stem(self) -> str:
        """The name of its page and its log."""
        stem = re.sub(r"[^\w.-]", "_", self.id)
        return "index_notebook" if stem.lower() == "index" else stem


def load_plan(folder: Path, settings: Settings | None = None) -> list[Notebook]:
    """Read the notebooks and work out which must wait for which."""
    notebooks = list(_notebooks(folder))
    if not notebooks:
        raise InputError("notebooks/ holds no notebook. Remove it to use the packaged ones.")
    for position, notebook in enumerate(notebooks):
        _resolve_reads(notebook, settings or Settings.model_validate({}))
        for other in notebooks[:position]:
            if shared := set(notebook.writes) & set(other.writes):
                raise InputError(
                    f"{other.id} and {notebook.id} both write {min(shared)}. Keep one."
                )
            if notebook.stem.lower() == other.stem.lower():
                raise InputError(f"{other.id} and {notebook.id} would share a page. Rename one.")
        notebook.after = [
            other.id
            for order, other in enumerate(notebooks)
            if other is not notebook
            and (
                _overlap(notebook.reads, other.writes)
                if notebook.is_declared
                else other.is_declared or order < position
            )
        ]
    try:
        graphlib.TopologicalSorter(
            {notebook.id: notebook.after for notebook in notebooks}
        ).prepare()
    except graphlib.CycleError as error:
        circle = " -> ".join(error.args[1])
        raise InputError(f"These notebooks wait for each other's tables: {circle}.") from None
    return notebooks


def select(notebooks: Sequence[Notebook], only: Sequence[str], skip: Sequence[str]) -> set[str]:
    """Return the ids that `--only` and `--skip` leave. Each names a study or starts an id."""

    def matching(option: str, patterns: Sequence[str]) -> set[str]:
        matched = set()
        for pattern in patterns:
            start = pattern.replace("\\", "/").removeprefix("notebooks/").removesuffix(".ipynb")
            start += "/" if start in STUDIES else ""
            found = {notebook.id for notebook in notebooks if notebook.id.startswith(start)}
            if not found:
                hint = did_you_mean(pattern, [*STUDIES, *(notebook.id for notebook in notebooks)])
                raise InputError(f"{option} {pattern}: no notebook matches. {hint}")
            matched |= found
        return matched

    chosen = matching("--only", only) if only else {notebook.id for notebook in notebooks}
    of_named_studies = {each.id for each in notebooks if each.study in only}
    followers = [each for each in notebooks if each.follows_settings]
    chosen |= {each.id for each in followers if of_named_studies.intersection(each.after)}
    return chosen - matching("--skip", skip)


def signs_of_tables(folder: Path) -> Iterator[str]:
    """Yield paths under data/ that change when a notebook's table appears."""
    for notebook in _notebooks(folder):
        for name in notebook.writes:
            yield from (
                (f"raw/{raw}" for raw in notebook.raw) if "*" in name else [f"parquet/{name}"]
            )


def maker_of(table: str, folder: Path) -> str | None:
    """Return the id of the notebook that writes a table."""
    return next((each.id for each in _notebooks(folder) if _overlap([table], each.writes)), None)


def _notebooks(folder: Path) -> Iterator[Notebook]:
    def order(path: Path) -> int:
        study = path.relative_to(folder).parts[0]
        return [*STUDIES, study].index(study)

    for path in sorted(files_under(folder), key=order):
        if path.suffix == ".ipynb":
            yield _read(path, path.relative_to(folder).with_suffix("").as_posix())


def _read(path: Path, name: str) -> Notebook:
    try:
        cells = [
            (cell["cell_type"], "".join(cell["source"]), cell["metadata"].get("tags"))
            for cell in json.loads(path.read_bytes())["cells"]
        ]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{name}.ipynb is not a valid notebook. Save it again.") from None
    prose = "\n".join(source for kind, source, _ in cells if kind == "markdown")
    heading = re.search(r"^# (.+)", prose, re.MULTILINE)
    notebook = Notebook(name, path, heading[1] if heading else name, repr(cells))
    for kind, source, _ in cells:
        if kind == "code" and "Step(" in source:
            _declare(notebook, source)
    return notebook


def _declare(notebook: Notebook, code: str) -> None:
    try:
        tree = ast.parse(re.sub(r"^[%!].*", "", code, flags=re.MULTILINE))
    except SyntaxError:
        return  # The kernel will report it, with its line.
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[-1] == "Step":
            for keyword in call.keywords:
                if keyword.arg in ("raw", "reads", "writes"):
                    setattr(notebook, keyword.arg, _names(notebook, keyword))
                    notebook.is_declared = True


def _names(notebook: Notebook, keyword: ast.keyword) -> list[str]:
    items = keyword.value.elts if isinstance(keyword.value, ast.List | ast.Tuple) else None
    if items is None or not all(isinstance(getattr(item, "value", None), str) for item in items):
        raise InputError(
            f'{notebook.id}.ipynb: write {keyword.arg} as a plain list, ["like_this"].'
        )
    return [ast.literal_eval(item) for item in items]


def _resolve_reads(notebook: Notebook, settings: Settings) -> None:
    """Replace each entry such as "$postgres.table_names" with the tables that it lists."""
    notebook.follows_settings = any(name.startswith("$") for name in notebook.reads)
    try:
        notebook.reads = [
            table
            for name in notebook.reads
            for table in (attrgetter(name[1:])(settings) if name.startswith("$") else [name])
        ]
    except (AttributeError, TypeError) as error:
        raise InputError(f"{notebook.id}.ipynb: reads names no list of tables: {error}.") from None


def _overlap(names: Sequence[str], others: Sequence[str]) -> bool:
    return any(fnmatchcase(a, b) or fnmatchcase(b, a) for a in names for b in others)
