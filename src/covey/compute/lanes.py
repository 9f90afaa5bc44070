"""Looking into a vector: which lanes pass a test, and what one lane holds. A set of lanes is an integer of bits."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from covey.compute.jit import inline
from covey.compute.registers import LANES
from covey.compute.rows import Array
from covey.compute.vector import common_type, emit_cast, in_halves, load, where_less


def _comparison(sign: str) -> Any:
    @intrinsic
    def compare(_: Any, left: Any, right: Any) -> Any:
        vector: Any = common_type(left, right)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            operands = (emit_cast(context, builder, *pair, vector) for pair in zip(args, signature.args, strict=True))
            bits = builder.bitcast(builder.fcmp_ordered(sign, *operands), ir.IntType(vector.lanes))
            return builder.zext(bits, ir.IntType(64))

        return types.int64(left, right), emit

    return compare


# A lane that holds NaN passes none of these.
lanes_below, lanes_at_most, lanes_unlike = map(_comparison, ("<", "<=", "!="))


@intrinsic
def first_lane(_: Any, lanes: Any) -> Any:
    """The lowest of a set of lanes that is not empty."""
    never_zero = ir.IntType(1)(1)
    return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], never_zero)


@intrinsic
def in_lane(_: Any, vector: Any, lane: Any) -> Any:
    return vector.dtype(vector, types.intp), lambda context, builder, signature, args: builder.extract_element(*args)


@intrinsic
def with_lane(_: Any, vector: Any, lane: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.insert_element(args[0], args[2], args[1])

    return vector(vector, types.intp, vector.dtype), emit


@intrinsic
def smallest(_: Any, vector: Any) -> Any:
    """The least value in a vector without NaN."""

    def lesser(builder: Any, left: Any, right: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), left, right)

    return vector.dtype(vector), in_halves(lesser)


@inline
def first_smallest(values: Array) -> int:
    """Where the least value first stands, NaN aside; 0 if none is below infinity."""
    place, least, whole = 0, np.inf, len(values) // LANES * LANES
    for first in range(0, whole, LANES):
        some = load(values, first, LANES)
        if lanes_below(some, least):
            least = smallest(where_less(some, least, some, least))
            place = first + first_lane(lanes_at_most(some, least))
    for index in range(whole, len(values)):
        if values[index] < least:
            place, least = index, values[index]
    return place
