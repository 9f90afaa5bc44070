"""Runs seeds in a child process, so that a crash or a hang is a result like any other."""

import contextlib
import faulthandler
import multiprocessing
import random
import tempfile
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from pkgutil import resolve_name

import psutil
from numba.core import event

from covey.errors import InputError

# Each takes a random generator and a folder. It may raise an InputError, and nothing else.
TARGETS = {
    "text": "fuzzing.tables:text",
    "workbook": "fuzzing.tables:workbook",
    "parquet": "fuzzing.tables:parquet",
    "npy": "fuzzing.tables:npy",
    "command": "fuzzing.commands:command",
    "model": "fuzzing.models:model",
    "linkage": "fuzzing.models:linkage",
}
SECONDS, MEMORY = 20, 8 * 2**30


def outcomes(target, seeds):
    """Each seed, with "accepted", "refused" or "failed: why"."""
    seeds = list(seeds)[::-1]
    while seeds:
        context = multiprocessing.get_context("spawn")
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context, _cap_memory) as child:
            try:
                while seeds:
                    seed = seeds.pop()
                    yield seed, child.submit(_in_time, target, seed, Path(folder)).result()
            except BrokenProcessPool:
                yield seed, "failed: the process ended, or was stopped for taking too long"


def outcome(target, seed, folder):
    try:
        with warnings.catch_warnings(action="ignore"):
            resolve_name(TARGETS[target])(random.Random(f"{target} {seed}"), folder)
    except InputError:
        return "refused"
    except BaseException as error:  # a panic in Rust is no Exception
        if isinstance(error, KeyboardInterrupt):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if "covey" in Path(frame.filename).parts] or frames
        return f"failed: {error!r:.200} at {Path(own[-1].filename).name}:{own[-1].lineno}"
    return "accepted"


def _cap_memory():
    with contextlib.suppress(AttributeError):  # only Linux has it
        psutil.Process().rlimit(psutil.RLIMIT_DATA, (MEMORY, MEMORY))


class _Clock(event.Listener):
    """It starts again at each step of the compiler, whose time does not count."""

    def on_start(self, _):
        faulthandler.dump_traceback_later(SECONDS, exit=True)

    on_end = on_start


def _in_time(target, seed, folder):
    (clock := _Clock()).on_start(None)
    try:
        with event.install_listener("numba:run_pass", clock):
            return outcome(target, seed, folder)
    finally:
        faulthandler.cancel_dump_traceback_later()
