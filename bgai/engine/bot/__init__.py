"""The bot: it judges as an `Adviser` does, and takes its turns in a match."""

from typing import Any

from bgai.engine.bot.adviser import Adviser, listed
from bgai.engine.cube.janowski import OTHER_SIDE, PRESENT
from bgai.engine.cube.stakes import Stakes
from bgai.engine.cube.table_files import TableChoice
from bgai.engine.effort import Effort
from bgai.engine.search.decided import certain_loss
from bgai.engine.search.judgements import Chances, CubeDecision, RankedPlay, beaver_replies, best_reply
from bgai.errors import InputError
from bgai.game import Action, Match, Situation
from bgai.game.situation import LEVEL_NAMES
from bgai.net import load_net
from bgai.net.files.checkpoint import PathLike

__all__ = ["Bot", "Chances", "CubeDecision", "RankedPlay"]

_COURTESY = 0.002  # equity that the bot gives up rather than play on for a chance that may be the net's noise
_ROUNDING = 1e-9


class Bot(Adviser):
    """Plays, doubles and judges. 0-ply is the bare net, and any `plies` may be an `Effort`. Threads may share one bot.

    Equities are those of the player on roll, per unit of the cube, and in a match on the money scale (EMG).
    """

    def __reduce__(self) -> tuple[Any, ...]:
        return Bot, (self.net, self._cube, self.equity_table, self.tables_asked)

    @classmethod
    def load(cls, path: PathLike | None = None, met: TableChoice = None, tables: bool | None = None) -> "Bot":
        """From a checkpoint, a run folder's latest, or by default the shipped net."""
        return cls(load_net(path), met=met, tables=tables)

    def act(self, match: Match, plies: int | Effort = 2, may_resign: bool = False) -> Action:
        """The next action of whoever must act, for `match.apply`. A "roll" has no dice: the caller throws them."""
        match, plies = listed([match], Match)[0], Effort.of(plies)
        if match.is_over:
            raise InputError("the match is over")
        now = match.situation
        player = now.to_act
        if now.opening:
            return Action("roll", player)
        if now.resigner is not None:
            enough = self.accepts_resignation(now, now.resigner, now.resignation, plies)
            return Action("accept" if enough else "reject", player)
        if now.doubled:
            decision = self.cube_actions([now], plies)[0]
            if decision.beaver and "beaver" in match.allowed:
                return Action("beaver", player)
            return Action("take" if decision.take else "drop", player)
        if now.dice:
            return Action("play", player, now.dice, self.choose_plays([now], plies)[0])
        if now.beavered:
            reply = best_reply(beaver_replies(now, self.equity(now, plies)))
            return Action("drop" if reply == "pass" else reply, player)
        if may_resign and not _was_refused(match, player) and (level := self.resignation(now)):
            return Action("resign", player, value=level)
        return Action("double" if now.may_double and self.cube_actions([now], plies)[0].double else "roll", player)

    def accepts_resignation(self, situation: Situation, resigner: int, points: int, plies: int | Effort = 2) -> bool:
        """Whether a single game (1), gammon (2) or backgammon (3) from `resigner` is as good as playing on."""
        listed([situation], Situation)
        if resigner not in (0, 1) or points not in LEVEL_NAMES:
            raise InputError("a resignation comes from player 0 or 1, and is 1 (single), 2 (gammon) or 3 (backgammon)")
        side = int(resigner == situation.on_roll)  # the winner's, where 0 is on roll
        offered = self.ladder(Stakes.of(situation)).payoffs[PRESENT, side, points - 1]
        playing_on = self.equity(situation, plies) * (-1 if side else 1)
        return bool(offered >= playing_on - _COURTESY)

    def resignation(self, situation: Situation) -> int:
        """What the player on roll can resign at no cost (1, 2 or 3), or 0 while any dice could change the result."""
        listed([situation], Situation)
        least, most = certain_loss(situation.position.board)
        if not least or situation.position.result:
            return 0
        # A gammon that would count for nothing, or for no more than a single game, is neither offered nor waited for.
        costs = self.ladder(Stakes.of(situation)).payoffs[PRESENT, OTHER_SIDE]
        if costs[most - 1] > costs[least - 1] + _ROUNDING:
            return 0
        return int((costs >= costs[least - 1] - _ROUNDING).argmax()) + 1


def _was_refused(match: Match, player: int) -> bool:
    return any(action.kind == "resign" and action.player == player for action in match.games[-1].actions)
