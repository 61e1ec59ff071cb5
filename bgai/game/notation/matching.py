"""Finding the legal play that a text means, or the reason why there is none."""

from collections import Counter
from collections.abc import Collection

from bgai.game.dice import Dice, dice_to_play, format_dice
from bgai.game.errors import AmbiguousPlayError, IllegalPlayError, quoted
from bgai.game.notation.text import WrittenMove, format_steps, read_play
from bgai.game.steps import OFF, Points, each_die, move_name, step_refusal, steps_between, take_step
from bgai.rules import BAR, OPPONENT_BAR
from bgai.text import counted


def match_play(text: str, points: Points, dice: Dice, legal: Collection[Points], any_route: bool) -> Points:
    """The one of the `legal` results that `text` describes."""
    typed = read_play(text)
    if typed.dice not in (None, dice):
        raise IllegalPlayError(f"{quoted(text)} is illegal: the roll is {format_dice(dice)}")
    # Moves to off or from the bar alone fit both numberings. A slip in the mover's must not pass as the opponent's.
    reach = sum(dice_to_play(dice))
    within_reach = (moves for moves in typed.readings if sum(source - target for source, target in moves) <= reach)
    moves = next(within_reach, typed.readings[0])
    attempt = _Attempt(points, dice, moves)
    results = [result for result in attempt.results if result in legal]
    if any_route and not results:
        results = _with_same_landings(points, moves, legal)
    if not results:
        subject = quoted(text) if moves else "not moving"
        raise IllegalPlayError(f"{subject} is illegal with {format_dice(dice)}: {attempt.reason(legal)}")
    return _intended(text, typed.stars, points, dice, results)


class _Attempt:
    """Makes the typed moves in every order and by every route, and remembers what stopped those that got furthest."""

    def __init__(self, points: Points, dice: Dice, moves: list[WrittenMove]) -> None:
        self._points, self._dice = points, dice_to_play(dice)
        self.results: dict[Points, tuple[int, ...]] = {}  # each with the dice that it leaves unplayed
        self._obstacles: dict[int, list[str]] = {}  # by the number of dice left
        if len(moves) > len(self._dice):
            self._obstacles[0] = [f"that is {len(moves)} moves, and the roll gives {len(self._dice)}"]
        else:
            self._explore(points, self._dice, moves)

    def _explore(self, points: Points, dice: tuple[int, ...], moves: list[WrittenMove]) -> None:
        if not moves:
            self.results.setdefault(points, dice)
        for index, (source, target) in enumerate(moves):
            others = moves[:index] + moves[index + 1 :]
            if points[source] <= 0 and any(landing == source for _, landing in others):
                continue  # its checker has yet to arrive
            fitting = [(die, rest) for die, rest in each_die(dice) if _fits(source, target, die, rest)]
            if not fitting:
                self._obstacles.setdefault(len(dice), []).append(self._misfit(source, target, dice))
            for die, rest in fitting:
                if refusal := step_refusal(points, source, die):
                    self._obstacles.setdefault(len(dice), []).append(refusal)
                    continue
                after, step = take_step(points, source, die)
                self._explore(after, rest, others if step.target == target else [(step.target, target), *others])

    def _misfit(self, source: int, target: int, dice: tuple[int, ...]) -> str:
        move = move_name(source, target)
        if any(_fits(source, target, die, rest) for die, rest in each_die(self._dice)):
            return "the moves need more than the dice give" if not dice else f"no die is left for {move}"
        return f"{move} is {counted(source - target, 'pip')}, which these dice cannot move"

    def reason(self, legal: Collection[Points]) -> str:
        if self._points in legal:
            return "no checker can move"
        if not self.results:
            return ", and ".join(list(dict.fromkeys(self._obstacles[min(self._obstacles)]))[:2])
        unplayed = min(self.results.values(), key=len)
        due = len(steps_between(self._points, next(iter(legal)), self._dice) or ())
        if len(unplayed) == len(self._dice):
            return "a checker can move, so one must"
        if len(self._dice) == 4:
            return f"{due} moves can be made, so {due} must be, and that is only {4 - len(unplayed)}"
        if due == 2:
            return f"both dice can be played, so both must be, and that leaves the {unplayed[0]}"
        return f"only one die can be played, so it must be the higher, the {self._dice[0]}"


def _fits(source: int, target: int, die: int, rest: tuple[int, ...]) -> bool:
    """Whether a move can begin with this die and be finished with the rest."""
    to_go = source - target - die
    if target == OFF:
        return to_go <= sum(rest)
    return any(to_go == sum(rest[:count]) for count in range(len(rest) + 1))


def _with_same_landings(points: Points, moves: list[WrittenMove], legal: Collection[Points]) -> list[Points]:
    """The results that leave the mover's checkers where the moves do, and hit at least where they land."""
    change = Counter(target for _, target in moves)
    change.subtract(source for source, _ in moves)
    return [
        result
        for result in legal
        if all(max(result[point], 0) == max(points[point], 0) + change[point] for point in range(1, BAR + 1))
        and all(result[target] != -1 for _, target in moves if target != OFF)
    ]


def _intended(text: str, stars: int, points: Points, dice: Dice, results: list[Points]) -> Points:
    """Results differ only by hits on the way. Such a hit is meant if a star calls for it or no route avoids it."""
    hits = {result: points[OPPONENT_BAR] - result[OPPONENT_BAR] for result in results}
    wanted = stars if stars in hits.values() else min(hits.values())
    meant = [result for result in results if hits[result] == wanted]
    if len(meant) > 1:
        names = [format_steps(steps_between(points, result, dice_to_play(dice)) or ()) for result in meant]
        raise AmbiguousPlayError(f"{quoted(text)} is ambiguous: write {' or '.join(names)}")
    return meant[0]
