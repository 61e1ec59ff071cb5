"""What the engine asks of whatever judges boards: a net, a user's function, or a wrapper round either."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bgai.errors import InputError
from bgai.net.architecture import CUBE_OUTPUTS, OUTPUTS, Float32s
from bgai.net.outcomes import Outcomes, invert, settle
from bgai.net.pruner import Pruner
from bgai.rules.board import Boards, as_boards, checked_boards

EvaluatorLike = Callable[[Boards], Outcomes]  # an `Evaluator`, or a plain function for `as_evaluator`

_ROUNDING = 1e-3


class Evaluation(NamedTuple):
    """All that an evaluator says of N boards."""

    outcomes: Outcomes  # [N, 5]
    corrections: Float32s  # [N, 3] a learned cube's outputs, from -1/2 to 1/2; zero where nothing was learned

    @classmethod
    def plain(cls, outcomes: Outcomes) -> "Evaluation":
        return cls(outcomes, np.zeros((len(outcomes), CUBE_OUTPUTS), np.float32))

    @classmethod
    def joined(cls, parts: Iterable["Evaluation"]) -> "Evaluation":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: NDArray[np.int64]) -> "Evaluation":
        return Evaluation(self.outcomes.take(rows, axis=0), self.corrections.take(rows, axis=0))

    def inverted(self) -> "Evaluation":
        """With the other side's outcomes. The corrections always belong to the side about to roll."""
        return Evaluation(invert(self.outcomes), self.corrections)


class Evaluator(ABC):
    """Judges [N, 32] boards for the side about to roll, and declares what else it offers."""

    def __init__(
        self, pruner: Pruner | None, has_cube: bool, info: dict[str, Any] | None = None, path: Path | None = None
    ) -> None:
        self.pruner = pruner  # shortlists the plays that are worth evaluating
        self.has_cube = has_cube  # whether its evaluations hold a learned cube's corrections
        self.info = info or {}  # how it was trained
        self.path = path  # the file that it came from

    @abstractmethod
    def evaluation(self, boards: Boards) -> Evaluation:
        """New arrays, which the caller may change."""

    def __call__(self, boards: Boards) -> Outcomes:
        return self.evaluation(checked_boards(boards)).outcomes

    @property
    def coarse(self) -> "Evaluator":
        """A faster and slightly less exact twin, if there is one. It is for values of which only a mean is read."""
        return self

    @property
    def with_cube(self) -> Callable[[Boards], Float32s] | None:
        """The form in which a function offers a learned cube: [N, 8], the outcomes and then the corrections."""
        return self._side_by_side if self.has_cube else None

    def _side_by_side(self, boards: Boards) -> Float32s:
        return np.hstack(self.evaluation(checked_boards(boards)))


def as_evaluator(given: EvaluatorLike) -> Evaluator:
    """The door for users' functions. Behind it, nothing needs to ask what kind of thing an evaluator is."""
    if not callable(given):
        raise InputError(f"expected an evaluator, not a {type(given).__name__}: Bot.load takes a path")
    return given if isinstance(given, Evaluator) else _Function(given)


def probability_flaw(given: NDArray[Any]) -> str | None:
    """Why these numbers are not probabilities, as the end of a sentence about whatever gave them."""
    if (fit := np.abs(given - 0.5) <= 0.5 + _ROUNDING).all():
        return None
    hint = " (for logits, end the net with a sigmoid; divide percentages by 100)" if np.isfinite(given).all() else ""
    return f"must give finite probabilities from 0 to 1, not {given[~fit][0]:g}{hint}"


class _Function(Evaluator):
    """Anyone's function, refused if its answer is malformed, and held to the rules: a finished game is exact."""

    def __init__(self, function: EvaluatorLike) -> None:
        self._function = function
        self._lock = threading.Lock()  # deep searches use threads, and the function may keep buffers or other state
        self._with_cube = getattr(function, "with_cube", None)
        super().__init__(getattr(function, "pruner", None), has_cube=self._with_cube is not None)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Function, (self._function,)

    def evaluation(self, boards: Boards) -> Evaluation:
        boards = as_boards(boards)
        width = OUTPUTS + CUBE_OUTPUTS * self.has_cube
        with self._lock:
            given = np.array((self._with_cube or self._function)(boards) if len(boards) else np.empty((0, width)))
        if given.shape != (len(boards), width) or given.dtype.kind not in "fiub":
            wanted = f"numbers of shape ({len(boards)}, {width}), five probabilities a board"
            raise InputError(f"an evaluator must give {wanted}, not {given.dtype} of shape {given.shape}")
        if not np.isfinite(given).all():
            raise InputError(f"an evaluator must give finite probabilities, not {given[~np.isfinite(given)][0]}")
        if flaw := probability_flaw(given[:, :OUTPUTS]) or probability_flaw(given[:, OUTPUTS:] + 0.5):
            raise InputError(f"an evaluator {flaw}")
        outcomes = np.array(given[:, :OUTPUTS], np.float32, order="C").clip(0, 1)
        settle(boards, outcomes)
        if self.has_cube:
            return Evaluation(outcomes, given[:, OUTPUTS:].astype(np.float32))
        return Evaluation.plain(outcomes)
