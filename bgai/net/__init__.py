"""Input encoding, the network and checkpoints. Only `model`, `custom` and `export` need torch."""

from bgai.net.files.checkpoint import (
    CheckpointError,
    list_checkpoints,
    read_info,
    resolve_checkpoint,
    shipped_path,
    total_trained,
)
from bgai.net.inputs.encoding import encode, input_size
from bgai.net.inputs.features import FEATURES
from bgai.net.network import BaseNet, Net, load_net, random_net
from bgai.net.pruner import Pruner

__all__ = [
    "FEATURES", "BaseNet", "CheckpointError", "Net", "Pruner", "encode", "input_size", "list_checkpoints",
    "load_net", "random_net", "read_info", "resolve_checkpoint", "shipped_path", "total_trained",
]  # fmt: skip
