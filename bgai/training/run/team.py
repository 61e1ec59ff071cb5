"""The workers of one run, joined by torch.distributed: local processes, or those that torchrun started."""

import os
import socket
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import reduce
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from bgai.errors import BgaiError
from bgai.parallel.workers import Worker, WorkerError, finished_among
from bgai.training.run.shared_vectors import SharedVectors

_PATIENCE = timedelta(minutes=5)  # for a machine that vanishes without closing its connections

_NAME_INTERFACE = (
    "on each machine, set GLOO_SOCKET_IFNAME to the network interface that reaches the others, such as eth0"
)


class WorkerLostError(BgaiError):
    def __init__(self) -> None:
        super().__init__("a worker died or lost its connection")


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise WorkerLostError from error


class Team:
    """Rank 0 leads: it alone touches the run folder and the screen."""

    def __init__(self, rank: int = 0, size: int = 1, local_rank: int = 0) -> None:
        self.rank, self.size, self.local_rank = rank, size, local_rank

    def share(self, total: int, least: int = 1) -> int:
        return max(-(-total // self.size), min(least, total))

    def _swap(self, outgoing: Sequence[Tensor], sizes: Sequence[int]) -> list[Tensor]:
        """Send `outgoing[i]` to worker i, and return the `sizes[i]` numbers that each sent here.

        Direct messages take one hop, where gloo's all-reduce takes several and wakes a thread for each.
        """
        own = outgoing[self.rank]
        others = [rank for rank in range(self.size) if rank != self.rank]
        sent = {rank: outgoing[rank].cpu() for rank in others if outgoing[rank].numel()}
        incoming = {rank: torch.empty(sizes[rank], dtype=own.dtype) for rank in others}
        with _talking():
            requests = [dist.irecv(tensor, rank) for rank, tensor in incoming.items() if tensor.numel()]
            for request in requests + [dist.isend(tensor, rank) for rank, tensor in sent.items()]:
                assert request is not None
                request.wait()
        return [incoming.get(rank, own).to(own.device) for rank in range(self.size)]

    def gather(self, own: Tensor, sizes: Sequence[int]) -> list[Tensor]:
        """Every worker's vector, good until the next exchange. Worker i's has `sizes[i]` numbers."""
        return self._swap([own] * self.size, sizes)

    def total_share(self, vector: Tensor, sizes: Sequence[int]) -> Tensor:
        """The sum over workers, cut into pieces of these sizes: worker i gets piece i."""
        return reduce(torch.add, self._swap(vector.split(list(sizes)), [sizes[self.rank]] * self.size))

    def total(self, vector: Tensor) -> Tensor:
        """The sum over workers, the same to the last bit for each."""
        return reduce(torch.add, self.gather(vector, [len(vector)] * self.size))

    def from_leader(self, value: Any) -> Any:
        box = [value]
        if self.size > 1:
            with _talking():
                dist.broadcast_object_list(box)
        return box[0]

    def to_leader(self, value: Any) -> list[Any]:
        """Every worker's value for the leader, and nothing for the others."""
        if self.size == 1:
            return [value]
        values: list[Any] = [None] * self.size if self.rank == 0 else []
        with _talking():
            dist.gather_object(value, values or None)
        return values


class _LocalTeam(Team):
    """Workers on one machine, whose vectors go through shared memory. The results are the same to the last bit."""

    def __init__(self, shared: SharedVectors, rank: int, size: int, followers: Sequence[Worker] = ()) -> None:
        super().__init__(rank, size, rank)
        self._shared, self._followers = shared, followers

    def all_alive(self) -> bool:
        """Only the leader watches. The others end when it does."""
        return not finished_among(self._followers, timeout=0)

    def _post(self, vector: Tensor) -> Tensor:
        if (pages := self._shared.post(self.rank, vector, self.all_alive)) is None:
            raise WorkerLostError
        return pages

    def gather(self, own: Tensor, sizes: Sequence[int]) -> list[Tensor]:
        return [page[:size].to(own.device) for page, size in zip(self._post(own), sizes, strict=True)]

    def total_share(self, vector: Tensor, sizes: Sequence[int]) -> Tensor:
        start = sum(sizes[: self.rank])
        return reduce(torch.add, self._post(vector)[:, start : start + sizes[self.rank]].to(vector.device))


@contextmanager
def _joined(team: Team, store: dist.Store) -> Iterator[Team]:
    with _talking():
        dist.init_process_group("gloo", store=store, rank=team.rank, world_size=team.size, timeout=_PATIENCE)
    try:
        yield team
    finally:
        dist.destroy_process_group()


def _addresses() -> tuple[str, str]:
    """The address by which this machine reaches the leader's, and the one that gloo would give to the others."""
    try:
        with socket.socket(type=socket.SOCK_DGRAM) as route:
            route.connect((os.environ["MASTER_ADDR"], 1))  # sends nothing
            own = route.getsockname()[0]
    except OSError:  # IPv6 alone, where gloo is left to itself
        return "", ""
    try:
        return own, "" if os.environ.get("GLOO_SOCKET_IFNAME") else socket.gethostbyname(socket.gethostname())
    except OSError:
        return own, "127.0.0.1"


def check_reachable(store: dist.Store, team: Team, addresses: tuple[str, str]) -> None:
    """Have every worker refuse alike where gloo would fail on one machine and hang on the other."""
    store.set(f"bgai/{team.rank}", " ".join(addresses))
    routes, offered = zip(*(store.get(f"bgai/{rank}").decode().split(" ") for rank in range(team.size)), strict=True)
    hidden = [str(rank) for rank, address in enumerate(offered) if address.startswith("127.")]
    store.set(f"bgai/{team.rank}/read", "")
    if hidden and len(set(routes)) > 1:
        with suppress(RuntimeError):  # the store ends with the leader, which must not leave first
            store.wait([f"bgai/{rank}/read" for rank in range(team.size)])
        raise BgaiError(
            f"others cannot reach rank {', '.join(hidden)}, whose host name resolves to loopback; {_NAME_INTERFACE}"
        )


@contextmanager
def torchrun_team() -> Iterator[Team]:
    team = Team(*(int(os.environ.get(name, 0)) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK")))
    with ExitStack() as stack:
        try:
            with _talking():
                store, _, _ = next(dist.rendezvous("env://", timeout=_PATIENCE))
                check_reachable(store, team, _addresses())
            stack.enter_context(_joined(team, dist.PrefixStore("gloo", store)))
        except WorkerLostError as error:
            raise BgaiError(f"the workers could not connect to each other; {_NAME_INTERFACE}") from error
        yield team


def _report_ready(team: Team, _: None) -> None:
    """Answered once a new worker has its imports."""


def _follow(team: Team, task: tuple[Callable[[Team], Any], str]) -> None:
    job, store_path = task
    with _joined(team, dist.FileStore(store_path, team.size)):
        job(team)


@contextmanager
def local_team(size: int, job: Callable[[Team], Any], longest_bytes: int) -> Iterator[Team]:
    """Lead `size - 1` new processes, which each run `job` and exchange vectors of up to `longest_bytes`."""
    if size == 1:
        yield Team()
        return
    for _, name in socket.if_nameindex():
        if name in ("lo", "lo0"):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", name)  # local workers listen on loopback alone
    with ExitStack() as stack:
        store_path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory(prefix="bgai-")), "store")
        shared, followers = SharedVectors(size, longest_bytes), []
        for rank in range(1, size):
            followers.append(Worker(_LocalTeam, shared, rank, size))
            stack.callback(followers[-1].close)
            followers[-1].begin(_report_ready, None)
        for follower in followers:
            follower.answer()
            follower.begin(_follow, (job, store_path))
        try:
            with _joined(_LocalTeam(shared, 0, size, followers), dist.FileStore(store_path, size)) as team:
                yield team
        except WorkerLostError:
            for follower in finished_among(followers, timeout=1):
                with suppress(WorkerError):
                    succeeded, error = follower.answer()
                    if not succeeded and not isinstance(error, WorkerLostError):
                        raise error from None  # it met something that the leader did not
            raise
