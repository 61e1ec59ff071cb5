"""Requests to stop, which a run obeys once it has saved."""

import ctypes
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_STOPS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # no system has both of the last two
_CONSOLE_CLOSED = 2  # Windows's CTRL_CLOSE_EVENT


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """Note Ctrl-C, Ctrl-Break, SIGTERM and a closed terminal in the list. Under `nohup` the last stays ignored."""
    received: list[int] = []
    with ExitStack() as stack:
        for name in _STOPS if threading.current_thread() is threading.main_thread() else ():
            number = getattr(signal, name, None)
            if number and not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):
                stack.callback(signal.signal, number, signal.signal(number, lambda number, _: received.append(number)))
        _note_closed_console(received, stack)
        yield received


def _note_closed_console(received: list[int], stack: ExitStack) -> None:
    """Windows ends the process when this handler returns, or after five seconds. So it waits until `stack` closes."""
    if sys.platform == "win32":
        saved = threading.Event()

        @ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)
        def handler(event: int) -> bool:
            if event != _CONSOLE_CLOSED:
                return False
            received.append(signal.SIGBREAK)
            return saved.wait()

        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        stack.callback(ctypes.windll.kernel32.SetConsoleCtrlHandler, handler, False)
        stack.callback(saved.set)
