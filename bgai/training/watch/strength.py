"""Measuring the net while it trains, with the duels dealt out among the workers. Nothing here reaches the learner."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bgai.arena import GreedyAgent, NetAgent, RandomAgent, duel
from bgai.arena.agents import Agent
from bgai.arena.decisions import Rating, losses_of, rating_of_losses, shipped_decisions
from bgai.arena.results import DuelResult
from bgai.estimates import as_json
from bgai.net import BaseNet, load_net
from bgai.training.run.folder import RunProgress
from bgai.training.run.team import Team
from bgai.training.settings import Settings
from bgai.training.watch.ladder import baseline_games
from bgai.training.watch.showcase import opening_plays, openings_table

BASELINES: dict[str, Callable[[], Agent]] = {"random": RandomAgent, "greedy": GreedyAgent}
_PLAYED_BY = {"earlier": 0, "greedy": 1, "random": 2, "shipped": 3}  # ranks; the leader also rates the net
_COSTLY_SECONDS = 0.02  # a game of each costly duel, roughly
_LEAST_COSTLY, _MOST_COSTLY = 12, 2000
_FIRST_EARLIER = 10_000  # games: before that, the other curves show the gain more cheaply
_LAST_SHARE = 0.007  # of the run's time, for its last costly duels


@dataclass(frozen=True)
class Measurement:
    rating: Rating
    lost: NDArray[np.float64]  # on each of the shipped net's decisions
    openings_shared: int
    openings: str
    duels: dict[str, DuelResult]

    def record(self, games: int, before: dict[str, Any]) -> dict[str, Any]:
        """For checkpoints and the summary. A duel that was not played this time keeps its figures from `before`."""
        opponents = before.get("opponents", {}) | {name: _figures(result) for name, result in self.duels.items()}
        return {
            "games": games,
            "pr": as_json(self.rating.estimate),
            "decisions": self.rating.decisions,
            "points_per_game": opponents.get("shipped", {}).get("points_per_game"),
            "against": "shipped",
            "openings_shared": self.openings_shared,
            "opponents": opponents,
        }


def _figures(result: DuelResult) -> dict[str, Any]:
    points = (result.adjusted or result.raw).points_per_game
    estimates = {"win_rate": result.raw.win_rate, "gammon_rate": result.raw.gammon_rate, "points_per_game": points}
    return {"games": result.games} | {name: as_json(estimate) for name, estimate in estimates.items()}


class Strength:
    def __init__(self, settings: Settings, progress: RunProgress, team: Team) -> None:
        self._settings, self._progress, self._team = settings, progress, team

    @cached_property
    def _shipped(self) -> NetAgent:
        return NetAgent(load_net())

    def prepare(self) -> None:
        """Load the nets and kernels, and make the decisions, before the clock starts."""
        self._shipped_openings = opening_plays(self._shipped)
        duel(RandomAgent(), GreedyAgent(), 2)
        if self._team.rank == 0:
            shipped_decisions()

    def _costly_games(self, *, last: bool) -> int:
        """They get what the other measurements have left of `eval_share`."""
        progress = self._progress
        seconds = self._settings.eval_share * progress.seconds - sum(progress.measuring_seconds.values())
        seconds = max(seconds, _LAST_SHARE * progress.seconds * last)
        seconds *= progress.cpu_seconds / self._team.size / (progress.seconds or 1)  # less, on a busy machine
        least = min(_LEAST_COSTLY, self._settings.eval_games or _LEAST_COSTLY)
        return self._team.from_leader(int(np.clip(seconds / _COSTLY_SECONDS, least, _MOST_COSTLY)))

    def _seed(self, *more: int) -> int:
        return int(np.random.SeedSequence([self._settings.seed, *more]).generate_state(1)[0])

    def _against_baseline(self, agent: Agent, name: str, step: int, *, last: bool) -> DuelResult:
        """With the same dice at every step, so that less of the change from one point to the next is luck."""
        games = self._settings.eval_games or baseline_games(name, step, last=last)
        return duel(agent, BASELINES[name](), games, self._seed())

    def measure(
        self, net: BaseNet, step: int, earlier: Callable[[], BaseNet | None], *, costly: bool, last: bool
    ) -> Measurement | None:
        """Every worker must call this, and the leader gets the answer."""
        agent, team = NetAgent(net), self._team
        seed = self._seed(step)
        own = {name for name, rank in _PLAYED_BY.items() if rank % team.size == team.rank}
        games = self._costly_games(last=last) if costly else 0
        duels = {name: self._against_baseline(agent, name, step, last=last) for name in BASELINES if name in own}
        if costly and "shipped" in own:
            duels["shipped"] = duel(agent, self._shipped, games, seed, judge=self._shipped)
        if costly and "earlier" in own and (last or step >= _FIRST_EARLIER) and (rival := earlier()):
            duels["earlier"] = duel(agent, NetAgent(rival), games, seed, judge=agent)
        if team.rank:
            team.to_leader(duels)
            return None
        lost = losses_of(agent, shipped_decisions())
        shared, table = openings_table(opening_plays(agent), self._shipped_openings)
        duels = {name: result for part in team.to_leader(duels) for name, result in part.items()}
        return Measurement(rating_of_losses(shipped_decisions(), lost), lost, shared, table, duels)
