"""Match equity tables in GNU Backgammon's XML format: those that come with bgai, and a user's own."""

import math
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from bgai.engine.cube.equity_table import LONGEST_MATCH, AwayScore, EquityTable
from bgai.errors import InputError
from bgai.files import decode_text

TABLE_NAMES = ("bgai", "kazaross-xg2")  # the first is the default
LARGEST_FILE = 1 << 20

TableChoice = EquityTable | str | os.PathLike[str] | None

_FOLDER = Path(__file__).parent / "tables"
_ROUNDING = 0.0051  # of a table that was printed in whole percent
_LOPSIDED = 0.1  # below this chance, a point may be worth less than the rounding
_MOST_WITH_TWO_WINS = 0.45  # the chance of two wins or a gammon, even if four wins in five were gammons
_LEAST_KEPT = 0.4  # of his chance with a point more, since the trailer wins about half the games


def load_equity_table(choice: TableChoice = None) -> EquityTable:
    """One of `TABLE_NAMES`, the path of a file, or a table that is loaded already. By default bgai's own."""
    if isinstance(choice, EquityTable):
        return choice
    if choice is None:
        return _shipped(TABLE_NAMES[0])
    if not isinstance(choice, str | os.PathLike):
        raise InputError(f"a match equity table is a name or a path, not a {type(choice).__name__}")
    if isinstance(choice, str) and choice.lower() in TABLE_NAMES:
        return _shipped(choice.lower())
    if not os.path.isfile(choice):
        names = " or ".join(TABLE_NAMES)
        raise InputError(f"no match equity table {str(choice)!r}: give {names}, or a file in GNU Backgammon's format")
    return _read(Path(choice), Path(choice).name)


@cache
def _shipped(name: str) -> EquityTable:
    return _read(_FOLDER / f"{name}.xml", name)


def _read(path: Path, name: str) -> EquityTable:
    try:
        with path.open("rb") as file:
            return checked_table(name, _entries(_parsed(file.read(LARGEST_FILE + 1))))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parsed(content: bytes) -> ElementTree.Element:
    if len(content) > LARGEST_FILE:
        raise InputError(f"a match equity table is at most {LARGEST_FILE >> 20} MB")
    text = decode_text(content).strip()
    if "<!ENTITY" in text:  # a few lines of them can expand to gigabytes
        raise InputError("a match equity table may not define XML entities")
    try:
        return ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"not a match equity table in GNU Backgammon's XML format ({error})") from None


def _entries(root: ElementTree.Element) -> dict[AwayScore, float]:
    """The trailer's chances. Row i, column j of the main table is the chance at i-away against j-away."""
    main, post_crawford = _rows(root, "pre-crawford-table"), _rows(root, "post-crawford-table")
    for number, row in enumerate(main, 1):
        if len(row) != len(main):
            raise InputError(f"<pre-crawford-table> has {len(main)} rows, but {len(row)} entries in row {number}")
    entries = {}
    for need in range(1, min(len(main), LONGEST_MATCH) + 1):
        for leader in range(1, need + 1):
            chance, mirror = main[need - 1][leader - 1], main[leader - 1][need - 1]
            if abs(chance + mirror - 1) > _ROUNDING:
                raise InputError(
                    f"at {need}-away {leader}-away the players' chances are {chance:g} and {mirror:g}, which do not "
                    "add up to 1: bgai takes only tables for equal players"
                )
            entries[need, leader, False] = chance
    if any(row != post_crawford[0] for row in post_crawford):
        raise InputError("the post-Crawford rows differ: bgai takes only tables for equal players")
    entries |= {(need, 1, True): chance for need, chance in enumerate(post_crawford[0][:LONGEST_MATCH], 1)}
    return entries


def checked_table(name: str, entries: Mapping[AwayScore, float]) -> EquityTable:
    """A table of the trailer's chances, unless no game between equal players could give them."""
    for (need, leader, after), chance in entries.items():
        if flaw := _flaw(entries, (need, leader, after)):
            score = f"{need}-away {leader}-away{' after the Crawford game' * after}"
            raise InputError(f"the trailer's chance at {score} is {chance:g}, which is {flaw}")
    return EquityTable.from_entries(name, entries)


def _flaw(entries: Mapping[AwayScore, float], score: AwayScore) -> str | None:
    need, leader, after = score
    chance = entries[score]
    if need == leader:
        return "not even" if abs(chance - 0.5) > _ROUNDING else None
    if chance > entries[need - 1, leader, after] + _ROUNDING:
        return "more than with a point more"
    if chance < _LEAST_KEPT * entries[need - 1, leader, after] - _ROUNDING:
        return "far less than half of that with a point more"
    if leader > 1:
        gain = min(entries[need - 1, leader, False] - chance, chance - entries[need, leader - 1, False])
    elif need > 1 + after and chance > _MOST_WITH_TWO_WINS:
        return "too much for a player who needs a gammon or two wins"
    else:  # here the trailer doubles at once, so only every second point need count
        gain = entries.get((need - 2, leader, after), 1) - chance
    if gain < (_ROUNDING if chance > _LOPSIDED else -_ROUNDING):
        return "no better for a game won, or no worse for a game lost"
    return None


def _rows(root: ElementTree.Element, tag: str) -> list[list[float]]:
    if root.find(f"{tag}/parameters") is not None:
        raise InputError(f"<{tag}> holds a formula's parameters: bgai takes only tables that list their entries")
    rows = [
        [_chance(entry.text or "", f"row {number} of <{tag}>") for entry in row.iterfind("me")]
        for number, row in enumerate(root.iterfind(f"{tag}/row"), 1)
    ]
    if not rows or not rows[0]:
        raise InputError(f"not a match equity table in GNU Backgammon's XML format: it has no <{tag}> with entries")
    return rows


def _chance(text: str, place: str) -> float:
    try:
        chance = float(text.replace(",", "."))
    except ValueError:
        chance = math.nan
    if not 0 <= chance <= 1:
        raise InputError(f"{place} has {text.strip()[:20]!r}, which is not a chance from 0 to 1")
    return chance
