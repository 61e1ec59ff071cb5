"""The application, with its page, its API and its error messages, and the server that runs it on loopback."""

import mimetypes
import os
import socket
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from bgai.engine.bot import Bot
from bgai.errors import BgaiError, InputError
from bgai.game import Position, Situation
from bgai.game.ids.pastes import MAX_PASTE_LENGTH
from bgai.records.formats.reading import MAX_FILE_BYTES
from bgai.web.http.api import api_router
from bgai.web.http.guards import Guard
from bgai.web.http.requests import plain_problem
from bgai.web.play import dice, tutor
from bgai.web.play.opponents import Nets
from bgai.web.refusals import Refusal
from bgai.web.storage.store import Store

LOOPBACK = "127.0.0.1"
STATIC = Path(__file__).parents[1] / "static"

_PASTE_BYTES = 8 * MAX_PASTE_LENGTH  # room for JSON's escapes
_LARGER_BODIES = {"/api/imports": MAX_FILE_BYTES, "/api/position": _PASTE_BYTES, "/api/analysis": _PASTE_BYTES}


def create_app(store: Store, nets: Nets, new_seed: Callable[[], str] = dice.new_seed) -> FastAPI:
    # FastAPI's own documentation pages would load their scripts from the network.
    app = FastAPI(title="bgai", version=version("bgai"), docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")
    app.add_middleware(Guard, larger_bodies=_LARGER_BODIES)
    for kind in (BgaiError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _error_response)
    app.include_router(api_router(store, nets, new_seed))
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise, and modules would not load
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _error_response(_request: Request, error: Exception) -> JSONResponse:
    status, message = 500, str(error)
    if isinstance(error, RequestValidationError):
        status, message = 422, plain_problem(error.errors()[0])
    elif isinstance(error, HTTPException):
        status, message = error.status_code, error.detail.lower()
    elif isinstance(error, InputError):
        status = 422
    elif isinstance(error, Refusal):
        status = error.status
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status)


def warm_up(bot: Bot) -> None:
    """Compile the kernels and fill the tables now, so that the first move is as quick as the rest."""
    situation = Situation(Position.start(), (3, 1), length=5)
    tutor.analysis(bot, situation, plies=1, most=2)
    tutor.analysis(bot, situation.replace(dice=None), plies=1, most=2)
    bot.evaluate([Position.from_board([0, 2, *[0] * 22, -2, 0])])


def listen(port: int) -> socket.socket:
    """Port 0 takes any free one."""
    # asyncio turns Nagle's algorithm off only for sockets that name TCP, and with it on every reply waits 40 ms.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((LOOPBACK, port))
        listener.listen()
    except OSError as error:
        listener.close()
        raise BgaiError(f"cannot listen on port {port}: {error.strerror}. Choose another with --port.") from error
    return listener


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Hang up first, which ends searches and rollouts. Requests that store something still finish."""
        for connection in self.server_state.connections:
            connection.transport.close()
        await super().shutdown(sockets)


def create_server(app: FastAPI) -> uvicorn.Server:
    """Start it with `run([listener])`."""
    options = uvicorn.Config(
        app, log_level="warning", lifespan="off", ws="none", proxy_headers=False, timeout_graceful_shutdown=3
    )
    return _Server(options)
