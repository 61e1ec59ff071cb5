"""Deep searches and rollouts, whose results are sent as they come and whose work ends when nobody listens."""

import json
import math
from collections.abc import AsyncIterator, Generator
from contextlib import closing
from dataclasses import replace

from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from bgai.engine.bot import Bot, CubeDecision, RankedPlay
from bgai.engine.effort import Effort
from bgai.engine.rollout import Rollout, Settings, rolling_out
from bgai.errors import BgaiError
from bgai.files import available_cores
from bgai.game import Play
from bgai.web.http.guards import Gate
from bgai.web.http.requests import DeepQuestion, Judged, RolloutWish
from bgai.web.play import tutor
from bgai.web.storage.store import Json

Progress = Generator[Json, None, None]


def searching(bot: Bot, question: DeepQuestion) -> Progress:
    """Answers shallower than the tutor's are not worth a look, unless they are what was asked for."""
    situation, effort = question.situation(), Effort.level(question.level)
    made, plays = _made(question)
    for answer in bot.deepening(situation, effort, plays):
        best = answer if isinstance(answer, CubeDecision) else answer[0]
        if best.plies >= min(effort.plies, tutor.PLIES):
            depth = {"plies": best.plies, "games": best.games, "most_games": effort.games}
            yield tutor.advice(bot, situation, answer, question.most, made) | depth


def rolling(bot: Bot, wish: RolloutWish) -> Progress:
    situation, (made, plays) = wish.situation(), _made(wish)
    settings = Settings(wish.games, wish.plies, workers=max(available_cores() - 1, 1))  # a core is left for matches
    with closing(rolling_out(bot, situation, settings, plays)) as rollouts:
        for rollout in rollouts:
            depth = {"plies": wish.plies, "games": rollout.games, "most_games": wish.games, "clear": rollout.clear}
            yield tutor.advice(bot, situation, _answer(rollout, wish.plies), len(rollout.lines), made) | depth


def _made(question: Judged) -> tuple[tutor.Made | None, list[Play]]:
    situation = question.situation()
    tutor.check_running(situation)
    made = None if question.made is None else tutor.read_choice(situation, question.made)
    return made, [made] if isinstance(made, Play) else []


def _answer(rollout: Rollout, plies: int) -> tutor.Answer:
    first = rollout.lines[0]
    errors = [_finite((line.equity if line is first else line.loss).error) for line in rollout.lines]
    if first.play is None:
        no_cube = CubeDecision(first.equity.mean, first.equity.mean, 1.0, first.outcomes, False, False, False, plies)
        return replace(rollout.cube or no_cube, games=rollout.games, error=errors[-1])
    return [
        RankedPlay(line.play, line.outcomes, line.equity.mean, max(line.loss.mean, 0.0), plies, line.games, error)
        for line, error in zip(rollout.lines, errors, strict=True)
        if line.play is not None
    ]


def _finite(error: float) -> float:
    return error if math.isfinite(error) else 0.0


def streamed(progress: Progress, gate: Gate) -> StreamingResponse:
    """One JSON object on each line. The first is made here, so that a bad request is refused like any other."""

    def lines() -> Generator[str, None, None]:
        with gate.entered(), closing(progress):
            yield from (json.dumps(answer, allow_nan=False) + "\n" for answer in progress)

    work = lines()
    first = next(work, "")

    async def body() -> AsyncIterator[str]:
        try:
            line = first
            while line:
                yield line
                line = await run_in_threadpool(next, work, "")
        except BgaiError as error:
            yield json.dumps({"failure": str(error)}) + "\n"

    # The background task runs after the last line, or as soon as the listener has gone.
    return StreamingResponse(body(), media_type="application/x-ndjson", background=BackgroundTask(work.close))
