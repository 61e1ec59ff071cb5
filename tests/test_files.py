import errno
import os
import stat

import pytest
from systems import WINDOWS, needs_unix

from bgai import files
from bgai.files import write_atomically


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@needs_unix("links, modes and named pipes")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_file_keeps_its_mode_and_is_private_while_it_is_written(tmp_path, mode):
    path, seen = tmp_path / "report", []

    class Watching:
        def read(self, size):
            seen.extend(map(mode_of, tmp_path.glob(".*")))
            return b"new" * (len(seen) == 1)

    path.write_text("old")
    path.chmod(mode)
    write_atomically(path, Watching())
    assert (path.read_text(), mode_of(path), set(seen)) == ("new", mode, {0o600})


def test_a_new_file_has_the_usual_mode_and_may_have_a_long_name(tmp_path):
    path, usual = tmp_path / ("n" * (100 if WINDOWS else 255)), tmp_path / "usual"
    usual.touch()
    write_atomically(path, b"new")
    assert mode_of(path) == mode_of(usual)


@needs_unix("links, modes and named pipes")
def test_a_link_is_followed_and_a_pipe_is_refused(tmp_path):
    link, target, pipe = tmp_path / "link", tmp_path / "target", tmp_path / "pipe"
    link.symlink_to("target")
    for content in (b"first", b"second"):
        write_atomically(link, content)
        assert link.is_symlink() and target.read_bytes() == content
    os.mkfifo(pipe)
    with pytest.raises(OSError, match="a device or a pipe"):
        write_atomically(pipe, b"new")
    assert pipe.is_fifo()


@pytest.mark.parametrize("refusals", [3, 99])
def test_a_file_that_another_program_has_open_is_tried_again_for_a_while(tmp_path, monkeypatch, refusals):
    path, pauses, replace = tmp_path / "report", [], os.replace

    def held_open(source, target):
        if len(pauses) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    path.write_text("old")
    monkeypatch.setattr(os, "replace", held_open)
    monkeypatch.setattr(files.time, "sleep", pauses.append)
    if refusals == 3:
        write_atomically(path, b"new")
    else:
        with pytest.raises(PermissionError, match="report"):
            write_atomically(path, b"new")
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"report": "new" if refusals == 3 else "old"}
