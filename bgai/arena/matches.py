"""Money games with the cube, and matches. Many `Match` objects advance together, so that players answer in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from bgai.arena.agents import Agent, Progress, boards_and_rolls
from bgai.arena.bot_agent import BotAgent
from bgai.arena.games import as_answer
from bgai.arena.luck import above_average
from bgai.arena.results import Adjusted, DuelResult, Estimate, MatchesResult, Pairs, Score
from bgai.arena.schedule import pairs_per_batch, play_pairs, reseed
from bgai.engine.dice import DiceStreams
from bgai.errors import InputError
from bgai.game import Match, Rules, Situation
from bgai.rules import Boards


@runtime_checkable
class CubePlayer(Protocol):
    """Answers a batch of situations at once, with one answer for each."""

    def plays(self, situations: Sequence[Situation], /) -> Boards:
        """The boards after its plays, opponent on roll."""

    def doubles(self, situations: Sequence[Situation], /) -> Sequence[bool]:
        """Asked only where a double is allowed."""

    def takes(self, situations: Sequence[Situation], /) -> Sequence[bool]:
        """Its answers to doubles. The positions are still seen by the doubler."""


@dataclass(frozen=True)
class _Cubeless:
    """A plain agent in a game with the cube: it never doubles and always takes."""

    agent: Agent

    def plays(self, situations: Sequence[Situation]) -> Boards:
        boards, rolls = boards_and_rolls(situations)
        return as_answer(boards, self.agent(boards, rolls))

    def doubles(self, situations: Sequence[Situation]) -> list[bool]:
        return [False] * len(situations)

    def takes(self, situations: Sequence[Situation]) -> list[bool]:
        return [True] * len(situations)


@dataclass(frozen=True)
class _Table:
    players: tuple[Agent | CubePlayer, Agent | CubePlayer]
    rules: Rules
    judge: BotAgent | None
    seed: int
    keep: bool


@dataclass(frozen=True)
class _Batch:
    """Player 0's results: for money in points, and in a match ±1/2, the lead over an even chance."""

    won: Pairs
    luck: Pairs
    levels: Pairs  # of the last game
    games: int
    matches: list[Match]  # if kept

    @property
    def lead(self) -> Pairs:
        return self.won - self.luck


@dataclass
class _Contest:
    """A match, or one money game. Its mirror has the same dice, each thrown by the other player."""

    match: Match
    pair: int
    mirrored: bool
    turn: int = 0
    luck: float = 0.0

    @property
    def over(self) -> bool:
        return self.match.is_over if self.match.rules.length else self.match.score != (0, 0)

    @property
    def stream(self) -> int:
        """Each game has dice of its own, so that the two matches of a pair fall back into step."""
        return self.pair * max(1, 2 * self.match.rules.length) + len(self.match.games) - (self.match.phase != "opening")


def duel_with_cube(
    a: Agent | CubePlayer,
    b: Agent | CubePlayer,
    games: int,
    seed: int = 0,
    judge: BotAgent | None = None,
    *,
    reroll_opening: bool = False,
    until_clear: bool = False,
    workers: int | None = 1,
    keep: bool = False,
    progress: Progress | None = None,
) -> DuelResult:
    """Like `duel`, but for money with the cube, without the Jacoby rule or beavers."""
    table = _Table((a, b), Rules(reroll_opening=reroll_opening), judge, seed, keep)
    batches, verdict = play_pairs(table, _play, games, pairs_per_batch((a, b), 64), workers, until_clear, progress)
    won, luck, levels = _joined(batches)
    adjusted = None if judge is None else Adjusted(Estimate.of_mean(won - luck))
    record = _as_session(table.rules, batches) if keep else None
    return DuelResult(won.size, Score.of(levels, won), adjusted, verdict, record)


def play_matches(
    a: Agent | CubePlayer,
    b: Agent | CubePlayer,
    matches: int,
    length: int,
    seed: int = 0,
    judge: BotAgent | None = None,
    *,
    cube: bool = True,
    reroll_opening: bool = False,
    until_clear: bool = False,
    workers: int | None = 1,
    keep: bool = False,
    progress: Progress | None = None,
) -> MatchesResult:
    """Like `duel`, but matches to `length` points, with the Crawford rule."""
    if length < 1:
        raise InputError(f"a match is at least 1 point long, not {length}")
    table = _Table((a, b), Rules(length, cube, reroll_opening=reroll_opening), judge, seed, keep)
    size = pairs_per_batch((a, b), 128 // (length + 1))
    batches, verdict = play_pairs(table, _play, matches, size, workers, until_clear, progress)
    won, luck, _ = _joined(batches)
    adjusted = None if judge is None else Estimate.of_mean(0.5 + won - luck)
    games, records = sum(batch.games for batch in batches), [match for batch in batches for match in batch.matches]
    return MatchesResult(length, won.size, games, Estimate.of_rate(won > 0), adjusted, verdict, records)


def _play(table: _Table, pairs: range) -> _Batch:
    reseed(table.players, table.seed, pairs)
    players = [player if isinstance(player, CubePlayer) else _Cubeless(player) for player in table.players]
    dice = DiceStreams(table.seed)
    contests = running = [_Contest(Match(table.rules), pair, mirrored) for pair in pairs for mirrored in (False, True)]
    while running:
        for contest in _waiting(running, "opening"):
            first, second = dice.opening(contest.stream)[0]
            contest.match.start_game(int((second > first) != contest.mirrored))
            contest.turn = 0
        may_double = [contest for contest in _waiting(running, "roll") if contest.match.situation.may_double]
        for match, doubles in _answers(players, "doubles", may_double):
            if doubles:
                match.double()
        for match, takes in _answers(players, "takes", _waiting(running, "doubled")):
            if takes:
                match.take()
            else:
                match.drop()
        if to_roll := _waiting(running, "roll"):
            _roll(table, dice, to_roll)
        for match, after in _answers(players, "plays", _waiting(running, "move")):
            match.play(after)
        running = [contest for contest in running if not contest.over]
    return _summed_up(table, contests)


def _waiting(contests: list[_Contest], phase: str) -> list[_Contest]:
    return [contest for contest in contests if contest.match.phase == phase]


def _answers(players: list[CubePlayer], question: str, contests: list[_Contest]) -> Iterator[tuple[Match, np.ndarray]]:
    seated = [[contest.match for contest in contests if contest.match.to_act == seat] for seat in (0, 1)]
    for player, matches in zip(players, seated, strict=True):
        if matches:
            answers = getattr(player, question)([match.situation for match in matches])
            if len(answers) != len(matches):
                raise InputError(f"{question} gave {len(answers)} answers to {len(matches)} situations")
            yield from zip(matches, answers, strict=True)


def _roll(table: _Table, dice: DiceStreams, contests: list[_Contest]) -> None:
    streams, turns = [contest.stream for contest in contests], np.array([contest.turn for contest in contests])
    opening = (turns == 0) & (not table.rules.reroll_opening)
    rolls = np.where(opening[:, None], dice.opening(streams), dice.throw(streams, turns))
    if table.judge is not None:
        bot, situations = table.judge.bot, [contest.match.situation for contest in contests]
        values = [
            bot.match_chance(situation, equities) if situation.length else situation.cube * equities
            for situation, equities in zip(situations, bot.roll_equities(situations), strict=True)
        ]
        for contest, luck in zip(contests, above_average(np.array(values), rolls, opening).tolist(), strict=True):
            contest.luck += -luck if contest.match.to_act else luck
    for contest, roll in zip(contests, rolls.tolist(), strict=True):
        contest.match.roll(roll)
        contest.turn += 1


def _summed_up(table: _Table, contests: list[_Contest]) -> _Batch:
    rows = []
    for contest in contests:
        last = contest.match.games[-1].result
        assert last is not None
        sign = -1 if last.winner else 1
        rows.append((sign * (0.5 if table.rules.length else last.points), contest.luck, sign * last.level))
    won, luck, levels = np.array(rows).T.reshape(3, -1, 2)
    matches = [contest.match for contest in contests]
    return _Batch(won, luck, levels, sum(len(match.games) for match in matches), matches if table.keep else [])


def _joined(batches: list[_Batch]) -> tuple[Pairs, Pairs, Pairs]:
    won, luck, levels = np.concatenate([(batch.won, batch.luck, batch.levels) for batch in batches], axis=1)
    return won, luck, levels


def _as_session(rules: Rules, batches: list[_Batch]) -> Match:
    session = Match(rules)
    for game in (match.games[0] for batch in batches for match in batch.matches):
        session.start_game(game.start.on_roll)
        for action in game.actions:
            session.apply(action)
    return session
