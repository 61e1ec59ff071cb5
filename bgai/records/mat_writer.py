"""Writes a match as Jellyfish .mat text, in the layout that GNU Backgammon writes and imports."""

from collections.abc import Iterator, Mapping

from bgai.game import Action, Game, Match, Position, Situation
from bgai.records.mat_reader import SETUP_TAG
from bgai.records.snowie import write_snowie
from bgai.records.wording import counted

_CELL_WIDTH = 27
_LONGEST_TEXT = 100
_ANY_DICE = (2, 1)

_Cell = tuple[int, str]  # a player, and what that player did


def write_mat(match: Match, tags: Mapping[str, str] | None = None) -> str:
    """The match so far. `tags` are extra headers, such as `{"Event": "Club night"}`."""
    rules = match.rules
    # gnubg splits the score line at colons, and takes what follows a comma for a rating.
    names = [_one_line(name.replace(":", " ").replace(",", " ")) for name in match.names]
    switches = {"Crawford": rules.crawford} if rules.length else {"Jacoby": rules.jacoby, "Beaver": rules.beavers}
    headers = {**(tags or {}), "Player 1": names[0], "Player 2": names[1], "Variation": "Backgammon"}
    headers |= {rule: "On" if on else "Off" for rule, on in switches.items()}
    headers["CubeLimit"] = str(rules.max_cube if rules.cube else 1)
    lines = [_tag(key, value) for key, value in headers.items()]
    lines += ["", f" {rules.length} point match"]
    for number, game in enumerate(match.games, 1):
        score = game.start.score
        lines += ["", f" Game {number}", f" {f'{names[0]} : {score[0]}':<28}   {names[1]} : {score[1]}"]
        lines += _game_lines(game, needs_setup=_needs_setup(game.start, is_first=number == 1))
    return "\n".join(lines) + "\n"


def _one_line(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text[:_LONGEST_TEXT]).split())


def _tag(key: str, value: str) -> str:
    key, value = (_one_line(text).replace('"', "'") for text in (key.replace("]", ""), value))
    return f'; [{key} "{value}"]'


def _needs_setup(start: Situation, is_first: bool) -> bool:
    return not start.opening or start.cube > 1 or (is_first and start.post_crawford and max(start.away) > 1)


def _game_lines(game: Game, needs_setup: bool) -> Iterator[str]:
    cells: list[_Cell] = []
    if needs_setup:
        start = game.start.replace(dice=None, doubled=False, beavered=False, resignation=0, resigner=None)
        cells += _lead_in(start)
        yield _tag(SETUP_TAG, f"{start.xgid} {len(cells)}")
    cells += _cells(game)
    rows: list[list[str]] = []
    for player, text in cells:
        if not rows or player == 0 or rows[-1][1]:
            rows.append(["", ""])
        rows[-1][player] = text
    for number, (left, right) in enumerate(rows, 1):
        yield f"{number:>3}) {left:<{_CELL_WIDTH}} {right}".rstrip()
    if result := game.result:
        ending = " and the match" if 0 < game.start.length <= game.start.score[result.winner] + result.points else ""
        yield f"{'':<{34 if result.winner else 6}}Wins {counted(result.points, 'point')}{ending}"


def _cells(game: Game) -> Iterator[_Cell]:
    """Resignations leave no cell: one that was accepted is just the `Wins` line."""
    offered = game.start if game.start.doubled else None
    unplayed = game.start if game.start.dice else None
    for now, action in game.walk():
        if action.kind == "double":
            offered = now
        elif action.kind == "roll":
            unplayed = now.replace(dice=action.dice)
        elif text := _action_text(now, action):
            if offered:
                yield _double(offered.on_roll, offered.cube)
            yield action.player, text
            offered = unplayed = None
    if offered and not game.result:
        yield _double(offered.on_roll, offered.cube)
    if unplayed and unplayed.dice:
        yield unplayed.on_roll, f"{_roll(unplayed.dice)} ???"


def _action_text(now: Situation, action: Action) -> str | None:
    if action.play:
        steps = (f"{step.source}/{step.target}{'*' if step.hit else ''}" for step in action.play.steps)
        return " ".join([_roll(action.play.dice), *steps])
    if action.after and action.dice:
        return _board_change(action.dice, now.replace(position=action.after, on_roll=1 - now.on_roll, dice=None))
    answers = {
        "take": " Takes",
        "drop": " Drops",
        "beaver": f" Beavers => {4 * now.cube}",
        "raccoon": f" Raccoons => {2 * now.cube}",
    }
    return answers.get(action.kind)


def _roll(dice: tuple[int, int]) -> str:
    return f"{dice[0]}{dice[1]}:"


def _double(player: int, cube: int) -> _Cell:
    return player, f" Doubles => {2 * cube}"


def _board_change(dice: tuple[int, int], after: Situation) -> str:
    return f"{_roll(dice)} Illegal play ({write_snowie(after)})"


def _lead_in(start: Situation) -> Iterator[_Cell]:
    """The format cannot start from a position. These cells bring other programs to its cube and its checkers."""

    def pass_turn_to(player: int) -> _Cell:
        position = start.position if player == start.on_roll else start.position.flipped()
        return 1 - player, _board_change(_ANY_DICE, start.replace(position=position, on_roll=player))

    if start.position == Position.start() and start.cube_owner is None:
        return
    doubles = 0 if start.cube_owner is None else start.cube.bit_length() - 1
    player = start.on_roll if start.cube_owner is None else (start.cube_owner + doubles) % 2
    yield pass_turn_to(player)
    for power in range(doubles):
        yield _double(player, 2**power)
        player = 1 - player
        yield player, " Takes"
        if power + 1 < doubles or player == start.on_roll:
            yield pass_turn_to(player)
