"""A run is a list of stages. Each has its targets, its loss, its learning rate and its share of the time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from bgai.net import Net
from bgai.training.learn.losses import Loss, label_loss, td_loss
from bgai.training.method import OURS, Method
from bgai.training.settings import Settings
from bgai.training.targets.exact import exact_targets
from bgai.training.targets.lessons import Experience, Lessons
from bgai.training.targets.own import own_targets
from bgai.training.targets.td import td_targets
from bgai.training.targets.teacher import teacher_targets

_TD_RATE_BEFORE_EXACT = 0.25  # of its first rate
_MOST_TD_BEFORE_EXACT = 0.5  # of the time: what is left after more is better spent on TD(λ) too
_EXACT_COST = 5  # a game with exact targets takes about this many times as long
_RIVAL_COST = 1.5  # and with rivals, this many times as long again
_COST_BESIDE_BLOCKS = 2  # the first layer and the pruning net take about as long as this many blocks

# For each schedule, how much of its fall the learning rate has made when a share of the stage is done.
_FALLEN: dict[str, Callable[[float], float]] = {
    "linear": lambda done: done,
    "cosine": lambda done: (1 - math.cos(math.pi * done)) / 2,
    "constant": lambda done: 0,
}


@dataclass(frozen=True)
class Stage:
    title: str  # for the progress bar
    targets: Callable[[Experience], Lessons]
    loss: Loss
    rate: float  # the learning rate at its start
    tuned_by: tuple[str, ...]  # the settings to suspect if it diverges, its rate first
    blocks: int  # of the net, which grows if it has fewer
    rated_share: float  # of a round's decisions, which are looked at closely to teach the pruning net
    share: float = 1  # of the run's time
    game_cost: float = 1  # the time of a game, where one of TD(λ) takes 1
    last_rate: float = 0.01  # as a share of `rate`
    teacher: Net | None = None  # plays the games, in place of the net that learns
    has_rivals: bool = False
    part: tuple[float, float] = (0, 1)  # of the rate's fall, which goes on without a break into a finish

    def rate_at(self, done: float, schedule: str) -> float:
        done = self.part[0] + done * (self.part[1] - self.part[0])
        return self.rate * (1 - (1 - self.last_rate) * _FALLEN[schedule](done))


def stages_of(
    settings: Settings, method: Method = OURS, teacher: Net | None = None, exact_share: float | None = None
) -> list[Stage]:
    """Copying a teacher, TD(λ), exact targets, the same with a deeper net, and a finish with rivals, if they get time.

    A user's targets take the place of TD(λ), and leave no time for exact ones. `exact_share` stands in for the setting.
    """
    exact_share = settings.exact_share if exact_share is None else exact_share
    teaching = settings.teach_share if teacher else 0.0
    exact = (1 - teaching) * exact_share
    grown = settings.grown_share if settings.grows else 0.0
    first = own_stage(settings, method) if method.targets else td_stage(settings, method)
    shares = [
        (teaching_stage(settings, teacher, method), teaching),
        (replace(first, last_rate=_TD_RATE_BEFORE_EXACT) if exact else first, (1 - teaching) * (1 - exact_share)),
        (exact_stage(settings, method), exact * (1 - grown)),
        (grown_stage(settings, method), exact * grown),
    ]
    stages = [replace(stage, share=share) for stage, share in shares if share]
    if stages[-1].has_rivals and settings.rival_share < 1:
        stages = _with_rivals_only_to_finish(stages, settings.rival_share)
    # A user's optimiser has its own rate, which the schedule only multiplies.
    return [replace(stage, rate=1.0) for stage in stages] if method.optimiser else stages


def _with_rivals_only_to_finish(stages: list[Stage], share: float) -> list[Stage]:
    *earlier, last = (replace(stage, has_rivals=False) for stage in stages)
    before = replace(last, share=last.share * (1 - share), part=(0, 1 - share))
    finish = replace(
        last,
        title="exact targets, with rivals",
        share=last.share * share,
        part=(1 - share, 1),
        has_rivals=True,
        game_cost=last.game_cost * _RIVAL_COST,
    )
    return [*earlier, before, finish]


def td_stage(settings: Settings, method: Method = OURS) -> Stage:
    return Stage(
        title="TD(λ)",
        targets=td_targets,
        loss=partial(td_loss, settings, method.loss),
        rate=settings.td_rate,
        tuned_by=("td_rate", "luck_weight"),
        blocks=settings.starting_blocks,
        rated_share=0.06,
    )


def own_stage(settings: Settings, method: Method) -> Stage:
    assert method.targets is not None
    return replace(
        td_stage(settings),
        title="your targets",
        targets=partial(own_targets, method.targets),
        loss=partial(label_loss, settings, method.loss),
        tuned_by=("td_rate", "equity_weight"),
    )


def teaching_stage(settings: Settings, teacher: Net | None, method: Method = OURS) -> Stage:
    return Stage(
        title="copying",
        targets=teacher_targets,
        loss=partial(label_loss, settings, method.loss),
        rate=settings.td_rate,
        tuned_by=("td_rate", "equity_weight"),
        blocks=settings.starting_blocks,
        rated_share=0.5,
        teacher=teacher,
    )


def exact_stage(settings: Settings, method: Method = OURS) -> Stage:
    return Stage(
        title="exact targets",
        targets=exact_targets,
        loss=partial(label_loss, settings, method.loss),
        rate=settings.exact_rate,
        tuned_by=("exact_rate", "equity_weight", "cube_weight", "rival_weight"),
        blocks=settings.starting_blocks,
        rated_share=0.2,
        game_cost=_EXACT_COST,
        has_rivals=settings.rival_weight > 0,
    )


def grown_stage(settings: Settings, method: Method = OURS) -> Stage:
    exact = exact_stage(settings, method)
    growth = (settings.blocks + _COST_BESIDE_BLOCKS) / (settings.first_blocks + _COST_BESIDE_BLOCKS)
    return replace(
        exact,
        title="exact targets, grown",
        rate=settings.grown_rate,
        tuned_by=("grown_rate", *exact.tuned_by),
        blocks=settings.blocks,
        game_cost=_EXACT_COST * growth,
    )


def affordable_exact_share(settings: Settings, games: int, td_seconds: float) -> float:
    """The setting, cut so that TD(λ) gets `least_td_games`: exact targets teach an untrained net next to nothing.

    `td_seconds` is the time that has gone on those games.
    """
    least, needed = settings.least_td_games, 0.0  # of the time
    if least and settings.games:
        later_cost = 1 / sum(stage.share / stage.game_cost for stage in stages_of(settings, exact_share=1))
        needed = least / (least + max(0, settings.games - least) * later_cost)
    if least and settings.minutes:
        needed = max(needed, td_seconds * max(1, least / games) / 60 / settings.minutes if games else math.inf)
    if needed <= 1 - settings.exact_share:
        return settings.exact_share
    return 1 - needed if needed <= _MOST_TD_BEFORE_EXACT else 0.0
