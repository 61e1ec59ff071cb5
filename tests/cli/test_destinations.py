"""The rule for output files, tried on every option that writes one."""

import inspect
import io
import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest
import typer
from game_examples import FIXTURES
from systems import needs_unix

import bgai
from bgai.arena.curves import Curves
from bgai.cli import COMMANDS, _application, main
from bgai.cli.destinations import Destinations
from bgai.engine.rollout import load_rollout
from bgai.net.files.checkpoint import checkpoint_bytes, read_checkpoint

RACE = "XGID=-BBB---------------dd-----:0:0:1:21:0:0:0:0:10"
NET = ["--net", "run"]
RUN_FILES = ["run/latest.safetensors", "run/state.safetensors", "run/settings.toml"]
STRANGER = b"<!doctype html>\n<title>My own page</title>\n"


class Writer(NamedTuple):
    command: list[str]
    option: str
    file: str
    inputs: list[str]
    replaces_its_own: bool = False


ANALYZE = ["analyze", "match.mat", "season", "--plies=0", "--met=met.xml", *NET]
ANALYZED = ["match.mat", "season/game.mat", "met.xml", *RUN_FILES]
EVAL = ["eval", "run", "--vs=rival.safetensors", "--games=2", "--no-luck", "--workers=1", "--starts=starts.txt"]
ROLLOUT = ["rollout", RACE, "--games=2", "--workers=1", "--met=met.xml", *NET]
WRITERS = [
    Writer(ANALYZE, "--html", "out.html", ANALYZED, replaces_its_own=True),
    Writer(ANALYZE, "--cards", "out.txt", ANALYZED, replaces_its_own=True),
    Writer(["compare", "run"], "--csv", "out.csv", RUN_FILES, replaces_its_own=True),
    Writer(["compare", "run"], "--plot", "out.png", RUN_FILES, replaces_its_own=True),
    Writer(["compare", "run"], "--table", "out.md", RUN_FILES, replaces_its_own=True),
    Writer(EVAL, "--save", "out.mat", ["starts.txt", "rival.safetensors", *RUN_FILES]),
    Writer(["export", "run"], "--out", "out.onnx", RUN_FILES),
    Writer(["play", RACE, "--plies=0", "--met=met.xml", *NET], "--save", "out.mat", ["met.xml", *RUN_FILES]),
    Writer(ROLLOUT, "--save", "out.json", ["met.xml", *RUN_FILES]),
    Writer(["selfplay", "--games=1", "--starts=starts.txt", *NET], "--out", "out.npz", ["starts.txt", *RUN_FILES]),
]
ONLY_READ = {"--net", "--met", "--starts", "--init", "--config", "--judge", "--decisions", "--runs", "--positions"}
NEVER_REPLACE = {("train", "--out"), ("sweep", "--out"), ("train", "--resume"), ("rollout", "--resume")}
every_writer = pytest.mark.parametrize("writer", WRITERS, ids=lambda each: f"{each.command[0]}{each.option}")


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FIXTURES / "run-v1", "run")
    architecture, weights, info = read_checkpoint(Path("run/latest.safetensors"))
    strength = {"games": info["games"], "pr": {"mean": 9.0}, "points_per_game": {"mean": -0.5}}
    finished = checkpoint_bytes(architecture, weights, info | {"finished": True, "strength": strength})
    for name in ("run/latest.safetensors", "rival.safetensors"):
        Path(name).write_bytes(finished)
    Curves(Path("run")).add_scalar("strength/pr", 9.0, info["games"])
    Path("season").mkdir()
    for name in ("match.mat", "season/game.mat"):
        shutil.copy(FIXTURES / "from-a-position.mat", name)
    shutil.copy(Path(bgai.__file__).parent / "engine/cube/tables/bgai.xml", "met.xml")
    Path("starts.txt").write_text("4HPwATDgc/ABMA\n")


@pytest.fixture
def run(capsys, monkeypatch):
    def command(*words):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
        return main(words), *capsys.readouterr()

    return command


def everything():
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in Path().rglob("*")}


@pytest.fixture
def refused(run):
    """The message of a command that must stop before its work, and change nothing."""

    def message(*words):
        before = everything()
        status, out, err = run(*words)
        assert (status, out, err.count("\n")) == (1, "", 1)
        assert everything() == before
        return err

    return message


def test_the_table_has_every_option_that_writes_a_file():
    """An option that names a file or folder belongs in WRITERS, unless it is only read."""
    naming, forcing = set(), set()
    for name, command in typer.main.get_command(_application(COMMANDS)).commands.items():
        for part in getattr(command, "commands", {name: command}).values():
            for each in part.params:
                declared = f"{inspect.signature(part.callback).parameters[each.name]} {each.metavar}"
                is_path = any(word in declared for word in ("Path", "FILE", "DIR"))
                if is_path and each.opts[0].startswith("--") and each.opts[0] not in ONLY_READ:
                    naming.add((name, each.opts[0]))
                if "--force" in each.opts:
                    forcing.add(name)
    assert naming - NEVER_REPLACE == {(writer.command[0], writer.option) for writer in WRITERS}
    assert forcing == {writer.command[0] for writer in WRITERS}


def test_no_command_writes_a_file_past_the_rule():
    sources = {path: path.read_text(encoding="utf-8") for path in Path(bgai.cli.__file__).parent.rglob("*.py")}
    calls = ("write_atomically(", "write_text(", "write_bytes(", 'open("w', "save_rollout(", "export_onnx(")
    writing = {path.name for path, source in sources.items() if any(call in source for call in calls)}
    assert writing == {"destinations.py", "session.py", "recorder.py"}  # the last two only in the data folder


@every_writer
def test_what_is_not_the_commands_own_is_left_alone(refused, writer):
    words, path = [*writer.command, writer.option, writer.file], Path(writer.file)
    path.write_bytes(STRANGER)
    assert "--force" in refused(*words)
    path.unlink()
    for name in writer.inputs:
        refused(*writer.command, writer.option, name, "--force")
        path.hardlink_to(name)
        assert "input" in refused(*words, "--force")
        path.unlink()
    path.mkdir()
    assert "a folder" in refused(*words, "--force")


@needs_unix("symbolic links and named pipes")
@every_writer
def test_a_link_to_an_input_and_a_pipe_are_left_alone(refused, writer):
    words, path = [*writer.command, writer.option, writer.file], Path(writer.file)
    for name in writer.inputs:
        path.symlink_to(name)
        assert "input" in refused(*words, "--force")
        path.unlink()
    os.mkfifo("pipe")
    for make in (os.mkfifo, lambda name: name.symlink_to("pipe")):
        make(path)
        assert "a device or a pipe" in refused(*words, "--force")
        path.unlink()


@needs_unix("symbolic links and modes")
@every_writer
def test_a_private_file_is_replaced_through_a_link_and_only_a_report_twice(run, refused, writer):
    words, link, target = [*writer.command, writer.option, writer.file], Path(writer.file), Path("private")
    target.write_bytes(STRANGER)
    target.chmod(0o600)
    link.symlink_to(target)
    assert "--force" in refused(*words)
    assert run(*words, "--force")[0] == 0
    assert link.is_symlink() and target.read_bytes() not in (STRANGER, b"")
    assert stat.S_IMODE(target.stat().st_mode) == 0o600

    if not writer.replaces_its_own:
        assert "--force" in refused(*words)
    for other in WRITERS:
        if other.replaces_its_own and other != writer:
            shutil.copy(target, copy := f"copy-{other.file}")
            assert "holds something else" in refused(*other.command, other.option, copy)
    # Its own earlier output is not taken for one of the run's files.
    inside = target.rename(Path("run", writer.file))
    with inside.open("rb") as before:  # held open, or a new file could be given the same inode
        assert run(*writer.command, writer.option, str(inside), *["--force"] * (not writer.replaces_its_own))[0] == 0
        assert inside.stat().st_ino != os.fstat(before.fileno()).st_ino


@every_writer
def test_a_file_that_appears_during_the_work_is_kept_and_so_is_the_work(run, monkeypatch, writer):
    claim, path = Destinations.claim, Path(writer.file)

    def claim_and_be_overtaken(*arguments):
        destination = claim(*arguments)
        path.write_bytes(STRANGER)
        return destination

    monkeypatch.setattr(Destinations, "claim", claim_and_be_overtaken)
    status, _, err = run(*writer.command, writer.option, writer.file, "--force")
    beside = path.with_stem("out-2")
    assert status == 1 and f"saved as {beside}" in err
    assert path.read_bytes() == STRANGER and beside.stat().st_size > len(STRANGER)


def test_a_file_that_another_program_holds_open_does_not_cost_the_work(run, monkeypatch):
    replace = os.replace

    def refusing(source, target):
        if Path(target).name == "out.txt":
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr("bgai.files.RETRY_PAUSES", ())
    Path("out.txt").touch()
    status, _, err = run(*ANALYZE, "--cards=out.txt")
    assert status == 1 and "Access is denied" in err and "#columns" in Path("out-2.txt").read_text(encoding="utf-8")


def test_two_outputs_need_two_files(refused):
    assert "its --html" in refused(*ANALYZE, "--html=out.html", "--cards=season/../out.html", "--force")
    assert "its --table" in refused("compare", "run", "--table=out.csv", "--csv=out.csv", "--force")


def test_every_numbered_file_of_saved_matches_is_checked_first(refused):
    Path("out-2.mat").write_bytes(STRANGER)
    assert "out-2.mat" in refused("eval", "--vs=random", "--length=1", "--matches=2", "--save=out.mat")


def test_a_users_module_is_an_input(refused):
    Path("mynets.py").write_text("Wide = None\n")
    assert "input" in refused("eval", "run", "--vs=random", "--model=mynets:Wide", "--save=mynets.py", "--force")


def test_the_page_and_cards_of_the_first_release_are_replaced(run):
    page = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'\"><title>Zoë v Bob · bgai</title><style>"
    )
    cards = (
        "#separator:Comma\n#html:true\n#columns:Front,Back,Tags,GUID\n#tags column:3\n#guid column:4\n"
        '"<p>White to play</p>","<h3>8/5 6/5</h3>","bgai::blunder","bgai-0123456789abcdef"\n'
    )
    Path("out.html").write_bytes(page.encode())
    Path("out.txt").write_bytes(cards.encode())
    assert run(*ANALYZE, "--html=out.html", "--cards=out.txt")[0] == 0
    assert Path("out.html").read_bytes().endswith(b"</html>\n") and b"0123456789" not in Path("out.txt").read_bytes()


WAITING_AFTER_THE_CHECK = """
import sys
from bgai.cli import destinations, run
claim = destinations.Destinations.claim
destinations.Destinations.claim = lambda *arguments: (claim(*arguments), print(flush=True), sys.stdin.buffer.read())[0]
run()
"""


def start(*words, program=("-m", "bgai"), stdout=subprocess.PIPE):
    environment = os.environ | {"PYTHONPATH": str(Path(bgai.__file__).parents[1])}
    pipes = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *program, *words], text=True, env=environment, **pipes)


def race(*commands):
    """The exit statuses of processes that have all found the name free before any writes."""
    processes = [start(*words, program=("-c", WAITING_AFTER_THE_CHECK)) for words in commands]
    assert all(process.stdout.readline() for process in processes)
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda process: process.communicate(timeout=300), processes))
    return [process.returncode for process in processes]


def test_of_two_rollouts_with_one_file_only_one_succeeds():
    ended = race(*([*ROLLOUT, f"--seed={seed}", "--save=out.json"] for seed in range(2)))
    assert sorted(ended) == [0, 1]
    assert [load_rollout(name).settings.seed for name in ("out.json", "out-2.json")] == [ended.index(0), ended.index(1)]


def test_of_two_matches_with_one_file_only_one_succeeds():
    names = ["Ann", "Bob"]
    ended = race(*(["play", "--manual-dice", f"--name={name}", "--save=out.mat"] for name in names))
    assert sorted(ended) == [0, 1]
    assert names[ended.index(0)] in Path("out.mat").read_text()
    assert names[ended.index(1)] in Path("out-2.mat").read_text()


def test_the_file_that_takes_standard_output_is_not_replaced():
    with Path("out.html").open("w") as out:
        process = start(*ANALYZE, "--html=out.html", stdout=out)
    assert "standard output" in process.communicate(timeout=300)[1] and process.returncode == 1


def test_a_rollout_that_another_has_extended_meanwhile_is_not_replaced(run, monkeypatch):
    resume, adopt = ["rollout", "--resume=out.json", "--no-early-stop", "--workers=1", *NET], Destinations.adopt

    def adopt_and_be_overtaken(*arguments):
        destination = adopt(*arguments)
        monkeypatch.setattr(Destinations, "adopt", adopt)
        assert main([*resume, "--games=4"]) == 0
        return destination

    assert run(*ROLLOUT, "--save=out.json")[0] == 0
    monkeypatch.setattr(Destinations, "adopt", adopt_and_be_overtaken)
    assert run(*resume, "--games=6")[0] == 1
    assert [load_rollout(name).ledger.played for name in ("out.json", "out-2.json")] == [4, 6]
