"""Parts of a method, where worker processes can import them."""

import torch


def last_rolls(played, net):
    """Only the boards on which a game was won, so a worker often has none."""
    won = played.points > 0
    return played.boards[won], played.best[won]


def squared_error(logits, outcomes):
    return (logits.sigmoid() - outcomes).square().sum(1).mean()


class ClippedAdam(torch.optim.Adam):
    """It needs every gradient for its norm, and gives the weights new memory as hand-written optimisers do."""

    def __init__(self, parameters):
        super().__init__(parameters, lr=0.01)

    def step(self):
        weights = self.param_groups[0]["params"]
        torch.nn.utils.clip_grad_norm_(weights, 0.1)
        for weight in weights:
            weight.data = weight.data.clone()
        super().step()
