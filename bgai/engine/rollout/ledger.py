"""The running totals of a rollout, and what they say of each play or cube action."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from bgai.engine.rollout.games import COLUMNS, GameResults, StartingPoint
from bgai.engine.search.judgements import Chances, CubeDecision, RankedPlay
from bgai.estimates import Estimate, Tally
from bgai.game import Play, Situation

ROUNDING = 1e-6


@dataclass(frozen=True)
class RolloutLine:
    """The figures of one start. Equities are the decider's, per unit of the cube as it lies, and EMG in a match."""

    play: Play | None
    games: int
    equity: Estimate  # with the luck taken out
    plain: Estimate  # with the luck left in
    loss: Estimate  # against the first line, over the games that both played
    outcomes: Chances


class Ledger:
    """Totals for each start, and for each pair of them on the same dice.

    The starts are the `plays`; or with none, the position as it is and, if `doubling`, after a double and a take.
    """

    def __init__(self, situation: Situation, plays: Sequence[Play], doubling: bool) -> None:
        self.plays = plays
        self.starts = [StartingPoint(play.after.board) for play in plays] or [
            StartingPoint(situation.position.board, taken) for taken in ([False, True] if doubling else [False])
        ]
        self.played = 0
        self.running = list(range(len(self.starts)))
        self.equity = [Tally() for _ in self.starts]
        self.plain = [Tally() for _ in self.starts]
        self.lead = {pair: Tally() for pair in permutations(self.running, 2)}
        self.sums = np.zeros((len(self.starts), COLUMNS))

    def add(self, results: GameResults) -> None:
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

    def lines(self) -> list[RolloutLine]:
        """The plays, best first, or else the starts in their order."""
        first = self.leader() if self.plays else 0
        lines = [self._line(start, first) for start in range(len(self.starts))]
        return [lines.pop(first), *sorted(lines, key=lambda line: line.loss.mean)]

    def ranked_plays(self, plies: int) -> list[RankedPlay]:
        ranked = []
        for place, line in enumerate(self.lines()):
            assert line.play is not None
            loss, error = max(line.loss.mean, 0.0), line.loss.error if place else line.equity.error
            ranked.append(RankedPlay(line.play, line.outcomes, line.equity.mean, loss, plies, line.games, error))
        return ranked

    def cube_decision(self, now: Situation, plies: int) -> CubeDecision:
        kept, *doubled = self.lines()
        return CubeDecision(
            no_double=kept.equity.mean,
            double_take=self.equity[-1].mean,
            double_pass=1.0,
            outcomes=kept.outcomes,
            available=bool(doubled),
            redouble=now.owns_cube,
            beavers=now.beavers and bool(doubled),
            plies=plies,
            games=kept.games,
            error=doubled[0].loss.error if doubled else kept.equity.error,
        )

    def _line(self, start: int, first: int) -> RolloutLine:
        play, equity = self.plays[start] if self.plays else None, self.equity[start]
        loss = Estimate.around(0.0, 0.0) if start == first else self.lead[first, start].estimate
        outcomes = Chances(*np.clip(self.sums[start, 1:] / equity.count, 0, 1).tolist())
        return RolloutLine(play, equity.count, equity.estimate, self.plain[start].estimate, loss, outcomes)
