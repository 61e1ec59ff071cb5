"""An ordered map over spawned processes, for rollouts, duels and analysis.

`concurrent.futures` cannot stop a task that has begun, and may hang when a worker dies in mid-answer. Here each worker
has a pipe of its own, so either side sees at once that the other has gone.
"""

import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, Self, TypeVar

from bgai.errors import BgaiError, InputError
from bgai.files import available_cores

__all__ = ["MAX_WORKERS", "WorkerError", "Workers", "worker_count"]

MAX_WORKERS = 256
_LEAD = 4  # tasks a worker may run ahead of the slowest, which bounds the answers held in memory
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

State = TypeVar("State")
Task = TypeVar("Task")
Answer = TypeVar("Answer")


class WorkerError(BgaiError):
    """A worker process died."""


def worker_count(wanted: int | None) -> int:
    """`wanted`, checked, or by default one worker a core."""
    if wanted is not None and not 1 <= wanted <= MAX_WORKERS:
        raise InputError(f"the number of workers must be from 1 to {MAX_WORKERS}, not {wanted}")
    return wanted or min(available_cores(), MAX_WORKERS)


class Workers(Generic[State]):
    """Up to `count` processes (default: one a core), each holding the state that it got from calling `setup()`.

        with Workers(partial(Bot.load, path)) as workers:
            for review in workers.map(review_game, games):  # review_game(bot, game), in the order of `games`
                ...

    Processes start when there is work for them, and leaving the block ends them, busy or not. With a count of 1 all
    runs in this process; otherwise `setup`, the job, the tasks and the answers must be picklable.
    """

    def __init__(self, setup: Callable[[], State], count: int | None = None) -> None:
        self.count = worker_count(count)
        self._setup = setup
        self._own_state = cache(setup)
        self._processes: dict[Connection, multiprocessing.process.BaseProcess] = {}
        self._idle: list[Connection] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._idle.clear()
        for pipe in list(self._processes):
            self._stop(pipe)

    def map(self, job: Callable[[State, Task], Answer], tasks: Iterable[Task]) -> Iterator[Answer]:
        """Yield `job(state, task)` for each task in order, raising a job's error in its place.

        Tasks are drawn only a little ahead of the answers, so they may be endless, and the caller may stop early.
        """
        if self.count == 1:
            yield from (job(self._own_state(), task) for task in tasks)
            return
        numbered = enumerate(tasks)
        busy: dict[Connection, int] = {}
        finished: dict[int, tuple[bool, Any]] = {}
        due = 0
        try:
            while True:
                while len(busy) < self.count and len(busy) + len(finished) < _LEAD * self.count:
                    if (drawn := next(numbered, None)) is None:
                        break
                    pipe = self._idle.pop() if self._idle else self._start()
                    busy[pipe] = drawn[0]
                    with self._noticing_death(pipe):
                        pipe.send((job, drawn[1]))
                if due in finished:
                    succeeded, answer = finished.pop(due)
                    if not succeeded:
                        raise answer
                    due += 1
                    yield answer
                elif busy:
                    ready = wait(list(busy))
                    for pipe in [pipe for pipe in busy if pipe in ready]:
                        with self._noticing_death(pipe):
                            finished[busy[pipe]] = pipe.recv()
                        del busy[pipe]
                        self._idle.append(pipe)
                else:
                    return
        finally:
            for pipe in busy:
                self._stop(pipe)

    def _start(self) -> Connection:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        with _inheritance(), theirs:
            process.start()
        self._processes[ours] = process
        with self._noticing_death(ours):
            ours.send_bytes(pickle.dumps(self._setup))
        return ours

    def _stop(self, pipe: Connection) -> None:
        if (process := self._processes.pop(pipe, None)) is not None:
            process.kill()
            process.join()
            pipe.close()

    @contextmanager
    def _noticing_death(self, pipe: Connection) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            process = self._processes[pipe]
            process.join(timeout=5)
            status = process.exitcode or 0
            cause = f"was killed by signal {-status}" if status < 0 else f"stopped with exit status {status}"
            raise WorkerError(f"a worker process {cause}; if memory is short, use fewer workers") from None


@contextmanager
def _inheritance() -> Iterator[None]:
    """What a new process takes from this one: a single thread, and deafness to Ctrl-C, which is the parent's job."""
    saved = {name: os.environ.get(name) for name in _THREAD_LIMITS}
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    in_main_thread = threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN) if in_main_thread else None
    try:
        yield
    finally:
        if handler is not None:
            signal.signal(signal.SIGINT, handler)
        for name, value in saved.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        setup = pipe.recv_bytes()
        state = cache(lambda: pickle.loads(setup)())
        while True:
            job, task = pipe.recv()
            try:
                reply = pickle.dumps((True, job(state(), task)))
            except Exception as error:
                reply = pickle.dumps((False, _portable(error)))
            pipe.send_bytes(reply)
    except (EOFError, ConnectionError):
        return


def _die_with_parent() -> None:
    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os._exit(1)


def _portable(error: Exception) -> Exception:
    """`error` in a form that survives pickling, with the worker's traceback as a note."""
    try:
        portable: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        portable = BgaiError(str(error)) if isinstance(error, BgaiError) else RuntimeError(repr(error))
    portable.add_note("In a worker process:\n" + "".join(traceback.format_exception(error)))
    return portable
