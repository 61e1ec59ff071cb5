"""The folder of a run: its settings, its checkpoints, and the state from which it resumes."""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from bgai.errors import InputError
from bgai.files import PARTIAL_SUFFIX, write_atomically
from bgai.game import read_positions
from bgai.net import BaseNet, CheckpointError, load_net
from bgai.net.architecture import Architecture, Weights
from bgai.net.files.checkpoint import HISTORY, LATEST, PathLike, read_tensors, resolve_checkpoint, tensor_bytes
from bgai.rules import Boards
from bgai.training.configs import as_toml, read_config
from bgai.training.settings import Settings

STATE_FORMAT = "bgai-run"
STATE_VERSION = 1
_SETTINGS, _STATE, _PARENT, _LOCK = "settings.toml", "state.safetensors", "parent.safetensors", ".lock"
_STARTS = "starts.txt"


@dataclass
class RunProgress:
    """How far a run has come. Every worker keeps an equal copy."""

    rounds: int = 0
    games: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    pruning_loss: float = 0.0
    dated_checkpoints: int = 0
    td_seconds: float = 0.0  # spent on the first `least_td_games`
    timed: list[str] = field(default_factory=list)  # the settings that were `auto`
    timed_on: str = ""
    model: str | None = None  # as text for people: never imported
    fingerprint: str | None = None  # of that module's structure
    method: dict[str, str] = field(default_factory=dict)  # the names of any targets, loss and optimiser of the user's
    method_fingerprint: str | None = None  # of their code
    strips: int = 1  # in which the optimiser sees the largest matrix; the first workers decide it for good
    measured: int = -1  # the games at the last measurement
    # The rest is the leader's alone.
    measuring_seconds: dict[str, float] = field(default_factory=dict)
    strength: dict[str, Any] = field(default_factory=dict)
    best_pr: float | None = None
    event_bytes: dict[str, int] = field(default_factory=dict)  # the length of each TensorBoard file


@dataclass
class Parent:
    """The net that a run started from, and what the run's checkpoints record of it."""

    architecture: Architecture | None  # None for a module of the user's
    weights: Weights
    record: dict[str, Any]


@dataclass
class Briefing:
    """What the leader tells the other workers."""

    settings: Settings
    progress: RunProgress
    state: dict[str, Any]
    parent: Parent | None
    boards: Boards | None  # of `--starts`

    def origins(self) -> dict[str, Any]:
        """What a checkpoint records, beside the settings, of what its run was given."""
        starts = None if self.boards is None else hashlib.sha256(self.boards.tobytes()).hexdigest()
        return {"parent": self.parent and self.parent.record, "starts_sha256": starts}


@cache
def judge_digest() -> str:
    """Of the shipped net, by which runs measure their strength."""
    return hashlib.sha256(resolve_checkpoint(None).read_bytes()).hexdigest()[:12]


def copies_of(init: PathLike | None, starts: PathLike | None) -> dict[str, bytes]:
    """What a run keeps of the files that it was given, so that it resumes without them."""
    copies = {_PARENT: resolve_checkpoint(init).read_bytes()} if init else {}
    if starts:
        copies[_STARTS] = "".join(f"{each.position.id}\n" for each in read_positions(starts)).encode()
    return copies


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._unsaved: dict[str, bytes] = {}  # dated checkpoints, by the start of their names

    @property
    def has_run(self) -> bool:
        return (self.path / _SETTINGS).is_file()

    @contextmanager
    def held(self, *, new: bool) -> Iterator[None]:
        """Own the folder. The system frees the lock when its process dies, however it dies."""
        if new:
            self._check_unused()
            self.path.mkdir(parents=True, exist_ok=True)
        else:
            self._check_used()
        lock = FileLock(self.path / _LOCK)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise InputError(f"another process is training in {self.path}") from None
        try:
            if new:
                self._check_unused()  # again: another run may have come and gone
            for partial in self.path.glob(f"**/.*{PARTIAL_SUFFIX}"):
                partial.unlink()
            yield
        finally:
            lock.release()

    def _check_used(self) -> None:
        if not self.has_run:
            raise InputError(f"there is no run to resume in {self.path}: it has no {_SETTINGS}")

    def _check_unused(self) -> None:
        if (self.path / _SETTINGS).exists():
            raise InputError(f"{self.path} already holds a run: go on with --resume, or choose another --out")
        if self.path.exists() and any(not entry.name.startswith(".") for entry in self.path.iterdir()):
            raise InputError(f"{self.path} is not empty: choose another --out")

    def start(self, settings: Settings, copies: Mapping[str, bytes]) -> None:
        for name, content in copies.items():
            write_atomically(self.path / name, content)
        self.write_settings(settings)

    def write_settings(self, settings: Settings) -> None:
        write_atomically(self.path / _SETTINGS, as_toml(settings.values()).encode())

    def read(self, *, header_only: bool = False) -> tuple[Settings, RunProgress, dict[str, Any]]:
        """The last save. A run that was killed before its first has only settings."""
        self._check_used()
        path = self.path / _STATE
        if not path.exists():
            if (self.path / LATEST).exists():
                raise InputError(f"{path} is missing, so the run cannot resume; start a new one from it with --init")
            return Settings.of(read_config(str(self.path / _SETTINGS))), RunProgress(), {}
        arrays, header = read_tensors(path, STATE_FORMAT, STATE_VERSION, header_only=header_only)
        try:
            settings, progress = header["settings"], header["progress"]
            # A run from before these were kept has no floor, and may have had both formats timed.
            older = {"measured": progress["games"], "timed": ["precision", "actor"], "timed_on": settings["device"]}
            return Settings.of({"least_td_games": 0} | settings), RunProgress(**older | progress), arrays
        except (KeyError, TypeError, InputError) as error:
            raise CheckpointError(f"{path} is damaged or from a newer bgai ({error})") from error

    def copies(self) -> dict[str, bytes]:
        return {name: (self.path / name).read_bytes() for name in (_PARENT, _STARTS) if (self.path / name).exists()}

    def read_starts(self) -> Boards | None:
        path = self.path / _STARTS
        return np.stack([each.position.board for each in read_positions(path)]) if path.exists() else None

    def read_parent(self, load: Callable[[Path], BaseNet] = load_net) -> Parent | None:
        path = self.path / _PARENT
        if not path.exists():
            return None
        net = load(path)
        record = {"sha256": hashlib.sha256(path.read_bytes()).hexdigest(), **net.info}
        return Parent(net.architecture, net.weights, record)

    def save(
        self, settings: Settings, progress: RunProgress, arrays: dict[str, Any], checkpoint: bytes, *, dated: bool
    ) -> None:
        """The state holds the weights too, so resuming never depends on two files agreeing.

        What a save that fails leaves unwritten, the next one makes good.
        """
        if dated:
            self._unsaved[f"{progress.games:012}-games"] = checkpoint
        history = self.path / HISTORY
        for stem, content in self._unsaved.items():
            history.mkdir(exist_ok=True)
            if not any(history.glob(f"{stem}-*")):
                write_atomically(history / f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}.safetensors", content)
        self._unsaved.clear()
        header = {"settings": settings.values(), "progress": asdict(progress)}
        write_atomically(self.path / _STATE, tensor_bytes(arrays, STATE_FORMAT, STATE_VERSION, header))
        write_atomically(self.path / LATEST, checkpoint)

    def checkpoint_nearest(self, games: float) -> Path | None:
        dated = {int(path.name[:12]): path for path in (self.path / HISTORY).glob("[0-9]" * 12 + "-games-*")}
        return dated[min(dated, key=lambda then: abs(then - games))] if dated else None


def fresh_path(config: str) -> Path:
    """`runs/NAME`, or `runs/NAME-2` and so on if that is taken."""
    name = Path(config).stem
    path, number = Path("runs", name), 1
    while path.exists():
        number += 1
        path = Path("runs", f"{name}-{number}")
    return path
