"""Positions, cases and random matches shared by the tests of bgai.game and its commands."""

import json
import random
from pathlib import Path

from bgai.game import Match, Position

FIXTURES = Path(__file__).parents[1] / "fixtures"
ALL_ROLLS = [(high, low) for high in range(1, 7) for low in range(1, high + 1)]


def read_cases(name):
    return [json.loads(line) for line in (FIXTURES / name).read_text().splitlines()]


def position(mine, theirs):
    """Both sides as {point: checkers}, in the numbering of the player on roll."""
    return Position.from_board([mine.get(point, 0) - theirs.get(point, 0) for point in range(26)])


def random_position(rng):
    """Any arrangement at all, often crowded into a few points or into the home board."""
    board = [0] * 26
    for sign in (1, -1):
        points = [rng.randint(1, rng.choice([6, 9, 25, 25])) for _ in range(rng.randint(1, 9))]
        for _ in range(rng.randint(1, 15)):
            point = rng.choice(points)
            index = point if sign > 0 else 25 - point
            if board[index] * sign >= 0:
                board[index] += sign
    board[0] = board[0] or -(min(board) == 0)
    return Position.from_board(board)


def act_at_random(match, rng):
    if match.phase == "opening":
        match.open(rng.sample(range(1, 7), 2))
        return
    odds = {"roll": 60, "play": 100, "double": 3, "take": 60, "beaver": 20, "raccoon": 20, "accept": 20, "reject": 20}
    kinds = sorted(match.allowed)
    (kind,) = rng.choices(kinds, [odds.get(kind, 5 if kind == "drop" else 0.3) for kind in kinds])
    if kind == "roll":
        match.roll((rng.randint(1, 6), rng.randint(1, 6)))
    elif kind == "play":
        match.play(rng.choice(match.situation.position.plays(match.situation.dice)))
    elif kind == "resign":
        match.resign(rng.randint(1, 3), rng.randint(0, 1))
    else:
        getattr(match, kind)()


def random_match(rules, seed, actions=600):
    rng = random.Random(seed)
    match = Match(rules, ("Ann", "Bob"))
    for _ in range(actions):
        if not match.is_over:
            act_at_random(match, rng)
    return match
