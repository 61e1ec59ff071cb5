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
from llvmlite import binding, ir
from numba.core import cgutils, codegen, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import ArrayLike, DTypeLike, NDArray

Vector = Any  # exists only inside kernels
_FEATURES = numba.config.CPU_FEATURES if numba.config.CPU_FEATURES is not None else codegen.get_host_cpu_features()
# By int32 lanes. Where the processor has VNNI, LLVM joins such a product and the sum that takes it in one instruction.
_MULTIPLY_PAIRS = {4: "llvm.x86.sse2.pmadd.wd", 8: "llvm.x86.avx2.pmadd.wd", 16: "llvm.x86.avx512.pmaddw.d.512"}
_X86_LANES = 16 if "+avx512bw" in _FEATURES else 8 if "+avx2" in _FEATURES else 4 if "+sse2" in _FEATURES else 0
_ARM = binding.get_process_triple().startswith(("aarch64", "arm64"))  # on a Mac, LLVM may list no features
# Whether one instruction adds four products of bytes to a lane. Every Apple processor has it.
MULTIPLIES_BYTES = any(feature in _FEATURES for feature in ("+avx512vnni", "+avxvnni", "+dotprod")) or (
    _ARM and (numba.config.CPU_NAME or binding.get_host_cpu_name()).startswith("apple-")
)
BYTE_OFFSET = 0 if _ARM else 128  # x86 takes one of the two factors without a sign
REGISTER_BYTES = max(4 * _X86_LANES, 32)  # two narrower registers serve as one
ROUNDER = 1.5 * 2**23
_I16, _I32 = ir.IntType(16), ir.IntType(32)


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


def _joined(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [_shuffle(builder, a, range(2 * a.type.count), b) for a, b in pairs]
    return parts[0]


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


def _neon_bits(builder: Any, mask: Any) -> Any:
    """NEON has no instruction for the bits of a board's mask, and LLVM's own sequence is longer than this."""
    kind = ir.VectorType(ir.IntType(8), 32)
    weights = builder.select(mask, kind([1 << i % 8 for i in range(32)]), kind([0] * 32))
    low, high = _shuffle(builder, weights, range(16)), _shuffle(builder, weights, range(16, 32))
    for _ in range(3):
        low = high = call_llvm(builder, "llvm.aarch64.neon.addp.v16i8", low.type, low, high)
    return builder.extract_element(builder.bitcast(low, ir.VectorType(_I32, 4)), _I32(0))


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """Lane i of a boolean vector as bit i of an integer."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if _ARM and mask.lanes == 32:
            return builder.zext(_neon_bits(builder, values[0]), ir.IntType(64))
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), emit


def shuffling(order: Sequence[int]) -> Any:
    """A function that gives the lanes of a vector in this order."""

    def typer(_: Any, vector: Any) -> Any:
        return _VectorType(vector.dtype, len(order))(vector), lambda c, b, s, v: _shuffle(b, v[0], order)

    return intrinsic(typer)


@intrinsic
def join(_: Any, left: Any, right: Any) -> Any:
    kind = _VectorType(left.dtype, 2 * left.lanes)
    return kind(left, left), lambda c, b, s, v: _joined(b, v)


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


def _by_swaps(builder: Any, parts: list[Any]) -> Any:
    """Of n parts, lane i gets the sum of the n lanes about it in part i % n."""
    lanes, bit = parts[0].type.count, 1
    while len(parts) > 1:
        own = [i + lanes * bool(i & bit) for i in range(lanes)]
        parts = [
            builder.add(_shuffle(builder, a, own, b), _shuffle(builder, a, [i ^ bit for i in own], b))
            for a, b in zip(parts[::2], parts[1::2], strict=True)
        ]
        bit *= 2
    return parts[0]


def _by_neighbours(builder: Any, sums: Any, wanted: int) -> Any:
    """NEON adds the neighbouring lanes of two registers in one instruction."""
    while (lanes := sums.type.count) > wanted:
        sums = builder.add(_shuffle(builder, sums, range(0, lanes, 2)), _shuffle(builder, sums, range(1, lanes, 2)))
    return sums


@intrinsic
def totals(_: Any, vectors: Any) -> Any:
    """Lane i is the sum of the lanes of `vectors[i]`, a tuple of integer vectors no more in number than their lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = cgutils.unpack_tuple(builder, values[0])
        if _X86_LANES > 4:
            return _folded(builder, builder.add, _by_swaps(builder, parts), len(parts))
        fours = [_folded(builder, builder.add, part, 4) for part in parts]
        return _by_neighbours(builder, _joined(builder, fours), len(parts))

    return _VectorType(vectors.dtype.dtype, len(vectors))(vectors), emit


@intrinsic
def quarter_totals(_: Any, vectors: Any) -> Any:
    """Lane 4 * i + j is the sum of quarter j of `vectors[i]`, a tuple of four integer vectors of 16 lanes or more."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = cgutils.unpack_tuple(builder, values[0])
        if _X86_LANES <= 4:
            return _by_neighbours(builder, _joined(builder, parts), 16)
        sums, quarter = _by_swaps(builder, parts), vectors.dtype.lanes // 4
        order = [j * quarter + at + i for at in range(0, quarter, 4) for i in range(4) for j in range(4)]
        return _folded(builder, builder.add, _shuffle(builder, sums, order), 16)

    return _VectorType(vectors.dtype.dtype, 16)(vectors), emit


def _multiply_add_pairs(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    """x86 multiplies the two int16 values of a lane, and adds the products, in one instruction."""
    size, parts = min(_X86_LANES, sums.type.count), []
    for start in range(0, sums.type.count, size):
        pieces = (_shuffle(builder, each, range(start, start + size)) for each in (left, right))
        shorts = [builder.bitcast(piece, ir.VectorType(_I16, 2 * size)) for piece in pieces]
        parts.append(call_llvm(builder, _MULTIPLY_PAIRS[size], ir.VectorType(_I32, size), *shorts))
    return builder.add(sums, _joined(builder, parts))


def _multiply_add_halves(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    """NEON widens, multiplies and adds in one instruction, and may take one factor from any lane of a register."""
    lanes = sums.type.count
    halves = places = [[at for at in range(2 * lanes) if at // 4 % 2 == half] for half in range(2)]
    if right.type == _I32:
        halves = [list(range(lanes)), list(range(lanes, 2 * lanes))]
        right = builder.insert_element(sums.type(ir.Undefined), right, _I32(0))
        places = [[0] * lanes, [1] * lanes]
    left, right = (builder.bitcast(each, ir.VectorType(_I16, 2 * lanes)) for each in (left, right))
    for half, place in zip(halves, places, strict=True):
        factors = _shuffle(builder, left, half), _shuffle(builder, right, place)
        sums = builder.add(sums, builder.mul(*(builder.sext(factor, sums.type) for factor in factors)))
    return sums


@intrinsic
def multiply_add(_: Any, sums: Any, left: Any, right: Any) -> Any:
    """Add two products of int16 values to each lane of `sums`. All three are int32, and `right` may be one pair.

    Which lane gets which products depends on the processor. Those of two vectors stay within their four lanes, so
    their totals are the same everywhere. For one pair, make `left` by `pair_table` or `pairing`.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not _X86_LANES:
            return _multiply_add_halves(builder, *values)
        return _multiply_add_pairs(builder, values[0], values[1], _spread(context, builder, values[2], right, sums))

    return sums(sums, sums, right), emit


def _multiply_add_fours(builder: Any, sums: Any, offset: Any, signed: Any) -> Any:
    size, parts = min(_X86_LANES or 4, sums.type.count), []
    for start in range(0, sums.type.count, size):
        so_far, *factors = (_shuffle(builder, each, range(start, start + size)) for each in (sums, offset, signed))
        if _ARM:
            factors = [builder.bitcast(factor, ir.VectorType(ir.IntType(8), 16)) for factor in factors]
        name = "llvm.aarch64.neon.sdot.v4i32.v16i8" if _ARM else f"llvm.x86.avx512.vpdpbusd.{32 * size}"
        parts.append(call_llvm(builder, name, so_far.type, so_far, *factors))
    return _joined(builder, parts)


@intrinsic
def multiply_add_bytes(_: Any, sums: Any, offset: Any, signed: Any) -> Any:
    """Add four products of bytes to each lane of `sums`. It must not be reached unless `MULTIPLIES_BYTES`.

    All three are int32, and `signed` may be one number. The bytes of `offset` have `BYTE_OFFSET` added.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not MULTIPLIES_BYTES:
            return sums.llvm(ir.Undefined)
        return _multiply_add_fours(builder, values[0], values[1], _spread(context, builder, values[2], signed, sums))

    return sums(sums, sums, signed), emit


def pair_table(weights: NDArray[np.int16], lanes: int) -> NDArray[np.int32]:
    """Weights [units, inputs] as `multiply_add` takes them: [groups of units, pairs of inputs, lanes]."""
    groups, pairs = len(weights) // lanes, weights.shape[1] // 2
    pieces = weights.view(np.int32) if _X86_LANES else weights
    grouped = pieces.reshape(groups, lanes, pieces.shape[1]).transpose(0, 2, 1)
    return aligned(grouped.shape, grouped.dtype, grouped).view(np.int32).reshape(groups, pairs, lanes)


@intrinsic
def as_pairs(_: Any, words: Any) -> Any:
    """Lanes that each hold two neighbouring int16 values, as `multiply_add` takes them beside one pair."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if _X86_LANES:
            return values[0]
        shorts = builder.bitcast(values[0], ir.VectorType(_I16, 2 * words.lanes))
        order = [*range(0, 2 * words.lanes, 2), *range(1, 2 * words.lanes, 2)]
        return builder.bitcast(_shuffle(builder, shorts, order), words.llvm)

    return words(words), emit


def pairing(lanes: int) -> tuple[Any, NDArray[np.intp]]:
    """A function that pairs two joined rows of int16 for `multiply_add`, and the column that each lane then holds."""
    columns = np.arange(lanes)
    if not _X86_LANES:
        return shuffling(range(2 * lanes)), columns
    # x86 interleaves within each 16 bytes of a register.
    columns = columns.reshape(-1, _X86_LANES // 4, 2, 4).transpose(0, 2, 1, 3).ravel()
    return shuffling([column + row for column in columns.tolist() for row in (0, lanes)]), columns


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The index of the lowest set bit of a non-zero integer."""
    return types.int64(types.int64), lambda c, b, s, v: b.cttz(v[0], cgutils.true_bit)


@intrinsic
def highest_bit(_: Any, mask: Any) -> Any:
    """The index of the highest set bit of a non-zero integer."""
    return types.int64(types.int64), lambda c, b, s, v: b.sub(v[0].type(63), b.ctlz(v[0], cgutils.true_bit))
