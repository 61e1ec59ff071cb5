import pytest
from record_examples import CLUB_RESULTS, CLUB_TEXT, FIXTURES, edited, moves, read, results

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
        (edited("61xwhb", "61xwhc", SGF), 11, "illegal with 6-1"),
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
    record = read(f"{ROOT};PL[W]DI[52];CP[b];CV[2];PL[W]{CHECKERS};W[52ywwr])")
    assert record.error is None
    assert record.match.games[0].start.xgid == "XGID=aa---BA------------b----A-:1:1:-1:00:0:0:0:0:10"


def test_an_illegal_play_is_dice_and_then_a_board():
    record = read(f"{ROOT};W[31hefe];PL[B]DI[11];PL[W]{CHECKERS};W[52ywwr])")
    kinds = [action.kind for _, action in moves(record.match)[0]]
    assert (record.error, kinds) == (None, ["play", "illegal", "play"])
