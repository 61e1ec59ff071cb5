"""What every way of making targets takes and gives."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bgai.net import Pruner
from bgai.net.evaluator import Evaluator
from bgai.rules import Boards
from bgai.training.learn.replay import Replay
from bgai.training.rated_plays import RatedPlays
from bgai.training.run.team import Team
from bgai.training.selfplay import Round
from bgai.training.settings import Settings


@dataclass(frozen=True)
class Experience:
    """What a worker has in hand after a round of self-play."""

    played: Round
    is_whole: bool  # or cut short, to keep a budget in minutes
    net: Evaluator  # the one that played
    pruner: Pruner | None  # if one was trusted to shortlist the plays
    rated: RatedPlays | None  # if there is a pruning net or a teacher
    replay: Replay
    settings: Settings
    team: Team
    rng: np.random.Generator

    @property
    def team_boards(self) -> int:
        """The boards of all workers. Counts of steps derive from this, since workers must take each step together."""
        return self.played.points.size * self.team.size


class LabelBatch(NamedTuple):
    """Boards and what the net should say of them. Any rivals come last, one for each row in `rivalled`."""

    boards: Boards
    targets: NDArray[np.float32]  # the five outcomes, and with `has_cube` the three corrections of the learned cube
    has_cube: bool = False
    rivalled: NDArray[np.int64] = np.empty(0, np.int64)


class Lessons(NamedTuple):
    """A batch for each step of learning, and figures for the curves."""

    batches: Iterable[Any]  # of the kind that the stage's loss takes
    labels: int = 0  # how many were made
    label_surprise: float = 0  # their mean gap in equity from the net


def step_count(samples: float, batch_size: float, most: float = np.inf) -> int:
    return int(max(1, min(round(samples / batch_size), most)))
