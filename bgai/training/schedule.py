"""Where a run is in its stages, by the games and the time that it has used."""

from collections.abc import Sequence
from typing import NamedTuple

from bgai.training.settings import Settings
from bgai.training.stages import Stage


class Moment(NamedTuple):
    stages: Sequence[Stage]  # so far, the current one last
    rate: float
    done: float  # the share of the run's expected time, which is not that of its games

    @property
    def stage(self) -> Stage:
        return self.stages[-1]


def moment_at(stages: Sequence[Stage], settings: Settings, games: int, seconds: float) -> Moment:
    """With a budget in both games and minutes, whichever is further on decides."""
    in_time = _as_shares([stage.share for stage in stages])
    in_games = _as_shares([stage.share / stage.game_cost for stage in stages])
    place = max(_place(in_games, settings.budget_used(games, 0)), _place(in_time, settings.budget_used(0, seconds)))
    index = min(int(place), len(stages) - 1)
    within = place - index
    done = sum(in_time[:index]) + in_time[index] * within
    finished = settings.budget_used(games, seconds) == 1
    rate = stages[index].rate_at(within, settings.schedule)
    return Moment(stages[: index + 1], rate, 1.0 if finished else min(done, 0.9999))


def _as_shares(lengths: Sequence[float]) -> list[float]:
    return [length / sum(lengths) for length in lengths]


def _place(lengths: Sequence[float], used: float) -> float:
    """The number of stages done, with a fraction for the current one."""
    done = 0.0
    for length in lengths:
        done += min(1.0, max(0.0, used / length))
        used -= length
    return done
