"""A position as a small SVG picture, with arrows for the best play and the one made."""

from collections import Counter
from collections.abc import Iterator

from bgai.game import Play, Situation
from bgai.rules import BAR, OPPONENT_BAR

_WIDTH, _HEIGHT = 440, 316
_POINT, _RADIUS = 28, 12
_LEFT, _TOP = 38, 18
_BOTTOM, _MIDDLE = _HEIGHT - _TOP, _HEIGHT // 2
_HALF = 6 * _POINT
_BAR_X = _LEFT + _HALF + _POINT // 2
_CUBE_X, _TRAY_X = _LEFT // 2, _WIDTH - _LEFT // 2
_TALLEST = 5
_SPOTS = {1: "4", 2: "26", 3: "246", 4: "0268", 5: "02468", 6: "023568"}  # cells of a 3 by 3 grid


def board_definitions() -> str:
    """What all the boards of a page share: put it in the page once."""
    parts = [f'<rect width="{_WIDTH}" height="{_HEIGHT}" rx="8" fill="#5a3f2b"/>']
    for left in (_LEFT, _LEFT + _HALF + _POINT):
        parts.append(f'<rect x="{left}" y="{_TOP}" width="{_HALF}" height="{_BOTTOM - _TOP}" fill="#d9c69f"/>')
    for point in range(1, BAR):
        x, (edge, inward) = _x(point), _edge(point)
        colour = "#b58a5e" if point % 2 else "#9aa892"
        corners = f"{x - _POINT // 2},{edge} {x + _POINT // 2},{edge} {x},{edge + inward * 118}"
        parts.append(f'<polygon points="{corners}" fill="{colour}"/>')
        label = f'x="{x}" y="{edge - inward * 9 + 4}" font-size="10" text-anchor="middle" fill="#eadfc8"'
        parts.append(f"<text {label}>{point}</text>")
    heads = "".join(
        f'<marker id="{name}-head" viewBox="0 0 6 6" refX="4" refY="3" markerWidth="11" markerHeight="11" '
        f'markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0 6 3 0 6z" fill="{colour}"/></marker>'
        for name, colour in (("best", "#00803f"), ("made", "#d0101f"))
    )
    empty = f'<g id="empty-board">{"".join(parts)}</g>'
    return f'<svg width="0" height="0" style="position:absolute" aria-hidden="true"><defs>{heads}{empty}</defs></svg>'


def board_svg(situation: Situation, bottom: int, best: Play | None = None, made: Play | None = None) -> str:
    """The board from the side of player `bottom`, whose plays the arrows show."""
    position = situation.position if bottom == situation.on_roll else situation.position.flipped()
    board: list[int] = position.board[: BAR + 1].tolist()
    parts = ['<use href="#empty-board"/>']
    for point, count in enumerate(board):
        parts += _stack(point, abs(count), bottom if count > 0 else 1 - bottom)
    for player, off, edge, inward in ((bottom, position.off[0], _BOTTOM, -1), (1 - bottom, position.off[1], _TOP, 1)):
        for index in range(off):
            y = edge + inward * (7 * index + 3) - 3
            parts.append(f'<rect class="p{player}" x="{_TRAY_X - 12}" y="{y}" width="24" height="6" rx="2"/>')
    parts += [_cube(situation, bottom), *_dice(situation)]
    for style, play in (("made", made), ("best", best)):
        parts += _arrows(board, play, style) if play else ()
    label = f"Position {situation.position.id}"
    return f'<svg class="board" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">{"".join(parts)}</svg>'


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
        yield f'<circle class="p{player}" cx="{x}" cy="{y}" r="{_RADIUS - 0.5}"/>'
    if count > _TALLEST:
        yield f'<text class="on-p{player}" x="{x}" y="{y + 5}">{count}</text>'


def _cube(situation: Situation, bottom: int) -> str:
    if not situation.has_cube or situation.crawford:
        return ""
    x, y, value = _CUBE_X, _MIDDLE, situation.cube
    if situation.doubled:
        x, value = _LEFT + _HALF // 2, 2 * value
    elif situation.cube_owner is not None:
        y = _BOTTOM - 13 if situation.cube_owner == bottom else _TOP + 13
    face = f'<rect x="{x - 13}" y="{y - 13}" width="26" height="26" rx="4" fill="#fff" stroke="#8a7a58"/>'
    return f'{face}<text class="on-p0" x="{x}" y="{y + 5}">{value}</text>'


def _dice(situation: Situation) -> Iterator[str]:
    player = situation.on_roll
    for shift, die in zip((-16, 16), situation.dice or (), strict=False):
        x = _BAR_X + (_POINT + _HALF) // 2 + shift
        yield f'<rect class="p{player}" x="{x - 12}" y="{_MIDDLE - 12}" width="24" height="24" rx="4"/>'
        for row, column in (divmod(int(spot), 3) for spot in _SPOTS[die]):
            yield f'<circle class="on-p{player}" cx="{x + 6 * column - 6}" cy="{_MIDDLE + 6 * row - 6}" r="2.2"/>'


def _arrows(board: list[int], play: Play, style: str) -> Iterator[str]:
    heights = Counter({point: count for point, count in enumerate(board) if count > 0})
    bend = 0.12 if style == "best" else -0.12  # so that a step in both plays shows twice
    for step in play.steps:
        x1, y1 = _centre(step.source, heights[step.source])
        heights[step.source] -= 1
        heights[step.target] += 1
        off = (_TRAY_X, _MIDDLE + 8 + 8 * heights[0])
        x2, y2 = _centre(step.target, heights[step.target]) if step.target else off
        control = f"{(x1 + x2) / 2 + bend * (y2 - y1):.0f} {(y1 + y2) / 2 - bend * (x2 - x1):.0f}"
        yield f'<path class="arrow {style}" d="M{x1} {y1}Q{control} {x2} {y2}"/>'
