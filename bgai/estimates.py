"""Statistics: means with their confidence intervals, and a sequential test that stays sound however often one looks."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

MIN_SAMPLES = 100  # before this many, the sequential test does not trust the estimated variance
_Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations


@dataclass(frozen=True)
class Estimate:
    """A mean with its standard error and 95% interval. One sample alone gives an infinite error."""

    mean: float
    error: float
    low: float
    high: float

    @classmethod
    def around(cls, mean: float, error: float, freedom: float = math.inf) -> "Estimate":
        """Student's interval for so many degrees of freedom, or by default the normal one."""
        radius = _student(freedom) * error
        return cls(mean, error, mean - radius, mean + radius)

    @classmethod
    def around_positive(cls, mean: float, error: float) -> "Estimate":
        """For a mean that a few large samples make most of: a log-normal interval, reaching further up than down."""
        reach = math.exp(_Z * error / mean) if mean else 1.0
        return cls(mean, error, mean / reach, mean * reach)

    @classmethod
    def of_mean(cls, samples: ArrayLike) -> "Estimate":
        """Each row is one sample: a run, or the mean of the two games that share a dice sequence."""
        return Tally.of(_row_means(samples)).estimate

    @classmethod
    def of_skewed(cls, samples: ArrayLike) -> "Estimate":
        """`of_mean` for the results of games, which may have one long tail."""
        return cls.of_mean(samples).stretched(samples)

    @classmethod
    def of_rate(cls, samples: ArrayLike) -> "Estimate":
        """Wilson's interval, which holds at 0% and 100%, for as many independent trials as the rows are worth."""
        plain = cls.of_mean(samples)
        rate, error = plain.mean, plain.error
        worth = rate * (1 - rate) / error**2 if 0 < error < math.inf else np.shape(samples)[0]
        spread = _Z**2 / worth
        centre = (rate + spread / 2) / (1 + spread)
        radius = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
        return cls(rate, error, min(max(centre - radius, 0.0), rate), max(min(centre + radius, 1.0), rate))

    def stretched(self, samples: ArrayLike) -> "Estimate":
        """With an interval that allows for a few of its samples making most of the variance.

        The variance then has fewer degrees of freedom (Satterthwaite's, from the kurtosis). And samples that hold too
        little of a long tail are off in their mean and too small in their error at once, so the interval reaches
        further that way. Johnson's term for this is doubled, because such samples understate their skewness too.
        """
        radius = self.high - self.mean
        if not 0 < radius < math.inf:
            return self
        deviations = _row_means(samples) - self.mean
        shares, count = deviations / np.linalg.norm(deviations), len(deviations)
        freedom = 2 / max(float(np.sum(shares**4)) - 1 / count, 2 / (count - 1))
        lean = float(np.sum(shares**3)) * (2 * (radius / self.error) ** 2 + 1) / 3 * self.error
        radius *= _student(round(freedom)) / _student(count - 1)
        return Estimate(self.mean, self.error, self.mean - radius + min(lean, 0), self.mean + radius + max(lean, 0))

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference from an independent estimate."""
        return Estimate.around(self.mean - other.mean, math.hypot(self.error, other.error))


@dataclass
class Tally:
    """The mean and spread of independent samples, in constant memory."""

    count: int = 0
    mean: float = 0.0
    _squares: float = 0.0  # of the deviations from the mean

    @classmethod
    def of(cls, samples: ArrayLike) -> "Tally":
        values = np.asarray(samples, np.float64)
        return cls(values.size, float(values.mean()), float(values.var()) * values.size) if values.size else cls()

    def add(self, samples: ArrayLike) -> None:
        more = Tally.of(samples)
        if not more.count:
            return
        total = self.count + more.count
        shift = more.mean - self.mean
        self._squares += more._squares + shift**2 * self.count * more.count / total
        self.mean += shift * more.count / total
        self.count = total

    @property
    def variance(self) -> float:
        """Of one sample; infinite until there are two."""
        return self._squares / (self.count - 1) if self.count > 1 else math.inf

    @property
    def standard_error(self) -> float:
        return math.sqrt(self.variance / max(self.count, 1))

    @property
    def estimate(self) -> Estimate:
        return Estimate.around(self.mean, self.standard_error, self.count - 1)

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


def finite(number: float) -> float | None:
    """For JSON, which has no infinity."""
    return number if math.isfinite(number) else None


def as_json(record: Any) -> dict[str, Any]:
    """An estimate, or a dataclass that holds some, as plain values, with None for the infinities that JSON lacks."""
    return asdict(record, dict_factory=lambda items: {k: None if v in (math.inf, -math.inf) else v for k, v in items})


def _row_means(samples: ArrayLike) -> NDArray[np.float64]:
    rows = np.asarray(samples, np.float64)
    return rows.reshape(len(rows), -1).mean(axis=1)


def _student(freedom: float) -> float:
    """The 97.5% point of Student's t: exact for the first two degrees of freedom, then a series good to 1%."""
    if freedom < 3:
        return {1: 12.706, 2: 4.303}.get(int(freedom), math.inf)
    return _Z + 2.3723 / freedom + 2.8225 / freedom**2 + 2.5558 / freedom**3
