"""A turn of a rollout meets the same boards three times: for its luck, for its play, and before the next roll."""

import numpy as np

from bgai.net.evaluator import Evaluation, Evaluator
from bgai.rules import BOARD_SIZE, Boards, distinct


class Recall(Evaluator):
    """An evaluator that asks about each board once, until it is told to forget. It is for one thread."""

    def __init__(self, evaluate: Evaluator) -> None:
        super().__init__(evaluate.pruner, evaluate.has_cube)
        self._evaluate = evaluate.evaluation
        self.forget()

    def forget(self) -> None:
        self._boards: Boards = np.empty((0, BOARD_SIZE), np.int8)
        self._found: Evaluation | None = None

    def evaluation(self, boards: Boards) -> Evaluation:
        known = len(self._boards)
        self._boards, places = distinct(np.concatenate([self._boards, boards]))
        if self._found is None:
            self._found = self._evaluate(self._boards)
        elif len(self._boards) > known:
            self._found = Evaluation.joined([self._found, self._evaluate(self._boards[known:])])
        return self._found.take(places[known:])
