"""The games of every duel. A contest is a money game or a match. Its mirror has the same dice, with seats changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bgai.arena.agents import Agent, CubePlayer, Judge
from bgai.arena.games import as_answer, check_turns, checked_plays
from bgai.arena.results import Pairs
from bgai.engine.bot import Bot
from bgai.engine.choice import NARROW, expand
from bgai.engine.cube.stakes import Prices
from bgai.engine.dice import DiceStreams
from bgai.engine.luck import luck
from bgai.engine.search.lookahead import Search
from bgai.errors import InputError
from bgai.game import Match, Rules
from bgai.game.state import Act, Flags, Numbers, State, next_games, step
from bgai.net.outcomes import MONEY
from bgai.rules import Boards, distinct

# Players who disagree about a position redouble each other turn after turn. Left to run, one game in a thousand then
# makes much of the mean, and no duel that has missed it can give a true interval.
MAX_CUBE = 16


@dataclass(frozen=True)
class Contest:
    players: tuple[Agent | CubePlayer, Agent | CubePlayer]
    rules: Rules
    roll_values: Callable[[State], NDArray] | None  # a judge's, which price the luck
    seed: int
    starts: Boards | None
    keep: bool
    plain: bool = False  # cubeless money between agents, who take turns to start
    max_cube: int = MAX_CUBE  # for money: nobody is asked to double it


class Scorecard(NamedTuple):
    """Player 0's results: for money in points, and in a match ±1/2, the lead over an even chance."""

    won: Pairs
    luck: Pairs
    winning_luck: Pairs  # the same in winning chance, if the contest is plain
    levels: Pairs  # of the last game
    games: Pairs
    matches: list[Match]  # if kept

    @property
    def lead(self) -> Pairs:
        return self.won - self.luck

    @classmethod
    def joined(cls, parts: Sequence["Scorecard"]) -> "Scorecard":
        won, lucky, winning, levels, games = np.concatenate([part[:-1] for part in parts], axis=1)
        return cls(won, lucky, winning, levels, games, [match for part in parts for match in part.matches])


def play(contest: Contest, pairs: range) -> Scorecard:
    """Play both contests of each of these pairs to the end, a turn at a time."""
    for seat, player in enumerate(contest.players):
        if hasattr(player, "reseed"):
            seeds = np.random.SeedSequence([contest.seed, pairs.start, seat])
            player.reseed(int(seeds.generate_state(1, np.uint64)[0]))
    return _Batch(contest, pairs).played()


class _Batch:
    def __init__(self, contest: Contest, pairs: range) -> None:
        self._contest, self._dice, count = contest, DiceStreams(contest.seed), 2 * len(pairs)
        self._running = np.arange(count)
        # Each game has dice of its own, so that the two matches of a pair fall back into step.
        self._streams = np.repeat(pairs, 2) * max(1, 2 * contest.rules.length)
        self._turns, self._luck = np.zeros(count, np.int64), np.zeros((count, 2))
        self._matches = [Match(contest.rules) for _ in range(count * contest.keep)]
        self._state = State.of(contest.rules.first_situation((0, 0), crawford=False), count)
        self._state = self._state._replace(player=self._starters(self._running))
        if contest.starts is not None:
            boards = contest.starts[np.repeat(pairs, 2) % len(contest.starts)]
            self._state = self._state._replace(boards=boards, opening=np.zeros(count, bool))

    def played(self) -> Scorecard:
        won, levels, games = np.zeros((3, len(self._running)))
        while len(self._running):
            self._turn()
            if (over := self._state.over).any():
                ended, points = self._running[over], self._state.points[over]
                won[ended] = np.sign(points) / 2 if self._contest.rules.length else points
                levels[ended] = self._state.level[over]
                games[ended] += 1
                self._streams[ended] += 1
                self._turns[ended] = 0
                self._go_on()
        won, lucky, winning, levels, games = np.reshape([won, *self._luck.T, levels, games], (5, -1, 2))
        return Scorecard(won, lucky, winning, levels, games, self._matches)

    def _go_on(self) -> None:
        unfinished = ~self._state.match_over
        self._running, self._state = self._running[unfinished], self._state.take(unfinished)
        if (over := self._state.over).any():
            self._state = next_games(self._state, self._starters(self._running[over]))

    def _starters(self, contests: Numbers) -> Numbers:
        if self._contest.plain:
            return contests % 2
        throws = self._dice.opening(self._streams[contests])
        return (contests % 2) ^ (throws[:, 1] > throws[:, 0])

    def _turn(self) -> None:
        streams, turns = self._streams[self._running], self._turns[self._running]
        check_turns(turns.max())
        rolls = self._dice.throw(streams, turns)
        opening = self._state.opening & (not self._contest.rules.reroll_opening)
        if opening.any():
            rolls[opening] = self._dice.opening(streams[opening])
        before = self._state
        may_double = before.may_double
        if not self._contest.rules.length:
            may_double = may_double & (before.cube < self._contest.max_cube)
        doubles = self._answers("doubles", may_double, otherwise=False)
        self._state = step(before, np.where(doubles, Act.DOUBLE, Act.ROLL), dice=rolls)
        if doubles.any():
            takes = self._answers("takes", doubles, otherwise=True)
            self._state = step(self._state, np.where(takes, Act.TAKE, Act.DROP) * doubles, dice=rolls)
        rolled = self._state.rolled
        if self._contest.roll_values and rolled.any():
            state = self._state.take(rolled)
            gained = luck(self._contest.roll_values(state), state.dice, opening[rolled])
            self._luck[self._running[rolled]] += gained * (1 - 2 * state.player[:, None])
        self._state = step(self._state, Act.PLAY, self._plays(rolled))
        self._turns[self._running] += 1
        if self._matches:
            self._record(before, doubles, rolled, rolls)

    def _answers(self, question: str, asked: Flags, otherwise: bool) -> Flags:
        """A plain agent never doubles and always takes."""
        answers = asked & otherwise
        for seat, player in enumerate(self._contest.players):
            rows = np.flatnonzero(asked & (self._state.to_act == seat))
            if len(rows) and isinstance(player, CubePlayer):
                answers[rows] = ask(player, question, self._state.take(rows))
        return answers

    def _plays(self, rolled: Flags) -> Boards:
        state, after = self._state, self._state.boards.copy()
        for seat, player in enumerate(self._contest.players):
            if len(rows := np.flatnonzero(rolled & (state.player == seat))):
                boards = state.boards.take(rows, axis=0)
                if not self._contest.plain and isinstance(player, CubePlayer):
                    after[rows] = as_answer(boards, ask(player, "plays", state.take(rows)))
                else:
                    after[rows] = as_answer(boards, player(boards, state.dice[rows]))  # type: ignore[operator]
        played = slice(None) if rolled.all() else rolled
        checked_plays(state.boards[played], state.dice[played], after[played])
        return after

    def _record(self, before: State, doubles: Flags, rolled: Flags, rolls: NDArray[np.int8]) -> None:
        for row, number in enumerate(self._running):
            match = self._matches[number]
            if match.phase == "opening":
                match.start_game_at(before.take(slice(row, row + 1)).situations()[0])
            if doubles[row]:
                match.double()
                (match.take if rolled[row] else match.drop)()
            if rolled[row]:
                match.roll(rolls[row].tolist())
                match.play(self._state.boards[row])


def ask(player: CubePlayer, question: str, state: State) -> Any:
    answers = getattr(player, question)(state.situations())
    if len(answers) != len(state.boards):
        raise InputError(f"{question} gave {len(answers)} answers to {len(state.boards)} situations")
    return answers


def cubeless_values(judge: Judge, state: State, plies: int = 0) -> NDArray[np.floating]:
    """[N, 21, 2] the mover's points, give or take a constant, and his chance of winning after each roll."""
    unique, inverse = distinct(state.boards)  # the two games of a pair are one until the players first disagree
    if plies:
        outcomes = Search(judge.evaluator, judge.pruner).after_rolls(unique, Prices.cubeless(len(unique)), plies)[0]
    else:
        outcomes = expand(judge.evaluator, unique, judge.pruner, NARROW)[1]  # spares the cube model
    outcomes = outcomes.astype(np.float64)
    return np.stack([(outcomes * MONEY).sum(axis=2), outcomes[..., 0]], axis=2)[inverse]


def cubeful_values(bot: Bot, state: State, plies: int = 0) -> NDArray[np.floating]:
    """[N, 21, 1] the mover's points, or his chance of winning the match, after each roll."""
    situations = state.situations()
    values = [
        bot.match_chance(now, equities) if now.length else now.cube * equities
        for now, equities in zip(situations, bot.roll_equities(situations, plies), strict=True)
    ]
    return np.array(values)[..., None]


def as_session(rules: Rules, matches: Sequence[Match]) -> Match:
    """Single money games, one after another."""
    session = Match(rules)
    for game in (match.games[0] for match in matches):
        session.start_game_at(game.start.replace(score=session.score))
        for action in game.actions:
            session.apply(action)
    return session
