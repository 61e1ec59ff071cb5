"""The commands and code of the README and the tutorial, taken from the pages and run on small budgets."""

import io
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from bgai.cli import main

ROOT = Path(__file__).parents[1]
SET_UP = ("export", "source")  # the tests already run in an environment
SHORT_RUN = "--games 20 --workers 1 --set eval_games=2 --set precision=float32 --set actor=int16"
# The last value of an option counts, so these are added to what the page says.
SMALL_BUDGETS = {
    "train": SHORT_RUN,
    "sweep": f"{SHORT_RUN} --seeds 2",
    "rollout": "--games 36 --workers 1",
    "analyze": "--plies 0 --workers 1",
    "eval": "--games 4 --workers 1",
}
# What the pages' output owes to their budgets and their machine.
INCIDENTAL_WORDS = {"weaker", "beats", "yes", "workers", "int"}


def python(module, arguments):
    return [sys.executable, "-m", module, *arguments]


def served_page(arguments):
    command = python("bgai", [*arguments, "--port", "0", "--no-browser"])
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            return httpx.get(address, timeout=60, trust_env=False).raise_for_status().text
        finally:
            server.kill()


def output_of(line, capsys):
    line = line.replace("python3 make.py train", "bgai train")  # make.py's own tests cover its installing
    program, *arguments = shlex.split(line, comments=True)
    if program in SET_UP:
        return ""
    if program == "tensorboard":
        listed = subprocess.check_output(python("tensorboard.main", [*arguments, "--inspect"]), text=True)
        assert "at_a_glance/won_vs_greedy" in listed
        return listed
    assert program == "bgai", line
    if arguments[0] == "serve":
        return served_page(arguments)
    assert main([*arguments, *SMALL_BUDGETS.get(arguments[0], "").split()]) == 0, line
    return capsys.readouterr().out


def words(text):
    return set(re.findall(r"[A-Za-z]{3,}", text))


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_page_runs_and_prints_what_it_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"hint\n")))
    (tmp_path / "matches").mkdir()
    shutil.copy(ROOT / "tests" / "fixtures" / "club-match.mat", "matches")

    printed = ""
    for language, block in re.findall(r"```(\w*)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL):
        if language == "sh":
            printed = "\n".join(output_of(line, capsys) for line in block.splitlines())
        elif language == "python":
            exec(block, {})
        else:
            assert words(block) - INCIDENTAL_WORDS <= words(printed)
    assert (tmp_path / "runs" / "quick" / "latest.safetensors").exists()
