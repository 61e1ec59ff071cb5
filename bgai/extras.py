"""Libraries that only some features need."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from bgai.errors import BgaiError

TRAINING_LIBRARIES = ("torch", "tensorboard")  # pyproject.toml leaves each out where it cannot be installed


class MissingExtraError(BgaiError, ImportError):
    """An optional library is not installed."""


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Put around the imports of an extra's libraries, so that a missing one is answered with how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs {error.name}; in the folder of bgai\'s source, run: pip install ".[{extra}]"'
        ) from error


def why_missing(library: str) -> str:
    """For one of the `TRAINING_LIBRARIES`."""
    machines = "Intel Macs or Windows on ARM" if library == "torch" else "Windows on ARM"
    return f"this needs {library}, which is not available for {machines}; elsewhere, run: pip install {library}"


def check_can_train() -> None:
    """Before a run has a folder, and without the seconds that importing torch takes."""
    for library in TRAINING_LIBRARIES:
        if not find_spec(library):
            raise MissingExtraError(why_missing(library))
