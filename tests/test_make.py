"""make.py, in a copy of the project that has a stand-in for pip, since a real installation needs the network."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from systems import needs_unix, press_ctrl_c, start_apart

ROOT = Path(__file__).parents[1]
# `python -m NAME` looks in the current folder first.
STAND_INS = {
    "venv.py": "",
    "pip.py": "import os, sys; print('pip installs', sys.argv[-1]); sys.exit('PIP_FAILS' in os.environ)",
    "pytest.py": "import sys; print(sys.argv[-1])",
    "train.py": "import json, sys; print(json.dumps([sys.prefix, *sys.argv[1:]])); sys.exit(7)",
}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "a clone"
    venv.create(folder / ".venv", symlinks=os.name != "nt")
    for name in ("make.py", "Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, folder)
    for name, code in STAND_INS.items():
        (folder / name).write_text(code)
    return folder


def make(project, *words, **environment):
    command = [sys.executable, project / "make.py", *words]
    return subprocess.run(command, cwd=project.parent, env=os.environ | environment, capture_output=True, text=True)


def test_training_gets_its_options_and_keeps_its_output_and_status(project):
    result = make(project, "train", "--out", "my run", "--help")
    prefix, *options = json.loads(result.stdout)
    assert Path(prefix).samefile(project / ".venv")
    assert options == ["--out", "my run", "--help"]
    assert result.returncode == 7


def test_each_task_installs_what_it_needs_once(project):
    installed = [make(project, task).stderr.strip() for task in ("train", "train", "test", "test", "train")]
    assert installed == ["pip installs .", "", "pip installs .[test]", "", ""]


def test_it_installs_again_after_a_failure_new_versions_or_a_move(project):
    failed = make(project, "train", PIP_FAILS="yes")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "make.py: this failed" in failed.stderr
    assert "pip installs" in make(project, "train").stderr
    (project / "constraints.txt").write_text("rich==14.0.0")
    assert "pip installs" in make(project, "train").stderr
    assert "pip installs" in make(project.rename(project.with_name("moved")), "train").stderr


def test_an_unknown_task_is_refused_before_any_installing(project):
    result = make(project, "trian")
    assert result.returncode == 1
    assert result.stderr == "make.py: there is no task 'trian'; see: python make.py --help\n"


def test_ctrl_c_leaves_training_time_to_save(project):
    script = (
        "import time\ntry:\n print(flush=True); time.sleep(600)\nexcept KeyboardInterrupt:\n time.sleep(0.5); exit(5)"
    )
    (project / "train.py").write_text(script)
    with start_apart(project / "make.py", "train") as process:
        process.stdout.readline()
        press_ctrl_c(process)
    assert process.returncode == 5


@needs_unix("its shell")
@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_the_makefile_passes_on_its_arguments(project):
    command = ["make", "test", f"PYTHON='{sys.executable}'", "ARGS=-k 'not slow'"]
    assert "not slow" in subprocess.check_output(command, cwd=project, text=True).splitlines()
