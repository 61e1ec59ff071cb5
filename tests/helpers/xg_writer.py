"""Writes eXtreme Gammon files for the tests. It keeps its own offsets, so that a slip in the reader's shows."""

import struct
import zlib

from bgai.game import Position


def record(kind, *fields):
    data = bytearray(2560)
    data[8] = kind
    for offset, form, *values in fields:
        struct.pack_into(f"<{form}", data, offset, *values)
    return bytes(data)


def sign(player):
    return 1 - 2 * player


def first_players_board(now):
    return (now.position.flipped() if now.on_roll else now.position).points


def cube_of(now):
    return 0 if now.cube_owner is None else sign(now.cube_owner) * (now.cube.bit_length() - 1)


def patched(data, offset, form, *values):
    changed = bytearray(data)
    struct.pack_into(f"<{form}", changed, offset, *values)
    return bytes(changed)


def header(rules, names, version=30):
    short, wide = [name.encode("cp1252", "replace") for name in names], [name.encode("utf-16-le") for name in names]
    return record(
        0,
        (9, "41p41p", *short),
        (92, "ii", rules.length or 99999, rules.start == Position.nackgammon()),
        (100, "3?", rules.crawford, rules.jacoby, rules.beavers),
        (128, "d", 45423.75),
        (552, "i4s", version, b"DMLI"),
        (612, "i", rules.max_cube.bit_length() - 1),
        (622, "258s258s258s", "Club night".encode("utf-16-le"), *wide),
    )


def game_header(start):
    return record(1, (12, "ii?26b", *start.score, start.crawford, *first_players_board(start)))


def cube_record(now, kinds=(), equities=(0, 0, 0)):
    """`kinds` are the cube actions of the turn, from the double on."""
    answers = [{"drop": 0, "take": 1}.get(kind, 2) for kind in kinds[1:]]
    answers += [1] * (answers[-1:] == [2]) + [-1] * 3
    doubles = 1 if kinds else 0 if now.may_double else -2
    fields = (12, "6i26b", sign(now.on_roll), doubles, *answers[:3], cube_of(now), *first_players_board(now))
    return record(2, fields, (92, "i", 3), (152, "3f", *equities))


def play_record(now, after=None, illegal=False, best=None, error=-1000):
    return record(
        3,
        (9, "26b26b", *first_players_board(now), *(after.flipped().points if after else [0] * 26)),
        (64, "i", sign(now.on_roll)),
        (100, "3i", *now.dice, cube_of(now)),
        (188, "i26b", bool(best), *(best.after.flipped().points if best else [0] * 26)),
        (1280, "h", 1001),
        (2308, "?xxxd", after is not None, error),
        (2480, "i", illegal),
    )


def match_records(match):
    yield header(match.rules, match.names)
    for game in match.games:
        yield game_header(game.start)
        turn, kinds = game.start, []
        for now, action in game.walk():
            if action.kind in ("double", "take", "drop", "beaver", "raccoon"):
                turn = turn if kinds else now
                kinds.append(action.kind)
            elif action.kind == "roll":
                yield cube_record(turn if kinds else now, kinds)
                kinds = []
            elif action.kind in ("play", "illegal"):
                yield play_record(now, action.after or action.play.after, action.kind == "illegal")
        if kinds:
            yield cube_record(turn, kinds)
        if game.situation.dice:
            yield play_record(game.situation)
        if result := game.result:
            yield record(4, (24, "3i", sign(result.winner), result.points, 100 * (result.how == "resigned")))
    yield record(5)


def archive(data, stored=None):
    stored = stored or zlib.compress(data, 1)
    index = zlib.compress(struct.pack("<256p256x4I4x", b"temp.xg", len(data), len(stored), 0, zlib.crc32(data)))
    trailer = struct.pack("<5I?15x", zlib.crc32(stored + index), 1, 1, len(index), len(stored), True)
    return b"RGMH".ljust(8232, b"\0") + stored + index + trailer


def xg_file(match):
    return archive(b"".join(match_records(match)))
