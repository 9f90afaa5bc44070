"""Operations on several vectors at once. The Python loops here run at compile time and do the unrolling."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from covey.compute.cpu import SHAPE
from covey.compute.vector import Vector, emit_address, emit_call, emit_cast, emit_shuffle

LANES = SHAPE.rows
SQUARE = SHAPE.register_bytes // 4  # side of a square that is transposed in registers


def panel_width(itemsize: int) -> int:
    """How many vectors of running sums fit in the registers."""
    return SHAPE.accumulators * SHAPE.register_bytes // (LANES * itemsize)


@intrinsic(prefer_literal=True)
def zero_panel(_: Any, like: Any, divisor: Any) -> Any:
    """Running sums in the precision of the array `like`: as many as fit, divided by `divisor`."""
    width = panel_width(like.dtype.bitwidth // 8) // divisor.literal_value
    panel = types.UniTuple(Vector(like.dtype, LANES), width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(panel)(None)

    return panel(like, divisor), emit


@intrinsic
def add_outer(_: Any, panel: Any, vector: Any, array: Any, index: Any, step: Any) -> Any:
    """panel[j] + vector * array.flat[index + j * step] for every j, fused where the CPU can."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = []
        for j in range(panel.count):
            position = builder.add(args[3], builder.mul(args[4], args[4].type(j)))
            item = builder.load(emit_address(context, builder, array, args[2], position))
            factor = emit_cast(context, builder, item, array.dtype, vector)
            sums.append(emit_call(builder, "fmuladd", args[1], factor, builder.extract_value(args[0], j)))
        return context.make_tuple(builder, panel, sums)

    return panel(panel, vector, array, types.intp, types.intp), emit


@intrinsic
def transpose(_: Any, square: Any, target: Any, index: Any) -> Any:
    """Write column j of the SQUARE × SQUARE array `square` at target.flat[index + j * LANES]."""
    half = SQUARE // 2
    zips = [[start + lane + side for lane in range(half) for side in (0, SQUARE)] for start in (0, half)]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        offset = args[2].type
        addresses = (emit_address(context, builder, square, args[0], offset(i * SQUARE), SQUARE) for i in range(SQUARE))
        rows = [builder.load(address, align=1) for address in addresses]
        # Interleaving the top half with the bottom half, log2(SQUARE) times, is a transposition.
        for _ in range(half.bit_length()):
            rows = [emit_shuffle(builder, rows[i], rows[i + half], picks) for i in range(half) for picks in zips]
        for j, column in enumerate(rows):
            position = builder.add(args[2], offset(j * LANES))
            builder.store(column, emit_address(context, builder, target, args[1], position, SQUARE), align=1)

    return types.void(square, target, types.intp), emit
