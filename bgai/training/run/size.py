"""The size of a run's net, and refusing a run that cannot fit in memory."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from bgai.errors import BgaiError, InputError
from bgai.files import available_cores
from bgai.net.architecture import Architecture, Shapes
from bgai.text import counted
from bgai.training.learn.replay import label_type
from bgai.training.settings import Settings

_PROCESS_BYTES = 350e6  # Python, torch and the kernels
_GPU_PROCESS_BYTES = 2e9  # with a GPU's libraries, generously
_GPU_CONTEXT_BYTES = 0.6e9  # that each worker takes of the GPU's own memory before any tensor, generously
_MOST_WORKERS, _MOST_WORKERS_A_GPU = 16, 4  # by default
_GAMES_WORTH_A_WORKER = 32
_USABLE_MEMORY = 0.7  # by default: the rest is for the user's other programs
_COPIES_A_WORKER = 7  # of the weights: learned, averaged, playing, and their gradients as they are passed round
_COPIES_TO_SAVE = 3  # of the state: in use, serialised, and as bytes
_GROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_UNSAVED_WEIGHTS = 2**18  # room for the luck head of the widest net, which checkpoints leave out
_USE_LESS = "use a smaller net, smaller batches or fewer workers"


def architecture_of(settings: Settings) -> Architecture:
    s = settings
    return Architecture(s.kind, s.encoding, s.width, s.hidden, s.blocks, s.pruner, s.cube_weight > 0)


def gradient_bytes(shapes: Shapes) -> int:
    return 4 * (sum(map(math.prod, shapes.values())) + _UNSAVED_WEIGHTS)


def memory_limit() -> int:
    """The machine's memory or its container's, in bytes."""
    limits = [psutil.virtual_memory().total]
    for path in _GROUP_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def needed_bytes(settings: Settings, shapes: Shapes, processes: int) -> float:
    """Roughly, for `processes` workers that learn weights of these shapes."""
    weights, matrices = sum(map(math.prod, shapes.values())), [shape for shape in shapes.values() if len(shape) == 2]
    bases = sum(2 * (rows**2 + columns**2) for rows, columns in matrices) if settings.optimiser == "soap" else 0
    batch = min(settings.td_batch, settings.games_at_once * settings.plies_per_round)
    batch = max(batch, settings.exact_batch) if settings.exact_share else batch
    activations = 2 * batch * sum(rows for rows, _ in matrices) if settings.device == "cpu" else 0
    numbers = _COPIES_A_WORKER * processes * weights + max(activations, (_COPIES_TO_SAVE - 1) * (4 * weights + bases))
    labels = _COPIES_TO_SAVE * settings.replay_size * label_type(settings).itemsize if settings.exact_share else 0
    return (
        4 * (numbers + 2 * weights + bases)
        + labels
        + processes * (_PROCESS_BYTES if settings.device == "cpu" else _GPU_PROCESS_BYTES)
    )


def default_workers(settings: Settings, shapes: Shapes, gpus: Sequence[int] = ()) -> int:
    """One for each core, as far as more still help and fit. `gpus` has the memory of each GPU that the run may use."""
    most = _MOST_WORKERS_A_GPU * len(gpus) or _MOST_WORKERS
    for count in range(min(available_cores(), most, settings.games_at_once // _GAMES_WORTH_A_WORKER), 1, -1):
        needs = _needs(settings, shapes, count, gpus)
        if all(needed <= _USABLE_MEMORY * limit for needed, limit in needs.values()):
            return count
    return 1


def _needs(settings: Settings, shapes: Shapes, processes: int, gpus: Sequence[int]) -> dict[str, tuple[float, int]]:
    """The bytes that a run needs, and those that there are."""
    needs = {"this machine": (needed_bytes(settings, shapes, processes), memory_limit())}
    if gpus:
        a_worker = _GPU_CONTEXT_BYTES + 4 * _COPIES_A_WORKER * sum(map(math.prod, shapes.values()))
        needs["the GPU"] = (math.ceil(processes / len(gpus)) * a_worker, min(gpus))
    return needs


def check_memory(settings: Settings, shapes: Shapes, processes: int, gpus: Sequence[int] = ()) -> None:
    for place, (needed, limit) in _needs(settings, shapes, processes, gpus).items():
        if needed > limit:
            weights = sum(map(math.prod, shapes.values()))
            raise InputError(
                f"training a net of {weights:,} weights on {counted(processes, 'worker')} needs about "
                f"{needed / 1e9:.1f} GB of memory, and {place} has {limit / 1e9:.1f} GB; {_USE_LESS}"
            )


@contextmanager
def out_of_memory_explained() -> Iterator[None]:
    """For what the estimate cannot know: other programs, a GPU, or a limit on the process."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not re.search("(allocate|out of|not enough) memory", str(error)):
            raise
        raise BgaiError(f"the run ran out of memory; {_USE_LESS}") from error
