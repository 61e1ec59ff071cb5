"""Exchanges between real worker processes."""

import os
import time

import pytest
import torch

from bgai.training.team import Team, WorkerLostError, local_team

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
