"""Why one choice is better than another, in a player's terms. Every sentence states something counted or evaluated."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from bgai.engine.bot import Bot, Chances
from bgai.engine.odds import shots
from bgai.game import Play, Position, Situation
from bgai.text import counted

_NOTICEABLE = 0.005  # the least difference in a chance that is worth a sentence
_VISIBLE = 0.001  # and the least that shows in one
_BACKGAMMONISH = 0.03  # a chance of a backgammon that bears on the cube
_OUTCOMES = ("wins", "wins a gammon", "wins a backgammon", "loses a gammon", "loses a backgammon")
_HOME, _THEIR_HOME = 6, 19
_POINT_NAMES = {7: "the bar point", 13: "the midpoint", 18: "the opponent's bar point", 24: "the 24-point"}


@dataclass(frozen=True)
class Candidate:
    name: str  # as the subject of a sentence, in lower case
    play: Play
    chances: Chances

    @property
    def points(self) -> tuple[int, ...]:
        """After the play, still seen by the mover."""
        return self.play.after.flipped().points

    @property
    def held(self) -> set[int]:
        return _held(self.points)

    @property
    def prime(self) -> int:
        """The longest row of points in front of an opposing checker."""
        rearmost = next((point for point, count in enumerate(self.points) if count < 0), 25)
        rows = groupby(range(rearmost + 1, 25), self.held.__contains__)
        return max((len(list(row)) for held, row in rows if held), default=0)

    def checkers_from(self, point: int) -> int:
        return sum(count for count in self.points[point:] if count > 0)


def play_reasons(better: Candidate, worse: Candidate) -> list[str]:
    contact = better.play.before.has_contact
    topics = (_hits, _points, _shots, _back_checkers, _race) if contact else (_back_checkers, _bearing_off)
    sentences = [sentence for topic in (*topics, _chances) for sentence in topic(better, worse)]
    return [sentence[0].upper() + sentence[1:] for sentence in sentences]


def _held(points: Sequence[int]) -> set[int]:
    return {point for point in range(1, 25) if points[point] >= 2}


def _listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def _checkers(count: int) -> str:
    return counted(count, "checker") if count else "no checker"


def _point_names(points: set[int]) -> str:
    def name(point: int) -> str:
        return _POINT_NAMES.get(point) or f"the {'anchor on the ' if point >= _THEIR_HOME else ''}{point}-point"

    return _listed([name(point) for point in sorted(points)])


def _hits(better: Candidate, worse: Candidate) -> Iterator[str]:
    def words(candidate: Candidate) -> str:
        points = [step.target for step in candidate.play.steps if step.hit]
        if not points:
            return f"{candidate.name} does not hit"
        places = _listed([f"the {point}-point" for point in sorted(points)])
        return f"{candidate.name} hits on {places}, which costs the opponent {counted(sum(points), 'pip')}"

    if better.play.after.pips[0] != worse.play.after.pips[0] or better.play.hits != worse.play.hits:
        yield f"{words(better)}; {words(worse)}."


def _points(better: Candidate, worse: Candidate) -> Iterator[str]:
    before = _held(better.play.before.points)
    for one, other in ((better, worse), (worse, better)):
        made, broken = one.held - other.held - before, (before & other.held) - one.held
        deeds = [f"{verb} {_point_names(points)}" for verb, points in (("makes", made), ("gives up", broken)) if points]
        if deeds:
            yield f"{one.name} {', and '.join(deeds)}."
    if better.prime >= 4 and better.prime > worse.prime:
        yield f"{better.name} has {better.prime} points in a row to block with; {worse.name} has {worse.prime}."


def _shots_for(shooter: Position) -> int:
    """Rolls that hit outside the shooter's home board. Players do not count those at back checkers."""
    board = shooter.board.copy()
    home = board[1 : _HOME + 1]
    home[home == -1] = 0
    return shots(board).any_blot.ways if (board[1:] == -1).any() else 0


def _where_counted(whose: str, *shooters: Position) -> str:
    """Words to follow a number of shots, if it leaves any out."""
    left_out = any(shots(shooter.board).any_blot.ways > _shots_for(shooter) for shooter in shooters)
    return f" outside {whose} home board" if left_out else ""


def _shots(better: Candidate, worse: Candidate) -> Iterator[str]:
    fewer, more = (_shots_for(candidate.play.after) for candidate in (better, worse))
    where = _where_counted("the opponent's", better.play.after, worse.play.after)
    if fewer < more:
        yield f"{worse.name} leaves {counted(more, 'shot')} in 36{where}; {better.name} leaves {fewer or 'none'}."
    elif fewer > more:
        risk = f"it leaves {counted(fewer, 'shot')} in 36{where}"
        yield f"{better.name} is worth its risk: {risk}, where {worse.name} leaves {more or 'none'}."


def _back_checkers(better: Candidate, worse: Candidate) -> Iterator[str]:
    stay, other = (candidate.checkers_from(_THEIR_HOME) for candidate in (better, worse))
    if stay != other:
        yield f"{better.name} has {_checkers(stay)} back in the opponent's home; {worse.name} has {other or 'none'}."


def _race(better: Candidate, worse: Candidate) -> Iterator[str]:
    if better.play.after.has_contact != worse.play.after.has_contact:
        runner, stayer = (worse, better) if better.play.after.has_contact else (better, worse)
        theirs, mine = runner.play.after.pips
        yield f"{runner.name} makes it a pure race, {_standing(mine, theirs)}; {stayer.name} keeps contact."


def _standing(mine: int, theirs: int) -> str:
    if mine == theirs:
        return f"level at {counted(mine, 'pip')}"
    return f"{counted(abs(mine - theirs), 'pip')} {'ahead' if mine < theirs else 'behind'} ({mine} to {theirs})"


def _bearing_off(better: Candidate, worse: Candidate) -> Iterator[str]:
    both = (better, worse)
    off = [each.play.after.off[1] - each.play.before.off[0] for each in both]
    outside = [each.checkers_from(_HOME + 1) for each in both]
    gaps = [sum(each.points[point] <= 0 for point in (4, 5, 6) if each.checkers_from(point + 1)) for each in both]
    buried = [sum(max(count, 0) for count in each.points[1:4]) for each in both]
    if off[0] != off[1]:
        yield f"{better.name} bears off {counted(off[0], 'checker')}; {worse.name} bears off {off[1] or 'none'}."
    if outside[0] != outside[1]:
        left = _checkers(outside[0])
        yield f"{better.name} leaves {left} outside the home board; {worse.name} leaves {outside[1] or 'none'}."
    if gaps[0] < gaps[1]:
        holes = counted(gaps[1], "gap")
        yield f"{worse.name} leaves {holes} on the high points; {better.name} leaves {gaps[0] or 'none'}."
    if buried[0] < buried[1] and off[0] == off[1]:
        deep = counted(buried[1], "checker")
        yield f"{worse.name} wastes pips, with {deep} on the three lowest points; {better.name} has {buried[0]}."


def _chances(better: Candidate, worse: Candidate) -> Iterator[str]:
    """At a lopsided score or with a high cube, a small difference may be all there is to name."""
    pairs = dict(zip(_OUTCOMES, zip(better.chances, worse.chances, strict=True), strict=True))
    gaps = {what: abs(mine - theirs) for what, (mine, theirs) in pairs.items()}
    least = max(min(_NOTICEABLE, max(gaps.values())), _VISIBLE)
    named = ["{} {:.1%} against {:.1%}".format(what, *pairs[what]) for what in pairs if gaps[what] >= least]
    if named:
        yield f"compared with {worse.name}, {better.name} {_listed(named)}."


def cube_reasons(bot: Bot, situation: Situation, cube: Mapping[str, Any], chances: Chances) -> list[str]:
    """Addressed to the player who must decide, whose `chances` these are."""
    position, answering = situation.position, situation.doubled
    pips = position.pips[::-1] if answering else position.pips
    sentences = [
        f"You win {chances.win:.1%} of games from here, {chances.win_gammon:.1%} with a gammon, "
        f"and lose a gammon in {chances.lose_gammon:.1%}.",
        f"In the race you are {_standing(*pips)}, {'with the opponent' if answering else 'and'} on roll.",
    ]
    if max(chances.win_backgammon, chances.lose_backgammon) >= _BACKGAMMONISH:
        sentences.append(
            f"You win a backgammon in {chances.win_backgammon:.1%}, and lose one in {chances.lose_backgammon:.1%}."
        )
    if hits := _shots_for(position):
        shooter, whose = ("The opponent has", "his") if answering else ("You have", "your")
        sentences.append(f"{shooter} {counted(hits, 'shot')} in 36{_where_counted(whose, position)}.")
    if answering:
        sentences.append(_answer_stakes(bot, situation, cube))
    elif situation.beavered:
        sentences.append(_beavered_stakes(situation, cube))
    elif situation.may_double:
        sentences.append(_double_stakes(situation, cube))
    else:
        sentences.append(f"There is no cube decision: {situation.cube_refusal}.")
    return sentences


def _answer_stakes(bot: Bot, situation: Situation, cube: Mapping[str, Any]) -> str:
    if situation.length:
        take, drop = (1 - bot.match_chance(situation, each) for each in (cube["double_take"], cube["double_pass"]))
        return f"After a take you win the match {take:.1%} of the time, and after a pass {drop:.1%}."
    cost = cube["double_take"] * situation.cube
    taking = f"a take {'loses' if cost > 0 else 'wins'} {abs(cost):.2f} on average"
    beavering = f", and a beaver wins {-2 * cost:.2f}" if _is_beaver(situation, cube) else ""
    return f"A pass loses {counted(situation.cube, 'point')} for certain; {taking}{beavering}."


def _beavered_stakes(situation: Situation, cube: Mapping[str, Any]) -> str:
    gain = cube["no_double"] * situation.cube
    rolling = f"playing on {'wins' if gain > 0 else 'loses'} {abs(gain):.2f} on average"
    raccoon = ", and twice that after a raccoon" if "raccoon" in cube["replies"] else ""
    return f"A pass loses {counted(situation.cube // 2, 'point')} for certain; {rolling}{raccoon}."


def _is_beaver(situation: Situation, cube: Mapping[str, Any]) -> bool:
    return situation.beavers and cube["double_take"] < 0


def _double_stakes(situation: Situation, cube: Mapping[str, Any]) -> str:
    waiting, taken, passed = cube["no_double"], cube["double_take"], cube["double_pass"]
    answer = "take"
    if _is_beaver(situation, cube):
        answer, taken = "beaver", 2 * taken
    if taken >= passed:
        if waiting > passed + 1e-6:
            return "The opponent would pass, and playing on for a gammon is worth more than that."
        return f"The opponent should pass, so a double wins {counted(situation.cube, 'point')} with no further risk."
    if taken >= waiting:
        return f"Even though the opponent should {answer}, doubling now gains {taken - waiting:.3f} over waiting."
    return (
        f"The opponent would {answer} and own the cube, which leaves you {waiting - taken:.3f} worse off than waiting."
    )
