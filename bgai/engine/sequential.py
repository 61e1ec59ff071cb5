"""A running mean, and a test of its sign that stays sound however often one looks."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

__all__ = ["MIN_SAMPLES", "Tally"]

MIN_SAMPLES = 100  # before this many, the estimated variance is not trusted


@dataclass
class Tally:
    """The mean and spread of independent samples, in constant memory."""

    count: int = 0
    mean: float = 0.0
    _squares: float = 0.0  # of the deviations from the mean

    def add(self, samples: ArrayLike) -> None:
        values = np.asarray(samples, np.float64).ravel()
        if not len(values):
            return
        total = self.count + len(values)
        shift = float(values.mean()) - self.mean
        self._squares += float(values.var()) * len(values) + shift**2 * self.count * len(values) / total
        self.mean += shift * len(values) / total
        self.count = total

    @property
    def variance(self) -> float:
        """Of one sample; infinite until there are two."""
        return self._squares / (self.count - 1) if self.count > 1 else math.inf

    @property
    def standard_error(self) -> float:
        return math.sqrt(self.variance / max(self.count, 1))

    def radius(self, risk: float = 0.05, tuned_for: int = 1000) -> float:
        """Half the width of an interval that holds the true mean at every count at once, but with chance `risk`.

        This is Robbins's normal-mixture confidence sequence with the variance estimated, so it is exact only in the
        limit, like a standard error. It is tightest, about 3 standard errors, near `tuned_for` samples; fix that
        number before seeing any.
        """
        if self.count < MIN_SAMPLES:
            return math.inf
        surprise = -2 * math.log(risk)
        weight = self.count * (surprise + math.log1p(surprise)) / tuned_for
        return self.standard_error * math.sqrt((1 + 1 / weight) * (math.log1p(weight) + surprise))

    def clear_sign(self, risk: float = 0.05, tuned_for: int = 1000) -> int:
        """1 or -1 once the true mean is clearly above or below zero, else 0. It may be asked after every sample."""
        if abs(self.mean) <= self.radius(risk, tuned_for):
            return 0
        return 1 if self.mean > 0 else -1
