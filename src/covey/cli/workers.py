"""The Dask client of --scheduler and --workers. Without them, Dask is not even imported."""

import logging
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from covey import progress
from covey.cli.options import refuse_together
from covey.errors import InputError, MissingExtraError

_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 10, 30


@contextmanager
def client_for(scheduler: str | None, n_workers: int | None) -> Iterator[Any]:
    refuse_together({"--scheduler": scheduler, "--workers": n_workers})
    if scheduler is None and n_workers is None:
        yield None
        return
    try:
        import cryptography  # noqa: F401
        from distributed import CancelledError, Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError:
        raise MissingExtraError("distributed", "--scheduler and --workers need Dask") from None
    for name in "distributed", "asyncio":  # each fault gets its one sentence below
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        with progress.stage("Starting the workers" if n_workers else "Joining the cluster"):
            address = stack.enter_context(_local_cluster(n_workers)) if n_workers else scheduler
            try:
                client = stack.enter_context(Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False))
            except OSError, ValueError:
                raise InputError(f"No Dask scheduler answers at {scheduler!r}.") from None
            try:
                progress.step("waiting for a worker")
                client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
            except TimeoutError:
                raise InputError(f"The scheduler has no workers; start some with `dask worker {scheduler}`.") from None
        try:
            yield client
        except KilledWorker:
            raise InputError("Several workers died on the same block of rows; give them more memory.") from None
        except CancelledError, CommClosedError:
            raise InputError("The connection to the scheduler was lost.") from None


def _local_cluster(n_workers: int) -> Any:
    """A scheduler runs any code that it is sent, so even on loopback it takes only keys that are made for this run."""
    import dask
    from distributed import LocalCluster

    # Dask serves HTTP even without a dashboard. Here that has no pages, and a port that no other cluster wants.
    with (
        dask.config.set({f"distributed.{role}.http.routes": [] for role in ("scheduler", "worker")}),
        _deaf_to_ctrl_c(),
    ):
        return LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            security=True,
            silence_logs=logging.CRITICAL,
        )


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Processes that start meanwhile stay so. This one closes them, and they need not each print a traceback."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
