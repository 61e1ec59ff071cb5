"""Saved matches: opening them, keeping them, and showing them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from operator import itemgetter

from bgai.game import Match
from bgai.game.errors import MatchFormatError
from bgai.records import RecordError, add_totals
from bgai.records.copies import Story, names_as_in, originals, same_match, story_of
from bgai.records.formats.replay import Record
from bgai.records.identity import folded_name, match_date, match_identity
from bgai.records.review.totals import totals_by_seat
from bgai.web.http.views import action_view, event_view, position_view, turn_view
from bgai.web.play import dice
from bgai.web.storage.store import Json, Store

BOT, HUMAN = 0, 1  # the human sits at the bottom, as player 1 does in an XGID
_KEPT_OPEN = 64
_MOST_NOTES = 20


@dataclass
class Saved:
    """If played here, `details` has `level`, `checkpoint`, `side`, `seed`, `throws` and `ended`.

    If imported, it has `notes`, `tags` and eXtreme Gammon's `verdicts`.
    """

    id: int
    version: int
    created: str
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

    @property
    def damaged(self) -> bool:
        return any(note["damaged"] for note in self.details.get("notes", []))

    @property
    def identity(self) -> str | None:
        return match_identity(self.match) + "-damaged" * self.damaged if self.over else None

    @property
    def story(self) -> Story:
        return story_of(self.match, match_date(self.details.get("tags", {})), self.damaged)

    def summary(self) -> Json:
        """What is stored for the list of matches, so that it need not replay them."""
        return self._headline() | {"story": self.story}

    def _headline(self) -> Json:
        match = self.match
        return {
            "names": match.names,
            "people": [folded_name(name) for name in match.names],
            "date": match_date(self.details.get("tags", {})),
            "identity": self.identity,
            "damaged": self.damaged,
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
        return self._headline() | {
            "id": self.id,
            "version": self.version,
            "created": self.created,
            "side": self.details.get("side", HUMAN),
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
        rolls = [
            [action.player, *action.dice, int(before.opening)]
            for game in self.match.games
            for before, action in game.walk()
            if action.kind == "roll" and action.dice
        ]
        return {"hash": dice.seed_hash(seed), "seed": seed if self.over else None, "throws": throws, "rolls": rolls}


class Matches:
    """Each request works on a `Match` of its own, and the store refuses the later of two changes to one version."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock, self._importing = store, threading.Lock(), threading.Lock()
        self._idle: dict[int, Saved] = {}  # saves replaying a match for every request
        self._summaries()

    def add(self, match: Match, details: Json, digest: str | None = None) -> int:
        return self._store.add_match(Saved(0, 0, "", match, details).summary(), details, match.to_dict(), digest)

    def add_record(self, record: Record, digest: str) -> tuple[int, bool]:
        """The match's number, and whether it is new, as a fuller copy of a stored match is.

        A damaged file is kept as far as it makes sense, with a note.
        """
        match = record.partial or record.match
        if record.error and all(action.kind == "roll" for game in match.games for action in game.actions):
            raise RecordError(record.error.line, record.error.message)
        notes = [(record.error, True)] * bool(record.error) + [(note, False) for note in record.warnings[:_MOST_NOTES]]
        shown = [{"line": note.line, "message": note.message, "damaged": damaged} for note, damaged in notes if note]
        details = {"notes": shown, "tags": record.tags, "verdicts": list(record.verdicts)}
        story = Saved(0, 0, "", match, details).story
        with self._importing:
            stories = _stories(self._summaries())
            if holders := [number for number in stories if _holds(stories[number], story, bool(record.error))]:
                number = max(holders, key=lambda number: stories[number].fullness)
                self._complete(number, details, story)
                return number, False
            if lesser := next((number for number in stories if same_match(story, stories[number])), None):
                with self.opened(lesser) as saved:
                    details["tags"] = saved.details.get("tags", {}) | record.tags
                    if saved.imported and set(saved.story.names) != set(story.names):  # the history goes by those
                        match.names = names_as_in(saved.story, saved.match.names, story)
            # The same bytes may read further than they did in an earlier version.
            return self.add(match, details, f"{digest} {story.fullness}"), True

    def _complete(self, number: int, details: Json, story: Story) -> None:
        """A second file may say what the first left out."""
        with self.opened(number) as saved:
            fuller: Json = {"tags": details["tags"] | saved.details.get("tags", {})}
            same_steps = [game.words for game in story.games] == [game.words for game in saved.story.games]
            if same_steps and not saved.details.get("verdicts"):
                fuller["verdicts"] = details["verdicts"]
            if saved.imported and saved.details | fuller != saved.details:
                saved.details |= fuller
                self.save(saved)

    @contextmanager
    def opened(self, number: int) -> Iterator[Saved]:
        """Whoever changes the match must `save` it, or raise."""
        row = self._store.match(number)
        with self._lock:
            saved = self._idle.pop(number, None)
        if saved is None or saved.version != row["version"]:
            saved = Saved(number, row["version"], row["created"], Match.from_dict(row["record"]), row["details"])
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
        """Newest first. `same_as` names the match that counts in place of an imported copy."""
        entries, summaries = [], self._summaries()
        same_as = originals(_stories(summaries))
        for entry in summaries:
            del entry["story"]
            players, reviewed = self.totals(entry["id"])
            entries.append(
                entry
                | {
                    "date": entry["date"] or entry["created"],
                    "dated": bool(entry["date"]) or not entry["imported"],
                    "same_as": same_as.get(entry["id"]) if entry["imported"] else None,
                    "players": players,
                    "unreviewed": [number for number in range(1, entry["games"] + 1) if number not in reviewed],
                }
            )
        return entries

    def _summaries(self) -> list[Json]:
        entries = []
        for row in self._store.matches():
            summary = row.pop("summary")
            try:
                entries.append(row | (summary if "story" in summary else self._renewed(row["id"])))
            except MatchFormatError:  # it stays in the list, where it can be opened for the cause, or deleted
                unknown = {
                    "people": ["", ""],
                    "date": None,
                    "identity": None,
                    "story": None,
                    "damaged": True,
                    "games": 0,
                }
                entries.append(row | summary | unknown)
        return entries

    def _renewed(self, number: int) -> Json:
        """Earlier versions kept less in a summary, and 0.1 did not scale the PR of a one-point match."""
        with self.opened(number) as saved:
            if saved.match.rules.length == 1 and (review := self._store.review(number, 1)):
                review["players"] = totals_by_seat(saved.match, review["decisions"])
                self._store.add_review(number, 1, review)
            self._store.update_summary(number, saved.version, summary := saved.summary())
        return summary


def _stories(summaries: list[Json]) -> dict[int, Story]:
    """Matches that were played here come first, and then the oldest, since the first of equal copies counts."""
    ordered = sorted(summaries, key=itemgetter("imported", "id"))
    return {entry["id"]: Story.from_json(entry["story"]) for entry in ordered if entry["story"]}


def _holds(stored: Story, new: Story, damaged: bool) -> bool:
    """A file that is damaged just where a stored copy stops may hold more, so its damage must be shown."""
    may_hold_more = damaged and stored.fullness[0] == new.fullness[0] and not stored.is_over
    return stored == new or (stored.fullness >= new.fullness and same_match(stored, new) and not may_hold_more)
