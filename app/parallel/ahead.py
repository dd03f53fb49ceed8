"""Keeps a bounded number of blocks under way, for local and Dask workers alike."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

Item = TypeVar("Item")


def in_groups(marked: Iterable[tuple[Item, bool]]) -> Iterator[list[Item]]:
    """Lists that each end with a marked item, and then any rest. No list waits for the item after it."""
    group: list[Item] = []
    for item, is_last in marked:
        group.append(item)
        if is_last:
            yield group
            group = []
    if group:
        yield group


def map_ahead(
    submit: Callable[[Item], Future], blocks: Iterable[Item], ahead: int, result: Callable = Future.result
) -> Iterator:
    """Each block's result in order, with at most `ahead` further blocks under way."""
    pending: deque[Future] = deque()
    try:
        for block in blocks:
            pending.append(submit(block))
            if len(pending) > ahead:
                yield result(pending.popleft())
        while pending:
            yield result(pending.popleft())
    finally:
        for future in pending:
            future.cancel()
