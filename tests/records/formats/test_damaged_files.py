import json
import random
import re

import pytest
from game_examples import read_cases
from hypothesis import given, settings
from hypothesis import strategies as st
from record_examples import CLUB_RESULTS, CLUB_TEXT, FIXTURES, edited, moves, one_game, played_out, read, results

from bgai.game import Match, Rules
from bgai.records import RecordError, read_match, write_mat
from bgai.records.formats.reading import MAX_FILE_BYTES

DAMAGE = {
    "no such checker": (edited("24/23 8/2", "24/23 9/3"), 15, "no checker to move from point 9"),
    "slip that shows later": (edited("6/2 6/3 ", "2/0 6/3 ", edited("8/2", "8/3")), 15, "going by line 16"),
    "cut in a play": (CLUB_TEXT[: CLUB_TEXT.index(" 8/2")], 15, "both dice"),
    "blocked point": (edited("24/23 8/2", "13/12 8/2"), 15, "Zoë Lee: '13/12 8/2' is illegal"),
    "unreadable play": (edited("24/23 8/2", "24/23 8/x"), 15, "cannot read"),
    "impossible die": (edited("61:", "71:"), 15, "dice go from 1 to 6"),
    "no dice": (edited("61:", "   "), 15, "no roll before them"),
    "no answer": (edited(" Takes                      21", " " * 28 + "21"), 17, "the double needs an answer"),
    "missing turn": (edited("55: 13/8 8/3 13/8 8/3", ""), 16, "Bob's turn is missing"),
    "answer to nothing": (edited("6/3                  Doubles => 2", "6/3"), 17, "turn is missing"),
    "the opponent's cube": (edited("21: 13/11 11/10", "Doubles => 4"), 17, "the opponent owns the cube"),
    "beaver in a match": (edited(" Takes ", " Beavers"), 17, "beavers are not allowed"),
    "play after a pass": (edited("      Wins 1 point", "  4) 21: 13/10"), 10, "play goes on after"),
    "play after the result": (CLUB_TEXT + "  4) 21: 13/10", 27, "after the game's result"),
    "winner passed": (edited("      Wins 1", " " * 34 + "Wins 1"), 10, "Bob passed the double"),
    "score credits the loser": (edited("1                    Bob : 0", "0      Bob : 1"), 13, "Zoë Lee won it"),
    "score past the end": (edited("1                    Bob : 2", "5      Bob : 2"), 22, "already over"),
    "second match": (CLUB_TEXT + CLUB_TEXT, 29, "a second match"),
    "cut illegal play": (edited("24/23 8/2", "Illegal play (5;0;"), 15, "board after it is missing"),
    "endless line": (edited("24/23 8/2", "8/2 " * 10_000), 15, "too long"),
}
GAME_LINES = (12, 21, 27)  # where each game after the first begins


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_named_and_the_games_before_it_are_kept(name):
    text, line, cause = DAMAGE[name]
    record = read(text)
    assert record.error.line == line
    assert cause in record.error.message
    sound = sum(line >= start for start in GAME_LINES) - (name == "play after the result")
    assert results(record.match) == CLUB_RESULTS[:sound]


@pytest.mark.parametrize(
    ("written", "cause", "pips"),
    [
        ("24/23 8/3", "8/3 is 5 pips", 161),
        ("24/23    ", "both dice", 166),
        ("Cannot Move", "a checker can move", 167),
        (" " * 9, "no play is written", 167),
    ],
)
def test_an_illegal_play_that_can_be_made_as_written_stands(written, cause, pips):
    record = read(edited("24/23 8/2", written))
    (warning,) = record.warnings
    assert (record.error, results(record.match)) == (None, CLUB_RESULTS)
    assert (warning.line, cause in warning.message, "stands" in warning.message) == (15, True, True)
    _, action = moves(record.match)[1][1]
    assert (action.kind, action.after.pips[1]) == ("illegal", pips)


def test_a_live_match_goes_on_after_an_illegal_play():
    record = read_match((FIXTURES / "unmarked-illegal-play.mat").read_bytes())
    assert (record.error, record.match.score, [note.line for note in record.warnings]) == (None, (1, 1), [5])


SESSIONS = (FIXTURES / "two-money-sessions.mat").read_text()


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (SESSIONS, 9),
        (edited("Cyd", "Ann", SESSIONS), 9),
        (edited("Cyd : 0", "Cyd : 4", SESSIONS), 9),
        (edited("\n 0 point match", "\n 3 point match", SESSIONS), 9),
        (edited("\n 0 point match", "\n", SESSIONS), 12),
        ("".join(f"(;GM[6]PW[{name}]PB[Bob];W[31hefe];B[double];W[drop])\n" for name in ("Ann", "Cyd")), 2),
    ],
    ids=["other players", "one other", "at a score", "then a match", "no heading", "sgf"],
)
def test_a_second_session_is_not_credited_to_the_first_players(text, line):
    record = read(text)
    assert (record.error.line, "a second match" in record.error.message, len(record.match.games)) == (line, True, 1)


def test_a_session_may_repeat_its_heading():
    record = read(edited("Cyd : 0", "Ann : 1", edited("Dee", "Bob", SESSIONS)))
    assert (record.error, record.warnings, record.match.score) == (None, (), (2, 0))


def test_a_position_that_is_set_in_mid_game_loses_no_play():
    rows = "  1) 31: 8/5 6/5                 42: 8/4 6/4\n; Set Pos=-------BB--------bb-------/0\n  2) 21: 7/4"
    record = read(one_game(rows))
    assert (record.error, list(map(len, moves(record.match))), record.warnings[0].line) == (None, [2, 1], 6)


def test_a_winner_who_did_not_bear_off():
    match = played_out(Rules(length=7), seed=1)
    *rows, wins = write_mat(match).splitlines()
    record = read("\n".join([*rows, " " * (6 if match.games[0].result.winner else 34) + wins.strip()]))
    assert (record.error.line, record.match.games) == (len(rows) + 1, [])
    assert "bore off the last checker" in record.error.message


def test_a_double_in_the_crawford_game_needs_the_rule_off():
    second = " Game 2\n Ann : 1      Bob : 0\n  1) 31: 8/5 6/5                  Doubles => 2\n  2)  Takes"
    text = one_game(f"  1) 31: 8/5 6/5\n      Wins 1 point\n{second}", length=2)
    assert "Crawford" in read(text).error.message
    assert read('; [Crawford "Off"]' + text).error is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Dear Ann,\nsee you on Monday.\n", "not a match file"),
        (random.Random(1).randbytes(20_000), "not a match file"),
        (b"RGMH\x01\x00\x00\x00" + bytes(9000), "cut short or damaged"),
        (b"Meeting at 10:30:00", "not a match file"),
        (b"Meeting at 10:30:00\nTake the dog out", "not a match file"),
        (b"XGID=-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:5:10\n", "one position, not a match"),
        (b"{\\rtf1\\ansi " + CLUB_TEXT.replace("\n", "\\par\n").encode(), "RTF"),
        (b"PK\x03\x04", "unpack it"),
        (b'{"format":"BGF","version":"1.0","compress":true}\n\x1f\x8b', "in BGBlitz and export the match as"),
        (b"~\0\0\0\0\0\1\0\1\0\0\0\2\0\2\0", "JellyFish .pos position: import it"),
        (b" Ann Lee          Bob\r\n  1) 31: 8/5 6/5   42: ", "JellyFish .gam game, which has no score: export"),
        (b"(;FF[4]GM[1]SZ[19];B[pd])", "not backgammon"),
        (b'; [Variation "HyperGammon (3)"]\n' + CLUB_TEXT.encode(), "only standard backgammon"),
        (CLUB_TEXT.replace("5 point", "999 point").encode(), "at most"),
        (b" " * (MAX_FILE_BYTES + 1), "over 10 MB"),
        (b"a\n" * 600_000, "over 500,000 lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_no_match(content, cause):
    with pytest.raises(RecordError, match=re.escape(cause)):
        read_match(content)


SAMPLES = [CLUB_TEXT.encode(), *((FIXTURES / name).read_bytes() for name in ("club-match.sgf", "from-a-position.mat"))]
SCRAPS = [*b"0123456789 \t\n:/;*()[]\\\x00\xff"]
WORDS = [b"Wins ", b" Takes ", b"Doubles", b"Beavers", b"Drops", b"Resigns", b"Game 9\n", b";B[double]", b"9" * 5000]
WORDS += [b";PL[B]DI[11]", b";CV[3]", b";AW[y]", b" Illegal play (", b" 66: ", b"\n0 point match\n"]


def mutated(content, rng):
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        new = rng.choice([b"", bytes([rng.choice(SCRAPS)]), rng.choice(WORDS), content[other : other + 90]])
        content = content[:at] + new + content[at + rng.choice([0, 0, 1, 1, 5, 60, 10**6]) :]
    return content


@settings(max_examples=600)
@given(st.sampled_from(SAMPLES), st.integers(0, 2**32))
def test_a_mutated_file_gives_a_match_or_a_message(sample, seed):
    try:
        record = read_match(mutated(sample, random.Random(seed)))
    except RecordError as error:
        assert error.line >= 1
        return
    assert all(note.line >= 1 and "\n" not in note.message for note in (*record.warnings, record.error) if note)
    assert results(Match.from_dict(record.match.to_dict())) == results(record.match)


@pytest.mark.parametrize(
    "scrap",
    ["(;", "(;A[", "[", " ", ": 1 ", "1", "(;GM[6])", "Game 1\n", "[" + " " * 480 + "x\n", "1) 31: Illegal play (;"],
)
def test_long_runs_of_one_token_come_to_an_end(scrap):
    """At this size, a reader that backtracks would not finish."""
    for start in (CLUB_TEXT, "(;FF[4]GM[6]"):
        try:
            assert read(start + scrap * (60_000 // len(scrap))).match.rules.length in (0, 5)
        except RecordError as error:
            assert error.line == 1


REAL_DAMAGE = {
    "xg_mat_impossible_move_11pt.mat": (29, "6/4 6/4 24/22 24/22", 0),
    "plain_winner_contradicts_moves_17pt.txt": (57, "bore off the last checker", 0),
    "hand_edited_stray_text_17pt.mat": (65, "no checker to move from point 4", 3),
}
REAL_ILLEGAL_PLAYS = {"kifu_editor_false_cannot_move_5pt.txt": (20, "Cannot Move")}


def test_real_files(reference_data):
    folder = reference_data / "matches"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        record, games = read_match((folder / name).read_bytes()), expected["games"]
        is_damaged = record.error is not None or name in REAL_ILLEGAL_PLAYS
        assert (is_damaged, record.match.rules.length) == (expected["damaged"], expected["length"]), name
        if name in REAL_ILLEGAL_PLAYS:
            (line, cause), (warning,) = REAL_ILLEGAL_PLAYS[name], record.warnings
            assert (warning.line, cause in warning.message) == (line, True)
        if name in REAL_DAMAGE:
            line, cause, sound = REAL_DAMAGE[name]
            assert (record.error.line, cause in record.error.message) == (line, True), name
            games = games[:sound]
        for (winner, points), game in zip(results(record.match), games, strict=True):
            assert (winner, points in game["points"]) == (game["winner"], True), name


@pytest.mark.parametrize(
    "names",
    [("gnubg_export_7pt.mat", "gnubg_analysed_7pt.sgf"), ("xg_mat_bom_crlf_7pt.mat", "xg_txt_bom_crlf_7pt.txt")],
)
def test_one_real_match_in_two_formats(reference_data, names):
    first, second = (read_match((reference_data / "matches" / name).read_bytes()).match for name in names)
    assert moves(first) == moves(second)


@pytest.mark.parametrize("name", ["no such checker", "slip that shows later"])
def test_the_damaged_game_is_offered_as_far_as_it_goes(name):
    record = read(DAMAGE[name][0])
    assert (len(record.match.games), moves(record.partial)[1]) == (1, moves(read(CLUB_TEXT).match)[1][:1])
    assert read(CLUB_TEXT).partial is None


@pytest.mark.parametrize("paste", read_cases("pastes.jsonl"), ids=lambda paste: paste["kind"])
def test_a_pasted_position_is_no_match(paste):
    with pytest.raises(RecordError, match="one position"):
        read(paste["text"])
