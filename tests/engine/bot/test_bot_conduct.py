import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from engine_examples import game_boards, home, shipped_bot

from bgai import Bot, Position, Situation
from bgai.errors import InputError
from bgai.game import Match, Rules
from bgai.net import random_net

START = Position.start()
LOST = home({6: 5, 5: 5}, {1: 2})
GAMMONED = home({13: 5, 6: 10}, {1: 2})
GAMMON_IN_DOUBT = home({7: 1, 6: 14}, {1: 2})


@pytest.mark.parametrize(
    "rules", [Rules(3), Rules(2, cube=False), Rules(jacoby=True, beavers=True), Rules(25, reroll_opening=True)]
)
@pytest.mark.parametrize("trained", [True, False])
def test_the_bot_plays_whole_games_by_the_rules(rules, trained):
    bot, match, dice = shipped_bot() if trained else Bot(random_net(1)), Match(rules), random.Random(rules.length)
    while not match.is_over and sum(bool(game.result) for game in match.games) < 2:
        action = bot.act(match, plies=0, may_resign=True)
        if match.phase == "opening":
            match.open(dice.sample(range(1, 7), 2))
        elif action.kind == "roll":
            match.roll((dice.randint(1, 6), dice.randint(1, 6)))
        else:
            match.apply(action)
    assert sum(match.score) >= 2


def action_in(position, may_resign=False, **fields):
    return shipped_bot().act(Match.from_situation(Situation(position, **fields)), may_resign=may_resign)


def test_the_cube_is_turned_and_answered():
    assert action_in(home({5: 1, 2: 1}, {1: 1})).kind == "double"
    assert action_in(home({4: 1, 3: 1}, {1: 1})).kind == "roll"
    assert action_in(home({5: 1, 2: 1}, {1: 1}), doubled=True, beavers=True).kind == "take"
    assert action_in(home({4: 1, 1: 1}, {1: 1}), doubled=True).kind == "drop"
    assert action_in(home({4: 1, 3: 1}, {1: 1}), doubled=True, beavers=True).kind == "beaver"
    assert action_in(home({4: 1, 3: 1}, {1: 1}), doubled=True, beavers=True, max_cube=2).kind == "take"


@pytest.mark.parametrize(("mine", "kind"), [({5: 1, 2: 1}, "raccoon"), ({4: 1, 3: 1}, "roll"), ({6: 2}, "drop")])
def test_a_beaver_is_answered(mine, kind):
    assert action_in(home(mine, {1: 1}), beavers=True, beavered=True, cube=4, cube_owner=0).kind == kind


@pytest.mark.parametrize(
    ("position", "stakes", "level"),
    [
        (START, {}, 0),
        (home({6: 4}, {1: 2}), {}, 0),  # double sixes still win
        (LOST, {}, 1),
        (GAMMONED, {}, 2),
        (GAMMON_IN_DOUBT, {}, 0),
        (GAMMONED, {"jacoby": True}, 1),
        (GAMMON_IN_DOUBT, {"length": 5, "score": (4, 0)}, 1),
        (home({22: 5, 6: 10}, {1: 1}), {}, 3),
        (home({22: 5, 6: 10}, {1: 1}), {"length": 5, "score": (3, 0)}, 2),
    ],
)
def test_the_bot_resigns_only_what_it_is_sure_to_lose(position, stakes, level):
    now = Situation(position, **stakes)
    assert shipped_bot().resignation(now) == level
    if level:
        assert shipped_bot().accepts_resignation(now, now.on_roll, level)
    if level > 1:
        assert not shipped_bot().accepts_resignation(now, now.on_roll, level - 1)


def test_the_bot_resigns_only_when_allowed_and_only_once():
    match = Match.from_situation(Situation(LOST))
    assert shipped_bot().act(match).kind == "roll"
    match.apply(shipped_bot().act(match, may_resign=True))
    assert shipped_bot().act(match).kind == "accept"
    match.reject()
    assert shipped_bot().act(match, may_resign=True).kind == "roll"


def test_a_single_game_is_refused_while_a_gammon_is_possible():
    bot, now = shipped_bot(), Situation(GAMMON_IN_DOUBT)
    assert [bot.accepts_resignation(now, 1, points) for points in (1, 2, 3)] == [False, True, True]
    assert bot.accepts_resignation(now.replace(dice=(6, 5), position=home({7: 1, 6: 7, 5: 7}, {1: 2})), 1, 1)
    assert not bot.accepts_resignation(now.replace(dice=(2, 1)), 1, 1)
    assert not bot.accepts_resignation(Situation(GAMMONED.flipped(), on_roll=0), 1, 1)
    assert bot.accepts_resignation(Situation(START), 0, 1)
    assert action_in(GAMMON_IN_DOUBT, resignation=1, resigner=1).kind == "reject"


@pytest.mark.parametrize("plies", [0, 1, 2, 3])
def test_a_finished_game_has_its_exact_value(plies):
    over = home({1: 1}, {6: 15}).plays((2, 1))[0].after
    assert shipped_bot().evaluate([over], plies).tolist() == [[0, 0, 0, 1, 0]]
    assert shipped_bot().equity(Situation(over), plies) == -2
    assert str(shipped_bot().best_plays([over], [(3, 1)], plies)[0]) == ""


def test_rolls_may_be_pairs_texts_or_arrays():
    for rolls in ([(1, 3)], ["31"], np.array([[3, 1]])):
        assert [str(play) for play in shipped_bot().best_plays([START], rolls)] == ["8/5 6/5"]


def test_an_empty_batch_gives_an_empty_answer():
    bot = shipped_bot()
    assert bot.evaluate([], 2).shape == (0, 5)
    assert bot.roll_equities([]).shape == (0, 21)
    assert bot.best_plays([], [], 2) == bot.choose_plays([]) == bot.rank_plays_many([]) == []
    assert bot.cube_decisions([]) == bot.cube_actions([]) == bot.luck_many([]) == []


ROLLED = Situation(START, (3, 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda bot: bot.evaluate([START], 5), "from 0 to 4, not 5"),
        (lambda bot: bot.evaluate([START], 1.5), "whole number"),
        (lambda bot: bot.cube_decision(ROLLED, -1), "from 0 to 4"),
        (lambda bot: bot.rank_plays(ROLLED, "2"), "whole number"),
        (lambda bot: bot.evaluate(START), "expected a list"),
        (lambda bot: bot.evaluate([START.id]), "expected a Position, not a str"),
        (lambda bot: bot.cube_decision(START), "expected a Situation"),
        (lambda bot: bot.best_plays([START], [(3, 1), (2, 1)]), "as many rolls"),
        (lambda bot: bot.best_plays([START], [(7, 1)]), "1 to 6"),
        (lambda bot: bot.best_boards(np.full((1, 32), 9, np.int8), [(3, 1)]), "zero from index"),
        (lambda bot: bot.best_boards(START.board[None], [(3, 1)], 0, []), "as many situations"),
        (lambda bot: bot.rank_plays(Situation(START)), "not been rolled"),
        (lambda bot: bot.luck(Situation(START)), "not been rolled"),
        (lambda bot: bot.rank_plays(ROLLED, include=START.plays((6, 5))), "another position or roll"),
        (lambda bot: bot.rank_plays_many([ROLLED], include=[]), "as many lists"),
        (lambda bot: bot.match_chance(ROLLED, 0.1), "money play"),
        (lambda bot: bot.accepts_resignation(ROLLED, 0, 4), "a resignation"),
        (lambda bot: Bot("runs/quick"), "Bot.load"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(call, message):
    with pytest.raises(InputError, match=message):
        call(shipped_bot())


def test_threads_and_copies_give_the_same_answers():
    rows = enumerate(zip(*game_boards(16), strict=True))
    situations = [Situation(Position.from_board(board), dice, length=index) for index, (board, dice) in rows]
    copy = pickle.loads(pickle.dumps(shipped_bot()))
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda now: copy.rank_plays(now, 1), situations))
    assert threaded == shipped_bot().rank_plays_many(situations, 1)
