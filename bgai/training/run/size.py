"""The size of a run's net, and refusing a run that cannot fit in memory."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bgai.errors import BgaiError, InputError
from bgai.net.architecture import Architecture, Shapes
from bgai.text import counted
from bgai.training.learn.replay import label_type
from bgai.training.settings import Settings

_PROCESS_BYTES = 350e6  # Python, torch and the kernels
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


def memory_limit() -> float:
    """The machine's memory or its container's, in bytes. Infinite where the system does not say."""
    limits = [math.inf]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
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
    return 4 * (numbers + 2 * weights + bases) + labels + processes * _PROCESS_BYTES


def check_memory(settings: Settings, shapes: Shapes, processes: int) -> None:
    if (needed := needed_bytes(settings, shapes, processes)) > (limit := memory_limit()):
        weights = sum(map(math.prod, shapes.values()))
        raise InputError(
            f"training a net of {weights:,} weights on {counted(processes, 'worker')} "
            f"needs about {needed / 1e9:.1f} GB of memory, and this machine has {limit / 1e9:.1f} GB; {_USE_LESS}"
        )


@contextmanager
def out_of_memory_explained() -> Iterator[None]:
    """For what the estimate cannot know: other programs, a GPU, or a limit on the process."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not re.search("allocate memory|out of memory", str(error)):
            raise
        raise BgaiError(f"the run ran out of memory; {_USE_LESS}") from error
