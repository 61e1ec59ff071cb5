"""Getting a net out: as a torch module, or as an ONNX file."""

import copy
import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from bgai.errors import InputError
from bgai.extras import needing
from bgai.files import write_atomically
from bgai.net.architecture import OUTPUTS, PRUNER_SHAPES
from bgai.net.custom import CustomNet
from bgai.net.errors import only_playable
from bgai.net.files.checkpoint import PathLike
from bgai.net.files.onnx_file import CUBE, OnnxForward, is_onnx, metadata_of
from bgai.net.inputs.encoding import Inputs, encode, input_names
from bgai.net.model import Model
from bgai.net.network import BaseNet, load_net
from bgai.rules import START, Boards, legal_plays, results, throw

__all__ = ["export_onnx", "torch_module"]

TOLERANCE = 1e-3
_OPSET = 17
_LIMITS = "To be exported, a module and its inputs must not pass through NumPy, nor branch on values"

InputFunction = Callable[[Tensor], Any]


def torch_module(net: BaseNet | PathLike | None = None) -> nn.Module:
    """A copy of a net, by default the shipped one, that maps `encode(boards, module.inputs)` to [N, 5] logits."""
    net = net if isinstance(net, BaseNet) else load_net(net)
    if isinstance(net, CustomNet):
        return copy.deepcopy(net.module)
    if net.architecture is None:
        raise only_playable(net.path)
    with torch.random.fork_rng(devices=[]):
        model = Model(net.architecture)
    for part in ("luck", "pruner"):
        if hasattr(model, part):
            delattr(model, part)
    model.load_state_dict({name: torch.tensor(net.weights[name]) for name in model.state_dict()})
    return model.eval()


def export_onnx(net: BaseNet | nn.Module, path: PathLike, inputs: Inputs | InputFunction | None = None) -> float:
    """Write one file that `load_net` and `--net` take, and return the most that it was seen to differ from torch.

    A bare module must give [N, 5] logits. It takes `inputs`, by default its attribute of that name, or else
    "features-1": names as for `encode`, or a function, written in torch, of the [N, 32] boards.
    """
    file = Path(path).expanduser()
    if not is_onnx(file):
        raise InputError(f"{file}: the name of an ONNX file must end in .onnx")
    content, gap = onnx_bytes(net, inputs)
    write_atomically(file, content)
    return gap


def onnx_bytes(net: BaseNet | nn.Module, inputs: Inputs | InputFunction | None = None) -> tuple[bytes, float]:
    """The file's content, and its greatest difference from torch."""
    with needing("onnx"):
        import onnx

    module = torch_module(net) if isinstance(net, BaseNet) else copy.deepcopy(net)
    inputs = inputs or getattr(net, "inputs", None) or getattr(module, "inputs", "features-1")
    names = None if callable(inputs) else input_names(inputs)
    graph = _Graph(module, inputs if callable(inputs) else None).cpu().eval()
    boards = _boards_of_random_games()
    given = torch.from_numpy(np.ascontiguousarray(encode(boards, names)) if names else boards)
    try:
        with torch.no_grad():
            expected = torch.hstack(graph(given)).numpy()
        model = onnx.ModelProto.FromString(_traced(graph, given[:2], "inputs" if names else "boards"))
    except InputError:
        raise
    except Exception as error:  # whatever the user's code or the exporter raises
        raise InputError(f"torch cannot export this net: {type(error).__name__}: {error!s:.300}. {_LIMITS}") from error

    info, weights = (net.info, net.weights) if isinstance(net, BaseNet) else ({}, {})
    pruner = {name: weights[name] for name in PRUNER_SHAPES if name in weights}
    onnx.helper.set_model_props(model, metadata_of(names, info, pruner))
    content = model.SerializeToString()
    try:
        gap = float(np.abs(OnnxForward(content, "the export")(boards) - expected).max())
        if not gap <= TOLERANCE:
            raise InputError(f"the export differs from the module by {gap:.3g}")
    except InputError as error:
        raise InputError(f"{error}. {_LIMITS}") from error
    return content, gap


class _Graph(nn.Module):
    def __init__(self, module: nn.Module, inputs: InputFunction | None) -> None:
        super().__init__()
        self.module, self._inputs = module, inputs
        self.has_cube = isinstance(module, Model) and module.architecture.cube

    def forward(self, given: Tensor) -> tuple[Tensor, ...]:
        if self._inputs:  # ONNX Runtime lacks most operators for int8
            given = torch.as_tensor(self._inputs(given.long() if torch.jit.is_tracing() else given)).float()
        if isinstance(self.module, Model) and self.has_cube:
            outputs = self.module.head(self.module.last_hidden(given)).sigmoid()
            return outputs[:, :OUTPUTS], outputs[:, OUTPUTS:]
        logits = self.module(given)
        if not isinstance(logits, Tensor) or logits.shape != (len(given), OUTPUTS):
            found = tuple(logits.shape) if isinstance(logits, Tensor) else f"a {type(logits).__name__}"
            raise InputError(f"the module must give logits of shape ({len(given)}, {OUTPUTS}), not {found}")
        if not logits.isfinite().all():
            raise InputError("the module must give finite logits")
        return (logits.sigmoid(),)


def _traced(graph: _Graph, example: Tensor, input_name: str) -> bytes:
    outputs, buffer = ["outcomes", CUBE] if graph.has_cube else ["outcomes"], io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the result is checked instead
        torch.onnx.export(
            graph,
            (example,),
            buffer,  # type: ignore[arg-type]
            input_names=[input_name],
            output_names=outputs,
            dynamic_axes={name: {0: "N"} for name in (input_name, *outputs)},
            opset_version=_OPSET,
            dynamo=False,
        )
    return buffer.getvalue()


def _boards_of_random_games() -> Boards:
    rng, boards, seen = np.random.default_rng(0), np.tile(START, (8, 1)), []
    while len(boards):
        seen.append(boards)
        after, offsets = legal_plays(boards, throw(rng, len(boards)))
        boards = after[rng.integers(offsets[:-1], offsets[1:])]
        boards = boards[results(boards) == 0]
    return np.concatenate(seen)
