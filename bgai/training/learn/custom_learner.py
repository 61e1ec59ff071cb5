"""The learner for a module of the user's own, which may have buffers and dropout."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from bgai.net.custom import CustomModel, CustomNet, ModelSource, load_custom
from bgai.training.learn.learner import Learner, weights_of
from bgai.training.run.team import Team
from bgai.training.settings import Settings


class CustomLearner(Learner):
    def __init__(self, settings: Settings, team: Team, device: torch.device, source: ModelSource) -> None:
        self._source = source
        super().__init__(settings, team, device)

    def _new_model(self) -> Any:
        return CustomModel(self._source, self._settings.encoding, pruner=self._settings.pruner)

    def net(self, *, integer: bool = False) -> CustomNet:
        return CustomNet(self._source, self.average, weights_of(self.average))

    def checkpoint(self, info: dict[str, Any]) -> bytes:
        return self.net().to_bytes(info)

    def load(self, path: Path) -> CustomNet:
        return load_custom(path, self._source)

    def _step(self, group: str, loss: Tensor, rate: float) -> float:
        for averaged, buffer in zip(self.average.buffers(), self.model.buffers(), strict=True):
            averaged.copy_(buffer)
        return super()._step(group, loss, rate)
