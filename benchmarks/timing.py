"""Times several libraries on one task, each in a process of its own so that their thread pools never meet."""

import ctypes
import multiprocessing
import os
import platform
import re
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

from contestants import TASKS
from data import Table

_PAUSE = 0.3  # seconds between runs, in which idle OpenMP threads stop spinning


@dataclass
class Measurement:
    first: float = float("nan")  # the first call in a process, with an empty kernel cache if asked
    seconds: list[float] = field(default_factory=list)  # per warm call
    megabytes: float = float("nan")  # peak memory above that at the start of a warm call
    answer: float = float("nan")
    failure: str = ""


def compare(
    task: str, table: Table, libraries: list[str], *, runs: int, limit: float, cold: bool
) -> dict[str, Measurement]:
    """One first call and `runs` warm calls for each library, in turns. A turn may take `limit` seconds."""
    context = multiprocessing.get_context("spawn")
    results = {library: Measurement() for library in libraries}
    with tempfile.TemporaryDirectory() as scratch:
        workers = {}
        for library in libraries:
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, task, library, table, scratch, cold))
            process.start()
            theirs.close()
            workers[library] = process, ours
        # No clock starts until every process has made its data.
        for turn in range(-1, runs + 1):
            for library, (process, connection) in workers.items():
                result = results[library]
                if result.failure:
                    continue
                if turn >= 0:
                    time.sleep(_PAUSE)
                    connection.send(turn)
                _receive(connection, result, turn, limit)
                if result.failure:
                    process.kill()
        for library, (process, connection) in workers.items():
            if not results[library].failure:  # let it end its own child processes
                connection.send(0)
                process.join(5)
            process.kill()
            process.join()
    return results


def _receive(connection: Connection, result: Measurement, turn: int, limit: float) -> None:
    try:
        if not connection.poll(limit):
            result.failure = f"over {limit:.0f} s"
        elif turn < 0:
            connection.recv()
        elif turn == 0:
            result.first, result.answer, result.megabytes = connection.recv()
        else:
            result.seconds.append(connection.recv())
    except EOFError:
        result.failure = "failed"


def _serve(connection: Connection, task: str, library: str, table: Table, scratch: str, cold: bool) -> None:
    os.chdir(tempfile.mkdtemp(dir=scratch))
    if cold:
        os.environ["NUMBA_CACHE_DIR"] = str(Path.cwd())
    warnings.simplefilter("ignore")  # 30 steps are not meant to converge
    call, answer = TASKS[task](library, table)
    connection.send(None)

    connection.recv()
    start = time.perf_counter()
    result = call()
    seconds, number = time.perf_counter() - start, answer(result)
    del result
    connection.send((seconds, number, _extra_megabytes(call)))
    while connection.recv():
        count, start = 0, time.perf_counter()
        # A quick call repeats, so that one late wake-up does not decide its time.
        while count == 0 or time.perf_counter() - start < 0.05:
            call()
            count += 1
        connection.send((time.perf_counter() - start) / count)


def _extra_megabytes(call: Callable[[], object]) -> float:
    if platform.libc_ver()[0] != "glibc":
        return float("nan")

    def resident(key: str) -> float:
        return int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024

    ctypes.CDLL(None).malloc_trim(0)  # or memory kept from the last call would be used unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident("VmRSS")
    call()
    return resident("VmHWM") - before
