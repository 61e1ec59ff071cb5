"""Input encoding, the network and checkpoints. Only `model`, `custom` and `export` need torch."""

# ruff: noqa: F401  (`__all__` is for users; the other names are for the rest of bgai)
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

__all__ = ["FEATURES", "Net", "encode", "input_size", "load_net"]
