import contextlib
import random

import pytest
from arena_helpers import needs_gnubg
from game_examples import ALL_ROLLS, random_position
from hypothesis import given
from hypothesis import strategies as st

from bgai.arena.opponents.gnubg_process import run_script
from bgai.errors import PositionError
from bgai.game import Position, Situation

START_BOARD = "-b----E-C---eE---c-e----B-"
SAME = {
    f"XGID={START_BOARD}:0:0:1:31:0:0:0:5:10": "4HPwATDgc/ABMA:cImlAAAAAAAE",
    "XGID=-b---BD-B---eE---c-e----B-:0:0:-1:64:0:0:1:0:10": "sGfwATDgc/ABMA:MAETAAAAAAAA",
    "XGID=-b---BD-B---eE---c-e----B-:0:0:1:00:4:2:1:5:10": "4HPwATCwZ/ABMA:8AmgACAAIAAE",
    "XGID=aa---BD-B---eE---c-e----AA:1:1:-1:52:1:3:0:7:10": "sGfwAVDgc/ABUA:EYHqADAACAAE",
    f"XGID={START_BOARD}:0:0:-1:D:0:0:1:0:10": "4HPwATDgc/ABMA:MBkAAAAAAAAA",
}


def random_situation(rng):
    length = rng.choice([0, 0, 3, 7, 25])
    score = (rng.randrange(length or 99), rng.randrange(length or 99))
    crawford = score.count(length - 1) == 1 and rng.random() < 0.5
    cube = 1 if crawford else rng.choice([1, 2, 4, 16])
    return Situation(
        random_position(rng),
        rng.choice([None, rng.choice(ALL_ROLLS)]),
        on_roll=rng.randint(0, 1),
        cube=cube,
        cube_owner=None if cube == 1 else rng.randint(0, 1),
        score=score,
        length=length,
        crawford=crawford,
        jacoby=not length and rng.random() < 0.5,
    )


@pytest.mark.parametrize(("xgid", "gnubg_id"), SAME.items())
def test_known_ids_convert_both_ways(xgid, gnubg_id):
    assert Situation.from_id(xgid).gnubg_id == gnubg_id
    assert Situation.from_id(gnubg_id).xgid == xgid


def test_the_fields_of_a_match_id():
    situation = Situation.from_id("4HPwATDgc/ABMA:QYkqASAAIAAA")
    assert situation == Situation(Position.start(), (5, 2), on_roll=1, cube=2, cube_owner=0, score=(2, 4), length=9)


def test_a_position_id_is_money_play_before_the_roll():
    assert Situation.from_id("4HPwATDgc/ABMA").xgid == f"XGID={START_BOARD}:0:0:1:00:0:0:0:0:10"


def test_beavers_and_raccoons_in_an_xgid():
    beavered = Situation.from_id(f"{START_BOARD}:0:0:1:B:0:0:2:0:10")
    assert (beavered.cube, beavered.cube_owner, beavered.to_act, beavered.beavered) == (4, 0, 1, True)
    assert beavered.xgid == f"XGID={START_BOARD}:0:0:1:B:0:0:2:0:10"
    assert Situation.from_id(f"{START_BOARD}:0:0:1:R:0:0:2:0:10") == beavered.replace(cube=8, beavered=False)


def test_random_situations_survive_both_ids():
    rng = random.Random(3)
    for _ in range(300):
        situation = random_situation(rng)
        if situation.may_double and rng.random() < 0.5:
            situation = situation.replace(doubled=True)
        assert Situation.from_id(situation.xgid) == Situation.from_id(situation.gnubg_id) == situation
        resigned = situation.replace(resignation=rng.randint(1, 3), resigner=rng.randint(0, 1))
        assert Situation.from_id(resigned.gnubg_id) == resigned


@pytest.mark.parametrize(
    "text",
    [
        " 4HPwATDgc/ABMA:cImlAAAAAAAE\r\n",
        '"4HPwATDgc/ABMA:cImlAAAAAAAE"',
        "\ufeff4HPwATDgc/ABMA cImlAAAAAAAE",
        "GNUbg ID: 4HPwATDgc/ABMA:cImlAAAAAAAE",
        "Position ID: 4HPwATDgc/ABMA\n Match ID   : cImlAAAAAAAE",
        f"{START_BOARD}:0:0:1:13:0:0:0:5",
        f"xgid = {START_BOARD}:0:0:1:31:0:0:0:5:10\t",
    ],
)
def test_ids_are_read_as_they_are_pasted(text):
    assert Situation.from_id(text) == Situation(Position.start(), (3, 1), length=5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a Position ID"),
        ("4HPwATDgc/ABM", "not a Position ID"),
        ("4HPwATDgc/ABMA:cIml", "not a Position ID"),
        ("//////////////", "more than 15 checkers"),
        ("AAAAAAAAAAAAAA", "neither side"),
        ("4HPwATDgc/ABMA:////////////", "not a Match ID"),
        ("XGID=-b----E-C:0:0:1:31:0:0:0:5:10", "26 characters"),
        (f"XGID={START_BOARD}:0:0:1", "10 fields"),
        (f"XGID={START_BOARD}:0:0:0:31:0:0:0:5:10", "turn"),
        (f"XGID={START_BOARD}:0:0:1:71:0:0:0:5:10", "dice"),
        (f"XGID={START_BOARD}:99:0:1:31:0:0:0:5:10", "cube"),
        (f"XGID={START_BOARD}:0:0:1:31:5:0:0:5:10", "already over"),
        (f"XGID={START_BOARD}:0:0:1:31:0:0:1:5:10", "Crawford"),
        (f"XGID={START_BOARD}:0:0:1:31:0:0:0:999:10", "at most 64"),
        (f"XGID={START_BOARD}:1:-1:1:D:0:0:0:5:10", "without the cube"),
        (f"XGID=B{START_BOARD[1:]}:0:0:1:31:0:0:0:5:10", "other side's bar"),
        (f"XGID={START_BOARD[:-1]}A:0:0:1:31:0:0:0:5:10", "16 checkers"),
        pytest.param("A" * 10**6, "at most 50,000 characters", id="huge"),
    ],
)
def test_bad_ids_are_refused_with_the_cause(text, cause):
    with pytest.raises(PositionError, match=cause):
        Situation.from_id(text)


@given(st.sampled_from([*SAME, *SAME.values()]), st.integers(0, 55), st.text("AZaoz019:-/=DBR ²", max_size=3))
def test_a_mangled_id_is_refused_or_gives_a_sound_situation(text, at, insert):
    with contextlib.suppress(PositionError):
        situation = Situation.from_id(text[:at] + insert + text[at + 1 :])
        assert Position.from_id(situation.xgid) == Position.from_id(situation.gnubg_id) == situation.position


@needs_gnubg
def test_gnubg_reads_our_xgids_as_our_gnubg_ids():
    rng = random.Random(4)
    situations = [random_situation(rng) for _ in range(60)]
    script = """
gnubg.command("set confirm default no")
gnubg.command("set player 0 human")
answer = []
for xgid in given:
    gnubg.command("set xgid " + xgid)
    answer.append([gnubg.gnubgid(), gnubg.board()])
"""
    answers = run_script(script, [situation.xgid for situation in situations], timeout=120)
    for situation, (gnubg_id, (theirs, mine)) in zip(situations, answers, strict=True):
        assert situation.gnubg_id == gnubg_id, situation.xgid
        assert Situation.from_id(gnubg_id) == situation
        assert mine == [max(count, 0) for count in situation.position.points[1:]]
        assert theirs == [max(count, 0) for count in situation.position.flipped().points[1:]]
