"""What goes between bgai and a shell: patterns, quoted names and pipes."""

import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from record_examples import CLUB_MATCH, CLUB_TEXT
from systems import start_apart

from bgai.cli import main
from bgai.text import shell_word


def test_a_pattern_that_the_shell_left_alone_is_expanded(tmp_path, monkeypatch, capsys):
    (club := tmp_path / "club [2024]").mkdir()
    for name in ("b.mat", "a.mat", "notes.md"):
        shutil.copy(CLUB_MATCH, club / name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert main(["analyze", "--plies=0", "--json", "~/club [2024]/*.mat"]) == 0
    files = [json.loads(line).get("file") for line in capsys.readouterr().out.splitlines()]
    assert files == [str(club / "a.mat"), str(club / "b.mat")]


@pytest.mark.parametrize("command", ["analyze", "compare", "eval"])
def test_a_pattern_that_matches_nothing_is_named(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    assert main([command, "*.xg"]) == 1
    assert capsys.readouterr().err == "bgai: no file matches *.xg\n"


def test_only_files_are_patterns(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Ann.mat").write_text(CLUB_TEXT.replace("Bob", "A*"), encoding="utf-8")
    assert main(["analyze", "--plies=0", "A*", "--player", "A*"]) == 0


def test_the_real_shell_gives_quoted_names_back():
    names = ["runs/quick", "my runs\\a b\\", "rate=0.1,width=8", "Ann's (1) & Bob;", "50% ^ #1", "Zoë"]
    echo = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
    assert json.loads(subprocess.check_output(" ".join(map(shell_word, echo + names)), shell=True)) == names


@pytest.mark.parametrize(
    ("shell", "name", "quoted"),
    [
        ("", r"runs\quick", r"runs\quick"),
        ("", r"C:\Users\Ann Lee", r'"C:\Users\Ann Lee"'),
        ("", "$Ann's", "'$Ann''s'"),
        ("PROMPT", "$Ann's", '"$Ann\'s"'),
        ("MSYSTEM", r"runs\quick", r"'runs\quick'"),
    ],
)
def test_powershell_cmd_and_git_bash_each_get_their_own_quotes(monkeypatch, shell, name, quoted):
    monkeypatch.setattr("bgai.text.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("os.environ", {shell: "set"})
    assert shell_word(name) == quoted


def test_a_pipe_gets_any_name_and_may_be_closed_early(tmp_path):
    (match := tmp_path / "club.mat").write_text(CLUB_TEXT.replace("Bob", "Σοφία"), encoding="utf-8")
    whole, cut = (start_apart("-m", "bgai", "analyze", "--plies=0", "--workers=1", match) for _ in range(2))
    cut.stdout.close()
    assert "Σοφία" in whole.communicate()[0]
    with cut.stderr:
        assert (cut.stderr.read(), cut.wait()) == ("", 1)
