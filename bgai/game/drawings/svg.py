"""A position as a small SVG picture, with arrows for the best play and the one made."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from bgai.game.steps import Fields, Points, Step, turned_round
from bgai.rules import BAR, CHECKERS, OPPONENT_BAR

_WIDTH, _HEIGHT = 440, 316
_POINT, _RADIUS = 28, 12
_LEFT, _TOP = 38, 18
_BOTTOM, _MIDDLE = _HEIGHT - _TOP, _HEIGHT // 2
_HALF = 6 * _POINT
_BAR_X = _LEFT + _HALF + _POINT // 2
_CUBE_X, _TRAY_X = _LEFT // 2, _WIDTH - _LEFT // 2
_TALLEST = 5
_CAPTION = 22
_CHECKERS = ('fill="#fffaee" stroke="#5f5038"', 'fill="#37414f" stroke="#12161c"')
_INKS = ('fill="#23201c"', 'fill="#fff"')
_ARROWS = {"made": ("#d0101f", 'stroke-width="2.5" stroke-dasharray="5 5"'), "best": ("#00803f", 'stroke-width="3.5"')}
_SPOTS = {1: "4", 2: "26", 3: "246", 4: "0268", 5: "02468", 6: "023568"}  # cells of a 3 by 3 grid


def board_definitions() -> str:
    """What all the `shared` boards of a page have in common: put it in the page once."""
    defs = f'<defs><g id="empty-board">{_empty_board()}</g></defs>'
    return f'<svg width="0" height="0" style="position:absolute" aria-hidden="true">{defs}</svg>'


def _empty_board() -> str:
    parts = [f'<rect width="{_WIDTH}" height="{_HEIGHT + _CAPTION}" rx="8" fill="#5a3f2b"/>']
    for left in (_LEFT, _LEFT + _HALF + _POINT):
        parts.append(f'<rect x="{left}" y="{_TOP}" width="{_HALF}" height="{_BOTTOM - _TOP}" fill="#d9c69f"/>')
    for point in range(1, BAR):
        x, (edge, inward) = _x(point), _edge(point)
        colour = "#b58a5e" if point % 2 else "#9aa892"
        corners = f"{x - _POINT // 2},{edge} {x + _POINT // 2},{edge} {x},{edge + inward * 118}"
        parts.append(f'<polygon points="{corners}" fill="{colour}"/>')
        label = f'x="{x}" y="{edge - inward * 9 + 4}" font-size="10" text-anchor="middle" fill="#eadfc8"'
        parts.append(f"<text {label}>{point}</text>")
    return "".join(parts)


def board_svg(
    points: Points,
    now: Fields | None = None,
    bottom: int = 0,
    best: Sequence[Step] = (),
    made: Sequence[Step] = (),
    shared: bool = False,
) -> str:
    """The board from the side of player `bottom`, whose plays the arrows show.

    `points` are seen by the player on roll, and `now` has the other fields of a `Situation`.
    """
    board = turned_round(points) if now and bottom != now["on_roll"] else points
    parts = ['<use href="#empty-board"/>' if shared else _empty_board()]
    for point, count in enumerate(board):
        parts += _stack(point, abs(count), bottom if count > 0 else 1 - bottom)
    pips = []
    for player, side, edge, inward in ((bottom, board, _BOTTOM, -1), (1 - bottom, turned_round(board), _TOP, 1)):
        pips.append(sum(point * count for point, count in enumerate(side) if count > 0))
        for index in range(CHECKERS - sum(count for count in side if count > 0)):
            y = edge + inward * (7 * index + 3) - 3
            parts.append(f'<rect {_CHECKERS[player]} x="{_TRAY_X - 12}" y="{y}" width="24" height="6" rx="2"/>')
    parts += [_cube(now, bottom), *_dice(now)] if now else []
    parts += [*_arrows(board, made, "made"), *_arrows(board, best, "best")]
    caption = " · ".join([*(_stakes(now, bottom) if now else ()), f"pips {pips[0]} to {pips[1]}"])
    parts.append(f'<text x="{_WIDTH // 2}" y="{_HEIGHT + 13}" font-size="12" fill="#fffaee">{caption}</text>')
    return (
        f'<svg class="board" xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT + _CAPTION}" '
        f'width="{_WIDTH}" style="max-width:100%" role="img" aria-label="A backgammon board. {caption}" '
        f'font-family="sans-serif" font-size="13" text-anchor="middle">{"".join(parts)}</svg>'
    )


def _stakes(now: Fields, bottom: int) -> Iterator[str]:
    """As the bottom player sees them."""
    score = now["score"][bottom], now["score"][1 - bottom]
    yield f"Score {score[0]}–{score[1]}, match to {now['length']}" if now["length"] else "Money"
    rules = {
        "Crawford": now["crawford"],
        "Jacoby": now["jacoby"],
        "beavers": now["beavers"],
        "no cube": now["max_cube"] == 1,
    }
    yield from (name for name, applies in rules.items() if applies)


def _x(point: int) -> int:
    if point in (BAR, OPPONENT_BAR):
        return _BAR_X
    column = 12 - point if point <= 12 else point - 13
    return _LEFT + _POINT * (column + (column >= 6)) + _POINT // 2


def _edge(point: int) -> tuple[int, int]:
    """Where a point's stack starts, and which way it grows. On the bar, checkers wait beside the board they enter."""
    if point in (BAR, OPPONENT_BAR):
        return (_MIDDLE - 16, -1) if point == BAR else (_MIDDLE + 16, 1)
    return (_BOTTOM, -1) if point <= 12 else (_TOP, 1)


def _centre(point: int, height: int) -> tuple[int, int]:
    """Of the `height`th checker on a point."""
    edge, inward = _edge(point)
    return _x(point), edge + inward * _RADIUS * (2 * min(height, _TALLEST) - 1)


def _stack(point: int, count: int, player: int) -> Iterator[str]:
    for height in range(1, min(count, _TALLEST) + 1):
        x, y = _centre(point, height)
        yield f'<circle {_CHECKERS[player]} cx="{x}" cy="{y}" r="{_RADIUS - 0.5}"/>'
    if count > _TALLEST:
        yield f'<text {_INKS[player]} font-weight="700" x="{x}" y="{y + 5}">{count}</text>'


def _cube(now: Fields, bottom: int) -> str:
    if now["max_cube"] == 1 or now["crawford"]:
        return ""
    x, y, value = _CUBE_X, _MIDDLE, now["cube"]
    if now["doubled"]:
        x, value = _LEFT + _HALF // 2, 2 * value
    elif now["cube_owner"] is not None:
        y = _BOTTOM - 13 if now["cube_owner"] == bottom else _TOP + 13
    face = f'<rect x="{x - 13}" y="{y - 13}" width="26" height="26" rx="4" fill="#fff" stroke="#8a7a58"/>'
    return f'{face}<text {_INKS[0]} font-weight="700" x="{x}" y="{y + 5}">{value}</text>'


def _dice(now: Fields) -> Iterator[str]:
    player = now["on_roll"]
    for shift, die in zip((-16, 16), now["dice"] or (), strict=False):
        x = _BAR_X + (_POINT + _HALF) // 2 + shift
        yield f'<rect {_CHECKERS[player]} x="{x - 12}" y="{_MIDDLE - 12}" width="24" height="24" rx="4"/>'
        for row, column in (divmod(int(spot), 3) for spot in _SPOTS[die]):
            yield f'<circle {_INKS[player]} cx="{x + 6 * column - 6}" cy="{_MIDDLE + 6 * row - 6}" r="2.2"/>'


def _arrows(board: Points, steps: Sequence[Step], style: str) -> Iterator[str]:
    heights = Counter({point: count for point, count in enumerate(board) if count > 0})
    colour, line = _ARROWS[style]
    bend = 0.12 if style == "best" else -0.12  # so that a step in both plays shows twice
    for step in steps:
        x1, y1 = _centre(step.source, heights[step.source])
        heights[step.source] -= 1
        heights[step.target] += 1
        off = (_TRAY_X, _MIDDLE + 8 + 8 * heights[0])
        x2, y2 = _centre(step.target, heights[step.target]) if step.target else off
        x, y = (x1 + x2) / 2 + bend * (y2 - y1), (y1 + y2) / 2 - bend * (x2 - x1)
        turn = math.degrees(math.atan2(y2 - y, x2 - x))
        curve = f"M{x1} {y1}Q{x:.0f} {y:.0f} {x2} {y2}"
        yield f'<path class="arrow {style}" d="{curve}" fill="none" stroke="{colour}" {line} stroke-linecap="round"/>'
        yield f'<path d="M-7-5.5 5 0-7 5.5z" fill="{colour}" transform="translate({x2} {y2})rotate({turn:.0f})"/>'
