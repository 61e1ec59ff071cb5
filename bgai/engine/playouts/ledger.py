"""The running totals of a rollout."""

from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np

from bgai.engine.playouts.games import COLUMNS, Results
from bgai.engine.search.judgements import Chances
from bgai.estimates import Tally
from bgai.game import Play

ROUNDING = 1e-6


class Average(NamedTuple):
    mean: float
    error: float  # one standard error; infinite after a single game


@dataclass(frozen=True)
class Line:
    """One way to go on. Equities are the decider's, per unit of the cube as it lies, and EMG in a match."""

    play: Play | None
    games: int
    equity: Average  # with the luck taken out
    plain: Average  # with the luck left in
    loss: Average  # against the first line, over the games that both played
    outcomes: Chances


class Ledger:
    """Totals for each start, and for each pair of them on the same dice."""

    def __init__(self, starts: int) -> None:
        self.played, self.running = 0, list(range(starts))
        self.equity, self.plain = [Tally() for _ in range(starts)], [Tally() for _ in range(starts)]
        self.lead = {pair: Tally() for pair in permutations(range(starts), 2)}
        self.sums = np.zeros((starts, COLUMNS))

    def add(self, results: Results) -> None:
        # A worker that was ahead may have played a start that has since been dropped.
        plain = dict(zip(results.starts, results.plain, strict=True))
        adjusted = dict(zip(results.starts, results.plain - results.luck, strict=True))
        self.played += results.plain.shape[1]
        for start in self.running:
            self.equity[start].add(adjusted[start][:, 0])
            self.plain[start].add(plain[start][:, 0])
            self.sums[start] += adjusted[start].sum(axis=0)
        for first, second in permutations(self.running, 2):
            self.lead[first, second].add(adjusted[first][:, 0] - adjusted[second][:, 0])

    def leader(self) -> int:
        """Of the starts still running, over the games that they share. Among equals, the first."""
        best = self.running[0]
        for start in self.running[1:]:
            if self.lead[start, best].mean > ROUNDING:
                best = start
        return best

    def line(self, start: int, first: int, play: Play | None = None) -> Line:
        games = self.equity[start].count
        loss = Average(0.0, 0.0) if start == first else _average(self.lead[first, start])
        outcomes = Chances(*np.clip(self.sums[start, 1:] / games, 0, 1).tolist())
        return Line(play, games, _average(self.equity[start]), _average(self.plain[start]), loss, outcomes)

    def ranking(self, plays: list[Play], best: int) -> list[Line]:
        lines = [self.line(start, best, play) for start, play in enumerate(plays)]
        return [lines.pop(best), *sorted(lines, key=lambda line: line.loss.mean)]

    def cube_questions(self, beavers: bool) -> list[tuple[Tally, float]]:
        """The comparisons on which a cube decision turns, where start 0 is no double and start 1 double/take."""
        no_double, taken = self.equity
        offer = (self.lead[1, 0], 0.0) if taken.mean < 1 - ROUNDING else (no_double, 1.0)
        return [offer, (taken, 1.0), *([(taken, 0.0)] if beavers else [])]


def _average(tally: Tally) -> Average:
    return Average(tally.mean, tally.standard_error)
