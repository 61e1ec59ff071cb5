"""The `bgai` command: finds the subcommand, runs it, and turns errors into one line and an exit status."""

import errno
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from bgai.errors import BgaiError
from bgai.extras import TRAINING_LIBRARIES, why_missing
from bgai.text import plain_text

COMMANDS = (
    "train", "sweep", "compare", "eval", "export", "selfplay", "play", "hint", "rollout", "odds", "analyze", "serve",
    "engine",
)  # fmt: skip
INTERRUPTED = 130


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"bgai {version('bgai')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """A backgammon bot that teaches itself by self-play, then plays, teaches and analyses."""


def _application(names: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # the boxed help shows a flag as if it took a value
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback()(_root)
    for name in names:
        part = import_module(f"bgai.cli.{name}").app
        if len(part.registered_commands) > 1:
            app.add_typer(part, name=name)
        else:
            part.registered_commands[0].name = name
            app.registered_commands += part.registered_commands
    return app


def _fail(message: str, status: int = 1) -> int:
    print(f"bgai: {plain_text(' '.join(message.splitlines()))}", file=sys.stderr)
    return status


def _prepare_streams() -> None:
    """Windows would give pipes and files its old code page, which loses most of the world's names."""
    if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ:
        for stream in (sys.__stdin__, sys.__stdout__, sys.__stderr__):
            if isinstance(stream, io.TextIOWrapper) and stream.encoding != "utf-8":
                stream.reconfigure(encoding="utf-8", errors="replace")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an ASCII locale must not make a name or a λ fatal


def _is_broken_pipe(error: OSError) -> bool:
    if sys.platform == "win32" and (error.errno, error.winerror, error.filename) == (errno.EINVAL, None, None):
        return True
    return isinstance(error, BrokenPipeError)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    words = [os.path.expanduser(word) if word[:2] in ("~/", "~\\") else word for word in words]  # as cmd does not
    _prepare_streams()
    app = _application(words[:1] if words[0] in COMMANDS else COMMANDS)
    try:
        status = app(words, prog_name="bgai", standalone_mode=False)
    except BgaiError as error:
        return _fail(str(error))
    except ModuleNotFoundError as error:
        if error.name not in TRAINING_LIBRARIES:
            raise
        return _fail(why_missing(error.name))
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except OSError as error:
        if _is_broken_pipe(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again at exit
            return 1
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        # Usage errors come from click, which some versions of typer carry a private copy of.
        if not hasattr(error, "format_message"):
            raise
        return _fail(error.format_message(), getattr(error, "exit_code", 2))
    return status if isinstance(status, int) else 0


def run() -> None:
    sys.exit(main())
