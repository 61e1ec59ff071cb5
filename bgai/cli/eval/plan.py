"""What `bgai eval` was asked to do, checked before any work starts."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bgai.engine.effort import Effort
from bgai.errors import InputError

BASELINES = ("random", "greedy")
NAMED_OPPONENTS = (*BASELINES, "gnubg", "sage", "shipped")
RANKING_GAMES = 400
MAX_SAVED = 1000  # kept games wait in memory


@dataclass(frozen=True)
class Plan:
    checkpoints: list[Path]
    opponents: list[str]
    games: int | None
    effort: Effort
    vs_plies: int | None
    gnubg_plies: int | None
    sage_plies: int | None
    seed: int
    cube: bool
    length: int
    model: str | None
    met: str | None
    reroll_opening: bool
    luck: bool | None
    judge: Path | None
    judge_plies: int
    until_clear: bool
    decisions: Path | None
    every: bool
    rank: bool
    starts: Path | None
    save: Path | None
    workers: int | None

    def __post_init__(self) -> None:
        for opponent in self.opponents:
            if opponent not in NAMED_OPPONENTS and not os.path.exists(opponent):
                raise InputError(f"--vs {opponent}: that is neither {', '.join(NAMED_OPPONENTS)} nor a checkpoint")
        of_games = self.games or self.cube or self.length or self.reroll_opening or self.luck or self._judge_option
        if not self.opponents and (of_games or self.until_clear or self.save or self.starts):
            raise InputError("--decisions alone plays no games: add --vs, or leave out the options for games")
        for engine, plies in (("gnubg", self.gnubg_plies), ("sage", self.sage_plies)):
            if plies is not None and engine not in self.opponents:
                raise InputError(f"--{engine}-plies needs --vs {engine}")
        if self.vs_plies is not None and set(self.opponents) <= {*BASELINES, "gnubg", "sage"}:
            raise InputError("--vs-plies needs --vs with a checkpoint; others have --gnubg-plies and --sage-plies")
        if self._judge_option and self.luck is False:
            raise InputError(f"{self._judge_option} prices luck, so it cannot go with --no-luck")
        if self.every and not (self.checkpoint and self.checkpoint.is_dir()):
            raise InputError("--all needs a run folder, as in: bgai eval runs/NAME --all")
        if self.met and not self.length:
            raise InputError("--met is for matches, so it needs --length")
        if self.starts and self.length:
            raise InputError("--starts is for money games, so it cannot go with --length")
        if self.rank:
            self._check_ranking()
        elif len(self.checkpoints) > 1:
            raise InputError("several nets need --rank; to play one against another, use --vs")
        if self.save:
            self._check_saving(self.save)

    @property
    def checkpoint(self) -> Path | None:
        return self.checkpoints[0] if self.checkpoints else None

    @property
    def count(self) -> int:
        """Games or matches to play, at most."""
        wanted = self.games or (100 if self.length else RANKING_GAMES if self.rank else 1000) * (
            100 if self.until_clear else 1
        )
        return wanted + wanted % 2

    @cached_property
    def start_boards(self) -> list[Any]:
        from bgai.game import read_positions

        return [situation.position.board for situation in read_positions(self.starts)] if self.starts else []

    @property
    def unit(self) -> str:
        return "matches" if self.length else "games"

    def adjusts(self, opponent: str) -> bool:
        if self.rank:
            return True
        # Luck is priced for good play on both sides, so against a baseline it costs much and explains little.
        return (bool(self._judge_option) or opponent not in BASELINES) if self.luck is None else self.luck

    def saved_paths(self, save: Path) -> list[Path]:
        if not self.length:
            return [save]
        return [save.with_stem(f"{save.stem}-{number:0{len(str(self.count))}}") for number in range(1, self.count + 1)]

    @property
    def _judge_option(self) -> str | None:
        return "--judge" if self.judge else "--judge-plies" if self.judge_plies else None

    def _check_ranking(self) -> None:
        if not self.checkpoints:
            raise InputError("--rank needs a run folder or some checkpoints, as in: bgai eval runs/NAME --rank")
        unfit = {
            "--all": self.every,
            "--decisions": self.decisions,
            "--length": self.length,
            "--no-luck": self.luck is False,
            "--save": self.save,
            "--until-clear": self.until_clear,
            "a second --vs": len(self.opponents) > 1,
        }
        if given := next((option for option, value in unfit.items() if value), None):
            raise InputError(f"--rank plays luck-adjusted money games against one opponent: leave out {given}")

    def _check_saving(self, save: Path) -> None:
        if len(self.opponents) > 1 or self.every:
            raise InputError("--save keeps one duel: name one opponent with --vs, and leave out --all")
        if self.count > MAX_SAVED:
            raise InputError(f"--save keeps at most {MAX_SAVED:,} {self.unit}: lower --games")
        if save.is_dir():
            raise InputError(f"--save {save} is a folder: name a file, such as {save / 'games.mat'}")
        if not save.parent.is_dir() or not os.access(save.parent, os.W_OK):
            raise InputError(f"--save {save}: {save.parent} is not a folder that can be written to")
        if taken := next((path for path in self.saved_paths(save) if path.exists()), None):
            raise InputError(f"{taken} already exists: give --save another name")
