"""GNU Backgammon's external player protocol: gnubg connects, sends a board for each decision and reads one line."""

import os
import socketserver
from contextlib import suppress

from bgai.arena.opponents.gnubg_board import read_board_line
from bgai.engine.bot import Bot
from bgai.engine.effort import Effort
from bgai.engine.study.asking import running
from bgai.errors import BgaiError
from bgai.protocols.lines import LONGEST_LINE, CutLine, lines_of, steps_text
from bgai.text import plain_text

HOST = "127.0.0.1"


def answer(bot: Bot, effort: Effort, jacoby: bool, line: str) -> str:
    if isinstance(line, CutLine):
        return f"Error: a line is at most {LONGEST_LINE} bytes long"
    try:
        now = running(read_board_line(line, jacoby))
    except BgaiError as error:
        return f"Error: {plain_text(str(error))}"
    if now.dice:
        return steps_text(bot.choose_plays([now], effort)[0])
    if now.beavered:
        return "take" if bot.equity(now, effort) > -0.5 else "drop"
    if now.doubled:
        return "take" if bot.cube_actions([now], effort)[0].take else "drop"
    return "double" if now.may_double and bot.cube_actions([now], effort)[0].double else "roll"


def serve(bot: Bot, effort: Effort, jacoby: bool, port: int) -> None:
    """Until interrupted. Any number of players may connect, at once or by turns."""

    class Handler(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(ConnectionError):
                for line in lines_of(self.rfile):
                    self.wfile.write(f"{answer(bot, effort, jacoby, line)}\n".encode())

    class Server(socketserver.ThreadingTCPServer):
        allow_reuse_address = os.name == "posix"  # on Windows it would share a port that is in use
        daemon_threads = True

    try:
        server = Server((HOST, port), Handler)
    except OSError as error:
        raise BgaiError(f"cannot listen on port {port}: {error.strerror}") from None
    with server:
        address = f"{HOST}:{server.server_address[1]}"
        print(f"Listening on {address}. In GNU Backgammon: set player 0 external {address}", flush=True)
        server.serve_forever()
