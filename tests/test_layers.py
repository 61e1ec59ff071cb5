import ast
from pathlib import Path

import bgai

LAYERS = ["errors", "files", "rules", "game", "net", "engine", "arena", "training", "records", "web", "cli"]
PACKAGE = Path(bgai.__file__).parent


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_layers_import_only_from_above_and_only_training_needs_torch():
    paths = list(PACKAGE.glob("*/*.py"))
    assert {path.parent.name for path in paths} == set(LAYERS[2:])
    for path in paths:
        for top, *rest in (module.split(".") for module in imported_modules(path)):
            if top == "bgai" and rest:
                assert LAYERS.index(rest[0]) <= LAYERS.index(path.parent.name), path
            if top == "torch":
                assert path.parent.name == "training" or path == PACKAGE / "net/model.py"
