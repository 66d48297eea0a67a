"""A Dask cluster as an executor."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from importlib import metadata
from typing import Any

from freewidth import __version__
from freewidth.bulk.pacing import Pacing
from freewidth.errors import InputError


@contextmanager
def dask_executor(address: str, pacing: Pacing) -> Iterator[tuple[Executor, Callable[[], bool]]]:
    """Connect to a running scheduler, and check that its cluster can do the work."""
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"--scheduler takes an address such as tcp://127.0.0.1:8786, not {address!r}.")
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs the dask extra, which is not installed. "
            'In your clone of freewidth, run: pip install ".[dask]"'
        ) from None
    try:
        # Not the default client: the caller's own Dask computations keep running where they did.
        client = Client(address, timeout=pacing.connecting, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Start one with `dask scheduler` and "
            "give the address that it prints, such as tcp://127.0.0.1:8786."
        ) from None
    except (TypeError, RuntimeError) as error:
        if not address.startswith(("tls://", "wss://")):
            raise
        raise InputError(
            f"Cannot connect to {address!r} without TLS certificates. Name them in Dask's configuration "
            "(distributed.comm.tls), or in Python pass a connected Client as executor."
        ) from error
    try:
        yield client_executor(client, pacing)
    finally:
        client.close()


def is_dask_client(executor: object) -> bool:
    distributed = sys.modules.get("distributed")  # whoever holds a client has imported it
    return distributed is not None and isinstance(executor, distributed.Client)


def client_executor(client: Any, pacing: Pacing) -> tuple[Executor, Callable[[], bool]]:
    """The client's executor and a test of its connection.

    Dask leaves some futures pending for ever when its scheduler goes away.
    """
    if client.status != "running" or client.asynchronous:
        raise InputError("The Dask client is closed or asynchronous. Give a running, blocking Client.")
    _check_cluster(client, client.scheduler.address, pacing)
    return client.get_executor(pure=False), lambda: client.status == "running"


def _check_cluster(client: Any, address: str, pacing: Pacing) -> None:
    try:
        client.wait_for_workers(1, timeout=pacing.waiting_for_a_worker)
    except TimeoutError:
        raise InputError(
            f"The Dask scheduler at {address!r} has had no worker for "
            f"{pacing.waiting_for_a_worker:g} seconds. "
            f"Start one with `dask worker {address}`."
        ) from None
    remedy = f"Install freewidth {__version__} on the scheduler and on every worker."
    try:
        # The scheduler unpickles tasks too, so it needs the package as much as the workers do.
        versions = {address: client.run_on_scheduler(metadata.version, "freewidth")}
        versions |= client.run(metadata.version, "freewidth")
    except metadata.PackageNotFoundError:
        raise InputError(f"Part of the Dask cluster at {address!r} lacks freewidth. {remedy}") from None
    for host, theirs in versions.items():
        if theirs != __version__:
            raise InputError(f"{host} has freewidth {theirs}, so its results could differ. {remedy}")
