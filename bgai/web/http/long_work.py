"""Deep searches, rollouts and surveys, whose work ends when nobody listens."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from contextlib import closing, contextmanager

from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from bgai.engine.bot import Bot, CubeDecision
from bgai.engine.effort import Effort
from bgai.engine.rollout import Settings, rolling_out
from bgai.engine.study.asking import running
from bgai.errors import BgaiError
from bgai.files import available_cores
from bgai.game import Play
from bgai.parallel.cancelling import check_cancelled, until
from bgai.web.http.guards import Gate
from bgai.web.http.requests import DeepQuestion, Judged, RolloutWish
from bgai.web.play import tutor
from bgai.web.storage.store import Json

Updates = Generator[Json, None, None]


def searching(bot: Bot, question: DeepQuestion) -> Updates:
    """Answers shallower than the tutor's are not worth a look, unless they are what was asked for."""
    situation, effort = question.situation(), Effort.level(question.level)
    made, plays = _made(question)
    for answer in bot.deepening(situation, effort, plays):
        best = answer if isinstance(answer, CubeDecision) else answer[0]
        if best.plies >= min(effort.plies, tutor.PLIES):
            depth = {"plies": best.plies, "games": best.games, "most_games": effort.games}
            yield tutor.advice(bot, situation, answer, question.most, made) | depth


def rolling(bot: Bot, wish: RolloutWish) -> Updates:
    situation, (made, plays) = wish.situation(), _made(wish)
    settings = Settings(wish.games, wish.plies, workers=max(available_cores() - 1, 1))  # a core is left for matches
    with closing(rolling_out(bot, situation, settings, plays)) as rollouts:
        for rollout in rollouts:
            depth = {"plies": wish.plies, "games": rollout.games, "most_games": wish.games, "clear": rollout.clear}
            ledger = rollout.ledger
            answer = ledger.ranked_plays(wish.plies) if ledger.plays else ledger.cube_decision(situation, wish.plies)
            yield tutor.advice(bot, situation, answer, len(rollout.lines), made) | depth


def _made(question: Judged) -> tuple[tutor.Choice | None, list[Play]]:
    situation = running(question.situation())
    made = None if question.made is None else tutor.read_choice(situation, question.made)
    return made, [made] if isinstance(made, Play) else []


@contextmanager
def _while_connected(receive: Receive) -> Iterator[None]:
    gone = threading.Event()
    listener = asyncio.ensure_future(receive())  # the body has been read, so the next message is a disconnect
    listener.add_done_callback(lambda _: gone.set())
    try:
        with until(gone):
            yield
    finally:
        listener.cancel()


class Awaited(Response):
    """One JSON object, when the work is done."""

    def __init__(self, work: Callable[[], Json], gate: Gate) -> None:
        super().__init__()
        self._work, self._gate = work, gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with _while_connected(receive):
            answer = await run_in_threadpool(self._answer)
            await answer(scope, receive, send)

    def _answer(self) -> Response:
        with self._gate.entered():
            return JSONResponse(self._work())


class Streamed(Response):
    """One JSON object on each line. The status waits for the first, so that a bad request is refused like any other."""

    def __init__(self, updates: Updates, gate: Gate) -> None:
        super().__init__()
        self._lines = _lines(updates, gate)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with _while_connected(receive):
            first = await run_in_threadpool(next, self._lines, "")
            await StreamingResponse(self._body(first), media_type="application/x-ndjson").stream_response(send)

    async def _body(self, line: str) -> AsyncIterator[str]:
        try:
            while line:
                yield line
                line = await run_in_threadpool(next, self._lines, "")
        except BgaiError as error:
            yield json.dumps({"failure": str(error)}) + "\n"


def _lines(updates: Updates, gate: Gate) -> Iterator[str]:
    with gate.entered(), closing(updates):
        for answer in updates:
            yield json.dumps(answer, allow_nan=False) + "\n"
            check_cancelled()
