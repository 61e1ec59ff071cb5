"""The bot's advice on a situation, as a table, as one line or as JSON."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rich.text import Text

from bgai.cli.hint.studies import grid_text, play_text, points_lines, rolls_text
from bgai.engine.bot import Bot, Chances, CubeDecision, RankedPlay
from bgai.engine.effort import Effort
from bgai.engine.search.judgements import Advice, beaver_replies, best_reply
from bgai.engine.study import by_score, cube_points, roll_map
from bgai.engine.study.rolls import RollMap
from bgai.engine.study.scores import ScoreGrid
from bgai.engine.study.window import CubePoints
from bgai.game import Situation
from bgai.game.dice import Dice, format_dice

SHOWN_PLAYS = 8
CHANCE_HEADS = ("Win", "W gam", "W bg", "L gam", "L bg")

_CHANCES_HEADING = "".join(f"{heading:>7}" for heading in CHANCE_HEADS)


def advise(bot: Bot, situations: Sequence[Situation], plies: int | Effort) -> list[Advice]:
    """Ranked plays for those with dice, and the cube decision for the rest."""
    rolled, unrolled = [each for each in situations if each.dice], [each for each in situations if not each.dice]
    plays = iter(bot.rank_plays_many(rolled, plies) if rolled else [])
    cubes = iter(bot.cube_decisions(unrolled, plies) if unrolled else [])
    return [next(plays) if each.dice else next(cubes) for each in situations]


class Studies(NamedTuple):
    """What is shown beside the advice. The names are those of the JSON."""

    cube_points: CubePoints | None
    by_score: ScoreGrid | None
    rolls: RollMap | None

    @classmethod
    def of(cls, bot: Bot, now: Situation, advice: Advice, effort: Effort, scores: bool, rolls: bool) -> "Studies":
        return cls(
            cube_points(bot, now, advice) if isinstance(advice, CubeDecision) else None,
            by_score(bot, now, effort) if scores else None,
            roll_map(bot, now, effort) if rolls else None,
        )

    def to_dict(self) -> dict[str, Any]:
        return {name: study.to_dict() for name, study in self._asdict().items() if study}

    def texts(self, thrown: Dice | None) -> list[Text]:
        texts = [self.by_score and grid_text(self.by_score), self.rolls and rolls_text(self.rolls, thrown)]
        return [text for text in texts if text]


def advice_json(bot: Bot, situation: Situation, advice: Advice, effort: Effort, top: int | None) -> dict[str, Any]:
    answer = {"id": situation.gnubg_id, "xgid": situation.xgid, "dice": situation.dice, **effort.to_dict()}
    answer |= {"met": bot.equity_table.name, "tables": bot.tables}
    if isinstance(advice, CubeDecision):
        return answer | {"cube": advice.to_dict(), "probabilities": advice.outcomes._asdict()}
    return answer | {"plays": [ranked.to_dict() for ranked in advice[:top]]}


def advice_line(situation: Situation, advice: Advice, top: int) -> str:
    """Tab-separated: the ID, then the roll and each play with its equity, or the verdict and the three equities."""
    if isinstance(advice, CubeDecision):
        equities = advice.no_double, advice.double_take, advice.double_pass
        fields = ["cube", advice.verdict, *map(_signed, equities)]
    else:
        fields = [format_dice(advice[0].play.dice)]
        fields += [field for ranked in advice[:top] for field in (play_text(ranked.play), _signed(ranked.equity))]
    return "\t".join([situation.gnubg_id, *fields])


def advice_text(situation: Situation, advice: Advice, top: int, points: CubePoints | None = None) -> Text:
    lines = _cube_lines(situation, advice, points) if isinstance(advice, CubeDecision) else _play_lines(advice, top)
    return Text("\n").join(lines)


def _play_lines(ranking: list[RankedPlay], top: int) -> list[Text]:
    shown = ranking[:top]
    width = max(len("Play"), *(len(play_text(ranked.play)) for ranked in shown))
    lines = [Text(f"     {'Play':<{width}}  Equity   Loss{_CHANCES_HEADING}  Depth", "dim")]
    for number, ranked in enumerate(shown, 1):
        loss = f"{ranked.loss:.3f}" if number > 1 else ""
        row = f"{number:>3}. {play_text(ranked.play):<{width}} {_signed(ranked.equity):>7} {loss:>6}"
        lines.append(Text(f"{row}{_chances(ranked.outcomes)}  {_depth(ranked)}", "bold" if number == 1 else ""))
    if len(ranking) > top:
        lines.append(Text(f"     and {len(ranking) - top} more", "dim"))
    return lines


def _cube_lines(situation: Situation, decision: CubeDecision, points: CubePoints | None) -> list[Text]:
    reference = points_lines(points) if points else []
    lines = [
        Text(f"{'':<16}{_CHANCES_HEADING}  Depth", "dim"),
        Text(f"{'Doubler' if situation.doubled else 'On roll':<16}{_chances(decision.outcomes)}  {_depth(decision)}"),
        Text(f"{'':<16} Equity", "dim"),
    ]
    if situation.beavered:
        replies = beaver_replies(situation, decision.no_double)
        lines += [Text(f"{reply.capitalize():<16}{_signed(equity):>7}") for reply, equity in replies.items()]
        return [*lines, *reference, Text(f"The double was beavered: {best_reply(replies)}", "bold")]
    if not decision.available and not situation.doubled:
        lines.append(Text(f"{'Roll':<16}{_signed(decision.no_double):>7}"))
        return [*lines, *reference, Text(f"{decision.verdict}: {situation.cube_refusal}", "bold")]
    word = "redouble" if decision.redouble else "double"
    equities = {
        f"No {word}": decision.no_double,
        f"{word.capitalize()}, take": decision.double_take,
        f"{word.capitalize()}, pass": decision.double_pass,
    }
    lines += [Text(f"{label:<16}{_signed(equity):>7}") for label, equity in equities.items()]
    lines += [*reference, Text(decision.verdict, "bold")]
    if situation.doubled:
        lines.append(Text(f"The double is on offer: {decision.answer}", "bold"))
    return lines


def _depth(judged: RankedPlay | CubeDecision) -> str:
    if judged.games:
        return f"{judged.depth}, +/-{judged.error:.3f}"
    return f"{judged.depth}, {judged.source}" if judged.source else judged.depth


def _chances(chances: Chances) -> str:
    return "".join(f"{chance:>7.1%}" for chance in chances)


def _signed(equity: float) -> str:
    return f"{equity:+z.3f}"
