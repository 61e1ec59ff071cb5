"""When a rollout has played enough. A full one wants proof, and an effort only that more games would gain little."""

from statistics import NormalDist

from bgai.engine.rollout.ledger import ROUNDING, Ledger
from bgai.estimates import MIN_SAMPLES, Tally

_RISK = 0.05  # of an early stop on the wrong verdict
_TUNED_FOR = 400  # the number of games at which the sequential test is keenest
_REGRET = 5e-5  # the equity that one can expect to lose by leaving a comparison as it stands
_SHOWN_SHARE = 6  # equities that are to be read, and not just compared, get at least this part of the games
_NORMAL = NormalDist()


def stop_if_clear(ledger: Ledger, beavers: bool) -> bool:
    """Drop the plays that the sequential test shows to be beaten, and say whether the decision is clear."""
    if ledger.plays:
        ledger.running = _unbeaten(ledger)
    return is_clear(ledger, beavers)


def is_clear(ledger: Ledger, beavers: bool) -> bool:
    if len(ledger.starts) == 1:
        return False
    if ledger.plays:
        return len(_unbeaten(ledger)) == 1
    no_double, taken = ledger.equity
    if beavers and no_double.mean < taken.mean < 0:  # no test covers a double that is worth a beaver
        return False
    return all(_differs(tally, value, tests=4) for tally, value in _cube_questions(ledger, beavers))


def stop_if_settled(ledger: Ledger, beavers: bool, games: int, shown: bool) -> bool:
    """The looser rule of an effort of so many `games`, which also ends ties early, and proves nothing."""
    if ledger.played < MIN_SAMPLES:
        return False
    if all(tally.standard_error < _REGRET for tally in ledger.equity):
        return True
    may_stop = not shown or ledger.played >= games // _SHOWN_SHARE
    settled = _drop_losers(ledger, keep_runner_up=not may_stop) if ledger.plays else _cube_is_settled(ledger, beavers)
    budget = games * max(2, len(ledger.starts) / 2)  # shared, or a tie of many plays would take far the longest
    return (settled and may_stop) or sum(tally.count for tally in ledger.equity) >= budget


def _unbeaten(ledger: Ledger) -> list[int]:
    """The truly best play can be dropped only by one of its rivals' tests, so they share the risk."""
    best, rivals = ledger.leader(), len(ledger.starts) - 1
    return [each for each in ledger.running if each == best or not _differs(ledger.lead[best, each], 0, rivals)]


def _drop_losers(ledger: Ledger, keep_runner_up: bool) -> bool:
    """Say whether one play is left."""
    best = ledger.leader()
    others = [each for each in ledger.running if each != best]
    rivals = [each for each in others if _regret(ledger.lead[best, each], 0) > _REGRET]
    if keep_runner_up and not rivals:
        rivals = sorted(others, key=lambda each: ledger.lead[best, each].mean)[:1]
    ledger.running = sorted([best, *rivals])
    return not rivals


def _cube_is_settled(ledger: Ledger, beavers: bool) -> bool:
    return len(ledger.starts) == 1 or all(_regret(*each) < _REGRET for each in _cube_questions(ledger, beavers))


def _cube_questions(ledger: Ledger, beavers: bool) -> list[tuple[Tally, float]]:
    """The comparisons on which a cube decision turns, where start 0 is no double and start 1 double/take."""
    no_double, taken = ledger.equity
    offer = (ledger.lead[1, 0], 0.0) if taken.mean < 1 - ROUNDING else (no_double, 1.0)
    return [offer, (taken, 1.0), *([(taken, 0.0)] if beavers else [])]


def _differs(tally: Tally, value: float, tests: int) -> bool:
    """Whether the true mean is clearly not `value`, with the risk shared between so many tests."""
    return abs(tally.mean - value) > tally.radius(_RISK / tests, _TUNED_FOR) + ROUNDING


def _regret(tally: Tally, value: float) -> float:
    """The mean cost of trusting the side of `value` on which the tally now lies."""
    gap, error = abs(tally.mean - value), tally.standard_error
    return error * _NORMAL.pdf(gap / error) - gap * _NORMAL.cdf(-gap / error) if error else 0.0
