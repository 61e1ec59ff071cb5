"""Plays as text: printing them in standard notation, and reading what people type."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from bgai.game.dice import DASHES, Dice, as_dice
from bgai.game.errors import UnreadablePlayError, quoted
from bgai.game.steps import OFF, Step, point_name
from bgai.rules import BAR

MAX_PLAY_LENGTH = 500

WrittenMove = tuple[int, int]

_POINT = r"(?:bar|b|off|o|\d{1,2}(?!\d))"
_SLASH = rf"(?:->|[/\\⁄∕→{DASHES}])"
_REPEAT = r"(?:\( ?(\d) ?\)|\[ ?(\d) ?\]|[x×] ?(\d)(?!\d))"
_CHAIN = re.compile(rf"({_POINT}(?:[ *]*{_SLASH} ?{_POINT})+)[ *]*{_REPEAT}?[ *,;.!?]*")
_BARE_PAIR = re.compile(rf"({_POINT}) ({_POINT})(?:[ *,;]+|$)")
_ROLL_FIRST = re.compile(rf"([1-6]) ?[{DASHES}]? ?([1-6]) ?: ?")
_NO_MOVE = re.compile(r"\(?(?:|no (?:legal )?(?:move|play)|(?:cannot|can['’]?t) move)\)?\.?")


class WrittenPlay(NamedTuple):
    """What a text says, before it is held against a position."""

    readings: list[list[WrittenMove]]  # the likelier numbering first
    stars: int
    dice: Dice | None


def format_steps(steps: Sequence[Step]) -> str:
    """Standard notation: rearmost checker first, one checker's steps joined, repeats counted."""
    blots = {step.target for step in steps if step.hit}
    waiting = sorted(((step.source, step.target) for step in steps), reverse=True)
    chains: Counter[tuple[int, ...]] = Counter()
    while waiting:
        chain = list(waiting.pop(0))
        for source, target in tuple(waiting):
            if source == chain[-1]:
                waiting.remove((source, target))
                chain = [*chain, target] if source in blots else [*chain[:-1], target]
        chains[tuple(chain)] += 1
    words = []
    for (source, *landings), count in chains.items():
        word = point_name(source)
        for point in landings:
            word += f"/{point_name(point)}{'*' if point in blots else ''}"
            blots.discard(point)
        words.append(word if count == 1 else f"{word}({count})")
    return " ".join(words)


def read_play(text: str) -> WrittenPlay:
    if not isinstance(text, str):
        raise UnreadablePlayError(f"a play is text, like '8/5 6/5', not {quoted(text)}")
    if len(text) > MAX_PLAY_LENGTH:
        raise UnreadablePlayError(f"a play is at most {MAX_PLAY_LENGTH} characters long")
    visible = "".join(letter for letter in unicodedata.normalize("NFKC", text) if unicodedata.category(letter) != "Cf")
    rest = " ".join(visible.lower().split()).strip(" ,;")
    dice = None
    if roll := _ROLL_FIRST.match(rest):
        dice, rest = as_dice((int(roll[1]), int(roll[2]))), rest[roll.end() :]
    if _NO_MOVE.fullmatch(rest):
        return WrittenPlay([[]], 0, dice)
    hops = _hops(rest, text)
    readings = [moves for upward in (False, True) if (moves := _numbered(hops, upward))]
    if not readings:
        raise UnreadablePlayError(
            f"cannot read {quoted(text)} as a play: checkers move down from the bar and 24 to 1 and off"
        )
    return WrittenPlay(readings, rest.count("*"), dice)


def _hops(rest: str, text: str) -> list[tuple[str, str]]:
    if not re.search(_SLASH, rest):
        rest = _BARE_PAIR.sub(r"\1/\2 ", rest)
    hops: list[tuple[str, str]] = []
    while rest:
        chain = _CHAIN.match(rest)
        count = int(chain[2] or chain[3] or chain[4] or 1) if chain else 0
        if not chain or not count:
            raise UnreadablePlayError(
                f"cannot read {quoted(text)} as a play: write from/to for each checker, like 24/18 13/11"
            )
        names = re.findall(_POINT, chain[1])
        for name in names:
            if name.isdigit() and int(name) > BAR:
                raise UnreadablePlayError(f"cannot read {quoted(text)} as a play: there is no point {name}")
        hops += list(pairwise(names)) * count
        rest = rest[chain.end() :]
    return hops


def _numbered(hops: list[tuple[str, str]], upward: bool) -> list[WrittenMove] | None:
    """The hops in the mover's numbering, or None if one would then run backward."""

    def number(name: str) -> int:
        if name.isdigit():
            return BAR - int(name) if upward else int(name)
        return BAR if name[0] == "b" else OFF

    moves = [(number(source), number(target)) for source, target in hops]
    return moves if all(source > target for source, target in moves) else None
