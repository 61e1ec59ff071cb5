"""A net of the user's own: any torch module from inputs to five logits.

Its checkpoint holds numbers, and the module's name only as text for messages. Code is imported only when the user
names it.
"""

import copy
import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from bgai.errors import InputError
from bgai.game import Position
from bgai.net.architecture import OUTPUTS, Shapes, Weights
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
from bgai.net.model import PrunerModel, products_of, weights_of
from bgai.net.network import BaseNet, load_net
from bgai.net.user_code import ModelSource, blamed_on, imported, name_of, same_name
from bgai.rules import Boards

__all__ = ["load_custom"]

_BATCH = 4096
_TRIAL_POSITIONS = ("sGfwATDgc/ABMA", "sGfwAVDgc/ABUA", "27YBAKBtGwAAAA")  # an opening, both on the bar, an ending
_SAME_ANSWER = 1e-3  # more than processors differ by


class NotFiniteError(InputError):
    """The user's code gave infinity or NaN."""


def _trial_boards(ids: Iterable[str] = _TRIAL_POSITIONS) -> Boards:
    return np.stack([Position.from_id(each).board for each in ids])


@contextmanager
def _same_chance() -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        yield


def _described(value: Any) -> str:
    return f"{value.dtype} of shape {list(value.shape)}" if isinstance(value, Tensor) else f"a {type(value).__name__}"


class CustomModel(nn.Module):
    """The user's module with its inputs and our pruning net, as the learner sees a `Model`."""

    def __init__(
        self, source: ModelSource, arguments: Mapping[str, Any], default_inputs: Inputs, *, pruner: bool
    ) -> None:
        super().__init__()
        self.source = source
        self.arguments = dict(arguments)
        self.name = name_of(source)
        self.in_bfloat16 = False
        build = imported(source) if isinstance(source, str) else source
        if isinstance(build, nn.Module) or not callable(build):
            raise InputError(f"{self.name} must be a class, or a function that builds a module, not an instance")
        inputs = getattr(build, "inputs", default_inputs)
        self.inputs: Callable[[Tensor], Any] | list[str] = inputs if callable(inputs) else list(input_names(inputs))
        self.register_buffer("_here", torch.zeros(0), persistent=False)  # follows the module to its device
        boards = _trial_boards()
        self._input_shape: tuple[int, ...] = ()
        self._input_shape = tuple(self.encoded(boards).shape[1:])
        count = self._input_shape[0]  # of the inputs, or of their planes
        named = "".join(f", and {name}={value!r}" for name, value in arguments.items())
        with blamed_on(self.name, f"when built with one argument, the number of inputs ({count}){named}"):
            self.module = build(count, **copy.deepcopy(self.arguments))
        if not isinstance(self.module, nn.Module):
            raise InputError(f"{self.name} must give a torch.nn.Module, not {_described(self.module)}")
        self.eval().outputs(boards)  # which also gives lazy layers their shapes
        weights = [weight for weight in self.module.parameters() if weight.requires_grad]
        if not weights or any(weight.dtype != torch.float32 for weight in weights):
            raise InputError(f"{self.name} must have weights to learn, all of them float32")
        self.head = nn.Identity()
        if pruner:
            self.pruner = PrunerModel()
        with blamed_on(self.name, "as it was copied"):
            copy.deepcopy(self.train()).body(boards)  # training's own faults show now too

    @property
    def input_names(self) -> list[str] | None:
        return None if callable(self.inputs) else self.inputs

    def as_net(self, *, through_torch: bool = True) -> "CustomNet":
        """An evaluator, which runs through torch in any case."""
        return CustomNet(self)

    def answers(self, boards: Boards) -> NDArray[np.float32]:
        """`outputs` that repeat even if the module draws random numbers. A checkpoint knows its module by them."""
        with _same_chance():
            return self.outputs(boards)

    def checkpoint(self, info: dict[str, Any]) -> bytes:
        answers = self.answers(_trial_boards()).tolist()
        header = {"info": info, "inputs": self.input_names, "model": self.name, "arguments": self.arguments}
        header["answers"] = dict(zip(_TRIAL_POSITIONS, answers, strict=True))
        return tensor_bytes(weights_of(self), CUSTOM_FORMAT, CUSTOM_VERSION, header)

    def tensor(self, array: NDArray) -> Tensor:
        return torch.from_numpy(array).to(self.get_buffer("_here").device)

    def encoded(self, boards: Boards) -> Tensor:
        if not callable(self.inputs):
            return self.tensor(np.ascontiguousarray(encode(boards, self.inputs)))
        with blamed_on(self.name, f"in `inputs`, given an int8 tensor of shape {list(boards.shape)}"):
            inputs = torch.as_tensor(self.inputs(torch.tensor(boards))).float()
        if inputs.ndim < 2 or inputs.shape != (len(boards), *(self._input_shape or inputs.shape[1:])):
            wanted = f"[{len(boards)}, {', '.join(map(str, self._input_shape)) or 'K'}], with a row or planes a board"
            raise InputError(f"the inputs of {self.name} must have the shape {wanted}, not {list(inputs.shape)}")
        self._check_finite(inputs, "inputs")
        return inputs.to(self.get_buffer("_here").device)

    def _check_finite(self, values: Tensor, what: str) -> None:
        if not (finite := values.isfinite()).all():
            raise NotFiniteError(f"the {what} of {self.name} must be finite numbers, not {values[~finite][0].item()}")

    def body(self, boards: Boards) -> Tensor:
        """The logits."""
        inputs = self.encoded(boards)
        autocast = products_of(inputs, self.in_bfloat16)
        with blamed_on(self.name, f"on float32 inputs of shape {list(inputs.shape)}"), autocast:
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


class _Operations(TorchFunctionMode):
    """Lists what torch is asked to compute: each operation's name, its shape, and numbers such as a dropout's share."""

    def __init__(self) -> None:
        self.seen: list[tuple[Any, ...]] = []

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        if isinstance(result, Tensor):
            numbers = [each for each in (*args, *(kwargs or {}).values()) if isinstance(each, int | float | str)]
            self.seen.append((function.__name__, list(result.shape), numbers))
        return result


def structure_of(
    source: ModelSource, arguments: Mapping[str, Any], default_inputs: Inputs, *, pruner: bool
) -> tuple[Shapes, str]:
    """The shapes of the weights, and a fingerprint that changes if the module or its inputs compute anything else."""
    with _same_chance():
        model = CustomModel(source, arguments, default_inputs, pruner=pruner)
        inputs = model.encoded(_trial_boards())
        with _Operations() as operations:
            model.module(inputs)
    learned = [(name, weight.requires_grad) for name, weight in model.module.named_parameters()]
    described = repr((model.input_names or inputs.round(decimals=3).tolist(), learned, operations.seen))
    shapes = {name: tuple(weight.shape) for name, weight in model.state_dict().items()}
    return shapes, hashlib.sha256(described.encode()).hexdigest()[:12]


class CustomNet(BaseNet):
    """An evaluator that runs through torch. `module` maps `inputs`, which are names or a function, to logits."""

    def __init__(self, model: CustomModel, info: dict[str, Any] | None = None, path: Path | None = None) -> None:
        super().__init__(model.outputs, weights_of(model), False, info, path)
        self.model = model
        self.module = model.module
        self.inputs = model.inputs

    def __reduce__(self) -> tuple[Any, ...]:
        model = self.model
        return _rebuilt, (model.source, model.arguments, model.input_names, self.weights, self.info, self.path)


def _rebuilt(
    source: ModelSource, arguments: dict, names: list[str] | None, weights: Weights, info: dict, path: Path
) -> CustomNet:
    with _same_chance():
        has_pruner = any(name.startswith("pruner.") for name in weights)
        model = CustomModel(source, arguments, names or "raw-1", pruner=has_pruner)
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
    try:
        net = _rebuilt(model, header.get("arguments", {}), header.get("inputs"), weights, header["info"], file)
        _check_same_module(net.model, header, file)
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise CheckpointError(f"{file} is damaged: it does not describe its module ({error})") from error
    return net


def _check_same_module(model: CustomModel, header: dict[str, Any], file: Path) -> None:
    """Weights of the same shapes fit many modules, and mean something only in their own."""
    trained = f"{file} was trained with {header['model']}"
    if "answers" not in header:  # version 1 has only the name to go by
        _, is_named, name = header["model"].rpartition(":")
        if is_named and name != model.name.rpartition(":")[2]:
            raise CheckpointError(f"{trained}, not {model.name}: name that module, under the name that it had then")
        return
    gap = np.abs(model.answers(_trial_boards(header["answers"])) - list(header["answers"].values())).max()
    if gap > _SAME_ANSWER:
        raise CheckpointError(
            f"{trained}, and {model.name} gives other answers with its weights: "
            "it is another module, or it has been edited since"
        )


def load_either(path: PathLike | None, *models: ModelSource | None) -> BaseNet:
    """For commands that take several checkpoints. One of the user's own takes, among `models`, the one that it names.

    The others are tried next, since a module may have been renamed or moved.
    """
    given = [model for model in models if model]
    try:
        return load_net(path)
    except CustomNetError:
        if path is None:
            raise
    wanted = str(
        read_tensors(resolve_checkpoint(path), CUSTOM_FORMAT, CUSTOM_VERSION, header_only=True)[1].get("model")
    )
    named = [model for model in given if same_name(name_of(model), wanted)]
    failures = []
    for model in dict.fromkeys([*named, *given]):
        try:
            return load_custom(path, model)
        except InputError as failure:
            failures.append(failure)
    if named:
        raise failures[0]
    tried = "".join(f" ({failure})" for failure in failures[:1])
    raise CustomNetError(f"{path} needs --model for {wanted}, since bgai never runs code that a file names{tried}")
