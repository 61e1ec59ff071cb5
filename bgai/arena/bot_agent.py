"""The whole engine as a player: lookahead, bearoff tables and the cube."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bgai.engine.bot import Bot
from bgai.engine.effort import Effort
from bgai.game import Situation
from bgai.net.evaluator import EvaluatorLike
from bgai.rules import Boards, Rolls


class BotAgent:
    """A net, or any evaluator, played as `Bot` plays it, at `plies`: an `Agent`, a `CubePlayer` and a `Judge`."""

    def __init__(self, net: Bot | EvaluatorLike | str | Path | None = None, plies: int | Effort = 0) -> None:
        self.effort = Effort.of(plies)
        self.bot = net if isinstance(net, Bot) else Bot(net) if callable(net) else Bot.load(net)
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
