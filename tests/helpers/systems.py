"""What differs between Linux, macOS and Windows: markers for what a test needs, and ways to stop a program."""

import ctypes
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

WINDOWS = sys.platform == "win32"

_PRESS_CTRL_C = """
import ctypes, sys
console = ctypes.windll.kernel32
console.FreeConsole()
assert console.AttachConsole(int(sys.argv[1]))
console.SetConsoleCtrlHandler(None, True)
assert console.GenerateConsoleCtrlEvent(0, 0)
"""


def needs_unix(what):
    return pytest.mark.skipif(WINDOWS, reason=f"needs Unix for {what}")


def needs_windows(what):
    return pytest.mark.skipif(not WINDOWS, reason=f"needs Windows for {what}")


def start_apart(*arguments, **more):
    """Python as if in a terminal of its own, with its output in pipes."""
    if WINDOWS:
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)  # or it might inherit deafness to Ctrl-C
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW}
    else:  # a background shell job ignores Ctrl-C
        apart = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *map(str, arguments)], encoding="utf-8", **apart | pipes | more)


def press_ctrl_c(process):
    """As a terminal does it, for a process from `start_apart` and all its workers at once."""
    if WINDOWS:
        subprocess.run([sys.executable, "-c", _PRESS_CTRL_C, str(process.pid)], capture_output=True, check=True)
    else:
        os.killpg(process.pid, signal.SIGINT)


def ask_to_stop(process):
    """By SIGTERM, which reaches no worker. Windows has none, but there the workers are deaf to Ctrl-C."""
    if WINDOWS:
        press_ctrl_c(process)
    else:
        process.terminate()


def descendants_of(process):
    return psutil.Process(process.pid).children(recursive=True)


def kill_all(process):
    """With its workers, as a power cut would."""
    for each in [process, *descendants_of(process)]:
        with suppress(psutil.Error):
            each.kill()
    process.communicate()
