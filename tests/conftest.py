import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of outside data (scored plays and real match files), which is not part of the project."""
    folder = os.environ.get("BGAI_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set BGAI_REFERENCE_DATA to the folder of reference data")
    return Path(folder)


@pytest.fixture(autouse=True)
def private_data_folder(tmp_path_factory, monkeypatch):
    """Keep tests away from the user's saved matches."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.fixture
def launch():
    """Starts train.py, or another command, with --json, and kills whatever is left of it after the test."""
    started = []

    def start(*arguments, command=(str(Path(__file__).parents[1] / "train.py"),), **more):
        words = [sys.executable, *command, "--json", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(words, text=True, start_new_session=True, **pipes, **more))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
