"""What a line typed in the terminal game means."""

import difflib
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rich.text import Text

from bgai.cli.hint.report import SHOWN_PLAYS, advice_text, advise, play_text
from bgai.cli.play import words
from bgai.cli.play.table import GameTable
from bgai.errors import InputError
from bgai.game import Action, Play, UnreadablePlayError
from bgai.game.dice import format_dice, read_dice
from bgai.game.errors import quoted
from bgai.records.review.shapes import CUBE_ACTIONS

_SHORT = {
    "h": "hint", "m": "moves", "u": "undo", "b": "board", "q": "quit", "r": "roll", "d": "double", "t": "take",
    "p": "pass", "?": "help", "exit": "quit", "drop": "pass", "redouble": "double", "decline": "reject",
}  # fmt: skip
_LEVELS = {"": 1, "single": 1, "single game": 1, "gammon": 2, "backgammon": 3, "1": 1, "2": 2, "3": 3}
_LIST_WIDTH = 80


class Commands:
    def __init__(self, table: GameTable) -> None:
        self._table = table
        self._match, self._human, self._say = table.match, table.human, table.terminal.say
        self._listed: list[Play] = []  # the numbered list last shown this turn
        self._looks: dict[str, Callable[[], None]] = {
            "help": partial(self._say, words.HELP),
            "hint": self._hint,
            "moves": self._moves,
            "board": table.show_board,
            "id": lambda: self._say(f"GNUbg ID {table.situation.gnubg_id}\n{table.situation.xgid}"),
            "quit": self._quit,
        }
        self._acts: dict[str, Callable[[], None]] = {
            "undo": self._undo,
            "roll": partial(self._roll, ""),
            **{
                word: partial(self._decide, CUBE_ACTIONS.get(word, word))
                for word in ("double", "take", "pass", "beaver", "raccoon", "accept", "reject")
            },
        }

    def prompt(self) -> str:
        """For the player's own turn."""
        now, allowed = self._match.situation, self._match.allowed
        if now.resignation:
            return "accept or reject"
        if now.doubled:
            return "take, pass or beaver" if "beaver" in allowed else "take or pass"
        if now.dice:
            first, *others = now.position.plays(now.dice)
            return f"Your {format_dice(now.dice)}" + ("" if others else f" is forced: Enter for {first}")
        choices = [word for word in ("double", "raccoon", "pass") if CUBE_ACTIONS.get(word, word) in allowed]
        return ", or ".join(["Your dice" if self._table.session.manual_dice else "Enter to roll", *choices])

    def obey(self, line: str) -> bool:
        """Whether the line changed the match. Raises InputError, having changed nothing, if it cannot be obeyed."""
        first, rest = [*line.split(maxsplit=1), "", ""][:2]
        word = self._full_word(first.lower())
        if word == "save":
            self._save(rest)
            return False
        if word in self._looks and not rest:
            self._looks[word]()
            return False
        if word in self._acts and not rest:
            self._acts[word]()
        elif word == "resign":
            self._resign(rest)
        elif line and not re.search(r"\d|bar|off", line, re.IGNORECASE):
            close = difflib.get_close_matches(word, [*self._looks, *self._acts, "resign", "save"], n=1)
            advice = f"Did you mean {close[0]}?" if close else "Type help for the list."
            raise InputError(f"there is no command {quoted(line)}. {advice}")
        elif self._match.phase == "move":
            self._move(line)
        else:
            self._roll(rest if word == "roll" else line)
        return True

    def _full_word(self, word: str) -> str:
        if self._match.phase == "resigned" and word in ("a", "y", "yes", "r", "n", "no"):
            return "accept" if word in ("a", "y", "yes") else "reject"
        if self._match.phase == "doubled" and word in ("d", "accept", "reject"):
            return "take" if word == "accept" else "pass"
        return _SHORT.get(word, word)

    def _move(self, line: str) -> None:
        now = self._match.situation
        plays = now.position.plays(now.dice or ())
        if not line and len(plays) > 1:
            raise InputError(f"type a play, like {plays[0]}, or moves to see them all")
        if number := re.fullmatch(r"#?([0-9]{1,4})\.?", line):
            if not 1 <= int(number[1]) <= len(self._listed):
                raise UnreadablePlayError(f"there is no play number {number[1]}: moves and hint give numbered lists")
            play = self._listed[int(number[1]) - 1]
        else:
            play = now.position.parse_play(line, now.dice or ()) if line else plays[0]
        self._table.act(Action("play", self._human, play=play))

    def _roll(self, line: str) -> None:
        match, session = self._match, self._table.session
        if match.phase not in ("opening", "roll"):
            raise InputError("the dice are already rolled" if match.phase == "move" else f"answer {self.prompt()}")
        if not session.manual_dice:
            if line:
                raise InputError("the dice come first: press Enter")
            self._table.throw(session.next_throw())
        else:
            mine, theirs = read_dice(line)
            self._table.throw((theirs, mine) if self._human else (mine, theirs))

    def _decide(self, kind: str) -> None:
        self._need_a_game()
        self._table.act(Action(kind, self._human))

    def _resign(self, level: str) -> None:
        self._need_a_game()
        if (value := _LEVELS.get(level.lower().removeprefix("a "))) is None:
            raise InputError("type resign, resign gammon or resign backgammon")
        self._table.act(Action("resign", self._human, value=value))

    def _need_a_game(self) -> None:
        if self._match.phase == "opening":
            raise InputError("no game is being played")

    def _undo(self) -> None:
        """Back to the last thing that the player typed."""
        match, manual = self._match, self._table.session.manual_dice

        def typed(action: Action) -> bool:
            if action.kind == "roll":
                return manual
            return action.player == self._human and not (action.play and not action.play.steps)

        if manual and match.games and match.situation.opening and match.phase == "roll":
            match.games.pop()  # only the throw for the start has been typed
        elif any(typed(action) for game in match.games for action in game.actions):
            while not typed(match.undo()):
                pass
        else:
            raise InputError("there is nothing to undo")
        self._say("Taken back.")

    def _hint(self) -> None:
        self._need_a_game()
        table, now = self._table, self._match.situation
        if now.to_act != self._human:
            raise InputError("it is bgai's turn")
        if now.opening:
            raise InputError("there is nothing to decide before the first roll")
        if now.resigner is not None:
            enough = table.bot.accepts_resignation(now, now.resigner, now.resignation, table.session.effort)
            self._say("Accept: playing on would win no more." if enough else "Reject: playing on is worth more.")
            return
        with table.terminal.thinking():
            (advice,) = advise(table.bot, [now], table.session.effort)
        self._say(advice_text(now, advice, SHOWN_PLAYS))
        if isinstance(advice, list):
            self._listed = [ranked.play for ranked in advice[:SHOWN_PLAYS]]

    def _moves(self) -> None:
        now = self._match.situation
        if self._match.phase != "move":
            raise InputError("there is no roll to play")
        self._listed = sorted(now.position.plays(now.dice or ()), key=lambda play: play.steps, reverse=True)
        entries = [f"{number:>3}. {play_text(play)}" for number, play in enumerate(self._listed, 1)]
        width = max(map(len, entries)) + 1
        rows = -(-len(entries) // (_LIST_WIDTH // width))
        lines = ("".join(entry.ljust(width) for entry in entries[row::rows]).rstrip() for row in range(rows))
        self._say(Text("\n".join(lines)))

    def _save(self, name: str) -> None:
        if name:
            self._table.recorder.choose("save", Path(name.strip("\"'")))
        self._table.announce_record(self._table.recorder.write())

    def _quit(self) -> None:
        raise EOFError
