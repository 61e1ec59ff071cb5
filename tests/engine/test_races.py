import numpy as np
import pytest
from engine_examples import game_boards, home, shipped_bot

from bgai import Bot, Situation
from bgai.engine.race import apply_race_model
from bgai.engine.rollout import Settings, roll_out
from bgai.net import random_net
from bgai.rules import has_contact

BOT = shipped_bot()


def test_a_race_that_rollouts_and_gnubg_put_at_70_6_percent():
    race = Situation.from_id("XGID=--ABCCC-AB-------bcccbb---:0:0:1:00:3:5:0:7:10")
    assert [BOT.cube_decision(race, plies).outcomes.win for plies in range(3)] == pytest.approx([0.706] * 3, abs=0.004)


def test_the_race_model_judges_a_race_as_its_rollout_does_whatever_the_net_says():
    bot = Bot(random_net()).with_tables(True, race_model=True)
    position = home({9: 2, 7: 1, 6: 3, 5: 2, 3: 1}, {6: 4, 5: 3, 4: 2, 3: 2})
    rolled = roll_out(BOT, Situation(position, max_cube=1), Settings(72, workers=1)).lines[0].outcomes.win
    assert 0.2 < rolled < 0.8
    assert bot.evaluate([position])[0, 0] == pytest.approx(rolled, abs=0.005)


@pytest.mark.parametrize(("mine", "theirs"), [({7: 1, 1: 4}, {1: 4}), ({10: 1, 1: 6}, {1: 8}), ({8: 1}, {1: 1})])
def test_a_straggler_is_judged_as_looking_ahead_into_the_table_shows(mine, theirs):
    position = home(mine, theirs)
    assert BOT.evaluate([position])[0, 0] == pytest.approx(BOT.evaluate([position], 3)[0, 0], abs=0.02)


def test_only_running_races_are_touched_and_no_batch_matters():
    def from_halves(boards):
        outcomes = np.full((len(boards), 5), 0.5, np.float32)
        apply_race_model(boards, outcomes)
        return outcomes

    boards = np.concatenate([game_boards(200)[0], [home({}, {9: 5}).board]])
    outcomes, untouched = from_halves(boards), np.append(has_contact(boards)[:-1], True)
    assert (outcomes[untouched] == 0.5).all()
    assert (outcomes[~untouched, 0] != 0.5).all()
    assert (outcomes[:, 1] <= outcomes[:, 0]).all()
    assert (outcomes[:, 3] <= 1 - outcomes[:, 0]).all()
    assert np.array_equal(outcomes, np.concatenate([from_halves(board[None]) for board in boards]))
