import io
import os
import subprocess
import sys

import numpy as np
import pytest

from bgai.engine.bearoff import build as bearoff_build
from bgai.engine.bearoff import cache as bearoff_cache
from bgai.engine.bearoff.cache import FILE_NAME, load_tables, read_or_build


@pytest.fixture
def builds(monkeypatch):
    """Counts the builds, and answers them at once with the real tables."""
    tables, calls = load_tables(), []
    monkeypatch.setattr(bearoff_cache, "build_tables", lambda: calls.append(1) or tables)
    return calls


def assert_right(tables):
    for table, right in zip(tables, load_tables(), strict=True):
        assert np.array_equal(table, right)


def test_the_second_use_reads_the_cache(tmp_path, builds):
    for _ in range(2):
        assert_right(read_or_build(tmp_path / "new" / FILE_NAME))
    assert len(builds) == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-4],
        lambda content: content[:9_000_000] + bytes([content[9_000_000] ^ 1]) + content[9_000_001:],
        lambda content: content.replace(b"(54264, 32)", b"(14264, 32)"),
    ],
    ids=["empty", "truncated", "one bit", "a smaller shape"],
)
def test_a_damaged_cache_is_replaced(tmp_path, builds, damage):
    path = tmp_path / FILE_NAME
    read_or_build(path)
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    assert_right(read_or_build(path))
    assert len(builds) == 2
    assert path.read_bytes() == whole


def test_an_unwritable_folder_is_only_a_warning(tmp_path, builds, caplog):
    (tmp_path / "blocked").write_text("a file, since permissions do not stop root")
    assert_right(read_or_build(tmp_path / "blocked" / FILE_NAME))
    assert "cannot keep the bearoff tables" in caplog.text


def test_two_processes_may_be_first_at_once(tmp_path, builds):
    script = "import sys, pathlib, bgai.engine.bearoff.cache as c; c.read_or_build(pathlib.Path(sys.argv[1]))"
    command = [sys.executable, "-c", script, tmp_path / FILE_NAME]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for _ in range(2)]
    assert [(process.communicate(timeout=300)[0], process.returncode) for process in processes] == [(b"", 0)] * 2
    assert os.listdir(tmp_path) == [FILE_NAME]
    assert_right(read_or_build(tmp_path / FILE_NAME))
    assert not builds


def test_a_terminal_sees_a_progress_bar(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    assert_right(bearoff_build.build_tables())
    assert "Computing the bearoff tables" in terminal.getvalue()
