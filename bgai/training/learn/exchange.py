"""How workers learn as one: a weight's gradients are summed at the worker who owns it, and he sends it back changed.

So the optimiser's work is split among the workers, as the games are. Which optimiser it is does not matter here.
"""

from bisect import bisect_left
from collections.abc import Collection, Mapping

import torch
from torch import Tensor

from bgai.training.run.team import Team

_LEAST_STRIP = 16  # rows
_CALL_COST = 10**6  # Python's work for any tensor, in multiplications


class Exchange:
    """`owned` are this worker's weights. Unless `split` he owns them all, for an optimiser that may need to see all.

    The largest matrix is handed out in so many `strips` of rows, or with many workers all would wait for its owner.
    """

    def __init__(self, weights: Mapping[str, Tensor], team: Team, *, split: bool = True, strips: int = 1) -> None:
        self._team = team
        self._split = split
        self.weights = dict(sorted(weights.items(), key=lambda item: -item[1].numel()) if split else weights)
        self.vector = as_one_vector(self.weights.values())
        shares = _shared_out(_in_strips(self.weights, strips), team.size) if split else [self.weights]
        self.owned = shares[team.rank if split else 0]
        self._sizes = [sum(weight.numel() for weight in share.values()) for share in shares]
        self._shares = self.vector.split(self._sizes)

    def summed(self, loss: Tensor) -> Tensor:
        """The gradient of the mean of all workers' losses, for the weights that are `owned`, as one vector."""
        gradients = torch.autograd.grad(loss / self._team.size, list(self.weights.values()), materialize_grads=True)
        vector = torch.cat([gradient.reshape(-1) for gradient in gradients])
        return self._team.total_share(vector, self._sizes) if self._split else self._team.total(vector)

    def spread_weights(self) -> None:
        """Send the weights that this worker owns, and take the others from their owners."""
        if self._split:
            newest = self._team.gather(self._shares[self._team.rank], self._sizes)
            for share, values in zip(self._shares, newest, strict=True):
                share.copy_(values)

    def part_of_square(self, summed: Tensor) -> float:
        """This worker's part of the squared norm of the whole gradient."""
        return summed.dot(summed).item() / (1 if self._split else self._team.size)


def as_one_vector(weights: Collection[Tensor]) -> Tensor:
    """Move the weights into one vector, so that a single operation can copy or average them all."""
    vector = torch.cat([weight.detach().reshape(-1) for weight in weights])
    for weight, piece in zip(weights, pieces_of(vector, weights), strict=True):
        weight.data = piece
    return vector


def pieces_of(vector: Tensor, weights: Collection[Tensor]) -> list[Tensor]:
    pieces = vector.split([weight.numel() for weight in weights]) if weights else ()
    return [piece.view_as(weight) for piece, weight in zip(pieces, weights, strict=True)]


def strips_for(workers: int) -> int:
    return 1 if workers < 6 else 4


def _in_strips(weights: Mapping[str, Tensor], strips: int) -> dict[str, Tensor]:
    (name, largest), *others = weights.items()
    if strips == 1 or largest.ndim != 2 or len(largest) < strips * _LEAST_STRIP:
        return dict(weights)
    return {f"{name}.{number}": strip for number, strip in enumerate(largest.data.chunk(strips))} | dict(others)


def _shared_out(weights: Mapping[str, Tensor], workers: int) -> list[dict[str, Tensor]]:
    """Consecutive weights for each worker, so that the busiest has as little to do as can be."""
    costs = [weight.numel() * sum(weight.shape) + _CALL_COST for weight in weights.values()]

    def owners(most: int) -> list[int]:
        found, owner, load = [], 0, 0
        for cost in costs:
            if load + cost > most:
                owner, load = owner + 1, 0
            found.append(owner)
            load += cost
        return found

    loads = range(max(costs), sum(costs) + 1)
    least = loads[bisect_left(loads, True, key=lambda most: owners(most)[-1] < workers)]
    shares: list[dict[str, Tensor]] = [{} for _ in range(workers)]
    for (name, weight), owner in zip(weights.items(), owners(least), strict=True):
        shares[owner][name] = weight
    return shares
