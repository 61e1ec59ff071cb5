"""Worker processes: one at a time for training, or as a pool for rollouts, duels, analysis and sweeps.

`concurrent.futures` cannot stop a task that has begun, and may hang when a worker dies in mid-answer. Here each worker
has pipes of its own, so either side sees at once that the other has gone.
"""

import ctypes
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection, wait
from multiprocessing.context import get_spawning_popen
from typing import Any, Generic, Self, TypeVar

from bgai.errors import BgaiError, InputError
from bgai.files import available_cores
from bgai.parallel.cancelling import check_cancelled

MAX_WORKERS = 60 if sys.platform == "win32" else 256  # Windows can wait for only so many pipes
_LEAD = 3  # tasks a worker may finish ahead of the slowest, which bounds the answers held in memory
_POLL = 0.1  # seconds between looks at whether the work was cancelled
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# Python exits with 1 after an error outside any job, which is as the process starts.
_NOT_STARTED = "any error above is its own. A script that starts workers needs `if __name__ == '__main__':`"

Held = TypeVar("Held")  # the state that a worker keeps between its tasks
Task = TypeVar("Task")
Returned = TypeVar("Returned")
Reply = tuple[bool, Any]  # whether a job succeeded, and what it returned or raised


class WorkerError(BgaiError):
    """A worker process died."""


def worker_count(wanted: int | None) -> int:
    """`wanted`, checked, or by default one worker a core."""
    if wanted is not None and not 1 <= wanted <= MAX_WORKERS:
        raise InputError(f"the number of workers must be from 1 to {MAX_WORKERS}, not {wanted}")
    return wanted or min(available_cores(), MAX_WORKERS)


class _HandedOver:
    """A pipe's end for a new process. On Windows `multiprocessing` would keep a copy here until the process fetched it,
    and we would wait for ever on one that died as it started."""

    def __init__(self, end: Any) -> None:
        self._end = end

    def __reduce__(self) -> tuple[Any, ...]:
        starting: Any = get_spawning_popen()
        end = self._end
        return type(end), (starting.duplicate_for_child(end.fileno()), end.readable, end.writable)


class Worker:
    """A process that runs jobs on the state that it got from `setup(*shared)`, and ends when this one does.

    `shared` is for semaphores and shared memory, which can only be handed over as a process starts.
    """

    def __init__(self, setup: Callable[..., Any], *shared: Any) -> None:
        context, pickled = multiprocessing.get_context("spawn"), pickle.dumps(setup)
        their_tasks, self._tasks = context.Pipe(duplex=False)  # a pipe for both ways would be a socket
        self.replies, their_replies = context.Pipe(duplex=False)
        their_stops, self._stops = context.Pipe(duplex=False)
        theirs = map(_HandedOver, (their_tasks, their_replies, their_stops))
        self.process = context.Process(target=_serve, args=(*theirs, *shared), daemon=True)
        with _inheritance(), their_tasks, their_replies, their_stops:
            self.process.start()
        with self._noticing_death():
            self._tasks.send_bytes(pickled)

    def begin(self, job: Callable[[Any, Task], Any], task: Task) -> None:
        with self._noticing_death():
            self._tasks.send((job, task))

    def answer(self) -> Reply:
        """Wait for the job."""
        with self._noticing_death():
            return self.replies.recv()

    def terminate(self) -> None:
        """Have it raise SIGTERM in itself: from outside, Windows can only kill a process."""
        with suppress(OSError):  # it has gone
            self._stops.send_bytes(b"stop")

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self._tasks.close()
        self.replies.close()
        self._stops.close()

    @contextmanager
    def _noticing_death(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            self.process.join(timeout=5)
            status = self.process.exitcode or 0
            cause = f"was killed by signal {-status}" if status < 0 else f"stopped with exit status {status}"
            advice = _NOT_STARTED if status == 1 else "if memory is short, use fewer workers"
            raise WorkerError(f"a worker process {cause}; {advice}") from None


def finished_among(workers: Iterable[Worker], timeout: float | None = None) -> list[Worker]:
    """Wait until some of these have answered or died."""
    pipes = {worker.replies: worker for worker in workers}
    try:
        ready = wait(list(pipes), timeout)
    except InterruptedError:  # on Windows, by a Ctrl-C that a handler has noted
        return []
    return [worker for pipe, worker in pipes.items() if pipe in ready]


class Workers(Generic[Held]):
    """Up to `count` processes (default: one a core), each holding the state that it got from calling `setup()`.

        with Workers(partial(Bot.load, path)) as workers:
            for review in workers.map(review_game, games):  # review_game(bot, game), in the order of `games`
                ...

    Processes start when there is work for them, and leaving the block ends them, busy or not. With a count of 1 all
    runs in this process; otherwise `setup`, the job, the tasks and the answers must be picklable.
    """

    def __init__(self, setup: Callable[[], Held], count: int | None = None) -> None:
        self.count = worker_count(count)
        self._setup = setup
        self._own_state = cache(setup)
        self._started: list[Worker] = []
        self._idle: list[Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._idle.clear()
        while self._started:
            self._started.pop().close()

    def map(self, job: Callable[[Held, Task], Returned], tasks: Iterable[Task]) -> Iterator[Returned]:
        """Yield `job(state, task)` for each task in order, raising a job's error in its place.

        Tasks are drawn only a little ahead of the answers, so they may be endless, and the caller may stop early.
        """
        if self.count == 1:
            yield from (job(self._own_state(), task) for task in tasks)
            return
        early: dict[int, Reply] = {}
        due = 0
        with closing(self.as_completed(job, tasks, lambda: len(early) < _LEAD * self.count, _POLL)) as completed:
            for replies in completed:
                check_cancelled()
                early |= replies
                while due in early:
                    succeeded, value = early.pop(due)
                    if not succeeded:
                        raise value
                    due += 1
                    yield value

    def as_completed(
        self,
        job: Callable[[Held, Task], Any],
        tasks: Iterable[Task],
        may_begin: Callable[[], bool],
        timeout: float | None = None,
    ) -> Generator[dict[int, Reply], None, None]:
        """Yield the replies as they come, by their tasks' numbers, or none after `timeout` seconds.

        Tasks begin in order, always in other processes. A job that fails or kills its worker does not stop the rest.
        """
        numbered = enumerate(tasks)
        busy: dict[Worker, int] = {}
        try:
            while True:
                while len(busy) < self.count and may_begin() and (drawn := next(numbered, None)):
                    worker = self._idle.pop() if self._idle else self._start()
                    busy[worker], task = drawn
                    with suppress(WorkerError):  # its reply will say so
                        worker.begin(job, task)
                if not busy:
                    return
                yield {busy.pop(worker): self._reply_of(worker) for worker in finished_among(busy, timeout)}
        finally:
            for worker in busy:
                worker.close()

    def terminate(self) -> None:
        """Send SIGTERM to the processes. A job that handles it can still reply."""
        for worker in self._started:
            worker.terminate()

    def _reply_of(self, worker: Worker) -> Reply:
        try:
            reply = worker.answer()
        except WorkerError as death:
            return False, death
        self._idle.append(worker)
        return reply

    def _start(self) -> Worker:
        self._started.append(Worker(self._setup))
        return self._started[-1]


@contextmanager
def _inheritance() -> Iterator[None]:
    """What a new process takes from this one: a single thread, and deafness to Ctrl-C, which is the parent's job."""
    saved = {name: os.environ.get(name) for name in THREAD_LIMITS}
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
    in_main_thread = threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN) if in_main_thread else None
    _hand_down_deafness(True)
    try:
        yield
    finally:
        _hand_down_deafness(False)
        if handler is not None:
            signal.signal(signal.SIGINT, handler)
        for name, value in saved.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def _hand_down_deafness(deaf: bool) -> None:
    """On Windows a new process inherits this switch, and not `signal`'s."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, deaf)


def _serve(tasks: Connection, replies: Connection, stops: Connection, *shared: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_obey_parent, args=[stops], daemon=True).start()
    try:
        setup = tasks.recv_bytes()
        state = cache(lambda: pickle.loads(setup)(*shared))
        while True:
            message = tasks.recv_bytes()
            try:
                job, task = pickle.loads(message)  # which imports their code, and so may fail
                reply = pickle.dumps((True, job(state(), task)))
            except Exception as error:
                reply = pickle.dumps((False, _portable(error)))
            replies.send_bytes(reply)
    except (EOFError, ConnectionError):
        return


def _obey_parent(stops: Connection) -> None:
    with suppress(EOFError, OSError):  # the pipe ends with the parent
        while stops.recv_bytes():
            signal.raise_signal(signal.SIGTERM)
    os._exit(1)


def _portable(error: Exception) -> Exception:
    """`error` in a form that survives pickling, with the worker's traceback as a note."""
    try:
        portable: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        portable = BgaiError(str(error)) if isinstance(error, BgaiError) else RuntimeError(repr(error))
    portable.add_note("In a worker process:\n" + "".join(traceback.format_exception(error)))
    return portable
