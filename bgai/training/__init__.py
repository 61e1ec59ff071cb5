"""Settings, self-play, the learner, the run folder and TensorBoard. The way in is `bgai train`, or `train` here."""

from importlib import import_module
from typing import Any

__all__ = ["train"]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that a typo in a setting is answered without waiting for numba."""
    if name not in __all__:
        raise AttributeError(f"module 'bgai.training' has no attribute {name!r}")
    return getattr(import_module("bgai.training.run.launch"), name)
