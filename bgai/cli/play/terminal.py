"""Reading lines from the player and printing for him, on a terminal or through pipes."""

import contextlib
import io
import sys
from contextlib import AbstractContextManager

from rich.text import Text

from bgai.cli.common import console
from bgai.cli.play.session import Session, last_left
from bgai.cli.play.words import standing
from bgai.errors import InputError
from bgai.text import plain_text


class Terminal:
    def __init__(self) -> None:
        self._screen = console()
        self._typed = sys.stdin.isatty()
        if isinstance(sys.stdin, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):
                sys.stdin.reconfigure(errors="replace")
        if self._typed:
            with contextlib.suppress(ImportError):
                import readline  # noqa: F401  (gives `input` line editing and history)

    def say(self, text: str | Text = "", style: str = "") -> None:
        if isinstance(text, str):
            text = Text("\n".join(map(plain_text, text.split("\n"))), style)
        self._screen.print(text, soft_wrap=True)

    def complain(self, message: str) -> None:
        self.say(f"{message[:1].upper()}{message[1:]}{'' if message.endswith(('.', '?')) else '.'}", "yellow")

    def ask(self, prompt: str) -> str:
        """Raises EOFError when the input ends."""
        try:
            line = input(f"{prompt}> ")
        except (EOFError, KeyboardInterrupt):
            print()
            raise
        if not self._typed:
            self.say(line[:200])  # so that a piped session reads like a typed one
        return line.strip().removeprefix("\ufeff")

    def thinking(self) -> AbstractContextManager[object]:
        return self._screen.status("") if self._screen.is_terminal else contextlib.nullcontext()

    def offer_to_resume(self) -> Session | None:
        try:
            left = last_left()
        except InputError as error:
            self.complain(f"an unfinished match cannot be picked up: {error}")
            return None
        if left is None:
            return None
        self.say(f"You left a game unfinished. {standing(left.match, left.human)}")
        while True:
            try:
                answer = self.ask("Pick it up? Enter for yes, n for a new match").lower()
            except EOFError:
                raise KeyboardInterrupt from None
            if answer in ("", "y", "yes", "n", "no", "new"):
                return None if answer.startswith("n") else left
