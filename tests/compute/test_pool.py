import multiprocessing
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import covey
from covey.compute.pool import run_in_order, single_threaded_blas, thread_count


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def test_results_are_collected_in_order_whichever_finishes_first():
    second_is_done, collected = threading.Event(), []

    def work(item):
        assert item or second_is_done.wait(10)
        second_is_done.set()
        return item

    run_in_order(work, range(20), collected.append, 2)
    assert collected == list(range(20))


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_in_any_thread_stops_the_others_and_reaches_the_caller(error):
    started = []

    def work(item):
        started.append(item)
        time.sleep(0.001)
        if item == 5:
            raise error

    with pytest.raises(error):
        run_in_order(work, range(5000), lambda _: None, 4)
    assert len(started) < 5000


def test_thread_count(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(6)), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert [thread_count(n_jobs) for n_jobs in (None, -1, -2, -99, 9)] == [6, 6, 5, 1, 9]
    monkeypatch.setenv("OMP_NUM_THREADS", "3,2")
    assert [thread_count(None), thread_count(4)] == [3, 4]


def test_the_last_holder_lifts_the_blas_limit():
    first, second = single_threaded_blas(), single_threaded_blas()
    with single_threaded_blas():
        pass  # loads every BLAS
    before = blas_threads()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert set(blas_threads()) <= {1}
    second.__exit__(None, None, None)
    assert blas_threads() == before


def fit(n_jobs):
    X = np.random.default_rng(0).normal(size=(150_000, 12)).astype(np.float32)
    kmeans = covey.KMeans(20, n_init=2, tol=1e-3, n_jobs=n_jobs).fit(X)
    pca = covey.PCA(n_jobs=n_jobs).fit(X)
    wide = covey.PCA(n_jobs=n_jobs).fit(X.reshape(100, -1))
    parts = kmeans.labels_, kmeans.cluster_centers_, kmeans.within_ss_, pca.components_, wide.components_
    return b"".join(part.tobytes() for part in parts)


def test_any_number_of_threads_and_concurrent_fits_give_the_same_bits():
    expected = fit(1)
    with ThreadPoolExecutor(3) as callers:
        assert all(result == expected for result in callers.map(fit, [2, 3, 4]))


def test_work_that_outlives_the_main_thread_finishes(python):
    code = """
import threading
from covey.compute.pool import run_in_order

threading.Thread(target=lambda: (threading.main_thread().join(), run_in_order(abs, [1, -2], print, 2))).start()
"""
    assert python(code).split() == ["1", "2"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_forked_child_gives_the_same_bits():
    expected, context = fit(2), multiprocessing.get_context("fork")
    child = context.Process(target=lambda: os._exit(fit(2) != expected), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
