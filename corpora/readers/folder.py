"""The files below a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from pagekin.core.page import Skip
from pagekin.corpora.source import Source, readable
from pagekin.corpora.streams import explain

_SYSTEM_FILES = frozenset({"__MACOSX", "Thumbs.db", "desktop.ini"})


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _SYSTEM_FILES  # Office names its lock files ~$


def is_collection(path: Path) -> bool:
    return os.path.isfile(path / "catalog.sqlite")


def files_in(source: Source, root: Path) -> Iterator[Source | Skip]:
    """In the order of their names, a folder's own files first. Links are followed, each folder once."""
    pending: list[tuple[Path, tuple[str, ...]]] = [(root, ())]
    visited = set()
    while pending:
        folder, route = pending.pop()
        place = "/".join((source.place, *route))
        if (real := os.path.realpath(folder)) in visited:
            yield Skip(place, "It is a folder that was read under another name.", failed=False)
            continue
        visited.add(real)
        try:
            names = sorted(name for name in os.listdir(folder) if not is_hidden(name))
        except OSError as error:
            yield Skip(place, explain(error))
            continue
        below = []
        for name in names:
            path, inside = folder / name, (*route, readable(name, source.options))
            if os.path.isfile(path):
                yield source.inner(inside, inside, path)
            elif not os.path.isdir(path):
                yield Skip(f"{place}/{inside[-1]}", "It is a broken link, a pipe or a device.", failed=False)
            elif not is_collection(path):
                below.append((path, inside))
        pending += reversed(below)
