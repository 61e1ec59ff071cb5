"""Winning chances in races that are too long for the bearoff tables. They are part of the shipped net's play alone.

Without contact the sides do not interact, so each needs only the distribution of its own rolls to bear off. For a side
that is home the table has it. For the others a tiny net, fitted to the rules by benchmarks/fit_races.py, gives the
peak and the two widths of a split normal curve, and corrections near the rolls that two checkers a roll would need:
where the number of checkers matters more than the pips, no smooth curve fits.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from bgai.engine.bearoff import load_tables
from bgai.engine.bearoff.build import ROLLS_TO_FINISH, find_bearoffs
from bgai.net import Net, shipped_path
from bgai.net.architecture import Weights
from bgai.net.evaluator import Evaluator
from bgai.net.outcomes import Outcomes
from bgai.rules import BOARD_SIZE, Boards, distinct, has_contact
from bgai.rules.board import as_boards, board_at, result_of, turned
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.simd import maximum, minimum, store

Sides = NDArray[np.int8]  # [N, POINTS] one side's checkers, from his ace point on

WEIGHTS = Path(__file__).with_name("weights.safetensors")
POINTS = 23  # a checker on the 24-point has not passed the opponent
MOST_ROLLS = 56
PIPS_A_ROLL = 49 / 6
LUMPS, FIRST_LUMP = 8, -3  # the corrections, and where they begin

_FARTHEST = 25  # of the exponent: a smaller chance counts as none


def is_shipped_net(evaluator: Evaluator) -> bool:
    """By its weights, so that a copy is the shipped net too, and a net that was trained on from it is not."""
    return isinstance(evaluator, Net) and all(
        name in evaluator.weights and np.array_equal(evaluator.weights[name], array)
        for name, array in _shipped_weights().items()
    )


@cache
def _shipped_weights() -> Weights:
    return load_file(shipped_path())


def fill_in_homes(boards: Boards, chances: NDArray[np.float32]) -> None:
    """For sides that are `alone`."""
    rows, homes = find_bearoffs(boards)
    if len(rows):
        chances[rows] = 0
        chances[rows, :ROLLS_TO_FINISH] = load_tables().finish[homes[:, 0]]


def alone(sides: Sides) -> Boards:
    """Each side on roll against one checker, which it has passed."""
    boards = np.zeros((len(sides), BOARD_SIZE), np.int8)
    boards[:, 1 : POINTS + 1], boards[:, POINTS + 1] = sides, -1
    return boards


def apply_race_model(boards: Boards, outcomes: Outcomes) -> None:
    """Overwrite the winning chance of each race with that of the two distributions. The gammons stay as they were."""
    rows = (~has_contact(boards)).nonzero()[0]
    if len(rows):
        sides = np.zeros((2 * len(rows), BOARD_SIZE), np.int8)
        count = _part_sides(as_boards(boards), rows, sides)
        unique, kinds = distinct(sides[: 2 * count])  # a search meets each side many times
        chances = _fitted(unique[:, 1 : POINTS + 1])
        fill_in_homes(unique, chances)
        _set_winning_chances(rows[:count], kinds, chances, outcomes)


@bare_kernel
def _part_sides(boards: Boards, rows: NDArray[np.int64], sides: Boards) -> int:
    """Keep the rows whose games are still running, write their two sides `alone`, and return their number."""
    count = 0
    for row in rows:
        if not result_of(board_at(boards, row)):
            store(sides, 2 * count * BOARD_SIZE, maximum(board_at(boards, row), 0))
            store(sides, (2 * count + 1) * BOARD_SIZE, maximum(turned(board_at(boards, row)), 0))
            sides[2 * count, POINTS + 1] = sides[2 * count + 1, POINTS + 1] = -1
            rows[count] = row
            count += 1
    return count


@bare_kernel
def _set_winning_chances(
    rows: NDArray[np.int64], kinds: NDArray[np.int64], chances: NDArray[np.float32], outcomes: Outcomes
) -> None:
    for i in range(len(rows)):
        row, done, win = rows[i], 0.0, 0.0
        for rolls in range(MOST_ROLLS):
            done += chances[kinds[2 * i], rolls]
            win += done * chances[kinds[2 * i + 1], rolls]
        outcomes[row, 0] = minimum(win, 1)
        for column in range(1, 5):
            most = outcomes[row, 0] if column < 3 else np.float32(1) - outcomes[row, 0]
            outcomes[row, column] = minimum(outcomes[row, column], most)


def _fitted(sides: Sides) -> NDArray[np.float32]:
    weights = _weights()
    layers = np.empty((3, max(weights[0].shape[2], *weights[1].shape, 3 + LUMPS)), np.float32)
    chances = np.empty((len(sides), MOST_ROLLS), np.float32)
    _fill_fitted(np.ascontiguousarray(sides), weights, layers, chances)
    return chances


@inlined
def _layer(inputs: NDArray, weights: NDArray, bias: NDArray, out: NDArray) -> None:
    for unit in range(len(bias)):
        out[unit] = bias[unit]
    for i in range(len(weights)):
        value = inputs[i]
        if value > 0:
            for unit in range(len(bias)):
                out[unit] += value * weights[i, unit]


@bare_kernel
def _fill_fitted(sides: Sides, weights: tuple, layers: NDArray[np.float32], chances: NDArray[np.float32]) -> None:
    first, second, second_bias, head, head_bias = weights
    state, hidden, out = layers[0], layers[1], layers[2]
    for row in range(len(sides)):
        checkers = pips = 0
        for unit in range(first.shape[2]):
            state[unit] = 0
        for point in range(POINTS + 1):
            count = sides[row, point] if point < POINTS else checkers
            if point < POINTS:
                checkers, pips = checkers + count, pips + count * (point + 1)
            for unit in range(first.shape[2]):
                state[unit] += first[point, count, unit]
        _layer(state, second, second_bias, hidden)
        _layer(hidden, head, head_bias, out)
        peak, before, after = pips / PIPS_A_ROLL + out[0], math.exp(out[1]), math.exp(out[2])
        least, total = np.inf, 0.0
        for rolls in range(1, MOST_ROLLS):
            lump, steps = rolls - (checkers + 1) // 2 - FIRST_LUMP, (rolls - peak) * (before if rolls < peak else after)
            chances[row, rolls] = steps * steps + (out[3 + lump] if 0 <= lump < LUMPS else 0)
            least = minimum(least, chances[row, rolls])
        for rolls in range(1, MOST_ROLLS):
            exponent = chances[row, rolls] - least
            chances[row, rolls] = math.exp(-exponent) if exponent < _FARTHEST else 0
            total += chances[row, rolls]
        chances[row, 0] = 0
        for rolls in range(MOST_ROLLS):
            chances[row, rolls] /= total


@cache
def _weights() -> tuple[NDArray[np.float32], ...]:
    """The first layer's table, then each further layer's [inputs, units] and its bias."""
    stored = load_file(WEIGHTS)
    parts = [stored["first"], stored["second"].T, stored["second.bias"], stored["head"].T, stored["head.bias"]]
    return tuple(np.array(part, np.float32, order="C") for part in parts)
