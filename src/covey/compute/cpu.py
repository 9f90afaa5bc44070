"""The shape of the register tile for the CPU that Numba compiles for."""

import platform
from typing import NamedTuple

from numba import config
from numba.core.codegen import get_host_cpu_features


class TileShape(NamedTuple):
    name: str
    register_bytes: int
    rows: int  # rows that are measured side by side, one in each lane
    registers: int
    accumulators: int  # the most of those for running sums; the others hold operands


def tile_shape(machine: str, features: str) -> TileShape:
    """The widest tile that stays in the registers of a CPU with these LLVM feature flags."""
    flags = features.split(",")
    if machine.lower() in ("aarch64", "arm64"):
        return TileShape("NEON", 16, 16, 32, 20)
    if "+avx512f" in flags:
        return TileShape("AVX-512", 64, 32, 32, 16)
    if "+avx2" in flags:
        return TileShape("AVX2", 32, 16, 16, 12)
    return TileShape("generic", 16, 8, 16, 12)


SHAPE = tile_shape(platform.machine(), get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES)
