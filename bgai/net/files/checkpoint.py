"""Checkpoints: safetensors files whose metadata names their format, architecture and history."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from bgai.errors import InputError
from bgai.files import shipped_folder
from bgai.net.architecture import Architecture, Weights
from bgai.net.errors import CheckpointError, CustomNetError, only_playable
from bgai.net.files.onnx_file import is_onnx, read_onnx
from bgai.text import shell_word

FORMAT = "bgai-net"
CUSTOM_FORMAT, CUSTOM_VERSION = "bgai-custom-net", 2  # the weights of a user's own module
VERSION = 2  # which adds the learned cube; a net without it is still written as version 1
LATEST = "latest.safetensors"
HISTORY = "checkpoints"

PathLike = str | os.PathLike[str]


def shipped_path() -> Path:
    return shipped_folder("checkpoints") / "bgai.safetensors"


def resolve_checkpoint(path: PathLike | None) -> Path:
    """The file meant by `path`: a run folder stands for its latest checkpoint, and None for the shipped net.

    So does the word "shipped", unless a file or folder has that name.
    """
    if path is None or (str(path) == "shipped" and not os.path.exists(path)):
        path = shipped_path()
    file = Path(path).expanduser()
    if file.is_dir():
        if not (file / LATEST).is_file():
            raise CheckpointError(f"{file} is not a run folder: it has no {LATEST}")
        return file / LATEST
    if not file.is_file():
        raise CheckpointError(f"there is no checkpoint or run folder at {file}")
    return file


def list_checkpoints(run_folder: PathLike) -> list[Path]:
    """A run's dated checkpoints, oldest first, and its latest if that has played more games."""
    latest = resolve_checkpoint(run_folder)
    dated = sorted((Path(run_folder).expanduser() / HISTORY).glob("*.safetensors"))
    return dated if dated and read_info(dated[-1]).get("games") == read_info(latest).get("games") else [*dated, latest]


def read_tensors(path: Path, kind: str, version: int, *, header_only: bool = False) -> tuple[dict[str, Any], dict]:
    """The arrays and the JSON header of one of bgai's safetensors files."""
    if is_onnx(path):
        raise only_playable(path)
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if (metadata.get("format"), kind) == (CUSTOM_FORMAT, FORMAT):
                raise CustomNetError(
                    f"{path} holds a net of your own, and bgai never runs code that a file names: name the code again, "
                    f"as in `bgai export {shell_word(path)} --model MODULE:NAME --out net.onnx`, and then use net.onnx"
                )
            if metadata.get("format") != kind:
                raise CheckpointError(f"{path} is a safetensors file, but not a {kind} checkpoint")
            if int(metadata["version"]) > version:
                raise CheckpointError(f"{path} has format version {metadata['version']}; upgrade bgai to read it")
            header = {key: json.loads(text) for key, text in metadata.items() if key != "format"}
            return {} if header_only else {name: file.get_tensor(name) for name in file.keys()}, header  # noqa: SIM118
    except CheckpointError:
        raise
    except (SafetensorError, KeyError, ValueError, TypeError) as error:
        raise CheckpointError(f"{path} is truncated, damaged or not a bgai checkpoint ({error})") from error


def tensor_bytes(tensors: Mapping[str, Any], kind: str, version: int, header: dict[str, Any]) -> bytes:
    metadata = {"format": kind, "version": str(version)} | {key: json.dumps(value) for key, value in header.items()}
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in tensors.items()}, metadata)


def checkpoint_bytes(architecture: Architecture, weights: Weights, info: dict[str, Any]) -> bytes:
    shape = asdict(architecture)
    if not architecture.cube:
        del shape["cube"]
    header = {"encoding": shape.pop("encoding"), "architecture": shape, "info": info}
    return tensor_bytes({name: weights[name] for name in architecture.shapes()}, FORMAT, 1 + architecture.cube, header)


def _info(path: Path, header: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(header.get("info"), dict):
        raise CheckpointError(f"{path} is damaged: it does not say how it was trained")
    return header["info"]


def read_info(path: PathLike | None) -> dict[str, Any]:
    """How a net was trained: `games`, `cpu_hours`, `settings`, `parent` and more."""
    file = resolve_checkpoint(path)
    if is_onnx(file):
        return read_onnx(file).info
    try:
        return _info(file, read_tensors(file, FORMAT, VERSION, header_only=True)[1])
    except CustomNetError:
        return _info(file, read_tensors(file, CUSTOM_FORMAT, CUSTOM_VERSION, header_only=True)[1])


def total_trained(info: dict[str, Any], key: str = "games") -> Any:
    """`games` or `cpu_hours` of a net's own run and of all the runs that it went on from."""
    parent = info.get("parent")
    return info.get(key, 0) + (total_trained(parent, key) if isinstance(parent, dict) else 0)


def read_checkpoint(file: Path) -> tuple[Architecture, Weights, dict[str, Any]]:
    weights, header = read_tensors(file, FORMAT, VERSION)
    try:
        architecture = Architecture(encoding=header["encoding"], **header["architecture"])
    except (KeyError, TypeError, InputError) as error:
        raise CheckpointError(f"{file} holds a net that this bgai cannot build: {error}") from error
    if {name: array.shape for name, array in weights.items()} != architecture.shapes():
        raise CheckpointError(f"{file} is damaged: its weights do not fit its architecture")
    if not all(array.dtype == np.float32 and np.isfinite(array).all() for array in weights.values()):
        raise CheckpointError(f"{file} is damaged: its weights are not all finite float32 numbers")
    return architecture, weights, _info(file, header)
