"""Runs of different lengths, kept end to end in one array and found by offsets."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")


def offsets_of(sizes: np.ndarray) -> np.ndarray:
    """Where each run starts, and then where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def chain_offsets(parts: list[np.ndarray]) -> np.ndarray:
    """The offsets of several ragged arrays that are laid end to end."""
    bases = offsets_of(np.array([part[-1] for part in parts])).astype(parts[0].dtype)
    return np.concatenate([*(part[:-1] + base for part, base in zip(parts, bases, strict=False)), bases[-1:]])


def spans(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`range(start, start + size)` for each pair, end to end."""
    offsets = offsets_of(sizes)
    indices = np.repeat(starts - offsets[:-1], sizes)
    indices += np.arange(len(indices))
    return indices


def owners(sizes: np.ndarray) -> np.ndarray:
    """For each item, the number of its run."""
    return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)


def run_offsets(ordered: np.ndarray) -> np.ndarray:
    """The offsets of the runs of equal values."""
    edges = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=edges[1:-1])
    return np.flatnonzero(edges)


def number(items: Iterable[Item]) -> tuple[list[Item], np.ndarray]:
    """The distinct items, and each item's place among them."""
    places: dict[Item, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(places.__getitem__, items), np.int32)
    return list(places), numbers


def union(parts: list[np.ndarray]) -> np.ndarray:
    """The distinct values, ascending. Sorting beats the hash table in `np.unique` severalfold."""
    values = np.concatenate(parts)
    values.sort()
    return values[run_offsets(values)[:-1]]


def locate(ordered: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted value stands in an ascending array, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    places = ordered.searchsorted(wanted)
    return np.where(ordered.take(places, mode="clip") == wanted, places, -1)
