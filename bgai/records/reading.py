"""From the bytes of a file to a match. The content decides the format."""

import re
import unicodedata
from pathlib import Path

from bgai.files import decode_text
from bgai.records.mat_reader import read_mat
from bgai.records.replay import Record, replay
from bgai.records.sgf_reader import SGF_START, read_sgf
from bgai.records.transcript import RecordError

MAX_FILE_BYTES = 10_000_000
_MOST_LINES = 500_000  # 10 MB of real games has under half as many

_TOO_LARGE = f"the file is over {MAX_FILE_BYTES // 1_000_000} MB, too large for a match"
_BINARY_FORMATS = {
    b"RGMH": "this is eXtreme Gammon's binary .xg format: open it in XG and export the match as a Jellyfish .mat "
    "(File > Export), or download the match from your site as .mat or .txt",
    b"PK\x03\x04": "this is a zip archive: unpack it, and analyse the .mat, .txt or .sgf files inside",
    b"\x1f\x8b": "this is a gzip archive: unpack it first",
}
_INVISIBLE = re.compile("[\x00\x1a\ufeff\u200b\u2060]|\x1b\\[[0-9;]*+m")  # and a terminal's colour codes
_LINE_END = re.compile("[\x0b\x0c\x85\u2028\u2029]")


def read_match(content: bytes) -> Record:
    """Read a Jellyfish .mat or a gnubg .sgf. A damaged match is returned with its `error`, up to the damage.

    Raises `RecordError` if the content is no match at all.
    """
    if len(content) > MAX_FILE_BYTES:
        raise RecordError(1, _TOO_LARGE)
    for signature, advice in _BINARY_FORMATS.items():
        if content.startswith(signature):
            raise RecordError(1, advice)
    text = unicodedata.normalize("NFC", _LINE_END.sub("\n", _INVISIBLE.sub("", decode_text(content))))
    if not text or text.isspace():
        raise RecordError(1, "the file is empty")
    is_sgf = SGF_START.search(text) and re.search(r"\b(?:GM|FF)\s*\[\s*\d", text, re.I)
    if text.count(";" if is_sgf else "\n") > _MOST_LINES:
        raise RecordError(1, f"the file has over {_MOST_LINES:,} lines, too many for a match")
    return replay(read_sgf(text) if is_sgf else read_mat(text))


def read_match_file(path: Path) -> Record:
    """Reads no more than it takes to see that a file, or a pipe, is too large."""
    try:
        with path.open("rb") as file:
            return read_match(file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise RecordError(1, f"cannot read the file: {error.strerror}") from None
