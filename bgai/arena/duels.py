"""Money games and matches between two players, with every dice sequence played from both seats."""

from collections.abc import Callable
from functools import partial

from numpy.typing import NDArray

from bgai.arena.agents import Agent, CubePlayer, Judge, Progress
from bgai.arena.bot_agent import BotAgent
from bgai.arena.contests import MAX_CUBE, Contest, as_session, cubeful_values, cubeless_values
from bgai.arena.games import checked_starts
from bgai.arena.results import Adjusted, DuelResult, MatchesResult, RawResult
from bgai.arena.schedule import pairs_per_batch, play_pairs
from bgai.engine.effort import MAX_JUDGE_PLIES
from bgai.errors import InputError
from bgai.estimates import Estimate
from bgai.game import Rules
from bgai.game.situation import CUBE_VALUES
from bgai.rules import Boards


def duel(
    a: Agent,
    b: Agent,
    games: int,
    seed: int = 0,
    judge: Judge | None = None,
    *,
    judge_plies: int = 0,
    reroll_opening: bool = False,
    starts: Boards | None = None,
    until_clear: bool = False,
    workers: int | None = 1,
    keep: bool = False,
    progress: Progress | None = None,
) -> DuelResult:
    """Play `games` cubeless games, rounded up to an even number, and give the result from the side of `a`.

    A `judge` prices the luck of every roll at `judge_plies`, for the adjusted result. Pairs take turns at any `starts`.
    With `until_clear`, play stops as soon as one agent is clearly the stronger. `workers=None` uses all cores if the
    duel is long enough to gain by it. `keep` keeps the games, and `progress` is told how many have just finished.
    """
    rules, values = Rules(cube=False, reroll_opening=reroll_opening), _priced_by(cubeless_values, judge, judge_plies)
    contest = Contest((a, b), rules, values, seed, _checked(starts), keep, plain=True)
    size = pairs_per_batch((a, b), 256 if judge is None else 64, judge_plies)
    return _for_money(contest, games, size, workers, until_clear, progress)


def duel_with_cube(
    a: Agent | CubePlayer,
    b: Agent | CubePlayer,
    games: int,
    seed: int = 0,
    judge: BotAgent | None = None,
    *,
    max_cube: int = MAX_CUBE,
    judge_plies: int = 0,
    reroll_opening: bool = False,
    starts: Boards | None = None,
    until_clear: bool = False,
    workers: int | None = 1,
    keep: bool = False,
    progress: Progress | None = None,
) -> DuelResult:
    """Like `duel`, but for money with a cube that stops at `max_cube`, without the Jacoby rule or beavers."""
    if max_cube not in CUBE_VALUES:
        raise InputError(f"max_cube must be a value of the cube, such as 16 or 64, not {max_cube!r}")
    values = _priced_by(cubeful_values, judge and judge.bot, judge_plies)
    rules = Rules(reroll_opening=reroll_opening)
    contest = Contest((a, b), rules, values, seed, _checked(starts), keep, max_cube=max_cube)
    return _for_money(contest, games, pairs_per_batch((a, b), 64, judge_plies), workers, until_clear, progress)


def play_matches(
    a: Agent | CubePlayer,
    b: Agent | CubePlayer,
    matches: int,
    length: int,
    seed: int = 0,
    judge: BotAgent | None = None,
    *,
    cube: bool = True,
    judge_plies: int = 0,
    reroll_opening: bool = False,
    until_clear: bool = False,
    workers: int | None = 1,
    keep: bool = False,
    progress: Progress | None = None,
) -> MatchesResult:
    """Like `duel`, but matches to `length` points, with the Crawford rule."""
    if length < 1:
        raise InputError(f"a match is at least 1 point long, not {length}")
    values = _priced_by(cubeful_values, judge and judge.bot, judge_plies)
    contest = Contest((a, b), Rules(length, cube, reroll_opening=reroll_opening), values, seed, None, keep)
    size = pairs_per_batch((a, b), 128 // (length + 1), judge_plies)
    played, verdict = play_pairs(contest, matches, size, workers, until_clear, progress)
    won, adjusted = played.won, None if judge is None else Estimate.of_skewed(0.5 + played.lead)
    return MatchesResult(
        length, won.size, int(played.games.sum()), Estimate.of_rate(won > 0), adjusted, verdict, played.matches
    )


def _priced_by(values: Callable[..., NDArray], judge: Judge | None, plies: int) -> partial | None:
    if plies not in range(MAX_JUDGE_PLIES + 1):
        raise InputError(f"judge_plies must be from 0 to {MAX_JUDGE_PLIES}, not {plies!r}")
    if plies and not judge:
        raise InputError("judge_plies needs a judge")
    return partial(values, judge, plies=int(plies)) if judge else None


def _checked(starts: Boards | None) -> Boards | None:
    return None if starts is None else checked_starts(starts)


def _for_money(
    contest: Contest, games: int, size: int, workers: int | None, until_clear: bool, progress: Progress | None
) -> DuelResult:
    played, verdict = play_pairs(contest, games, size, workers, until_clear, progress)
    adjusted = None
    if contest.roll_values:
        win_rate = Estimate.of_skewed((played.won > 0) - played.winning_luck) if contest.plain else None
        adjusted = Adjusted(Estimate.of_skewed(played.lead), win_rate)
    record = as_session(contest.rules, played.matches) if contest.keep else None
    return DuelResult(played.won.size, RawResult.of(played.levels, played.won), adjusted, verdict, record)
