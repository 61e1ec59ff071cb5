"""Writes a match as Jellyfish .mat text, in the layout that GNU Backgammon writes and imports."""

from collections.abc import Iterator, Mapping

from bgai.game import Action, Game, Match, Position, Situation
from bgai.game.dice import Dice
from bgai.game.game import RESIGNING
from bgai.game.ids.snowie import write_snowie
from bgai.records.identity import shown_name
from bgai.text import counted

_CELL_WIDTH = 27
_LONGEST_TEXT = 100
_SCORE_LINE_MARKS = str.maketrans(":,", "  ")  # gnubg splits the line at colons, and takes ratings from commas

_Turn = tuple[int, str]  # a player, and what that player did


def write_mat(match: Match, tags: Mapping[str, str] | None = None) -> str:
    """The match so far. `tags` are extra headers, such as `{"Event": "Club night"}`."""
    rules = match.rules
    cleaned = [_one_line(name.translate(_SCORE_LINE_MARKS)) for name in match.names]
    names = [shown_name(cleaned, player) for player in (0, 1)]  # gnubg crashes on an empty one
    began_after_crawford = bool(match.games) and match.games[0].start.post_crawford and rules.cube
    crawford = rules.crawford and not (began_after_crawford and max(match.games[0].start.away) > 1)
    switches = {"Crawford": crawford} if rules.length else {"Jacoby": rules.jacoby, "Beaver": rules.beavers}
    variation, usual = (
        ("NackGammon", rules.start) if rules.start == Position.nackgammon() else ("Backgammon", Position.start())
    )
    headers = {**(tags or {}), "Player 1": names[0], "Player 2": names[1], "Variation": variation}
    headers |= {rule: "On" if on else "Off" for rule, on in switches.items()}
    headers["CubeLimit"] = str(rules.max_cube if rules.cube else 1)
    lines = [*(_tag(key, value) for key, value in headers.items()), "", f" {rules.length} point match"]
    for number, game in enumerate(match.games, 1):
        score = game.start.score
        lines += ["", f" Game {number}", f" {f'{names[0]} : {score[0]}':<28}   {names[1]} : {score[1]}"]
        lines += _game_lines(game, usual)
    return "\n".join(lines) + "\n"


def _one_line(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text[:_LONGEST_TEXT]).split())


def _tag(key: str, value: str) -> str:
    key, value = (_one_line(text).replace('"', "'") for text in (key.replace("]", ""), value))
    return f'; [{key} "{value}"]'


def _game_lines(game: Game, usual: Position) -> Iterator[str]:
    start = game.start
    if start.position != usual or start.cube_owner is not None:
        yield _set_position(start)
    if start.position != usual or start.cube > 1 or not start.opening:
        yield f"; Starts at {start.xgid}{' with the opening roll' if start.opening else ''}"
    rows: list[list[str]] = []
    for player, text in _cells(game):
        if not rows or player == 0 or rows[-1][1]:
            rows.append(["", ""])
        rows[-1][player] = text
    last_lines = []
    if result := game.result:
        ending = " and the match" if 0 < start.length <= start.score[result.winner] + result.points else ""
        wins = f" Wins {counted(result.points, 'point')}{ending}"
        if result.winner == 1 and result.how == "dropped":
            rows[-1][1] = wins
        else:
            last_lines = [" " * (33 if result.winner else 5) + wins]
    for number, (left, right) in enumerate(rows, 1):
        # Short rows keep their padding: gnubg would read the right cell of the row above a second time.
        yield f"{number:>3}) {left:<{_CELL_WIDTH}} {right}"
    yield from last_lines


def _set_position(start: Situation) -> str:
    """XG's line for a game that begins elsewhere: the left player's checkers in capitals, then the cube's power."""
    from_left = start.position.flipped() if start.on_roll else start.position
    checkers = Situation(from_left).xgid.removeprefix("XGID=").partition(":")[0]
    sign = {None: 0, 0: -1, 1: 1}[start.cube_owner]
    return f"; Set Pos={checkers}/{sign * (start.cube.bit_length() - 1)}"


def _cells(game: Game) -> Iterator[_Turn]:
    steps = [(now, action) for now, action in game.walk() if action.kind not in RESIGNING]  # only `Wins` shows those
    if game.start.doubled:
        steps.insert(0, (game.start, Action("double", game.start.on_roll)))
    if game.result and steps and steps[-1][1].kind == "double":
        steps.pop()  # it was answered by a resignation, at the old stake
    kinds = [action.kind for _, action in steps]
    for index, (now, action) in enumerate(steps):
        if action.kind == "beaver":
            yield from _beaver(now, action.player, kinds[index + 1 : index + 3])
        elif action.kind == "raccoon":
            yield action.player, f" Raccoons => {2 * now.cube}"
            if kinds[index + 1 : index + 2] not in (["drop"], ["beaver"]):
                yield 1 - action.player, " Takes"
        elif action.kind != "roll":
            yield action.player, _action_text(now, action)
    end = game.situation
    # gnubg makes a forced play for the player who resigned, and that could end the game another way.
    if end.dice and not (game.result and len(end.position.plays(end.dice)) == 1):
        yield end.on_roll, f"{_roll(end.dice)} ???"


def _beaver(now: Situation, player: int, following: list[str]) -> Iterator[_Turn]:
    """gnubg takes `Beavers` as accepted at the next roll, even one in the next game. Without a roll, spell it out."""
    cube = (4 if now.doubled else 2) * now.cube
    if following[:1] == ["raccoon"] or following[1:] in (["play"], ["illegal"]):
        yield player, f" Beavers => {cube}"
        return
    yield player, f" Doubles => {cube}"
    if following != ["drop"]:
        yield now.on_roll, " Takes"


def _action_text(now: Situation, action: Action) -> str:
    if action.play:
        steps = (f"{step.source}/{step.target}{'*' if step.hit else ''}" for step in action.play.steps)
        return " ".join([_roll(action.play.dice), *steps])
    if action.after and action.dice:
        after = now.replace(position=action.after, on_roll=1 - now.on_roll, dice=None)
        return f"{_roll(action.dice)} Illegal play ({write_snowie(after.position.points, vars(after))})"
    return {"double": f" Doubles => {2 * now.cube}", "take": " Takes", "drop": " Drops"}[action.kind]


def _roll(dice: Dice) -> str:
    return f"{dice[0]}{dice[1]}:"
