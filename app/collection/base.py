"""Opening and closing a `Collection`, and what its methods share."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pagekin.collection.word_lists import Words, with_choices
from pagekin.core.errors import UsageError
from pagekin.core.schemes import DEFAULT_SCHEME, scheme_name
from pagekin.indexer.analysis.settings import Analysis
from pagekin.store.store import Store

if TYPE_CHECKING:
    from pagekin.core.page import Record, Skip
    from pagekin.corpora.options import Reading
    from pagekin.ingest.inputs import Inputs


Names = str | Sequence[str]


class Base:
    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        segmenter: str | None = None,
        dictionary: Words | None = None,
        stop_words: Words | None = None,
        read_only: bool = False,
        progress: Callable[[int, int | None], None] = lambda done, total: None,
    ) -> None:
        self.store, self.progress = Store(Path(path).expanduser().absolute(), read_only), progress
        self._scheme: str | None = None
        recorded = self.store.catalog.analysis if self.store.exists else Analysis()
        self._analysis = with_choices(recorded, segmenter, dictionary, stop_words)
        if self.store.exists and self._analysis != recorded:
            raise UsageError(f"{path} was made with other analysis settings. `pagekin rebuild` changes them.")

    @property
    def path(self) -> Path:
        return self.store.path

    @property
    def exists(self) -> bool:
        return self.store.exists

    @property
    def is_writable(self) -> bool:
        """False if it was opened with `read_only`, or if its folder cannot be written."""
        return self.store.is_writable

    def in_scheme(self, name: str | None) -> Self:
        """This collection, with `name` as the `scheme` of every method that is not given another."""
        view = copy.copy(self)
        view._scheme = name
        return view

    def schemes(self) -> list[str]:
        """The names of the schemes, the default one first."""
        return list(self.store.catalog.scheme_keys())

    def _store(self, scheme: str | None, create: bool = False) -> Store:
        name = self._scheme if scheme is None else scheme
        return self.store if name is None else self.store.in_scheme(name, create)

    def _label_columns(self, given: Names | None) -> tuple[str, ...]:
        """The scheme that labels are read for, and then every other whose name may head a column."""
        named = [*map(scheme_name, as_list(given or self._scheme or DEFAULT_SCHEME))]
        return (*named, *(self.schemes() if self.store.exists else ()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def read_inputs(
    inputs: Inputs,
    reading: Reading,
    *,
    fetch: bool = False,
    require_text: bool = True,
    schemes: tuple[str, ...] = (DEFAULT_SCHEME,),
) -> Iterator[Record | Skip]:
    from pagekin.corpora.options import ReadOptions
    from pagekin.ingest.inputs import read

    return read(
        inputs, ReadOptions(**reading, require_text=require_text, scheme=schemes[0], schemes=schemes), fetch
    )
