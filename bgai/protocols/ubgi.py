"""UBGI 0.2: a controller sends a command a line, and the engine answers some of them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import BinaryIO

from bgai.engine.bot import Bot
from bgai.engine.effort import LEVELS, MAX_PLIES, MAX_SECONDS, Effort
from bgai.engine.study.asking import running
from bgai.errors import BgaiError
from bgai.game import Position, Situation
from bgai.game.dice import parse_dice
from bgai.game.errors import quoted
from bgai.game.ids.pastes import read_id
from bgai.protocols.lines import LONGEST_LINE, CutLine, lines_of, steps_text
from bgai.text import plain_text

_STARTS = {"backgammon": Position.start, "nackgammon": Position.nackgammon}
_BY_PLY = "ply"  # the level of an effort that has no name
_ABOUT_POSITION = re.compile(r"position|newgame|(\S+\s+)?(gnubgid|xgid)", re.IGNORECASE)


class ProtocolError(Exception):
    """Its arguments are the error's code and its detail."""


@contextmanager
def _refusing_as(code: str) -> Iterator[None]:
    try:
        yield
    except BgaiError as error:
        raise ProtocolError(code, str(error)) from None


class UbgiEngine:
    """The settings, and the position that `go` is about. A command that fails changes no setting."""

    def __init__(self, bot: Bot, effort: Effort) -> None:
        self._bot, self._effort, self._variant = bot, effort, "backgammon"
        self._situation: Situation | None = None
        self._checkers_only = True  # the position came with no word of the cube
        self._cube_in_use = False  # in such a position
        # Each key's type, its meaning, and how to set it. `engine.ply` counts the play itself, so its 1 is our 0-ply.
        self._keys: dict[str, tuple[str | range | list[str], str, Callable[[str], None]]] = {
            "engine.ply": (range(1, MAX_PLIES + 2), "lookahead, where 1 is the bare net", self._set_ply),
            "engine.level": ([_BY_PLY, *LEVELS], "a named effort, in place of engine.ply", self._set_level),
            "engine.time_ms": (range(1000 * MAX_SECONDS + 1), "limit for a decision; 0 is none", self._set_time),
            "engine.met": ("string *", "match equity table: a name or a file", self._set_met),
            "game.variant": (list(_STARTS), "the position that newgame sets up", self._set_variant),
            "game.cube": ("bool", "play a bare Position ID with a centred cube, not cubeless", self._set_cube),
        }
        self._defaults = self._values()

    def answer(self, line: str) -> list[str]:
        self._forget_what_is_replaced(line)
        try:
            if isinstance(line, CutLine):
                raise ProtocolError("bad_command", f"a line is at most {LONGEST_LINE} bytes long")
            with _refusing_as("bad_value"):
                return self._obey(line.split())
        except ProtocolError as error:
            return [plain_text(" ".join(["error", *error.args]))]

    def _forget_what_is_replaced(self, line: str) -> None:
        """However a new position or roll is malformed, `go` must not answer for the last one."""
        if _ABOUT_POSITION.match(line):
            self._situation = None
        elif self._situation and line.lower().startswith("dice"):
            self._situation = self._situation.replace(dice=None)

    def _obey(self, words: list[str]) -> list[str]:
        match words:
            case ["ubgi"]:
                return ["id name bgai", "id author the bgai project", "proto 0.2", *self._obey(["keys"]), "ubgiok"]
            case ["isready"]:
                self._bot.choose_plays([Situation(Position.start(), (2, 1))], 1)  # loads the kernels, off the clock
                return ["readyok"]
            case ["keys"]:
                return [
                    f"key {key} {_type_text(kind)} {self._defaults[key]} {meaning}"
                    for key, (kind, meaning, _) in self._keys.items()
                ]
            case ["get", key]:
                return [f"value {key} {self._values()[self._known(key)]}"]
            case ["set", key, first, *rest] | ["setoption", "name", key, "value", first, *rest]:
                self._set(self._known(key), " ".join([first, *rest]))
            case ["newgame"]:
                self._situation = Situation(_STARTS[self._variant]())
                self._checkers_only = True
            case ["position", "gnubgid" | "xgid", text]:
                self._situation = Situation.from_id(text)
                self._checkers_only = not read_id(text).fields
            case ["position", kind, _]:
                raise ProtocolError("unsupported", f"a position is a gnubgid or an xgid, not {quoted(kind)}")
            case ["dice", first, second]:
                now = self._position()
                self._situation = now.replace(dice=parse_dice(f"{first} {second}"), doubled=False, beavered=False)
            case ["go"] | ["go", "chequer"] | ["go", "role", "chequer"]:
                now, cubeless = self._position(), self._checkers_only and not self._cube_in_use
                return [f"bestmove {self._move(now.replace(max_cube=1) if cubeless else now)}"]
            case ["go", "cube"] | ["go", "role", "cube"]:
                return [f"bestcube {self._cube(self._position())}"]
            case ["go", "turn"] | ["go", "role", "turn"]:
                return [self._turn(self._position())]
            case _:
                raise ProtocolError("bad_command", f"cannot read {quoted(' '.join(words))}")
        return []

    def _position(self) -> Situation:
        if self._situation is None:
            raise ProtocolError("bad_state", "no position: send newgame or position")
        with _refusing_as("bad_state"):
            return running(self._situation)

    def _move(self, now: Situation) -> str:
        if not now.dice:
            raise ProtocolError("bad_state", "no dice: send dice")
        return steps_text(self._bot.choose_plays([now], self._effort)[0]) or "pass"

    def _cube(self, now: Situation) -> str:
        if now.doubled:
            return "take" if self._bot.cube_actions([now], self._effort)[0].take else "pass"
        now = now.replace(dice=None)
        return "double" if now.may_double and self._bot.cube_actions([now], self._effort)[0].double else "nodouble"

    def _turn(self, now: Situation) -> str:
        """The play that goes with a double is the one to make once it is taken."""
        cube = self._cube(now)
        if cube == "double":
            now = now.replace(cube=2 * now.cube, cube_owner=1 - now.on_roll)
        return f"bestturn cube={cube} move={self._move(now)}"

    def _known(self, key: str) -> str:
        if key not in self._keys:
            raise ProtocolError("unsupported", f"no key {quoted(key)}: send keys for the list")
        return key

    def _values(self) -> dict[str, object]:
        return {
            "engine.ply": self._effort.plies + 1,
            "engine.level": self._effort.name or _BY_PLY,
            "engine.time_ms": round(1000 * (self._effort.seconds or 0)),
            "engine.met": self._bot.equity_table.name,
            "game.variant": self._variant,
            "game.cube": str(self._cube_in_use).lower(),
        }

    def _set(self, key: str, value: str) -> None:
        kind, _, setter = self._keys[key]
        if isinstance(kind, range):
            allowed = value.isdecimal() and int(value) in kind
        elif kind == "bool":
            allowed = value in ("true", "false")
        else:
            allowed = isinstance(kind, str) or value in kind
        if not allowed:
            raise ProtocolError("bad_value", f"{key} must be {_type_text(kind)}")
        setter(value)

    def _set_ply(self, value: str) -> None:
        self._effort = Effort(int(value) - 1, seconds=self._effort.seconds)

    def _set_level(self, value: str) -> None:
        self._effort = replace(LEVELS.get(value, Effort(self._effort.plies)), seconds=self._effort.seconds)

    def _set_time(self, value: str) -> None:
        self._effort = replace(self._effort, seconds=int(value) / 1000 or None)

    def _set_met(self, value: str) -> None:
        if value != self._bot.equity_table.name:  # a controller may send back the default, which is not a path
            self._bot = Bot(self._bot.net, met=value, tables=self._bot.tables)

    def _set_variant(self, value: str) -> None:
        self._variant = value

    def _set_cube(self, value: str) -> None:
        self._cube_in_use = value == "true"


def _type_text(kind: str | range | list[str]) -> str:
    if isinstance(kind, range):
        return f"int {kind[0]}..{kind[-1]}"
    return kind if isinstance(kind, str) else f"enum {'|'.join(kind)}"


def serve(engine: UbgiEngine, source: BinaryIO) -> None:
    """Until `quit`, or the end of the input."""
    for line in lines_of(source):
        if line == "quit":
            return
        for reply in engine.answer(line):
            print(reply, flush=True)
