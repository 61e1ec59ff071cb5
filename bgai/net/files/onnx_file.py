"""Nets in ONNX files, ours or anyone's. docs/formats.md says what such a file must take and give."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from bgai.errors import InputError
from bgai.extras import needing
from bgai.net.architecture import CUBE_OUTPUTS, OUTPUTS, PRUNER_SHAPES, Float32s, Weights
from bgai.net.errors import CheckpointError
from bgai.net.evaluator import probability_flaw
from bgai.net.inputs.encoding import ENCODINGS, encode, input_names, input_size
from bgai.rules.board import BOARD_SIZE, START, Boards

VERSION = 1
CUBE = "cube"  # the name of the optional second output
MAX_BYTES = 2**31 - 1  # as in ONNX itself

_KEY = "bgai."
_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_BOARD_TYPES: dict[str, type] = {"int8": np.int8, "int16": np.int16, "int32": np.int32, "int64": np.int64}
_REAL_TYPES: dict[str, type] = {"float": np.float32, "double": np.float64, "float16": np.float16}
_CHUNK = 1024  # boards at a time


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def metadata_of(inputs: tuple[str, ...] | None, info: dict[str, Any], pruner: Weights) -> dict[str, str]:
    """What bgai adds to a file that it exports."""
    stored = base64.b64encode(safetensors.numpy.save(dict(pruner))).decode() if pruner else None
    values = {"version": VERSION, "inputs": inputs, "info": info, "pruner": stored}
    return {_KEY + name: json.dumps(value) for name, value in values.items() if value is not None}


def read_onnx(path: Path) -> "OnnxForward":
    if path.stat().st_size > MAX_BYTES:
        raise CheckpointError(f"{path} is larger than 2 GB, the most that an ONNX file can be")
    return OnnxForward(path.read_bytes(), str(path))


class OnnxForward:
    """Boards to the file's outputs, on one thread. It holds the file's bytes, so workers need not find it again."""

    def __init__(self, content: bytes, name: str) -> None:
        self._content, self._name = content, name
        try:
            metadata = _checked_metadata(content)
            self.info, self.pruner_weights = _info(metadata), _pruner_weights(metadata)
            self._session = _start(content)
            self._input, self._type, self.inputs = _input(self._session, metadata)
            outputs = [output.name for output in self._session.get_outputs()]
            self.has_cube = CUBE in outputs[1:]
            self._widths = dict(zip(outputs, [OUTPUTS], strict=False)) | ({CUBE: CUBE_OUTPUTS} if self.has_cube else {})
        except InputError as error:
            raise CheckpointError(f"{name}: {error}") from error
        self(np.tile(START, (3, 1)))

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxForward, (self._content, self._name)

    def __call__(self, boards: Boards) -> Float32s:
        out = np.empty((len(boards), sum(self._widths.values())), np.float32)
        for start in range(0, len(boards), _CHUNK):
            out[start : start + _CHUNK] = self._run(boards[start : start + _CHUNK])
        if flaw := probability_flaw(out):
            raise CheckpointError(f"{self._name} {flaw}")
        return out.clip(0, 1, out=out)

    def _run(self, boards: Boards) -> Float32s:
        given: np.ndarray = np.ascontiguousarray(encode(boards, self.inputs) if self.inputs else boards, self._type)
        try:
            outputs = self._session.run(list(self._widths), {self._input: given})
        except Exception as error:  # the runtime's errors have no common class
            raise CheckpointError(f"{self._name} failed on a batch of shape {given.shape}: {error}") from error
        for output, (name, width) in zip(outputs, self._widths.items(), strict=True):
            is_array = isinstance(output, np.ndarray)
            if not is_array or output.shape != (len(boards), width) or output.dtype.kind != "f":
                found = f"{output.dtype} of shape {output.shape}" if is_array else f"a {type(output).__name__}"
                raise CheckpointError(
                    f"{self._name} must give floats of shape ({len(boards)}, {width}) for {len(boards)} boards, "
                    f"but its output {name!r} is {found}"
                )
        return np.hstack(outputs)


def _parts(message: Any) -> Iterator[Any]:
    """A protobuf message, and all those inside it."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(part)


def _checked_metadata(content: bytes) -> dict[str, Any]:
    """bgai's entries, from a file that can only do arithmetic on its own numbers."""
    with needing("onnx"):
        import onnx
        from google.protobuf.message import DecodeError  # type: ignore[import-untyped]

    try:
        model = onnx.ModelProto.FromString(content)
    except DecodeError as error:
        raise InputError("it is truncated, damaged or not an ONNX file") from error
    if not model.graph.output:
        raise InputError("it is truncated, damaged or not an ONNX file: it has no outputs")
    for part in _parts(model):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location == part.EXTERNAL):
            raise InputError("it keeps weights in another file; export it as one file (in torch: external_data=False)")
        if isinstance(part, onnx.NodeProto) and part.domain not in _STANDARD_DOMAINS:
            raise InputError(f"it uses {part.domain}.{part.op_type}, and only ONNX's standard operators are run")
        if isinstance(part, onnx.NodeProto) and part.op_type == "Loop":
            raise InputError("it has a Loop, which might never end")
    metadata = {}
    for entry in model.metadata_props:
        if isinstance(entry.key, str) and entry.key.startswith(_KEY):
            try:
                metadata[entry.key.removeprefix(_KEY)] = json.loads(entry.value)
            except (ValueError, RecursionError) as error:
                raise InputError(f"its metadata {entry.key} is not JSON ({error})") from error
    if metadata.get("version", VERSION) != VERSION:
        raise InputError(f"it has format version {metadata['version']}; upgrade bgai to read it")
    return metadata


def _info(metadata: dict[str, Any]) -> dict[str, Any]:
    run = info = metadata.get("info", {})
    while True:
        counts = [run.get(key, 0) for key in ("games", "cpu_hours")] if isinstance(run, dict) else [-1]
        if not all(type(count) in (int, float) and 0 <= count < 1e18 for count in counts):
            raise InputError(f"its metadata {_KEY}info must be a JSON object, with numbers for any games and cpu_hours")
        if not (run := run.get("parent")):
            return info


def _pruner_weights(metadata: dict[str, Any]) -> Weights:
    if "pruner" not in metadata:
        return {}
    try:
        weights = safetensors.numpy.load(base64.b64decode(metadata["pruner"]))
    except (SafetensorError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"its pruning net is damaged ({error})") from error
    sound = all(array.dtype == np.float32 and np.isfinite(array).all() for array in weights.values())
    if not sound or {name: array.shape for name, array in weights.items()} != PRUNER_SHAPES:
        raise InputError("its pruning net is damaged")
    return weights


def _start(content: bytes) -> Any:
    with needing("onnx"):
        import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # errors come as exceptions
    options.add_session_config_entry("session.load_model_format", "ONNX")  # the format that was checked
    try:
        return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"], enable_fallback=False)
    except Exception as error:
        raise InputError(f"ONNX Runtime cannot load it: {error}") from error


def _input(session: Any, metadata: dict[str, Any]) -> tuple[str, type, tuple[str, ...] | None]:
    """The input's name and type, and the features that it takes, or None for boards."""
    encodings = {input_size(name): (name,) for name in ENCODINGS}
    choices = ", ".join(f"[N, {size}] for {name}" for size, (name,) in encodings.items())
    wanted = f"[N, {BOARD_SIZE}] for boards, {choices}, or the features named in its metadata {_KEY}inputs"
    given = session.get_inputs()
    if len(given) != 1 or len(given[0].shape) != 2:
        raise InputError(f"it must have one input: {wanted}; it has {[each.shape for each in given]}")
    (batch, width), kind = given[0].shape, given[0].type.removeprefix("tensor(").removesuffix(")")
    if isinstance(batch, int):
        raise InputError(f"it takes batches of {batch} only; export it with a dynamic first axis")
    names = input_names(metadata["inputs"]) if "inputs" in metadata else encodings.get(width)
    if names is None and width != BOARD_SIZE:
        raise InputError(f"its input must be {wanted}; it is [N, {width}]")
    if names is not None and isinstance(width, int) and width != input_size(names):
        raise InputError(f"its input is [N, {width}], but the features that it names make [N, {input_size(names)}]")
    types = _REAL_TYPES if names else _BOARD_TYPES | _REAL_TYPES
    if kind not in types:
        raise InputError(f"its input must be of type {', '.join(types)}, not {kind}")
    return given[0].name, types[kind], names
