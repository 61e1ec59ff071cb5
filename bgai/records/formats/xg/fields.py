"""Where eXtreme Gammon's records keep their fields. Numbers are little-endian."""

import numpy as np

RECORD_SIZE = 2560
KIND_OFFSET = 8


def _layout(**fields: tuple[int, str]) -> np.dtype:
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype({"names": [*fields], "offsets": offsets, "formats": formats, "itemsize": RECORD_SIZE})


_BOARD = "(26,)i1"  # as `Position.from_board` takes it

MATCH = _layout(
    short_names=(9, "(2,41)u1"),  # a length, then Windows text
    length=(92, "<i4"),
    variation=(96, "<i4"),
    crawford=(100, "u1"),
    jacoby=(101, "u1"),
    beavers=(102, "u1"),
    date=(128, "<f8"),
    short_site=(283, "(129,)u1"),
    version=(552, "<i4"),
    cube_limit=(612, "<i4"),
    texts=(622, "(5,129)<u2"),  # event, both names, place, round
)
GAME = _layout(score=(12, "(2,)<i4"), crawford=(20, "u1"), board=(21, _BOARD), automatic_doubles=(64, "<i4"))
CUBE_TURN = _layout(
    player=(12, "<i4"),
    doubles=(16, "<i4"),  # negative where no double was possible, and -1 too in a file of one position
    answers=(20, "(3,)<i4"),  # to the double, a beaver and a raccoon
    cube=(32, "<i4"),
    board=(36, _BOARD),
    level=(92, "<i4"),
    equities=(152, "(3,)<f4"),  # no double, double/take, double/pass
    edited=(296, "u1"),
)
PLAY = _layout(
    board=(9, _BOARD),
    after=(35, _BOARD),  # seen by the mover, as `ranked` are; every other board is seen by the first player
    player=(64, "<i4"),
    dice=(100, "(2,)<i4"),
    cube=(108, "<i4"),
    ranked_count=(188, "<i4"),
    ranked=(192, "(32,26)i1"),
    level=(1280, "<i2"),
    played=(2308, "u1"),
    error=(2312, "<f8"),
    illegal=(2480, "<i4"),
    edited=(2528, "u1"),
)
GAME_END = _layout(winner=(24, "<i4"), points=(28, "<i4"))
LAYOUTS = (MATCH, GAME, CUBE_TURN, PLAY, GAME_END)  # by kind
