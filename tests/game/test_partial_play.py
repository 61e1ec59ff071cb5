import random

import pytest
from game_examples import ALL_ROLLS, position, random_position

from bgai.game import IllegalPlayError, PartialPlay, Position


def moves(partial):
    return [(step.source, step.target) for step in partial.next_steps]


def endings(partial, seen):
    if partial.complete:
        yield partial.play()
    for step in partial.next_steps:
        later = PartialPlay(partial.before, partial.dice, [*partial.steps, step])
        if (key := (later.position, later.dice_left)) not in seen:
            seen.add(key)
            yield from endings(later, seen)


def test_stepping_reaches_every_legal_play_and_nothing_else():
    rng = random.Random(2)
    for _ in range(150):
        where, dice = random_position(rng), rng.choice(ALL_ROLLS)
        plays = where.plays(dice)
        assert set(endings(PartialPlay(where, dice), set())) == set(plays), (where, dice)
        for play in plays[:5]:
            assert PartialPlay(where, dice, play.steps).play() == play


def test_a_step_that_would_strand_the_other_die_is_not_offered():
    where = position({24: 1, 7: 1}, {18: 2, 14: 2})
    assert moves(PartialPlay(where, (6, 4))) == [(24, 20), (7, 1)]
    with pytest.raises(IllegalPlayError, match="both dice must be played"):
        PartialPlay(where, (6, 4), [(7, 3)])


def test_only_the_higher_die_is_offered_when_one_alone_can_be_played():
    assert moves(PartialPlay(position({24: 1}, {13: 2}), (6, 5))) == [(24, 18)]


def test_an_unplayable_roll_is_complete_at_once():
    partial = PartialPlay(position({25: 1}, {19: 2}), (6, 6))
    assert partial.complete
    assert str(partial.play()) == ""


def test_a_checker_is_moved_several_dice_at_once_without_hitting_on_the_way():
    partial = PartialPlay(position({24: 1}, {18: 1}), (6, 4))
    assert set(partial.routes(24)) == {18, 20, 14}
    assert str(partial.then(24, 14).play()) == "24/14"
    assert str(partial.then(24, 18).then(18, 14).play()) == "24/18*/14"


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([(24, 19)], "point 19 is blocked"),
        ([(7, 6)], "no checker"),
        ([(8, 6)], "no die"),
        ([(8, 7, 5)], "no die"),
        ([(8, 7), (8, 7)], "no die"),
        ([(99, 98)], "not a step"),
        ([(0, -1)], "not a step"),
        ([(8,)], "not a step"),
        ([(8, 7)], "a 5 is still to be played"),
    ],
)
def test_refusals(steps, reason):
    with pytest.raises(IllegalPlayError, match=reason):
        PartialPlay(Position.start(), (5, 1), steps).play()
