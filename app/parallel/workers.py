"""Runs a pure function over a stream of blocks on every core, in order and in bounded memory."""

import gc
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import Any, TypeVar

from pagekin.core.errors import PagekinError
from pagekin.parallel.ahead import in_groups, map_ahead
from pagekin.parallel.memory import keep_freed_memory

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int | None], None]  # how much is done, and the total if it is known

BLOCK_PAGES = 4096
BLOCK_CHARACTERS = 1_500_000
WORKER_DIED = (
    "A worker process died, perhaps for lack of memory. What was done is kept. "
    "Run the command again, with fewer --jobs."
)


def no_progress(done: int, total: int | None) -> None:
    pass


def core_count(jobs: int | None = None) -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, jobs or usable or 1)


def in_blocks(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    block: list[Item] = []
    characters = 0
    for item in items:
        block.append(item)
        characters += size_of(item)
        if len(block) >= BLOCK_PAGES or characters >= BLOCK_CHARACTERS:
            yield block
            block, characters = [], 0
    if block:
        yield block


def process_pool(workers: int) -> Executor:
    """Fresh processes that never import the caller's script, so it needs no `__main__` guard."""
    from joblib.externals.loky import get_reusable_executor

    pool = get_reusable_executor(workers, timeout=30, initializer=_serve_parent, initargs=(os.getpid(),))
    return _ShieldedPool(pool) if os.name == "posix" else pool


def own_process() -> Executor:
    """One such process that no other job shares. It ends after ten idle minutes, until it is needed."""
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(1, timeout=600, initializer=_serve_parent, initargs=(os.getpid(),))
    return _ShieldedPool(pool) if os.name == "posix" else pool


class _ShieldedPool(Executor):
    """Submitting may start a worker. It inherits a blocked Ctrl-C, or one would cut its start-up short."""

    def __init__(self, pool: Executor) -> None:
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # starting it later would lift the block
        self._pool = pool

    def submit(self, task: Callable, /, *arguments: Any, **named: Any) -> Future:
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return self._pool.submit(task, *arguments, **named)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve_parent(parent: int) -> None:
    """Leaves Ctrl-C to the parent, and ends when the parent is killed."""
    import threading
    import time

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    keep_freed_memory()
    gc.set_threshold(100_000)  # blocks make many objects and few cycles
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def map_blocks(
    task: Callable[[Item], Result], blocks: Iterable[Item], jobs: int | None = None, threads: bool = False
) -> Iterator[Result]:
    """`map(task, blocks)` in processes, or in threads for a task that releases the GIL."""
    workers = core_count(jobs)
    blocks = iter(blocks)
    first = list(islice(blocks, 2 if workers > 1 else 0))
    if len(first) < 2:  # one block is done before a worker could start
        yield from map(task, chain(first, blocks))
    elif threads:
        with ThreadPoolExecutor(workers) as pool:
            yield from map_ahead(lambda block: pool.submit(task, block), chain(first, blocks), workers + 1)
    else:
        processes = process_pool(workers)
        try:
            yield from map_ahead(
                lambda block: processes.submit(task, block), chain(first, blocks), 2 * workers
            )
        except BrokenExecutor as error:
            raise PagekinError(WORKER_DIED) from error


@dataclass(frozen=True)
class Workers:
    """Where a job's blocks are worked on: some of this machine's cores, or a Dask cluster."""

    jobs: int | None = None
    scheduler: str | None = None

    def map(self, task: Callable[[Any], Result], blocks: Iterable, threads: bool = False) -> Iterator[Result]:
        if self.scheduler is not None:
            return self.map_joined(task, ((block, True) for block in blocks), itemgetter(0))
        return map_blocks(task, blocks, self.jobs, threads)

    def map_joined(
        self,
        task: Callable[[Any], Result],
        blocks: Iterable[tuple[Any, bool]],
        join: Callable[[list[Result]], Result],
    ) -> Iterator[Result]:
        """`join` makes one result of each group's. Each block comes with whether it ends a group.

        On a cluster the workers also do the joining. A group of one block needs none.
        """
        if self.scheduler is not None:
            from pagekin.parallel.dask_workers import map_on_cluster

            yield from map_on_cluster(self.scheduler, task, blocks, join)
            return
        for results in in_groups(map_blocks(partial(_marked, task), blocks, self.jobs)):
            results[:] = [join(results)] if len(results) > 1 else results
            yield results.pop()  # nothing is held here meanwhile, since a group is large


def _marked(task: Callable[[Item], Result], block: tuple[Item, bool]) -> tuple[Result, bool]:
    return task(block[0]), block[1]
