"""Runs GNU Backgammon as a separate process that cannot hang us or outlive us."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bgai.errors import BgaiError

if sys.platform == "win32":
    _NAME = "gnubg-cli"  # gnubg.exe opens a window
    _USUAL_FOLDERS = [rf"%{place}%\gnubg" for place in ("ProgramFiles(x86)", "ProgramFiles", "LocalAppData")]
    _APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _NAME = "gnubg"
    _USUAL_FOLDERS = ["/usr/games", "/usr/local/games", "/opt/local/bin"]  # often missing from PATH
    _APART: dict[str, Any] = {"process_group": 0}  # out of the reach of Ctrl-C

# A server whose client is killed waits for ever. This ends it, and what it started, once our end of the pipe closes.
_GUARD = """\
import contextlib, sys, psutil
gnubg = psutil.Process(int(sys.argv[1]))
sys.stdin.read()
for process in [gnubg, *gnubg.children(recursive=True)]:
    with contextlib.suppress(psutil.Error):
        process.kill()
"""
_SCRIPT = """\
import json, gnubg
given = json.load(open("given.json"))
gnubg.command("set jacoby off")
{source}
json.dump(answer, open("answer.json", "w"))
"""


class GnubgError(BgaiError):
    """GNU Backgammon is missing, hung, died or answered nonsense."""


def find_gnubg() -> str | None:
    """The program that BGAI_GNUBG names, or else `gnubg` on PATH or in its usual folders."""
    if chosen := os.environ.get("BGAI_GNUBG"):
        return shutil.which(chosen)
    return shutil.which(_NAME) or shutil.which(_NAME, path=os.path.expandvars(os.pathsep.join(_USUAL_FOLDERS)))


def require_gnubg() -> str:
    if program := find_gnubg():
        return program
    if chosen := os.environ.get("BGAI_GNUBG"):
        raise GnubgError(f"gnubg was not found: BGAI_GNUBG names {chosen}, which is not a program")
    raise GnubgError(f"gnubg was not found: install GNU Backgammon, or set BGAI_GNUBG to the path of {_NAME}")


def run_commands(commands: Sequence[str], timeout: float = 300) -> str:
    """What a fresh gnubg prints for these commands."""
    with tempfile.TemporaryDirectory() as folder:
        return _run(folder, commands, (), timeout)


def run_script(source: str, given: Any = None, timeout: float = 600) -> Any:
    """Run Python inside gnubg, with the module `gnubg` and the JSON value `given`, and return what it sets `answer` to.

    Each evaluation made this way sleeps for about 10 ms, so use a `Server` where one will do.
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "given.json").write_text(json.dumps(given))
        Path(folder, "script.py").write_text(_SCRIPT.format(source=source), "utf-8")
        output = _run(folder, (), ("-p", "script.py"), timeout)
        try:
            return json.loads(Path(folder, "answer.json").read_text())
        except (OSError, ValueError):  # gnubg's exit status is 0 even after an exception
            raise GnubgError(f"gnubg's Python did not finish the script: {_last_line(output)}") from None


class Server:
    """A gnubg that answers one line with one line over loopback, after running the `settings` commands."""

    def __init__(self, settings: Sequence[str], timeout: float) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            host, port = probe.getsockname()
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            self._program = _Program(stack, folder, [*settings, f"external {host}:{port}"], ())
            self._wait_until_listening(timeout)
            try:
                self._socket = stack.enter_context(socket.create_connection((host, port), timeout))
            except OSError as error:
                raise GnubgError(f"gnubg took no connection: {error}") from None
            self._replies = stack.enter_context(self._socket.makefile("rb"))
            self.close = weakref.finalize(self, stack.pop_all().close)

    @property
    def pid(self) -> int:
        return self._program.process.pid

    def ask(self, line: str, timeout: float) -> str:
        self._socket.settimeout(timeout)
        try:
            self._socket.sendall(line.encode() + b"\n")
            reply = self._replies.readline(4096)
        except TimeoutError:
            raise GnubgError(f"gnubg hung: it gave no answer in {timeout:g} seconds") from None
        except OSError:
            reply = b""
        if not reply.endswith(b"\n"):
            raise self._program.death()
        return reply.decode(errors="replace").strip()

    def _wait_until_listening(self, timeout: float) -> None:
        # Connecting any sooner might reach some other program that has just taken the port.
        deadline = time.monotonic() + timeout
        while "Waiting for a connection" not in self._program.output():
            if self._program.process.poll() is not None:
                raise self._program.death()
            if time.monotonic() > deadline:
                raise GnubgError(f"gnubg hung: it was not ready to play after {timeout:g} seconds")
            time.sleep(0.02)


class _Program:
    """A running gnubg, which ends when `stack` closes.

    It works in `folder`, because it garbles paths that are not ASCII. Its preferences go there too, because it exits
    if it cannot make ~/.gnubg, as when two copies try at once.
    """

    def __init__(self, stack: ExitStack, folder: str, commands: Sequence[str], arguments: Sequence[str]) -> None:
        program = os.path.abspath(require_gnubg())
        self._log = Path(folder, "output")
        with tempfile.TemporaryFile() as typed, self._log.open("wb") as log:
            typed.write("".join(f"{command}\n" for command in commands).encode())
            typed.seek(0)
            try:
                self.process = subprocess.Popen(
                    [program, "--tty", "--quiet", "--no-rc", "--prefsdir", ".", *arguments],
                    cwd=folder,
                    stdin=typed,
                    stdout=log,
                    stderr=subprocess.STDOUT,
                    env=os.environ | {"LC_ALL": "C.UTF-8", "LANGUAGE": "C"},
                    **_APART,
                )
            except OSError as error:
                raise GnubgError(f"gnubg ({program}) could not be started: {error.strerror}") from None
        stack.callback(self.process.wait)
        stack.callback(self.process.kill)
        guard = [sys.executable, "-P", "-c", _GUARD, str(self.process.pid)]
        silent = subprocess.DEVNULL  # it fails if gnubg has ended already
        stack.enter_context(subprocess.Popen(guard, stdin=subprocess.PIPE, stdout=silent, stderr=silent, **_APART))

    def output(self) -> str:
        return self._log.read_bytes().decode(errors="replace")

    def death(self) -> GnubgError:
        try:
            status = self.process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            return GnubgError("gnubg broke off the connection")
        if status < 0:
            return GnubgError(f"gnubg died: it was killed by signal {-status}")
        return GnubgError(f"gnubg died with exit status {status}: {_last_line(self.output())}")


def _run(folder: str, commands: Sequence[str], arguments: Sequence[str], timeout: float) -> str:
    with ExitStack() as stack:
        program = _Program(stack, folder, commands, arguments)
        try:
            if program.process.wait(timeout):
                raise program.death()
        except subprocess.TimeoutExpired:
            raise GnubgError(f"gnubg hung: it had not finished after {timeout:g} seconds") from None
        return program.output()


def _last_line(output: str) -> str:
    return (output.strip().splitlines() or ["it printed nothing"])[-1][:200]
