"""The terminal game's table: each action is made here, shown and kept."""

from pathlib import Path

from bgai.cli.board import render_board
from bgai.cli.play import words
from bgai.cli.play.recorder import Recorder
from bgai.cli.play.session import Session
from bgai.cli.play.terminal import Terminal
from bgai.engine.bot import Bot
from bgai.game import Action, Play, Situation
from bgai.text import shell_word


class GameTable:
    def __init__(self, session: Session, bot: Bot, terminal: Terminal, recorder: Recorder) -> None:
        self.session, self.bot, self.terminal = session, bot, terminal
        self.match, self.human = session.match, session.human
        self.recorder = recorder
        self.shown: Situation | None = None
        self.worth_keeping = False  # a match that the player never touched must not bury one that he did
        self._warned = False

    def throw(self, dice: tuple[int, int]) -> None:
        """The next roll. An opening throw has the die of player 0 first."""
        if self.match.phase == "opening":
            self.match.open(dice)
            starter = "You start" if self.match.to_act == self.human else "bgai starts"
            crawford = ", the Crawford game" if self.match.situation.crawford else ""
            self.terminal.say(f"\nGame {len(self.match.games)}{crawford}", "bold")
            self.terminal.say(f"You throw {dice[self.human]} and bgai {dice[1 - self.human]}. {starter}.")
        else:
            self.match.roll(dice)
        self.keep()

    def act(self, action: Action) -> None:
        before = self.match.situation
        self.match.apply(action)
        self.keep()
        self.terminal.say(words.narrate(before, action, self.human), "" if action.player == self.human else "cyan")
        if action.kind == "reject" and action.player != self.human:
            self._name_a_price(before)
        if result := self.match.games[-1].result:
            if result.how == "played":
                self.show_board()
            self.terminal.say(words.game_over(result, self.human), "bold")
            ending = words.match_over if self.match.is_over else words.standing
            self.terminal.say(ending(self.match, self.human), "bold")

    def _name_a_price(self, offer: Situation) -> None:
        enough = offer.resignation < 2 and self.bot.accepts_resignation(offer, self.human, 2, self.session.effort)
        self.terminal.say(f"It would accept: resign {'gammon' if enough else 'backgammon'}")

    @property
    def situation(self) -> Situation:
        """Between games, the end of the last one."""
        return self.match.games[-1].situation if self.match.games else self.match.situation

    def show_board(self) -> None:
        self.shown = self.situation
        self.terminal.say()
        self.terminal.say(render_board(self.shown, bottom=self.human, names=self.match.names, marks=self._last_play()))

    def _last_play(self) -> Play | None:
        actions = self.match.games[-1].actions if self.match.games else []
        return next((action.play for action in reversed(actions) if action.play), None)

    def keep(self) -> None:
        if not self.worth_keeping:
            return
        try:
            self.session.keep()
        except OSError as error:
            if not self._warned:
                self.terminal.complain(f"this match cannot be kept for later: {error.filename}: {error.strerror}")
            self._warned = True

    def leave(self) -> None:
        if self.match.is_over or self.session.record:
            self.announce_record(self._write_record())
        if self.match.is_over:
            self.session.forget()
        elif self.session.kept_at:
            self.terminal.say("The match is kept. Pick it up with: bgai play --resume")

    def _write_record(self) -> Path:
        try:
            return self.recorder.write()
        except OSError as error:
            if not self.session.record:
                raise
            self.terminal.complain(f"cannot write {error.filename}: {error.strerror}")
            self.recorder.forget()
            return self.recorder.write()

    def announce_record(self, path: Path) -> None:
        self.terminal.say(f"Saved. Review it with: bgai analyze {shell_word(path)}")
