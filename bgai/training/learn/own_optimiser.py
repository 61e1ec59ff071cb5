"""A torch optimiser of the user's, behind the interface of ours."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bgai.errors import InputError
from bgai.training.learn.optimisers import Arrays, Optimiser


class OwnOptimiser(Optimiser):
    """It keeps its own learning rates, and `rate` is the share of them that the schedule has left."""

    def __init__(self, build: Callable[..., Any], weights: Mapping[str, Tensor]) -> None:
        super().__init__(weights)
        self._optimiser = build(list(weights.values()))
        if not isinstance(self._optimiser, torch.optim.Optimizer):
            raise InputError(f"optimiser must return a torch.optim.Optimizer, not a {type(self._optimiser).__name__}")
        self._first_rates = [group.get("lr") for group in self._optimiser.param_groups]

    def _update(self, gradients: Sequence[Tensor], rate: float) -> None:
        for group, first in zip(self._optimiser.param_groups, self._first_rates, strict=True):
            if first is not None:
                group["lr"] = first * rate
        places = [weight.data for weight in self._weights]
        for weight, gradient in zip(self._weights, gradients, strict=True):
            weight.grad = gradient
        self._optimiser.step()
        for weight, place in zip(self._weights, places, strict=True):
            weight.data = place.copy_(weight.data)  # in case it gave the weight new memory, outside the exchange's

    def state(self) -> Arrays:
        """Tensors and JSON, where torch's own way would be a pickle, which can name code."""
        arrays: Arrays = {}

        def set_aside(tensor: Any) -> dict[str, str]:
            name = f"optimiser/{len(arrays)}"
            arrays[name] = torch.as_tensor(tensor).cpu().numpy()
            return {"tensor": name}

        text = json.dumps(self._optimiser.state_dict(), default=set_aside)
        return arrays | {"optimiser/layout": np.frombuffer(text.encode(), np.uint8)}

    def restore(self, arrays: Arrays) -> None:
        def taken_back(entry: dict[str, Any]) -> Any:
            return torch.tensor(arrays[entry["tensor"]]) if entry.keys() == {"tensor"} else entry

        saved = json.loads(arrays["optimiser/layout"].tobytes(), object_hook=taken_back)
        saved["state"] = {int(key) if key.isdigit() else key: value for key, value in saved["state"].items()}
        self._optimiser.load_state_dict(saved)
