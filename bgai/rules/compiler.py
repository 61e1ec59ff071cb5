"""Decorators for numba kernels, with a cache that cannot go stale and is never required."""

import contextlib
import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).resolve().parents[2]
_IMPORT = re.compile(r"^from (bgai[\w.]*) import", re.MULTILINE)


@cache
def _source_stamp(path: Path) -> str:
    """A hash of a file and of every bgai file that it imports: numba alone would watch only the first."""
    sources: dict[Path, str] = {}
    waiting = [path]
    while waiting:
        file = waiting.pop()
        if file not in sources:
            sources[file] = file.read_text(encoding="utf-8")
            for module in _IMPORT.findall(sources[file]):
                base = _ROOT.joinpath(*module.split("."))
                waiting.append(base / "__init__.py" if base.is_dir() else base.with_suffix(".py"))
    return hashlib.sha256("".join(sorted(sources.values())).encode()).hexdigest()


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = self._impl.filename_base + ("-checked" if numba.config.BOUNDSCHECK else "")
        stamp = _source_stamp(Path(inspect.getfile(function)).resolve())
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):  # a damaged cache only costs a compilation
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)


def _cached(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    with contextlib.suppress(RuntimeError, OSError):  # no folder is writable
        compiled._cache = _Cache(function)
    return compiled


def kernel(function: Function) -> Function:
    """Compile a serial function that releases the GIL."""
    return _cached(function)


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so pays for no reference counting."""
    return _cached(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A piece of a kernel. It allocates nothing, may take and return vectors, and cannot be called from Python."""
    return numba.njit(
        forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy", _nrt=False
    )(function)
