"""Deals a duel's pairs out in batches, to other processes if that pays, and stops when the result is clear."""

import pickle
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from functools import partial

from bgai.arena.agents import Progress
from bgai.arena.contests import Contest, Scorecard, play
from bgai.arena.results import Verdict
from bgai.engine.effort import Effort
from bgai.errors import InputError
from bgai.estimates import Estimate, Tally
from bgai.parallel.workers import Workers

_MAX_CONTESTS = 10_000_000
_WORTH_WORKERS = 5.0  # seconds of work left; a worker needs about two to start
_TUNED_FOR = 2000  # pairs at which the sequential test is most sensitive
_ALIKE_AFTER = 500  # pairs that all cancel exactly: the players are one and the same, and no test would ever stop


def play_pairs(
    contest: Contest, games: int, batch_pairs: int, workers: int | None, until_clear: bool, progress: Progress | None
) -> tuple[Scorecard, Verdict | None]:
    """Play `games` contests, rounded up to whole pairs."""
    if not 1 <= games <= _MAX_CONTESTS:
        raise InputError(f"the number of games must be from 1 to {_MAX_CONTESTS:,}, not {games}")
    pairs = range((games + 1) // 2)
    tasks = [pairs[first : first + batch_pairs] for first in pairs[::batch_pairs]]
    batches, tally = [], Tally()
    with closing(_spread(contest, tasks, workers)) as answers:
        for batch in answers:
            batches.append(batch)
            tally.add(batch.lead.mean(axis=1))
            if progress:
                progress(batch.lead.size)
            alike = tally.count >= _ALIKE_AFTER and tally.mean == tally.variance == 0
            if until_clear and (alike or _is_clear(tally, batches)):
                break
    return Scorecard.joined(batches), _verdict(tally, batches) if until_clear else None


def _is_clear(tally: Tally, batches: list[Scorecard]) -> bool:
    """The tally is asked first, since a verdict reads all the games again."""
    return tally.clear_sign(tuned_for=_TUNED_FOR) != 0 and _verdict(tally, batches).stronger is not None


def _verdict(tally: Tally, batches: list[Scorecard]) -> Verdict:
    radius = tally.radius(tuned_for=_TUNED_FOR)
    even = Estimate(tally.mean, tally.standard_error, tally.mean - radius, tally.mean + radius)
    lead = even.stretched(Scorecard.joined(batches).lead)
    return Verdict(0 if lead.low > 0 else 1 if lead.high < 0 else None, lead.low, lead.high)


def pairs_per_batch(players: Iterable[object], at_no_depth: int, judge_plies: int = 0) -> int:
    """Few enough that a batch takes seconds, however deep the players and the judge search."""
    efforts = [getattr(player, "effort", None) or Effort(getattr(player, "plies", 0)) for player in players]
    return min(effort.batch(at_no_depth) for effort in [*efforts, Effort(int(judge_plies))])


def _spread(contest: Contest, tasks: list[range], workers: int | None) -> Generator[Scorecard, None, None]:
    if workers is None:
        # The first batch times the work, and leaves compiled kernels and bearoff tables cached for the workers.
        started = time.monotonic()
        yield play(contest, tasks.pop(0))
        if (time.monotonic() - started) * len(tasks) < _WORTH_WORKERS:
            workers = 1
    setup: Callable[[], Contest] = lambda: contest  # noqa: E731
    if workers != 1:
        try:
            setup = partial(pickle.loads, pickle.dumps(contest))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(f"with more than one worker, the players must be picklable: {error}") from None
    with Workers(setup, workers) as pool:
        yield from pool.map(play, tasks)
