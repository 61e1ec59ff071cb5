"""Exchanges between real worker processes."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import torch

from bgai.errors import BgaiError
from bgai.parallel.workers import WorkerError
from bgai.training.run.local_team import local_team
from bgai.training.run.team import Team
from bgai.training.run.torchrun import check_reachable

SIZES = [5, 0, 3]


def exchange_many_times(team, started=False):
    if not started:
        team.from_leader(None)
    for turn in range(60):
        if turn % 7 == team.rank:
            time.sleep(0.03)  # the others run ahead, and fall asleep
        vector = torch.arange(8.0) * (team.rank + 1) + turn
        expected = (torch.arange(8.0) * 6 + 3 * turn).split(SIZES)
        share = team.total_share(vector, SIZES)
        assert torch.equal(share, expected[team.rank])
        assert torch.equal(torch.cat(team.gather(share, SIZES)), torch.cat(expected))
        if turn % 10 == 0:  # several pages long, and not equally so
            words = [f"{turn} from {rank} " * (30 * rank) for rank in range(3)]
            assert team.to_leader(words[team.rank]) == ([] if team.rank else words)
            assert team.from_leader(None if team.rank else words) == words
    team.total(torch.ones(1))
    if team.rank == 2:
        os._exit(3)
    if team.rank == 1:
        team.total(torch.ones(1))


def test_three_workers_agree_without_a_socket_until_one_dies():
    with pytest.raises(WorkerError, match="exit status 3"), local_team(3, exchange_many_times, 32) as team:
        team.from_leader("all have started")
        followers = [child for child in psutil.Process().children() if "spawn_main" in " ".join(child.cmdline())]
        assert len(followers) >= 2 and not any(follower.net_connections("all") for follower in followers)
        exchange_many_times(team, started=True)
        team.total(torch.ones(1))


class NotImportable:
    def __reduce__(self):
        return __import__, ("no_such_module",)


def test_a_worker_that_cannot_start_gives_its_cause():
    with pytest.raises(ModuleNotFoundError, match="no_such_module"), local_team(2, NotImportable(), 32) as team:
        team.total(torch.ones(1))


def test_a_script_without_a_guard_is_told_so(tmp_path):
    (script := tmp_path / "mine.py").write_text("from bgai.parallel.workers import Worker\nWorker(object).answer()")
    ended = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300)
    assert "needs `if __name__ == '__main__':`" in ended.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("addresses", "refused"),
    [
        ([("127.0.0.1", "127.0.1.1"), ("192.0.2.2", "192.0.2.2")], True),
        ([("192.0.2.1", "192.0.2.1"), ("192.0.2.2", "127.0.1.1")], True),
        ([("192.0.2.1", "127.0.1.1"), ("192.0.2.1", "127.0.1.1")], False),  # one machine
        ([("127.0.0.1", ""), ("192.0.2.2", "")], False),  # GLOO_SOCKET_IFNAME is set
    ],
)
def test_machines_whose_names_resolve_to_loopback_all_refuse_at_once(tmp_path, addresses, refused):
    stores = [torch.distributed.FileStore(str(tmp_path / "store"), 2) for _ in range(2)]
    with ThreadPoolExecutor(2) as threads:
        checks = [threads.submit(check_reachable, stores[rank], Team(rank, 2), addresses[rank]) for rank in range(2)]
    for error in (check.exception() for check in checks):
        assert (isinstance(error, BgaiError) and "GLOO_SOCKET_IFNAME" in str(error)) if refused else error is None
