"""What a release's user docs showed is still there: Python names with their arguments, flags, and routes.

At a release, add what the docs have gained to `fixtures/released-surface.txt`. Nothing is ever taken out of it.
"""

import ast
import inspect
import pkgutil
import re
import typing
from contextlib import closing
from pathlib import Path

import pytest
import typer

from bgai.cli import COMMANDS, _application
from bgai.web.http.server import create_app
from bgai.web.play.opponents import Nets
from bgai.web.storage.store import Store

ROOT = Path(__file__).parents[1]
RELEASED = (ROOT / "tests/fixtures/released-surface.txt").read_text(encoding="utf-8").splitlines()


def listed(pattern):
    """The released lines that begin so, each split at its colon into an owner and the words after it."""
    parts = (line.partition(":") for line in RELEASED if re.match(pattern, line))
    return [(owner, words.split()) for owner, _, words in parts]


def class_in(annotation):
    """The class that an annotation such as `list[Line] | None` is about."""
    while typing.get_args(annotation):
        annotation = typing.get_args(annotation)[0]
    return annotation


def resolve(path):
    """What a dotted path names. After `function()` it goes on through the annotations of what is returned."""
    name, called, members = path.partition("()")
    value = pkgutil.resolve_name(name)
    if called:
        value = class_in(typing.get_type_hints(value)["return"])
    for member in members.split(".")[1:]:
        found = getattr(value, member, None)
        if isinstance(found, property):
            value = class_in(typing.get_type_hints(found.fget)["return"])
        else:
            value = class_in(typing.get_type_hints(value)[member])
    return value


def has(owner, member):
    if hasattr(owner, member):
        return True
    classes = [each for each in getattr(owner, "__mro__", []) if each.__module__.startswith("bgai")]
    return any(
        member in inspect.get_annotations(each) or re.search(rf"self\.{member}\b", inspect.getsource(each))
        for each in classes
    )


def fits(function, arguments):
    """Whether a call written as "a, b=..., c=2" is accepted, and 2 is still the default of `c`."""
    call = ast.parse(f"call({arguments})", mode="eval").body
    keywords = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
    signature = inspect.signature(function)
    itself = [None] if "self" in signature.parameters else []
    try:
        signature.bind(*itself, *call.args, **keywords)
    except TypeError:
        return False
    return all(value is ... or signature.parameters[name].default == value for name, value in keywords.items())


def test_released_names_and_fields_are_there():
    names = [(owner, member) for owner, members in listed(r"bgai[\w.()]*:") for member in members]
    assert [(owner, member) for owner, member in names if not has(resolve(owner), member)] == []


def test_released_calls_are_accepted():
    calls = filter(None, (re.fullmatch(r"(bgai[\w.]+)\((.*)\)", line) for line in RELEASED))
    assert [call[0] for call in calls if not fits(resolve(call[1]), call[2])] == []


@pytest.mark.parametrize(
    "changed", [lambda a, x=0, c=2: 0, lambda a, b=0, c=3: 0, lambda a, b, c=2, *, d: 0, lambda *, a, b, c=2: 0]
)
def test_arguments_may_be_added_but_not_renamed_changed_or_required(changed):
    assert fits(lambda a, b=0, c=2, d=4: 0, "a, b=..., c=2")
    assert not fits(changed, "a, b=..., c=2")


def code_in_user_docs():
    pages = [ROOT / "README.md", ROOT / "checkpoints/README.md", *(ROOT / "docs").glob("*.md")]
    prose = "\n".join(page.read_text(encoding="utf-8") for page in pages if page.name != "design.md")
    examples = [path.read_text(encoding="utf-8") for path in (ROOT / "examples").glob("*.py")]
    return "\n".join([*re.findall(r"```.*?```|`.*?`", prose, re.DOTALL), *examples])


def offered_names():
    """Each module with each name in its `__all__`. They are read as text, since some modules need an extra."""
    for path in (ROOT / "bgai").rglob("*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for names in re.findall(r"^__all__ = (\[.*?\])", path.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE):
            yield from ((module, name) for name in ast.literal_eval(names))


def test_no_module_offers_a_name_that_the_docs_do_not_show():
    code = code_in_user_docs()
    words = set(re.findall(r"\w+", code))
    assert [f"{module}.{name}" for module, name in offered_names() if module not in code or name not in words] == []


def flags(command, words="$ bgai"):
    yield words, {flag for parameter in command.params for flag in parameter.opts + parameter.secondary_opts}
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from flags(subcommand, f"{words} {name}")


def routes(api):
    for path, methods in api["paths"].items():
        for method, route in methods.items():
            body = route.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            schema = api["components"]["schemas"].get(body.get("$ref", "").rpartition("/")[2], {})
            queries = [each["name"] for each in route.get("parameters", []) if each["in"] == "query"]
            yield f"{method.upper()} {path}", {*schema.get("properties", []), *queries}


def gone(released, now):
    return [(owner, words) for owner, words in released if owner not in now or not now[owner].issuperset(words)]


def test_released_flags_are_there():
    assert gone(listed(r"\$ "), dict(flags(typer.main.get_command(_application(COMMANDS))))) == []


def test_released_routes_are_there_with_their_fields(tmp_path):
    with closing(Store(tmp_path / "db")) as store:
        api = create_app(store, Nets(None, [])).openapi()
    assert gone(listed("[A-Z]+ /"), dict(routes(api))) == []
