"""Reads eXtreme Gammon's .xg matches and .xgp positions into a transcript, with XG's verdicts."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from bgai.errors import InputError
from bgai.game import Position, Rules, Situation
from bgai.game.situation import CUBE_VALUES
from bgai.records.formats.transcript import (
    SET_BY_HAND,
    Claim,
    Entry,
    GameText,
    Kind,
    Note,
    RecordError,
    Transcript,
    may_be_galaxy_money,
)
from bgai.records.formats.xg.archive import damaged, read_member
from bgai.records.formats.xg.fields import CUBE_TURN, GAME, GAME_END, KIND_OFFSET, LAYOUTS, MATCH, PLAY, RECORD_SIZE
from bgai.records.review.shapes import CHOICE_OF, XgVerdict

_MONEY_LENGTH = 99999
_FIRST_UNICODE_VERSION = 24  # which also flags edited positions
_FIRST_AUTOMATIC_VERSION = 26  # that counts automatic doubles
_DAY_ZERO = date(1899, 12, 30)
_NOT_JUDGED = 100  # XG writes an error of -1000
_LEVELS = {level: f"{level + 1}-ply" for level in range(7)} | {12: "3-ply reduced", 100: "rollout"}
_LEVELS |= {998: "book", 999: "book", 1000: "Roller", 1001: "Roller+", 1002: "Roller++"}

_Record = tuple[int, np.void]  # its number, which stands for a line, and its fields


def read_xg(content: bytes) -> Transcript:
    records = _records(read_member(content, b"temp.xg"))
    first = next(records, None)
    if first is None or first[1].dtype != MATCH:
        raise damaged("it does not begin with a match header")
    transcript, games = _read_header(first[1]), list[list[_Record]]()
    for record in records:
        if record[1].dtype == GAME:
            games.append([record])
        elif games and record[1].dtype != MATCH:
            games[-1].append(record)
    if not games:
        raise damaged("it holds no game")
    if may_be_galaxy_money(transcript.tags.get("Site", ""), transcript):
        _settle_galaxy_length(games, transcript)
    version = int(first[1]["version"])
    turn = [fields for _, fields in games[0][1:] if fields.dtype != GAME_END or fields["points"] > 0]
    if len(games) == 1 and [fields.dtype for fields in turn] in ([CUBE_TURN], [PLAY], [CUBE_TURN, PLAY]):
        return _read_position(games[0][0], turn, transcript, version)
    for game in games:
        transcript.games += _read_game(game, transcript, version)
        if transcript.games[-1].fault:
            break
    return transcript


def _records(data: bytes) -> Iterator[_Record]:
    if len(data) % RECORD_SIZE:
        raise damaged("its last record is not whole")
    for index, kind in enumerate(data[KIND_OFFSET::RECORD_SIZE]):
        if kind < len(LAYOUTS):
            yield index + 1, np.frombuffer(data, LAYOUTS[kind], 1, index * RECORD_SIZE)[0]


def _read_header(header: np.void) -> Transcript:
    if header["variation"] not in (0, 1):
        raise RecordError(1, "this is hypergammon or longgammon; only standard backgammon and nackgammon are supported")
    texts = [text.tobytes().decode("utf-16-le", "replace").partition("\0")[0].strip() for text in header["texts"]]
    event, first, second, site, stage = texts if header["version"] >= _FIRST_UNICODE_VERSION else [""] * 5
    short = [_windows_text(name) for name in header["short_names"]]
    tags = {"Event": event, "Site": site or _windows_text(header["short_site"]), "Round": stage}
    if 1 <= header["date"] < 100_000:
        tags["EventDate"] = f"{_DAY_ZERO + timedelta(int(header['date'])):%Y.%m.%d}"
    return Transcript(
        names=(first or short[0], second or short[1]),
        length=int(header["length"]) % _MONEY_LENGTH,
        crawford_rule=bool(header["crawford"]),
        jacoby=bool(header["jacoby"]),
        beavers=bool(header["beavers"]),
        max_cube=2 ** int(header["cube_limit"]) if 0 < header["cube_limit"] < 16 else Rules.max_cube,
        start=Position.nackgammon() if header["variation"] else Position.start(),
        tags={key: value for key, value in tags.items() if value},
    )


def _windows_text(field: np.ndarray) -> str:
    return field[1:][: field[0]].tobytes().decode("cp1252", "replace").strip()


def _settle_galaxy_length(games: list[list[_Record]], transcript: Transcript) -> None:
    """Galaxy saves only finished matches, so what stops short of the length, or goes on past it, is money play."""
    length, headers = transcript.length, [game[0][1] for game in games]
    score, end = headers[-1]["score"].tolist(), games[-1][-1][1]
    goes_on = max(score) >= length
    if end.dtype == GAME_END:
        score[_player(end["winner"])] += int(end["points"])
    is_match = not goes_on and (
        max(score) >= length or any(header["crawford"] for header in headers if header["score"].any())
    )
    if not goes_on and (len(games) == 1 or not is_match):
        reading = f"a match to {length}" if is_match else "money play"
        doubt = f"Backgammon Galaxy writes a match to {length} and money play with a cube limit of {length} alike"
        transcript.warnings.append(Note(1, f"read as {reading}: {doubt}"))
    if not is_match:
        transcript.length = 0
        transcript.max_cube = length if length in CUBE_VALUES else transcript.max_cube


def _new_game(line: int, header: np.void, transcript: Transcript) -> GameText:
    first, second = header["score"].tolist()
    return GameText(line, (first, second), bool(header["crawford"] and transcript.length))


def _read_position(header: _Record, turn: list[np.void], transcript: Transcript, version: int) -> Transcript:
    """A file of one turn asks for its play, or for its cube action if it has no dice or only that was analysed."""
    game, cube, play = _new_game(*header, transcript), turn[0], turn[-1]
    verdict = _cube_verdicts(cube, transcript).get("best") if cube.dtype == CUBE_TURN else None
    rolled = play.dtype == PLAY and all(1 <= die <= 6 for die in play["dice"]) and (play["ranked_count"] or not verdict)
    try:
        game.start = _situation(play if rolled else cube, _stake(header[1], transcript, version))
    except InputError as error:
        raise damaged(str(error)) from None
    if rolled:
        game.entries.append(Entry(Kind.ROLL, game.line, game.start.on_roll, tuple(play["dice"].tolist())))
        verdict = _best_play(play)
    return replace(transcript, games=[game], is_position=True, position_verdict=verdict)


def _read_game(records: list[_Record], transcript: Transcript, version: int) -> Iterator[GameText]:
    """The game, and one more from each position that was edited in it."""
    header, *rest = records
    game = _new_game(*header, transcript)
    stake = _stake(header[1], transcript, version)
    board = transcript.start  # where the plays so far have led, seen by the first player
    cube: dict[str, XgVerdict] = {}  # of the turn in hand
    try:
        for line, fields in rest:
            if fields.dtype == GAME_END:
                if fields["points"] > 0 and fields["winner"]:
                    game.result = Claim(line, _player(fields["winner"]), stake * int(fields["points"]))
                break
            is_flagged = version >= _FIRST_UNICODE_VERSION and fields["edited"]
            is_edited = is_flagged or Position.from_board(fields["board"]) != board
            if is_edited and game.entries:
                yield game
                game = _new_game(line, header[1], transcript)
                transcript.warnings.append(Note(line, SET_BY_HAND))
            if not game.entries and (is_edited or fields["cube"] or stake > 1):
                game.start = _situation(fields, stake)
            board = Position.from_board(fields["board"])
            if fields.dtype == CUBE_TURN:
                cube = _cube_verdicts(fields, transcript) if fields["doubles"] >= 0 else {}
                game.entries += _read_cube(fields, line, cube)
                continue
            game.entries.append(_read_play(fields, line, cube))
            cube = {}
            if fields["played"]:
                after = Position.from_board(fields["after"])
                board = after.flipped() if _player(fields["player"]) else after
    except InputError as error:
        game.fault = Note(line, str(error))
    yield game


def _stake(header: np.void, transcript: Transcript, version: int) -> int:
    """What automatic doubles made the game worth. The cubes and the points in its records leave that out."""
    doubles = int(header["automatic_doubles"])
    return 2**doubles if version >= _FIRST_AUTOMATIC_VERSION and not transcript.length and 0 < doubles < 16 else 1


def _player(number: int) -> int:
    return int(number < 0)


def _position(record: np.void) -> Position:
    board = Position.from_board(record["board"])
    return board.flipped() if _player(record["player"]) else board


def _situation(record: np.void, stake: int) -> Situation:
    cube, on_roll = int(record["cube"]), _player(record["player"])
    owner = _player(cube) if cube else None
    return Situation(_position(record), on_roll=on_roll, cube=stake * 2 ** min(abs(cube), 16), cube_owner=owner)


def _read_cube(record: np.void, line: int, verdicts: dict[str, XgVerdict]) -> Iterator[Entry]:
    if record["doubles"] != 1:
        return
    player = _player(record["player"])
    yield Entry(Kind.DOUBLE, line, player, verdicts=verdicts)
    for answer, raised in zip(record["answers"].tolist(), (Kind.BEAVER, Kind.RACCOON, Kind.BEAVER), strict=True):
        player = 1 - player
        if kind := {0: Kind.DROP, 1: Kind.TAKE, 2: raised}.get(answer):
            yield Entry(kind, line, player, verdicts=verdicts)
        if kind is not raised:
            return


def _read_play(record: np.void, line: int, cube: dict[str, XgVerdict]) -> Entry:
    high, low = record["dice"].tolist()
    verdicts = {"roll": cube["roll"]} if "roll" in cube else {}
    if abs(record["error"]) < _NOT_JUDGED and (best := _best_play(record)):
        verdicts["play"] = _verdict(best["best"], abs(record["error"]), record)
    illegal = bool(record["illegal"] and record["played"])
    after = Position.from_board(record["after"]).flipped().points if record["played"] else None
    return Entry(Kind.ROLL, line, _player(record["player"]), (high, low), None, illegal, after, verdicts=verdicts)


def _best_play(record: np.void) -> XgVerdict | None:
    if record["ranked_count"] > 0:
        with suppress(InputError):  # the analysis is no part of the match, which is read without it
            best = _position(record).play_to(Position.from_board(record["ranked"][0]).flipped(), record["dice"])
            return _verdict(str(best) or "Cannot move", 0.0, record)
    return None


def _cube_verdicts(record: np.void, rules: Transcript) -> dict[str, XgVerdict]:
    """For each action that could be made here, and as "best" for the turn."""
    no_double, take, drop = record["equities"].tolist()
    is_stale = record["doubles"] < -1 or record["level"] < 0
    if is_stale or not drop or not all(abs(equity) < _NOT_JUDGED for equity in (no_double, take, drop)):
        return {}
    answers = {"take": take, "drop": drop} | ({"beaver": 2 * take} if rules.beavers and not rules.length else {})
    answer = min(answers, key=answers.__getitem__)
    offers = {"roll": no_double, "double": answers[answer]}
    word = "redouble" if record["cube"] else "double"
    offer, reply = (word if offers["double"] >= no_double else f"no {word}").capitalize(), CHOICE_OF[answer]
    return (
        {kind: _verdict(offer, max(offers.values()) - equity, record) for kind, equity in offers.items()}
        | {kind: _verdict(reply.capitalize(), equity - answers[answer], record) for kind, equity in answers.items()}
        | {"best": _verdict(f"{offer}, {reply}", 0.0, record)}
    )


def _verdict(best: str, error: float, record: np.void) -> XgVerdict:
    return XgVerdict(best=best, error=round(float(error), 5), level=_LEVELS.get(int(record["level"]), "analysis"))
