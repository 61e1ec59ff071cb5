"""Code of the user's own: naming it, importing it when he names it, and saying where it failed."""

import dis
import hashlib
import importlib
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType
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


def short_name(name: str) -> str:
    """The name with its module as `import` spells it, and without it for the script that was run."""
    where, _, attribute = name.rpartition(":")
    module = Path(where).stem if where.endswith(".py") else where
    return attribute if module in ("", "__main__", "__mp_main__") else f"{module}:{attribute}"


def same_name(first: str, second: str) -> bool:
    """As are nets/wide.py:Net, wide:Net and nets.wide:Net."""
    shorter, longer = sorted(map(short_name, (first, second)), key=len)
    return longer == shorter or longer.endswith((f".{shorter}", f":{shorter}"))


def fingerprint_of(*codes: Callable[..., Any]) -> str:
    """Follows their bytecode, their defaults, and the functions and CONSTANTS of the same file that they name."""
    return hashlib.sha256(repr([_described(code, set()) for code in codes]).encode()).hexdigest()[:12]


def _described(value: Any, seen: set[Any], names: Mapping[str, Any] | None = None) -> Any:
    if isinstance(value, partial):
        return _described((value.func, value.args, *value.keywords.items()), seen)
    if isinstance(value, tuple | list):
        return [_described(each, seen, names) for each in value]
    if isinstance(value, type):
        return _described([each for each in vars(value).values() if isinstance(each, FunctionType)], seen)
    if isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        beside = {
            name: each
            for name, each in value.__globals__.items()
            if name.isupper() or (isinstance(each, FunctionType) and each.__module__ == value.__module__)
        }
        return _described((value.__code__, value.__defaults__, *(value.__kwdefaults__ or {}).items()), seen, beside)
    if isinstance(value, CodeType):
        steps = [(step.opname, step.argval) for step in dis.get_instructions(value)]
        return _described([*steps, *((names or {}).get(name) for name in value.co_names)], seen, names)
    return value if isinstance(value, int | float | str) else type(value).__name__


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
