"""The .mat file of a terminal match."""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bgai.cli.destinations import MATCH, Destination, Destinations
from bgai.cli.play.session import Session
from bgai.errors import InputError
from bgai.files import decode_text, write_atomically
from bgai.game.errors import quoted
from bgai.records import write_mat
from bgai.records.formats.reading import MAX_FILE_BYTES


class Recorder:
    def __init__(self, session: Session, inputs: Sequence[Path | str | None]) -> None:
        self._session = session
        self._inputs = inputs
        self._destination: Destination | None = None
        self.diverted = False  # the file that was asked for could not be had

    def choose(self, option: str, path: Path, force: bool = False) -> None:
        """Only the match's own file is replaced without `force`, and only while it holds this match."""
        if "\0" in str(path):
            raise InputError(f"{quoted(str(path))} cannot be a file name")
        is_own = os.path.realpath(path) == self._session.record
        if is_own and self._destination:
            return
        purpose = replace(MATCH, replaceable=is_own and self._is_recorded_in(path))
        self._destination = Destinations(self._inputs, force).claim(option, path, purpose)
        self._session.record = os.path.realpath(self._destination.path)

    def forget(self) -> None:
        self._destination = None
        self._session.record = None

    def write(self) -> Path:
        """Where the player asked, or else in the data folder."""
        content = write_mat(self._session.match, {"EventDate": time.strftime("%Y.%m.%d")}).encode()
        if self._destination is None:
            path = self._session.usual_record
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content)
            return path
        self._destination.write(content)
        self.diverted |= self._destination.diverted
        self._session.record = os.path.realpath(self._destination.path)
        return Path(self._session.record)

    def _is_recorded_in(self, path: Path) -> bool:
        """A process that was killed has left only the start of the match there."""
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            return False
        recorded = re.sub(r"; \[EventDate .*", "", decode_text(path.read_bytes())).split()
        return recorded == write_mat(self._session.match).split()[: len(recorded)]
