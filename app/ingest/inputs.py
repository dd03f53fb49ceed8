"""What a caller may pass as pages: files, folders, dicts, data frames, and for some jobs URLs."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, cast

from pagekin.core.errors import InputError, UsageError
from pagekin.core.page import Record, Skip
from pagekin.core.urls import is_url
from pagekin.corpora.fields import record_from
from pagekin.corpora.inputs import PYTHON, read_frame, read_inputs
from pagekin.corpora.options import ReadOptions
from pagekin.corpora.readers.frame import is_frame, without_na

Input = str | os.PathLike | Mapping[str, Any]
Inputs = Input | Iterable[Input]


def read(inputs: Inputs, options: ReadOptions, fetch: bool = False) -> Iterator[Record | Skip]:
    """A missing file in a list is an error before anything is read. Other iterables are read lazily."""
    if isinstance(inputs, str | os.PathLike | Mapping) or is_frame(inputs):
        inputs = [cast(Input, inputs)]
    found = (_read_one(item, number, options, fetch) for number, item in enumerate(inputs, 1))
    return chain.from_iterable(list(found) if isinstance(inputs, list | tuple) else found)


def _read_one(item: Input, number: int, options: ReadOptions, fetch: bool) -> Iterable[Record | Skip]:
    if is_frame(item):
        return read_frame(item, options)
    if isinstance(item, Mapping):
        try:
            return [record_from(without_na(item), f"page {number}", PYTHON, options=options)]
        except InputError as error:
            return [Skip(f"page {number}", str(error))]
    if not isinstance(item, str | os.PathLike):
        raise UsageError(
            f"An input is a path, a frame or a dict such as {{'text': ...}}, not {type(item).__name__}."
        )
    if not is_url(name := os.fspath(item)):
        return read_inputs([name], options)
    if not fetch:
        raise UsageError(f"{name} is a URL. `pagekin crawl` fetches pages into a collection.")
    from pagekin.crawler.fetch.fetch_one import fetch_record

    return map(fetch_record, [name])


def refuse(skip: Skip) -> None:
    """What becomes of unreadable input when the caller has said nothing."""
    if skip.failed:
        raise InputError(f"{skip.place}: {skip.reason}")
