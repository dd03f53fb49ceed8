"""Commands on a Dask cluster. Two cores cannot show its gain, so this shows what bounds it.

The client is the one process that reads the input and writes the collection. If it takes a tenth of a job's
CPU time, no number of workers makes the job more than ten times as fast. Its time includes its start-up.
The rest is that of the scheduler and two workers, which have already run the same command on a few pages.
"""

import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from benchmarks.datasets import command


@contextmanager
def two_workers() -> Iterator[str]:
    """Gives the address of a scheduler that runs in this process."""
    from distributed import LocalCluster

    quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster:
        yield cluster.scheduler_address


def client_share(address: str, *arguments: object) -> str:
    before = _cpu_seconds()
    command(*arguments, "--scheduler", address)
    client, cluster = (after - start for start, after in zip(before, _cpu_seconds(), strict=True))
    return f"{client / (client + cluster):.1%} ({client:.1f} s of {client + cluster:.1f} s)"


def _cpu_seconds() -> tuple[float, float]:
    """Of the child processes that have ended, and of this one with those that still run."""
    workers = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.process_time() + workers
