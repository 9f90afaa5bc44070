"""The same answers, to the bit, from the code for each kind of CPU."""

import platform

import pytest

from covey.compute.cpu import SHAPE, tile_shape

WORK = """
import hashlib
import numpy as np
import covey
from covey.compute.cpu import SHAPE

X = np.random.default_rng(0).integers(0, 9, size=(3001, 37)) / 7 + 1e6
digest = hashlib.sha256()
for rows in X, np.asfortranarray(X):
    model = covey.KMeans(13, init=X[:13], tol=0).fit(rows)
    assert np.allclose(model.transform(rows), np.linalg.norm(X[:, None] - model.cluster_centers_, axis=2), rtol=1e-10)
    digest.update(model.labels_.tobytes() + model.cluster_centers_.tobytes() + model.within_ss_.tobytes())
wide = np.tile(X[:601], 31)
model = covey.KMeans(29, init=wide[:29], tol=0).fit(wide)
digest.update(model.labels_.tobytes() + model.cluster_centers_.tobytes())
for method in "single", "ward":
    digest.update(covey.linkage(X, method).tobytes())
print(SHAPE.name, digest.hexdigest())
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="these are x86 targets")
@pytest.mark.parametrize(
    ("name", "cpu", "features", "preamble"),
    [
        # AVX-512's tile shape in narrower registers, so that any x86 can run it.
        ("AVX-512", "x86-64-v2", "", "import covey.compute.cpu as cpu; cpu.SHAPE = cpu.tile_shape('', '+avx512f')"),
        ("AVX2", "haswell", "+avx2,+fma", ""),
        ("generic", "generic", "", ""),
        # NEON's tile shape, on the plainest x86 that has registers of its size.
        ("NEON", "x86-64", "", "import covey.compute.cpu as cpu; cpu.SHAPE = cpu.tile_shape('arm64', '')"),
    ],
)
def test_each_tile_gives_the_answer_of_this_cpu(python, name, cpu, features, preamble):
    if name == SHAPE.name or (name, SHAPE.name) == ("AVX2", "generic"):
        pytest.skip(f"this CPU has the {SHAPE.name} tile")
    expected = python(WORK).split()[1]
    assert python(preamble + WORK, NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES=features).split() == [name, expected]


@pytest.mark.parametrize(
    ("machine", "features", "name"),
    [
        ("x86_64", "+avx2,+avx512f", "AVX-512"),
        ("AMD64", "+avx2,-avx512f", "AVX2"),
        ("x86_64", "-avx2,+sse2", "generic"),
        ("arm64", "", "NEON"),
        ("ppc64le", "", "generic"),
    ],
)
def test_the_tile_follows_the_features(machine, features, name):
    assert tile_shape(machine, features).name == name
