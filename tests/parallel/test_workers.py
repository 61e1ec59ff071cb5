import itertools
import multiprocessing
import os
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest
from systems import WINDOWS, press_ctrl_c, start_apart

from bgai.errors import BgaiError, InputError
from bgai.parallel.workers import WorkerError, Workers


class TwoPartError(BgaiError):
    def __init__(self, line, cause):
        super().__init__(f"line {line}: {cause}")


def slow_first(pid, task):
    time.sleep(0.3 if task == 0 else 0)
    return pid, task, os.environ.get("OPENBLAS_NUM_THREADS")


def fail_on_three(_, task):
    if task == 3:
        raise InputError("three")
    return task


def fail_oddly(_, task):
    raise TwoPartError(task, "odd")


def die(*_):
    psutil.Process().kill()


def nap(_, seconds):
    time.sleep(seconds)
    return seconds


def test_answers_keep_their_order_and_each_process_keeps_its_state():
    with Workers(os.getpid, 2) as workers:
        answers = list(workers.map(slow_first, range(20))) + list(workers.map(slow_first, [20]))
    pids, tasks, threads = zip(*answers, strict=True)
    assert tasks == tuple(range(21))
    assert len(set(pids) - {os.getpid()}) == 2
    assert set(threads) == {"1"}
    assert not multiprocessing.active_children()


def test_one_worker_is_this_process():
    assert list(Workers(lambda: 10, 1).map(lambda ten, task: ten + task, [1, 2])) == [11, 12]


def test_endless_tasks_can_be_left_without_spoiling_the_next_map():
    with Workers(int, 2) as workers:
        assert next(workers.map(nap, itertools.chain([0], itertools.repeat(600)))) == 0
        assert list(workers.map(nap, [0.01, 0.02, 0.03])) == [0.01, 0.02, 0.03]


def test_an_error_arrives_in_its_place():
    with Workers(int, 2) as workers:
        answers = workers.map(fail_on_three, range(9))
        assert [next(answers) for _ in range(3)] == [0, 1, 2]
        with pytest.raises(InputError, match="three"):
            next(answers)
        with pytest.raises(BgaiError, match="line 7: odd"):
            list(workers.map(fail_oddly, [7]))


def test_a_failed_setup_is_reported():
    with Workers(partial(fail_on_three, None, 3), 2) as workers, pytest.raises(InputError, match="three"):
        list(workers.map(nap, [0]))


def test_a_killed_worker_is_reported():
    with Workers(int, 2) as workers, pytest.raises(WorkerError, match="exit status 15" if WINDOWS else "signal 9"):
        list(workers.map(die, [0]))


def die_on_one(_, task):
    return die() if task == 1 else fail_on_three(_, task)


def test_as_completed_outlives_a_death_and_an_error_and_begins_nothing_once_told():
    replies = {}
    with Workers(int, 1) as workers:
        for latest in workers.as_completed(die_on_one, range(9), may_begin=lambda: len(replies) < 5):
            replies.update(latest)
    assert {number: value for number, (succeeded, value) in replies.items() if succeeded} == {0: 0, 2: 2, 4: 4}
    assert [type(replies[number][1]) for number in (1, 3)] == [WorkerError, InputError]


@pytest.mark.parametrize("count", [0, -1, 10_000])
def test_a_silly_count_is_refused(count):
    with pytest.raises(InputError, match="number of workers"):
        Workers(int, count)


SLEEPERS = """
import os, time
from bgai.parallel.workers import Workers

def sleep(*_):
    os.write(1, b"asleep\\n")
    time.sleep(600)

if __name__ == "__main__":
    try:
        with Workers(int, 2) as workers:
            list(workers.map(sleep, range(2)))
    except KeyboardInterrupt:
        pass
"""


@pytest.mark.parametrize("blow", [press_ctrl_c, subprocess.Popen.kill])
def test_workers_end_quietly_on_ctrl_c_and_with_a_killed_parent(tmp_path, blow):
    (tmp_path / "sleepers.py").write_text(SLEEPERS)
    parent = start_apart(tmp_path / "sleepers.py", env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)})
    assert [parent.stdout.readline() for _ in range(2)] == ["asleep\n"] * 2
    blow(parent)
    assert parent.communicate(timeout=60) == ("", "")  # the pipes close only when every worker has gone
