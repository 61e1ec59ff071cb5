"""Plain Python arithmetic on a number of each board, compiled for several boards at once.

A function of `Lanes` runs once, while its kernel is compiled, and each operation that it makes becomes one SIMD
instruction. So it may use any Python (loops, lists, classes), but must choose with `where`, never with `if`.
"""

import logging
import multiprocessing
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from bgai.rules.simd import call_llvm

LANES = 8
_WHOLE, _REAL = ir.VectorType(ir.IntType(32), LANES), ir.VectorType(ir.FloatType(), LANES)


@cache
def _constant(number: float, real: bool) -> Any:
    return _REAL([float(number)] * LANES) if real else _WHOLE([int(number)] * LANES)


def _operator(whole: str, real: str = "", swapped: bool = False) -> Callable[..., "Lanes"]:
    def apply(self: "Lanes", other: "Lanes | float") -> "Lanes":
        left, right = self.alike(self, other, real=not whole)[:: -1 if swapped else 1]
        return Lanes(self.builder, getattr(self.builder, real if left.type == _REAL else whole)(left, right))

    return apply


def _comparison(sign: str) -> Any:
    def apply(self: "Lanes", other: "Lanes | float") -> "Lanes":
        left, right = self.alike(self, other)
        compare = self.builder.fcmp_ordered if left.type == _REAL else self.builder.icmp_signed
        return Lanes(self.builder, compare(sign, left, right))

    return apply


class Lanes:
    """An int32, a float32 or a truth for each board. As in Python, `/` or a float operand gives a float."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    __add__ = __radd__ = _operator("add", "fadd")
    __mul__ = __rmul__ = _operator("mul", "fmul")
    __sub__, __rsub__ = _operator("sub", "fsub"), _operator("sub", "fsub", swapped=True)
    __truediv__ = _operator("", "fdiv")
    __and__, __or__, __xor__ = _operator("and_"), _operator("or_"), _operator("xor")
    __lshift__, __rlshift__, __rshift__ = _operator("shl"), _operator("shl", swapped=True), _operator("ashr")
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = map(_comparison, ("<", "<=", ">", ">=", "==", "!="))

    def __neg__(self) -> "Lanes":
        return 0 - self

    def __invert__(self) -> "Lanes":
        return self ^ -1

    def __bool__(self) -> bool:
        raise TypeError("a value differs from board to board: choose with where(), not with if")

    def alike(self, *operands: "Lanes | float", real: bool = False) -> list[Any]:
        """LLVM values of one type."""
        real |= any(each.value.type == _REAL if isinstance(each, Lanes) else type(each) is float for each in operands)
        return [
            (each.real() if real else each).value if isinstance(each, Lanes) else _constant(each, real)
            for each in operands
        ]

    def real(self) -> "Lanes":
        if self.value.type == _REAL:
            return self
        convert = self.builder.sitofp if self.value.type == _WHOLE else self.builder.uitofp
        return Lanes(self.builder, convert(self.value, _REAL))

    def clip(self, low: float | None = None, high: "Lanes | float | None" = None) -> "Lanes":
        raised = self if low is None else where(self > low, self, low)
        return raised if high is None else where(raised < high, raised, high)

    def root(self) -> "Lanes":
        return Lanes(self.builder, call_llvm(self.builder, f"llvm.sqrt.v{LANES}f32", _REAL, self.real().value))

    def bit_count(self) -> "Lanes":
        return Lanes(self.builder, call_llvm(self.builder, f"llvm.ctpop.v{LANES}i32", _WHOLE, self.value))

    def highest_bit(self) -> "Lanes":
        """Its index, or 0, read from the exponent of the mask as a float."""
        return ((Lanes(self.builder, self.builder.bitcast(self.real().value, _WHOLE)) >> 23) - 127).clip(0)

    def lowest_bit(self) -> "Lanes":
        return (self & -self).highest_bit()


def where(truth: Lanes, yes: Lanes | float, no: Lanes | float) -> Lanes:
    return Lanes(truth.builder, truth.builder.select(truth.value, *truth.alike(yes, no)))


@cache
def _explain_wait() -> None:
    """Every net needs its inputs first, so tracing them is the time to say why the user waits."""
    if multiprocessing.parent_process() is None:
        logging.getLogger(__name__).warning(
            "bgai: compiling its code for this processor. This happens once, and can take a minute."
        )


def traced(function: Callable[[list[Lanes]], Iterable[tuple[int, Lanes]]], rows: int) -> Any:
    """A piece of a kernel that gives `function` the int32 [rows, LANES] of its first array, and writes
    each row number and value that it yields to the second, which is float32."""

    def emit(context: Any, caller: Any, signature: Any, arrays: Any) -> None:
        _explain_wait()
        kind = ir.FunctionType(ir.VoidType(), [_WHOLE.as_pointer(), _REAL.as_pointer()])
        code = ir.Function(caller.module, kind, caller.module.get_unique_name("traced"))
        code.linkage = "internal"
        builder, (source, target), index = ir.IRBuilder(code.append_basic_block()), code.args, ir.IntType(64)
        given = [Lanes(builder, builder.load(builder.gep(source, [index(row)]), align=4)) for row in range(rows)]
        for row, value in function(given):
            builder.store(value.real().value, builder.gep(target, [index(row)]), align=4)
        builder.ret_void()
        data = (context.make_array(signature.args[i])(context, caller, arrays[i]).data for i in range(2))
        caller.call(code, list(map(caller.bitcast, data, kind.args)))

    return intrinsic(lambda _, source, target: (types.void(source, target), emit))
