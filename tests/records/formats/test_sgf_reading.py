import pytest
from arena_helpers import needs_gnubg
from record_examples import CLUB_RESULTS, CLUB_TEXT, FIXTURES, edited, moves, read, results

from bgai.arena.opponents.gnubg_process import run_commands
from bgai.cli import main
from bgai.records.formats.reading import read_situation

SGF = (FIXTURES / "club-match.sgf").read_text(encoding="utf-8")
ROOT = "(;FF[4]GM[6]MI[length:0][game:0][ws:0][bs:0]PW[Ann]PB[Bob]"
CHECKERS = "AE[a:y]AW[f][f][x][y]AB[t][t][s][a]"


@pytest.mark.parametrize(
    "text",
    [
        SGF,
        SGF.upper(),
        SGF.lower(),
        SGF.replace("\n", ""),
        SGF.replace("]", "] \n").replace("\\] \n", ""),
        "Final\n" + SGF,
    ],
    ids=["clean", "upper", "lower", "one line", "spread out", "title"],
)
def test_it_is_the_same_match_as_the_mat(text):
    record = read(text)
    assert (record.error, record.warnings, results(record.match)) == (None, (), CLUB_RESULTS)
    assert (record.match.names[0].lower(), record.tags["Event"].lower()) == ("zoë lee", "club night")
    assert moves(record.match) == moves(read(CLUB_TEXT).match)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (edited("61xwhb", "61xwic", SGF), 11, "illegal with 6-1"),
        (edited("61xwhb", "71xwhb", SGF), 11, "no roll, play or cube action"),
        (edited(";B[55lqqvlqqv]", "", SGF), 13, "Bob's turn is missing"),
        (SGF[: SGF.index("43fb") + 3], 13, "cut short"),
    ],
    ids=["illegal", "bad dice", "missing turn", "cut"],
)
def test_damage_in_the_second_game(text, line, cause):
    record = read(text)
    assert (record.error.line, cause in record.error.message, results(record.match)) == (line, True, [(0, 1)])


def test_a_result_that_the_moves_contradict():
    assert "Bob passed the double" in read(edited("RE[W+1]", "RE[B+1]", SGF)).error.message


def test_a_beaver_is_a_second_double():
    now = read(ROOT + ";W[31hefe];B[double];W[double];B[take];B[64aggk])").match.situation
    assert (now.cube, now.cube_owner, now.on_roll) == (4, 0, 0)


def test_a_game_that_starts_from_a_position():
    record = read(f"{ROOT};PL[W]DI[52];CP[b];CV[2];PL[W]{CHECKERS};W[52ywwr];B[21tutv])")
    assert record.error is None
    assert record.match.games[0].start.xgid == "XGID=aa---BA------------b----A-:1:1:-1:00:0:0:0:0:10"


def test_an_illegal_play_is_dice_and_then_a_board():
    record = read(f"{ROOT};W[31hefe];PL[B]DI[11];PL[W]{CHECKERS};W[52ywwr])")
    kinds = [action.kind for _, action in moves(record.match)[0]]
    assert (record.error, kinds) == (None, ["play", "illegal", "play"])


def test_a_board_that_is_set_in_mid_game_loses_no_play_and_keeps_the_cube():
    record = read(f"{ROOT};W[31hefe];B[double];W[take];B[64aggk];PL[W]{CHECKERS};W[52ywwr])")
    first, second = record.match.games
    assert (record.error, len(record.warnings), len(moves(record.match)[0]), first.result) == (None, 1, 3, None)
    assert (second.start.cube, second.start.cube_owner, len(second.actions)) == (2, 0, 2)


def test_a_saved_position_keeps_a_roll_that_cannot_be_played():
    assert read(f"{ROOT};PL[W]{CHECKERS};PL[W]DI[55])").position.dice == (5, 5)


@pytest.mark.parametrize("command", ["analyze", "hint"])
def test_the_commands_take_a_saved_position(capsys, command):
    assert main([command, str(FIXTURES / "saved-position.sgf"), "--plies", "0"]) == 0
    shown = capsys.readouterr().out
    assert "XGID=-a-B--C-B---eD---c-dA---B-:1:1:-1:52:3:2:0:7:10" in shown and "13/" in shown


@needs_gnubg
def test_positions_that_gnubg_saves_with_and_without_a_hint(tmp_path):
    xgids = [
        "XGID=-a-B--C-B---eD---c-dA---B-:1:1:-1:52:3:2:0:7:10",
        "XGID=-a-B--C-B---eD---c-dA---B-:1:-1:-1:00:6:2:0:7:10",
        "XGID=-a-B--C-B---eD---c-dA---B-:0:0:1:00:0:0:1:0:10",
        "XGID=aa---BD-B---eE---c-e----AA:0:0:1:41:6:2:1:7:10",
    ]
    commands = ["set confirm default no", "set confirm new off", "set player 0 human", "set automatic roll off"]
    for number, xgid in enumerate(xgids):
        stem = tmp_path / str(number)
        commands += [f"set xgid {xgid}", f'save position "{stem}a.sgf"', f'save match "{stem}b.sgf"']
        commands += ["hint", f'save position "{stem}c.sgf"']
    run_commands(commands)
    for number, xgid in enumerate(xgids):
        assert [read_situation(str(tmp_path / f"{number}{kind}.sgf"))[0].xgid for kind in "abc"] == [xgid] * 3
