"""A SIMD value for kernels, in portable LLVM IR: the back end splits it over whatever registers the CPU has.

`+`, `-`, `*` and `/` work lane by lane and round as scalars do. A float32 vector meets a float64 vector in float64,
but a scalar operand takes the vector's precision.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from covey.compute.jit import inline

_INT32 = ir.IntType(32)
# LLVM values and Numba types have no static types, so kernels see a vector as Any.
Lanes = Any


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def emit_address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, lanes: int = 1) -> Any:
    """A pointer to `lanes` items from flat position `index` of a contiguous array."""
    fields = context.make_array(array_type)(context, builder, array)
    if config.BOUNDSCHECK:
        for position in (index, builder.add(index, index.type(lanes - 1))):
            inside = builder.select(builder.icmp_signed("<", position, index.type(0)), fields.nitems, position)
            cgutils.do_boundscheck(context, builder, inside, fields.nitems)
    address = builder.gep(fields.data, [index])
    item = context.get_value_type(array_type.dtype)
    return address if lanes == 1 else builder.bitcast(address, ir.VectorType(item, lanes).as_pointer())


def emit_shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INT32, len(picks))(picks))


def emit_cast(context: Any, builder: Any, value: Any, source: Any, target: Vector) -> Any:
    """A scalar, or a vector of the other precision, as a `target`."""
    result = context.get_value_type(target)
    if not isinstance(source, Vector):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(result(ir.Undefined), scalar, _INT32(0))
        return emit_shuffle(builder, first, first, [0] * target.lanes)
    if source.dtype == target.dtype:
        return value
    return (builder.fpext if target.dtype == types.float64 else builder.fptrunc)(value, result)


def emit_call(builder: Any, name: str, *operands: Any) -> Any:
    """One of LLVM's lane-by-lane intrinsics."""
    vector = operands[0].type
    suffix = f"v{vector.count}{vector.element.intrinsic_name}"
    signature = ir.FunctionType(vector, [vector] * len(operands))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), operands)


def common_type(*operands: Any) -> Vector | None:
    vectors = [operand for operand in operands if isinstance(operand, Vector)]
    return max(vectors, key=lambda vector: vector.dtype.bitwidth, default=None)


def _lane_by_lane(operation: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that brings all operands to the result's type and applies `operation(builder, *operands)`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        return operation(builder, *(emit_cast(context, builder, *pair, signature.return_type) for pair in pairs))

    return emit


def _define_operator(operators: tuple[Any, ...], instruction: Callable[..., Any]) -> None:
    for python_operator in operators:
        type_callable(python_operator)(lambda _: lambda left, right: common_type(left, right))
        for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
            lower_builtin(python_operator, *operands)(_lane_by_lane(instruction))


_define_operator((operator.add, operator.iadd), ir.IRBuilder.fadd)
_define_operator((operator.sub, operator.isub), ir.IRBuilder.fsub)
_define_operator((operator.mul, operator.imul), ir.IRBuilder.fmul)
_define_operator((operator.truediv, operator.itruediv), ir.IRBuilder.fdiv)


@intrinsic
def where_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where left < right; `otherwise` in the rest, which include every NaN."""

    def select(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    result: Any = common_type(left, right, then, otherwise)
    return result(left, right, then, otherwise), _lane_by_lane(select)


@intrinsic
def widen(_: Any, vector: Any) -> Any:
    """The same values in float64."""
    return Vector(types.float64, vector.lanes)(vector), _lane_by_lane(lambda builder, value: value)


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    return vector(vector), _lane_by_lane(lambda builder, value: emit_call(builder, "sqrt", value))


@intrinsic
def absolute(_: Any, vector: Any) -> Any:
    return vector(vector), _lane_by_lane(lambda builder, value: emit_call(builder, "fabs", value))


@intrinsic(prefer_literal=True)
def full(_: Any, like: Any, value: Any, lanes: Any) -> Any:
    """`value` in every lane, in the precision of the array `like`."""
    vector = Vector(like.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit_cast(context, builder, args[1], value, vector)

    return vector(like, value, lanes), emit


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """array.flat[index : index + lanes]"""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(emit_address(context, builder, array, args[0], args[1], vector.lanes), align=1)

    return vector(array, types.intp, lanes), emit


@intrinsic(prefer_literal=True)
def load_strided(_: Any, array: Any, index: Any, step: Any, lanes: Any) -> Any:
    """array.flat[index : index + lanes * step : step]"""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _emit_picks(
            context, builder, signature, args[0], args[1], args[2], map(args[1].type, range(vector.lanes))
        )

    return vector(array, types.intp, types.intp, lanes), emit


@intrinsic(prefer_literal=True)
def gather(_: Any, array: Any, index: Any, picks: Any, step: Any, lanes: Any) -> Any:
    """array.flat[index + picks[:lanes] * step]"""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = (emit_address(context, builder, picks, args[2], args[1].type(lane)) for lane in range(vector.lanes))
        return _emit_picks(context, builder, signature, args[0], args[1], args[3], map(builder.load, places))

    return vector(array, types.intp, picks, types.intp, lanes), emit


def _emit_picks(context: Any, builder: Any, signature: Any, array: Any, index: Any, step: Any, picks: Any) -> Any:
    # Single loads, because gather instructions are slower on many CPUs and missing from others.
    result = context.get_value_type(signature.return_type)(ir.Undefined)
    for lane, pick in enumerate(picks):
        address = emit_address(context, builder, signature.args[0], array, builder.add(index, builder.mul(pick, step)))
        result = builder.insert_element(result, builder.load(address), _INT32(lane))
    return result


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes from array.flat[index] on, rounded to the array's precision."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = emit_cast(context, builder, args[2], vector, Vector(array.dtype, vector.lanes))
        builder.store(value, emit_address(context, builder, array, args[0], args[1], vector.lanes), align=1)

    return types.void(array, types.intp, vector), emit


def in_halves(operation: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that folds a vector into one value with `operation(builder, left, right)`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[0]
        while (lanes := value.type.count) > 1:
            halves = (list(range(lanes // 2)), list(range(lanes // 2, lanes)))
            value = operation(builder, *(emit_shuffle(builder, value, value, half) for half in halves))
        return builder.extract_element(value, _INT32(0))

    return emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, added in halves: the same bits on every CPU."""
    return vector.dtype(vector), in_halves(ir.IRBuilder.fadd)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring array.flat[index] into the second-level cache. Any index is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        hint = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        for_reading, second_level, data_cache = _INT32(0), _INT32(2), _INT32(1)
        function = cgutils.get_or_insert_function(builder.module, hint, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, second_level, data_cache])

    return types.void(array, types.intp), emit


@intrinsic
def exact_multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left × right + addend, rounded once on every CPU, and slow on some. For vectors and float64 scalars."""
    if vector := common_type(left, right, addend):
        return vector(left, right, addend), _lane_by_lane(lambda builder, *values: emit_call(builder, "fma", *values))
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda context, builder, signature, args: builder.fma(*args)


@inline
def two_sum(left: Lanes, right: Lanes) -> tuple[Lanes, Lanes]:
    """The rounded sum and exactly what the rounding lost (Knuth). For vectors and scalars."""
    result = left + right
    right_part = result - left
    return result, (left - (result - right_part)) + (right - right_part)


@intrinsic(prefer_literal=True)
def load_short(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The float32 values that `store_short` wrote."""
    vector = Vector(types.float32, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = ir.VectorType(_INT32, vector.lanes)
        short = builder.load(emit_address(context, builder, array, args[0], args[1], vector.lanes), align=1)
        return builder.bitcast(builder.shl(builder.zext(short, bits), bits(16)), context.get_value_type(vector))

    return vector(array, types.intp, lanes), emit


@intrinsic
def store_short(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the upper halves of float32 values to a uint16 array: they keep their range, and round towards 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        bits = ir.VectorType(_INT32, vector.lanes)
        address = emit_address(context, builder, array, args[0], args[1], vector.lanes)
        halves = builder.lshr(builder.bitcast(args[2], bits), bits(16))
        builder.store(builder.trunc(halves, ir.VectorType(ir.IntType(16), vector.lanes)), address, align=1)

    return types.void(array, types.intp, vector), emit
