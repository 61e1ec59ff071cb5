"""What is installed on each kind of machine, and what bgai does where torch is left out."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
MACHINES = {
    "Linux": ("linux", "x86_64"),
    "Linux on ARM": ("linux", "aarch64"),
    "Apple silicon": ("darwin", "arm64"),
    "Intel Mac": ("darwin", "x86_64"),
    "Windows": ("win32", "AMD64"),
    "Windows on ARM": ("win32", "ARM64"),
}


def applying(lines, machine):
    system, processor = MACHINES[machine]
    environment = {"sys_platform": system, "platform_machine": processor, "python_version": "3.12"}
    requirements = [Requirement(line) for line in lines if not line.startswith("#")]
    return [each for each in requirements if not each.marker or each.marker.evaluate(environment)]


def needed_for_tests(machine):
    extras = PROJECT["optional-dependencies"]
    lines = PROJECT["dependencies"] + [line for name in ("rl", "onnx", "plot", "test") for line in extras[name]]
    return applying(lines, machine)


@pytest.mark.parametrize(
    ("library", "left_out"),
    [
        ("torch", {"Intel Mac", "Windows on ARM"}),
        ("sb3-contrib", {"Intel Mac", "Windows on ARM"}),
        ("tensorboard", {"Windows on ARM"}),
    ],
)
def test_a_library_is_left_out_only_where_it_cannot_be_installed(library, left_out):
    names = {machine: {each.name for each in needed_for_tests(machine)} for machine in MACHINES}
    assert {machine for machine in MACHINES if library not in names[machine]} == left_out


@pytest.mark.parametrize("machine", MACHINES)
def test_the_pinned_versions_are_within_the_ranges(machine):
    pins = applying((ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines(), machine)
    pinned = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    checked = [each for each in needed_for_tests(machine) if each.name in pinned]
    assert checked
    assert [str(each) for each in checked if pinned[each.name] not in each.specifier] == []


WITHOUT = """
import sys

class Uninstalled:
    def __init__(self, finder):
        self.finder = finder

    def __getattr__(self, name):
        return getattr(self.finder, name)

    def find_spec(self, name, *more):
        return None if name in {libraries} else self.finder.find_spec(name, *more)

sys.meta_path[:] = map(Uninstalled, sys.meta_path)
from bgai.cli import main
"""


def without(libraries, script, folder):
    command = [sys.executable, "-c", WITHOUT.format(libraries=libraries) + script]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")


def test_hint_analyze_and_serve_work_without_torch(tmp_path):
    script = f"""
assert main(["hint", "4HPwATDgc/ABMA", "--dice", "31"]) == 0
assert main(["analyze", {str(FIXTURES / "from-a-position.mat")!r}, "--plies", "0"]) == 0

import urllib.request, webbrowser, _thread

def visit(address):
    try:
        print("served", urllib.request.build_opener(urllib.request.ProxyHandler({{}})).open(address).status)
    finally:
        _thread.interrupt_main()

webbrowser.open = visit
main(["serve", "--port", "0"])
"""
    result = without(["torch", "tensorboard"], script, tmp_path)
    assert result.returncode == 0, result.stderr
    assert "8/5 6/5" in result.stdout
    assert "served 200" in result.stdout


@pytest.mark.parametrize(
    ("library", "commands"),
    [
        ("torch", [["train"], ["sweep", "--vary", "td_rate=1e-3,2e-3"], ["export", "--out", "net.onnx"]]),
        ("tensorboard", [["train"]]),
    ],
)
def test_what_needs_a_missing_library_says_so_in_one_line_and_writes_nothing(library, commands, tmp_path):
    result = without([library], f"print(*map(main, {commands}))", tmp_path)
    assert result.stdout.split() == ["1"] * len(commands)
    assert [line.split(",")[0] for line in result.stderr.splitlines()] == [f"bgai: this needs {library}"] * len(
        commands
    )
    assert list(tmp_path.iterdir()) == []
