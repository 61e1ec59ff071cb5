"""The parts of a match as plain data. Only starts and actions are stored; everything else comes from replaying them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from bgai.game.dice import parse_dice
from bgai.game.errors import MatchFormatError
from bgai.game.game import Action, Game
from bgai.game.position import Position
from bgai.game.situation import Rules, Situation

FORMAT = "bgai-match"
VERSION = 2  # adds the rules' `start`. A match from the usual start is written as version 1, which has none

_Model = TypeVar("_Model", bound=BaseModel)
_Words = tuple[str, int] | tuple[str, int, int | str]  # an action's kind, its player, and its dice, result or value


def _with_positions(fields: Any) -> Any:
    if not isinstance(fields, dict):
        return fields
    return fields | {name: Position.from_id(str(fields[name])) for name in ("start", "position") if name in fields}


class _Head(BaseModel):
    format: str
    version: int


class _SavedGame(BaseModel, extra="forbid"):
    start: Annotated[Situation, BeforeValidator(_with_positions)]
    actions: list[_Words]


class SavedMatch(_Head, extra="forbid"):
    rules: Annotated[Rules, BeforeValidator(_with_positions)]
    names: tuple[str, str]
    score: tuple[int, int]
    games: list[_SavedGame]


def checked(saved: object, model: type[_Model], form: str, newest: int) -> _Model:
    """JSON data of the format `form` as that `model`, or a `MatchFormatError` that says why not."""
    if not isinstance(saved, dict) or saved.get("format") != form:
        raise MatchFormatError("this is not a saved bgai match")
    try:
        if (version := _Head.model_validate(saved).version) <= newest:
            return model.model_validate(saved)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise MatchFormatError(f"the saved match is damaged: {place}: {fault['msg']}") from error
    raise MatchFormatError(f"this match is in format {version}, and this bgai reads up to {newest}: upgrade bgai")


def write_match(rules: Rules, names: Sequence[str], score: Sequence[int], games: Sequence[Game]) -> dict[str, Any]:
    fields = vars(rules) | {"start": rules.start.id}
    if usual := rules.start == Position.start():
        del fields["start"]
    head = {"format": FORMAT, "version": 1 if usual else VERSION, "rules": fields}
    return head | {"names": list(names), "score": list(score), "games": [_write_game(game) for game in games]}


def _write_game(game: Game) -> dict[str, Any]:
    fields = vars(game.start) | {"position": game.start.position.id}
    start = {name: list(value) if isinstance(value, tuple) else value for name, value in fields.items()}
    return {"start": start, "actions": [_write_action(action) for action in game.actions]}


@lru_cache(maxsize=2**14)  # the server saves a running match again after every action
def _position_id(position: Position) -> str:
    return position.id


def _write_action(action: Action) -> list[Any]:
    words: list[Any] = [action.kind, action.player]
    if after := action.play.after if action.play else action.after:
        return [*words, _position_id(after)]
    if action.dice:
        return [*words, "{}{}".format(*action.dice)]
    return [*words, action.value] if action.value else words


def read_action(now: Situation, words: _Words) -> Action:
    match words:
        case "roll", player, str(dice):
            return Action("roll", player, dice=parse_dice(dice))
        case "play", player, str(after) if now.dice:
            return Action("play", player, play=now.position.play_to(Position.from_id(after), now.dice))
        case "illegal", player, str(after):
            return Action("illegal", player, after=Position.from_id(after))
        case kind, player, int(value):
            return Action(kind, player, value=value)
    return Action(words[0], words[1])
