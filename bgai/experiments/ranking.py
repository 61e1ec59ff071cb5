"""Ordering nets by luck-adjusted games against one opponent, all on the same dice."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bgai.arena import BotAgent, duel, duel_with_cube
from bgai.arena.agents import Agent
from bgai.errors import InputError
from bgai.estimates import Estimate, as_json
from bgai.net import list_checkpoints, resolve_checkpoint, shipped_path, total_trained
from bgai.net.files.checkpoint import PathLike


@dataclass(frozen=True)
class RankedNet:
    checkpoint: Path
    trained_games: int | None
    points_per_game: Estimate


@dataclass(frozen=True)
class Ranking:
    """`nets`, best first, each after `games` games."""

    nets: Sequence[RankedNet]
    games: int

    @property
    def best(self) -> Path:
        return self.nets[0].checkpoint

    @property
    def rivals(self) -> list[RankedNet]:
        """The nets that the best does not clearly beat. Shared dice make this cautious."""
        return [net for net in self.nets[1:] if not self._clearly_beats(net.points_per_game)]

    def _clearly_beats(self, other: Estimate) -> bool:
        """By the halves of the two intervals that face each other, since neither need be centred."""
        best = self.nets[0].points_per_game
        return best.mean - other.mean > math.hypot(best.mean - best.low, other.high - other.mean)

    @property
    def clear(self) -> bool:
        return len(self.nets) > 1 and not self.rivals

    def to_dict(self) -> dict[str, Any]:
        ranking = [as_json(net) | {"checkpoint": str(net.checkpoint)} for net in self.nets]
        return {"ranking": ranking, "best": str(self.best), "clear": self.clear, "games": self.games}


def checkpoints_of(paths: Sequence[PathLike]) -> list[Path]:
    """A run folder alone stands for all its checkpoints, and among others for its latest."""
    if len(paths) == 1 and Path(paths[0]).expanduser().is_dir():
        return list_checkpoints(paths[0])
    files: Iterable[Path] = (shipped_path() if str(path) == "shipped" else resolve_checkpoint(path) for path in paths)
    return list({file.resolve(): file for file in files}.values())


def rank(
    *paths: PathLike,
    games: int = 400,
    opponent: Agent | None = None,
    agent_of: Callable[[Path], BotAgent] = BotAgent,
    cube: bool = False,
    **options: Any,
) -> Ranking:
    """Rank a run's checkpoints, or any nets, by their games against `opponent` (default: the shipped net).

    `agent_of` makes a player of a checkpoint. `options` are those of `bgai.arena.duel`, such as `seed`.
    """
    if not paths:
        raise InputError("name a run folder or some checkpoints to rank")
    shipped, play = BotAgent(), duel_with_cube if cube else duel
    options.setdefault("judge", BotAgent(shipped.bot, tables=True))
    agents = {file: agent_of(file) for file in checkpoints_of(paths)}  # all now: a run in training may replace one
    ranked = []
    for file, agent in agents.items():
        result = play(agent, opponent or shipped, games, **options)
        assert result.adjusted is not None
        trained = total_trained(agent.bot.info) if "games" in agent.bot.info else None
        ranked.append(RankedNet(file, trained, result.adjusted.points_per_game))
    return Ranking(sorted(ranked, key=lambda net: -net.points_per_game.mean), result.games)
