"""Code of the user's own: naming it, importing it when he names it, and saying where it failed."""

import importlib
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bgai.errors import BgaiError, InputError

ModelSource = str | Callable[..., Any]  # "MODULE:NAME", or the class or function that it names

_NOT_THE_USERS = re.compile(r"^<|[\\/](torch|importlib|bgai[\\/]net)[\\/]")


def name_of(code: ModelSource) -> str:
    if isinstance(code, str):
        return code
    if isinstance(code, partial):
        settings = [f"{name}={value}" for name, value in code.keywords.items() if isinstance(value, int | float | str)]
        return f"{name_of(code.func)}({', '.join(settings)})"
    return f"{code.__module__}:{code.__qualname__}" if hasattr(code, "__qualname__") else type(code).__name__


@contextmanager
def blamed_on(name: str, doing: str) -> Iterator[None]:
    """An error in the user's code, as one line with its place."""
    try:
        yield
    except (BgaiError, MemoryError):
        raise
    except Exception as error:
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if not _NOT_THE_USERS.search(each.filename)
        ]
        place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
        raise InputError(f"{name} failed {doing}: {type(error).__name__}: {error}{place}") from error


def source_file(name: str) -> str:
    """The file of the user's own that MODULE:NAME would be imported from."""
    where = name.rpartition(":")[0]
    return where if where.endswith(".py") else f"{where.replace('.', '/')}.py"


def imported(name: str) -> Any:
    """MODULE is looked for in the current folder too, and may be the path of a file."""
    where, _, attribute = name.rpartition(":")
    if not (where and attribute):
        raise InputError(
            f"--model takes MODULE:NAME, such as mynets:Wide for the class Wide in mynets.py, not {name!r}"
        )
    folder, file = Path.cwd(), Path(where).expanduser().resolve() if where.endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"--model {name}: there is no file {where}")
    if file:
        folder, where = file.parent, file.stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    with blamed_on(name, "as it was imported"):
        module = importlib.import_module(where)
    if file and Path(module.__file__ or "").resolve() != file:
        raise InputError(f"--model {name}: another module is already called {where}, so rename the file")
    if not hasattr(module, attribute):
        raise InputError(f"--model {name}: {where} has no {attribute}")
    return getattr(module, attribute)
