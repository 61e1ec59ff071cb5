"""Whom the player can face: a net, the shipped one or one from a run, at some level."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from bgai.engine.bot import Bot
from bgai.game import Action, Match, Play, Situation
from bgai.net import CheckpointError, read_info, total_trained
from bgai.net.files.checkpoint import HISTORY, LATEST
from bgai.web.refusals import Missing
from bgai.web.storage.store import Json


@dataclass(frozen=True)
class Level:
    name: str
    description: str
    plies: int = 0
    noise: float = 0.0  # the standard deviation of what is added to each play's equity

    def choose_play(self, bot: Bot, situation: Situation, rng: np.random.Generator) -> Play:
        if not self.noise:
            return bot.choose_plays([situation], self.plies)[0]
        ranked = bot.rank_plays(situation, self.plies)
        # Where every play is worth the same, noise would only make the bot dawdle.
        if ranked[-1].loss < 1e-4:
            return ranked[0].play
        return ranked[int(np.argmin([each.loss for each in ranked] + rng.normal(0, self.noise, len(ranked))))].play

    def act(self, bot: Bot, match: Match, rng: np.random.Generator) -> Action:
        if match.phase == "move":
            return Action("play", match.to_act, play=self.choose_play(bot, match.situation, rng))
        return bot.act(match, self.plies, may_resign=True)


LEVELS = {
    "beginner": Level("Beginner", "Leaves shots and misses good points. For your first matches.", noise=0.14),
    "intermediate": Level("Intermediate", "Knows the ideas, and blunders a few times a game.", noise=0.08),
    "advanced": Level("Advanced", "A good club player.", noise=0.06),
    "expert": Level("Expert", "A tournament player: small errors, and few blunders.", noise=0.038),
    "master": Level("Master", "The net's first choice, with no errors added and no lookahead."),
    "full": Level("Full strength", "Looks two rolls ahead, and gives nothing away.", plies=2),
}


class Nets:
    """A request names a checkpoint by its key in `listed`, which is never made into a path."""

    def __init__(
        self, default: Path | None, run_folders: Sequence[Path], met: str | None = None, tables: bool | None = None
    ) -> None:
        self.default = Bot.load(default, met, tables)
        self.default_name = f"{default} (from --net)" if default else "The shipped net"
        # Whoever names a net wants to meet that net, not a level that spoils its plays.
        self.default_level = "full" if default else "intermediate"
        self._run_folders = run_folders
        self._lock = threading.Lock()
        self._load = lru_cache(maxsize=8)(lambda path, _changed: Bot.load(path, met, tables))

    def listed(self) -> list[Json]:
        entries = []
        for key, path in self._checkpoints().items():
            try:
                info = read_info(path)
            except (CheckpointError, OSError):
                continue
            run, name = key.split("/")
            trained = {"games": total_trained(info), "strength": info.get("strength")}
            entries.append({"id": key, "run": run, "name": name, "dated": path.name != LATEST, **trained})
        return entries

    def bot(self, key: str | None) -> Bot:
        """A run's latest checkpoint is read again whenever training has replaced it."""
        if key is None:
            return self.default
        try:
            path = self._checkpoints()[key]
            with self._lock:
                return self._load(path, path.stat().st_mtime_ns)
        except (KeyError, FileNotFoundError):
            raise Missing(
                f"{key!r} is not among the checkpoints of the runs that this server was given: "
                "restart it with `bgai serve --runs DIR`, where DIR is that run or its parent folder"
            ) from None

    def _checkpoints(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for folder in self._run_folders:
            for latest in [*folder.glob(LATEST), *sorted(folder.glob(f"*/{LATEST}"))]:
                run = name = latest.parent.resolve().name
                copies = 1
                while f"{run}/{latest.stem}" in found:
                    copies += 1
                    run = f"{name} ({copies})"
                dated = sorted(latest.parent.glob(f"{HISTORY}/*.safetensors"), reverse=True)
                found |= {f"{run}/{path.stem}": path for path in (latest, *dated)}
        return found
