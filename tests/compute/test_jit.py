import shutil
from pathlib import Path

import covey

COUNT_COMPILES = """
import numpy as np
from numba.core import event
from covey.compute.targets import as_targets

with event.install_recorder("numba:compile") as recorder:
    scale = as_targets(np.array([[0.0], [3.0]]), np.float32).scale[0]
print(scale, bool(recorder.buffer))
"""


def test_a_change_to_any_file_of_the_engine_compiles_again(python, tmp_path):
    copy = shutil.copytree(
        Path(covey.__file__).parent, tmp_path / "covey", ignore=shutil.ignore_patterns("__pycache__")
    )
    assert python(COUNT_COMPILES) == "0.25 True"
    assert python(COUNT_COMPILES) == "0.25 False"
    with (copy / "compute" / "vector.py").open("a") as source:
        source.write("# changed\n")
    assert python(COUNT_COMPILES) == "0.25 True"


def test_kernels_run_with_nowhere_to_write(python, tmp_path):
    # Files in place of the folders stop root too, which permissions would not.
    copy = shutil.copytree(
        Path(covey.__file__).parent, tmp_path / "covey", ignore=shutil.ignore_patterns("__pycache__")
    )
    blocked = copy / "compute" / "__pycache__"
    blocked.touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], blocked / "home")
    assert python(COUNT_COMPILES, **places) == "0.25 True"
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_second_process_compiles_nothing(python):
    work = """
import numpy as np
from numba.core import event
import covey

X = np.random.default_rng(0).normal(size=(50, 3))
with event.install_recorder("numba:compile") as recorder:
    covey.analyze(X)
    covey.KMeans(2, init="random-partition").fit(X).transform(covey.PCA().fit_transform(X))
print(len(recorder.buffer))
"""
    python(work)
    assert python(work) == "0"
