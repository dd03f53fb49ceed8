"""Adds batches of pages in a process of its own.

In the server's process, a batch would get one turn at the interpreter's lock for each turn of every search.
"""

import asyncio
import json
from concurrent.futures import BrokenExecutor, Executor
from functools import cache
from pathlib import Path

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

    async def add(self, body: bytes, count: int, replace: bool, schemes: list[str] | None) -> Added:
        """`body` is JSON that is known to hold only objects, `count` of them."""
        if count < _FEW_PAGES:
            return await run_in_threadpool(_add, self._collection, body, replace, schemes)
        self._process = self._process or own_process()
        try:
            sent = self._process.submit(_add_in_folder, self._collection.path, body, replace, schemes)
            return await asyncio.wrap_future(sent)
        except BrokenExecutor as error:
            self._process = None
            raise PagekinError("The process that adds pages died. Send these pages again.") from error


_opened = cache(Collection)  # so that the model is loaded once


def _add_in_folder(path: Path, body: bytes, replace: bool, schemes: list[str] | None) -> Added:
    return _add(_opened(path), body, replace, schemes)


def _add(collection: Collection, body: bytes, replace: bool, schemes: list[str] | None) -> Added:
    return collection.add(json.loads(body), replace=replace, scheme=schemes, jobs=1)
