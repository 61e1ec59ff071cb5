"""PR over many games, with an honest interval, and its course over time."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate

import numpy as np

from bgai.estimates import Estimate, as_json
from bgai.records.review.shapes import Decision, Period, PlainEstimate, Trend
from bgai.records.review.totals import PR_SCALE, error_weight

_MOST_PERIODS = 12
_FEWEST_FOR_A_TREND = 100  # decisions in each half
_PERIODS: tuple[Callable[[str], str], ...] = (
    lambda day: day,
    lambda day: day[:7],
    lambda day: f"{day[:4]} Q{(int(day[5:7]) + 2) // 3}",
    lambda day: day[:4],
)


class Rate:
    """The sums behind a PR. They take the same room for any number of games."""

    def __init__(self, parts: Iterable["Rate"] = ()) -> None:
        self.matches = 0
        self._sums = np.zeros(7)
        for part in parts:
            self.matches += part.matches
            self._sums += part._sums

    def add_game(self, decisions: Sequence[Decision], length: int) -> None:
        errors = [error_weight(length) * decision["error"] for decision in decisions]
        count, lost = sum(decision["counted"] for decision in decisions), sum(errors)
        self._sums += (count > 0, count, lost, sum(error**2 for error in errors), count**2, count * lost, lost**2)

    @property
    def decisions(self) -> int:
        return int(self._sums[1])

    @property
    def pr(self) -> PlainEstimate | None:
        return as_json(self.estimate()) if self.decisions else None

    def estimate(self) -> Estimate:
        """Errors come in runs, so the spread is that between games, unless the one between decisions is wider."""
        games, count, lost, squares, counts_squared, products, lost_squared = self._sums.tolist()
        mean = lost / count
        by_decision = (squares - count * mean**2) * count / max(count - 1, 1)
        by_game = (lost_squared - 2 * mean * products + mean**2 * counts_squared) * games / max(games - 1, 1)
        error = math.sqrt(max(by_decision, by_game, 0))
        return Estimate.around_positive(PR_SCALE * mean, PR_SCALE * error / count)


def trend_of(by_date: Mapping[str | None, Rate]) -> Trend:
    """From the rate of each day, written YYYY-MM-DD, and that of the matches without a date."""
    days = sorted(day for day in by_date if day)
    label = next((label for label in _PERIODS if len(set(map(label, days))) <= _MOST_PERIODS), _PERIODS[-1])
    groups = defaultdict(list)
    for day in days:
        groups[label(day)].append(by_date[day])
    rates = {name: Rate(parts) for name, parts in groups.items()}
    periods = [
        Period(label=name, matches=rate.matches, decisions=rate.decisions, pr=rate.pr) for name, rate in rates.items()
    ]
    change, text = _change(days, [by_date[day] for day in days])
    return Trend(periods=periods, undated=by_date[None].matches if None in by_date else 0, change=change, text=text)


def _change(days: list[str], rates: list[Rate]) -> tuple[PlainEstimate | None, str]:
    so_far = list(accumulate(rate.decisions for rate in rates))
    split = min(range(1, len(days)), key=lambda index: abs(2 * so_far[index - 1] - so_far[-1]), default=0)
    earlier, later = Rate(rates[:split]), Rate(rates[split:])
    if min(earlier.decisions, later.decisions) < _FEWEST_FOR_A_TREND:
        return None, "There are too few dated matches to show a trend."
    before, after = earlier.estimate(), later.estimate()
    change = after.minus(before)
    verdict = "a real improvement" if change.high < 0 else "a real decline" if change.low > 0 else "within chance"
    text = f"PR was {before.mean:.1f} before {days[split]} and {after.mean:.1f} from then on: {verdict}."
    return as_json(change), text
