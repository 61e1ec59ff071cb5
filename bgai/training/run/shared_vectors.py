"""Shared memory in which the workers of one machine show each other their vectors.

A message on a socket must wake a thread, and with every core busy that costs milliseconds, many times a round.
"""

import multiprocessing
import os
import time
from collections.abc import Callable
from multiprocessing.synchronize import Semaphore

import torch
from torch import Tensor

_CACHE_LINE = 64
_AWAKE_SECONDS = 0.02  # most waits are shorter, and a core that sleeps is slow to start again
_NAP_SECONDS = 0.1
_give_way = getattr(os, "sched_yield", lambda: time.sleep(0))


def _wait(semaphore: Semaphore, all_alive: Callable[[], bool]) -> bool:
    deadline = time.perf_counter() + _AWAKE_SECONDS
    while time.perf_counter() < deadline:
        if semaphore.acquire(block=False):
            return True
        _give_way()
    while all_alive():
        if semaphore.acquire(timeout=_NAP_SECONDS):
            return True
    return semaphore.acquire(block=False)  # a worker may have posted, finished and left


class SharedVectors:
    """Each worker has two pages and writes them in turn, so it can post again while a slower one still reads."""

    def __init__(self, workers: int, page_bytes: int) -> None:
        self._workers, self._turn, context = workers, 0, multiprocessing.get_context("spawn")
        self._memory = context.RawArray("B", 2 * workers * (page_bytes + -page_bytes % _CACHE_LINE))
        self._semaphores = [[context.Semaphore(0) for _ in range(workers)] for _ in range(2)]

    def post(self, rank: int, vector: Tensor, all_alive: Callable[[], bool]) -> Tensor | None:
        """Every worker's page, one to a row, good until the next post. None if a worker has died."""
        self._turn = 1 - self._turn
        pages = torch.frombuffer(self._memory, dtype=vector.dtype).view(2, self._workers, -1)[self._turn]
        pages[rank, : len(vector)] = vector
        semaphores = self._semaphores[self._turn]
        others = semaphores[:rank] + semaphores[rank + 1 :]
        for semaphore in others:
            semaphore.release()
        return pages if all(_wait(semaphores[rank], all_alive) for _ in others) else None
