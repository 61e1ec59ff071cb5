"""From the bytes of a file to a match. The content decides the format."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from bgai.errors import InputError, PositionError
from bgai.files import decode_text
from bgai.game import Situation, id_note
from bgai.records.formats.mat.reader import read_mat
from bgai.records.formats.replay import Record, replay
from bgai.records.formats.sgf import SGF_START, read_sgf
from bgai.records.formats.transcript import NoMatchError, RecordError
from bgai.records.formats.xg.archive import SIGNATURE
from bgai.records.formats.xg.reader import read_xg

MAX_FILE_BYTES = 10_000_000
UNREAD_SUFFIXES = (".bgf", ".gam", ".pos")  # of backgammon files that are only refused by name
_MOST_LINES = 500_000  # 10 MB of real games has under half as many

_TOO_LARGE = f"the file is over {MAX_FILE_BYTES // 1_000_000} MB, too large for a match"
_OTHER_FORMATS = {
    b"{\\rtf": "this is an RTF document: open it in its editor and save it as plain text",
    b"%PDF": "this is a PDF document: download the match itself, as .mat, .txt or .xg",
    b"\xd0\xcf\x11\xe0": "this is a Word document: open it and save it as plain text",
    b"PK\x03\x04": "this is a zip archive (unpack it) or a Word document (save it as plain text)",
    b"\x1f\x8b": "this is a gzip archive: unpack it first",
    b'{"format":"BGF"': "this is a BGBlitz .bgf file: open it in BGBlitz and export the match as a Jellyfish .mat",
    **dict.fromkeys(
        (b"|\0\0\0", b"}\0\0\0", b"~\0\0\0"),  # its three versions
        "this is a JellyFish .pos position: import it in GNU Backgammon, and copy its ID or save it as .sgf",
    ),
}
_JELLYFISH_GAME = re.compile(r"\A\s*+[^\n:]{1,100}\n\s*+1\) ")  # the names without a score, and then the rows
_INVISIBLE = re.compile("[\x00\x1a\ufeff\u200b\u2060]|\x1b\\[[0-9;]*+m")  # and a terminal's colour codes
_LINE_END = re.compile("[\x0b\x0c\x85\u2028\u2029]")
_QUOTE_MARKS = re.compile(r"^(?:[ \t\xa0]{0,4}[>|])++[ \xa0]?", re.M)  # as a reply to an e-mail has them
_QUOTED_ROW = re.compile(rf"{_QUOTE_MARKS.pattern}[ \t\xa0]*+(?:\d{{1,5}}[).]|\(?;[A-Z])", re.M)


def read_match(content: bytes) -> Record:
    """Read a .mat, .sgf, .xg or .xgp. A damaged match is returned with its `error`, up to the damage.

    Raises `RecordError` if the content is no match at all.
    """
    if len(content) > MAX_FILE_BYTES:
        raise RecordError(1, _TOO_LARGE)
    for signature, advice in _OTHER_FORMATS.items():
        if content[:64].lstrip(b"\xef\xbb\xbf \r\n").startswith(signature):
            raise RecordError(1, advice)
    if content.startswith(SIGNATURE):
        return replay(read_xg(content))
    text = unicodedata.normalize("NFC", _LINE_END.sub("\n", _INVISIBLE.sub("", decode_text(content))))
    if not text or text.isspace():
        raise RecordError(1, "the file is empty")
    if _QUOTED_ROW.search(text):
        text = _QUOTE_MARKS.sub("", text)
    is_sgf = SGF_START.search(text) and re.search(r"\b(?:GM|FF)\s*\[\s*\d", text, re.I)
    if text.count(";" if is_sgf else "\n") > _MOST_LINES:
        raise RecordError(1, f"the file has over {_MOST_LINES:,} lines, too many for a match")
    if transcript := read_sgf(text) if is_sgf else read_mat(text):
        return replay(transcript)
    if _JELLYFISH_GAME.match(text) and re.search(r"[1-6][1-6]: ", text[:300]):
        raise RecordError(1, "this is a JellyFish .gam game, which has no score: export the whole match as .mat")
    with suppress(PositionError):
        xgid = Situation.from_id(text).xgid
        raise NoMatchError(1, f"this is one position, not a match file: ask for a hint on {xgid}")
    raise NoMatchError(1, "this is not a match file: it has no games in .mat, .sgf or .xg form")


def read_match_file(path: Path) -> Record:
    """Reads no more than it takes to see that a file, or a pipe, is too large."""
    try:
        with path.open("rb") as file:
            return read_match(file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise RecordError(1, f"cannot read the file: {error.strerror}") from None


def read_situation(text: str, with_verdict: bool = True) -> tuple[Situation, str | None]:
    """What a command takes for an ID: a text that holds one, or the name of an .xgp or .sgf file. And a note to show.

    `with_verdict` adds eXtreme Gammon's answer to the note.
    """
    if not text.strip().lower().endswith((".xgp", ".xg", ".sgf", *UNREAD_SUFFIXES)):
        return Situation.from_id(text), id_note(text)
    try:
        record = read_match_file(Path(text.strip()).expanduser())
    except RecordError as error:
        raise InputError(f"{text}: {error.message}") from None
    if record.position is None:
        raise InputError(f"{text}: {record.error.message if record.error else 'this is a match, not one position'}")
    notes = [f"{text}: {note.message}" for note in record.warnings]
    if with_verdict and (verdict := record.position_verdict):
        notes.append(f"By the file's analysis, XG ({verdict['level']}) says: {verdict['best']}")
    return record.position, ". ".join(notes) or None
