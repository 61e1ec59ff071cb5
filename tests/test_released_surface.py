"""Whatever a release offered is still there: names with their arguments, flags, and routes with their fields.

At a release, `python tests/test_released_surface.py` adds today's surface to the list. Nothing is ever taken out of it.
"""

import dataclasses
import inspect
import json
import pkgutil
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path

import typer

import bgai
from bgai.cli import COMMANDS, _application
from bgai.web.http.server import create_app
from bgai.web.play.opponents import Nets
from bgai.web.storage.store import Store

RELEASED = Path(__file__).parent / "fixtures" / "released-surface.json"
DOCUMENTED = ["bgai.errors.PositionError", "bgai.game.errors.IllegalPlayError", "bgai.cli.main"]  # and in no `__all__`


def arguments(function):
    """Such as ["boards", "plies=0", "*workers=1"], where the star means by keyword only."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    marks = {inspect.Parameter.KEYWORD_ONLY: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    return [marks.get(each.kind, "") + each.name + default(each) for each in parameters]


def default(parameter):
    if parameter.default is parameter.empty:
        return ""
    return f"={parameter.default!r}" if isinstance(parameter.default, int | float | str | None) else "=..."


def members(name, value):
    ours = getattr(value, "__module__", "").startswith("bgai")
    yield name, arguments(value) if ours and (inspect.isclass(value) or inspect.isfunction(value)) else []
    if ours and inspect.isclass(value):
        fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
        for member in {*fields, *dir(value)}:
            if member == "__call__" or not member.startswith("_"):
                found = getattr(value, member, None)
                yield f"{name}.{member}", arguments(found) if inspect.isroutine(found) else []


def python_names():
    modules = [each.name for each in pkgutil.walk_packages(bgai.__path__, "bgai.") if "__main__" not in each.name]
    names = [f"{module}.{name}" for module in ["bgai", *modules] for name in exported(module)]
    return dict(member for name in names + DOCUMENTED for member in members(name, pkgutil.resolve_name(name)))


def exported(module):
    return getattr(import_module(module), "__all__", [])


def flags(command, words="bgai"):
    for parameter in command.params:
        for flag in parameter.opts + parameter.secondary_opts:
            yield f"{words} {flag}", []
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from flags(subcommand, f"{words} {name}")


def routes():
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder) / "db")) as store:
        api = create_app(store, Nets(None, [])).openapi()
    for path, methods in api["paths"].items():
        for method, route in methods.items():
            body = route.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            schema = api["components"]["schemas"].get(body.get("$ref", "").rpartition("/")[2], {})
            for field in ["", *schema.get("properties", []), *(each["name"] for each in route.get("parameters", []))]:
                yield f"{method.upper()} {path} {field}".strip(), []


def surface():
    return python_names() | dict(flags(typer.main.get_command(_application(COMMANDS)))) | dict(routes())


def accepts(now, released):
    """Whether every call that fitted the released arguments still fits, with the same meaning."""
    in_order = [each for each in released if not each.startswith("*")]
    kept = all(new == old or new.startswith(f"{old}=") for old, new in zip(in_order, now, strict=False))
    by_keyword = {each.lstrip("*") for each in now} >= {each.lstrip("*") for each in released if each not in in_order}
    added = [each for each in now[len(in_order) :] if each not in released and not each.startswith("**")]
    return kept and len(now) >= len(in_order) and by_keyword and (not released or all("=" in each for each in added))


def test_nothing_released_has_gone():
    now, released = surface(), json.loads(RELEASED.read_text(encoding="utf-8"))
    assert [name for name in released if name not in now] == []
    assert {name: now[name] for name, wanted in released.items() if not accepts(now[name], wanted)} == {}


def test_arguments_may_be_added_but_not_renamed_moved_or_required():
    released = ["a", "b=0", "*c=1"]
    assert accepts(["a=None", "b=0", "d=2", "*c=1", "*e=3"], released)
    for changed in (["b=0", "a", "*c=1"], ["x", "b=0", "*c=1"], ["a", "b=1", "*c=1"], ["a", "b=0"], [*released, "*d"]):
        assert not accepts(changed, released)


if __name__ == "__main__":
    listed = surface() | (json.loads(RELEASED.read_text(encoding="utf-8")) if RELEASED.exists() else {})
    lines = (f"{json.dumps(name)}: {json.dumps(listed[name])}" for name in sorted(listed))
    RELEASED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
