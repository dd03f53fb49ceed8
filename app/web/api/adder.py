"""Adds batches of pages in a process of its own.

In the server's process, a batch would get one turn at the interpreter's lock for each turn of every search.
"""

import asyncio
from concurrent.futures import BrokenExecutor, Executor
from functools import cache, partial
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool

from pagekin.collection import Collection
from pagekin.core.errors import PagekinError
from pagekin.ingest.result import Added
from pagekin.parallel.workers import own_process

_FEW_PAGES = 20  # fewer are not worth starting a process for


class Adder:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._process: Executor | None = None

    async def add(self, pages: list[dict[str, Any]], replace: bool, schemes: list[str] | None) -> Added:
        if len(pages) < _FEW_PAGES:
            return await run_in_threadpool(
                self._collection.add, pages, replace=replace, scheme=schemes, jobs=1
            )
        self._process = self._process or own_process()
        try:
            work = partial(_add, self._collection.path, pages, replace, schemes)
            return await asyncio.wrap_future(self._process.submit(work))
        except BrokenExecutor as error:
            self._process = None
            raise PagekinError("The process that adds pages died. Send these pages again.") from error


_opened = cache(Collection)  # so that the model is loaded once


def _add(path: Path, pages: list[dict[str, Any]], replace: bool, schemes: list[str] | None) -> Added:
    return _opened(path).add(pages, replace=replace, scheme=schemes, jobs=1)
