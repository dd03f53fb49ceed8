"""Finds terms in a vocabulary. Keys are hashes, so a key's value tells nearly where it stands."""

import numpy as np

from pagekin.indexer.analysis.terms import FIELD_SHIFT
from pagekin.indexer.compiled import frozen, kernel, prefetch

_FIELDS = 1 << 64 - FIELD_SHIFT
_GUESSES = 3  # each takes the error to about its square root


def find_terms(vocabulary: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """As `ragged.locate`, but with three cache misses a key, which overlap, in place of ten in a row."""
    return _find(frozen(vocabulary, np.uint64), frozen(keys, np.uint64))


@kernel
def _find(vocabulary: np.ndarray, keys: np.ndarray) -> np.ndarray:
    size, shift, places = len(vocabulary), np.uint64(FIELD_SHIFT), np.full(len(keys), -1, np.int32)
    if not size:
        return places
    starts = np.full(_FIELDS + 1, size)
    for n in range(_FIELDS):
        starts[n] = np.searchsorted(vocabulary, np.uint64(n) << shift)
    for guess in range(_GUESSES):
        for n, key in enumerate(keys):
            field = np.int64(key >> shift)
            first, end = starts[field], starts[field + 1]
            place, there = (places[n], vocabulary[places[n]]) if guess else (first, key >> shift << shift)
            place += np.int64(np.int64(key - there) * ((end - first) / 2.0**FIELD_SHIFT))
            places[n] = place = max(min(max(place, first), end - 1), 0)
            prefetch(vocabulary, place)
    for n, key in enumerate(keys):
        # A window widens until it must hold the key, so uneven keys cost no more than a binary search.
        low, high, step = int(places[n]), int(places[n]), 1
        while low > 0 and vocabulary[low] > key:
            low, high, step = max(low - step, 0), low, 2 * step
        while high < size - 1 and vocabulary[high] < key:
            low, high, step = high, min(high + step, size - 1), 2 * step
        while low < high:
            middle = low + high >> 1
            low, high = (middle + 1, high) if vocabulary[middle] < key else (low, middle)
        places[n] = low if vocabulary[low] == key else -1
    return places
