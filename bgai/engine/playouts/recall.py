"""A turn of a rollout meets the same boards three times: for its luck, for its play, and before the next roll."""

import numpy as np

from bgai.engine.choice import Evaluator, Outcomes
from bgai.rules import BOARD_SIZE, Boards, distinct


class Recall:
    """An evaluator that asks about each board once, until it is told to forget. It is for one thread."""

    def __init__(self, evaluate: Evaluator) -> None:
        self._evaluate = evaluate
        self.forget()

    def forget(self) -> None:
        self._boards: Boards = np.empty((0, BOARD_SIZE), np.int8)
        self._outcomes: Outcomes | None = None

    def __call__(self, boards: Boards) -> Outcomes:
        known = len(self._boards)
        self._boards, places = distinct(np.concatenate([self._boards, boards]))
        if self._outcomes is None:
            self._outcomes = self._evaluate(self._boards)
        elif len(self._boards) > known:
            self._outcomes = np.concatenate([self._outcomes, self._evaluate(self._boards[known:])])
        return self._outcomes.take(places[known:], axis=0)
