"""GNU Backgammon as an opponent and an oracle: the real program, asked over its `external` protocol."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bgai.arena.agents import boards_and_rolls
from bgai.arena.games import checked_plays
from bgai.arena.opponents.gnubg_board import board_line, refuse_jacoby
from bgai.arena.opponents.gnubg_process import GnubgError, Server, require_gnubg, run_script
from bgai.errors import InputError
from bgai.game import IllegalPlayError, Situation
from bgai.game.steps import Points, move_checker
from bgai.rules import BAR, Boards, Rolls, checked_turns, flip

_DEEPEST = 4
_CUBE_SCRIPT = """\
context = gnubg.evalcontext(1, given["plies"], 1, 1, 0.0)
answer = []
for position, cube, owner, on_roll, length, score, crawford in given["situations"]:
    info = gnubg.cubeinfo(cube, owner, on_roll, length, tuple(score), crawford)
    answer.append(gnubg.cfevaluate(gnubg.positionfromid(position), info, context)[1:4])
"""


class Gnubg:
    """gnubg at `plies`, without noise, the Jacoby rule or beavers. It is an `Agent` and a `CubePlayer`.

    The program starts at the first question, and ends with the `with` block, `close()` or this process.
    """

    def __init__(self, plies: int = 0, timeout: float | None = None) -> None:
        if not 0 <= plies <= _DEEPEST:
            raise InputError(f"gnubg's plies must be from 0 to {_DEEPEST}, not {plies}")
        require_gnubg()
        self.plies = plies
        self.timeout = (30, 30, 60, 300, 1800)[plies] if timeout is None else timeout
        self._servers: dict[bool, Server] = {}  # whether its plays follow the cube is fixed when one starts

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.plies, self.timeout)

    def close(self) -> None:
        while self._servers:
            self._servers.popitem()[1].close()

    @property
    def pids(self) -> list[int]:
        return [server.pid for server in self._servers.values()]

    def __call__(self, boards: Boards, rolls: Rolls) -> Boards:
        """Its plays for cubeless money."""
        boards, rolls = checked_turns(boards, rolls)
        return self._plays(boards, rolls, [None] * len(boards))

    def evaluate(self, boards: Boards) -> NDArray[np.float32]:
        """[N, 5] cubeless outcome probabilities for the player about to roll."""
        outcomes = np.empty((len(boards), 5), np.float32)
        for row, board in zip(outcomes, boards.tolist(), strict=True):
            reply = self._ask(f"evaluation fibsboard {board_line(board)} plies {self.plies} cubeless prune", False)
            try:
                row[:] = [float(word) for word in reply.split()[:5]]
            except ValueError:
                raise _nonsense(reply) from None
        return outcomes

    def plays(self, situations: Sequence[Situation]) -> Boards:
        """Its plays for the cube and the score."""
        return self._plays(*boards_and_rolls(situations), situations)

    def doubles(self, situations: Sequence[Situation]) -> list[bool]:
        lines = [board_line(situation.position.board.tolist(), situation=situation) for situation in situations]
        return [self._choose(line, "double", "roll") for line in lines]

    def takes(self, situations: Sequence[Situation]) -> list[bool]:
        """Its answer if the player on roll doubles."""
        lines = [board_line(each.position.board.tolist(), situation=each, doubled=True) for each in situations]
        return [not self._choose(line, "drop", "take", "beaver") for line in lines]

    def _plays(self, boards: Boards, rolls: Rolls, situations: Sequence[Situation | None]) -> Boards:
        moved = [
            _moved(board, self._ask(board_line(board, dice, now), now is not None and now.has_cube))
            for board, dice, now in zip(map(tuple, boards.tolist()), rolls.tolist(), situations, strict=True)
        ]
        try:
            return checked_plays(boards, rolls, flip(np.array(moved, np.int8).reshape(boards.shape)))
        except IllegalPlayError as error:
            raise GnubgError(f"gnubg broke the rules: {error}") from None

    def _choose(self, line: str, yes: str, *no: str) -> bool:
        if (reply := self._ask(line, True)) not in (yes, *no):
            raise _nonsense(reply)
        return reply == yes

    def _ask(self, line: str, cubeful: bool) -> str:
        if cubeful not in self._servers:
            settings = [
                "set jacoby off",
                "set beavers 0",
                "set evaluation sameasanalysis off",
                f"set evaluation chequerplay evaluation plies {self.plies}",
                f"set evaluation chequerplay evaluation cubeful {'on' if cubeful else 'off'}",
                f"set evaluation cubedecision evaluation plies {self.plies}",
            ]
            self._servers[cubeful] = Server(settings, self.timeout)
        try:
            return self._servers[cubeful].ask(line, self.timeout)
        except BaseException:
            self.close()  # or a late answer would be taken for the next question's
            raise


def cube_equities(situations: Sequence[Situation], plies: int = 2) -> NDArray[np.float64]:
    """[N, 3] gnubg's no double, double/take and double/pass for the player on roll, per unit of the cube."""
    rows = []
    for situation in situations:
        refuse_jacoby(situation)
        owner = -1 if situation.cube_owner is None else situation.cube_owner
        rules = (situation.length, situation.score if situation.length else (0, 0), int(situation.crawford))
        rows.append((situation.position.id, situation.cube, owner, situation.on_roll, *rules))
    answer = run_script(_CUBE_SCRIPT, {"plies": plies, "situations": rows}, timeout=60 + len(rows) * 4**plies / 8)
    return np.array(answer).reshape(-1, 3)


def _moved(board: Points, reply: str) -> Points:
    """After the moves of a reply like `25/20 8/3* 3/0`. Whether they are legal is checked afterwards."""
    moves = reply.replace("*", "").split()
    for move in moves:
        try:
            source, target = map(int, move.split("/"))
        except ValueError:
            raise _nonsense(reply) from None
        if not 0 <= target < source <= BAR or board[source] < 1 or len(moves) > 4:
            raise _nonsense(reply)
        board = move_checker(board, source, target)
    return board


def _nonsense(reply: str) -> GnubgError:
    return GnubgError(f"gnubg gave an answer that makes no sense: {reply[:80]!r}")
