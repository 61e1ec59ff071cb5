import ast
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import bgai

PLUMBING = ["errors", "extras", "text", "files", "parallel", "estimates"]
LAYERS = [*PLUMBING, "rules", "game", "net", "engine", "arena", "records", "env", "training", "experiments"]
LAYERS += ["web", "protocols", "cli"]
PACKAGE = Path(bgai.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path.name != "__main__.py" and path != PACKAGE / "__init__.py"
}


def imported_modules(path):
    """Wherever the import stands: in a function or under TYPE_CHECKING too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


IMPORTS = {name: set(imported_modules(path)) for name, path in MODULES.items()}


def depth(module):
    return LAYERS.index(module.split(".")[1])


def test_layers_import_only_from_above():
    upward = [
        (name, other) for name in MODULES for other in IMPORTS[name] & MODULES.keys() if depth(other) > depth(name)
    ]
    assert upward == []


def test_only_training_and_the_torch_form_of_the_net_need_torch():
    users = {name for name in MODULES if any(other.split(".")[0] == "torch" for other in IMPORTS[name])}
    assert {name for name in users if not name.startswith("bgai.training.")} <= {
        "bgai.net.model",
        "bgai.net.custom",
        "bgai.net.export",
    }


def test_no_module_imports_itself_through_others():
    try:
        TopologicalSorter(IMPORTS).prepare()
    except CycleError as error:
        pytest.fail(" <- ".join(error.args[1]))


def test_no_folder_hides_its_parts():
    modules_in = Counter(path.parent for path in MODULES.values())
    assert {folder.name: count for folder, count in modules_in.items() if count > 14} == {}
