"""Runs the workers' tasks on a dask.distributed cluster. They need no shared file system."""

import asyncio
import logging
import pickle
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, islice
from pkgutil import resolve_name
from typing import Any

import numpy as np

from pagekin.core.errors import PagekinError, UsageError
from pagekin.parallel.ahead import in_groups
from pagekin.parallel.memory import keep_freed_memory
from pagekin.version import __version__

Packed = list[np.ndarray]  # a pickle, and the bytes of each array in it

CONNECT_SECONDS = 5
WORKER_SECONDS = 30  # how long a cluster may be without any worker
_SETTINGS = {
    "distributed.admin.large-graph-warning-threshold": "1TB",  # the model travels as a task
}


def map_on_cluster(
    address: str, task: Callable, blocks: Iterable[tuple[Any, bool]], join: Callable
) -> Iterator:
    """`Workers.map_joined`. The task, with any model in it, goes to each worker once."""
    with _connected(address) as client:
        threads = _check_workers(client, address)
        # Scattered data dies with its workers. As a task, the scheduler can make it again.
        shared, numbers = client.submit(_unpacked, _packed(task), pure=False), count()

        def submit(block: Any) -> Any:
            # Left alone, Dask would pile the blocks on the one worker that has the model already.
            slots = [worker for worker, own in sorted(client.nthreads().items()) for _ in range(own)]
            turn = next(numbers)
            place = {"workers": slots[turn % len(slots)], "allow_other_workers": True} if slots else {}
            return client.submit(_work, __version__, shared, _packed(block), pure=False, **place)

        pending: deque[tuple[Any, int]] = deque()  # each group's job, and how many blocks it has
        for jobs in in_groups((submit(block), is_last) for block, is_last in blocks):
            whole = client.submit(_join, __version__, join, *jobs, pure=False) if jobs[1:] else jobs[0]
            pending.append((whole, len(jobs)))
            del jobs, whole  # the cluster keeps a result for as long as its job is held here
            while sum(size for _, size in islice(pending, 1, None)) > threads:
                yield _result(client, address, pending.popleft()[0])
        while pending:
            yield _result(client, address, pending.popleft()[0])


def _packed(value: Any) -> Packed:
    """Dask passes arrays on without copying them, and without searching every record for futures."""
    buffers: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(value, pickle.HIGHEST_PROTOCOL, buffer_callback=buffers.append)
    return [np.frombuffer(part, np.uint8) for part in (memoryview(rest), *(own.raw() for own in buffers))]


def _unpacked(parts: Packed) -> Any:
    """Parts arrive end to end, and the kernels need arrays that are aligned."""
    aligned = [part.copy() if part.ctypes.data % 8 else part for part in parts[1:]]
    return pickle.loads(parts[0].data, buffers=aligned)


def _work(version: str, task: Callable, block: Packed) -> Packed:
    _check_version("A worker that joined", __version__, version)
    keep_freed_memory()
    return _packed(task(_unpacked(block)))


def _join(version: str, join: Callable, *results: Packed) -> Packed:
    _check_version("A worker that joined", __version__, version)
    return _packed(join(list(map(_unpacked, results))))


def _result(client: Any, address: str, job: Any) -> Any:
    while True:
        try:
            return _unpacked(job.result(timeout=2))
        except TimeoutError:
            _wait_for_workers(client, address)


def _wait_for_workers(client: Any, address: str) -> int:
    """Gives their number of threads."""
    deadline = time.monotonic() + WORKER_SECONDS
    while not (threads := sum(client.nthreads().values())):
        if time.monotonic() > deadline:
            raise PagekinError(f"The scheduler has no workers. Start one with `dask worker {address}`.")
        time.sleep(0.2)
    return threads


def _check_workers(client: Any, address: str) -> int:
    threads = _wait_for_workers(client, address)
    # A function of the standard library, which a worker can run even if it lacks pagekin.
    for worker, version in client.run(resolve_name, "pagekin:__version__", on_error="return").items():
        if not isinstance(version, OSError):  # a worker that has just died is no obstacle
            _check_version(f"The worker {worker}", version, __version__)
    return threads


def _check_version(worker: str, found: Any, wanted: str) -> None:
    if found != wanted:
        has = f"pagekin {found}" if isinstance(found, str) else "no pagekin"
        raise PagekinError(f"{worker} has {has}, and this is pagekin {wanted}. Install that on every worker.")


async def _knock(address: str) -> None:
    """Dask's own timeout does not cover a port that accepts and then stays silent, such as a web server's."""
    from distributed import Security, connect

    connecting = connect(address, CONNECT_SECONDS, **Security().get_connection_args("client"))
    await (await asyncio.wait_for(connecting, CONNECT_SECONDS)).close()


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    if not address.strip():  # Dask would start a cluster of its own, with a dashboard
        raise UsageError("Give the scheduler's address, such as tcp://127.0.0.1:8786.")
    try:
        import dask
        import distributed
    except ImportError:
        raise PagekinError("A scheduler needs Dask. Run `pip install 'dask[distributed]'`.") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs what we report
    with dask.config.set(_SETTINGS):
        try:
            with ThreadPoolExecutor(1) as thread:  # the caller's thread may have an event loop of its own
                thread.submit(asyncio.run, _knock(address)).result()
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
                client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (ValueError, TypeError, AssertionError) as error:
            raise UsageError(
                f"Cannot use the scheduler address {address!r}: {error}. Write it as tcp://HOST:PORT, or as "
                "tls://HOST:PORT with Dask's TLS settings."
            ) from error
        except (OSError, RuntimeError) as error:
            raise PagekinError(
                f"No Dask scheduler answers at {address}. Check the address and any TLS settings, "
                "and that `dask scheduler` is running."
            ) from error
        try:
            yield client
        except distributed.KilledWorker as error:
            raise PagekinError(
                "A block of pages kept killing its worker. Give the workers more memory, then run the "
                "command again."
            ) from error
        except (
            CancelledError,
            distributed.comm.CommClosedError,
            distributed.client.ClosedClientError,
        ) as error:
            raise PagekinError(
                f"The scheduler at {address} was lost. Start it, then run the command again: it resumes."
            ) from error
        finally:
            client.close()
