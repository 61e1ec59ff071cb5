"""Workers that torchrun started, on any number of machines. They talk through torch.distributed."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import reduce
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from bgai.errors import BgaiError
from bgai.training.run.team import Team, WorkerLostError

_PATIENCE = timedelta(minutes=5)  # for a machine that vanishes without closing its connections

_NAME_INTERFACE = (
    "on each machine, set GLOO_SOCKET_IFNAME to the network interface that reaches the others, such as eth0"
)


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise WorkerLostError from error


class _NetworkTeam(Team):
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
        return self._swap([own] * self.size, sizes)

    def total_share(self, vector: Tensor, sizes: Sequence[int]) -> Tensor:
        return reduce(torch.add, self._swap(vector.split(list(sizes)), [sizes[self.rank]] * self.size))

    def from_leader(self, value: Any) -> Any:
        box = [value]
        with _talking():
            dist.broadcast_object_list(box)
        return box[0]

    def to_leader(self, value: Any) -> list[Any]:
        values: list[Any] = [None] * self.size if self.rank == 0 else []
        with _talking():
            dist.gather_object(value, values or None)
        return values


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


def check_reachable(store: "dist.Store", team: Team, addresses: tuple[str, str]) -> None:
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
    team = _NetworkTeam(*(int(os.environ.get(name, 0)) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK")))
    try:
        store, _, _ = next(dist.rendezvous("env://", timeout=_PATIENCE))
        check_reachable(store, team, _addresses())
        store = dist.PrefixStore("gloo", store)
        dist.init_process_group("gloo", store=store, rank=team.rank, world_size=team.size, timeout=_PATIENCE)
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise BgaiError(f"the workers could not connect to each other ({cause}); {_NAME_INTERFACE}") from error
    try:
        yield team
    finally:
        dist.destroy_process_group()
