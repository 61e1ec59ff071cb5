"""A round of training, as every worker does it: play, make targets, learn. `run/loop.py` repeats it."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch

from bgai.engine.choice import Shortlist
from bgai.net import BaseNet
from bgai.net.custom import CustomModel
from bgai.net.model import Model, weights_of
from bgai.rules import Boards
from bgai.training.learn.learner import Learner
from bgai.training.learn.optimisers import Arrays
from bgai.training.learn.replay import Replay, label_type
from bgai.training.method import OURS, Method
from bgai.training.rated_plays import RatedPlays, rate_plays, sample_decisions, shortlist_regret
from bgai.training.run.size import architecture_of
from bgai.training.run.team import Team
from bgai.training.selfplay import Round, play_round
from bgai.training.settings import Settings
from bgai.training.stages import Stage
from bgai.training.starts import Pool, hard_starts, new_games
from bgai.training.targets.lessons import Experience, step_count

_LEAST_GAMES = 32  # for a worker: below this, Python's overhead outweighs the kernels
_PRUNER_BATCH_SHARE = 1 / 8  # of `td_batch`
_PRUNER_RATE = 4e-3  # at the start of each stage
_AUDITED_DECISIONS = 16


@dataclass
class Figures:
    """One worker's round. Every field can be summed over workers and rounds."""

    rounds: float = 1
    games: float = 0
    gammons: float = 0
    plies: float = 0
    labels: float = 0
    loss: float = 0
    gradient_square: float = 0
    pruning_loss: float = 0
    label_surprise: float = 0


class Trainer:
    """One worker's games in progress, his replay buffer and his copy of the net."""

    def __init__(
        self,
        settings: Settings,
        team: Team,
        device: torch.device,
        starts: Boards | None = None,
        method: Method = OURS,
        strips: int = 1,
    ) -> None:
        self.settings = settings
        self._team = team
        self._device = device
        self._method = method
        self._strips = strips
        self._given = [] if starts is None else [Pool(settings.given_starts, starts)]
        games = team.share(settings.games_at_once, _LEAST_GAMES)
        self._boards = new_games(self._rng(0), games, settings.odd_starts, self._given)
        self._replay = Replay(team.share(settings.replay_size), label_type(settings))
        self._blocks = settings.starting_blocks
        self.learner = self._new_learner()

    def round(self, number: int, stage: Stage, rate: float, *, prune: bool, size: float = 1) -> Figures:
        """Do `size` of a whole round. `prune` says that the pruning net has earned the right to shortlist the plays."""
        rng = self._rng(number + 1)
        if self._method.model:  # for its dropout
            torch.manual_seed(self._rng(number + 1).integers(2**63))
        student = self.learner.net()
        net = stage.teacher or student
        pruner = net.pruner if prune or stage.teacher else None

        pools = [*hard_starts(self._replay, net, self.settings.hard_starts, rng), *self._given]
        boards, plies = self._part_of_a_round(size)
        played = play_round(boards, plies, net, pruner, self.settings, rng, pools, with_rivals=stage.has_rivals)
        rated, regret = self._teach_pruner(played, stage, net, student, rate, rng)

        seen = Experience(played, size == 1, net, pruner, rated, self._replay, self.settings, self._team, rng)
        lessons = stage.targets(seen)
        fit = self.learner.fit(lessons.batches, stage.loss, rate)

        return Figures(
            games=int(np.count_nonzero(played.points)),
            gammons=int(np.count_nonzero(played.points > 1)),
            plies=played.points.size,
            labels=lessons.labels,
            loss=fit.loss,
            gradient_square=fit.gradient_square,
            pruning_loss=regret,
            label_surprise=lessons.label_surprise,
        )

    def _rng(self, number: int) -> np.random.Generator:
        """Chance depends on the round's number alone, so a resumed run has no generator to restore."""
        return np.random.default_rng([self.settings.seed, self._team.rank, number])

    def _part_of_a_round(self, size: float) -> tuple[Boards, int]:
        """The games to advance, and by how many plies. Less than one ply is a ply of some of the games."""
        plies = size * self.settings.plies_per_round
        return self._boards[: math.ceil(plies * len(self._boards))], max(1, round(plies))

    def _teach_pruner(
        self, played: Round, stage: Stage, net: BaseNet, student: BaseNet, rate: float, rng: np.random.Generator
    ) -> tuple[RatedPlays | None, float]:
        """Have `net` rate the plays of some decisions, and our pruning net learn its ranking.

        Returns those plays, and the regret of the shortlist before it learned.
        """
        if not (student.pruner or stage.teacher):
            return None, 0.0
        boards, rolls = sample_decisions(played, math.ceil(stage.rated_share * played.points.size), rng)
        rated = rate_plays(boards, rolls, net, net.pruner, rng)
        if not student.pruner:
            return rated, 0.0
        steps = step_count(len(boards) * self._team.size, _PRUNER_BATCH_SHARE * self.settings.td_batch, len(boards))
        self.learner.fit_pruner(rated.batches(steps), _PRUNER_RATE * rate / stage.rate)
        audited = slice(self._team.share(_AUDITED_DECISIONS))
        shortlist = Shortlist(self.settings.play_count, self.settings.play_margin)
        return rated, shortlist_regret(boards[audited], rolls[audited], net, student.pruner, shortlist)

    def _new_learner(self) -> Learner:
        settings = self.settings
        torch.manual_seed(settings.seed)
        if self._method.model:
            model: torch.nn.Module = CustomModel(
                self._method.model, settings.arguments, settings.encoding, pruner=settings.pruner
            )
        else:
            model = Model(replace(architecture_of(settings), blocks=self._blocks))
        return Learner(model.to(self._device), settings, self._team, self._method.optimiser, self._strips)

    def grow_to(self, blocks: int) -> None:
        """Add any blocks that the net lacks. It keeps its values, and the optimiser starts afresh."""
        if self._blocks < blocks:
            weights = weights_of(self.learner.average)
            self._blocks = blocks
            self.learner = self._new_learner()
            self.learner.adopt(weights)

    def state(self) -> Arrays:
        """For the leader, all that the run needs to go on exactly; nothing for the other workers."""
        labels = self._replay.oldest_first().view(np.uint8).reshape(-1, self._replay.label.itemsize)
        own = self.learner.state() | {f"boards/{self._team.rank}": self._boards, f"labels/{self._team.rank}": labels}
        return {name: array for part in self._team.to_leader(own) for name, array in part.items()}

    def restore(self, arrays: Arrays) -> None:
        """Take this worker's games and labels back, or his share of them all if the number of workers has changed."""
        self.grow_to(len({name.split(".")[1] for name in arrays if name.startswith("model/blocks.")}))
        self.learner.restore(arrays)
        rank, size = self._team.rank, self._team.size
        earlier = range(sum(name.startswith("boards/") for name in arrays))
        if len(earlier) == size:
            boards, labels = arrays[f"boards/{rank}"], arrays[f"labels/{rank}"]
        else:
            boards = np.concatenate([arrays[f"boards/{worker}"] for worker in earlier])[rank::size]
            parts = [arrays[f"labels/{worker}"] for worker in earlier]
            order = np.concatenate([np.arange(-len(part), 0) for part in parts]).argsort(kind="stable")
            labels = np.concatenate(parts)[order[rank::size]]
        self._boards[: len(boards)] = boards[: len(self._boards)]
        self._replay.add(labels.reshape(-1).view(self._replay.label))
