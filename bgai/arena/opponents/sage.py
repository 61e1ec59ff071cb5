"""Open Sage (the `bgsage` package) as an opponent, to measure and never to teach."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from bgai.arena.agents import boards_and_rolls
from bgai.arena.games import checked_plays
from bgai.engine.bearoff.build import find_bearoffs
from bgai.errors import InputError
from bgai.extras import needing
from bgai.game import Situation
from bgai.rules import BAR, OPPONENT_BAR, Boards, Rolls, checked_turns, flip, legal_plays

_DEEPEST = 3


class Sage:
    """Open Sage at `plies`, counted our way: 0 is its bare net, which it calls 1-ply. An `Agent` and a `CubePlayer`.

    It runs in this process, on two threads when it looks ahead.
    """

    def __init__(self, plies: int = 0) -> None:
        if plies not in range(_DEEPEST + 1):
            raise InputError(f"Open Sage's plies must be from 0 to {_DEEPEST} (its own 1-ply to 4-ply), not {plies}")
        with needing("sage"):
            import bgsage  # noqa: F401
        self.plies = int(plies)

    def __call__(self, boards: Boards, rolls: Rolls) -> Boards:
        """Its plays for cubeless money."""
        boards, rolls = checked_turns(boards, rolls)
        return self._plays(boards, rolls, [None] * len(boards))

    def plays(self, situations: Sequence[Situation]) -> Boards:
        """Its plays for the cube and the score."""
        return self._plays(*boards_and_rolls(situations), situations)

    def doubles(self, situations: Sequence[Situation]) -> list[bool]:
        return [bool(action.should_double) for action in self._cube_actions(situations)]

    def takes(self, situations: Sequence[Situation]) -> list[bool]:
        """Its answer if the player on roll doubles."""
        return [bool(action.should_take) for action in self._cube_actions(situations)]

    def _cube_actions(self, situations: Sequence[Situation]) -> list[Any]:
        """Each question makes it read all its nets again, which takes 45 ms. A batch reads them once, and for the bare
        net gives the same answers, but for the bearoff table."""
        from bgsage import batch_cube_action

        batch = {
            i: {"board": _points(each.position.board), **_stakes(each)}
            for i, each in enumerate(situations)
            if not (
                self.plies or each.jacoby or each.beavers or len(find_bearoffs(each.position.board[None].copy())[0])
            )
        }
        actions = batch_cube_action(list(batch.values()), n_threads=1, jacoby=False, beaver=False) if batch else []
        found = dict(zip(batch, actions, strict=True))
        return [found.get(i) or self._cube_action(each) for i, each in enumerate(situations)]

    def _cube_action(self, situation: Situation) -> Any:
        return _analyser(self.plies, True).cube_action(_points(situation.position.board), **_stakes(situation))

    def _plays(self, boards: Boards, rolls: Rolls, situations: Sequence[Situation | None]) -> Boards:
        after, offsets = legal_plays(boards, rolls)
        moved = flip(after[offsets[:-1]])
        for i in np.flatnonzero(np.diff(offsets) > 1).tolist():  # it would search a forced play too
            now = situations[i]
            analyser = _analyser(self.plies, now is not None and now.has_cube)
            stakes = {"jacoby": False, "beaver": False} if now is None else _stakes(now)
            moved[i, : BAR + 1] = analyser.checker_play(_points(boards[i]), *rolls[i].tolist(), **stakes).moves[0].board
            moved[i, OPPONENT_BAR] *= -1
        return checked_plays(boards, rolls, flip(moved))


@lru_cache
def _analyser(plies: int, cubeful: bool) -> Any:
    """One for each process: it holds some tens of nets."""
    from bgsage import BgBotAnalyzer

    return BgBotAnalyzer(eval_level=f"{plies + 1}ply", cubeful=cubeful, parallel_threads=1)


def _points(board: Boards) -> list[int]:
    """Its boards are ours, but that the opponent's bar is positive."""
    opponents_bar, *rest = board[: BAR + 1].tolist()
    return [-opponents_bar, *rest]


def _stakes(situation: Situation) -> dict[str, Any]:
    me, length = situation.on_roll, situation.length
    return {
        "cube_value": situation.cube,
        "cube_owner": {None: "centered", me: "player", 1 - me: "opponent"}[situation.cube_owner],
        "away1": length and length - situation.score[me],
        "away2": length and length - situation.score[1 - me],
        "is_crawford": situation.crawford,
        "jacoby": situation.jacoby,
        "beaver": situation.beavers,
    }
