import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from systems import kill_all, start_apart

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


@pytest.fixture(scope="session", autouse=True)
def private_data_folder(tmp_path_factory):
    """Keep tests, the fixtures that they share and the programs that they start away from the user's matches."""
    os.environ["BGAI_DATA"] = str(tmp_path_factory.mktemp("data") / "bgai")


@pytest.fixture(autouse=True)
def fresh_data_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("BGAI_DATA", str(tmp_path_factory.mktemp("data") / "bgai"))


@pytest.fixture
def launch():
    """Starts train.py, or another command, with --json, and kills whatever is left of it after the test."""
    started = []

    def start(*arguments, command=(str(Path(__file__).parents[1] / "train.py"),), **more):
        started.append(start_apart(*command, "--json", *arguments, **more))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            kill_all(process)
