"""The tutor's sentences, on positions whose facts are easy to count."""

import pytest
from web_helpers import START, xgid

from bgai.engine.bot import Chances
from bgai.engine.study.reasons import Candidate, play_reasons
from bgai.game import Situation
from bgai.web.play import tutor

EVEN = Chances(0.5, 0.1, 0, 0.1, 0)


def reasons(me, bot, dice, better, worse, chances=EVEN):
    position = Situation.from_id(xgid(me, bot)).position
    plays = [position.parse_play(text, dice) for text in (better, worse)]
    return play_reasons(Candidate("the best play", plays[0], chances), Candidate("your play", plays[1], EVEN))


def test_a_hit_and_the_shots_that_it_leaves():
    assert reasons({13: 2, 1: 2}, {15: 1, 1: 2}, (3, 1), "13/10*/9", "13/12/9")[0] == (
        "The best play hits on the 10-point, which costs the opponent 10 pips; your play does not hit."
    )
    assert "Your play leaves 17 shots in 36; the best play leaves none." in reasons(
        {9: 3, 8: 2, 10: 3}, {24: 1, 1: 2}, (2, 1), "10/8 9/8", "10/7"
    )


def test_a_count_of_shots_says_so_if_it_leaves_out_those_at_back_checkers():
    assert "Your play leaves 17 shots in 36 outside the opponent's home board; the best play leaves none." in reasons(
        {9: 3, 8: 2, 10: 3, 22: 1}, {24: 1, 6: 2}, (2, 1), "10/8 9/8", "10/7"
    )


def test_splitting_the_back_checkers_leaves_no_shots():
    assert reasons(START, START, (3, 1), "8/5 6/5", "24/23 24/21") == [
        "The best play makes the 5-point.",
        "Your play gives up the 24-point.",
    ]


def test_points_made_and_given_up():
    assert reasons(START, START, (4, 4), "24/20(2) 8/4(2)", "13/9(2) 6/2(2)")[:2] == [
        "The best play makes the 4-point and the anchor on the 20-point, and gives up the 8-point and the 24-point.",
        "Your play makes the 2-point and the 9-point.",
    ]


def test_a_prime_counts_only_in_front_of_the_opponent():
    me = {13: 3, 8: 3, 6: 2, 5: 2, 4: 2}
    sentence = "The best play has 5 points in a row to block with; your play has 3."
    assert sentence in reasons(me, {24: 2}, (6, 1), "13/7 8/7", "13/6")
    assert sentence not in reasons(me, {14: 2}, (6, 1), "13/7 8/7", "13/6")


def test_running_into_a_lost_race():
    assert "Your play makes it a pure race, 60 pips behind (80 to 20); the best play keeps contact." in reasons(
        {20: 1, 13: 2, 9: 5}, {7: 2, 3: 2}, (6, 5), "13/7 13/8", "20/9"
    )


def test_bearing_off_and_the_chances():
    assert reasons({6: 2, 2: 2, 1: 2}, {6: 4}, (2, 1), "2/off 1/off", "6/3", Chances(0.6, 0.1, 0, 0.08, 0)) == [
        "The best play bears off 2 checkers; your play bears off none.",
        "Compared with your play, the best play wins 60.0% against 50.0% and loses a gammon 8.0% against 10.0%.",
    ]


@pytest.mark.parametrize(
    ("fields", "sentence"),
    [
        ({}, "Even though the opponent should take, doubling now gains 0.444 over waiting."),
        ({"doubled": True}, "A pass loses 1 point for certain; a take loses 0.89 on average."),
        ({"doubled": True}, "You win 27.8% of games from here, 0.0% with a gammon, and lose a gammon in 0.0%."),
        ({"doubled": True}, "In the race you are 2 pips ahead (2 to 4), with the opponent on roll."),
        ({"doubled": True, "length": 2}, "After a take you win the match 27.8% of the time, and after a pass "),
        ({"cube": 2, "cube_owner": 0}, "There is no cube decision: the opponent owns the cube."),
    ],
)
def test_cube_reasons_in_a_last_roll_position(nets, fields, sentence):
    situation = Situation.from_id(xgid({2: 2}, {1: 2}, **fields))  # 26 rolls of 36 win
    assert any(reason.startswith(sentence) for reason in tutor.analysis(nets.default, situation, 2, 1)["reasons"])
