"""The board in pixels, for TensorBoard and for videos of an environment."""

import io
import math
from collections import Counter
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from bgai.game.drawings.text import doing
from bgai.game.position import Play
from bgai.game.situation import Situation
from bgai.rules import BAR, OPPONENT_BAR

PICTURE_SIZE = (440, 372)
_SCALE = 2  # drawn larger and then reduced, for smooth edges
_WIDTH, _HEIGHT = (_SCALE * side for side in PICTURE_SIZE)
_POINT, _RADIUS, _TALLEST = 60, 25, 5
_LEFT, _TOP, _BOTTOM = 24, 32, 600
_MIDDLE, _TRAY_X = (_TOP + _BOTTOM) // 2, _WIDTH - 38
_LIGHT, _DARK, _FRAME = "#fdfaf2", "#23201d", "#5a3f2b"
_RIGHT, _WRONG = "#00803f", "#d0101f"


def decision_picture(board: list[int], title: str, made: Play, best: Play, loss: float) -> bytes:
    """A PNG file. The mover's checkers are light. Arrows show the play made, and the best one if it differs."""
    lines = [(title, _DARK), (f"This net, like the shipped one: {made}", _RIGHT)]
    if made.after != best.after:
        lines[1:] = [(f"This net: {made}, which loses {loss:.3f}", _WRONG), (f"The shipped net: {best}", _RIGHT)]
    image = _large_picture(board, lines)
    draw = ImageDraw.Draw(image)
    if made.after != best.after:
        _draw_arrows(draw, board, made, _WRONG, shift=-7)
    _draw_arrows(draw, board, best, _RIGHT, shift=7)
    png = io.BytesIO()
    image.reduce(_SCALE).quantize(128, Image.Quantize.FASTOCTREE).save(png, "PNG")
    return png.getvalue()


def situation_picture(now: Situation, bottom: int) -> Image.Image:
    """The `bottom` player's checkers are light."""
    lines = []
    for name, player in ("Light", bottom), ("Dark", 1 - bottom):
        score = f", score {now.score[player]} of {now.length}" if now.length else ""
        cube = f", owns the {now.cube}-cube" if now.cube_owner == player else ""
        lines.append((f"{name}{score}{cube}. {doing(now, player)}", _DARK))
    position = now.position if now.on_roll == bottom else now.position.flipped()
    return _large_picture(position.points, lines).reduce(_SCALE)


def _large_picture(board: Sequence[int], lines: list[tuple[str, str]]) -> Image.Image:
    """The checkers, above lines of text, each with its colour."""
    image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    draw, small, large = ImageDraw.Draw(image), ImageFont.load_default(20), ImageFont.load_default(28)
    draw.rectangle((0, 0, _WIDTH, _BOTTOM + _TOP), _FRAME)
    for left in (_LEFT, _LEFT + 7 * _POINT):
        draw.rectangle((left, _TOP, left + 6 * _POINT, _BOTTOM), "#d9c69f")
    for point in range(1, BAR):
        x, edge, inward = _place(point)
        corners = [(x - _POINT // 2, edge), (x + _POINT // 2, edge), (x, edge + inward * 240)]
        draw.polygon(corners, "#b58a5e" if point % 2 else "#9aa892")
        draw.text((x, edge - inward * _TOP // 2), str(point), _LIGHT, small, anchor="mm")
    for point, count in enumerate(board):
        colour, ink = (_LIGHT, _DARK) if count > 0 else (_DARK, _LIGHT)
        for height in range(1, min(abs(count), _TALLEST) + 1):
            x, y = _centre(point, height)
            draw.ellipse((x - _RADIUS, y - _RADIUS, x + _RADIUS, y + _RADIUS), colour, "#8a7a58", 2)
        if abs(count) > _TALLEST:
            draw.text((x, y), str(abs(count)), ink, large, anchor="mm")
    for number, (line, colour) in enumerate(lines):
        draw.text((8, _BOTTOM + _TOP + 6 + 34 * number), line, colour, large)
    return image


def _place(point: int) -> tuple[int, int, int]:
    """A point's x, where its stack starts, and which way that grows."""
    if point in (BAR, OPPONENT_BAR):
        return _LEFT + 13 * _POINT // 2, _MIDDLE, -1 if point == BAR else 1
    column = 12 - point if point <= 12 else point - 13
    x = _LEFT + _POINT * (column + (column >= 6)) + _POINT // 2
    return (x, _BOTTOM, -1) if point <= 12 else (x, _TOP, 1)


def _centre(point: int, height: int) -> tuple[int, int]:
    x, edge, inward = _place(point)
    return x, edge + inward * _RADIUS * (2 * min(height, _TALLEST) - 1)


def _draw_arrows(draw: ImageDraw.ImageDraw, board: list[int], play: Play, colour: str, shift: int) -> None:
    """`shift` keeps a step that is in both plays from hiding itself."""
    heights = Counter({point: count for point, count in enumerate(board) if count > 0})
    for step in play.steps:
        x1, y1 = _centre(step.source, heights[step.source])
        heights[step.source] -= 1
        heights[step.target] += 1
        x2, y2 = _centre(step.target, heights[step.target]) if step.target else (_TRAY_X, _BOTTOM - 40 * heights[0])
        tail, tip = (x1 + shift, y1 + shift), (x2 + shift, y2 + shift)
        back = math.atan2(y1 - y2, x1 - x2)
        barbs = [(tip[0] + 26 * math.cos(back + turn), tip[1] + 26 * math.sin(back + turn)) for turn in (-0.45, 0.45)]
        draw.line([tail, tip], colour, 6)
        draw.polygon([tip, *barbs], colour)
