"""How workers learn as one: a weight's gradients are summed at the worker who owns it, and he sends it back changed.

So the optimiser's work is split among the workers, as the games are. Which optimiser it is does not matter here.
"""

from collections.abc import Collection, Mapping

import torch
from torch import Tensor

from bgai.training.run.team import Team

_CALL_COST = 10**6  # Python's work for any tensor, in multiplications


class Exchange:
    """Unless `split`, every worker owns every weight, for an optimiser that may need to see them all."""

    def __init__(self, weights: Mapping[str, Tensor], team: Team, *, split: bool = True) -> None:
        self._team = team
        self._split = split
        shares = _shared_out(weights, team.size) if split else [dict(weights)]
        self._sizes = [sum(weight.numel() for weight in share.values()) for share in shares]
        self.owned = shares[team.rank if split else 0]
        self.weights = {name: weight for share in shares for name, weight in share.items()}
        self.vector = as_one_vector(self.weights.values())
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


def _shared_out(weights: Mapping[str, Tensor], workers: int) -> list[dict[str, Tensor]]:
    """The largest first, each to the worker with the least to do."""
    shares: list[dict[str, Tensor]] = [{} for _ in range(workers)]
    loads = [0] * workers
    for name, weight in sorted(weights.items(), key=lambda item: -item[1].numel()):
        owner = loads.index(min(loads))
        loads[owner] += weight.numel() * sum(weight.shape) + _CALL_COST
        shares[owner][name] = weight
    return shares
