"""Each kind of processor has its own instructions and layouts for these, and all must give NumPy's integers."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core.codegen import get_host_cpu_features

from bgai.rules import simd
from bgai.rules.compiler import bare_kernel
from bgai.rules.simd import bits, item, join, load, multiply_add, reinterpret, splat, store, totals

UNITS, INPUTS = 32, 64
PAIRS = INPUTS // 2
paired, PAIRED_ORDER = simd.pairing(UNITS)


@bare_kernel
def products(table, by_input, by_unit, inputs, out):
    """`weights @ inputs` from three layouts of the weights. The last gives only four units."""
    from_table = from_rows = zero = splat(np.int32(0), UNITS)
    for pair in range(PAIRS):
        from_table = multiply_add(from_table, load(table, pair * UNITS, UNITS), item(inputs, pair))
        rows = join(load(by_input, 2 * pair * UNITS, UNITS), load(by_input, (2 * pair + 1) * UNITS, UNITS))
        from_rows = multiply_add(from_rows, reinterpret(paired(rows), np.int32), item(inputs, pair))
    store(out, 0, from_table)
    store(out, UNITS, from_rows)
    given = load(inputs, 0, PAIRS)
    a = multiply_add(zero, given, load(by_unit, 0, PAIRS))
    b = multiply_add(zero, given, load(by_unit, PAIRS, PAIRS))
    c = multiply_add(zero, given, load(by_unit, 2 * PAIRS, PAIRS))
    d = multiply_add(zero, given, load(by_unit, 3 * PAIRS, PAIRS))
    store(out, 2 * UNITS, totals((a, b, c, d)))


@bare_kernel
def positive_lanes(row):
    return bits(load(row, 0, 32) > 0)


def test_the_products_are_exact_in_every_layout():
    rng = np.random.default_rng(0)
    weights = rng.integers(-32768, 32768, (UNITS, INPUTS), np.int16)
    inputs = rng.integers(-32768, 32768, INPUTS, np.int16)
    wanted = weights.astype(np.int32) @ inputs  # both wrap
    out = np.zeros((3, UNITS), np.int32)
    products(simd.pair_table(weights, UNITS), weights.T.copy(), weights.view(np.int32), inputs.view(np.int32), out)
    assert out[0].tolist() == wanted.tolist()
    assert out[1].tolist() == wanted[PAIRED_ORDER].tolist()
    assert out[2, :4].tolist() == wanted[:4].tolist()


@pytest.mark.parametrize("features", ["", "+sse2", "+avx2"])
def test_the_products_are_exact_with_narrower_instructions(features):
    """With no features named, any processor takes ARM's layout."""
    if features not in get_host_cpu_features():
        pytest.skip(f"this processor lacks {features}")
    processor = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    subprocess.run([sys.executable, __file__], env=os.environ | processor, check=True)


def test_each_lane_of_a_mask_has_its_own_bit():
    assert [positive_lanes(row) for row in np.eye(32, dtype=np.int8)] == [1 << lane for lane in range(32)]
    assert positive_lanes(np.ones(32, np.int8)) == 2**32 - 1


if __name__ == "__main__":
    test_the_products_are_exact_in_every_layout()
