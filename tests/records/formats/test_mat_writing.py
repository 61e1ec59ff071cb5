import re

import pytest
from arena_helpers import needs_gnubg
from hypothesis import given, settings
from hypothesis import strategies as st
from record_examples import CLUB_TEXT, FIXTURES, RULES, continued, moves, position, random_match, read, results

from bgai.arena.opponents.gnubg_process import run_commands
from bgai.game import Match, Rules
from bgai.records import read_match, write_mat
from bgai.records.review.judging import choice_made

STARTS = [
    "XGID=aa---BD-B---eE---c-e----AA:1:1:-1:52:1:3:0:7:10",
    "XGID=aa---BD-B---eE---c-e----AA:2:-1:-1:00:1:3:0:11:10",
    "XGID=-b---BD-B---eE---c-e----B-:0:0:1:00:4:2:1:5:10",
    "XGID=-b---BD-B---eE---c-e----B-:0:0:1:D:0:0:0:0:10",
    "XGID=-b----E-C---eE---c-e----B-:0:0:1:00:0:0:0:3:10",
    "XGID=-b---BD-B---eE---c-e----B-:0:0:1:00:4:2:0:5:10",
    "XGID=-b----E-C---eE---c-e----B-:0:0:-1:66:0:0:0:3:10",
    "XGID=-BBC------------------ccb-:1:1:1:00:0:0:0:0:10",
]


def decisions(match):
    return [[(now, made) for now, action in game.walk() if (made := choice_made(now, action))] for game in match.games]


def assert_read_back(match):
    record = read(write_mat(match))
    if match.games[-1].situation.opening and not match.games[-1].result:
        match.games.pop()  # a game without a roll is not read as one
    assert (record.error, record.warnings) == (None, ())
    assert (record.match.names, record.match.score) == (match.names, match.score)
    assert results(record.match) == results(match)
    assert moves(record.match) == moves(match)
    for game, read_back, played in zip(match.games, decisions(record.match), decisions(match), strict=True):
        resigned = (
            game.result and game.result.how == "resigned"
        )  # the turn that a resignation cut short may be left out
        assert read_back == played or (resigned and read_back == played[:-1])


@settings(max_examples=300)
@given(st.sampled_from(RULES + STARTS), st.integers(0, 2**32), st.integers(0, 6), st.integers(0, 1), st.integers(1, 3))
def test_a_game_given_up_at_once_reads_back(start, seed, actions, loser, level):
    match = continued(start, seed, actions) if start in STARTS else random_match(start, seed, actions + 1)
    if match.phase in ("roll", "move", "doubled"):
        match.resign(level, loser)
        match.accept()
    assert_read_back(match)


@settings(max_examples=45)
@given(st.sampled_from(RULES), st.integers(0, 2**32), st.integers(1, 500))
def test_random_matches_read_back(rules, seed, actions):
    assert_read_back(random_match(rules, seed, actions))


@pytest.mark.parametrize("xgid", [*STARTS, "XGID=-b---BD-B---eE---c-e----B-:0:0:1:B:0:0:2:0:10"])
def test_a_match_from_a_position_reads_back(xgid):
    assert_read_back(continued(xgid, seed=3))


def test_games_from_a_start_of_ones_own_read_back():
    assert_read_back(random_match(Rules(5, start=position({6: 3, 20: 1}, {19: 3, 3: 1})), seed=1, actions=80))


def test_a_saved_match_from_a_position_still_opens():
    record = read_match((FIXTURES / "from-a-position.mat").read_bytes())
    assert (record.error, results(record.match)) == (None, [(1, 2)])
    assert record.match.games[0].start.xgid == "XGID=aa---BD-B---eE---c-e----AA:1:1:-1:00:1:3:0:7:10"


def test_the_layout_is_that_of_gnubg():
    written = write_mat(read(CLUB_TEXT).match, {"Event": 'The "Open"\n Game 9'})
    assert written.startswith("; [Event \"The 'Open' Game 9\"]\n")
    assert " Zoë Lee : 0                    Bob : 0\n  1) 31: 8/5 6/5                 64: 24/18 18/14\n" in written
    assert "  3)  Doubles => 2                Drops\n      Wins 1 point\n" in written


def with_illegal_play(player):
    match = Match(Rules(length=3), ("Ann", "Bob"))
    match.start_game(player)
    match.roll((3, 1))
    match.play_illegal(position({25: 1, 13: 5, 6: 9}, {0: 2, 20: 4, 19: 9}))
    match.roll((4, 2))
    match.play(match.situation.position.parse_play("bar/21 13/11", (4, 2)))
    match.concede(player, 1)
    return match


def test_an_illegal_play_reads_back():
    match = with_illegal_play(1)
    assert moves(read(write_mat(match)).match) == moves(match)


def through_gnubg(folder, matches):
    """Each match's number of games and score as gnubg reports them, and the .sgf that it saves."""
    commands = ["set confirm new off"]
    for number, match in enumerate(matches):
        (folder / f"{number}.mat").write_text(write_mat(match), encoding="utf-8")
        commands += [f"set jacoby {'on' if match.rules.jacoby else 'off'}"]  # gnubg does not read that tag
        commands += [f'import mat "{folder}/{number}.mat"', f'save match "{folder}/{number}.sgf"', "show score"]
    output = run_commands(commands)
    scores = re.findall(r"The score \(after (\d+) games?\) is: .*? (\d+), .*? (\d+) \(", output)
    assert len(scores) == len(matches)
    for number, (games, *score) in enumerate(scores):
        yield int(games), tuple(map(int, score)), read_match((folder / f"{number}.sgf").read_bytes())


def finished_games(match):
    while match.games and not match.games[-1].result:
        match.games.pop()
    return match


@needs_gnubg
def test_gnubg_imports_the_same_games_and_score(tmp_path):
    matches = [finished_games(random_match(rules, seed, 700)) for rules in RULES for seed in range(3)]
    matches += [with_illegal_play(player) for player in (0, 1)]
    matches[0].names, matches[1].names = ("a: 1, b\n", "[bold] Zoë"), ("", "")
    for match, (games, score, saved) in zip(matches, through_gnubg(tmp_path, matches), strict=True):
        assert (games, score) == (len(match.games), match.score)
        assert (saved.error, results(saved.match)) == (None, results(match))
        assert [[action for _, action in game] for game in moves(saved.match)] == [
            [action for _, action in game] for game in moves(match)
        ]


@needs_gnubg
def test_gnubg_imports_a_match_from_a_position(tmp_path):
    matches = [finished_games(continued(xgid, seed)) for xgid in STARTS for seed in range(2)]
    for match, (games, score, saved) in zip(matches, through_gnubg(tmp_path, matches), strict=True):
        assert (games, score) == (len(match.games), match.score)
        if not match.games[0].start.post_crawford:  # gnubg takes any first game at match point for the Crawford game
            assert saved.match.games[0].situation.position == match.games[0].situation.position
