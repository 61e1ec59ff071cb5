"""The parts of the method that a user may replace. A run records their names, and never imports one."""

import pickle
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bgai.errors import InputError
from bgai.net.user_code import ModelSource, fingerprint_of, name_of

if TYPE_CHECKING:
    from torch import Tensor, nn, optim

Callback = Callable[[dict[str, Any]], bool | None]


@dataclass(frozen=True)
class Method:
    model: ModelSource | None = None
    targets: Callable[[Any, Any], tuple[Any, Any]] | None = None
    loss: "Callable[[Tensor, Tensor], Tensor] | None" = None
    optimiser: "Callable[[Iterator[nn.Parameter]], optim.Optimizer] | None" = None

    def __post_init__(self) -> None:
        for part, code in self._replaced().items():
            if not callable(code):
                raise InputError(f"{part} must be a function, not {code!r}")

    def _replaced(self) -> dict[str, Any]:
        parts = {"targets": self.targets, "loss": self.loss, "optimiser": self.optimiser}
        return {part: code for part, code in parts.items() if code is not None}

    @property
    def names(self) -> dict[str, str]:
        """Of the parts besides the model, as text for people."""
        return {part: name_of(code) for part, code in self._replaced().items()}

    @property
    def fingerprint(self) -> str | None:
        """Of the same parts. It changes when one of them is edited."""
        return fingerprint_of(*self._replaced().values()) if self._replaced() else None

    def check_same(self, names: dict[str, str]) -> None:
        """A resumed run must be given the parts that it began with. They may have moved to another file."""
        for part in names | self.names:
            then, now = (each.get(part, "bgai's own") for each in (names, self.names))
            if then.rpartition(":")[2] != now.rpartition(":")[2]:
                raise InputError(
                    f"this run has {then} as its {part}, not {now}, and bgai never runs code that a file names: "
                    "resume it from Python, and give `train` the same targets, loss and optimiser as before"
                )

    @property
    def is_shareable(self) -> bool:
        """Whether other processes can import it, as they cannot a lambda, or code from a notebook."""
        try:
            pickled = pickle.dumps(self)
        except (pickle.PicklingError, AttributeError, TypeError):
            return False
        return b"__main__" not in pickled or hasattr(sys.modules["__main__"], "__file__")


OURS = Method()


def method_and_settings(
    model: ModelSource | None, targets: Any, loss: Any, optimiser: Any = None, **overrides: Any
) -> tuple[Method, dict[str, Any]]:
    """The keywords of `train`, parted into code and the settings that go with it."""
    method = Method(model, targets, loss, None if isinstance(optimiser, str) else optimiser)
    if optimiser:
        overrides["optimiser"] = "custom" if method.optimiser else optimiser
    if targets and overrides.setdefault("exact_share", 0):
        raise InputError("your targets replace the exact ones: leave out exact_share")
    return method, overrides
