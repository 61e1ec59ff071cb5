"""The options of `bgai eval`, checked before any work starts."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import typer

from bgai.cli.common import (
    JsonOption,
    LevelOption,
    MeasuringTablesOption,
    MetOption,
    PliesOption,
    chosen_effort,
    expanded,
)
from bgai.cli.destinations import ForceOption
from bgai.cli.train.options import ModelsOption
from bgai.engine.effort import MAX_JUDGE_PLIES, MAX_PLIES
from bgai.errors import InputError

BASELINES = ("random", "greedy")
NAMED_OPPONENTS = (*BASELINES, "gnubg", "sage", "shipped")
RANKING_GAMES = 400
MAX_SAVED = 1000  # kept games wait in memory


@dataclass
class Plan:
    """Measure how strong a net is.

    It plays games against an opponent, or is tested on positions whose best plays are known.
    By default it has no lookahead and no bearoff tables.
    """

    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="CHECKPOINT",
            callback=expanded,
            help="A checkpoint or run folder. --rank takes several. Default: the shipped net.",
        ),
    ] = None
    vs: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OPPONENT",
            help="random, greedy, gnubg, sage, shipped, or a checkpoint. May be repeated. Default: random and greedy.",
        ),
    ] = None
    games: Annotated[
        int | None,
        typer.Option(
            "--games",
            "--matches",
            min=1,
            max=10_000_000,
            metavar="N",
            help="How many to play, rounded up to an even number. Default: 1,000 games, or 100 matches with --length. "
            "With --until-clear, the most to play: by default 100,000 games or 10,000 matches.",
        ),
    ] = None
    plies: PliesOption = None
    level: LevelOption = None
    vs_plies: Annotated[
        int | None,
        typer.Option(min=0, max=MAX_PLIES, metavar="P", help="An opposing net's lookahead. Default: your net's."),
    ] = None
    gnubg_plies: Annotated[
        int | None, typer.Option(min=0, max=4, metavar="P", help="gnubg's lookahead. Default: 0.")
    ] = None
    sage_plies: Annotated[
        int | None,
        typer.Option(min=0, max=3, metavar="P", help="Open Sage's lookahead. Default: 0, which it calls 1-ply."),
    ] = None
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="The same seed gives the same dice.")] = 0
    cube_flag: Annotated[
        bool | None,
        typer.Option(
            "--cube/--no-cube",
            help="Play with the doubling cube. In money games it stops at 16. Default: only in matches.",
        ),
    ] = None
    length: Annotated[
        int, typer.Option(min=0, max=25, metavar="N", help="Play matches to this many points. 0 means money games.")
    ] = 0
    models: ModelsOption = None
    tables: MeasuringTablesOption = False
    met: MetOption = None
    reroll_opening: Annotated[
        bool, typer.Option("--reroll-opening", help="The first player rolls again, and so may open with doubles.")
    ] = False
    luck: Annotated[
        bool | None,
        typer.Option(
            "--luck/--no-luck",
            help="Also give the result with the luck of the dice taken out. "
            "Default: on, except against random and greedy.",
        ),
    ] = None
    judge: Annotated[
        Path | None, typer.Option(metavar="CHECKPOINT", help="The net that measures luck. Default: the shipped net.")
    ] = None
    judge_plies: Annotated[
        int,
        typer.Option(
            min=0,
            max=MAX_JUDGE_PLIES,
            metavar="P",
            help="The judge's lookahead. Higher values give a narrower interval, but take longer.",
        ),
    ] = 0
    until_clear: Annotated[
        bool, typer.Option("--until-clear", help="Stop as soon as one side is clearly the stronger.")
    ] = False
    decisions: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Measure PR (performance rating) on a file of scored decisions. The word `shipped` uses decisions "
            "scored by the shipped net. No games are played unless you also give --vs.",
        ),
    ] = None
    every: Annotated[
        bool, typer.Option("--all", help="Measure every checkpoint of a run folder, and write TensorBoard curves.")
    ] = False
    rank: Annotated[
        bool, typer.Option("--rank", help="Rank a run's checkpoints, or several nets, by playing on the same dice.")
    ] = False
    starts: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Start money games from these positions, one ID a line. Only the checkers count."
        ),
    ] = None
    save: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.mat", help="Save up to 1,000 games in a new file. Each match gets its own numbered file."
        ),
    ] = None
    force: ForceOption = False
    workers: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=256,
            metavar="N",
            help="How many processes to use. It never changes the result. Default: one a core.",
        ),
    ] = None
    as_json: JsonOption = False

    def __post_init__(self) -> None:
        by_default = ["shipped"] if self.rank else [] if self.decisions else BASELINES
        self.opponents = list(dict.fromkeys(self.vs or by_default))
        self.checkpoints = self.paths or []
        self.effort = chosen_effort(self.plies, self.level, default=0)
        self.cube = self.length > 0 if self.cube_flag is None else self.cube_flag
        self._check()

    def _check(self) -> None:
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
        usual = 100 if self.length else RANKING_GAMES if self.rank else 1000
        wanted = self.games or (100 * usual if self.until_clear else usual)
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

    @property
    def inputs(self) -> list[Path | str | None]:
        from bgai.net.user_code import source_file

        rivals = [name for name in self.opponents if name not in NAMED_OPPONENTS]
        modules = map(source_file, self.models or [])
        return [*self.checkpoints, *rivals, *modules, self.judge, self.decisions, self.starts, self.met]

    @property
    def saved_paths(self) -> list[Path]:
        if not self.save:
            return []
        if not self.length:
            return [self.save]
        digits = len(str(self.count))
        return [self.save.with_stem(f"{self.save.stem}-{number:0{digits}}") for number in range(1, self.count + 1)]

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
