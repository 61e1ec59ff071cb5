"""SIMD vectors for kernels: LLVM's portable vector type, with Python's operators.

A scalar beside a vector is spread over the lanes and takes the vector's type. Comparisons give vectors of booleans.
Offsets count elements from the start of a C-contiguous array, whatever its shape.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, codegen, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import ArrayLike, DTypeLike, NDArray

Vector = Any  # exists only inside kernels
_FEATURES = numba.config.CPU_FEATURES if numba.config.CPU_FEATURES is not None else codegen.get_host_cpu_features()
REGISTER_BYTES = 64 if "+avx512bw" in _FEATURES else 32
ROUNDER = 1.5 * 2**23
_I32 = ir.IntType(32)
# By int32 lanes. Where the processor has VNNI, LLVM joins such a product and the sum that takes it in one instruction.
_MULTIPLY_PAIRS = {8: "llvm.x86.avx2.pmadd.wd", 16: "llvm.x86.avx512.pmaddw.d.512"}


class _VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")

    @property
    def real(self) -> bool:
        return isinstance(self.dtype, types.Float)

    @property
    def llvm(self) -> Any:
        width = 1 if self.dtype == types.boolean else self.dtype.bitwidth
        return ir.VectorType(ir.FloatType() if self.real else ir.IntType(width), self.lanes)

    @property
    def suffix(self) -> str:
        return f"v{self.lanes}{'f32' if self.real else self.llvm.element}"


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, kind.llvm)


def _first_vector(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _VectorType)), None)


def _shuffle(builder: Any, value: Any, order: Any, other: Any = None) -> Any:
    order = list(order)
    return builder.shuffle_vector(value, other or value, ir.Constant(ir.VectorType(_I32, len(order)), order))


def _spread(context: Any, builder: Any, value: Any, kind: Any, wanted: _VectorType) -> Any:
    if kind == wanted:
        return value
    scalar = context.cast(builder, value, kind, wanted.dtype)
    return _shuffle(builder, builder.insert_element(wanted.llvm(None), scalar, _I32(0)), [0] * wanted.lanes)


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _define(function: Any, emit: Callable[..., Any], *, compares: bool = False) -> None:
    """Give `function` of two operands a meaning for vectors."""

    @type_callable(function)
    def _(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            kind = _first_vector(left, right)
            if kind and all(each == kind or isinstance(each, types.Number) for each in (left, right)):
                return _VectorType(types.boolean, kind.lanes) if compares else kind
            return None

        return typer

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _first_vector(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, kind, *(_spread(context, builder, value, given, kind) for value, given in pairs))

    for operands in ((_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)):
        lower_builtin(function, *operands)(lower)


def _instruction(whole: str, real: str) -> Callable[..., Any]:
    return lambda builder, kind, a, b: getattr(builder, real if kind.real else whole)(a, b)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, kind, a, b: (builder.fcmp_ordered if kind.real else builder.icmp_signed)(sign, a, b)


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, kind, a, b: builder.select(_comparison(sign)(builder, kind, a, b), a, b)


for _name, _whole, _real in (
    ("add", "add", "fadd"),
    ("sub", "sub", "fsub"),
    ("mul", "mul", "fmul"),
    ("truediv", "", "fdiv"),
    ("and", "and_", ""),
    ("or", "or_", ""),
    ("xor", "xor", ""),
    ("lshift", "shl", ""),
    ("rshift", "ashr", ""),
):
    _define(getattr(operator, f"__{_name}__"), _instruction(_whole, _real))
    _define(getattr(operator, f"__i{_name}__"), _instruction(_whole, _real))
for _name, _sign in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "=="), ("ne", "!=")):
    _define(getattr(operator, _name), _comparison(_sign), compares=True)


def minimum(left: Vector, right: Vector) -> Vector:
    raise TypeError("only for kernels")


def maximum(left: Vector, right: Vector) -> Vector:
    raise TypeError("only for kernels")


def _define_for_scalars(function: Any, sign: str) -> None:
    """Python's own `min` and `max` work in a kernel too, but each new pair of types costs a compilation."""

    @type_callable(function)
    def _(context: Any) -> Any:
        return lambda left, right: None if _first_vector(left, right) else context.unify_types(left, right)

    @lower_builtin(function, types.Number, types.Number)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = signature.return_type
        a, b = (context.cast(builder, *each, kind) for each in zip(values, signature.args, strict=True))
        compare = builder.fcmp_ordered if isinstance(kind, types.Float) else builder.icmp_signed
        return builder.select(compare(sign, a, b), a, b)


for _function, _sign in ((minimum, "<"), (maximum, ">")):
    _define(_function, _extreme(_sign))
    _define_for_scalars(_function, _sign)


def aligned(shape: tuple[int, ...], dtype: DTypeLike, values: ArrayLike | None = 0) -> NDArray[Any]:
    """An array that starts on a cache line: a load across two lines takes twice as long. `None` leaves it unfilled."""
    spare = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    array: NDArray[Any] = np.ndarray(shape, dtype, spare, -spare.ctypes.data % 64)
    if values is not None:
        array[...] = values
    return array


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: _VectorType) -> Any:
    field = partial(context.data_model_manager[signature.args[0]].get, builder, values[0])
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    if numba.config.BOUNDSCHECK:
        for index in (offset, builder.add(offset, offset.type(kind.lanes - 1))):
            cgutils.do_boundscheck(context, builder, index, field("nitems"))
    return builder.bitcast(builder.gep(field("data"), [offset]), kind.llvm.as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    if array.layout != "C" or not isinstance(lanes, types.IntegerLiteral):
        return None
    kind = _VectorType(array.dtype, lanes.literal_value)
    return kind(array, offset, lanes), lambda c, b, s, v: b.load(_address(c, b, s, v, kind), align=1)


@intrinsic
def item(_: Any, array: Any, offset: Any) -> Any:
    """One element, without the test for a negative index that `array[offset]` makes."""
    kind = _VectorType(array.dtype, 1)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, kind)
        return builder.load(builder.bitcast(address, kind.llvm.element.as_pointer()))

    return (array.dtype(array, offset), emit) if array.layout == "C" else None


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to bring an element into the cache. It may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.data_model_manager[array].get(builder, values[0], "data")
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        to_read, to_keep, as_data = _I32(0), _I32(3), _I32(1)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, to_read, to_keep, as_data)

    return types.void(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=1)

    fits = array.layout == "C" and array.dtype == vector.dtype
    return (types.void(array, offset, vector), emit) if fits else None


@intrinsic(prefer_literal=True)
def splat(_: Any, scalar: Any, lanes: Any) -> Any:
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    kind = _VectorType(scalar.literal_type if isinstance(scalar, types.Literal) else scalar, lanes.literal_value)
    return kind(scalar, lanes), lambda c, b, s, v: _spread(c, b, v[0], scalar, kind)


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """Lane i of a boolean vector as bit i of an integer."""
    return types.int64(mask), lambda c, b, s, v: b.zext(b.bitcast(v[0], ir.IntType(mask.lanes)), ir.IntType(64))


def shuffling(order: Sequence[int]) -> Any:
    """A function that gives the lanes of a vector in this order."""

    def typer(_: Any, vector: Any) -> Any:
        return _VectorType(vector.dtype, len(order))(vector), lambda c, b, s, v: _shuffle(b, v[0], order)

    return intrinsic(typer)


@intrinsic
def join(_: Any, left: Any, right: Any) -> Any:
    kind = _VectorType(left.dtype, 2 * left.lanes)
    return kind(left, left), lambda c, b, s, v: _shuffle(b, v[0], range(kind.lanes), v[1])


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    return vector.dtype(vector, types.intp), lambda c, b, s, v: b.extract_element(*v)


@intrinsic
def real(_: Any, vector: Any) -> Any:
    """Integers or booleans as float32."""
    kind = _VectorType(types.float32, vector.lanes)
    return kind(vector), lambda c, b, s, v: (b.uitofp if vector.dtype == types.boolean else b.sitofp)(v[0], kind.llvm)


@intrinsic
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """The same bytes as lanes of another type."""
    kind = _VectorType(dtype.instance_type, vector.lanes * vector.dtype.bitwidth // dtype.instance_type.bitwidth)
    return kind(vector, dtype), lambda c, b, s, v: b.bitcast(v[0], kind.llvm)


@intrinsic
def rounded(_: Any, vector: Any) -> Any:
    """Floats below 2^22 as the int32 bits of their sum with `ROUNDER`, whose low bits are the nearest integer."""
    kind = _VectorType(types.int32, vector.lanes)
    return kind(vector), lambda c, b, s, v: b.bitcast(b.fadd(v[0], vector.llvm([ROUNDER] * kind.lanes)), kind.llvm)


@intrinsic
def square_root(_: Any, vector: Any) -> Any:
    return vector(vector), lambda c, b, s, v: call_llvm(b, f"llvm.sqrt.{vector.suffix}", vector.llvm, v[0])


def _folded(builder: Any, add: Callable[..., Any], value: Any, wanted: int) -> Any:
    while (half := value.type.count // 2) >= wanted:
        value = add(_shuffle(builder, value, range(half)), _shuffle(builder, value, range(half, 2 * half)))
    return value


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, added in halves so that every machine rounds alike."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        add = builder.fadd if vector.real else builder.add
        return builder.extract_element(_folded(builder, add, values[0], 1), _I32(0))

    return vector.dtype(vector), emit


@intrinsic
def totals(_: Any, vectors: Any) -> Any:
    """Lane i is the sum of the lanes of `vectors[i]`, a tuple of integer vectors no more in number than their lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts, lanes, bit = cgutils.unpack_tuple(builder, values[0]), vectors.dtype.lanes, 1
        while len(parts) > 1:
            own = [i + lanes * bool(i & bit) for i in range(lanes)]
            parts = [
                builder.add(_shuffle(builder, a, own, b), _shuffle(builder, a, [i ^ bit for i in own], b))
                for a, b in zip(parts[::2], parts[1::2], strict=True)
            ]
            bit *= 2
        return _folded(builder, builder.add, parts[0], len(vectors))

    return _VectorType(vectors.dtype.dtype, len(vectors))(vectors), emit


@intrinsic
def dot_pairs(_: Any, left: Any, right: Any) -> Any:
    """Each int32 lane holds two int16 values: multiply them pairwise and add the two products."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b = values[0], _spread(context, builder, values[1], right, left)
        if "+avx2" not in _FEATURES:
            half = left.llvm([16] * left.lanes)
            low = builder.mul(*(builder.ashr(builder.shl(each, half), half) for each in (a, b)))
            return builder.add(low, builder.mul(builder.ashr(a, half), builder.ashr(b, half)))
        size = min(REGISTER_BYTES // 4, left.lanes)
        parts, short = [], ir.VectorType(ir.IntType(16), 2 * size)
        for start in range(0, left.lanes, size):
            shorts = [builder.bitcast(_shuffle(builder, x, range(start, start + size)), short) for x in (a, b)]
            parts.append(call_llvm(builder, _MULTIPLY_PAIRS[size], ir.VectorType(_I32, size), *shorts))
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [_shuffle(builder, x, range(2 * x.type.count), y) for x, y in pairs]
        return parts[0]

    return left(left, right), emit


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The index of the lowest set bit of a non-zero integer."""
    return types.int64(types.int64), lambda c, b, s, v: b.cttz(v[0], cgutils.true_bit)


@intrinsic
def highest_bit(_: Any, mask: Any) -> Any:
    """The index of the highest set bit of a non-zero integer."""
    return types.int64(types.int64), lambda c, b, s, v: b.sub(v[0].type(63), b.ctlz(v[0], cgutils.true_bit))
