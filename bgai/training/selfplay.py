"""A round of self-play: many games advance together, and a finished one starts again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bgai.engine.choice import Shortlist, best_of, candidates
from bgai.game import Position, Situation
from bgai.game.state import Act, State, next_games, step
from bgai.net import Pruner
from bgai.net.evaluator import Evaluator
from bgai.net.outcomes import Outcomes, equity, invert
from bgai.rules import BOARD_SIZE, Boards, Offsets, Rolls
from bgai.training.settings import Settings
from bgai.training.starts import Pool, new_games

_CUBELESS = Situation(Position.start(), max_cube=1)


@dataclass(frozen=True)
class Round:
    """What happened, as [plies, games, ...] arrays."""

    boards: Boards  # before the roll
    rolls: Rolls
    best: Outcomes  # for the mover, after his best play
    made: Outcomes  # and after the play that he made
    follows: NDArray[np.bool_]  # the next ply goes on from the best play
    points: NDArray[np.int8]  # won by this play, or 0
    rivals: Boards | None = None  # what the next best play would have left in place of `boards`; empty unless close


def play_round(
    boards: Boards,
    plies: int,
    evaluate: Evaluator,
    pruner: Pruner | None,
    settings: Settings,
    rng: np.random.Generator,
    pools: Sequence[Pool] = (),
    *,
    with_rivals: bool = False,
) -> Round:
    """Advance `boards` in place. A first roll may be a double, so the net learns both ways of opening a game."""
    shape = (plies, len(boards))
    played = Round(
        np.empty((*shape, BOARD_SIZE), np.int8),
        rng.integers(1, 7, (*shape, 2), dtype=np.int8),
        np.empty((*shape, 5), np.float32),
        np.empty((*shape, 5), np.float32),
        np.empty(shape, np.bool_),
        np.empty(shape, np.int8),
        np.zeros((*shape, BOARD_SIZE), np.int8) if with_rivals else None,
    )
    shortlist = Shortlist(settings.play_count, settings.play_margin)
    state = State.of(_CUBELESS, len(boards))._replace(boards=boards)
    for ply in range(plies):
        played.boards[ply] = state.boards
        after, offsets = candidates(state.boards, played.rolls[ply], pruner, shortlist)
        outcomes = invert(evaluate(after))
        equities = equity(outcomes)
        best = best_of(equities, offsets)
        made = best_of(equities + rng.gumbel(0, settings.exploration, len(after)), offsets)
        state = step(state, Act.PLAY, after.take(made, axis=0))
        played.best[ply], played.made[ply] = outcomes.take(best, axis=0), outcomes.take(made, axis=0)
        played.points[ply], played.follows[ply] = abs(state.level), (made == best) & ~state.over
        if played.rivals is not None and ply + 1 < plies:
            rival, gap = _rivals(equities, offsets, made)
            close = (gap <= settings.rival_margin) & ~state.over
            played.rivals[ply + 1, close] = after.take(rival[close], axis=0)
        state = next_games(state, 0, new_games(rng, int(state.over.sum()), settings.odd_starts, pools))
    boards[:] = state.boards
    return played


def _rivals(equities: NDArray, offsets: Offsets, made: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray]:
    """The best play but the one that was made, and how far apart they are: infinitely, if there is no other."""
    others = equities.copy()
    others[made] = -np.inf
    rival = best_of(others, offsets)
    return rival, np.abs(equities[made] - others[rival])
