"""A position in which nobody can ever move is refused wherever a game would start from it."""

import numpy as np
import pytest
from engine_examples import shipped_bot

from bgai import Effort, Situation
from bgai.arena import RandomAgent, duel
from bgai.cli import main
from bgai.cli.play import session
from bgai.errors import InputError
from bgai.game import Match, Rules
from bgai.game.playable import is_deadlocked
from bgai.rules import ROLLS, flip, legal_plays

DEADLOCK = "XGID=aBBBBBB------------bbbbbbA:0:0:1:00:0:0:0:0:10"
STUCK = Situation.from_id(DEADLOCK)


def plays_of_every_roll(boards):
    after, offsets = legal_plays(boards.repeat(len(ROLLS), axis=0), np.tile(ROLLS, (len(boards), 1)))
    return after, np.diff(offsets[:: len(ROLLS)])


def can_move(boards):
    after, counts = plays_of_every_roll(boards)
    return np.logical_or.reduceat((after != flip(boards).repeat(counts, axis=0)).any(axis=1), counts.cumsum() - counts)


def test_a_deadlock_is_where_nobody_can_move_and_no_play_leads_to_one():
    rng, boards = np.random.default_rng(0), np.tile(STUCK.position.board, (400, 1))
    for board in boards:
        for side in rng.choice([1, -1], rng.integers(4)):  # a checker goes to any open place, or a spare is added
            source, target = rng.choice(np.flatnonzero(board * side > 0)), rng.integers(1, 26) - (side < 0)
            if board[target] * side >= 0:
                board[source] -= side * (rng.random() < 0.7 or (board * side).clip(0).sum() == 15)
                board[target] += side
    stuck = is_deadlocked(boards)
    assert 50 < stuck.sum() < 350 and (stuck == ~(can_move(boards) | can_move(flip(boards)))).all()
    assert not is_deadlocked(plays_of_every_roll(boards[~stuck])[0]).any()


@pytest.mark.parametrize(
    "words",
    [
        f"rollout {DEADLOCK}",
        f"rollout {DEADLOCK} --dice 31",
        f"hint {DEADLOCK} --level deepest",
        f"play {DEADLOCK}",
        "play --resume",
        "train --starts starts.txt",
        "eval --vs random --starts starts.txt",
        "selfplay --out games.npz --starts starts.txt",
    ],
)
def test_commands_refuse_it(words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "starts.txt").write_text(DEADLOCK)
    monkeypatch.setattr(session, "data_folder", lambda: tmp_path)
    (left := Match(Rules())).start_game_at(STUCK)
    session.Session(human=1, seed=0, manual_dice=False, match=left).keep()
    assert main(words.split()) == 1
    assert "would never end" in " ".join(capsys.readouterr().err.split())


def test_python_refuses_it():
    for start in (
        lambda: Match.from_situation(STUCK),
        lambda: Rules(start=STUCK.position),
        lambda: duel(RandomAgent(), RandomAgent(), 2, starts=STUCK.position.board[None]),
    ):
        with pytest.raises(InputError, match="would never end"):
            start()


def test_the_deepest_efforts_judge_it_without_playing_it_out():
    """A record may reach it by an illegal play, and the rest of that record is still to be judged."""
    assert shipped_bot().cube_decision(STUCK, Effort(0, games=36, turns=None)).games == 0
