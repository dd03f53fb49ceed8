"""Finds the stories of new pages among all stored ones, without a visit to every segment.

Full segments seldom change, so the bands of several are sorted together into one table. A table only saves
time: it names its segments, and is made again if it is lost or if one of them has gone.
"""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pagekin.core.errors import DamagedError
from pagekin.indexer.arrayfile import ArrayFile, write_arrays
from pagekin.indexer.copies import Bands, near_copies
from pagekin.indexer.index.merging import is_full
from pagekin.indexer.index.segment import REBUILD, Segment

_TABLE_SEGMENTS = (24, 6)  # the larger bounds the memory that making one takes
_SLICES = 32


class Table(NamedTuple):
    files: list[str]
    bands: Bands  # a row is its segment's place in `files` over 16 bits of page number


class _Column:
    """One column of several segments, indexed by a table's rows."""

    def __init__(self, segments: list[Segment], name: str) -> None:
        self._parts = [getattr(segment.columns, name) for segment in segments]

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        values = np.zeros((len(rows), *self._parts[0].shape[1:]), self._parts[0].dtype)
        numbers = rows >> 16
        for number in np.unique(numbers[numbers < len(self._parts)]).tolist():
            own = np.flatnonzero(numbers == number)
            values[own] = self._parts[number].take(rows[own] & 0xFFFF, axis=0, mode="clip")
        return values


def stories_of(new: Segment, folder: Path, segments: Mapping[str, Segment]) -> np.ndarray:
    """A story is numbered by the version of its first page, which no later text can take."""
    sketches, versions = new.columns.sketches, new.columns.versions
    stories = np.zeros(len(new), np.int64)
    for table in reversed(_tables(folder, segments)):
        members = [segments[file] for file in table.files]
        copies = near_copies(sketches, new.bands, _Column(members, "sketches"), table.bands)
        stories[copies >= 0] = _Column(members, "stories")[copies[copies >= 0]]
    copies = near_copies(sketches, new.bands, sketches, new.bands, earlier=True)
    alone = (stories == 0) & (copies < 0)
    stories[alone] = versions[alone]
    for page in np.flatnonzero(stories == 0).tolist():
        stories[copies[page]] = stories[page] = stories[copies[page]] or versions[page]
    return stories


def _tables(folder: Path, segments: Mapping[str, Segment]) -> list[Table]:
    """Tables that cover each segment once, the oldest first. The folder keeps no others."""
    stored = {}
    for path in folder.glob("*.bands"):
        with suppress(DamagedError):
            file = ArrayFile(path, REBUILD)
            stored[tuple(file.meta)] = path, Bands(**file.arrays)
    full = [file for file, segment in segments.items() if is_full(segment)]
    tables, kept = [], set()
    for size in _TABLE_SEGMENTS:
        while len(full) >= size:
            files, full = full[:size], full[size:]
            path, bands = stored.get(tuple(files)) or _written(folder, files, segments)
            tables.append(Table(files, bands))
            kept.add(path)
    for path in set(folder.glob("*.bands*")) - kept:
        with suppress(OSError):  # Windows keeps a mapped file; a later call removes it
            path.unlink()
    covered = {file for table in tables for file in table.files}
    return tables + [
        Table([file], segment.bands) for file, segment in segments.items() if file not in covered
    ]


def _written(folder: Path, files: list[str], segments: Mapping[str, Segment]) -> tuple[Path, Bands]:
    """A slice of the hashes at a time, so that it takes no more memory than the table itself."""
    parts = [segments[file].bands for file in files]
    edges = (np.arange(1, _SLICES) * (1 << 32) // _SLICES).astype(np.uint32)
    cuts = np.array([[0, *part.hashes.searchsorted(edges), len(part.hashes)] for part in parts])
    hashes, rows = np.empty((2, cuts[:, -1].sum()), np.uint32)
    for starts, stops in pairwise(cuts.T):
        packed = np.concatenate(
            [
                part.hashes[start:stop].astype(np.uint64) << 32
                | part.rows[start:stop]
                | np.uint64(number << 16)
                for number, (part, start, stop) in enumerate(zip(parts, starts, stops, strict=True))
            ]
        )
        packed.sort()
        own = slice(starts.sum(), stops.sum())
        hashes[own], rows[own] = packed >> 32, packed.astype(np.uint32)
    path = folder / f"{secrets.token_hex(8)}.bands"
    write_arrays(path, {"hashes": hashes, "rows": rows}, files)
    return path, Bands(**ArrayFile(path, REBUILD).arrays)
