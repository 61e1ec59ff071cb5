"""A net's weights as whole numbers, laid out for this processor."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bgai.net.architecture import Float32s, Int16s, Int32s, Weights
from bgai.net.forward.rounding import LARGEST_BYTE, LENGTH, SPAN, padded
from bgai.rules.simd import BYTE_OFFSET, aligned, pair_table, pairing

Layers = tuple[Int32s, Float32s, Float32s]  # some layers of one shape as words, and each unit's step and bias
Layout = Callable[[NDArray[Any]], NDArray[Any]]  # from [layers, units, inputs] of int16 or of bytes

in_pairs, _PAIRED_ORDER = pairing(SPAN)


def by_unit(whole: NDArray[Any]) -> NDArray[Any]:
    return whole


def by_span(whole: NDArray[Any]) -> NDArray[Any]:
    """For each span of units and each word of inputs, the words of those units."""
    units = whole.reshape(-1, whole.shape[2])
    if whole.itemsize == 2:
        return pair_table(units, SPAN)
    return units.view(np.int32).reshape(-1, SPAN, whole.shape[2] // 4).transpose(0, 2, 1)


def by_input(whole: NDArray[Any]) -> NDArray[Any]:
    """[layers, inputs, units]. Units of int16 are so placed that `in_pairs` puts them back in order."""
    layers, units, inputs = whole.shape
    if whole.itemsize == 2:
        whole = whole.reshape(layers, units // SPAN, SPAN, inputs)[:, :, _PAIRED_ORDER.argsort()].reshape(whole.shape)
    return whole.transpose(0, 2, 1)


def rounded_layers(
    weights: Weights, names: Sequence[str], units: int, inputs: int, layout: Layout, coarse: bool, in_bytes: bool
) -> Layers:
    """Each unit has its own step, by the same rules as a board's inputs. `inputs` includes any padding."""
    whole: Int16s = np.zeros((len(names), padded(units), inputs), np.int16)
    steps, biases = np.zeros((2, len(names), padded(units)), np.float32)
    for i, name in enumerate(names):
        weight = weights[f"{name}.weight"]
        scale = LARGEST_BYTE / (np.abs(weight).max(axis=1) + 1e-15) if coarse else LENGTH / _lengths(weight, axis=1)
        whole[i, :units, : weight.shape[1]] = np.rint(weight * scale[:, None])
        steps[i, :units], biases[i, :units] = 1 / scale, weights[f"{name}.bias"]
    stored = layout((whole + BYTE_OFFSET).astype(np.uint8) if in_bytes else whole)
    return aligned(stored.shape, stored.dtype, stored).reshape(-1).view(np.int32), steps, biases


def centred(weights: Weights, layers: Sequence[str]) -> Weights:
    """With these layers adding nothing to the state's mean, which normalising would only take out again."""
    names = [f"{layer}.{part}" for layer in layers for part in ("weight", "bias")]
    means = {name: weights[name].mean(axis=0, dtype=np.float64).astype(np.float32) for name in names}
    return {**weights, **{name: weights[name] - means[name] for name in names}}


def balanced(weights: Weights, blocks: Sequence[str]) -> Weights:
    """The same net, with hidden units that all weigh alike in the state, so that one coarse step suits them all."""
    changed = dict(weights)
    for block in blocks:
        weighs = _lengths(weights[f"{block}.down.weight"], axis=0)
        changed[f"{block}.down.weight"] = weights[f"{block}.down.weight"] / weighs
        changed[f"{block}.up.weight"] = weights[f"{block}.up.weight"] * weighs[:, None]
        changed[f"{block}.up.bias"] = weights[f"{block}.up.bias"] * weighs
    return changed


def _lengths(weight: Float32s, axis: int) -> Float32s:
    return np.sqrt((weight * weight).sum(axis=axis, dtype=np.float64) + 1e-30).astype(np.float32)
