"""Operations on several vectors at once. The Python loops here run at compile time and do the unrolling."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from covey.compute.cpu import SHAPE
from covey.compute.vector import Vector, emit_address, emit_call, emit_cast, emit_shuffle

LANES = SHAPE.rows
SQUARE = SHAPE.register_bytes // 4  # side of a square that is transposed in registers
TWO_TILES = 2 * LANES
GROUP = 4  # wide rows that are measured together
PICKED = SHAPE.accumulators // GROUP  # and the targets that they meet at a time


def panel_width(itemsize: int) -> int:
    """How many vectors of running sums fit in the registers, beside a vector of values and a factor."""
    size = LANES * itemsize // SHAPE.register_bytes
    return min(SHAPE.accumulators, SHAPE.registers - size - 1) // size


@intrinsic(prefer_literal=True)
def zero_panel(_: Any, like: Any, divisor: Any) -> Any:
    """Running sums in the precision of the array `like`: as many as fit, divided by `divisor`."""
    width = panel_width(like.dtype.bitwidth // 8) // divisor.literal_value
    panel = types.UniTuple(Vector(like.dtype, LANES), width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(panel)(None)

    return panel(like, divisor), emit


@intrinsic(prefer_literal=True)
def repeated(_: Any, vector: Any, count: Any) -> Any:
    """A panel of `count` copies."""
    panel = types.UniTuple(vector, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_tuple(builder, panel, [args[0]] * panel.count)

    return panel(vector, count), emit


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
def zero_products(_: Any, like: Any) -> Any:
    """Running sums for `add_products`, one register each, in the precision of the array `like`."""
    sums = types.UniTuple(Vector(like.dtype, SHAPE.register_bytes * 8 // like.dtype.bitwidth), PICKED * GROUP)
    return sums(like), lambda context, builder, signature, args: context.get_value_type(sums)(None)


@intrinsic
def add_products(_: Any, sums: Any, lines: Any, matrix: Any, picks: Any, column: Any) -> Any:
    """Add matrix[picks[j], column:] × lines[i, column:] to sums[j * GROUP + i]. `lines` is flat, and as wide."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        width = cgutils.unpack_tuple(builder, context.make_array(matrix)(context, builder, args[2]).shape)[1]

        def part(array: int, line: Any) -> Any:
            index = builder.add(builder.mul(line, width), args[4])
            address = emit_address(context, builder, signature.args[array], args[array], index, sums.dtype.lanes)
            return builder.load(address, align=1)

        factors = [part(2, builder.extract_element(args[3], ir.IntType(32)(j))) for j in range(PICKED)]
        results = cgutils.unpack_tuple(builder, args[0])
        for i in range(GROUP):
            values = part(1, width.type(i))
            for j, factor in enumerate(factors):
                results[j * GROUP + i] = emit_call(builder, "fmuladd", values, factor, results[j * GROUP + i])
        return context.make_tuple(builder, sums, results)

    return sums(sums, lines, matrix, picks, types.intp), emit


@intrinsic
def group_totals(_: Any, sums: Any) -> Any:
    """For each j, a vector of the totals of sums[j * GROUP : (j + 1) * GROUP]."""
    result = types.UniTuple(Vector(sums.dtype.dtype, GROUP), PICKED)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors, width = cgutils.unpack_tuple(builder, args[0]), sums.dtype.lanes
        # Each round halves the lanes that a sum takes up, and packs two vectors into one while there are two.
        while width > 1 or len(vectors) > PICKED:
            paired = len(vectors) > PICKED
            pairs = zip(vectors[::2], vectors[1::2], strict=True) if paired else zip(vectors, vectors, strict=True)
            lanes, half = range(vectors[0].type.count * (1 + paired)), width // 2
            if half:
                low, high = ([lane for lane in lanes if lane // half % 2 == side] for side in (0, 1))
                vectors = [builder.fadd(*(emit_shuffle(builder, *pair, at) for at in (low, high))) for pair in pairs]
            else:
                vectors = [emit_shuffle(builder, *pair, list(lanes)) for pair in pairs]
            width = half or 1
        return context.make_tuple(builder, result, vectors)

    return result(sums), emit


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
