"""Spreading one decision over the cores. The kernels release the GIL, and threads, unlike workers, start at once."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context

from bgai.files import available_cores
from bgai.parallel.cancelling import check_cancelled
from bgai.parallel.workers import Returned, Task

_MOST_THREADS = 16  # more would only queue for the GIL


def thread_count() -> int:
    """One a core, except in a worker process, whose fellows have the other cores."""
    return 1 if multiprocessing.parent_process() else min(available_cores(), _MOST_THREADS)


def in_threads(job: Callable[[Task], Returned], tasks: Iterable[Task], threads: int) -> Generator[Returned, None, None]:
    """`map`, in order. Tasks are drawn only as threads come free, so the caller may stop early."""

    def checked_job(task: Task) -> Returned:
        check_cancelled()
        return job(task)

    if threads == 1:
        yield from map(checked_job, tasks)
        return
    begun: deque[Future[Returned]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for task in tasks:
            begun.append(pool.submit(copy_context().run, checked_job, task))
            if len(begun) == threads:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
