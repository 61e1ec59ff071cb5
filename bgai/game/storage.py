"""A match as plain data. Only starts and actions are stored; everything else comes from replaying them."""

from dataclasses import asdict
from functools import lru_cache
from typing import Any

from bgai.errors import BgaiError
from bgai.game.errors import MatchFormatError
from bgai.game.game import Action
from bgai.game.match import Match, Rules
from bgai.game.position import Position
from bgai.game.situation import Situation

FORMAT = "bgai-match"
VERSION = 1


def match_to_dict(match: Match) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "rules": asdict(match.rules),
        "names": list(match.names),
        "score": list(match.first_score),
        "games": [
            {"start": _write_situation(game.start), "actions": [_write_action(action) for action in game.actions]}
            for game in match.games
        ],
    }


def match_from_dict(saved: Any) -> Match:
    if not isinstance(saved, dict) or saved.get("format") != FORMAT or not isinstance(saved.get("version"), int):
        raise MatchFormatError("this is not a saved bgai match")
    if saved["version"] > VERSION:
        raise MatchFormatError(
            f"this match was saved in format {saved['version']}, and this bgai reads up to {VERSION}: upgrade bgai"
        )
    try:
        match = Match(Rules(**saved["rules"]), [str(name) for name in saved["names"]], saved["score"])
        for game in saved["games"]:
            match.start_game_at(Situation(**game["start"] | {"position": Position.from_id(game["start"]["position"])}))
            for words in game["actions"]:
                match.apply(_read_action(match.situation, *words), dead_ok=True)
    except BgaiError as error:
        raise MatchFormatError(f"the saved match is damaged: {error}") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise MatchFormatError("the saved match is damaged: a field is missing or of the wrong kind") from error
    return match


def _write_situation(situation: Situation) -> dict[str, Any]:
    fields = vars(situation) | {"position": situation.position.id}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in fields.items()}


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


def _read_action(now: Situation, kind: str, player: int, detail: Any = 0) -> Action:
    if kind == "roll":
        return Action(kind, player, dice=detail)
    if kind == "play" and now.dice:
        return Action(kind, player, play=now.position.play_to(Position.from_id(detail), now.dice))
    if kind == "illegal":
        return Action(kind, player, after=Position.from_id(detail))
    return Action(kind, player, value=detail)
