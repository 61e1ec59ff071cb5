"""A play being made one checker at a time, as on a real board."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from bgai.game.dice import as_dice, dice_to_play, format_dice
from bgai.game.errors import IllegalPlayError, quoted
from bgai.game.position import LegalResults, Play, Position
from bgai.game.steps import OFF, Points, Step, each_die, move_name, step_refusal, take_step
from bgai.rules import BAR

_State = tuple[Points, tuple[int, ...]]  # the checkers, and the dice left


class PartialPlay:
    """The `steps` made so far, each `(source, target)` or `(source, target, die)`, and those that may follow.

    A step is allowed only if it can be continued to a legal play, so the player is never left stuck.
    """

    def __init__(self, position: Position, dice: Iterable[int] | str, steps: Iterable[Sequence[int]] = ()) -> None:
        self.before = position
        self.dice = as_dice(dice)
        self.steps: tuple[Step, ...] = ()
        self._legal = LegalResults(position, self.dice)
        self._finishable: dict[_State, bool] = {}
        self._state: _State = (position.points, dice_to_play(self.dice))
        for step in steps:
            self._advance(step)

    @property
    def dice_left(self) -> tuple[int, ...]:
        return self._state[1]

    @property
    def position(self) -> Position:
        """The checkers as they stand now, still seen by the mover."""
        return Position.from_board(self._state[0])

    @cached_property
    def next_steps(self) -> tuple[Step, ...]:
        """Rearmost checker first, and for each checker the higher die first."""
        return tuple(step for step, _ in self._continuations(self._state))

    @property
    def complete(self) -> bool:
        return not self.next_steps

    def routes(self, source: int) -> dict[int, tuple[Step, ...]]:
        """Where a checker on `source` can go, by one die or several. Of two routes, the one with fewer hits."""
        found: dict[int, tuple[Step, ...]] = {}
        for route in sorted(self._routes(self._state, source), key=lambda steps: (len(steps), _hits(steps))):
            found.setdefault(route[-1].target, route)
        return found

    def then(self, source: int, target: int) -> "PartialPlay":
        """With one checker moved further, by as many dice as that takes."""
        return PartialPlay(self.before, self.dice, [*self.steps, *self.routes(source).get(target, [(source, target)])])

    def play(self) -> Play:
        if not self.complete:
            raise IllegalPlayError(f"the play is not finished: a {self.next_steps[0].die} is still to be played")
        return self.before.play_to(self.position.flipped(), self.dice)

    def _advance(self, wanted: Sequence[int]) -> None:
        wanted = tuple(wanted[:3])
        if len(wanted) < 2 or not OFF <= wanted[1] < wanted[0] <= BAR:
            raise IllegalPlayError(f"{quoted(wanted)} is not a step from a higher point to a lower, within 25 to 0")
        for step, state in self._continuations(self._state, [wanted[0]]):
            if step[: len(wanted)] == wanted:
                self.steps, self._state = (*self.steps, step), state
                return
        source, target = wanted[:2]
        reason = self._refusal(source, target, wanted[2:])
        raise IllegalPlayError(f"{move_name(source, target)} is illegal with {format_dice(self.dice)}: {reason}")

    def _refusal(self, source: int, target: int, named_die: tuple[int, ...]) -> str:
        points, dice = self._state
        fitting = [die for die in dice if max(source - die, OFF) == target and named_die in ((), (die,))]
        if not fitting:
            return "no die that is left makes that step"
        return step_refusal(points, source, min(fitting)) or "both dice must be played if they can be, else the higher"

    def _continuations(
        self, state: _State, sources: Iterable[int] = range(BAR, OFF, -1)
    ) -> Iterator[tuple[Step, _State]]:
        points, dice = state
        for source in sources:
            if OFF < source <= BAR and points[source] > 0:
                for die, rest in each_die(dice):
                    if step_refusal(points, source, die) is None:
                        after, step = take_step(points, source, die)
                        if self._can_finish((after, rest)):
                            yield step, (after, rest)

    def _can_finish(self, state: _State) -> bool:
        if state not in self._finishable:
            self._finishable[state] = state[0] in self._legal or any(self._continuations(state))
        return self._finishable[state]

    def _routes(self, state: _State, source: int) -> Iterator[tuple[Step, ...]]:
        for step, later in self._continuations(state, [source]):
            yield (step,)
            yield from ((step, *rest) for rest in self._routes(later, step.target))


def _hits(steps: Iterable[Step]) -> int:
    return sum(step.hit for step in steps)
