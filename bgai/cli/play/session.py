"""A terminal match with its settings, kept on disk so that it can be left and picked up."""

import json
import time
import uuid
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, InstanceOf, NonNegativeInt, PrivateAttr

from bgai.engine.dice import DiceStreams
from bgai.engine.effort import Effort
from bgai.files import data_folder, write_atomically
from bgai.game import Match, MatchFormatError
from bgai.game.storage import checked

BOT_NAME = "bgai"
FORMAT = "bgai-terminal-match"
VERSION = 2  # which adds `tables`


def _unfinished_folder() -> Path:
    return data_folder() / "terminal" / "unfinished"


def _fresh_name() -> str:
    return f"{time.strftime('%Y-%m-%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"


def _as_match(match: object) -> Match:
    return match if isinstance(match, Match) else Match.from_dict(match)


class Session(BaseModel):
    human: int = Field(ge=0, le=1)
    plies: NonNegativeInt = 2
    seed: NonNegativeInt
    manual_dice: bool
    net: str | None = None
    record: str | None = None  # the .mat file that the player asked for
    level: str | None = None  # in place of `plies`
    met: str | None = None
    tables: bool = True
    match: Annotated[InstanceOf[Match], BeforeValidator(_as_match)] = Field(exclude=True)
    kept_at: Path | None = Field(default=None, exclude=True)
    # New at each start, so that two terminals on one match fork it and never overwrite each other.
    _name: str = PrivateAttr(default_factory=_fresh_name)

    @property
    def effort(self) -> Effort:
        return Effort.level(self.level) if self.level else Effort(self.plies)

    def next_throw(self) -> tuple[int, int]:
        """A function of the seed, the game and the turn, so that neither undoing nor leaving changes the dice."""
        streams, games = DiceStreams(self.seed), self.match.games
        if self.match.phase == "opening":
            first, second = streams.opening([len(games)])[0].tolist()
        else:
            turn = sum(action.kind == "roll" for action in games[-1].actions)
            first, second = streams.throw([len(games) - 1], turn)[0].tolist()
        return first, second

    def keep(self) -> None:
        saved = {"format": FORMAT, "version": VERSION, **self.model_dump(), "match": self.match.to_dict()}
        path = _unfinished_folder() / f"{self._name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(saved).encode())
        if self.kept_at != path:
            self.forget()
        self.kept_at = path

    def forget(self) -> None:
        if self.kept_at:
            self.kept_at.unlink(missing_ok=True)
        self.kept_at = None

    @property
    def usual_record(self) -> Path:
        """Where the .mat file goes unless the player names one."""
        return data_folder() / "terminal" / f"{self._name}.mat"


def last_left() -> Session | None:
    paths = list(_unfinished_folder().glob("*.json"))
    if not paths:
        return None
    path = max(paths, key=lambda each: each.stat().st_mtime_ns)
    try:
        session = checked(json.loads(path.read_bytes()), Session, FORMAT, VERSION)
    except MatchFormatError as error:
        raise MatchFormatError(f"{path}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise MatchFormatError(f"{path}: the saved match is damaged; delete it to reach older ones") from error
    session.kept_at = path
    return session
