"""A slow, obviously right move generator, and random boards to try it on."""

import numpy as np


def slow_moves(board, die):
    mine = [point for point in range(1, 26) if board[point] > 0]
    for source in [25] if 25 in mine else mine:
        target = source - die
        after = list(board)
        after[source] -= 1
        if target >= 1:
            if board[target] < -1:
                continue
            if board[target] == -1:
                after[target] = 0
                after[0] -= 1
            after[target] += 1
        elif max(mine) > 6 or (target < 0 and source != max(mine)):
            continue
        yield tuple(after)


def slow_plays(board, dice):
    """The set of 26-tuples that the roll can leave, with the opponent on roll."""
    high, low = max(dice), min(dice)
    by_dice_used = {}
    for order in [[high] * 4] if high == low else [[high, low], [low, high]]:
        reached = {tuple(int(count) for count in board[:26])}
        for used in range(len(order) + 1):
            if reached:
                by_dice_used.setdefault((used, sum(order[:used])), set()).update(reached)
            if used < len(order):
                reached = {after for before in reached for after in slow_moves(before, order[used])}
    return {tuple(-count for count in reversed(after)) for after in by_dice_used[max(by_dice_used)]}


def random_boards(seed, count):
    """Unfinished boards of every kind: scattered, stacked, on the bar and bearing off."""
    rng = np.random.default_rng(seed)
    boards = np.zeros((count, 32), np.int8)
    for board in boards:
        for _side in range(2):
            farthest = rng.choice([6, 7, 9, 18, 25, 25])
            free = [point for point in range(1, farthest + 1) if board[point] == 0] or [25]
            points = rng.choice(free, rng.integers(1, 13))
            np.add.at(board, rng.choice(points, rng.choice([1, 2, 3, 8, 15, 15, 15])), 1)
            board[:26] = -board[25::-1]
    return boards
