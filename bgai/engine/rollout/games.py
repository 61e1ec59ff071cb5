"""Playing positions out in batches, with the cube, and measuring each game's luck.

Side 0 is the player whose decision is being rolled out, and every result is his. Prices are kept for each state that
the cube can reach: number 0 as it lies in the given situation, then one for each further double and each holder.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bgai.engine.cube.janowski import Floats
from bgai.engine.cube.model import after_cube_action
from bgai.engine.cube.solved import is_solved
from bgai.engine.cube.stakes import Ladder, Prices, Stakes
from bgai.engine.dice import DiceStreams
from bgai.engine.luck import luck
from bgai.engine.rollout.branching import Branches, likely_error
from bgai.engine.rollout.recall import Recall
from bgai.engine.search.doubling import decide_cubes
from bgai.engine.search.lookahead import INNER, LAST, Search
from bgai.engine.search.ranking import Indices, best_plays
from bgai.game import Situation
from bgai.game.situation import CUBE_VALUES
from bgai.game.state import Act, State, step
from bgai.net.outcomes import Outcomes, invert
from bgai.parallel.cancelling import check_cancelled
from bgai.rules import Boards, has_contact, results

Ladders = Callable[[Stakes], Ladder]

COLUMNS = 6  # of a result: the equity, then the five outcomes
_NEAR_A_DOUBLE = 1e-5


class StartingPoint(NamedTuple):
    board: Boards
    taken: bool = False  # side 0 has doubled, and side 1 holds the cube


class GameResults(NamedTuple):
    starts: list[int]
    plain: Floats  # [start, game, COLUMNS]
    luck: Floats


class _Side(NamedTuple):
    """What each cube state means for one side on roll. His equity e is worth `zero + unit * e` to side 0."""

    situations: list[Situation]
    prices: Prices
    zero: Floats
    unit: Floats


class Playouts:
    """Plays numbered games from some starts. A game's result depends on nothing but its start and its number.

    With dice in `situation`, the starts are plays and side 1 rolls first. Without, side 0 does, his cube action made.
    After so many `turns`, if given, a game takes its 0-ply value.
    """

    def __init__(
        self,
        search: Search,
        ladders: Ladders,
        situation: Situation,
        starts: list[StartingPoint],
        plies: int,
        seed: int,
        turns: int | None = None,
    ) -> None:
        self._search = replace(search, evaluator=search.evaluator.coarse, root=INNER, solve_roots=False)
        self._plies = plies
        self._dice = DiceStreams(seed)
        self._turns = turns
        self.threads = search.threads
        root = situation.replace(dice=None, doubled=False, beavered=False, resignation=0, resigner=None, opening=False)
        self._first_side, self._sides = int(bool(situation.dice)), [_side(ladders, root, side) for side in range(2)]
        boards, taken = (np.array(column) for column in zip(*starts, strict=True))
        first = State.of(root.replace(on_roll=root.on_roll ^ self._first_side), len(starts))._replace(boards=boards)
        self._root, self._starts = root, step(first, Act.TAKE * taken)
        roots = np.repeat([root.position.board], len(starts), axis=0)
        self._first_importance = self._importance(self._starts._replace(boards=roots), search.outcomes(roots, 0))
        # Luck is most of the work at 0-ply, and beside the net's errors with contact, a short list adds little noise.
        self._judge = search if plies or not has_contact(roots)[0] else replace(search, inner=LAST, prune_endings=True)

    def play(self, starts: list[int], games: range) -> GameResults:
        """A game is the sum of its branches' steps from value to value, and so is its luck."""
        origins = np.repeat(starts, len(games))
        state, branches = self._starts.take(origins), Branches.of(np.tile(games, len(starts)))
        plain, lucky, before = np.zeros((3, len(origins), COLUMNS))
        recall = Recall(self._search.evaluator)
        judge = replace(self._judge, evaluator=recall)
        search = self._search if self._plies else replace(self._search, evaluator=recall)  # a lookahead meets too many
        for turn in count():
            check_cancelled()
            side = (self._first_side + turn) % 2
            over, acts, values = self._before_roll(search, side, state, may_double=bool(turn or side))
            np.add.at(plain, branches.games, branches.weights[:, None] * (values - before))
            state = step(state, acts)
            importance = self._importance(state, values[:, 1:]) / self._first_importance[origins[branches.games]]
            branches, parents = branches.rebalanced(~over, importance, self._dice)
            if turn == self._turns or not len(parents):
                break
            state = step(state.take(parents), Act.ROLL, dice=self._dice.stratified(branches.streams, turn))
            before, cubes = values[parents], self._cubes(state)
            prices = self._sides[side].prices.take(cubes)
            recall.forget()
            np.add.at(lucky, branches.games, branches.weights[:, None] * self._luck(judge, side, state, cubes, prices))
            state = step(state, Act.PLAY, best_plays(search, state.boards, state.dice, prices, self._plies))
        return GameResults(starts, *(table.reshape(len(starts), len(games), COLUMNS) for table in (plain, lucky)))

    def _before_roll(
        self, search: Search, side: int, state: State, may_double: bool
    ) -> tuple[NDArray[np.bool_], Indices, Floats]:
        """Which games end here, the roll or the answer to a double in the others, and every game's value."""
        boards, cubes = state.boards, self._cubes(state)
        prices = self._sides[side].prices.take(cubes)
        over = _known(boards, prices) if search.knows_endings else results(boards) != 0
        acts = np.full(len(boards), Act.ROLL)
        outcomes, values = search.values(boards, prices, 0)
        equities = (after_cube_action(values, prices) if may_double else values)[:, 0, 0]
        tempted = np.minimum(values[:, 1, 1 - prices.side], 1) > values[:, 0, 0] - _NEAR_A_DOUBLE
        if may_double and len(free := np.flatnonzero(state.may_double & ~over & (tempted | bool(self._plies)))):
            situations = [self._sides[side].situations[cube] for cube in cubes[free]]
            decisions = decide_cubes(search, situations, boards[free], prices.take(free), self._plies, True)
            for game, decision in zip(free, decisions, strict=True):
                if decision.double and decision.take:
                    acts[game] = Act.BEAVER if decision.beaver else Act.TAKE
                elif decision.double:
                    over[game], equities[game], outcomes[game] = True, decision.double_pass, decision.outcomes
        return over, acts, self._for_side_zero(side, cubes, equities, outcomes)

    def _importance(self, state: State, outcomes: Outcomes | Floats) -> Floats:
        cubes, (_, prices, _, unit) = self._cubes(state), self._sides[0]
        return unit[cubes] * likely_error(
            state.boards, outcomes, prices.access[prices.ladder_of_node[cubes], 0].sum(axis=1)
        )

    def _luck(self, judge: Search, side: int, state: State, cubes: Indices, prices: Prices) -> Floats:
        outcomes, equities = judge.after_rolls(state.boards, prices)
        return luck(self._for_side_zero(side, cubes[:, None], equities, outcomes), state.dice)

    def _cubes(self, state: State) -> Indices:
        doubles = np.bitwise_count(state.cube // self._root.cube - 1).astype(np.int64)
        return np.where(doubles, 2 * doubles - 1 + (state.owner != self._root.on_roll), 0)

    def _for_side_zero(self, side: int, cubes: Indices, equities: Floats, outcomes: Outcomes) -> Floats:
        _, _, zero, unit = self._sides[side]
        worth = zero[cubes] + unit[cubes] * equities
        return np.concatenate([worth[..., None], invert(outcomes) if side else outcomes], axis=-1)


def _known(boards: Boards, prices: Prices) -> NDArray[np.bool_]:
    """Which games need no more dice: they are over, or their value is known exactly, cube included.

    The one-sided table is not exact, and its error would not show in the standard error.
    """
    return (results(boards) != 0) | is_solved(boards, prices)


def _side(ladders: Ladders, root: Situation, side: int) -> _Side:
    players = (root.on_roll, 1 - root.on_roll)
    situations = [root.replace(on_roll=players[side])]
    for doubles in range(1, (root.max_cube // root.cube).bit_length() + 2):  # a beaver may pass the cube's limit
        cube = min(root.cube << doubles, max(CUBE_VALUES))
        situations += [situations[0].replace(cube=cube, cube_owner=holder) for holder in players]
    stakes = [Stakes.of(each) for each in situations]
    if root.length:
        scale = ladders(Stakes.of(root))
        even, swing = np.array([(ladders(each).even, ladders(each).swing) for each in stakes]).T
        zero, unit = (
            ((1 - even if side else even) - scale.even) / scale.swing,
            swing / scale.swing * (-1 if side else 1),
        )
    else:
        unit = np.array([each.cube / root.cube for each in situations]) * (-1 if side else 1)
        zero = np.zeros_like(unit)
    return _Side(situations, Prices.of(stakes, ladders), zero, unit)
