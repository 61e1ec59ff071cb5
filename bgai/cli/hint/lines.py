"""Standard input as numbered lines that each hold a position, read as they arrive."""

import codecs
import json
import re
import select
import sys
import time
from collections.abc import Iterator
from typing import Any

from bgai.game.ids.lines import IdLines, NumberedLine
from bgai.game.ids.pastes import MAX_PASTE_LENGTH

_READ_SIZE = 1 << 16
_LONGEST_LINE = MAX_PASTE_LENGTH + 1  # so that a line cut to this is still refused
_PATIENCE = 0.5  # seconds, for the second of gnubg's two ID lines


def batches(source: Any, size: int) -> Iterator[list[NumberedLine]]:
    """At most `size` at a time, from a binary stream."""
    reader = IdLines()
    for lines in _lines_at_hand(source):
        wanted = reader.feed(lines)
        yield from (wanted[start : start + size] for start in range(0, len(wanted), size))
        if reader.waiting and not _has_more(source) and (alone := reader.flush()):
            yield alone
    if last := reader.flush():
        yield last


def _has_more(source: Any) -> bool:
    try:
        if sys.platform == "win32":  # where `select` watches only sockets
            import _winapi
            import msvcrt

            handle, deadline = msvcrt.get_osfhandle(source.fileno()), time.monotonic() + _PATIENCE
            while not (msvcrt.kbhit() if source.isatty() else _winapi.PeekNamedPipe(handle)[0]):
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.005)
            return True
        return bool(select.select([source], [], [], _PATIENCE)[0])
    except (OSError, TypeError, ValueError):  # a file, or a pipe that has ended: reading on will not wait
        return True


def _lines_at_hand(source: Any) -> Iterator[list[str]]:
    """The lines that each read completes. `read1` returns what has arrived, without waiting for a full buffer."""
    chunk = source.read1(_READ_SIZE)
    decoder = codecs.getincrementaldecoder(json.detect_encoding(chunk))(errors="replace")  # UTF-8 or UTF-16
    unfinished, after_return = "", False
    while chunk:
        text = decoder.decode(chunk)
        *lines, unfinished = re.split(r"\r\n?|\n", unfinished + (text.removeprefix("\n") if after_return else text))
        unfinished, after_return = unfinished[:_LONGEST_LINE], text.endswith("\r")
        yield [line[:_LONGEST_LINE] for line in lines]
        chunk = source.read1(_READ_SIZE)
    yield [unfinished + decoder.decode(b"", final=True)]
