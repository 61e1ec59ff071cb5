import contextlib
import random

import numpy as np
import pytest
from game_examples import ALL_ROLLS, position, random_position
from hypothesis import given
from hypothesis import strategies as st

from bgai.errors import PositionError
from bgai.game import AmbiguousPlayError, DiceError, IllegalPlayError, Position, UnreadablePlayError
from bgai.game.dice import parse_dice

START = Position.start()
BLOT_ON_11 = position({13: 2, 6: 2}, {11: 1, 19: 2})
ON_THE_BAR = position({25: 1, 13: 2}, {19: 2, 1: 2})
BEARING_OFF = position({6: 2, 5: 2, 2: 1}, {20: 3})
BLOTS_ON_THE_WAY = position({24: 1, 3: 2}, {18: 1, 20: 1})


def test_the_documented_example():
    play = START.parse_play("8/5 6/5", (3, 1))
    assert (str(play), play.after.id, play.after.pips) == ("8/5 6/5", "sGfwATDgc/ABMA", (167, 163))
    assert play.steps == ((8, 5, 3, False), (6, 5, 1, False))
    assert play in set(START.plays((1, 3)))


@pytest.mark.parametrize(
    ("where", "dice", "meant", "spellings"),
    [
        (
            START,
            (6, 4),
            "24/14",
            ["24/14", "24/18/14", "24/20/14", "18/14 24/18", "24 14", "1/11", "1/7/11", "64: 24/14"],
        ),
        (START, (3, 1), "8/5 6/5", ["6/5 8/5", "8/5,6/5", "8/5; 6/5;", "8-5 6-5", "8–5 6—5", "8−5, 6‑5", "8 5 6 5"]),
        (
            START,
            (3, 1),
            "8/5 6/5",
            ["\t8 / 5 \t 6/ 5\r\n", "8/5\u00a06/5", "８／５ ６／５", "\ufeff8/5 6/5.", "8/5 6/5!"],
        ),
        (START, (3, 1), "8/5 6/5", ["17/20 19/20", "17-20, 19-20", "8->5 6→5", "8/5* 6/5", "1-3: 8/5 6/5"]),
        (START, (1, 1), "8/7(2) 6/5(2)", ["6/5(2) 8/7(2)", "6/5 [2] 8/7 ( 2 )", "6/5x2, 8/7 ×2", "6/5(2)8/7(2)"]),
        (START, (4, 4), "13/5(2)", ["13/9/5(2)", "13/9(2) 9/5(2)", "9/5 13/5 13/9", "12/20(2)"]),
        (BLOT_ON_11, (2, 1), "13/11* 6/5", ["13/11 6/5", "13/11*6/5", "6/5 13/11 *", "12/14* 19/20"]),
        (BLOT_ON_11, (2, 2), "13/11*(2) 6/4(2)", ["13/11(2)* 6/4(2)", "13/11* 13/11 6/4[2]"]),
        (BLOT_ON_11, (2, 1), "13/10", ["13/10", "13/12/10"]),
        (BLOT_ON_11, (2, 1), "13/11*/10", ["13/11*/10", "13/11/10", "13/11 11/10", "13/10*", "13/11 * / 10"]),
        (position({24: 1}, {14: 1}), (6, 4), "24/14*", ["1/11*", "1/11", "24/14"]),
        (ON_THE_BAR, (2, 1), "bar/24 13/11", ["Bar/24 13/11", "13/11 25/24", "B/24 13/11", "BAR-1 12-14", "0/1 12/14"]),
        (ON_THE_BAR, (6, 4), "bar/15", ["bar/21/15", "bar/15", "bar/10"]),
        (BEARING_OFF, (6, 5), "6/off 5/off", ["6/0 5/0", "5/OFF 6/Off", "6/o 5/o", "19/off 20/off", "19/25 20/25"]),
        (position({25: 1}, {19: 2}), (6, 6), "", ["", " ", "Cannot Move", "no move", "66:"]),
    ],
)
def test_plays_are_read_as_people_type_them(where, dice, meant, spellings):
    assert {text: str(where.parse_play(text, dice)) for text in spellings} == dict.fromkeys(spellings, meant)


@pytest.mark.parametrize(
    ("where", "dice", "text", "reason"),
    [
        (START, (3, 1), "8/5 7/6", "no checker to move from point 7"),
        (START, (3, 1), "bar/22 6/5", "no checker to move from the bar"),
        (START, (5, 1), "24/19 6/5", "point 19 is blocked"),
        (START, (6, 5), "24/19/13", "point 19 is blocked"),
        (START, (3, 1), "8/2 6/5", "8/2 is 6 pips"),
        (START, (3, 1), "8/4 6/5", "more than the dice give"),
        (START, (3, 1), "8/5 13/10", "no die is left for"),
        (START, (3, 1), "8/5 6/5 6/5", "3 moves, and the roll gives 2"),
        (START, (3, 1), "8/5", "both dice can be played, so both must be, and that leaves the 1"),
        (START, (3, 3), "8/5(3)", "4 moves can be made"),
        (START, (3, 1), "", "a checker can move"),
        (START, (6, 1), "6/off 6/5", "every checker in the home board"),
        (START, (3, 1), "42: 8/5 6/5", "the roll is 3-1"),
        (START, (3, 1), "17/20 18/19", "no checker to move from point 7"),
        (ON_THE_BAR, (2, 1), "13/11 13/12", "bar must enter first"),
        (position({25: 1, 13: 2}, {1: 2}), (5, 5), "bar/20", "4 moves can be made"),  # not bar/5, numbered upward
        (BEARING_OFF, (4, 3), "2/off 6/3", "4 cannot bear off from point 2"),
        (position({24: 1}, {13: 2}), (6, 5), "24/19", "must be the higher, the 6"),
        (position({24: 1, 8: 2}, {18: 2, 19: 2}), (6, 5), "24/13", "point 18 is blocked, and point 19 is blocked"),
        (position({25: 1}, {19: 2}), (6, 6), "bar/19", "no checker can move"),
    ],
)
def test_an_illegal_play_is_refused_with_the_reason(where, dice, text, reason):
    with pytest.raises(IllegalPlayError, match=reason):
        where.parse_play(text, dice)


@pytest.mark.parametrize(
    "text",
    ["hello", "8/", "/5", "8", "8/5 6", "26/23", "8/5(0)", "8/8", "8/5 19/20", "off/3", "8/56/5", "8/5 " * 10**5, None],
    ids=lambda text: str(text)[:12],
)
def test_unreadable_text(text):
    with pytest.raises(UnreadablePlayError):
        START.parse_play(text, (3, 1))


def test_a_play_is_ambiguous_if_both_routes_hit():
    with pytest.raises(AmbiguousPlayError, match=r"write 24/18\*/14 or 24/20\*/14"):
        BLOTS_ON_THE_WAY.parse_play("24/14", (6, 4))


def test_the_three_refusals_are_separate_value_errors():
    kinds = [UnreadablePlayError, IllegalPlayError, AmbiguousPlayError]
    assert all(issubclass(kind, ValueError) for kind in kinds)
    assert sum(issubclass(one, other) for one in kinds for other in kinds) == 3


def test_any_route_judges_by_the_result_alone():
    assert str(START.parse_play("24/19 19/13", (6, 5), any_route=True)) == "24/13"
    with pytest.raises(IllegalPlayError):
        START.parse_play("8/4 6/5", (3, 1), any_route=True)


def test_every_play_reads_back_from_its_notation_and_from_its_steps():
    rng = random.Random(1)
    for _ in range(400):
        where, dice = random_position(rng), rng.choice(ALL_ROLLS)
        plays = where.plays(dice)
        for play in rng.sample(plays, min(len(plays), 8)):
            by_die = [f"{step.source}/{step.target}" for step in play.steps]
            upward = [f"{25 - step.source}-{25 - step.target}" for step in play.steps]
            for text in str(play), str(play).replace("*", ""), " ".join(reversed(by_die)), ",".join(upward):
                assert where.parse_play(text, dice) == play, (where, dice, text)


@given(
    st.text(max_size=12)
    | st.lists(st.sampled_from(["24", "13", "21", "10", "bar", "off", "(2)", *"8650/-*, ٣²"])).map("".join)
)
def test_any_text_gives_a_legal_play_or_a_refusal(text):
    with contextlib.suppress(UnreadablePlayError, IllegalPlayError, AmbiguousPlayError):
        assert START.parse_play(text, (3, 3)) in START.plays((3, 3))


@pytest.mark.parametrize("text", ["31", "13", "3-1", "3 1", " 3\t1\n", "3,1", "3–1", "(3, 1)", "3/1", "３１"])
def test_dice_are_read(text):
    assert parse_dice(text) == (3, 1)


@pytest.mark.parametrize(
    "dice", ["", "3", "71", "30", "311", "-31", "ab", (0, 1), (7, 1), (3,), (1, 2, 3), (1.5, 2), 31, None]
)
def test_bad_dice_are_refused(dice):
    with pytest.raises(DiceError, match="not a roll"):
        START.plays(dice)


@pytest.mark.parametrize(
    "board",
    [[0] * 26, [1] * 5, [0, 16, -1] + [0] * 23, [0, 257, -1] + [0] * 23, [1, 1, -1] + [0] * 23, [0.5] * 26, "board"],
)
def test_impossible_boards_are_refused(board):
    with pytest.raises(PositionError):
        Position.from_board(board)


def test_a_position_cannot_be_changed_through_its_board():
    board = np.array(START.board)
    copy = Position.from_board(board)
    board[6] = 0
    assert copy == START
    with pytest.raises(ValueError, match="read-only"):
        copy.board[6] = 0
