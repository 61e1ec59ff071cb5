"""Sets bgai up in the folder .venv and runs a task there, on any system. The Makefile calls this.

    python make.py train [OPTIONS]    train a net, with the options of `bgai train`
    python make.py test [OPTIONS]     run the tests, which need torch, with the options of pytest
    python make.py lint               run ruff and mypy
    python make.py install            only set up, with the tools for testing

On Linux, torch comes with several GB of CUDA. Without an NVIDIA GPU, put this before the first command:

    PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 11)
WINDOWS = os.name == "nt"
ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / "Scripts" / "python.exe" if WINDOWS else VENV / "bin" / "python"


def step(*command: object) -> None:
    """Run a command in the project's folder, and stop if it fails. Standard output is left to the task's results."""
    words = [str(word) for word in command]
    if subprocess.run(words, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit(f"make.py: this failed: {' '.join(words)}")


def install(with_tests: bool) -> None:
    """Install the pinned versions, unless that has been done for these requirements and in this place."""
    requirements = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    wanted = b"\n".join([bytes(ROOT), *requirements])
    receipt = VENV / ("installed-with-tests" if with_tests else "installed")
    if receipt.is_file() and receipt.read_bytes() == wanted and PYTHON.exists():
        return
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"make.py: bgai needs Python 3.11 or later, and this is {sys.version.split()[0]}")
    if Path(sys.prefix).resolve() != VENV.resolve():  # Windows cannot overwrite the Python that is running
        step(sys.executable, "-m", "venv", VENV)
    project = ".[test]" if with_tests else "."
    choices = ["--constraint", "constraints.txt", "--prefer-binary", "--no-compile"]
    step(PYTHON, "-m", "pip", "install", *choices, "--editable", project)
    (VENV / "installed").write_bytes(wanted)
    receipt.write_bytes(wanted)


def hand_over(*arguments: str) -> None:
    """End by running the environment's Python, which gets Ctrl-C and all the time that it needs to save."""
    command = [str(PYTHON), *arguments]
    if not WINDOWS:
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Windows has no true exec, and sends Ctrl-C to both processes
    sys.exit(subprocess.run(command).returncode)


def main(task: str = "--help", *options: str) -> None:
    if task in ("-h", "--help"):
        print(__doc__)
    elif task == "train":
        install(with_tests=False)
        hand_over(str(ROOT / "train.py"), *options)
    elif task == "test":
        install(with_tests=True)
        os.chdir(ROOT)
        hand_over("-m", "pytest", "--numprocesses", "auto", "--maxprocesses", "4", "--dist", "worksteal", *options)
    elif task == "lint" and not options:
        install(with_tests=True)
        step(PYTHON, "-m", "ruff", "check", ".")
        step(PYTHON, "-m", "ruff", "format", "--check", ".")
        step(PYTHON, "-m", "mypy")
    elif task == "install" and not options:
        install(with_tests=True)
    else:
        sys.exit(f"make.py: there is no task {' '.join([task, *options])!r}; see: python make.py --help")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
