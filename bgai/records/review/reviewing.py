"""Reviews of games and matches: every decision judged, with luck, winning chances and totals."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from bgai.engine.bot import Bot
from bgai.engine.effort import Effort
from bgai.game import Game, Match, Situation
from bgai.game.game import RESIGNING
from bgai.net.files.checkpoint import total_trained
from bgai.parallel.workers import Workers
from bgai.records.review.judging import Made, choice_made, judge, judge_all
from bgai.records.review.shapes import REVIEW_VERSION, Decision, GameReview, PlacedVerdict, Review, ReviewedDecision
from bgai.records.review.totals import add_totals, totals_by_seat

ReviewProgress = Callable[[int, int], None]  # decisions judged, and decisions in all

_BATCH = 32  # enough to fill the net's batches, and few enough to keep every core busy on a short match


class _Moment(NamedTuple):
    step: int
    move: int
    situation: Situation
    made: Made


def review_match(
    bot: Bot,
    match: Match,
    plies: int | Effort = 2,
    progress: ReviewProgress | None = None,
    workers: Workers[Bot] | None = None,
    mistakes: Effort | None = None,
) -> Review:
    """Judge every game, and the mistakes again with the effort `mistakes`, such as a rollout.

    `workers` that hold the same bot spread the work over cores, with the same result.
    """
    moments = [list(_moments(game)) for game in match.games]
    judged = _judged(bot, [moment for game in moments for moment in game], plies, progress, workers, mistakes)
    games = [_game_review(bot, match, index, list(islice(judged, len(game)))) for index, game in enumerate(moments)]
    next(judged, None)  # lets the workers finish their map
    return join_reviews(bot, match, plies, games)


def review_game(bot: Bot, match: Match, index: int, plies: int | Effort = 2) -> GameReview:
    """Judge `match.games[index]`, finished or not."""
    index = range(len(match.games))[index]
    judged = _judged(bot, list(_moments(match.games[index])), plies, None, None, None)
    return _game_review(bot, match, index, list(judged))


def join_reviews(bot: Bot, match: Match, plies: int | Effort, games: Sequence[GameReview]) -> Review:
    """The review of a match, from those of its games."""
    totals = [add_totals((game["players"][seat] for game in games), name) for seat, name in enumerate(match.names)]
    return Review(
        version=REVIEW_VERSION,
        names=list(match.names),
        length=match.rules.length,
        score=list(match.score),
        net=net_name(bot),
        plies=Effort.of(plies).plies,
        effort=str(Effort.of(plies)),
        players=totals,
        games=list(games),
    )


def add_verdicts(game: GameReview, verdicts: Iterable[PlacedVerdict]) -> None:
    """Put a record's `verdicts` on the decisions that they are about, as `xg`."""
    by_step = {verdict["step"]: verdict for verdict in verdicts if verdict["game"] == game["number"]}
    for decision in game["decisions"]:
        if verdict := by_step.get(decision["step"]):
            decision["xg"] = {"best": verdict["best"], "error": verdict["error"], "level": verdict["level"]}


def net_name(bot: Bot) -> str:
    name = bot.path.name if bot.path else "an unsaved net"
    if isinstance(bot.info.get("games"), int):
        name += f" ({total_trained(bot.info):,} games of training)"
    return name if bot.tables else f"{name} without the tables"


def _moments(game: Game) -> Iterator[_Moment]:
    """The choices of a game. Resignations, marked illegal plays and what follows a beaver are not judged."""
    move, previous = 0, 1
    for step, (now, action) in enumerate(game.walk()):
        if action.kind in RESIGNING:
            continue
        if action.kind not in ("play", "illegal") or not move:  # a play shares its roll's cell
            move += action.player == 0 or previous == 1
            previous = action.player
        if made := choice_made(now, action):
            yield _Moment(step, move, now, made)


def _judged(
    bot: Bot,
    moments: list[_Moment],
    plies: int | Effort,
    progress: ReviewProgress | None,
    workers: Workers[Bot] | None,
    mistakes: Effort | None,
) -> Iterator[ReviewedDecision]:
    effort = Effort.of(plies)
    size = min(_BATCH, effort.batch(64 * _BATCH))
    tasks = ((moments[start : start + size], effort, mistakes) for start in range(0, len(moments), size))
    done = 0
    for batch in workers.map(_judge_batch, tasks) if workers else (_judge_batch(bot, task) for task in tasks):
        done += len(batch)
        if progress:
            progress(done, len(moments))
        yield from batch


def _judge_batch(bot: Bot, task: tuple[list[_Moment], Effort, Effort | None]) -> list[ReviewedDecision]:
    moments, effort, mistakes = task
    choices = [(moment.situation, moment.made) for moment in moments]
    decisions = judge_all(bot, choices, effort)
    if mistakes:
        decisions = [
            judge(bot, *choice, mistakes) if decision["grade"] else decision
            for choice, decision in zip(choices, decisions, strict=True)
        ]
    luck = iter(bot.luck_many([moment.situation for moment in moments if moment.situation.dice]))
    return [
        {
            **decision,
            "step": moment.step,
            "move": moment.move,
            "luck": round(next(luck), 5) if moment.situation.dice else None,
            "chance": _chance_after(bot, moment.situation, decision),
        }
        for moment, decision in zip(moments, decisions, strict=True)
    ]


def _chance_after(bot: Bot, now: Situation, decision: Decision) -> float:
    made, player = next(option for option in decision["options"] if option["made"]), decision["player"]
    if now.length:
        equity = made["equity"] if player == now.on_roll else -made["equity"]
        return _for_player_0(bot.match_chance(now, equity), now.on_roll)
    return _for_player_0(0.0 if decision["kind"] == "pass" else made["outcomes"][0], player)


def _opening_chance(bot: Bot, start: Situation) -> float:
    if start.length:
        return _for_player_0(bot.match_chance(start, bot.equity(start, 0)), start.on_roll)
    return 0.5 if start.opening else _for_player_0(float(bot.evaluate([start.position])[0, 0]), start.on_roll)


def _for_player_0(chance: float, player: int) -> float:
    return round(1 - chance if player else chance, 5)


def _game_review(bot: Bot, match: Match, index: int, decisions: list[ReviewedDecision]) -> GameReview:
    game = match.games[index]
    result = game.result
    return GameReview(
        number=index + 1,
        winner=result.winner if result else None,
        points=result.points if result else 0,
        ending=result.how if result else None,
        score=list(game.start.score),
        crawford=game.start.crawford,
        chance=_opening_chance(bot, game.start),
        players=totals_by_seat(match, decisions),
        decisions=decisions,
    )
