"""The whole engine as a player: lookahead and the cube, and the bearoff tables if they are asked for."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bgai.engine.bot import Bot
from bgai.engine.effort import Effort
from bgai.game import Situation
from bgai.net.evaluator import EvaluatorLike
from bgai.rules import Boards, Rolls


class BotAgent:
    """A net, or any evaluator, played at `plies`: an `Agent`, a `CubePlayer` and a `Judge`.

    It is the net alone, unless `tables=True` is given here or was given to the `Bot`.
    """

    def __init__(
        self, net: Bot | EvaluatorLike | str | Path | None = None, plies: int | Effort = 0, tables: bool | None = None
    ) -> None:
        self.effort = Effort.of(plies)
        bot = net if isinstance(net, Bot) else Bot(net) if callable(net) else Bot.load(net)
        wanted = bool(bot.tables_asked if tables is None else tables)
        self.bot = bot if wanted == bot.tables_asked else bot.with_tables(wanted)
        self.plies = self.effort.plies
        self.evaluator = self.bot.evaluator
        self.pruner = self.bot.pruner

    def __call__(self, boards: Boards, rolls: Rolls) -> Boards:
        return self.bot.best_boards(boards, rolls, self.effort)

    def plays(self, situations: Sequence[Situation]) -> Boards:
        return np.array([play.after.board for play in self.bot.choose_plays(situations, self.effort)])

    def doubles(self, situations: Sequence[Situation]) -> list[bool]:
        return [decision.double for decision in self.bot.cube_actions(situations, self.effort)]

    def takes(self, situations: Sequence[Situation]) -> list[bool]:
        return [decision.take for decision in self.bot.cube_actions(situations, self.effort)]
