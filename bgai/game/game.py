"""One game: its actions, and what each does to the situation."""

from collections.abc import Iterator
from dataclasses import dataclass

from bgai.game.dice import Dice, as_dice
from bgai.game.errors import ActionError, IllegalPlayError, quoted
from bgai.game.position import Play, Position
from bgai.game.situation import LEVEL_NAMES, Situation

RESIGNING = ("resign", "accept", "reject", "concede")  # the kinds of action

# For each kind of action, the phases of a game in which it belongs.
_PHASES = {
    "roll": ("roll",),
    "double": ("roll",),
    "raccoon": ("roll",),
    "play": ("move",),
    "illegal": ("move",),
    "take": ("doubled",),
    "beaver": ("doubled",),
    "drop": ("doubled", "roll"),  # a doubler may drop a beaver
    "accept": ("resigned",),
    "reject": ("resigned",),
    "resign": ("roll", "move", "doubled"),
    "concede": ("roll", "move", "doubled", "resigned"),
}
_WAITING = {
    "roll": "the dice are still to be rolled",
    "move": "the roll is still to be played",
    "doubled": "the double needs an answer",
    "resigned": "the resignation needs an answer",
    "over": "the game is over",
}


@dataclass(frozen=True, slots=True)
class Action:
    """One thing that a player does. `illegal` and `concede` are only for records of games played elsewhere."""

    kind: str  # roll, play, illegal, double, take, drop, beaver, raccoon, resign, accept, reject or concede
    player: int
    dice: Dice | None = None  # of a roll, a play or an illegal play
    play: Play | None = None
    after: Position | None = None  # an illegal play's result, with the opponent on roll
    value: int = 0  # a resignation's level, or the points conceded


@dataclass(frozen=True, slots=True)
class Result:
    winner: int
    points: int
    level: int  # 1 single, 2 gammon, 3 backgammon, even where the Jacoby rule makes them all worth the same
    how: str  # "played", "dropped" or "resigned"


class Game:
    """The record of one game. Only its `Match` changes it."""

    def __init__(self, start: Situation) -> None:
        if start.position.result:
            raise ActionError("that game is already over: one side has borne off every checker")
        self.actions: list[Action] = []
        self.result: Result | None = None
        self._situations = [start]

    @property
    def start(self) -> Situation:
        return self._situations[0]

    @property
    def situation(self) -> Situation:
        """After the latest action."""
        return self._situations[-1]

    @property
    def phase(self) -> str:
        now = self.situation
        if self.result:
            return "over"
        return "resigned" if now.resignation else "doubled" if now.doubled else "move" if now.dice else "roll"

    @property
    def raccooned(self) -> bool:
        """Whether the last action was a raccoon. In a record, the other player may pass it or beaver again."""
        return bool(self.actions) and self.actions[-1].kind == "raccoon"

    def walk(self) -> Iterator[tuple[Situation, Action]]:
        """Each action, with the situation before it."""
        return zip(self._situations, self.actions, strict=False)

    def refusal(self, kind: str, *, dead_ok: bool = False) -> str | None:
        """Why an action of this kind cannot come next, or None if it can."""
        now, phase = self.situation, self.phase
        if kind == "double" and phase != "over":
            return now.cube_rule_refusal if dead_ok else now.cube_refusal
        if kind in ("beaver", "raccoon") and not now.beavers:
            return "beavers are not allowed in this game"
        if phase != "over":
            if kind in ("take", "beaver", "drop") and not (now.doubled or (kind == "drop" and now.beavered)):
                return "no double is on offer"
            if kind in ("accept", "reject") and not now.resignation:
                return "no resignation is on offer"
            if kind == "raccoon" and not now.beavered:
                return "a raccoon answers a beaver"
        if phase not in _PHASES[kind]:
            return _WAITING[phase]
        if kind in ("beaver", "raccoon") and now.cube * (4 if kind == "beaver" else 2) > now.max_cube:
            return f"the cube would pass its limit of {now.max_cube}"
        return None

    def _add(self, action: Action, *, dead_ok: bool) -> None:
        kind, now = action.kind, self.situation
        if kind not in _PHASES or action.player not in (0, 1):
            raise ActionError(f"{quoted(kind)} by player {quoted(action.player)} is not an action")
        answers_raccoon = dead_ok and self.raccooned and kind in ("drop", "beaver")
        if not answers_raccoon and (refusal := self.refusal(kind, dead_ok=dead_ok)):
            raise ActionError(f"cannot {'play' if kind == 'illegal' else kind}: {refusal}")
        if action.player != now.to_act ^ answers_raccoon and kind not in ("resign", "concede"):
            raise ActionError(f"cannot {kind}: it is the other player's turn")
        action = _completed(action, now)
        after = _situation_after(now, action)
        self.result = _result(now, action, after)
        self.actions.append(action)
        self._situations.append(after)

    def _take_back(self) -> Action:
        self.result = None
        self._situations.pop()
        return self.actions.pop()


def _completed(action: Action, now: Situation) -> Action:
    """The action with its details checked, and with exactly the fields that its kind has."""
    kind, player = action.kind, action.player
    if kind == "roll":
        return Action(kind, player, as_dice(action.dice or ()))
    if kind == "play":
        if not action.play or (action.play.before, action.play.dice) != (now.position, now.dice):
            raise IllegalPlayError("that play is for another position or roll")
        return Action(kind, player, now.dice, action.play)
    if kind == "illegal":
        if action.after is None:
            raise ActionError("an illegal play needs the position after it")
        return Action(kind, player, now.dice, after=action.after)
    if kind == "resign" and action.value not in LEVEL_NAMES:
        raise ActionError(f"a resignation is 1 (single), 2 (gammon) or 3 (backgammon), not {quoted(action.value)}")
    if kind == "concede" and action.value < 1:
        raise ActionError(f"a game is worth at least 1 point, not {action.value}")
    return Action(kind, player, value=action.value if kind in ("resign", "concede") else 0)


def _situation_after(now: Situation, action: Action) -> Situation:
    match action.kind:
        case "roll":
            return now.replace(dice=action.dice, opening=False, beavered=False)
        case "play" | "illegal":
            after = action.play.after if action.play else action.after
            return now.replace(position=after, dice=None, on_roll=1 - now.on_roll)
        case "double":
            return now.replace(doubled=True)
        case "take":
            return now.replace(doubled=False, cube=2 * now.cube, cube_owner=action.player)
        case "beaver":
            return now.replace(
                doubled=False, beavered=True, cube=(4 if now.doubled else 2) * now.cube, cube_owner=action.player
            )
        case "raccoon":  # the cube stays with the player who beavered
            return now.replace(beavered=False, cube=2 * now.cube)
        case "resign":
            return now.replace(resignation=action.value, resigner=action.player)
        case "reject":
            return now.replace(resignation=0, resigner=None)
        case _:
            return now.replace(resignation=0, resigner=None, doubled=False, beavered=False)


def _result(now: Situation, action: Action, after: Situation) -> Result | None:
    other = 1 - action.player
    match action.kind:
        case "play" | "illegal" if outcome := after.position.result:
            return Result(other if outcome > 0 else action.player, now.points(abs(outcome)), abs(outcome), "played")
        case "drop":
            return Result(other, now.cube if now.doubled else now.cube // 2, 1, "dropped")
        case "accept":
            return Result(action.player, now.points(now.resignation), now.resignation, "resigned")
        case "concede":
            return Result(other, action.value, min(max(action.value // now.cube, 1), 3), "resigned")
    return None
