"""The innermost loop of playing and of learning: four boards' packed inputs times the weights of a span of units."""

from typing import Any

from bgai.net.architecture import Int32s
from bgai.net.forward.layers import Layers
from bgai.net.forward.rounding import BYTES, RUN, SPAN, Scaling
from bgai.rules.compiler import inlined
from bgai.rules.simd import Vector, item, lane, load, multiply_add, multiply_add_bytes, real, splat


@inlined
def add_products(sums: Vector, weights: Vector, inputs: Any, depth: int) -> Vector:
    return multiply_add_bytes(sums, weights, inputs) if depth == BYTES else multiply_add(sums, weights, inputs)


@inlined
def add_word(sums: Any, weights: Vector, packed: Int32s, at: int, stride: int, depth: int) -> Any:
    """Add one word of each board's inputs to its sums for a span of units."""
    return (
        add_products(sums[0], weights, item(packed, at), depth),
        add_products(sums[1], weights, item(packed, at + stride), depth),
        add_products(sums[2], weights, item(packed, at + 2 * stride), depth),
        add_products(sums[3], weights, item(packed, at + 3 * stride), depth),
    )


@inlined
def first_sums(scaling: Scaling) -> Any:
    starts = scaling[1]
    a, b, c, d = lane(starts, 0), lane(starts, 1), lane(starts, 2), lane(starts, 3)
    return splat(a, SPAN), splat(b, SPAN), splat(c, SPAN), splat(d, SPAN)


@inlined
def values_of(sums: Any, scaling: Scaling, layers: Layers, unit: int) -> Any:
    steps, scale, bias = scaling[0], load(layers[1], unit, SPAN), load(layers[2], unit, SPAN)
    return (
        real(sums[0]) * lane(steps, 0) * scale + bias,
        real(sums[1]) * lane(steps, 1) * scale + bias,
        real(sums[2]) * lane(steps, 2) * scale + bias,
        real(sums[3]) * lane(steps, 3) * scale + bias,
    )


@inlined
def span_of_units(layers: Layers, unit: int, runs: int, packed: Int32s, scaling: Scaling, depth: int) -> Any:
    """Each board's values of some units on the state. The weights are `by_span`."""
    sums = first_sums(scaling)
    for run in range(runs):
        for word in range(RUN):
            weights = load(layers[0], (unit * runs + run * SPAN) * RUN + word * SPAN, SPAN)
            sums = add_word(sums, weights, packed, run * SPAN + word, RUN, depth)
    return values_of(sums, scaling, layers, unit)
