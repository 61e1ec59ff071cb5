"""The routes under /api. They are plain functions, so each runs in a worker thread and none holds up the others."""

import hashlib
from collections.abc import Callable
from contextlib import nullcontext
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.responses import JSONResponse

from bgai.engine.effort import LEVELS as EFFORTS
from bgai.engine.study import by_score, roll_map
from bgai.errors import InputError
from bgai.game import id_note
from bgai.records import read_match, write_mat
from bgai.web.drills import Drills
from bgai.web.http.guards import Gate
from bgai.web.http.long_work import Awaited, Streamed, rolling, searching
from bgai.web.http.requests import (
    DeepQuestion,
    DrillAnswer,
    Move,
    NewDrill,
    NewMatch,
    Place,
    Players,
    Question,
    RolloutWish,
    Survey,
    TypedPlay,
)
from bgai.web.http.views import position_view, steps_view
from bgai.web.play import tutor
from bgai.web.play.opponents import LEVELS, Nets
from bgai.web.play.playing import Referee
from bgai.web.reviews import Reviews
from bgai.web.storage.matches import Matches
from bgai.web.storage.store import Store

MAX_SEARCHES = 32  # of the 40 worker threads
MAX_DEEP_SEARCHES = 2
MAX_LONG_WORK = 3  # a browser opens only six connections, and a match needs one
_STOPPING_SECONDS = 2

Number = Annotated[int, Path(ge=1, lt=2**62)]


async def _raw_body(request: Request) -> bytes:
    return await request.body()


def api_router(store: Store, nets: Nets, new_seed: Callable[[], str]) -> APIRouter:
    """Answers are wrapped here, in the worker thread: FastAPI's own encoder is slow, and runs in the event loop."""
    router = APIRouter(prefix="/api")
    matches = Matches(store)
    searches = Gate(MAX_SEARCHES, "searches")
    _position_routes(router, nets, searches)
    _long_routes(router, nets, searches)
    _match_routes(router, store, matches, Referee(matches, nets, new_seed), searches)
    _study_routes(router, store, Reviews(store, matches, nets.default), Drills(store, nets.default), searches)
    return router


def _position_routes(router: APIRouter, nets: Nets, searches: Gate) -> None:
    deep_searches = Gate(MAX_DEEP_SEARCHES, "3-ply searches")

    @router.get("/opponents")
    def list_opponents() -> Response:
        levels = [{"id": key, "name": level.name, "description": level.description} for key, level in LEVELS.items()]
        defaults = {"default_level": nets.default_level, "default_net": nets.default_name}
        return JSONResponse({"levels": levels, **defaults, "checkpoints": nets.listed()})

    @router.post("/position")
    def read_position(place: Place) -> Response:
        view = position_view(place.as_given())
        return JSONResponse(view | {"note": id_note(place.position) if place.position else None})

    @router.post("/play")
    def read_play(typed: TypedPlay) -> Response:
        situation = typed.situation()
        if not situation.dice:
            raise InputError("a play needs dice")
        play = situation.position.parse_play(typed.play, situation.dice)
        return JSONResponse({"play": str(play), "steps": steps_view(play), "after": play.after.id})

    @router.post("/analysis")
    def analyse(question: Question) -> Response:
        with searches.entered(), deep_searches.entered() if question.plies > tutor.PLIES else nullcontext():
            bot = nets.bot(question.checkpoint)
            return JSONResponse(tutor.analysis(bot, question.situation(), question.plies, question.most))


def _long_routes(router: APIRouter, nets: Nets, searches: Gate) -> None:
    long_work = Gate(MAX_LONG_WORK, "long analyses", _STOPPING_SECONDS)

    @router.get("/levels")
    def list_levels() -> Response:
        levels = [{"id": name, "description": str(effort)} for name, effort in EFFORTS.items()]
        return JSONResponse({"levels": levels})

    @router.post("/search")
    def search(question: DeepQuestion) -> Response:
        with searches.entered():
            return Streamed(searching(nets.bot(question.checkpoint), question), long_work)

    @router.post("/rollout")
    def roll_out(wish: RolloutWish) -> Response:
        with searches.entered():
            return Streamed(rolling(nets.bot(wish.checkpoint), wish), long_work)

    @router.post("/by-score")
    def survey_scores(survey: Survey) -> Response:
        with searches.entered():
            bot, situation = nets.bot(survey.checkpoint), survey.situation()
            return Awaited(lambda: by_score(bot, situation, survey.plies).to_dict(), long_work)

    @router.post("/rolls")
    def survey_rolls(survey: Survey) -> Response:
        with searches.entered():
            bot, situation = nets.bot(survey.checkpoint), survey.situation()
            return Awaited(lambda: roll_map(bot, situation, survey.plies).to_dict(), long_work)


def _match_routes(router: APIRouter, store: Store, matches: Matches, referee: Referee, searches: Gate) -> None:
    def state(number: int, status: int = 200, **more: bool) -> Response:
        with matches.opened(number) as saved:
            return JSONResponse(saved.view() | more, status)

    @router.get("/matches")
    def list_matches() -> Response:
        return JSONResponse({"matches": matches.history()})

    @router.post("/matches", status_code=201)
    def start_match(wish: NewMatch) -> Response:
        return state(referee.start(wish), 201)

    @router.post("/imports", status_code=201)
    def import_match(content: Annotated[bytes, Depends(_raw_body)]) -> Response:
        with searches.entered():
            record = read_match(content)
            if record.position:
                return JSONResponse({"position": position_view(record.position), "xg": record.position_verdict})
            number, new = matches.add_record(record, hashlib.sha256(content).hexdigest())
            return state(number, 201, new=new)

    @router.get("/matches/{number}")
    def show_match(number: Number) -> Response:
        return state(number)

    @router.delete("/matches/{number}")
    def delete_match(number: Number) -> Response:
        store.delete_match(number)
        return JSONResponse({})

    @router.post("/matches/{number}/actions")
    def act(number: Number, move: Move) -> Response:
        with searches.entered():
            return JSONResponse(referee.act(number, move))

    @router.get("/matches/{number}/mat")
    def download_match(number: Number) -> Response:
        with matches.opened(number) as saved:
            text = write_mat(saved.match, saved.details.get("tags"))
        headers = {"Content-Disposition": f'attachment; filename="bgai-match-{number}.mat"'}
        return Response(text, media_type="text/plain", headers=headers)


def _study_routes(router: APIRouter, store: Store, reviews: Reviews, drills: Drills, searches: Gate) -> None:
    @router.post("/matches/{number}/games/{game}/review")
    def review_game(number: Number, game: Number) -> Response:
        with searches.entered():
            return JSONResponse(reviews.of_game(number, game))

    @router.post("/weaknesses")
    def report_weaknesses(players: Players) -> Response:
        with searches.entered():
            return JSONResponse(reviews.weaknesses(players.names))

    @router.post("/drills", status_code=201)
    def add_drill(mistake: NewDrill) -> Response:
        return JSONResponse(drills.add(mistake), 201)

    @router.get("/drills/next")
    def next_drill() -> Response:
        return JSONResponse(drills.next())

    @router.get("/drills")
    def list_drills() -> Response:
        return JSONResponse({"drills": store.drills()})

    @router.get("/drills/{number}")
    def show_drill(number: Number) -> Response:
        return JSONResponse(drills.shown(number))

    @router.post("/drills/{number}/answer")
    def answer_drill(number: Number, answer: DrillAnswer) -> Response:
        with searches.entered():
            return JSONResponse(drills.answer(number, answer))

    @router.delete("/drills/{number}")
    def delete_drill(number: Number) -> Response:
        store.delete_drill(number)
        return JSONResponse({})
