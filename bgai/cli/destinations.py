"""The one rule for the files that commands write.

A command replaces only what bgai wrote for the same purpose, unless it is given `--force`, and never its own input.
"""

import hashlib
import mmap
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import IO, Annotated, Self

import typer

from bgai.errors import InputError
from bgai.files import file_status, shipped_folder, write_atomically
from bgai.text import plain_text

ForceOption = Annotated[bool, typer.Option("--force", help="Overwrite an output file that already exists.")]

_Identity = tuple[int, int] | str
_STREAMS = {0: "standard input", 1: "standard output", 2: "standard error"}
_EMPTY = hashlib.sha256().digest()


@dataclass(frozen=True)
class Purpose:
    """What an option writes."""

    signature: bytes  # a pattern that matches from the start of such a file, from any release, and of no other
    replaceable: bool = False  # without --force: true of a report, which the same command makes again

    def wrote(self, path: Path) -> bool:
        if not path.stat().st_size:
            return False
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return bool(re.match(self.signature, content, re.DOTALL))


MATCH = Purpose(rb'(; \[EventDate [^\n]*\n)?; \[Player 1 "[^\n]*\n; \[Player 2 "[^\n]*\n; \[Variation "')


class Destination:
    """A file that may be written, any number of times, for as long as nobody else writes it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.diverted = False
        self._digest = _digest_of(path)

    def write(self, content: bytes | IO[bytes]) -> None:
        """If the file cannot be had after all, the work is not lost: `path` becomes a free name beside it."""
        try:
            self._write(content)
        except (FileExistsError, PermissionError) as error:
            lost = self.path
            self.path = _new_file_beside(lost)
            self._digest = _EMPTY
            self.diverted = True
            self._write(content)
            why = "something else wrote it meanwhile" if isinstance(error, FileExistsError) else error.strerror
            print(plain_text(f"bgai: {lost} is left alone ({why}), so this is saved as {self.path}"), file=sys.stderr)

    def _write(self, content: bytes | IO[bytes]) -> None:
        if isinstance(content, bytes):
            digest = hashlib.sha256(content).digest()
        else:
            content.seek(0)
            digest = hashlib.file_digest(content, "sha256").digest()  # type: ignore[call-overload]
            content.seek(0)
        write_atomically(self.path, content, self._take)
        self._digest = digest

    def _take(self) -> None:
        """Raises FileExistsError unless the file is as it was left. Of two that want a new name, one gets it."""
        if self._digest is None or _digest_of(self.path) != self._digest:
            Path(os.path.realpath(self.path)).touch(exist_ok=False)
            self._digest = _EMPTY


class Destinations:
    """All the files of one command. Claim them before the work, and do the work inside `with`, which makes the
    command fail at its end if a file had to go elsewhere."""

    def __init__(self, inputs: Iterable[Path | str | None], force: bool) -> None:
        """`inputs` are the files and folders that the command reads. Those that name nothing are passed over."""
        paths = [Path(os.path.expanduser(each)) for each in (*inputs, shipped_folder("checkpoints")) if each]
        self._force = force
        self._folders = [path for path in paths if os.path.isdir(path)]
        self._in_use = {_identity(path): f"its input {path}" for path in paths if os.path.isfile(path)}
        for number, name in _STREAMS.items():
            with suppress(OSError):
                self._in_use[_identity(number)] = f"its {name}"
        self._claimed: list[Destination] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if not failure and any(each.diverted for each in self._claimed):
            raise typer.Exit(1)

    def claim(self, option: str, path: Path, purpose: Purpose) -> Destination:
        path = Path(os.path.expanduser(path))
        try:
            reason = self._objection(path, purpose)
        except OSError as error:
            reason = error.strerror
        if reason:
            raise InputError(f"{option} {path}: {reason}")
        self._in_use[_identity(path)] = f"its {option}"
        return self.adopt(path)

    def adopt(self, path: Path) -> Destination:
        """Without a check: for a file that the user asked to go on with, and that is about to be read."""
        self._claimed.append(Destination(path))
        return self._claimed[-1]

    def _objection(self, path: Path, purpose: Purpose) -> str | None:
        status, folder = file_status(path), Path(os.path.realpath(path)).parent
        if use := self._in_use.get(_identity(path)):
            return f"that file is left alone, since the command uses it as {use}"
        if not folder.is_dir():
            return f"there is no folder {folder}"
        if not os.access(folder, os.W_OK) or (status and not os.access(path, os.W_OK)):
            return "there is no permission to write there"
        if not status:
            return None
        is_ours = purpose.wrote(path)
        if not is_ours and (read := self._folder_of.get(_identity(path))):
            return f"that file is left alone, since it is part of the command's input {read}"
        if self._force or (purpose.replaceable and (is_ours or not status.st_size)):
            return None
        whose = ", and holds something else" if purpose.replaceable else ""
        return f"that file already exists{whose}: choose another name, or add --force"

    @cached_property
    def _folder_of(self) -> dict[_Identity, Path]:
        return {_identity(file): folder for folder in self._folders for file in _files_in(folder)}


def _identity(path: Path | int) -> _Identity:
    """The same under every name of one file."""
    if isinstance(path, Path) and not os.path.exists(path):
        return os.path.normcase(os.path.realpath(path))
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _files_in(folder: Path) -> Iterator[Path]:
    """At any depth, and through links to folders."""
    seen = set()
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        subfolders[:] = [name for name in subfolders if os.path.realpath(Path(parent, name)) not in seen]
        yield from (Path(parent, name) for name in names)


def _digest_of(path: Path) -> bytes | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _new_file_beside(path: Path) -> Path:
    for number in count(2):
        beside = path.with_stem(f"{path.stem}-{number}")
        with suppress(FileExistsError):
            beside.touch(0o600, exist_ok=False)  # the file that it stands in for may be private
            break
    return beside
