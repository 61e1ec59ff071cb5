import json
import random
import zlib

import pytest
from record_examples import CLUB_TEXT, RULES, continued, moves, random_match, read, results
from xg_writer import archive, cube_record, game_header, header, match_records, patched, play_record, xg_file

from bgai import Bot
from bgai.cli import main
from bgai.errors import InputError
from bgai.game import Match, Position, Rules, Situation
from bgai.records import RecordError, add_verdicts, match_date, match_identity, read_match, review_match
from bgai.records.formats.reading import read_situation
from bgai.records.report import wording

CLUB = read(CLUB_TEXT).match
NOW = Situation.from_id("XGID=aa---BD-B---eE---c-e----AA:1:-1:-1:52:1:3:0:7:10")


def position_file(now, *records):
    start = game_header(now.replace(position=Position.start()))
    return archive(b"".join([header(Rules(now.length), ("", "")), start, *records]))


def test_a_match_reads_as_its_text_does():
    record = read_match(xg_file(CLUB))
    assert (record.error, record.warnings, record.position) == (None, (), None)
    assert (record.match.names, moves(record.match), results(record.match)) == (CLUB.names, moves(CLUB), results(CLUB))
    assert (record.tags["Event"], match_date(record.tags)) == ("Club night", "2024-05-11")
    assert match_identity(record.match) == match_identity(CLUB)


@pytest.mark.parametrize(("version", "name"), [(30, "望月"), (20, "??")])
def test_old_files_have_only_windows_names(version, name):
    _, *games = match_records(CLUB)
    content = archive(b"".join([header(CLUB.rules, ("Zoë", "望月"), version), *games]))
    assert read_match(content).match.names == ("Zoë", name)


@pytest.mark.parametrize("rules", [rules for rules in RULES if rules.cube and not rules.reroll_opening])
def test_random_matches(rules):
    match = random_match(rules, seed=5, actions=300)
    record = read_match(xg_file(match))
    assert (record.error, record.match.rules) == (None, rules)
    assert (moves(record.match), results(record.match)) == (moves(match), results(match))


def test_a_match_from_a_position_and_an_illegal_play():
    match = continued(NOW.replace(dice=None).xgid, seed=1, actions=7)
    match.play_illegal(Position.start())
    assert moves(read_match(xg_file(match)).match) == moves(match)


def test_verdicts_come_to_their_decisions():
    match, start = Match(Rules(7), ("Ann", "Bob")), Position.start()
    match.open((3, 1))
    opening, made = match.situation, start.parse_play("24/20", "31")
    match.play(made)
    records = [
        *(header(match.rules, match.names), game_header(match.games[0].start), cube_record(match.games[0].start)),
        play_record(opening, made.after, best=start.parse_play("8/5 6/5", "31"), error=-0.2),
        cube_record(match.situation, ("double", "drop"), (0.1, -0.25, 1)),
    ]
    record = read_match(archive(b"".join(records)))
    (game,) = review_match(Bot.load(), record.match, 0)["games"]
    add_verdicts(game, record.verdicts)
    assert list(map(wording.xg_verdict, game["decisions"])) == [
        "XG (Roller+): costs 0.200. Better: 8/5 6/5",
        "XG (4-ply): costs 0.350. Better: No double",
        "XG (4-ply): costs 1.250. Better: Take",
    ]


def test_a_position_file(tmp_path):
    path, before, best = tmp_path / "one.XGP", NOW.replace(dice=None), NOW.position.plays(NOW.dice)[0]
    cube = cube_record(before, equities=(0.9, 1.2, 1))
    for records, now, verdict in (
        ((cube, play_record(NOW, best=best)), NOW, f"XG (Roller+) says: {best}"),
        ((play_record(NOW, best.after, best=best),), NOW, str(best)),
        ((cube, play_record(NOW)), before, "Redouble, pass"),
        ((cube,), before, "XG (4-ply) says: Redouble, pass"),
    ):
        path.write_bytes(position_file(NOW, *records))
        situation, note = read_situation(str(path))
        assert situation == now and note.endswith(verdict)
    path.write_bytes(xg_file(CLUB))
    for name, cause in ((path, "not one position"), (tmp_path / "gone.xgp", "No such file")):
        with pytest.raises(InputError, match=cause):
            read_situation(str(name))


@pytest.mark.parametrize(("doubles", "level", "best"), [(-1, 3, "Redouble, pass"), (-2, -100, None), (-1, -100, None)])
def test_a_position_keeps_its_cube_verdict_unless_that_is_stale(doubles, level, best):
    cube = patched(
        patched(cube_record(NOW.replace(dice=None), equities=(0.9, 1.2, 1)), 16, "i", doubles), 92, "i", level
    )
    verdict = read_match(position_file(NOW, cube)).position_verdict
    assert (verdict and verdict["best"]) == best


@pytest.mark.parametrize(
    ("rules", "written", "site", "length", "warning"),
    [
        (Rules(max_cube=16), 16, "BackgammonGalaxy", 0, "read as money play"),
        (Rules(max_cube=16), 16, "Monaco", 16, None),
        (Rules(7), 7, "BackgammonGalaxy", 7, None),
        (Rules(4), 4, "BackgammonGalaxy", 4, None),
        (Rules(2), 2, "BackgammonGalaxy", 2, "read as a match to 2"),
        (Rules(max_cube=2), 2, "BackgammonGalaxy", 0, None),
    ],
    ids=["money", "elsewhere", "odd", "finished", "finished in one game", "past the length"],
)
def test_galaxy_writes_money_play_as_a_match_of_even_length(rules, written, site, length, warning):
    match = Match(rules, ("Ann", "Bob"))
    while not match.is_over and len(match.games) < 3:
        match.open((3, 1))
        match.play(match.situation.position.plays("31")[0])
        match.concede(1, 2)
    first, *rest = match_records(match)
    record = read_match(
        archive(b"".join([patched(patched(first, 92, "i", written), 283, "129p", site.encode()), *rest]))
    )
    assert (record.error, record.match.rules.length, results(record.match)) == (None, length, results(match))
    assert [note.message.partition(":")[0] for note in record.warnings] == [warning] * bool(warning)
    assert record.match.rules.max_cube == rules.max_cube


@pytest.mark.parametrize("flagged", [False, True])
def test_a_position_that_was_edited_in_mid_game_loses_no_play(flagged):
    before = Match(Rules(7), ("Ann", "Bob"))
    before.open((3, 1))
    before.play(before.situation.position.plays("31")[0])
    edited = before.situation.replace(cube=2, cube_owner=1) if flagged else NOW.replace(dice=None, score=(0, 0))
    after = continued(edited.xgid, seed=1, actions=8)
    _, _, cube, *rest = match_records(after)
    record = read_match(archive(b"".join([*list(match_records(before))[:-1], patched(cube, 296, "?", flagged), *rest])))
    assert (record.error, [note.line for note in record.warnings]) == (None, [5])
    assert moves(record.match) == moves(before) + moves(after)


def test_automatic_doubles_raise_the_cube_and_the_points():
    match = Match(Rules(), ("Ann", "Bob"))
    match.open((3, 1))
    match.play(match.situation.position.plays("31")[0])
    match.double()
    match.take()
    match.concede(0, 4)
    first, game, *rest = match_records(match)
    record = read_match(archive(b"".join([first, patched(game, 64, "i", 2), *rest])))
    assert (record.error, record.warnings, results(record.match)) == (None, (), [(1, 16)])
    assert (record.match.games[0].start.cube, record.match.games[0].situation.cube) == (4, 8)


def test_an_illegal_play_stands_without_its_mark():
    match = continued(NOW.replace(dice=None).xgid, seed=1, actions=7)
    match.play_illegal(Position.start())
    match.concede(0, 2)
    records = [patched(each, 2480, "i", 0) for each in match_records(match)]
    assert moves(read_match(archive(b"".join(records))).match) == moves(match)


@pytest.mark.parametrize("command", ["analyze", "hint"])
def test_the_commands_take_a_position_file(tmp_path, capsys, command):
    path, best = tmp_path / "one.xgp", NOW.position.plays(NOW.dice)[0]
    path.write_bytes(position_file(NOW, play_record(NOW, best=best)))
    assert main([command, str(path), "--plies", "0"]) == 0
    shown = "".join(capsys.readouterr())
    assert NOW.xgid in shown and "XG (Roller+)" in shown and str(Bot.load().rank_plays(NOW, 0)[0].play) in shown


def test_cut_corrupt_and_swelling_files_are_refused():
    whole, packer = xg_file(CLUB), zlib.compressobj(1)
    bomb = b"".join(packer.compress(bytes(10**6)) for _ in range(51)) + packer.flush()
    for content, cause in (
        (whole[:100], "inside its header"),
        (whole[:-1], "cut short"),
        (whole[:8300] + b"?" + whole[8301:], "checksum"),
        (archive(b"", b"not zlib"), "cannot be unpacked"),
        (archive(b"", bomb), "unpacks to over 50 MB"),
        (archive(bytes(2561)), "not whole"),
        (archive(b""), "match header"),
    ):
        with pytest.raises(RecordError, match=cause):
            read_match(content)


def test_mutated_records_give_a_match_or_a_message():
    rng, outcomes = random.Random(2), set()
    sound = list(match_records(CLUB))[:14]
    sound[3] = cube_record(CLUB.games[0].start, equities=(0.1, 0.2, 1))
    for _ in range(500):
        records = [bytearray(each) for each in sound[: rng.choice([3, 4, 14, 14])]]
        for _ in range(rng.randint(1, 3)):
            at = rng.choice([rng.randrange(8, 200)] * 6 + [8, 612, 615, 1280, 2308, 2319, 2480])
            rng.choice(records)[at] = rng.choice([0, 1, 2, 3, 127, 128, 255])
        try:
            record = read_match(archive(b"".join(records)))
        except RecordError:
            outcomes.add("refused")
        else:
            outcomes.add("damaged" if record.error else "read")
            json.dumps([record.verdicts, record.match.to_dict()], allow_nan=False)
    assert outcomes == {"refused", "damaged", "read"}


def test_real_files(reference_data):
    folder = reference_data / "xg"
    for name, expected in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items():
        record = read_match((folder / name).read_bytes())
        assert (record.error, record.warnings, list(record.match.names)) == (None, (), expected["names"])
        assert results(record.match) == [(game["winner"], game["points"]) for game in expected["games"]]
        judged = {(verdict["game"], verdict["step"]) for verdict in record.verdicts}
        for number, game in enumerate(record.match.games, 1):
            assert all(
                (number, step) in judged
                for step, each in enumerate(game.actions)
                if each.kind not in ("roll", "concede")
            )
        if expected["twin"]:
            twin = read_match((folder / expected["twin"]).read_bytes()).match
            assert (moves(record.match), match_identity(record.match)) == (moves(twin), match_identity(twin))
