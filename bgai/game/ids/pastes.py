"""Finds the ID in a text: another program's clipboard, a web address, a sentence."""

import html
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from bgai.game.dice import DASHES
from bgai.game.errors import IdError, NoIdError, quoted
from bgai.game.ids.gnubg import read_match_id, read_position_id
from bgai.game.ids.ogid import read_ogid
from bgai.game.ids.snowie import SNOWIE, read_snowie
from bgai.game.ids.xg import read_xgid
from bgai.game.steps import Fields, Points

MAX_PASTE_LENGTH = 50_000

POSITION_LABEL = r"pos(?:ition)?[-_ ]?id"
MATCH_LABEL = r"match[-_ ]?id"
XG_PLAYERS = r"(?:X:.{0,80}? O:|O:.{0,80}? X:)"  # the line that follows the ID in XG's text
_LETTER = "[A-Za-z0-9+/]"
_AFTER_LABEL = r"""[\s:=*"'`]{0,20}+"""
_FLAGS = re.IGNORECASE | re.ASCII

_GNUBG_ID = re.compile(rf"({_LETTER}{{14}})(?:==)?(?: ?[:;, ] ?({_LETTER}{{12}}))?")
_XGID_BOARD = rf"[{DASHES}a-o]"
_XGID = re.compile(
    rf"(?:(?:xgid ?[:=] ?){{1,3}}+(?P<labelled>[^\s:]{{1,60}})|(?<![-\w])(?P<bare>{_XGID_BOARD}{{8,30}}))"
    rf"(?P<numbers>(?: ?: ?(?:[{DASHES}+]?\d|[DBR]\b)[A-Za-z0-9]*+|:[A-Za-z0-9]++)++)",
    _FLAGS,
)
_OGID = re.compile(r"(?<![A-Za-z0-9])[0-9a-q]{0,30}:[0-9a-q]{0,30}:[WBND?]\d\d?[NOTP](?![A-Za-z0-9])(?::[0-9A-Z]*+)*+")
_XG_HEADING = re.compile(rf"(?<!\S)\S++(?=[ >]{{1,9}}+{XG_PLAYERS})")
# The last letter of each has only a few possible values, which tells them from words.
_POSITION_ID = re.compile(
    rf"(?i:{POSITION_LABEL}|gnu ?(?:bg)?[-_ ]?id){_AFTER_LABEL}(?P<labelled>{_LETTER}{{14}})(?![A-Za-z0-9+])"
    rf"|(?<![A-Za-z0-9])(?=(?P<bare>{_LETTER}{{13}}[AQgw])(?![A-Za-z0-9+]))"
)
_MATCH_ID = re.compile(
    rf"(?i:{MATCH_LABEL}){_AFTER_LABEL}({_LETTER}{{12}})(?![A-Za-z0-9+])"
    rf"|\0[:;]({_LETTER}{{12}})(?![A-Za-z0-9+])|(?<![A-Za-z0-9])({_LETTER}{{11}}[AE])(?![A-Za-z0-9+])"
)
# Almost every Match ID has a run of As.
_CUT_MATCH_ID = re.compile(
    rf"\0[:;]{_LETTER}|\0[^\0]{{0,30}}{_LETTER}AA|\b(?i:{MATCH_LABEL})\s*[:=]\s*(?!\d+\b){_LETTER}"
)


class Found(NamedTuple):
    text: str
    points: Points  # seen by the player on roll
    fields: Fields  # none for a bare Position ID
    note: str | None = None

    def agrees_with(self, other: "Found") -> bool:
        """Whether two IDs are of one position, whichever seat each gives to the player on roll."""
        both_whole = self.fields and other.fields
        return self.points == other.points and (not both_whole or _gist(self.fields) == _gist(other.fields))


def _gist(fields: Fields) -> tuple[Any, ...]:
    score = fields["score"][:: 1 if fields["on_roll"] else -1] if fields["length"] else None
    return fields["dice"], fields["cube"], fields["cube_owner"] == fields["on_roll"], fields["length"], score


def id_note(text: str) -> str | None:
    """How an ID with two possible readings was read, and how to get the other. None for any other ID."""
    return read_id(text).note


def read_id(text: str) -> Found:
    """The one position in a text. Where it is given in several ways, the ID that says most."""
    if not isinstance(text, str) or len(text) > MAX_PASTE_LENGTH:
        raise IdError(f"{quoted(text)} is not an ID: expected text of at most {MAX_PASTE_LENGTH:,} characters")
    plain = _plain(text)
    if alone := _GNUBG_ID.fullmatch(plain):
        return _gnubg_id(alone[1], alone[2])
    headings = " ".join(_XG_HEADING.findall(plain))  # any other ID in XG's text is in a note
    found = list(_ids_in(headings)) or list(_ids_in(plain))
    if not found:
        raise NoIdError(
            f"{quoted(text)} is not a Position ID (14 characters, like 4HPwATDgc/ABMA). "
            "Nor does it hold a GNUbg ID, an XGID, an OGID or a Snowie position"
        )
    fullest = max(found, key=lambda each: bool(each.fields))
    if other := next((each for each in found if not each.agrees_with(fullest)), None):
        raise IdError(f"that text holds two different positions, {fullest.text} and {other.text}: give only one")
    return fullest


def _plain(text: str) -> str:
    """Without the escapes of web addresses, HTML and Markdown, invisible marks, line ends and outer quotes."""
    text = html.unescape(re.sub(r"&#\d{8,}", "", unquote(unquote(text))))
    if not text.isascii():
        text = "".join(each for each in unicodedata.normalize("NFKC", text) if unicodedata.category(each) != "Cf")
    return " ".join(re.sub(r"\\(?=\W)|\0|\x1b\[[0-9;]*+m", "", text).split()).strip(" \"'`“”‘’")


def _ids_in(text: str) -> Iterator[Found]:
    for snowie in SNOWIE.findall(re.sub(" ?; ?", ";", text)):
        yield Found(snowie, *read_snowie(snowie))
    for ogid in _OGID.findall(text):
        yield Found(ogid, *read_ogid(ogid))
    text = _OGID.sub(" ", text)
    for xgid in _XGID.finditer(text):
        if xgid["labelled"] or xgid["numbers"].count(":") > 4:
            whole = _hyphens(xgid["labelled"] or xgid["bare"]) + re.sub(f"[{DASHES}]", "-", xgid["numbers"])
            yield Found(f"XGID={whole}", *read_xgid(whole))
    yield from _gnubg_ids(_XGID.sub(lambda xgid: " " if xgid[0].count(":") > 4 else xgid[0], text))


def _hyphens(board: str) -> str:
    """Word processors and forums make dashes of two or three hyphens. The board's length tells which."""
    for en, em in ((2, 3), (1, 2), (2, 2), (1, 1)):
        restored = re.sub(f"[{DASHES}]", "-", board.replace("–", "-" * en).replace("—", "-" * em))
        if len(restored) == 26:
            break
    return restored


def _gnubg_ids(text: str) -> Iterator[Found]:
    """Position IDs and Match IDs, paired in the order in which they come. Either may come first."""
    positions, rest = [], list(text)
    for each in _POSITION_ID.finditer(text):
        start, end = each.span(each.lastgroup or 0)
        if each["labelled"] or _is_position_id(each["bare"]):
            positions.append(text[start:end])
            rest[start:end] = "\0" * (end - start)
    masked = "".join(rest).replace("\0==", "\0")
    matches = ["".join(groups) for groups in _MATCH_ID.findall(masked)]
    if positions and _CUT_MATCH_ID.search(_MATCH_ID.sub(" ", masked)):
        raise IdError(f"{positions[0]} is not a Position ID alone, and its Match ID does not have 12 characters")
    for index in range(max(len(positions), len(matches)) if positions else 0):
        position = positions[min(index, len(positions) - 1)]
        yield _gnubg_id(position, matches[index] if index < len(matches) else None)


def _is_position_id(word: str) -> bool:
    with suppress(IdError):
        points = read_position_id(word)
        return min(points) < 0 < max(points)
    return False


def _gnubg_id(position: str, match: str | None) -> Found:
    text = f"{position}:{match}" if match else position
    return Found(text, read_position_id(position), read_match_id(match) if match else {})
