"""Measuring the net while it trains, within a share of the run's time. Nothing here reaches the learner."""

import time
from pathlib import Path

from bgai.arena import Decisions, GreedyAgent, NetAgent, RandomAgent, duel, judge_decisions, log_duel, rate
from bgai.arena.games import turns_of_play
from bgai.net import Net, load_net
from bgai.net.checkpoint import HISTORY
from bgai.training.events import Events
from bgai.training.run_folder import Progress
from bgai.training.settings import Settings

INTERVAL_CURVES = [
    *(f"vs_{name}/{figure}" for name in ("random", "greedy") for figure in ("win_rate", "gammon_rate")),
    "vs_earlier/adjusted_points_per_game",
]
_SHARES = {"pr": 0.15, "baselines": 0.35, "earlier": 0.5}
_FIRST_GUESS = {"pr": 0.1, "baselines": 0.5, "earlier": 2.0}  # seconds, until each has been timed
_MOST_POINTS = 200  # on a curve: more would only slow a long run
_FIXED_GAMES = 40
_LEAST_GAMES = 8


def _fixed_decisions() -> Decisions:
    """The decisions of some games that the shipped net plays against itself, priced by it."""
    judge = load_net()
    return judge_decisions(judge, *turns_of_play(NetAgent(judge), _FIXED_GAMES))


class Strength:
    def __init__(self, settings: Settings, folder: Path, events: Events) -> None:
        self._settings, self._folder, self._events = settings, folder, events
        self._decisions = _fixed_decisions()
        self._cost = dict(_FIRST_GUESS)
        self._measured_at = dict.fromkeys(_SHARES, -1.0)
        self.latest: dict[str, float] = {}

    def due(self, progress: Progress, used: float) -> list[str]:
        """The measurements that the run has earned the time for."""
        allowed = self._settings.eval_share * progress.seconds
        return [
            name
            for name, share in _SHARES.items()
            if progress.measuring_seconds.get(name, 0) + self._cost[name] <= share * allowed
            and used - self._measured_at[name] >= 1 / _MOST_POINTS
        ]

    def measure(self, name: str, net: Net, progress: Progress, used: float, scale: float = 1) -> None:
        start = time.perf_counter()
        games = max(2, min(_LEAST_GAMES, self._settings.eval_games), round(self._settings.eval_games * scale))
        measurements = {"pr": self._rate, "baselines": self._duel_baselines, "earlier": self._duel_earlier}
        measurements[name](NetAgent(net), games, progress.games)
        self._cost[name], self._measured_at[name] = time.perf_counter() - start, used
        progress.measuring_seconds[name] = progress.measuring_seconds.get(name, 0) + self._cost[name]

    def measure_last(self, net: Net, progress: Progress) -> None:
        """End every curve at the final net. A very short run can afford only short duels."""
        scale = min(1, 0.02 * progress.seconds / sum(self._cost.values()))
        for name in _SHARES:
            self.measure(name, net, progress, 1, scale)

    def _rate(self, agent: NetAgent, games: int, step: int) -> None:
        self.latest["pr"] = rate(agent, self._decisions).pr
        self._events.add_scalar("strength/pr", self.latest["pr"], step)

    def _duel_baselines(self, agent: NetAgent, games: int, step: int) -> None:
        for baseline, opponent in (("random", RandomAgent()), ("greedy", GreedyAgent())):
            result = duel(agent, opponent, games, seed=step)
            self.latest[f"win_rate_vs_{baseline}"] = result.win_rate
            log_duel(self._events, f"vs_{baseline}", result, step)

    def _duel_earlier(self, agent: NetAgent, games: int, step: int) -> None:
        if earlier := self._halfway_checkpoint(step):
            result = duel(agent, NetAgent(load_net(earlier)), games, seed=step, judge=agent)
            log_duel(self._events, "vs_earlier", result, step)

    def _halfway_checkpoint(self, games: int) -> Path | None:
        dated = {int(path.name[:12]): path for path in (self._folder / HISTORY).glob("[0-9]" * 12 + "-games-*")}
        return dated[min(dated, key=lambda then: abs(then - games / 2))] if dated else None
