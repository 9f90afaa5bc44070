"""The Dask client of --scheduler and --workers. Without them, Dask is not even imported."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from covey import progress
from covey.cli.options import refuse_together
from covey.errors import InputError, MissingExtraError

_SECONDS_TO_CONNECT = 10


@contextmanager
def client_for(scheduler: str | None, n_workers: int | None) -> Iterator[Any]:
    refuse_together({"--scheduler": scheduler, "--workers": n_workers})
    if scheduler is None and n_workers is None:
        yield None
        return
    try:
        import cryptography  # noqa: F401
        from distributed import Client, KilledWorker
    except ImportError:
        raise MissingExtraError("distributed", "--scheduler and --workers need Dask") from None
    with ExitStack() as stack:
        address: Any = scheduler
        with progress.stage("Starting the workers" if n_workers else "Joining the cluster"):
            if n_workers:
                address = stack.enter_context(local_cluster(n_workers))
            try:
                client = stack.enter_context(Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False))
            except (OSError, ValueError):
                raise InputError(f"No Dask scheduler answers at {scheduler!r}.") from None
        if not client.nthreads():
            progress.step("waiting for a worker to join the cluster")
        try:
            yield client
        except KilledWorker:
            raise InputError("Several workers died on the same block of rows; give them more memory.") from None


def local_cluster(n_workers: int) -> Any:
    """A scheduler runs any code that it is sent, so even on loopback it takes only keys that are made for this run."""
    import dask
    from distributed import LocalCluster

    # Dask serves HTTP even without a dashboard. Here that has no pages, and a port that no other cluster wants.
    with dask.config.set({f"distributed.{role}.http.routes": [] for role in ("scheduler", "worker")}):
        return LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            security=True,
            silence_logs=logging.CRITICAL,
        )
