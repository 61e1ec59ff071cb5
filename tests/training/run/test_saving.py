"""Saves that fail as they do on Windows, while another program has the file open."""

import errno
import os
from pathlib import Path

import pytest
from run_helpers import TINY, weights

from bgai import files
from bgai.errors import BgaiError
from bgai.net import list_checkpoints, read_info
from bgai.training import train

GAMES = 64
SMALL = TINY | {"exact_share": 0, "games_at_once": 16, "plies_per_round": 64, "dated_checkpoints": 4}


def run(out):
    return train(out=out, games=GAMES, workers=1, quiet=True, **SMALL)


def dated_games(folder):
    return [read_info(path)["games"] for path in list_checkpoints(folder)]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    run(folder)
    return folder


@pytest.fixture
def hold_open(monkeypatch):
    """Refuses to replace the files that match a pattern, at those of the tries that `tries` numbers."""

    def hold(pattern, tries):
        replace, made = os.replace, []

        def refusing(source, target):
            if Path(target).match(pattern):
                made.append(target)
                if len(made) in tries:
                    raise PermissionError(errno.EACCES, "Access is denied")
            replace(source, target)

        monkeypatch.setattr(os, "replace", refusing)

    monkeypatch.setattr(files, "RETRY_PAUSES", ())
    return hold


@pytest.mark.parametrize(
    ("pattern", "tries"),
    [("state.safetensors", range(3)), ("checkpoints/*", range(2, 4)), ("latest.safetensors", range(12))],
)
def test_the_run_goes_on_and_loses_nothing(tmp_path, capsys, undisturbed, hold_open, pattern, tries):
    hold_open(pattern, tries)
    assert run(tmp_path)["finished"]
    assert "Access is denied. Training goes on" in capsys.readouterr().err
    assert weights(tmp_path) == weights(undisturbed)
    assert dated_games(tmp_path) == dated_games(undisturbed)


@pytest.mark.parametrize("name", ["state.safetensors", "latest.safetensors"])
def test_a_last_save_that_fails_is_an_error_and_resuming_mends_it(tmp_path, undisturbed, hold_open, monkeypatch, name):
    hold_open(name, range(2, 1000))
    with pytest.raises(BgaiError, match=r"the last save .* failed"):
        run(tmp_path)
    assert max(dated_games(tmp_path)) >= GAMES
    monkeypatch.undo()
    assert train(resume=tmp_path, quiet=True)["finished"]
    assert weights(tmp_path) == weights(undisturbed)
