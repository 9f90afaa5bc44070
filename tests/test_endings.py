"""Ctrl-C, a full disk, a folder that cannot be written, a closed pipe, concurrent calls and forks."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from answers import PENGUINS, USARRESTS
from numpy.testing import assert_array_equal
from sklearn.base import clone

import covey

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, limits on files and fork")

X = np.random.default_rng(0).random((3000, 6))
MODELS = [
    covey.PCA(2),
    covey.PCA(2, missing="impute"),
    covey.PCR(),
    covey.CA(2),
    covey.FAMD(2),
    covey.KMeans(5),
    covey.OnlineKMeans(5),
    covey.AgglomerativeClustering(5),
    covey.AgglomerativeClustering(5, linkage="average", metric="gower"),
    covey.AgglomerativeClustering(5, n_micro_clusters=50),
    covey.DivisiveClustering(5),
    covey.RBM(2, n_epochs=2),
]
COMMANDS = """
import contextlib, io, os, pathlib, resource, sys
from covey.cli import main

def run(line):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
        try:
            main(line.split())
        except SystemExit as stop:
            return stop.code, errors.getvalue().splitlines()[-1:]

def files():
    return {{path: path.read_bytes() for path in pathlib.Path().rglob("*") if path.is_file()}}

os.chdir({folder!r})
LINES = [
    "analyze {penguins} -o out",
    "assign out {penguins} -o rows.csv",
    "assign out {penguins} -o rows.parquet",
    "pca {states} --scree scree.png",
    "tree {states} --newick tree.txt",
]
assert [run(line)[0] for line in LINES] == [0] * len(LINES)
before = files()
"""


def result(model):
    return model.predict(X) if hasattr(model, "predict") else model.transform(X)


def test_a_full_disk_and_an_unwritable_folder_lose_nothing(python):
    code = """
most = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, most[1]))
endings = [run(line) for line in LINES]
resource.setrlimit(resource.RLIMIT_FSIZE, most)
assert files() == before

for place in ".", "out":
    os.chmod(place, 0o555)
user = os.getuid()
os.setresuid(user or 65534, user or 65534, user)  # nothing stops root
endings += [run(line) for line in [*LINES, LINES[0] + "/new"]]
os.setresuid(user, user, user)
assert files() == before
for code, (message,) in endings:
    print(code, message)
"""
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
        for table in PENGUINS, USARRESTS:
            shutil.copyfile(table, Path(folder, table.name))
        lines = python(COMMANDS.format(folder=folder, penguins=PENGUINS.name, states=USARRESTS.name) + code)
    names = ["out", "rows.csv", "rows.parquet", "scree.png", "tree.txt"]
    assert lines.splitlines() == [
        *(f"2 Error: {name}: File too large." for name in names),
        *(f"2 Error: Cannot write {name}: permission denied." for name in [*names, "out/new"]),
    ]


@pytest.mark.parametrize("is_full", [False, True])
def test_a_closed_pipe_ends_quietly_and_a_full_output_with_one_line(is_full):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe, open("/dev/full", "wb") as full:  # noqa: PTH123
        command = [sys.executable, "-m", "covey", "pca", USARRESTS]
        done = subprocess.run(command, stdout=full if is_full else pipe, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == ((2, "Error: No space left on device.\n") if is_full else (1, ""))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_ctrl_c_leaves_the_earlier_fit_whole(model):
    model = clone(model).set_params(**{"n_jobs": 1} if "n_jobs" in model.get_params() else {}).fit(X, X[:, 0])
    expected, other, calls = result(model), X[:2000, :4] ** 2, []

    def fit(model, on_call):
        sys.setprofile(lambda frame, event, _: event == "call" and "covey" in frame.f_code.co_filename and on_call())
        try:
            model.fit(other, other[:, 0])
        finally:
            sys.setprofile(None)

    def interrupt_half_way():
        del calls[-2:]
        if not calls:
            raise KeyboardInterrupt

    clone(model).fit(other, other[:, 0])  # to compile
    fit(clone(model), lambda: calls.append(None))
    with pytest.raises(KeyboardInterrupt):
        fit(model, interrupt_half_way)
    assert_array_equal(result(model), expected)


def test_ctrl_c_does_not_wait_for_lapack(monkeypatch, request):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts without it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    may_end, has_ended = threading.Event(), threading.Event()

    def deaf_eigh(matrix):
        os.kill(os.getpid(), signal.SIGINT)
        may_end.wait(60)
        has_ended.set()
        raise np.linalg.LinAlgError

    monkeypatch.setattr(np.linalg, "eigh", deaf_eigh)
    with pytest.raises(KeyboardInterrupt):
        covey.PCA().fit(np.random.default_rng(0).random((1100, 1000)))
    assert any(thread.name == "covey-long-call" for thread in threading.enumerate())
    may_end.set()
    assert has_ended.wait(60)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_concurrent_fits_give_the_bits_of_lone_ones():
    def fit(model):
        return result(clone(model).fit(X, X[:, 0])).tobytes()

    expected = list(map(fit, MODELS))
    with ThreadPoolExecutor(6) as callers:
        assert list(callers.map(fit, MODELS * 2)) == expected * 2


def test_ctrl_c_ends_a_command_that_is_compiling(tmp_path):
    code = f"""
import os, signal, sys, threading
from numba.core.dispatcher import Dispatcher
import covey.cli

def compile_for_ever(*_):
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    while True:
        try:
            threading.Event().wait(1)
        except KeyboardInterrupt:  # as in a callback from LLVM
            pass

Dispatcher.compile = compile_for_ever
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.argv[1:] = ["pca", {str(USARRESTS)!r}, "-o", "rows.csv"]
covey.cli.main()
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (130, "", [])
    assert "Traceback" not in done.stderr


def test_concurrent_saves_leave_one_whole_model(tmp_path):
    models = [covey.KMeans(k, n_init=1).fit(X) for k in range(1, 5)]

    def save_and_load(model):
        covey.save(model, tmp_path / "model.covey")
        return covey.load(tmp_path / "model.covey").inertia_

    with ThreadPoolExecutor(4) as callers:
        assert set(callers.map(save_and_load, models * 20)) <= {model.inertia_ for model in models}
    assert [path.name for path in tmp_path.iterdir()] == ["model.covey"]


def test_a_forked_child_works_or_says_why_it_cannot(python):
    code = f"""
import os, signal, warnings
import numpy as np, pandas as pd, polars as pl, covey

warnings.simplefilter("ignore")
frame = pd.read_csv({str(PENGUINS)!r}).dropna()
numbers = frame.select_dtypes("number")
CALLS = [
    lambda: covey.PCA().fit(numbers),
    lambda: covey.MCA().fit(frame[["species", "island"]]),
    lambda: covey.read_table({str(PENGUINS)!r}),
    lambda: covey.PCA().fit(pl.DataFrame(numbers.to_numpy())),
    lambda: covey.dissimilarities(frame, "gower"),
]

def in_a_child(call):
    if not (child := os.fork()):
        signal.alarm(60)
        try:
            call()
        except RuntimeError as error:
            os._exit(2 if "spawn" in str(error) else 1)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), end=" ", flush=True)

covey.PCA, covey.dissimilarities
in_a_child(lambda: [call() for call in CALLS])
for call in CALLS:
    call()
covey.tables.forks._PATIENCE = 0.2
for call in CALLS:
    in_a_child(call)
"""
    assert python(code).split() == ["0", "0", "0", "2", "2", "2"]
