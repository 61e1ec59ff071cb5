"""Fitting a run to its machine: the device, the process's set-up, and the fastest number format."""

import ctypes
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_name

from bgai.errors import InputError
from bgai.net.model import Model
from bgai.rules import START
from bgai.training.learn.sparse_layers import sparse_body
from bgai.training.run.folder import RunProgress
from bgai.training.run.size import architecture_of
from bgai.training.settings import Settings
from bgai.training.starts import odd_starts

_FORMATS = ("precision", "actor")
_CLEARLY_FASTER = 1.25  # so that noise in the timing does not decide
_SHUTTING = 0.25  # off a new net's gates, this leaves a third open, as training does
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def find_device(name: str, local_rank: int = 0) -> torch.device:
    """Workers that ask for plain `cuda` spread over the machine's GPUs."""
    device, count = torch.device(name), torch.cuda.device_count()
    if device.type == "cpu":
        return device
    if not torch.cuda.is_available():
        raise InputError(f"device {name} is not there: torch {torch.__version__} finds no CUDA GPU")
    if device.index is not None and device.index >= count:
        raise InputError(f"device {name} is not there: this machine has cuda:0 to cuda:{count - 1}")
    return torch.device("cuda", local_rank % count if device.index is None else device.index)


def tune_process() -> None:
    torch.set_num_threads(1)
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
    return get_host_cpu_name() if device == "cpu" else torch.cuda.get_device_name(find_device(device))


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
    on_cpu = settings.device == "cpu"
    boards = odd_starts(np.random.default_rng(0), 256) if on_cpu else np.tile(START, (8192, 1))
    for block in model.blocks:
        block.get_parameter("gate.bias").data -= _SHUTTING
    weights = [*model.stem.parameters(), *model.blocks.parameters()]

    def learning_seconds(precision: str) -> float:
        model.in_bfloat16 = precision == "bfloat16"
        body = partial(sparse_body, model) if precision == "int16" else model.body
        return _seconds(lambda: torch.autograd.grad(body(boards).sum(), weights)[0].sum().item())

    precision, actor = settings.precision, settings.actor
    if precision == "auto":
        precision = "int16" if settings.suits_int16 else "float32"
        to_beat = learning_seconds(precision) / _CLEARLY_FASTER
        for other in ("float32", "bfloat16"):
            if other != precision and (seconds := learning_seconds(other)) < to_beat:
                precision, to_beat = other, seconds / _CLEARLY_FASTER
    if actor == "auto":
        actor = "int16" if on_cpu else "torch"
        if on_cpu and precision == "bfloat16":
            model.in_bfloat16 = True
            net = model.as_net()
            if _seconds(lambda: model.outputs(boards)) * _CLEARLY_FASTER < _seconds(lambda: net(boards)):
                actor = "torch"
    return replace(settings, precision=precision, actor=actor)
