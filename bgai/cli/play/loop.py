"""The terminal game's loop: whose turn it is, and what the bot does."""

from bgai.cli.play.commands import Commands
from bgai.cli.play.table import GameTable
from bgai.cli.play.words import standing
from bgai.engine.study.asking import running
from bgai.errors import InputError
from bgai.game import Action


def run(table: GameTable) -> None:
    if table.match.phase not in ("opening", "over"):
        running(table.match.situation)  # a saved match may stand in a deadlock
    table.terminal.say(f"{standing(table.match, table.human)} Type help for the commands.", "bold")
    try:
        while not table.match.is_over:
            _take_a_turn(table)
    except EOFError:
        pass
    finally:
        table.leave()


def _take_a_turn(table: GameTable) -> None:
    match, now, manual = table.match, table.match.situation, table.session.manual_dice
    if match.phase == "opening":
        if match.games or manual:
            return _ask(table, "Opening throw: your die, then bgai's" if manual else "Enter for the next game")
    elif now.to_act != table.human:
        with table.terminal.thinking():
            action = table.bot.act(match, table.session.effort, may_resign=True)
        if action.kind != "roll":
            return table.act(action)
        if manual:
            return _ask(table, "bgai's dice")
    elif match.phase == "move" and not (play := now.position.plays(now.dice or ())[0]).steps:
        return table.act(Action("play", table.human, play=play))
    elif match.phase != "roll" or manual or match.allowed & {"double", "raccoon", "drop"}:
        return _ask(table, Commands(table).prompt())
    table.throw(table.session.next_throw())


def _ask(table: GameTable, prompt: str) -> None:
    """Until a line changes the match. Whatever is refused changes nothing."""
    now, commands = table.match.situation, Commands(table)
    if table.match.phase != "opening" and table.shown not in (now, now.replace(dice=None)):  # the prompt has the dice
        table.show_board()
    while True:
        try:
            if commands.obey(table.terminal.ask(prompt)):
                break
        except InputError as error:
            table.terminal.complain(str(error))
        except OSError as error:
            if not error.filename:  # the terminal itself has gone
                raise
            table.terminal.complain(f"cannot write {error.filename}: {error.strerror}")
    table.worth_keeping = True
    table.keep()
