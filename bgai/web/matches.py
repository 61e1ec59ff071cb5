"""Saved matches: opening them, keeping them, and showing them."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from bgai.game import Match
from bgai.records import RecordError, add_totals, read_match
from bgai.web import dice
from bgai.web.store import Json, Store
from bgai.web.views import action_view, event_view, position_view, turn_view

BOT, HUMAN = 0, 1  # the human sits at the bottom, as player 1 does in an XGID
_KEPT_OPEN = 64
_MOST_NOTES = 20


@dataclass
class Saved:
    """`details` has `level`, `checkpoint`, `seed`, `throws` and `ended` if played here, and `notes` if imported."""

    id: int
    version: int
    match: Match
    details: Json

    @property
    def imported(self) -> bool:
        return "seed" not in self.details

    @property
    def over(self) -> bool:
        return self.imported or self.details["ended"] or self.match.is_over

    @property
    def phase(self) -> str:
        return "over" if self.over else self.match.phase

    @property
    def bot_to_act(self) -> bool:
        return self.phase not in ("over", "opening") and self.match.to_act == BOT

    @property
    def allowed(self) -> list[str]:
        """The actions that the human may send now."""
        if self.over:
            return []
        actions = {"continue"} if self.bot_to_act else {"roll"} if self.phase == "opening" else self.match.allowed
        return sorted(actions | {"end"})

    @property
    def closed_games(self) -> int:
        """How many games can no longer change."""
        return len(self.match.games) - (self.phase not in ("over", "opening"))

    def summary(self) -> Json:
        match = self.match
        return {
            "names": match.names,
            "length": match.rules.length,
            "score": match.score,
            "winner": match.winner,
            "over": self.over,
            "imported": self.imported,
            "games": self.closed_games,
        }

    def view(self) -> Json:
        games = self.match.games
        history = list(games[-1].walk()) if games else []
        last_play = next((event_view(*pair) for pair in reversed(history) if pair[1].kind == "play"), None)
        running = self.phase not in ("over", "opening")
        # Between games the board still shows how the last one ended.
        situation = games[-1].situation if games else self.match.situation
        return self.summary() | {
            "id": self.id,
            "version": self.version,
            "phase": self.phase,
            "allowed": self.allowed,
            "position": position_view(situation) | ({} if running else {"to_act": None}),
            "turn": turn_view(situation) if "play" in self.allowed else None,
            "games": [{"number": n, "result": game.result and asdict(game.result)} for n, game in enumerate(games, 1)],
            "log": [action_view(before, action) for before, action in history if action.kind != "roll"],
            "last_play": last_play,
            "dice": None if self.imported else self._dice_view(),
            "notes": self.details.get("notes", []),
        }

    def _dice_view(self) -> Json:
        seed = self.details["seed"]
        throws = [dice.throw(seed, number) for number in range(self.details["throws"])] if self.over else None
        return {"hash": dice.seed_hash(seed), "seed": seed if self.over else None, "throws": throws}


class Matches:
    """Each request works on a `Match` of its own, and the store refuses the later of two changes to one version."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._idle: dict[int, Saved] = {}  # saves replaying a match for every request

    def add(self, match: Match, details: Json, digest: str | None = None) -> int:
        return self._store.add_match(Saved(0, 0, match, details).summary(), details, match.to_dict(), digest)

    def add_file(self, content: bytes) -> int:
        """A damaged file is kept as far as it makes sense, with a note."""
        record = read_match(content)
        if record.error and not record.match.games:
            raise RecordError(record.error.line, record.error.message)
        notes = [(record.error, True)] * bool(record.error) + [(note, False) for note in record.warnings[:_MOST_NOTES]]
        shown = [{"line": note.line, "message": note.message, "damaged": damaged} for note, damaged in notes if note]
        return self.add(record.match, {"notes": shown, "tags": record.tags}, hashlib.sha256(content).hexdigest())

    @contextmanager
    def opened(self, number: int) -> Iterator[Saved]:
        """Whoever changes the match must `save` it, or raise."""
        row = self._store.match(number)
        with self._lock:
            saved = self._idle.pop(number, None)
        if saved is None or saved.version != row["version"]:
            saved = Saved(number, row["version"], Match.from_dict(row["record"]), row["details"])
        yield saved
        with self._lock:
            self._idle[number] = saved
            if len(self._idle) > _KEPT_OPEN:
                del self._idle[next(iter(self._idle))]

    def save(self, saved: Saved) -> None:
        self._store.update_match(saved.id, saved.version, saved.summary(), saved.details, saved.match.to_dict())
        saved.version += 1

    def totals(self, number: int) -> tuple[list[Json] | None, set[int]]:
        """Both players' totals over the reviewed games of a match, and those games' numbers."""
        games = self._store.review_totals(number)
        players = [dict(add_totals([game[player] for game in games.values()])) for player in (0, 1)] if games else None
        return players, set(games)

    def history(self) -> list[Json]:
        entries = []
        for row in self._store.matches():
            summary = row.pop("summary")
            players, reviewed = self.totals(row["id"])
            unreviewed = [number for number in range(1, summary["games"] + 1) if number not in reviewed]
            entries.append(row | summary | {"players": players, "unreviewed": unreviewed})
        return entries
