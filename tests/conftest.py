import os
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
