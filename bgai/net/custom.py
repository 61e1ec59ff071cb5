"""A net of the user's own: any torch module from inputs to five logits.

Its checkpoint holds numbers, and the module's name only as text for messages. Code is imported only when the user
names it.
"""

import copy
import importlib
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from bgai.errors import BgaiError, InputError
from bgai.net.architecture import OUTPUTS, Weights
from bgai.net.files.checkpoint import (
    CUSTOM_FORMAT,
    CUSTOM_VERSION,
    CheckpointError,
    CustomNetError,
    PathLike,
    read_tensors,
    resolve_checkpoint,
    tensor_bytes,
)
from bgai.net.inputs.encoding import Inputs, encode, input_names
from bgai.net.model import PrunerModel, weights_of
from bgai.net.network import BaseNet, load_net
from bgai.rules import ROLLS, START, Boards, legal_plays

__all__ = ["load_custom"]

_BATCH = 4096
_NOT_THE_USERS = ("<", __file__, *(str(Path(library.__file__ or "").parent) for library in (torch, importlib)))

ModelSource = str | Callable[[int], nn.Module]  # "MODULE:NAME", or what it names


class NotFiniteError(InputError):
    """The user's code gave infinity or NaN."""


def model_name(source: ModelSource) -> str:
    if isinstance(source, str):
        return source
    return f"{source.__module__}:{source.__qualname__}" if hasattr(source, "__qualname__") else type(source).__name__


@contextmanager
def _blamed_on(name: str, doing: str) -> Iterator[None]:
    """An error in the user's code, as one line with its place."""
    try:
        yield
    except (BgaiError, MemoryError):
        raise
    except Exception as error:
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(_NOT_THE_USERS)
        ]
        place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
        raise InputError(f"{name} failed {doing}: {type(error).__name__}: {error}{place}") from error


def _imported(name: str) -> Any:
    """MODULE is looked for in the current folder too, and may be the path of a file."""
    where, _, attribute = name.rpartition(":")
    if not (where and attribute):
        raise InputError(
            f"--model takes MODULE:NAME, such as mynets:Wide for the class Wide in mynets.py, not {name!r}"
        )
    folder, file = Path.cwd(), Path(where).expanduser().resolve() if where.endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"--model {name}: there is no file {where}")
    if file:
        folder, where = file.parent, file.stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    with _blamed_on(name, "as it was imported"):
        module = importlib.import_module(where)
    if file and Path(module.__file__ or "").resolve() != file:
        raise InputError(f"--model {name}: another module is already called {where}, so rename the file")
    if not hasattr(module, attribute):
        raise InputError(f"--model {name}: {where} has no {attribute}")
    return getattr(module, attribute)


def _described(value: Any) -> str:
    return f"{value.dtype} of shape {list(value.shape)}" if isinstance(value, Tensor) else f"a {type(value).__name__}"


class CustomModel(nn.Module):
    """The user's module with its inputs and our pruning net, as the learner sees a `Model`."""

    def __init__(self, source: ModelSource, default_inputs: Inputs, *, pruner: bool) -> None:
        super().__init__()
        self.source = source
        self.name = model_name(source)
        self.in_bfloat16 = False
        build = _imported(source) if isinstance(source, str) else source
        if isinstance(build, nn.Module) or not callable(build):
            raise InputError(f"{self.name} must be a class, or a function that builds a module, not an instance")
        inputs = getattr(build, "inputs", default_inputs)
        self.inputs: Callable[[Tensor], Any] | list[str] = inputs if callable(inputs) else list(input_names(inputs))
        self.register_buffer("_here", torch.zeros(0), persistent=False)  # follows the module to its device
        boards, self.size = legal_plays(START[None], ROLLS[1:2])[0][:3], 0
        self.size = self._encoded(boards).shape[1]
        with _blamed_on(self.name, f"when built with one argument, the number of inputs ({self.size})"):
            self.module = build(self.size)
        if not isinstance(self.module, nn.Module):
            raise InputError(f"{self.name} must give a torch.nn.Module, not {_described(self.module)}")
        self.eval().outputs(boards)  # which also gives lazy layers their shapes
        weights = [weight for weight in self.module.parameters() if weight.requires_grad]
        if not weights or any(weight.dtype != torch.float32 for weight in weights):
            raise InputError(f"{self.name} must have weights to learn, all of them float32")
        self.head = nn.Identity()
        if pruner:
            self.pruner = PrunerModel()
        with _blamed_on(self.name, "as it was copied"):
            copy.deepcopy(self.train()).body(boards)  # training's own faults show now too

    @property
    def input_names(self) -> list[str] | None:
        return None if callable(self.inputs) else self.inputs

    def as_net(self, *, through_torch: bool = True) -> "CustomNet":
        """An evaluator, which runs through torch in any case."""
        return CustomNet(self)

    def checkpoint(self, info: dict[str, Any]) -> bytes:
        header = {"info": info, "inputs": self.input_names, "model": self.name}
        return tensor_bytes(weights_of(self), CUSTOM_FORMAT, CUSTOM_VERSION, header)

    def tensor(self, array: NDArray) -> Tensor:
        return torch.from_numpy(array).to(self.get_buffer("_here").device)

    def _encoded(self, boards: Boards) -> Tensor:
        if not callable(self.inputs):
            return self.tensor(np.ascontiguousarray(encode(boards, self.inputs)))
        with _blamed_on(self.name, f"in `inputs`, given an int8 tensor of shape {list(boards.shape)}"):
            inputs = torch.as_tensor(self.inputs(torch.tensor(boards))).float()
        if inputs.ndim != 2 or len(inputs) != len(boards) or inputs.shape[1] != (self.size or inputs.shape[1] or 1):
            wanted = f"[{len(boards)}, {self.size or 'K'}], a row for each board"
            raise InputError(f"the inputs of {self.name} must have the shape {wanted}, not {list(inputs.shape)}")
        self._check_finite(inputs, "inputs")
        return inputs.to(self.get_buffer("_here").device)

    def _check_finite(self, values: Tensor, what: str) -> None:
        if not (finite := values.isfinite()).all():
            raise NotFiniteError(f"the {what} of {self.name} must be finite numbers, not {values[~finite][0].item()}")

    def body(self, boards: Boards) -> Tensor:
        """The logits."""
        inputs = self._encoded(boards)
        autocast = torch.autocast(inputs.device.type, torch.bfloat16, enabled=self.in_bfloat16)
        with _blamed_on(self.name, f"on float32 inputs of shape {list(inputs.shape)}"), autocast:
            logits = self.module(inputs)
        if not isinstance(logits, Tensor) or logits.shape != (len(boards), OUTPUTS) or not logits.is_floating_point():
            raise InputError(
                f"{self.name} must map inputs of shape {list(inputs.shape)} to logits of shape "
                f"[{len(boards)}, {OUTPUTS}], but gave {_described(logits)}"
            )
        if self.training and not logits.requires_grad:
            raise InputError(f"the logits of {self.name} must depend on its weights, with no detach or NumPy between")
        self._check_finite(logits, "logits")
        return logits.float()

    @torch.no_grad()
    def outputs(self, boards: Boards) -> NDArray[np.float32]:
        out = np.empty((len(boards), OUTPUTS), np.float32)
        for start in range(0, len(boards), _BATCH):
            out[start : start + _BATCH] = self.body(boards[start : start + _BATCH]).sigmoid().cpu().numpy()
        return out


class CustomNet(BaseNet):
    """An evaluator that runs through torch. `module` maps `inputs`, which are names or a function, to logits."""

    def __init__(self, model: CustomModel, info: dict[str, Any] | None = None, path: Path | None = None) -> None:
        super().__init__(model.outputs, weights_of(model), False, info, path)
        self._model = model
        self.module = model.module
        self.inputs = model.inputs

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self._model.source, self._model.input_names, self.weights, self.info, self.path)


def _rebuilt(source: ModelSource, names: list[str] | None, weights: Weights, info: dict, path: Path) -> CustomNet:
    with torch.random.fork_rng(devices=[]):
        model = CustomModel(source, names or "raw-1", pruner=any(name.startswith("pruner.") for name in weights))
    if model.input_names != names:
        then, now = (", ".join(each) if each else "a function" for each in (names, model.input_names))
        raise CheckpointError(f"{path} was trained on other inputs ({then}) than {model.name} takes ({now})")
    ours, theirs = ({name: list(w.shape) for name, w in each.items()} for each in (model.state_dict(), weights))
    if odd := next((name for name in ours | theirs if ours.get(name) != theirs.get(name)), None):
        raise CheckpointError(
            f"{path} does not fit {model.name}: {odd.removeprefix('module.')} is {theirs.get(odd, 'absent')} "
            f"in the file and {ours.get(odd, 'absent')} in the module"
        )
    model.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return CustomNet(model.eval(), info, path)


def load_custom(path: PathLike, model: ModelSource) -> CustomNet:
    """The net in a checkpoint or run folder of `bgai train --model`. `model` is "MODULE:NAME", or the class itself."""
    file = resolve_checkpoint(path)
    weights, header = read_tensors(file, CUSTOM_FORMAT, CUSTOM_VERSION)
    if not isinstance(header.get("info"), dict) or not all(np.isfinite(array).all() for array in weights.values()):
        raise CheckpointError(f"{file} is damaged: its weights are not finite, or it does not say how it was trained")
    return _rebuilt(model, header.get("inputs"), weights, header["info"], file)


def load_either(path: PathLike | None, model: ModelSource | None) -> BaseNet:
    """For commands that take several checkpoints, of which only some may be the user's own."""
    try:
        return load_net(path)
    except CustomNetError:
        if path is None or model is None:
            raise
        return load_custom(path, model)
