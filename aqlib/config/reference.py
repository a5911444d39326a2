"""Every setting with its default and meaning, for a new workspace and for the manual."""

import ast
import inspect
import itertools
import json
import textwrap
from collections.abc import Iterator

from pydantic_core import to_jsonable_python

from aqlib.config.base import Section
from aqlib.config.settings import Settings


def commented_config() -> str:
    """Return a config in which every line is a comment and every setting shows its default."""
    lines = ['# To change a setting, remove the first "# " from its line and from its headings.']
    for path, default, meaning in settings_reference():
        indent = "  " * (len(path) - 1)
        lines += [""] if len(path) == 1 else []
        lines += [f"# {indent}# {line}" for line in textwrap.wrap(meaning, 90)]
        lines.append(f"# {indent}{path[-1]}: {default or ''}".rstrip())
    return "\n".join(lines) + "\n"


def settings_reference(
    model: type[Section] = Settings, parents: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], str | None, str]]:
    """Yield each setting's path, default as YAML (None for a heading) and meaning."""
    meanings = _field_docstrings(model)
    for name, field in model.model_fields.items():
        default = field.get_default(call_default_factory=True)
        meaning = " ".join(meanings.get(name, "").split())
        if isinstance(default, Section):
            yield (*parents, name), None, meaning
            yield from settings_reference(type(default), (*parents, name))
        else:
            spelled = json.dumps(to_jsonable_python(default), ensure_ascii=False)
            yield (*parents, name), spelled, meaning


def _field_docstrings(model: type[Section]) -> dict[str, str]:
    """Pydantic can read these too, but only at import, which would slow every command."""
    body = ast.parse(textwrap.dedent(inspect.getsource(model))).body[0]
    found = {}
    for pair in itertools.pairwise(ast.iter_child_nodes(body)):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(meaning))):
                found[name] = meaning
    return found
