"""A match or a money session: the one state machine behind the terminal, the browser, duels and imported files."""

from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from bgai.errors import InputError
from bgai.game.dice import as_dice
from bgai.game.errors import ActionError, MatchFormatError
from bgai.game.game import Action, Game
from bgai.game.playable import check_playable
from bgai.game.position import Play, Position
from bgai.game.situation import Rules, Situation

_CHOICES = ("roll", "play", "double", "take", "drop", "beaver", "raccoon", "resign", "accept", "reject")


class Match:
    """Is handed its dice, and refuses whatever the rules do with `ActionError`. A refusal changes nothing."""

    def __init__(
        self, rules: Rules | None = None, names: Sequence[str] = ("", ""), score: tuple[int, int] = (0, 0)
    ) -> None:
        self.rules = rules or Rules()
        self.names = (names[0], names[1])
        self.games: list[Game] = []
        self.first_score = self.rules.first_situation(score, crawford=False).score

    @classmethod
    def from_situation(
        cls, situation: Situation, names: Sequence[str] = ("", ""), *, reroll_opening: bool = False
    ) -> "Match":
        """A match that begins in the middle of a game, under the rules that the situation implies."""
        rules = Rules(
            length=situation.length,
            cube=situation.has_cube,
            jacoby=situation.jacoby and situation.has_cube,
            beavers=situation.beavers and situation.has_cube,
            reroll_opening=reroll_opening,
            max_cube=situation.max_cube,
            start=situation.position if situation.position == Position.nackgammon() else Position.start(),
        )
        match = cls(rules, names, situation.score)
        match.start_game_at(situation)
        check_playable(situation.position.board[None])
        return match

    @property
    def score(self) -> tuple[int, int]:
        """The points won so far. The last game of a match may carry the winner past its length."""
        if not self.games:
            return self.first_score
        (first, second), result = self.games[-1].start.score, self.games[-1].result
        if result is None:
            return first, second
        return (first, second + result.points) if result.winner else (first + result.points, second)

    @property
    def winner(self) -> int | None:
        score = self.score
        return score.index(max(score)) if 0 < self.rules.length <= max(score) else None

    @property
    def is_over(self) -> bool:
        return self.winner is not None

    @property
    def phase(self) -> str:
        """What is awaited: "opening" (between games), "roll", "move", "doubled", "resigned", or "over"."""
        if self.games and not self.games[-1].result:
            return self.games[-1].phase
        return "over" if self.is_over else "opening"

    @property
    def situation(self) -> Situation:
        """Between games, the next game's empty start; once the match is over, the end of its last game."""
        if self.phase != "opening":
            return self.games[-1].situation
        return self.rules.first_situation(self.score, self._crawford_due(self.score))

    @property
    def to_act(self) -> int:
        return self.situation.to_act

    @property
    def allowed(self) -> set[str]:
        """The kinds of action open to the player `to_act`. None between games, where `open` comes next."""
        return {kind for kind in _CHOICES if self.games and self.games[-1].refusal(kind) is None}

    def open(self, throw: Sequence[int]) -> None:
        """Start the next game with the die of player 0 and the die of player 1. The higher starts, and plays both."""
        high, low = as_dice(throw)
        if self.phase not in ("opening", "over"):
            raise ActionError("cannot start a game: one is still being played")
        if high == low:
            raise ActionError("equal opening dice are thrown again")
        self.start_game(int(throw[1] > throw[0]))
        if not self.rules.reroll_opening:
            self.roll((high, low))

    def start_game(self, player: int, score: tuple[int, int] | None = None, crawford: bool | None = None) -> None:
        """Start a game with `player` about to roll, as a record says. A game that is running stays unfinished."""
        if score is None:
            if self.is_over:
                raise ActionError("cannot start a game: the match is over")
            score = self.score
        crawford = self._crawford_due(score) if crawford is None else crawford
        self.start_game_at(self.rules.first_situation(score, crawford, player))

    def start_game_at(self, situation: Situation) -> None:
        if situation.length != self.rules.length:
            raise ActionError(f"a game of a match to {situation.length} does not fit a match to {self.rules.length}")
        self.games.append(Game(situation))

    def apply(self, action: Action, *, dead_ok: bool = False) -> None:
        """`dead_ok` allows what records hold and bgai's games do not: doubling a dead cube, answering a raccoon."""
        if not self.games:
            raise ActionError(f"cannot {action.kind}: no game has started")
        self.games[-1]._add(action, dead_ok=dead_ok)

    def roll(self, dice: Iterable[int] | str) -> None:
        self.apply(Action("roll", self.to_act, as_dice(dice)))

    def play(self, play: Play | Position | ArrayLike) -> None:
        """Make a play, given as such or by its result. With no legal move, the empty play passes the turn."""
        now = self.situation
        if isinstance(play, Play):
            self.apply(Action("play", now.to_act, play=play))
        else:
            self.apply(Action("play", now.to_act, play=now.position.play_to(play, now.dice) if now.dice else None))

    def play_illegal(self, after: Position) -> None:
        """Record a play that broke the rules and was allowed to stand."""
        self.apply(Action("illegal", self.to_act, after=after))

    def double(self, *, dead_ok: bool = False) -> None:
        self.apply(Action("double", self.to_act), dead_ok=dead_ok)

    def take(self) -> None:
        self.apply(Action("take", self.to_act))

    def drop(self) -> None:
        self.apply(Action("drop", self.to_act))

    def beaver(self) -> None:
        """Take, and redouble at once while keeping the cube. The doubler then rolls, raccoons or drops."""
        self.apply(Action("beaver", self.to_act))

    def raccoon(self) -> None:
        self.apply(Action("raccoon", self.to_act))

    def resign(self, level: int = 1, player: int | None = None) -> None:
        """Offer a single game (1), a gammon (2) or a backgammon (3). Either player may, at any time."""
        self.apply(Action("resign", self.to_act if player is None else player, value=level))

    def accept(self) -> None:
        self.apply(Action("accept", self.to_act))

    def reject(self) -> None:
        self.apply(Action("reject", self.to_act))

    def concede(self, player: int, points: int) -> None:
        """Record that `player` gave up the game for so many points, whatever the cube says."""
        self.apply(Action("concede", player, value=points))

    def undo(self) -> Action:
        """Take back the latest action, even one that ended a game. An opening roll takes its game with it."""
        last = next((index for index in reversed(range(len(self.games))) if self.games[index].actions), None)
        if last is None:
            raise ActionError("there is nothing to undo")
        del self.games[last + 1 :]
        game = self.games[last]
        action = game._take_back()
        if action.kind == "roll" and not game.actions and game.start.opening and not self.rules.reroll_opening:
            self.games.pop()
        return action

    def to_dict(self) -> dict[str, Any]:
        """Plain, versioned data for JSON."""
        from bgai.game import storage  # pydantic takes a while to import

        return storage.write_match(self.rules, self.names, self.first_score, self.games)

    @classmethod
    def from_dict(cls, saved: Any) -> "Match":
        """Replay what `to_dict` gave, checking every action. Raises `MatchFormatError`."""
        from bgai.game import storage

        record = storage.checked(saved, storage.SavedMatch, storage.FORMAT, storage.VERSION)
        try:
            match = Match(record.rules, record.names, record.score)
            for game in record.games:
                match.start_game_at(game.start)
                for words in game.actions:
                    match.apply(storage.read_action(match.situation, words), dead_ok=True)
        except InputError as error:
            raise MatchFormatError(f"the saved match is damaged: {error}") from error
        return match

    def _crawford_due(self, score: Sequence[int]) -> bool:
        """The Crawford game is the first that starts with exactly one player a point from winning."""
        match_point = self.rules.length - 1
        if not (self.rules.crawford and self.rules.cube) or list(score).count(match_point) != 1:
            return False
        if not self.games:
            return True
        previous = self.games[-1].start
        return match_point not in previous.score or (previous.crawford and tuple(score) == previous.score)
