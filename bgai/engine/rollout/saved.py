"""A rollout as a JSON file, from which it can be shown again or extended.

- `situation`, `settings`, `plays`: what was asked. A play is the Position ID after it.
- `table`, `table_entries`: the match equity table's name, and rows of the trailer's need, the leader's need, whether
  the Crawford game is past, and the trailer's chance.
- `fingerprint`: the net's view of the opening position, and the payoffs. Games are added only if these are the same.
- `tables`, `race_model`: whether the bot had them.
- `played`, `running`: the next game's number, and the lines that have not been dropped.
- `equity`, `plain`, `lead`: count, mean and sum of squared deviations, of each line or (`lead`) each ordered pair.
- `sums`: each line's totals of the equity and the five probabilities.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import numpy as np

from bgai.engine.cube.equity_table import EquityTable
from bgai.engine.cube.table_files import TABLE_NAMES, checked_table, load_equity_table
from bgai.engine.rollout.result import MAX_CANDIDATES, Rollout, Settings
from bgai.errors import BgaiError, InputError
from bgai.estimates import Tally
from bgai.files import write_atomically
from bgai.game import Position, Situation
from bgai.game.playable import check_playable
from bgai.net.files.checkpoint import PathLike

FORMAT = "bgai-rollout"
VERSION = 2
LARGEST_FILE = 1 << 20


def save_rollout(path: PathLike, rollout: Rollout) -> None:
    """Write the file whole or not at all."""
    write_atomically(Path(path), rollout_bytes(rollout))


def rollout_bytes(rollout: Rollout) -> bytes:
    ledger = rollout.ledger
    saved = {
        "format": FORMAT,
        "version": VERSION,
        "situation": vars(rollout.situation) | {"position": rollout.situation.position.id},
        "settings": asdict(rollout.settings) | {"workers": None},
        "plays": [play.after.id for play in ledger.plays],
        "table": rollout.table,
        "table_entries": _table_entries(rollout),
        "fingerprint": rollout.fingerprint,
        "tables": rollout.tables,
        "race_model": rollout.race_model,
        "played": ledger.played,
        "running": ledger.running,
        "equity": [astuple(tally) for tally in ledger.equity],
        "plain": [astuple(tally) for tally in ledger.plain],
        "lead": [astuple(tally) for tally in ledger.lead.values()],
        "sums": ledger.sums.tolist(),
    }
    return json.dumps(saved).encode() + b"\n"


def _table_entries(rollout: Rollout) -> list[list[float]] | None:
    """Those that the match can reach."""
    if rollout.equity_table is None:
        return None
    given = rollout.equity_table.given
    return [[*score, chance] for score, chance in given.items() if score[0] <= rollout.situation.length]


def load_rollout(path: PathLike) -> Rollout:
    with Path(path).open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    try:
        saved = json.loads(content) if len(content) <= LARGEST_FILE else None
    except (ValueError, RecursionError):
        saved = None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT or not isinstance(saved.get("version"), int):
        raise InputError(f"{path} is not a saved bgai rollout, or not all of one")
    if saved["version"] > VERSION:
        raise InputError(f"{path} is in format {saved['version']}, and this bgai reads up to {VERSION}: upgrade bgai")
    try:
        return _rollout(saved)
    except BgaiError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise InputError(f"{path} is damaged: a field is missing or of the wrong kind") from None


def _rollout(saved: dict[str, Any]) -> Rollout:
    now = Situation(**saved["situation"] | {"position": Position.from_id(saved["situation"]["position"])})
    check_playable(now.position.board[None])
    if len(saved["plays"]) > MAX_CANDIDATES:
        raise InputError(f"it has {len(saved['plays'])} plays")
    plays = [now.position.play_to(Position.from_id(after), now.dice) for after in saved["plays"]] if now.dice else []
    settings = Settings(**saved["settings"])
    ledger = settings.new_ledger(now, plays)
    ledger.played = int(saved["played"])
    ledger.running = [each for each in ledger.running if each in saved["running"]]
    ledger.equity, ledger.plain = _tallies(saved["equity"]), _tallies(saved["plain"])
    ledger.lead = dict(zip(ledger.lead, _tallies(saved["lead"]), strict=True))
    ledger.sums = _finite(saved["sums"]).reshape(ledger.sums.shape)
    fits = len(ledger.equity) == len(ledger.plain) == len(ledger.starts) and bool(plays) == bool(now.dice)
    if not (fits and ledger.running) or ledger.played < max(tally.count for tally in ledger.equity):
        raise InputError("its totals do not fit its position")
    fingerprint = _finite(saved["fingerprint"]).ravel().tolist()
    tables, race_model = (saved.get(key, True) for key in ("tables", "race_model"))  # in version 1, every net had both
    if not isinstance(tables, bool) or not isinstance(race_model, bool):
        raise InputError("it does not say whether it has the tables and the race model")
    return Rollout(now, settings, str(saved["table"]), fingerprint, ledger, _table(saved), tables, race_model)


def _table(saved: dict[str, Any]) -> EquityTable | None:
    """Version 1 has only the name."""
    name, rows = str(saved["table"]), saved.get("table_entries")
    if rows is None:
        return load_equity_table(name) if name in TABLE_NAMES else None
    entries = {(int(need), int(leader), bool(after)): chance for need, leader, after, chance in _finite(rows).tolist()}
    return checked_table(name, entries)


def _tallies(rows: Iterable[Any]) -> list[Tally]:
    tallies = [Tally(int(count), mean, squares) for count, mean, squares in _finite(rows).tolist()]
    if any(tally.count < 1 or tally.variance < 0 for tally in tallies):
        raise InputError("it has a total that no games could give")
    return tallies


def _finite(numbers: Any) -> np.ndarray:
    return np.asarray_chkfinite(numbers, float)
