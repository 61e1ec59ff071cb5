"""The workers of one machine. They talk through shared memory alone, and open no socket.

A message on a socket must wake a thread, and with every core busy that costs milliseconds, many times a round.
"""

import multiprocessing
import os
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import reduce
from multiprocessing.synchronize import Semaphore
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bgai.parallel.workers import Worker, finished_among
from bgai.training.run.team import Team, WorkerLostError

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
        with suppress(InterruptedError):  # on Windows, by a Ctrl-C that the run will obey after this round
            if semaphore.acquire(timeout=_NAP_SECONDS):
                return True
    return semaphore.acquire(block=False)  # a worker may have posted, finished and left


class _Pages:
    """Each worker has two pages and writes them in turn, so he can post again while a slower one still reads."""

    def __init__(self, workers: int, page_bytes: int) -> None:
        context = multiprocessing.get_context("spawn")
        self.page_bytes = page_bytes + -page_bytes % _CACHE_LINE
        self._workers = workers
        self._turn = 0
        self._memory = context.RawArray("B", 2 * workers * self.page_bytes)
        self._semaphores = [[context.Semaphore(0) for _ in range(workers)] for _ in range(2)]

    def post(self, rank: int, vector: Tensor, all_alive: Callable[[], bool]) -> Tensor:
        """Wait until all have posted. Returns every worker's page, one to a row, good until the next post."""
        self._turn = 1 - self._turn
        pages = torch.frombuffer(self._memory, dtype=vector.dtype).view(2, self._workers, -1)[self._turn]
        pages[rank, : len(vector)] = vector
        semaphores = self._semaphores[self._turn]
        others = semaphores[:rank] + semaphores[rank + 1 :]
        for semaphore in others:
            semaphore.release()
        if not all(_wait(semaphores[rank], all_alive) for _ in others):
            raise WorkerLostError
        return pages


class _LocalTeam(Team):
    def __init__(self, pages: _Pages, rank: int, size: int, followers: Sequence[Worker] = ()) -> None:
        super().__init__(rank, size, rank)
        self._pages = pages
        self._followers = followers

    def _all_alive(self) -> bool:
        """Only the leader watches. The others end when he does."""
        return not (self._followers and finished_among(self._followers, timeout=0))

    def _post(self, vector: Tensor) -> Tensor:
        return self._pages.post(self.rank, vector, self._all_alive)

    def gather(self, own: Tensor, sizes: Sequence[int]) -> list[Tensor]:
        return [page[:size].to(own.device) for page, size in zip(self._post(own), sizes, strict=True)]

    def total_share(self, vector: Tensor, sizes: Sequence[int]) -> Tensor:
        start = sum(sizes[: self.rank])
        return reduce(torch.add, self._post(vector)[:, start : start + sizes[self.rank]].to(vector.device))

    def from_leader(self, value: Any) -> Any:
        if self.rank:
            return pickle.loads(self._pass_bytes(b"", reading=True)[0])
        self._pass_bytes(pickle.dumps(value), reading=False)
        return value

    def to_leader(self, value: Any) -> list[Any]:
        if self.rank:
            self._pass_bytes(pickle.dumps(value), reading=False)
            return []
        return [value, *map(pickle.loads, self._pass_bytes(b"", reading=True)[1:])]

    def _pass_bytes(self, own: bytes, *, reading: bool) -> list[bytearray]:
        """A page at a time. Those who are `reading` get every worker's bytes."""
        sizes = self._post(torch.tensor([len(own)]))[:, 0].tolist()
        received = [bytearray() for _ in sizes]
        step = self._pages.page_bytes
        for start in range(0, max(sizes), step):
            pages = self._post(torch.tensor(np.frombuffer(own[start : start + step], np.uint8)))
            for content, page, size in zip(received, pages, sizes, strict=True) if reading else ():
                content.extend(page[: max(0, size - start)].numpy().data)
        return received


def _run(team: Team, job: Callable[[Team], Any]) -> None:
    job(team)


@contextmanager
def local_team(size: int, job: Callable[[Team], Any], longest_bytes: int) -> Iterator[Team]:
    """Lead `size - 1` new processes, which each run `job` and exchange vectors of up to `longest_bytes`."""
    if size == 1:
        yield Team()
        return
    pages, followers = _Pages(size, longest_bytes), []
    with ExitStack() as stack:
        for rank in range(1, size):
            followers.append(Worker(_LocalTeam, pages, rank, size))
            stack.callback(followers[-1].close)
        for follower in followers:
            follower.begin(_run, job)
        try:
            yield _LocalTeam(pages, 0, size, followers)
        except WorkerLostError:
            for follower in finished_among(followers, timeout=1):
                succeeded, error = follower.answer()  # or raise how he died
                if not succeeded:
                    raise error from None  # he met something that the leader did not
            raise
