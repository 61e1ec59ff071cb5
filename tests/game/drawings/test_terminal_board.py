import io
import random

from game_examples import position, random_position
from rich.console import Console

from bgai.cli.board import render_board
from bgai.game import Position, Situation

AFTER_A_HIT = """\
 13 14 15 16 17 18      19 20 21 22 23 24
+------------------+---+------------------+  O Ann, score 3
| X           O    |   | O             (O)|  161 pips
| X           O    |   | O                |
| X           O    |   | O                |
| X                | X | O                |
| X                | X | .                |
|                  |BAR|                  |  Match to 7
| O                | . |                  |
| O                |   | X                |
| O                |   | X                |
| O           X    |   | X  X             |  X Bob, score 1
| O           X    |   | X  X       (O) O |  165 pips, owns the 2-cube
+------------------+---+------------------+  To roll
 12 11 10  9  8  7       6  5  4  3  2  1"""


def test_the_board_from_the_other_side_with_a_play_marked():
    before = Situation.from_id("XGID=aa---BD-B---eE---c-e----AA:1:1:-1:52:1:3:0:7:10")
    play = before.position.parse_play("bar/23 6/1*", (5, 2))
    after = before.replace(position=play.after, dice=None, on_roll=1)
    assert render_board(after, bottom=1, names=("Ann", "Bob"), marks=play, colour=False).plain == AFTER_A_HIT


def test_tall_stacks_show_their_count():
    rows = render_board(Situation(position({6: 12, 25: 3}, {19: 6, 0: 7})), colour=False).plain.splitlines()
    assert [row[20:27] for row in rows[2:13:2]] == ["   | O ", " X | O ", " X | 6 ", " O |12 ", " O | X ", " 7 | X "]


def test_every_board_fits_an_80_by_24_terminal_and_stays_square():
    rng = random.Random(9)
    for _ in range(50):
        where = random_position(rng)
        play = where.plays((rng.randint(1, 6), rng.randint(1, 6)))[0]
        situation = Situation(play.after, cube=64, cube_owner=1, score=(100, 100))
        rows = render_board(
            situation, bottom=rng.randint(0, 1), names=["名" * 50] * 2, marks=play, colour=False
        ).split()
        assert len(rows) == 15
        assert max(row.cell_len for row in rows) <= 80
        assert all(row.plain[42] in "|+" for row in rows[1:-1])


def test_names_stay_text_and_colour_is_only_for_terminals():
    situation, names = Situation(Position.start()), ("[bold]A", "B\x1b[2J")
    plain = render_board(situation, names=names)
    assert plain.plain.isascii() and not plain.spans
    screen = Console(file=io.StringIO(), force_terminal=True, color_system="256", no_color=False, width=80)
    screen.print(render_board(situation, names=names, colour=True))
    shown = screen.file.getvalue()
    assert "[bold]A" in shown and "B?[2J" in shown and "48;5;22m●" in shown
