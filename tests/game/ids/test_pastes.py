import contextlib
import random
from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from arena_helpers import needs_gnubg
from game_examples import read_cases

from bgai.arena.opponents.gnubg_process import run_commands
from bgai.errors import InputError, PositionError
from bgai.game import IdError, Position, Situation, id_note, read_positions

PASTES = read_cases("pastes.jsonl")
POSITION, MATCH = "NM/gAQMs5+CAIQ", "cAmmACAAEAAE"
NOW = Situation.from_id(f"{POSITION}:{MATCH}")
START = "XGID=-b----E-C---eE---c-e----B-"
SNOWIE = "7;0;0;0;0;Ann;Bob;0;2;3;2;-1;0;-2;0;0;0;-1;4;0;3;0;0;0;-4;5;0;0;0;-2;0;-3;0;0;-2;0;1;0;5;2;"
RACE = "XGID=--ABCCC-AB-------bcccbb---"


@pytest.mark.parametrize("paste", PASTES, ids=lambda paste: paste["kind"])
@pytest.mark.parametrize("sent", [str, lambda text: "> " + text.replace("\n", "\n> "), quote])
def test_what_other_programs_copy(paste, sent):
    assert Situation.from_id(sent(paste["text"])).gnubg_id == paste["gnubg_id"]


@pytest.mark.parametrize(
    "text",
    [
        f"Match ID: {MATCH}\nPosition ID: {POSITION}",
        f"{MATCH}:{POSITION}",
        f"{MATCH} {POSITION}",
        f"gnubg-id {POSITION}:{MATCH}",
        f"My recommendation, particularly here: **{POSITION}:{MATCH}**. Congratulating you!",
        f"https://example.org/board/{POSITION}:{MATCH}/large",
        f"https://example.org/?matchid={MATCH}&amp;posid={quote(POSITION, safe='')}",
        f"https://example.org/out?to={quote(quote(NOW.xgid))}",
        f"http://127.0.0.1:8000/#/analyse/{quote(NOW.xgid, safe='')}",
        f"https://example.org/?xgid={quote(NOW.xgid, safe='')}&lang=en",
        f"XGID: {NOW.xgid}",
        f"[code]{NOW.xgid}[/code]",
        f"<p>{NOW.xgid.replace('-', '&#45;')}</p>",
        f"_({NOW.xgid.removeprefix('XGID=')})_",
        f"At 10:30:00 I had {NOW.xgid}: is it close?",
        NOW.xgid.replace("-", "\\-"),
        NOW.xgid.replace("---", "—").replace("--", "–"),
        NOW.xgid.replace(":", "\u200b："),
        f"{POSITION} is {NOW.xgid}, or {NOW.gnubg_id} if you like",
    ],
)
def test_the_id_is_found_in_text(text):
    assert Situation.from_id(text) == NOW


def test_one_position_from_either_seat_is_no_conflict():
    swapped = NOW.replace(on_roll=0, score=NOW.score[::-1])
    assert Situation.from_id(f"{swapped.gnubg_id}\n{NOW.xgid}") == NOW


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (NOW.xgid, f"{START}:0:0:1:31:0:0:0:5:10"),
        (NOW.xgid, NOW.replace(dice=(6, 6)).gnubg_id),
        (NOW.gnubg_id, NOW.replace(score=(0, 0)).gnubg_id),
        (POSITION, "4HPwATDgc/ABMA"),
    ],
)
def test_two_positions_are_both_shown(first, second):
    with pytest.raises(IdError, match="two different positions") as refusal:
        Situation.from_id(f"Compare {first} with {second}.")
    assert first in str(refusal.value) and second in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        f"see {POSITION}:{MATCH[:-1]}",
        f"Position ID: {POSITION}\nMatch ID: {MATCH[:7]}",
        f"{POSITION} {MATCH[:8]}\n{MATCH[8:]}",
        f"see {NOW.xgid[:-8]}",
    ],
)
def test_a_cut_id_is_not_read_as_less(text):
    with pytest.raises(IdError):
        Situation.from_id(text)


@pytest.mark.parametrize(
    ("ogid", "xgid"),
    [
        ("013ccehhiijjkkk:44566688ddddmno:N0N:31:B:R:0:0:5:12", "-aaa-CBBB--AdB---b-cabA-AA:0:0:1:31:0:0:0:5"),
        ("OGID=djjjjlllnnnnooo:2233445556668mm:B1N:21:W:R:2:0:5:97", "-CDbC-D-----A----a-ccbbb--:1:-1:-1:21:2:0:0:5"),
        ("OGID:11ccccchhhjjjjj:66666888dddddoo:N0N::W", "-b----E-C---eE---c-e----B-:0:0:-1:00:0:0:0:0"),
        ("11ccccchhhjjjjj:66666888dddddoo:W1O::W:D:1:2:7", "-b----E-C---eE---c-e----B-:1:1:1:D:1:2:0:7"),
        ("11jjjjjhhhccccc:ooddddd88866666:N0N", "-b----E-C---eE---c-e----B-:0:0:1:00:0:0:0:0"),
        ("1jjjjjhhhccccc:ooddddd88866666:W1N:31", "-b----E-C---eE---c-e----A-:1:1:1:31:0:0:0:0"),
        ("11jjjjjhhhccccq:ooddddd8886666q:N0N::W:C:0:0:3:1", "-b----E-C---eD---c-d----B-:0:0:-1:00:0:0:0:3"),
        ("11ccccchhhjjjjj:66666888dddddoo:N0T::B:A:::", "-b----E-C---eE---c-e----B-:1:-1:1:00:0:0:0:0"),
    ],
)
def test_ogids(ogid, xgid):
    assert Situation.from_id(ogid) == Situation.from_id(xgid)


def test_an_ogid_without_a_colour_says_how_it_was_read():
    assert "White on roll" in id_note("1jjjjjhhhccccc:ooddddd88866666:N0N")
    assert id_note("1jjjjjhhhccccc:ooddddd88866666:N0N::B") is None


@pytest.mark.parametrize("quoted", [f"Compare {START}:0:0:1:52:0:0:3:0:10", f"As in {POSITION}", f"See {RACE}:0"])
def test_a_note_in_xgs_text_is_not_a_second_position(tmp_path, quoted):
    now, other = Situation.from_id(f"{RACE}:0:0:1:52:0:0:3:0:10"), NOW.xgid
    body = f"\n\nX:Ann Lee   O:Bob\nCube: 1\nX to play 52\n\n{quoted}\n\neXtreme Gammon Version: 2.10\n"
    assert Situation.from_id(now.xgid + body) == Situation.from_id((now.xgid + body).replace("\n", "\n> ")) == now
    with pytest.raises(IdError, match="two different positions"):
        Situation.from_id(now.xgid + body + other + body)
    (path := tmp_path / "pasted.txt").write_text(now.xgid + body + other + body + "4HPwATDgc/ABMA")
    assert read_positions(path) == [now, NOW, Situation(Position.start())]


@pytest.mark.parametrize("text", [SNOWIE, SNOWIE.replace(";", "; "), f"Here: {SNOWIE.replace('Ann', 'A;1 b')[:-1]}."])
def test_a_snowie_position(text):
    assert Situation.from_id(text).xgid == "XGID=-a-B--C-B---eD---c-dA---B-:1:1:-1:52:3:2:0:7:10"


@pytest.mark.parametrize("text", [SNOWIE[:-2], SNOWIE + "0;", SNOWIE[:-2] + "0;", SNOWIE.replace(";5;0", ";15;0")])
def test_a_damaged_snowie_position_is_refused(text):
    with pytest.raises(InputError):
        Situation.from_id(text)


@needs_gnubg
def test_snowie_positions_as_gnubg_writes_them(tmp_path):
    barred = Position.from_id("aa---BD-B---eE---c-e----AA:0:0:1:00:0:0:0:0")
    given = [Situation(barred, (5, 2), on_roll, 2, owner, (1, 3), 7) for on_roll in (0, 1) for owner in (0, 1)]
    given += [Situation(NOW.position, jacoby=True), Situation(NOW.position, score=(4, 2), length=5, crawford=True)]
    commands = ["set confirm default no"]
    for number, now in enumerate(given):
        commands += [f"set gnubgid {now.gnubg_id}", f'export position snowietxt "{tmp_path / str(number)}"']
    run_commands(commands)
    assert [Situation.from_id((tmp_path / str(n)).read_text()) for n in range(len(given))] == given


def test_gnubg_ids_with_a_beaver_or_raccoon_pending():
    beavered = Situation.from_id("sGfwATDgc/ABMA:QRkAAAAAAAAA")
    assert (beavered.cube, beavered.cube_owner, beavered.to_act, beavered.beavered) == (4, 0, 1, True)
    assert beavered.gnubg_id == "sGfwATDgc/ABMA:QRkAAAAAAAAA"
    later = [Situation.from_id(f"sGfwATDgc/ABMA:{match}") for match in ("EhkAAAAAAAAA", "ExEAAAAAAAAA")]
    assert [(now.cube, now.cube_owner, now.beavered) for now in later] == [(8, 1, False), (16, 1, True)]


@pytest.mark.parametrize(
    ("fields", "has_cube", "note"),
    [
        ("0:0:1:00:3:5:0:7:0", False, "change the last 0 to 10"),
        ("0:0:1:00:6:6:0:7:0", False, None),
        ("1:1:1:00:3:5:0:7:0", True, "no limit"),
        ("0:0:1:D:3:5:0:7:0", True, "no limit"),
        ("0:0:1:00:0:0:3:0:0", True, "no limit"),
        ("0:0:1:00:3:5:0:7:10", True, None),
    ],
)
def test_a_limit_of_0_is_no_cube_unless_the_cube_is_in_use(fields, has_cube, note):
    said = id_note(f"{RACE}:{fields}")
    assert Situation.from_id(f"{RACE}:{fields}").has_cube == has_cube
    assert note in said if note else said is None


def test_mutated_pastes_give_a_position_or_a_refusal():
    rng = random.Random(1)
    scraps = [*":=-+/%&#;\\ \n\0—²A0", "%ff", "&#" + "9" * 5000, "XGID=", "Match ID: ", ":W1O:", "9" * 5000, ""]
    for _ in range(1500):
        text = rng.choice(PASTES)["text"]
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(min(len(text), 120) + 1)
            text = text[:at] + rng.choice(scraps) + text[at + rng.choice([0, 1, 1, 9]) :]
        with contextlib.suppress(PositionError):
            now = Situation.from_id(text)
            assert Position.from_id(now.xgid) == now.position


@pytest.mark.parametrize(
    "scrap", ["-", ":0", "a:", "A/", "xgid=", "match id ", ":N0N", "&#", "0;x", "a X:", f"{POSITION} "]
)
def test_long_runs_of_one_token_come_to_an_end(scrap):
    with contextlib.suppress(IdError):
        assert Position.from_id(scrap * (50_000 // len(scrap))).id == POSITION


def test_a_file_of_positions(tmp_path):
    path = tmp_path / "starts.txt"
    lines = ["# Zoë's", "", POSITION, f"{NOW.xgid},", f"Position ID: {POSITION}", f"Match ID: {MATCH}"]
    path.write_bytes("\r\n".join(lines).encode("utf-16"))
    assert read_positions(path) == [Situation(NOW.position), NOW, NOW]
    path.write_text("\n".join(paste["text"] for paste in PASTES))
    assert [now.gnubg_id for now in read_positions(path)] == [paste["gnubg_id"] for paste in PASTES]
    for text, cause in (
        (f"{POSITION}\n\noops", "line 3: 'oops'"),
        ("#", "no positions"),
        ("AQAAAAAAAAAAAA", "is over"),
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=cause):
            read_positions(path)


@pytest.mark.parametrize("drawn", [NOW, NOW.position, NOW.replace(on_roll=0)])
def test_boards_draw_themselves_in_a_notebook(drawn):
    picture = ElementTree.fromstring(drawn._repr_svg_())
    assert sum(each.get("r") == "11.5" for each in picture.findall("{*}circle")) == 30
    assert "pips {} to {}".format(*NOW.position.pips) in "".join(picture.itertext())
