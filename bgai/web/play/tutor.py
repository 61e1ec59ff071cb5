"""Advice: what the engine thinks of a position or of a decision, with plays to draw and reasons to read."""

from typing import Literal, cast

from bgai.engine.bot import Bot, Chances, CubeDecision, RankedPlay
from bgai.engine.search.judgements import Advice, beaver_replies, best_reply
from bgai.engine.study import cube_points
from bgai.engine.study.asking import running
from bgai.engine.study.reasons import Candidate, cube_reasons, play_reasons
from bgai.errors import InputError
from bgai.game import Action, Situation
from bgai.records import judge
from bgai.records.review.judging import Made, choice_made
from bgai.records.review.shapes import CUBE_ACTIONS, Decision
from bgai.records.review.totals import grade
from bgai.web.http.views import position_view, steps_view
from bgai.web.storage.store import Json

Choice = Made | Literal["roll", "raccoon"]  # those two, and "pass", are the replies to a beaver

PLIES = 2  # of the tutor, reviews and drills
CUBE_CHOICES: dict[str, Choice] = {
    "no double": "no_double",
    "no redouble": "no_double",
    "double": "double",
    "redouble": "double",
    "take": "take",
    "pass": "pass",
    "beaver": "beaver",
    "roll": "roll",
    "raccoon": "raccoon",
}
_REPLY_OF: dict[str, Choice] = {"roll": "roll", "raccoon": "raccoon", "drop": "pass"}  # by the kind of action


def analysis(bot: Bot, situation: Situation, plies: int, most: int) -> Json:
    """The `most` best plays, or before the roll the cube decision."""
    running(situation)
    answer = bot.rank_plays(situation, plies) if situation.dice else bot.cube_decision(situation, plies)
    return advice(bot, situation, answer, most) | {"plies": plies}


def advice(bot: Bot, situation: Situation, answer: Advice, most: int, made: Choice | None = None) -> Json:
    """The bot's answer as the API shows it. What was `made`, if anything, is judged by it."""
    shown: Json = {"position": position_view(situation), "options": [], "cube": None}
    if isinstance(answer, CubeDecision):
        shown |= _cube(bot, situation, answer)
        error = _cube_loss(situation, answer, made) if isinstance(made, str) else None
    else:
        shown |= _plays(answer, most, made)
        error = next((each.loss for each in answer if each.play == made), None)
    if error is not None:
        label = made.replace("_", " ").capitalize() if isinstance(made, str) else str(made)
        shown |= {"made": label, "error": error, "grade": grade(error)}
    return shown


def _plays(ranked: list[RankedPlay], most: int, made: Choice | None) -> Json:
    options = [
        each.to_dict()
        | {"label": str(each.play), "steps": steps_view(each.play), "outcomes": each.outcomes}
        | ({"made": each.play == made} if made else {})
        for place, each in enumerate(ranked)
        if place < most or each.play == made
    ]
    rivals = [("the play made", each) for each in ranked[1:] if each.play == made]
    rivals += [("the second best", each) for each in ranked[1:2]]
    pair = [Candidate(name, each.play, each.outcomes) for name, each in [("the best play", ranked[0]), *rivals[:1]]]
    return {"options": options, "outcomes": ranked[0].outcomes, "reasons": play_reasons(*pair) if rivals else []}


def _cube(bot: Bot, situation: Situation, decision: CubeDecision) -> Json:
    cube = decision.to_dict()
    if situation.beavered:
        replies = beaver_replies(situation, decision.no_double)
        cube |= {"replies": replies, "verdict": best_reply(replies).capitalize()}
    chances = decision.outcomes.inverted() if situation.doubled else decision.outcomes
    return {
        "cube": cube,
        "cube_points": cube_points(bot, situation.replace(doubled=False), decision).to_dict(),
        "outcomes": chances,
        "reasons": cube_reasons(bot, situation, cube, chances),
    }


def _cube_loss(situation: Situation, decision: CubeDecision, made: str) -> float:
    if not situation.beavered:
        return decision.loss_of(CUBE_ACTIONS[made])
    replies = beaver_replies(situation, decision.no_double)
    return max(replies.values()) - replies[made]


def choice_in(situation: Situation, action: Action) -> Choice | None:
    """What there is to judge in an action."""
    return _REPLY_OF.get(action.kind) if situation.beavered else choice_made(situation, action)


def read_choice(situation: Situation, text: str) -> Choice:
    """A play in any notation, or a cube action in words."""
    running(situation)
    if situation.dice:
        return situation.position.parse_play(text, situation.dice)
    answers = _cube_choices(situation)
    choice = CUBE_CHOICES.get(text.strip().lower())
    if choice is None or choice not in answers:
        raise InputError(f"the choice here is one of: {', '.join(answers).replace('_', ' ')}")
    return choice


def _cube_choices(situation: Situation) -> list[str]:
    if situation.beavered:
        return list(beaver_replies(situation, 0))
    if situation.doubled:
        return ["take", "pass", *["beaver"] * situation.beavers]
    if not situation.may_double:
        raise InputError(f"there is nothing to decide: {situation.cube_refusal}")
    return ["no_double", "double"]


def judgement(bot: Bot, situation: Situation, made: Choice, subject: str = "the play made") -> Json:
    if situation.beavered:
        judged = advice(bot, situation, bot.cube_decision(situation, PLIES), 0, made)
        return judged | {"xgid": situation.xgid, "best": judged["cube"]["verdict"]}
    return illustrated(bot, judge(bot, situation, cast(Made, made), PLIES), subject)


def objection(bot: Bot, situation: Situation, made: Choice, threshold: float) -> Json | None:
    """The judgement of a decision that costs `threshold` or more."""
    judged = judgement(bot, situation, made, "your play")
    return judged if judged["error"] >= threshold else None


def illustrated(bot: Bot, decision: Decision, subject: str = "the play made") -> Json:
    """A judged decision in the shape of an analysis. Only a mistake is explained."""
    situation = Situation.from_id(decision["xgid"])
    options = sorted(decision["options"], key=lambda option: option["loss"])
    advice: Json = {**decision, "position": position_view(situation), "options": [], "reasons": []}
    advice["outcomes"] = options[0]["outcomes"] if options else None
    if situation.dice:
        plays = [situation.position.parse_play(option["label"], situation.dice) for option in options]
        advice["options"] = [{**option, "steps": steps_view(play)} for option, play in zip(options, plays, strict=True)]
        made = next((index for index, option in enumerate(options) if option["made"]), None)
        if decision["grade"] and made:
            pair = (("the best play", 0), (subject, made))
            advice["reasons"] = play_reasons(
                *(Candidate(name, plays[i], Chances(*options[i]["outcomes"])) for name, i in pair)
            )
    elif decision["grade"] and decision["cube"]:
        advice["reasons"] = cube_reasons(bot, situation, decision["cube"], Chances(*advice["outcomes"]))
    return advice
