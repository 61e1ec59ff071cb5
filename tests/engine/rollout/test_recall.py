import numpy as np
from engine_examples import by_race_and_blots, game_boards

from bgai.engine.rollout.recall import Recall
from bgai.net.evaluator import as_evaluator
from bgai.rules import distinct


def test_each_board_is_evaluated_once_until_it_is_forgotten():
    def counting(boards):
        asked.append(len(boards))
        return by_race_and_blots(boards)

    boards, asked = distinct(game_boards(40)[0])[0][:30], []
    recall = Recall(as_evaluator(counting))
    for rows in ([3, 1, 3, 2], [2, 1], [9, 3, 9, 0], range(30)):
        assert np.array_equal(recall(boards[rows]), by_race_and_blots(boards[rows]))
    assert asked == [3, 2, 25]
    recall.forget()
    recall(boards[:4])
    assert asked == [3, 2, 25, 4]
