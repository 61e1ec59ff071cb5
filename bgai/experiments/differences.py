"""Differences between groups of seeds, with intervals that hold for all pairs of groups at once."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from bgai.estimates import Estimate


def difference(first: Sequence[float], second: Sequence[float], groups: int) -> Estimate:
    """The first mean less the second, with Games and Howell's 95% interval for a pair among so many `groups`.

    It holds also for a pair that was picked for its results, as the best group is. With two groups it is Welch's.
    His degrees of freedom are too hopeful when a small group meets a larger one, so there the smaller's are used.
    """
    a, b = Estimate.of_mean(first), Estimate.of_mean(second)
    gap = a.mean - b.mean
    error = math.hypot(a.error, b.error)
    freedom = min(len(first), len(second)) - 1
    if len(first) == len(second) and 0 < error < math.inf:
        freedom = int(freedom * error**4 / (a.error**4 + b.error**4) + 1e-9)
    radius = studentised_range(groups, freedom) / math.sqrt(2) * error if freedom else math.inf
    return Estimate(gap, error, gap - radius, gap + radius)


@cache
def studentised_range(count: int, freedom: int) -> float:
    """The 95% point of the range of `count` normal samples, divided by an estimate of their standard deviation."""
    highest, step = np.linspace(-8, 8, 801, retstep=True)
    chances = np.exp(-(highest**2) / 2) * step / math.sqrt(2 * math.pi)
    below = np.cumsum(chances) - chances / 2
    ranges = np.linspace(0, 12, 601)
    within = count * (below - np.interp(highest - ranges[:, None], highest, below)) ** (count - 1) @ chances

    deviations = np.arange(0.0005, 6, 0.001)
    weights = np.exp((freedom - 1) * np.log(deviations) - freedom * (deviations**2 - 1) / 2)  # a chi distribution
    points = np.geomspace(2, 200, 400)
    covered = np.interp(points[:, None] * deviations, ranges, within) @ weights / weights.sum()
    return float(np.interp(0.95, covered, points))
