import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

from bgai.rules import compiler

TRACING = """
import numpy as np
from bgai.net.inputs.lanes import LANES, traced
from bgai.rules.compiler import bare_kernel

add_one = traced(lambda rows: [(0, rows[0] + 1)], 1)

@bare_kernel
def twice(given, out):
    add_one(given, out)
    add_one(given, out)

out = np.zeros(LANES, np.float32)
twice(np.full(LANES, 6, np.int32), out)
print(out[0])
"""


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """A kernel that adds `step`, as a new process would find it after the source was written so."""
    monkeypatch.setattr(compiler.numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(step):
        path = tmp_path / "stepping.py"
        path.write_text(f"STEP = {step}\ndef add(pips):\n    return pips + STEP\n")
        compiler._source_stamp.cache_clear()
        spec = importlib.util.spec_from_file_location("stepping", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "stepping", module)
        spec.loader.exec_module(module)
        return compiler.bare_kernel(module.add)

    return load


def answer_and_whether_cached(kernel):
    return kernel(100), bool(kernel.stats.cache_hits)


@pytest.mark.parametrize(
    "damage",
    [lambda old: b"", lambda old: old[: len(old) // 2], lambda old: old[:-999] + bytes(9) + old[-990:]],
    ids=["empty", "truncated", "overwritten"],
)
def test_a_damaged_cache_costs_one_compilation(fresh_kernel, tmp_path, damage):
    fresh_kernel(1)(100)
    (file,) = (tmp_path / "__pycache__").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [answer_and_whether_cached(fresh_kernel(1)) for _ in range(2)] == [(101, False), (101, True)]


def test_a_failed_write_never_brings_back_old_code(fresh_kernel, monkeypatch):
    def full_disk(path, content):
        raise OSError(28, "No space left on device")

    fresh_kernel(1)(100)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full_disk)
        assert fresh_kernel(2)(100) == 102
    assert [answer_and_whether_cached(fresh_kernel(2)) for _ in range(2)] == [(102, False), (102, True)]


def test_a_wait_for_the_compiler_is_explained_once_and_on_standard_error(tmp_path):
    script = tmp_path / "first.py"
    script.write_text(TRACING)
    first, second = (subprocess.run([sys.executable, script], capture_output=True, text=True) for _ in range(2))
    assert first.stdout == second.stdout == "7.0\n"
    assert first.stderr.count("compiling") == 1
    assert second.stderr == ""


@pytest.mark.parametrize(
    "line", ["from bgai.middle import f", "from bgai import middle", "from bgai import (\n    LIMIT,\n    middle,\n)"]
)
def test_a_kernels_cache_stamp_changes_with_the_files_it_imports(tmp_path, monkeypatch, line):
    monkeypatch.setattr(compiler, "_ROOT", tmp_path)
    (tmp_path / "bgai").mkdir()
    top, middle, bottom, other = (tmp_path / f"bgai/{name}.py" for name in ("top", "middle", "bottom", "other"))
    top.write_text(line)
    middle.write_text("from bgai.bottom import g\n")
    stamps = []
    for changed, text in ((bottom, "g = 1"), (other, "h = 1"), (bottom, "g = 2")):
        changed.write_text(text)
        stamps.append(compiler._source_stamp.__wrapped__(top))
    assert stamps[0] == stamps[1] != stamps[2]


def test_a_kernel_runs_when_no_cache_folder_is_writable(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(compiler.caching._CacheLocator, "ensure_cache_path", refuse)
    assert compiler.kernel(lambda pips: pips + 1)(166) == 167
