"""The workers of one run, and what they can tell each other. `local_team.py` and `torchrun.py` do the passing."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import torch
from torch import Tensor

from bgai.errors import BgaiError


class WorkerLostError(BgaiError):
    def __init__(self) -> None:
        super().__init__("a worker died or lost its connection")


class Team:
    """Rank 0 leads: it alone touches the run folder and the screen. This class itself is a team of one.

    Every worker must make the same calls, in the same order.
    """

    def __init__(self, rank: int = 0, size: int = 1, local_rank: int = 0) -> None:
        self.rank = rank
        self.size = size
        self.local_rank = local_rank

    def share(self, total: int, least: int = 1) -> int:
        return max(-(-total // self.size), min(least, total))

    def gather(self, own: Tensor, sizes: Sequence[int]) -> list[Tensor]:
        """Every worker's vector, good until the next exchange. Worker i's has `sizes[i]` numbers."""
        return [own]

    def total_share(self, vector: Tensor, sizes: Sequence[int]) -> Tensor:
        """The sum over workers, cut into pieces of these sizes: worker i gets piece i."""
        return vector

    def total(self, vector: Tensor) -> Tensor:
        """The sum over workers, the same to the last bit for each."""
        return reduce(torch.add, self.gather(vector, [len(vector)] * self.size))

    def from_leader(self, value: Any) -> Any:
        return value

    def to_leader(self, value: Any) -> list[Any]:
        """Every worker's value for the leader, and nothing for the others."""
        return [value]
