"""Fitting a run to its machine: the device, the process's set-up, and the fastest number format."""

import ctypes
import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_name

from bgai.errors import InputError
from bgai.net.model import Model
from bgai.rules import BOARD_SIZE, Boards
from bgai.rules.simd import MULTIPLIES_BYTES
from bgai.training.learn.integer_layers import body_in
from bgai.training.run.folder import RunProgress
from bgai.training.run.size import architecture_of, memory_limit
from bgai.training.settings import Settings
from bgai.training.starts import odd_starts

_FORMATS = ("precision", "actor")
_CLEARLY_FASTER = 1.25  # so that noise in the timing does not decide
_TRIAL_BOARDS = 256
_SHUTTING = 0.25  # off a new net's gates, this leaves a third open, as training does
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def find_device(name: str, local_rank: int = 0) -> torch.device:
    """Workers that ask for plain `cuda` spread over the machine's GPUs."""
    device = torch.device(name)
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise InputError(f"device mps is not there: torch {torch.__version__} finds no Apple GPU")
    if device.type != "cuda":
        return device
    if not torch.cuda.is_available():
        raise InputError(f"device {name} is not there: torch {torch.__version__} finds no CUDA GPU")
    count = torch.cuda.device_count()
    if device.index is not None and device.index >= count:
        raise InputError(f"device {name} is not there: this machine has cuda:0 to cuda:{count - 1}")
    return torch.device("cuda", local_rank % count if device.index is None else device.index)


def gpu_memories(name: str) -> list[int]:
    """The bytes of each GPU that the workers would use. Apple's shares the machine's memory."""
    device = find_device(name)
    if device.type == "mps":
        return [memory_limit()]
    numbers = range(torch.cuda.device_count()) if name == "cuda" else [device.index]
    return [torch.cuda.get_device_properties(number).total_memory for number in numbers]


def tune_process() -> None:
    torch.set_num_threads(1)
    for kind in ("float32", "float64"):
        np.finfo(kind)  # older NumPy warns if it first measures these while subnormal numbers are flushed
    torch.set_flush_denormal(True)
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        # Otherwise glibc hands every large tensor back to the system, and the next one pays in page faults.
        libc.mallopt(_M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**28)


@contextmanager
def tuned_process() -> Iterator[None]:
    """For a run inside someone else's program, whose own use of torch should find it as it was."""
    threads = torch.get_num_threads()
    tune_process()
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(False)


def _seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _machine_name(device: str) -> str:
    return torch.cuda.get_device_name(find_device(device)) if device.startswith("cuda") else get_host_cpu_name()


def settle_formats(settings: Settings, progress: RunProgress) -> Settings:
    """The formats that were timed are kept while the run stays on the same kind of processor, and else timed again."""
    machine = _machine_name(settings.device)
    if progress.timed_on not in ("", machine, settings.device):  # older runs name only their device
        settings = replace(settings, **dict.fromkeys(progress.timed, "auto"))  # type: ignore[arg-type]
    progress.timed = [name for name in _FORMATS if name in progress.timed or getattr(settings, name) == "auto"]
    progress.timed_on = machine
    return _choose_formats(settings)


def _choose_formats(settings: Settings) -> Settings:
    """Replace each `auto` by what is fastest here. bfloat16 is four times as fast on some processors, and on others
    ten times as slow."""
    if settings.kind == "custom":  # a user's layers may not bear bfloat16 unasked
        return replace(settings, precision="float32" if settings.precision == "auto" else settings.precision)
    model = Model(architecture_of(settings)).to(find_device(settings.device))
    for block in model.blocks:
        block.get_parameter("gate.bias").data -= _SHUTTING
    precision = _fastest_precision(settings, model) if settings.precision == "auto" else settings.precision
    actor = _fastest_actor(settings, model) if settings.actor == "auto" else settings.actor
    return replace(settings, precision=precision, actor=actor)


def _trial_boards(settings: Settings, over_all_workers: int) -> Boards:
    """A GPU's speed depends on the size of a worker's batch. A processor's does not, so a small one will do."""
    count = _TRIAL_BOARDS if settings.device == "cpu" else max(1, over_all_workers // max(1, settings.workers))
    return np.resize(odd_starts(np.random.default_rng(0), _TRIAL_BOARDS), (count, BOARD_SIZE))


def _fastest(trials: Mapping[str, Callable[[], object]]) -> Any:
    """The first, unless a later one is clearly faster than the best before it."""
    best, to_beat = None, math.inf
    for name, work in trials.items():
        if (seconds := _seconds(work)) < to_beat:
            best, to_beat = name, seconds / _CLEARLY_FASTER
    return best


def _fastest_precision(settings: Settings, model: Model) -> Any:
    boards = _trial_boards(settings, settings.td_batch)
    weights = [*model.stem.parameters(), *model.blocks.parameters()]

    def learn(precision: str) -> None:
        model.in_bfloat16 = precision == "bfloat16"
        hidden = body_in(precision, model, boards)
        torch.autograd.grad(hidden.sum(), weights)[0].sum().item()  # which waits for a GPU
        model.in_bfloat16 = False

    integers = "int8" if MULTIPLIES_BYTES else "int16"
    possible = {integers: settings.suits_integers, "float32": True, "bfloat16": _has_bfloat16(settings.device)}
    return _fastest({precision: partial(learn, precision) for precision in possible if possible[precision]})


def _has_bfloat16(device: str) -> bool:
    return device == "cpu" or (device.startswith("cuda") and torch.cuda.is_bf16_supported())


def _fastest_actor(settings: Settings, model: Model) -> Any:
    """Torch always acts in float32, since bfloat16 would make the labels twelve times less exact than int16 does."""
    boards = _trial_boards(settings, settings.games_at_once * settings.play_count)
    nets = {"int16": model.as_net(), "torch": model.as_net(through_torch=True)}
    return _fastest({actor: partial(net, boards) for actor, net in nets.items()})
