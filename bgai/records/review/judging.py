"""What single decisions cost, and whether they count toward PR."""

from collections.abc import Sequence

from bgai.engine.bot import Bot, CubeDecision, RankedPlay
from bgai.engine.effort import Effort
from bgai.engine.search.judgements import OPTION_DIGITS, Option
from bgai.errors import InputError
from bgai.game import Action, Play, Situation
from bgai.records.review.shapes import CHOICE_OF, CUBE_ACTIONS, CubeChoice, CubeEquities, Decision
from bgai.records.review.totals import grade

Made = Play | CubeChoice

_PLAYS_SHOWN = 5
_TRIVIAL = 0.001  # a choice that matters less than this is no decision
_DEPTH_NOISE = 0.01  # what may separate equal plays that were searched to different depths
_SUSPECT = 0.02
_OBVIOUS = 0.2
_HOPELESS = -0.9


def choice_made(now: Situation, action: Action) -> Made | None:
    """What there is to judge in an action. To roll is to decide against doubling. What follows a beaver is left out."""
    if now.doubled or action.kind == "double" or (action.kind == "roll" and now.may_double):
        return CHOICE_OF.get(action.kind)
    return action.play


def judge(bot: Bot, situation: Situation, made: Made, plies: int | Effort = 2) -> Decision:
    """Judge a play, or one of "no_double", "double", "take", "pass" and "beaver"."""
    return judge_all(bot, [(situation, made)], plies)[0]


def judge_all(bot: Bot, choices: Sequence[tuple[Situation, Made]], plies: int | Effort = 2) -> list[Decision]:
    """`judge` for a batch."""
    effort = Effort.of(plies)
    rankings = iter(_rankings(bot, [(now, made) for now, made in choices if isinstance(made, Play)], effort))
    cubes = iter(_cube_decisions(bot, [(now, made) for now, made in choices if not isinstance(made, Play)], effort))
    return [
        _play_decision(now, made, next(rankings)) if isinstance(made, Play) else _cube_choice(now, made, next(cubes))
        for now, made in choices
    ]


def _rankings(bot: Bot, plays: Sequence[tuple[Situation, Play]], effort: Effort) -> list[list[RankedPlay]]:
    """A quick search clears most plays. One that looks like a mistake gets the search of `bgai hint`."""

    def ranked(which: Sequence[tuple[Situation, Play]], thorough: bool) -> list[list[RankedPlay]]:
        return bot.rank_plays_many([now for now, _ in which], effort, [[made] for _, made in which], thorough)

    rankings = ranked(plays, thorough=False)
    if not effort.plies or effort.games or effort.seconds:  # a second look would see no more
        return rankings
    suspects = [
        index
        for index, ((_, made), ranking) in enumerate(zip(plays, rankings, strict=True))
        if any(each.play == made and each.loss >= _SUSPECT for each in ranking)
    ]
    for index, ranking in zip(suspects, ranked([plays[index] for index in suspects], thorough=True), strict=True):
        rankings[index] = ranking
    return rankings


def _cube_decisions(bot: Bot, choices: Sequence[tuple[Situation, CubeChoice]], effort: Effort) -> list[CubeDecision]:
    """Most turns are plainly no double, and a glance settles them. Every other choice gets the full depth."""
    for _, made in choices:
        if made not in CUBE_ACTIONS:
            raise InputError(f"a decision is a play or one of {', '.join(CUBE_ACTIONS)}, not {made!r}")
    before = [now.replace(doubled=False) if now.doubled else now for now, _ in choices]
    turned = dict.fromkeys(now for now, (_, made) in zip(before, choices, strict=True) if made != "no_double")
    quiet = [now for now in before if now not in turned]
    decisions = dict(zip(quiet, bot.cube_actions(quiet, effort), strict=True))
    glanced = (now for now, cube in decisions.items() if cube.plies < effort.plies or (effort.games and not cube.games))
    deep = [*turned, *(now for now in glanced if decisions[now].loss_of("roll") > 0)]
    decisions.update(zip(deep, bot.cube_decisions(deep, effort), strict=True))
    return [decisions[now] for now in before]


def _decision(situation: Situation, player: int, options: list[Option], matters: bool) -> Decision:
    made = next(option for option in options if option["made"])
    return Decision(
        kind="play",
        player=player,
        xgid=situation.xgid,
        gnubg_id=situation.gnubg_id,
        dice=list(situation.dice) if situation.dice else None,
        made=made["label"],
        best=options[0]["label"],
        error=made["loss"],
        grade=grade(made["loss"]),
        counted=matters or made["loss"] >= _TRIVIAL,
        options=options,
        cube=None,
    )


def _play_decision(situation: Situation, made: Play, ranked: list[RankedPlay]) -> Decision:
    # A play that fell behind early is listed only where its shallower equity does not contradict the order.
    listed = [each for each in ranked if (each.plies, bool(each.games)) == (ranked[0].plies, bool(ranked[0].games))]
    for each in ranked[len(listed) : _PLAYS_SHOWN]:
        listed += [each] if each.equity < listed[-1].equity else []
    shown = [each for place, each in enumerate(listed) if place < _PLAYS_SHOWN or each.play == made]
    options = [each.to_option(made=each.play == made) for each in shown]
    matters = any(each.loss >= (_TRIVIAL if each.plies == ranked[0].plies else _DEPTH_NOISE) for each in ranked)
    return _decision(situation, situation.on_roll, options, matters)


def _cube_choice(situation: Situation, made: CubeChoice, cube: CubeDecision) -> Decision:
    if made in ("no_double", "double"):
        player, matters = situation.on_roll, _doubling_matters(cube)
    else:
        player, matters = 1 - situation.on_roll, abs(cube.double_take - cube.double_pass) >= _TRIVIAL
    decision = _decision(situation, player, cube.to_options(CUBE_ACTIONS[made]), matters)
    decision["kind"], decision["dice"] = made, None
    decision["cube"] = CubeEquities(
        no_double=round(cube.no_double, OPTION_DIGITS),
        double_take=round(cube.double_take, OPTION_DIGITS),
        double_pass=round(cube.double_pass, OPTION_DIGITS),
        verdict=cube.verdict,
    )
    return decision


def _doubling_matters(cube: CubeDecision) -> bool:
    obvious = (
        cube.no_double - min(cube.double_take, cube.double_pass) > _OBVIOUS
        or abs(cube.no_double - cube.double_take) < _TRIVIAL
        or max(cube.no_double, cube.double_take) < _HOPELESS
    )
    return cube.available and not obvious
