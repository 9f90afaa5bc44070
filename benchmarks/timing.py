"""Times libraries on one task. Each has a process of its own, which is suspended while another works."""

import ctypes
import multiprocessing
import os
import platform
import re
import statistics
import tempfile
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from data import Table

_LONG = 3.0  # seconds; in a longer call, warming up counts for nothing
_QUICK = 0.05  # a shorter call repeats, so that one late wake-up does not decide its time
_RIVAL = 1.5  # a peer that takes more than this times the best is not run again


@dataclass
class Measurement:
    library: str
    seconds: list[float] = field(default_factory=list)  # per warm call
    megabytes: float = float("nan")  # peak memory above that at the start of a call
    answer: float = float("nan")

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


class Bench:
    """Keeps the processes from one task to the next. `environment` is theirs alone."""

    def __init__(self, scratch: str, environment: dict[str, str], *, runs: int, limit: float) -> None:
        self._scratch, self._environment, self._runs, self._limit = scratch, environment, runs, limit
        self._workers: dict[str, _Worker] = {}

    def compare(self, task: str, table: Table, peers: list[str]) -> list[Measurement]:
        """Covey's measurement, and then the fastest peer's, if one finished."""
        ours, rivals = self._warm_up("covey", task, table, self._limit), []
        if ours is None:
            raise TimeoutError(f"Covey took over {self._limit:.0f} s for {task} on {table}.")
        for peer in peers:
            limit = min([self._limit, *(_RIVAL * rival.median + _LONG for rival in rivals)])
            rivals += filter(None, [self._warm_up(peer, task, table, limit)])
        best = min((rival.median for rival in rivals), default=0)
        rivals = [rival for rival in rivals if rival.median <= _RIVAL * best]
        for _ in range(self._runs - 1):
            for each in ours, *rivals:
                each.seconds.append(self._workers[each.library].ask("time")[0])
        results = [ours, *sorted(rivals, key=lambda rival: rival.median)[:1]]
        for each in results:
            each.answer = self._workers[each.library].ask("answer")
        return results

    def close(self) -> None:
        for worker in self._workers.values():
            worker.end()

    def _warm_up(self, library: str, task: str, table: Table, limit: float) -> Measurement | None:
        """With its first warm time."""
        if library not in self._workers:
            self._workers[library] = _Worker(library, self._scratch, self._environment)
        worker = self._workers[library]
        worker.ask("prepare", task, table)
        try:
            seconds, megabytes = worker.ask("once", limit=limit)
        except TimeoutError:
            self._workers.pop(library).end()
            return None
        if seconds < _LONG or library == "covey":
            seconds, megabytes = worker.ask("time", True)
        return Measurement(library, [seconds], megabytes)


class _Worker:
    def __init__(self, library: str, scratch: str, environment: dict[str, str]) -> None:
        context, before = multiprocessing.get_context("spawn"), os.environ.copy()
        self._connection, theirs = context.Pipe()
        self._child = context.Process(target=_serve, args=(theirs, library, scratch))
        os.environ.update(environment)
        self._child.start()
        os.environ.clear()
        os.environ.update(before)
        theirs.close()
        self._process = psutil.Process(self._child.pid)

    def ask(self, *request: Any, limit: float | None = None) -> Any:
        self._process.resume()
        self._connection.send(request)
        if not self._connection.poll(limit):
            raise TimeoutError
        reply = self._connection.recv()
        self._process.suspend()  # or its idle threads would spin while the next library works
        return reply

    def end(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in *self._process.children(recursive=True), self._process:
                process.kill()
        self._child.join()


class _Contestant:
    def __init__(self, library: str) -> None:
        self._library = library
        if library == "intelex":  # its release 2026.2 imports a helper that scikit-learn 1.10 has dropped
            vars(import_module("sklearn.utils.extmath")).setdefault("stable_cumsum", np.cumsum)

    def prepare(self, task: str, table: Table) -> None:
        from contestants import TASKS

        self._result = self._call = self._answer = None
        self._call, self._answer = TASKS[task](self._library, table)

    def once(self, with_memory: bool = True) -> tuple[float, float]:
        self._result, has_peak = None, with_memory and platform.libc_ver()[0] == "glibc"
        if has_peak:
            ctypes.CDLL(None).malloc_trim(0)  # or memory kept from the last call would be used unseen
            Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before, start = _resident("VmRSS") if has_peak else 0, time.perf_counter()
        self._result = self._call()
        return time.perf_counter() - start, _resident("VmHWM") - before if has_peak else float("nan")

    def time(self, with_memory: bool = False) -> tuple[float, float]:
        seconds, megabytes = self.once(with_memory)
        if seconds < _QUICK:
            count, start = 0, time.perf_counter()
            while time.perf_counter() - start < _QUICK:
                self._call()
                count += 1
            seconds = (time.perf_counter() - start) / count
        return seconds, megabytes

    def answer(self) -> float:
        return float(self._answer(self._result))


def _serve(connection: Connection, library: str, scratch: str) -> None:
    os.chdir(tempfile.mkdtemp(dir=scratch))
    contestant = _Contestant(library)
    while True:
        name, *arguments = connection.recv()
        warnings.simplefilter("ignore")  # a fixed number of steps is not meant to converge
        connection.send(getattr(contestant, name)(*arguments))


def _resident(key: str) -> float:
    return int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
