import json
import pickle
import random

import pytest
from game_examples import FIXTURES, act_at_random, random_match

from bgai.errors import InputError
from bgai.game import Action, ActionError, IllegalPlayError, Match, MatchFormatError, Position, Result, Rules, Situation

ALL_RULES = [
    Rules(),
    Rules(jacoby=True, beavers=True),
    Rules(length=7),
    Rules(length=3, cube=False, reroll_opening=True),
    Rules(length=5, crawford=False),
]
ABOUT_TO_GAMMON = "-A-----a-----------gg-----:{cube}:1:21:0:0:{rules}:0:10"


def play_text(match, text):
    match.play(match.situation.position.parse_play(text, match.situation.dice))


def before_second_roll(rules, score=(0, 0)):
    """Player 0 has opened, and player 1 is about to roll."""
    match = Match(rules, score=score)
    open_game(match)
    return match


def open_game(match):
    match.open((3, 1))
    play_text(match, "8/5 6/5")


def lose(match, player, level=1):
    match.resign(level, player)
    match.accept()


def test_the_higher_opening_die_starts_and_plays_both():
    match = Match()
    with pytest.raises(ActionError, match="thrown again"):
        match.open((4, 4))
    match.open((2, 5))
    assert (match.phase, match.to_act, match.situation.dice) == ("move", 1, (5, 2))
    with pytest.raises(ActionError, match="still being played"):
        match.open((2, 5))


def test_with_reroll_opening_the_starter_throws_afresh_but_cannot_double():
    match = Match(Rules(reroll_opening=True))
    match.open((5, 2))
    assert (match.to_act, match.allowed) == (0, {"roll", "resign"})
    match.roll((6, 6))
    assert match.situation.dice == (6, 6)


def test_a_take_hands_over_the_cube():
    match = before_second_roll(Rules())
    match.double()
    assert (match.to_act, match.allowed, match.situation.cube) == (0, {"take", "drop", "resign"}, 1)
    match.take()
    assert (match.to_act, match.situation.cube, match.situation.cube_owner) == (1, 2, 0)
    with pytest.raises(ActionError, match="opponent owns the cube"):
        match.double()


def test_a_drop_costs_the_cube_before_the_double():
    match = before_second_roll(Rules())
    match.double()
    match.drop()
    assert (match.games[0].result, match.score, match.phase) == (Result(1, 1, 1, "dropped"), (0, 1), "opening")


def test_beavers_and_raccoons_leave_the_cube_with_the_taker():
    match = before_second_roll(Rules(beavers=True))
    match.double()
    match.beaver()
    assert (match.situation.cube, match.situation.cube_owner, match.to_act) == (4, 0, 1)
    match.drop()
    assert match.score == (2, 0)
    match.undo()
    match.raccoon()
    assert (match.situation.cube, match.situation.cube_owner, match.allowed) == (8, 0, {"roll", "resign"})


@pytest.mark.parametrize(("cube", "rules", "points"), [("0:0", 0, 2), ("0:0", 1, 1), ("1:-1", 1, 4)])
def test_under_the_jacoby_rule_gammons_need_a_turned_cube(cube, rules, points):
    match = Match.from_situation(Situation.from_id(ABOUT_TO_GAMMON.format(cube=cube, rules=rules)))
    play_text(match, "1/off")
    assert match.games[0].result == Result(1, points, 2, "played")


def test_there_is_one_crawford_game_and_then_the_cube_returns():
    match = before_second_roll(Rules(length=5), score=(3, 0))
    seen = []
    for loser in (1, 0, 0):
        lose(match, loser)
        open_game(match)
        seen.append((match.score, match.situation.crawford, match.situation.post_crawford, "double" in match.allowed))
    assert seen == [((4, 0), True, False, False), ((4, 1), False, True, True), ((4, 2), False, True, True)]
    lose(match, 1, level=3)
    assert (match.phase, match.winner, match.score, match.allowed) == ("over", 0, (7, 2), set())
    with pytest.raises(ActionError, match="match is over"):
        match.open((3, 1))


@pytest.mark.parametrize(
    ("rules", "score", "reason"),
    [
        (Rules(length=1), (0, 0), "dead"),
        (Rules(length=5, crawford=False), (0, 4), "dead"),
        (Rules(length=5), (4, 0), "Crawford"),
        (Rules(length=5, cube=False), (0, 0), "without the cube"),
    ],
)
def test_doubles_that_are_refused(rules, score, reason):
    with pytest.raises(ActionError, match=reason):
        before_second_roll(rules, score).double()


def test_the_cube_stops_at_its_limit():
    match = Match.from_situation(Situation(Position.start(), cube=4, cube_owner=1, max_cube=4))
    with pytest.raises(ActionError, match="limit of 4"):
        match.double()


def test_a_rejected_resignation_leaves_the_game_as_it_was():
    match = before_second_roll(Rules())
    match.roll((6, 5))
    before = match.situation
    match.resign(2, player=0)
    assert (match.to_act, match.allowed) == (1, {"accept", "reject"})
    match.reject()
    assert match.situation == before


@pytest.mark.parametrize(
    "options", [{"length": 65}, {"length": -1}, {"length": 5, "jacoby": True}, {"cube": False, "beavers": True}]
)
def test_rules_that_do_not_go_together(options):
    with pytest.raises(InputError):
        Rules(**options)


def test_a_play_must_fit_the_position_the_roll_and_the_player():
    match = Match()
    match.open((3, 1))
    for wrong in Position.start().plays((4, 2))[0], Position.start(), Position.start().plays((6, 5))[0].after.board:
        with pytest.raises(IllegalPlayError):
            match.play(wrong)
    with pytest.raises(ActionError, match="other player's turn"):
        match.apply(Action("play", 1, play=Position.start().plays((3, 1))[0]))


@pytest.mark.parametrize("rules", ALL_RULES)
def test_what_is_not_allowed_is_refused_and_changes_nothing(rules):
    rng, match = random.Random(5), Match(rules)
    calls = {"roll": [(2, 1)], "play": [Position.start()]}
    while not match.is_over and len(match.games) < 4:
        before = match.situation
        for kind in {"roll", "play", "double", "take", "drop", "beaver", "raccoon", "accept", "reject"} - match.allowed:
            with pytest.raises(InputError):
                getattr(match, kind)(*calls.get(kind, []))
        assert match.situation == before
        act_at_random(match, rng)


@pytest.mark.parametrize("rules", ALL_RULES)
def test_undo_retraces_a_whole_match(rules):
    rng, match, trail = random.Random(6), Match(rules), []
    while not match.is_over and len(match.games) < 4:
        if not (match.phase == "opening" and rules.reroll_opening):  # choosing the starter is not an action
            trail.append((match.situation, match.phase, match.score))
        act_at_random(match, rng)
    if not match.games[-1].actions:
        match.games.pop()
    for state in reversed(trail):
        match.undo()
        assert (match.situation, match.phase, match.score) == state
    with pytest.raises(ActionError, match="nothing to undo"):
        match.undo()


@pytest.mark.parametrize("rules", ALL_RULES)
def test_a_match_survives_json_and_pickle(rules):
    match = random_match(rules, seed=7)
    for copy in Match.from_dict(json.loads(json.dumps(match.to_dict()))), pickle.loads(pickle.dumps(match)):
        assert (copy.rules, copy.names, copy.score, copy.situation) == (
            rules,
            match.names,
            match.score,
            match.situation,
        )
        assert [list(game.walk()) for game in copy.games] == [list(game.walk()) for game in match.games]


def test_the_oddities_of_real_records_are_kept():
    match = Match(Rules(length=3))
    match.start_game(1)
    match.roll((5, 5))
    match.play_illegal(Position.from_id("sGfwATDgc/ABMA"))
    match.roll((6, 1))  # never played, in a game never finished
    match.start_game(0, score=(1, 2), crawford=False)
    match.roll((3, 1))
    play_text(match, "8/5 6/5")
    match.double(dead_ok=True)
    match.take()
    match.concede(0, 3)
    copy = Match.from_dict(match.to_dict())
    assert [game.result for game in copy.games] == [None, Result(1, 3, 1, "resigned")]
    assert [action.kind for action in copy.games[0].actions] == ["roll", "illegal", "roll"]
    assert (copy.score, copy.winner) == ((1, 5), 1)


def test_a_match_saved_in_format_1_still_opens():
    match = Match.from_dict(json.loads((FIXTURES / "match-v1.json").read_text()))
    assert [game.result for game in match.games] == [Result(1, 16, 2, "resigned"), Result(0, 1, 1, "resigned"), None]
    assert (match.names, match.score, match.situation.dice) == (("Ann", "Bob"), (1, 16), (6, 5))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved.update(version=3), "upgrade bgai"),
        (lambda saved: saved.clear(), "not a saved bgai match"),
        (lambda saved: saved.pop("rules"), "damaged"),
        (lambda saved: saved.update(games=[7]), "damaged"),
        (lambda saved: saved["games"][0]["actions"].pop(0), "damaged: cannot play"),
        (lambda saved: saved["games"][0]["actions"][1].__setitem__(2, "4HPwATDgc/ABMA"), "damaged: no play of"),
        (lambda saved: saved["games"][0]["start"].update(cube="x"), "damaged: games.0.start.cube"),
        (lambda saved: saved["games"][0]["start"].update(cube=3), "powers of two"),
        (lambda saved: saved["games"][0]["start"].update(cubes=2), "damaged: games.0.start.cubes"),
        (lambda saved: saved["games"][0]["actions"].append(["concede", 0, "x"]), "damaged"),
        (lambda saved: saved["rules"].update(start=7), "damaged: rules"),
    ],
)
def test_a_damaged_or_newer_save_is_refused(damage, message):
    saved = random_match(Rules(), seed=8, actions=10).to_dict()
    damage(saved)
    with pytest.raises(MatchFormatError, match=message):
        Match.from_dict(saved)


def test_a_saved_nackgammon_match_opens_and_goes_on_as_nackgammon():
    saved = json.loads((FIXTURES / "match-v2.json").read_text())
    match = Match.from_dict(saved)
    assert (match.score, match.to_dict()) == ((0, 1), saved)
    match.open((2, 1))
    assert (match.situation.position, match.situation.position.pips) == (Position.nackgammon(), (194, 194))
