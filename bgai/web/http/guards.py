"""What every request must pass before the API sees it, and the limit on searches that run at once."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bgai.web.refusals import Busy, Foreign, Refusal, TooLarge

MAX_BODY_BYTES = 16_384

# Any port will do, so that a forwarded one works. A name that merely resolves to this machine will not.
_LOCAL_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?")
_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Guard:
    """Middleware. `larger_bodies` gives the limit in bytes for the paths that take more than `MAX_BODY_BYTES`."""

    def __init__(self, app: ASGIApp, larger_bodies: Mapping[str, int]) -> None:
        self._app, self._larger_bodies = app, larger_bodies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        try:
            _check_source(headers)
            body = await _read_body(headers, receive, self._larger_bodies.get(scope["path"], MAX_BODY_BYTES))
        except Refusal as refusal:
            return await JSONResponse({"error": str(refusal)}, refusal.status)(scope, receive, send_with_headers)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send_with_headers)


def _check_source(headers: Headers) -> None:
    host = headers.get("host", "").lower()
    if not _LOCAL_HOST.fullmatch(host):
        raise Foreign("foreign Host: this server answers only as localhost or 127.0.0.1")
    if any(origin.lower() != f"http://{host}" for origin in headers.getlist("origin")):
        raise Foreign("foreign Origin: this server answers only its own page, and programs that send no Origin")


async def _read_body(headers: Headers, receive: Receive, limit: int) -> bytes:
    """A body sent in chunks declares no length, so it is counted as well."""
    too_large = TooLarge(f"the request's body is over the limit of {limit:,} bytes")
    declared = headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise too_large
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Refusal("the request was cut short")
        body += message.get("body", b"")
        if len(body) > limit:
            raise too_large
        if not message.get("more_body"):
            return bytes(body)


class Gate:
    """Lets so many requests work at once, and refuses more, so that threads are always left for quick requests."""

    def __init__(self, most: int, what: str, patience: float = 0) -> None:
        """A request waits `patience` seconds for a place, which work that was just stopped may still hold."""
        self._places, self._patience = threading.BoundedSemaphore(most), patience
        self._refusal = f"{most} {what} are already running: ask again in a moment"

    @contextmanager
    def entered(self) -> Iterator[None]:
        if not self._places.acquire(timeout=self._patience):
            raise Busy(self._refusal)
        try:
            yield
        finally:
            self._places.release()
