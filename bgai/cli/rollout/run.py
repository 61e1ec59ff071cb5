"""Starting or resuming a rollout, and following it to its end."""

import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from bgai.cli.board import render_board
from bgai.cli.common import console, print_json
from bgai.cli.destinations import Destination
from bgai.cli.rollout.report import leader, report, summary
from bgai.engine.bearoff import load_tables
from bgai.engine.bot import Bot
from bgai.engine.rollout import Rollout, Settings, extending, load_rollout, rolling_out
from bgai.engine.rollout.saved import rollout_bytes
from bgai.errors import InputError
from bgai.game.dice import parse_dice
from bgai.records.formats.reading import read_situation
from bgai.text import plain_text

Rollouts = Generator[Rollout, None, None]

_SAVE_EVERY = 10  # seconds


def begun(
    text: str,
    dice: str | None,
    named: list[str],
    settings: Settings,
    net: Path | None,
    met: str | None,
    tables: bool | None,
) -> Rollouts:
    now, note = read_situation(text)
    if note:
        console(stderr=True).print(plain_text(note), soft_wrap=True)
    if dice is not None:
        now = now.replace(dice=parse_dice(dice), beavered=False)
    if named and not now.dice:
        raise InputError("--play needs the roll: give --dice, or an ID with dice")
    plays = [now.position.parse_play(play, now.dice) for play in named if now.dice]
    return rolling_out(Bot.load(net, met, tables), now, settings, plays)


def resumed(
    path: Path,
    games: int | None,
    stop_early: bool | None,
    workers: int | None,
    net: Path | None,
    met: str | None,
    tables: bool | None,
) -> Rollouts:
    saved = load_rollout(path)
    if tables not in (None, saved.tables):
        raise InputError(f"{path} began {'with' if saved.tables else 'without'} the tables, and must go on that way")
    return extending(Bot.load(net, met or saved.equity_table), saved, games, stop_early, workers)


def follow(results: Rollouts, save: Destination | None, in_place: bool, as_json: bool) -> None:
    """`in_place` says that `save` is the file that is being resumed."""
    result, interrupted = _last(results, save, in_place)
    if as_json:
        print_json(report(result) | {"interrupted": interrupted})
    else:
        console().print(render_board(result.situation), soft_wrap=True)
        print("\n".join(["", *summary(result), *["Interrupted."] * interrupted]))
    if interrupted:
        raise KeyboardInterrupt


def _last(results: Rollouts, save: Destination | None, in_place: bool) -> tuple[Rollout, bool]:
    """The last result, and whether Ctrl-C cut it short: the games played so far are worth showing, and keeping."""
    load_tables()  # its bar first, and not on top of ours
    latest, kept, interrupted, due = None, None, False, 0.0
    bar = tqdm(desc="Rolling out", unit=" games", leave=False, disable=None, smoothing=0)
    try:
        with bar, closing(results):
            for latest in results:
                bar.total = latest.settings.games
                bar.set_postfix_str(leader(latest), refresh=False)
                bar.update(latest.ledger.played - bar.n)
                if in_place and kept is None:
                    kept = latest  # as it was resumed: the file is left alone until there are more games
                elif save and time.monotonic() >= due:
                    save.write(rollout_bytes(latest))
                    kept = latest
                    due = time.monotonic() + _SAVE_EVERY
    except KeyboardInterrupt:
        if latest is None:
            raise
        interrupted = True
    assert latest is not None
    if save and latest is not kept:
        save.write(rollout_bytes(latest))
    return latest, interrupted
