"""Each quirk of a writer, and each way of saving a file again, must read as the clean file does."""

import re
import unicodedata

import pytest
from record_examples import CLUB_RESULTS, CLUB_TEXT, edited, moves, one_game, played_out, random_match, read, results

from bgai.game import Match, Position, Rules
from bgai.records import read_match, write_mat

CLEAN = read(CLUB_TEXT)


def lines(change):
    return "\n".join(map(change, CLUB_TEXT.split("\n")))


RESAVED = {
    "crlf": CLUB_TEXT.replace("\n", "\r\n"),
    "cr": CLUB_TEXT.replace("\n", "\r"),
    "cr cr lf": CLUB_TEXT.replace("\n", "\r\r\n"),
    "no last line end": CLUB_TEXT.rstrip(),
    "dos end of file": CLUB_TEXT + "\x1a",
    "colour codes": CLUB_TEXT.replace("Wins", "\x1b[1;31mWins\x1b[0m"),
    "upper": CLUB_TEXT.upper(),
    "lower": CLUB_TEXT.lower(),
    "decomposed accents": unicodedata.normalize("NFD", CLUB_TEXT),
    "blank lines": CLUB_TEXT.replace("\n", "\n \n\n"),
    "no blank lines": re.sub("\n+", "\n", CLUB_TEXT),
    "double spaces": CLUB_TEXT.replace(" ", "  "),
    "no-break spaces": CLUB_TEXT.replace(" ", "\xa0"),
    "a tab for eight spaces": CLUB_TEXT.replace(" " * 8, "\t"),
    "indented": lines(lambda line: " " * 20 + line),
    "quoted in an e-mail": "On 3 May 2024, at 10:30:00, Bob wrote:\n" + lines(lambda line: f"> {line}".rstrip()),
    "quoted twice": lines(lambda line: f">> {line}"),
    "quoted twice with spaces": lines(lambda line: f"> > {line}"),
    "padded": lines(lambda line: line.ljust(80)),
    "title": "Game 2 of the club's 11 point match league\nZoë wins: 31: was her best roll\n\n" + CLUB_TEXT,
    "footer": CLUB_TEXT + "\nZoë Lee wins the match.\nSent from my phone\n; XGID=-b----E-C---eE---c-e----B-:0:0:1\n",
    "comment with a length": "; 3-point match\n" + CLUB_TEXT,
    "match to": edited("5 point match", "Match to 5 points"),
    "length in the title only": edited("5 point match", "Club final, a 5-point match"),
    "length in a tag only": edited(" 5 point match", '; [Match Length "5"]'),
    "no game lines": re.sub(r"Game \d", "", CLUB_TEXT),
    "rows with full stops": CLUB_TEXT.replace(")", "."),
    "ratings": CLUB_TEXT.replace("Lee :", "Lee,1650 :").replace("Bob :", "Bob, 1499.5 :"),
    "tight score lines": CLUB_TEXT.replace(" : ", ":"),
    "other cube words": CLUB_TEXT.replace("Takes", "Accepts").replace("Drops", "Passes").replace(" => 2", ""),
    "no hit marks": CLUB_TEXT.replace("*", ""),
    "lower die first": re.sub(r"(\d)(\d):", r"\2\1:", CLUB_TEXT),
    "hyphenated dice": re.sub(r"(\d)(\d):", r"\1-\2:", CLUB_TEXT),
    "joined moves": edited("13/8 8/3 13/8 8/3", "13/3(2)").replace("24/18 18/14", "24/14").replace("25/", "Bar/"),
    "annotated": edited("24/23 8/2  ", "24/23 8/2??"),
    "cannot move": edited("66:", "66: Cannot Move"),
    "can't move": edited("66:", "66: can't move"),
    "unplayed roll": edited("5) 65:", "5) 65: ????"),
    "wins beside the roll": edited("65:\n" + " " * 6, "65:"),
    "losses": edited("5) 65:", "5) 65:\n  6)  Losses 2 point"),
    "losses in the winner's column": edited("      Wins 4", "Losses 4 point\n      Wins 4"),
    "resigns without wins": edited("      Wins 4 points and the match", "  4)" + " " * 30 + "Resigns 4 points"),
    "declined resignation": edited("  2) 21:", "  2)  Resigns                     Rejects\n  2) 21:"),
    "wins in a numbered row": edited("      Wins 1 point", "  4)\n  5)  Wins 1 point"),
    "winner by name": edited("      Wins 4", " " * 34 + "Zoë Lee wins 4"),
    "no wins line": edited(" " * 34 + "Wins 2 points", ""),
    "an empty game at the end": CLUB_TEXT + "\n Game 4\n Zoë Lee : 5      Bob : 2\n",
}


def assert_reads_clean(record):
    assert (record.error, record.warnings) == (None, ())
    assert [name.lower() for name in record.match.names] == ["zoë lee", "bob"]
    assert results(record.match) == CLUB_RESULTS
    assert moves(record.match) == moves(CLEAN.match)


def test_the_clean_file():
    assert_reads_clean(CLEAN)
    assert (CLEAN.match.rules.length, CLEAN.match.score, CLEAN.tags) == (5, (5, 2), {"Event": "Club night"})
    assert [game.result.how for game in CLEAN.match.games] == ["dropped", "resigned", "resigned"]
    assert [len(game) for game in moves(CLEAN.match)] == [5, 6, 5]


@pytest.mark.parametrize("name", RESAVED)
def test_resaved(name):
    assert_reads_clean(read(RESAVED[name]))


@pytest.mark.parametrize(
    "text",
    [re.sub(" +", " ", CLUB_TEXT), re.sub("  +", "\t", CLUB_TEXT), lines(str.lstrip)],
    ids=["space", "tab", "left"],
)
def test_without_columns_only_the_last_resignation_is_in_doubt(text):
    record = read(text)
    assert (moves(record.match), results(record.match)) == (moves(CLEAN.match), CLUB_RESULTS)
    assert [(note.line, "who won" in note.message) for note in record.warnings] == [(26, True)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "latin-1"])
def test_encodings(encoding):
    assert_reads_clean(read_match(CLUB_TEXT.encode(encoding)))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *(
            (name, "cp1252")
            for name in ("François", "Søren Ågård", "José Peña", "Åse", "O’Neil", "Määttä", "Jääskeläinen")
        ),
        *((name, "utf-8") for name in ("Jääskeläinen", "Иван", "😀")),
    ],
)
def test_names_keep_their_letters(name, encoding):
    assert read_match(CLUB_TEXT.replace("Zoë Lee", name).encode(encoding)).match.names[0] == name


def test_utf_8_is_never_taken_for_cp1252():
    assert read_match(f"{CLUB_TEXT.rstrip()} 梗净凳啡\n".encode()).match.names[0] == "Zoë Lee"


@pytest.mark.parametrize(("name", "encoding"), [("Иван Петров", "cp1251"), ("望月正行", "shift_jis")])
def test_another_encoding_spoils_only_the_names(name, encoding):
    record = read_match(CLUB_TEXT.replace("Zoë Lee", name).encode(encoding))
    assert (moves(record.match), results(record.match), record.error) == (moves(CLEAN.match), CLUB_RESULTS, None)


@pytest.mark.parametrize("name", ["", "#1 fan", "Game 7", "R2: 42", "Wins", "[bold]", "<script>", "12) Takes", "東京"])
@pytest.mark.parametrize("seat", [0, 1])
def test_odd_names(name, seat):
    record = read(CLUB_TEXT.replace(("Zoë Lee", "Bob")[seat], name))
    assert (record.match.names[seat], results(record.match), record.error) == (name, CLUB_RESULTS, None)


def test_players_who_change_columns_keep_their_games():
    second = " Game 2\n Bob : 0                        Ann : 1\n  1) 42: 8/4 6/4\n      Wins 1 point\n"
    record = read(one_game("  1) 31: 8/5 6/5\n      Wins 1 point\n" + second, length=5))
    assert results(record.match) == [(0, 1), (1, 1)]
    assert record.match.games[1].actions[0].player == 1


@pytest.mark.parametrize(("said", "counted"), [(1, 2), (3, 4), (7, 6), (4016, 6), (0, 2)])
def test_a_careless_number_after_wins_is_a_warning(said, counted):
    record = read(edited("Wins 4 points", f"Wins {said} point"))
    assert (record.error, results(record.match)[-1]) == (None, (0, counted))
    assert [note.line for note in record.warnings] == [26]


def test_the_next_score_prices_a_resignation():
    record = read(edited("Wins 2 points", "Wins 6 points"))
    assert (results(record.match), len(record.warnings)) == (CLUB_RESULTS, 1)


def test_a_whole_match_can_be_conceded():
    record = read(one_game("  1) 42: 8/4 6/4                  Losses 7 point\n      Wins 7 point and the match", 7))
    assert (results(record.match), record.match.winner) == ([(0, 7)], 0)


def test_a_resignation_before_any_roll():
    assert results(read(one_game("  1)  Losses 1 point              Wins 1 point", 16)).match) == [(1, 1)]


def test_a_winner_that_the_layout_has_lost_is_guessed_with_a_warning():
    record = read("Game 1\nAnn : 0 Bob : 0\n1) 21: 13/11 6/5 66: 24/18(2) 13/7(2)\nWins 1 point")
    assert results(record.match) == [(1, 1)]
    assert ["money play" in record.warnings[0].message, "who won" in record.warnings[1].message] == [True, True]


def test_gnubg_writes_wins_on_the_line_of_an_unplayed_roll():
    assert results(read(edited("7\n      Wins 4", "7\n  4) 21:       Wins 4")).match) == CLUB_RESULTS


def test_a_match_may_stop_unfinished():
    record = read(CLUB_TEXT[: CLUB_TEXT.index("  3) 22:")])
    assert (results(record.match), record.error) == ([(0, 1), (1, 2), None], None)


def test_a_missing_game_is_a_warning_and_the_score_line_is_followed():
    record = read(
        CLUB_TEXT[: CLUB_TEXT.index(" Game 2")] + CLUB_TEXT[CLUB_TEXT.index(" Game 3") :].replace(": 1 ", ": 2 ")
    )
    assert (record.error, record.match.games[1].start.score, len(record.warnings)) == (None, (2, 2), 1)


def test_a_result_behind_stray_text_is_not_lost_in_silence():
    record = read(edited("Wins 4", "Final: Wins 4"))
    assert (results(record.match)[-1], [note.line for note in record.warnings]) == (None, [26])


def test_stray_text_in_a_row_is_a_warning():
    record = read(edited("  1)" + " " * 13, "  1) Zoë Lee : 1 "))
    assert (moves(record.match), [note.line for note in record.warnings]) == (moves(CLEAN.match), [14])


@pytest.mark.parametrize(
    ("answer", "cube"),
    [
        ("  2)  Beavers => 4               64: 24/14", 4),
        ("  2)  Beavers => 4                Takes\n  3)                             64: 24/14", 4),
        ("  2)  Beavers => 4                Raccoons => 8\n  3)                             64: 24/14", 8),
    ],
)
def test_beavers(answer, cube):
    record = read(one_game(f"  1) 31: 8/5 6/5                  Doubles => 2\n{answer}"))
    now = record.match.situation
    assert (record.error, now.cube, now.cube_owner, now.on_roll) == (None, cube, 0, 0)


BEAVERED = "  1)                             31: 8/5 6/5\n  2)  Doubles => 2                Beavers => 4\n"


@pytest.mark.parametrize(
    ("rest", "result"),
    [
        ("  3)  Beavers => 8                Drops\n      Wins 4 points", (0, 4)),
        ("  3)  Beavers => 8                Beavers => 16\n  4)  Drops                       Wins 8 points", (1, 8)),
        ("  3)  Beavers => 8                Beavers => 16\n  4) 64: 24/18 18/14\n      Wins 16 points", (0, 16)),
    ],
)
def test_gnubg_lets_a_raccoon_be_passed_or_beavered(rest, result):
    record = read(one_game(BEAVERED + rest))
    assert (record.error, record.warnings, results(record.match)) == (None, (), [result])
    for again in (read(write_mat(record.match)).match, Match.from_dict(record.match.to_dict())):
        assert (moves(again), results(again)) == (moves(record.match), [result])


def test_two_rows_that_galaxy_ran_together():
    rows = "  1) 31: 8/5 6/5                  42: 8/4 6/4\n  2) 52: 13/8 13/11            2)  Losses 1 point"
    record = read(one_game(f"{rows}          Wins 1 point and the match", length=1))
    assert (record.error, record.warnings, results(record.match)) == (None, (), [(1, 1)])
    assert moves(read(edited("\n  2) 21:", "  2) 21:")).match) == moves(CLEAN.match)


def test_nackgammon_without_a_tag_or_with_dummy_plays():
    match = random_match(Rules(5, start=Position.nackgammon()), seed=1, actions=150)
    record = read(edited('; [Variation "NackGammon"]', "", write_mat(match)))
    assert (record.match.rules, moves(record.match)) == (match.rules, moves(match))
    assert ["read as nackgammon" in note.message for note in record.warnings] == [True]
    board = ";".join(map(str, Position.nackgammon().points))
    dummy = f"12: Illegal play (1;0;1;0;1;Ann;Bob;0;0;0;1;0;{board};4;3;)"
    for starter, rows in enumerate([f"  1){' ' * 33}{dummy}\n  2) 43: 23/20 24/20", f"  1) {dummy} 43: 23/20 24/20"]):
        record = read(one_game(rows, length=1))
        (game,) = record.match.games
        assert (record.warnings, game.start.position, game.start.on_roll) == ((), Position.nackgammon(), starter)
        assert [action.kind for action in game.actions] == ["roll", "play"]


def test_automatic_doubles():
    record = read(one_game("  1) 31: 8/5 6/5                  Doubles => 4\n  2)  Drops" + " " * 23 + "Wins 2 points"))
    assert (results(record.match), record.warnings) == ([(1, 2)], ())


def test_the_jacoby_rule_is_seen_from_a_gammon_paid_as_one_point():
    text = write_mat(
        next(m for seed in range(50) if (m := played_out(Rules(jacoby=True), seed)).games[0].result.level > 1)
    )
    record = read(edited('; [Jacoby "On"]', "", text))
    assert (record.match.rules.jacoby, results(record.match)[0][1], record.warnings) == (True, 1, ())


def test_a_file_that_begins_after_the_crawford_game():
    rows = "  1) 31: 8/5 6/5                  Doubles => 2\n  2)  Takes"
    assert read(one_game(rows, 5, score=(4, 1))).match.situation.post_crawford
    assert read(one_game("  1) 31: 8/5 6/5", 5, score=(4, 1))).match.situation.crawford


def test_a_marked_illegal_play_stands():
    board = "0;-2;0;0;0;0;5;0;3;0;0;0;-5;5;0;0;0;-2;0;-5;0;-1;0;0;2;0"  # 8/4 with a 31, for the next player
    illegal = f"Illegal play (0;0;0;0;1;Wins (2);Takes;0;0;0;1;0;{board};6;5;)"
    record = read(one_game(f"  1) 31: {illegal} 65: 24/13"))
    assert [action.kind for action in record.match.games[0].actions] == ["roll", "illegal", "roll", "play"]
    assert record.match.games[0].actions[1].after.points == tuple(map(int, board.split(";")))
    assert (record.error, len(record.warnings)) == (None, 1)


@pytest.mark.parametrize("cell", ["8/4 (illegal play)", "Illegal move: 8/4"])
def test_a_marked_illegal_play_may_give_its_moves(cell):
    record = read(one_game(f"  1) 31: {cell}      65: 24/13"))
    after = record.match.games[0].actions[1].after.flipped().points
    assert (record.error, after[8], after[4]) == (None, 2, 1)


def test_a_closed_out_player_need_not_roll():
    setup = "; Set Pos=---GG-------c------bbbbbbA/0"
    rows = f"{setup}\n  1)                             21: 13/10\n  2)                             21: 13/10"
    record = read(one_game(rows))
    assert (record.error, [action.player for _, action in moves(record.match)[0]]) == (None, [1, 0, 1])
