"""Reads GNU Backgammon's .sgf into a transcript. Its stored analysis is skipped."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from bgai.errors import InputError
from bgai.game import Position, Situation
from bgai.records.formats.transcript import (
    SECOND_MATCH,
    SET_BY_HAND,
    Claim,
    Entry,
    GameText,
    Kind,
    Note,
    RecordError,
    Transcript,
    cited,
)
from bgai.rules import BAR, BOARD_SIZE, CHECKERS

SGF_START = re.compile(r"\(\s*;\s*[A-Za-z]{1,3}\s*\[")
_TOKEN = re.compile(r"(?P<mark>[();])|(?P<name>[A-Za-z]++)|\[(?P<value>(?:[^\]\\]++|\\.)*+)\]|(?P<open>\[)", re.S)
_COLOURS = "WB"  # players 0 and 1
_CUBE_WORDS = {"double": Kind.DOUBLE, "take": Kind.TAKE, "drop": Kind.DROP}
_TAGS = {"EV": "Event", "RO": "Round", "PC": "Site", "DT": "EventDate"}


@dataclass
class _Node:
    line: int
    properties: dict[str, list[str]] = field(default_factory=dict)

    def text(self, name: str) -> str:
        values = self.properties.get(name) or [""]
        return " ".join(re.sub(r"\\(.)", r"\1", values[0], flags=re.S).split())

    def word(self, name: str) -> str:
        return self.text(name).replace(" ", "").lower()


def read_sgf(text: str) -> Transcript:
    transcript = Transcript()
    for nodes, fault in _main_lines(text):
        reader = _GameReader(GameText(nodes[0].line), transcript)
        try:
            _read_root(nodes[0], reader.game, transcript)
            reader.read(nodes)
        except RecordError as error:
            if not transcript.games and error.line == reader.game.line and not reader.game.entries:
                raise
            fault = fault if fault and fault.line == error.line else error.note
        transcript.games.append(replace(reader.game, fault=fault))
        if fault:
            break
    return _as_position(transcript)


def _as_position(transcript: Transcript) -> Transcript:
    """A saved position is a set-up and one turn at most. After a hint, gnubg writes its own choice as that turn."""
    game, *others = transcript.games
    is_one_turn = len(game.entries) == 1 or all(entry.kind is not Kind.ROLL for entry in game.entries)
    if others or not game.start or game.start.opening or game.result or game.fault or not is_one_turn:
        return transcript
    roll = [replace(entry, play=None) for entry in game.entries if entry.kind is Kind.ROLL]
    return replace(transcript, games=[replace(game, entries=roll)], is_position=True)


def _main_lines(text: str) -> Iterator[tuple[list[_Node], Note | None]]:
    """The nodes of each game without its variations, and a fault if the file ends inside it."""
    position, line = 0, 1
    while start := SGF_START.search(text, position):
        line += text.count("\n", position, start.start())
        position = start.start()
        nodes: list[_Node] = []
        values: list[str] = []
        depth, on_main_line = 0, True
        for token in _TOKEN.finditer(text, position):
            line += text.count("\n", position, token.start())
            position = token.start()
            if token["open"]:
                break
            if token["mark"] == "(":
                depth += 1
            elif token["mark"] == ")":
                depth, on_main_line = depth - 1, False
                if depth == 0:
                    break
            elif not on_main_line:
                continue
            elif token["mark"]:
                nodes.append(_Node(line))
            elif token["name"]:
                values = nodes[-1].properties.setdefault(token["name"].upper(), [])
            else:
                values.append(token["value"])
        if depth:
            yield nodes, Note(line, "the file is cut short here, or a bracket is missing")
            return
        yield nodes, None


def _read_root(root: _Node, game: GameText, transcript: Transcript) -> None:
    if root.word("GM") != "6":
        raise RecordError(root.line, "this .sgf game is not backgammon, which is marked GM[6]")
    rules = root.word("RU").split(":")
    if variant := next((rule for rule in rules if rule.startswith("hypergammon")), None):
        raise RecordError(root.line, f"this is {cited(variant)}; only standard backgammon and nackgammon are supported")
    pairs = (re.fullmatch(r"\s*(\w+)\s*:\s*(\d{1,9})\s*", value) for value in root.properties.get("MI", ()))
    info = {pair[1].lower(): int(pair[2]) for pair in pairs if pair}
    names = (root.text("PW"), root.text("PB"))
    is_other = any(names) and names != transcript.names
    if transcript.games and (is_other or info.get("length", transcript.length) != transcript.length):
        raise RecordError(root.line, SECOND_MATCH)
    if not transcript.games:
        transcript.names = names
        transcript.length = info.get("length", 0)
        transcript.crawford_rule = "crawford" in rules
        transcript.start = Position.nackgammon() if "nackgammon" in rules else None
        transcript.jacoby = "jacoby" in rules
        transcript.max_cube = 1 if "nocube" in rules else transcript.max_cube
        transcript.tags = {tag: root.text(name) for name, tag in _TAGS.items() if root.text(name)}
    if "ws" in info or "bs" in info:
        game.score = (info.get("ws", 0), info.get("bs", 0))
    game.crawford = "crawfordgame" in rules
    if result := re.match(r"([wb])\+(\d{1,9})?", root.word("RE")):
        game.result = Claim(root.line, _COLOURS.index(result[1].upper()), int(result[2]) if result[2] else None)


def _point(letter: str, player: int) -> int:
    """A point in `player`'s own numbering."""
    number = ord(letter) - ord("a") + 1
    return {"y": BAR, "z": 0}.get(letter, BAR - number if player else number)


class _GameReader:
    """Besides moves, a game has nodes that set the turn, the dice, the cube or the checkers."""

    def __init__(self, game: GameText, transcript: Transcript) -> None:
        self.game = game
        self.transcript = transcript
        self.turn = 0
        self.rolled: Entry | None = None  # dice that were set and not yet played
        self.checkers: list[list[int]] | None = None
        self.cube: dict[str, int | None] = {}

    def read(self, nodes: list[_Node]) -> None:
        for node in nodes:
            self._read_settings(node)
            for player, colour in enumerate(_COLOURS):
                if node.properties.get(colour):
                    self._begin(player, node.line)
                    self.rolled = None
                    self.game.entries.append(_read_move(node.word(colour), player, node.line))
        roller = self.rolled.player if self.rolled else None
        self._begin(self.turn if roller is None else roller ^ bool(self.game.entries), nodes[-1].line)
        if self.rolled:
            self.game.entries.append(self.rolled)

    def _read_settings(self, node: _Node) -> None:
        if node.word("PL") in ("w", "b"):
            self.turn = _COLOURS.index(node.word("PL").upper())
        if dice := re.fullmatch(r"([1-6])([1-6])", node.word("DI")):
            self.rolled = Entry(Kind.ROLL, node.line, self.turn, (int(dice[1]), int(dice[2])))
        if re.fullmatch(r"\d{1,5}", node.word("CV")):
            self.cube["cube"] = int(node.word("CV"))
        if "CP" in node.properties and node.word("CP") in ("w", "b", "c"):
            self.cube["cube_owner"] = {"w": 0, "b": 1}.get(node.word("CP"))
        if node.properties.get("AW") or node.properties.get("AB"):
            self.checkers = [_read_checkers(node, player) for player in (0, 1)]

    def _begin(self, player: int, line: int) -> None:
        """Start the game from what has been set up since the last move, if anything was."""
        if self.checkers and self.rolled and self.rolled.player != player:  # how gnubg keeps an illegal play
            board = self._position(player, line).points
            self.game.entries.append(replace(self.rolled, marked_illegal=True, board_after=board))
            self.rolled = self.checkers = None
        if self.checkers is None and not self.cube:
            return
        if self.game.entries:
            if self.checkers is None:
                raise RecordError(line, "the cube was changed by hand in mid-game")
            self.transcript.warnings.append(Note(line, SET_BY_HAND))
            self.transcript.games.append(replace(self.game, result=None))
            self.cube = self._cube_so_far() | self.cube
            self.game = replace(self.game, line=line, entries=[])
        try:
            self.game.start = Situation(
                self._position(player, line),
                on_roll=player,
                cube=self.cube.get("cube") or 1,
                cube_owner=self.cube.get("cube_owner"),
                opening=self.checkers is None,
            )
        except InputError as error:
            raise RecordError(line, getattr(error, "message", str(error))) from None
        self.checkers, self.cube = None, {}

    def _cube_so_far(self) -> dict[str, int | None]:
        start = self.game.start
        value, owner = (start.cube, start.cube_owner) if start else (1, None)
        for is_double, entries in groupby(self.game.entries, lambda entry: entry.kind is Kind.DOUBLE):
            if is_double:  # and its beaver and raccoon, which leave the cube where the double put it
                first, *raises = entries
                value, owner = value * 2 ** (1 + len(raises)), int(not first.player)
        return {"cube": value, "cube_owner": owner}

    def _position(self, player: int, line: int) -> Position:
        if self.checkers is None:
            return self.transcript.start or Position.start()
        own, other = np.array(self.checkers[player]), np.array(self.checkers[1 - player])[::-1]
        if max(own.sum(), other.sum()) > CHECKERS or (own * other).any():
            raise RecordError(line, "the board that is set up has too many checkers, or both colours on one point")
        board = np.zeros(BOARD_SIZE, np.int8)
        board[: BAR + 1] = own - other
        try:
            return Position.from_board(board)
        except InputError as error:
            raise RecordError(line, str(error)) from None


def _read_checkers(node: _Node, player: int) -> list[int]:
    counts = [0] * (BAR + 1)
    for value in node.properties.get("A" + _COLOURS[player], ()):
        if re.fullmatch("[a-y]", letter := value.strip().lower()):
            counts[_point(letter, player)] += 1
    return counts


def _read_move(word: str, player: int, line: int) -> Entry:
    if word in _CUBE_WORDS:
        return Entry(_CUBE_WORDS[word], line, player)
    move = re.fullmatch(r"([1-6])([1-6])((?:[a-z]{2}){0,4})", word)
    if not move:
        raise RecordError(line, f"{cited(word)} is no roll, play or cube action")
    points = [_point(letter, player) for letter in move[3]]
    play = " ".join(f"{source}/{target}" for source, target in zip(points[::2], points[1::2], strict=True))
    return Entry(Kind.ROLL, line, player, (int(move[1]), int(move[2])), play or None)
