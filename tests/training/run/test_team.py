"""Exchanges between real worker processes."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from bgai.errors import BgaiError
from bgai.training.run.team import Team, WorkerLostError, check_reachable, local_team

SIZES = [5, 0, 3]


def exchange_many_times(team):
    for turn in range(60):
        if turn % 7 == team.rank:
            time.sleep(0.03)  # the others run ahead, and fall asleep
        vector = torch.arange(8.0) * (team.rank + 1) + turn
        expected = (torch.arange(8.0) * 6 + 3 * turn).split(SIZES)
        share = team.total_share(vector, SIZES)
        assert torch.equal(share, expected[team.rank])
        assert torch.equal(torch.cat(team.gather(share, SIZES)), torch.cat(expected))
        by_messages = Team(team.rank, team.size)
        awkward = torch.rand(4, dtype=torch.float64, generator=torch.Generator().manual_seed(3 * turn + team.rank))
        assert torch.equal(team.total(awkward), by_messages.total(awkward))
    team.total(torch.ones(1))
    if team.rank == 2:
        os._exit(1)
    if team.rank == 1:
        team.total(torch.ones(1))


def test_three_workers_agree_by_memory_and_by_messages_until_one_dies():
    with local_team(3, exchange_many_times, longest_bytes=32) as team:
        exchange_many_times(team)
        with pytest.raises(WorkerLostError):
            team.total(torch.ones(1))


@pytest.mark.parametrize(
    ("addresses", "refused"),
    [
        ([("127.0.0.1", "127.0.1.1"), ("192.0.2.2", "192.0.2.2")], True),
        ([("192.0.2.1", "192.0.2.1"), ("192.0.2.2", "127.0.1.1")], True),
        ([("192.0.2.1", "127.0.1.1"), ("192.0.2.1", "127.0.1.1")], False),  # one machine
        ([("127.0.0.1", ""), ("192.0.2.2", "")], False),  # GLOO_SOCKET_IFNAME is set
    ],
)
def test_machines_whose_names_resolve_to_loopback_all_refuse_at_once(addresses, refused):
    store = torch.distributed.HashStore()
    with ThreadPoolExecutor(2) as threads:
        checks = [threads.submit(check_reachable, store, Team(rank, 2), addresses[rank]) for rank in range(2)]
    for error in (check.exception() for check in checks):
        assert (isinstance(error, BgaiError) and "GLOO_SOCKET_IFNAME" in str(error)) if refused else error is None
