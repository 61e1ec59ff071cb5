"""Decorators for numba kernels, with a cache that cannot go stale and is never required."""

import contextlib
import hashlib
import inspect
import pickle
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching, codegen, compiler, serialize
from numba.core.types.misc import unliteral

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).resolve().parents[2]
_IMPORT = re.compile(r"^from (bgai[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_SEAL_BYTES = hashlib.sha256().digest_size


@cache
def _imported_by(path: Path) -> list[Path]:
    """The bgai files that the top of this one imports. In `from package import name`, the name may be a module."""
    places = []
    for module, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        base = _ROOT.joinpath(*module.split("."))
        places += [base, *(base / name for name in re.findall(r"\w+", names))]
    return [file for place in places for file in (place / "__init__.py", place.with_suffix(".py")) if file.is_file()]


@cache
def _source_stamp(path: Path) -> str:
    """A hash of a file and of every bgai file that it imports: numba alone would watch only the first."""
    sources: dict[Path, bytes] = {}
    waiting = [path]
    while waiting:
        file = waiting.pop()
        if file not in sources:
            sources[file] = file.read_bytes()
            waiting += _imported_by(file)
    return hashlib.sha256(b"".join(sorted(sources.values()))).hexdigest()


class _SealedFiles:
    """One file for each compilation, and no index. Its first bytes are a hash of the rest and of the source, so a file
    that is stale, cut short or half written is a miss, and is written again."""

    def __init__(self, folder: str, name: str, stamp: str) -> None:
        self._folder, self._name, self._stamp = Path(folder), name, stamp + numba.__version__

    def load(self, key: Any) -> Any:
        content = self._path(key).read_bytes()
        seal, body = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        return pickle.loads(body) if seal == self._seal(body) else None

    def save(self, key: Any, compiled: Any) -> None:
        body = serialize.dumps(compiled)
        self._path(key).write_bytes(self._seal(body) + body)

    def _path(self, key: Any) -> Path:
        variant = hashlib.sha256(repr((key, bool(numba.config.BOUNDSCHECK))).encode()).hexdigest()[:16]
        return self._folder / f"{self._name}.{variant}.nbc"

    def _seal(self, body: bytes) -> bytes:
        return hashlib.sha256(self._stamp.encode() + body).digest()


class _Cache(caching.FunctionCache):
    """Saves no time over numba's own, which runs old code after a change in another file, and raises on damage."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _source_stamp(Path(inspect.getfile(function)).resolve())
        self._cache_file = _SealedFiles(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):  # a miss only costs a compilation
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)


class _KernelLibrary(codegen.JITCodeLibrary):
    """Optimises a kernel once, where numba would three times.

    With `_PieceLibrary` this saves a first hint 1.4 CPU seconds of 11, and a 2-ply search runs about 2% faster. Either
    alone gains little.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _PieceLibrary(_KernelLibrary):
    """Leaves optimising a piece, and making its machine code, to the kernels that take it in."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage.name == "external":
                function.linkage = "available_externally"


@cache
def _compiler(library: type) -> type:
    class Compiler(compiler.Compiler):
        def compile_extra(self, function: Callable[..., Any]) -> Any:
            self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
            self.state.library.enable_object_caching()
            return super().compile_extra(function)

    return Compiler


def _compiled(function: Function, library: type, **options: Any) -> Any:
    jit = numba.njit(error_model="numpy", no_cfunc_wrapper=True, pipeline_class=_compiler(library), **options)
    compiled = jit(function)
    template = compiled.get_call_template
    # numba would compile it anew for each constant that it is called with, which costs a first hint 1.1 CPU seconds.
    compiled.get_call_template = lambda kinds, keywords: template(tuple(map(unliteral, kinds)), keywords)
    return compiled


def _cached(function: Function, **options: Any) -> Function:
    compiled = _compiled(function, _KernelLibrary, nogil=True, **options)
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
    """A piece of a kernel. It allocates nothing, may take and return vectors, and cannot be called from Python.

    It compiles several times faster than a kernel that only kernels call.
    """
    return _compiled(function, _PieceLibrary, forceinline=True, no_cpython_wrapper=True, _nrt=False)
