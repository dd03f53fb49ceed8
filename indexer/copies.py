"""Finds copies and near-copies by their sketches, which `analysis/sketching.py` makes."""

from typing import NamedTuple, Protocol

import numpy as np

from pagekin.indexer.ragged import locate, union

BINS = 64
NEAR_COPY = 0.7  # estimated share of runs that two near-copies have in common
COPY_CONFIDENCE = 0.99  # of the labels that a page takes from a labelled near-copy
EMPTY_BIN = 0xFFFF
_MIX_64 = np.uint64(0x9E3779B97F4A7C15)


def resemblance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The estimated Jaccard similarity of sketches, row by row."""
    used = (first != EMPTY_BIN) | (second != EMPTY_BIN)
    return ((first == second) & used).sum(1) / np.maximum(used.sum(1), 1)


class Rows(Protocol):
    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray: ...


class Bands(NamedTuple):
    """Pages that share a band are worth comparing."""

    hashes: np.ndarray  # ascending
    rows: np.ndarray  # ascending within one hash

    @classmethod
    def of(cls, sketches: np.ndarray) -> "Bands":
        bands = np.ascontiguousarray(sketches).view(np.uint64)
        hashes = bands * _MIX_64
        hashes ^= hashes >> np.uint64(29)
        hashes += np.arange(bands.shape[1], dtype=np.uint64)
        hashes *= _MIX_64
        hashes &= np.uint64(0xFFFFFFFF00000000)
        hashes |= np.arange(len(bands), dtype=np.uint64)[:, None]
        packed = hashes[bands != np.uint64(0xFFFFFFFFFFFFFFFF)]
        packed.sort()
        row_type = np.uint16 if len(sketches) <= 0xFFFF else np.uint32
        return cls((packed >> np.uint64(32)).astype(np.uint32), packed.astype(row_type))


def near_copies(
    sketches: np.ndarray, bands: Bands, known: Rows, known_bands: Bands, earlier: bool = False
) -> np.ndarray:
    """For each sketch, the row in `known` of its nearest near-copy, or -1. The first row wins a tie.

    Only a band's first page is tried, so a thousand copies cost no more than two.
    `earlier` is for matching sketches against themselves: a row then matches only one before it.
    """
    places = locate(known_bands.hashes, bands.hashes)
    found = places >= 0
    pairs = union([bands.rows[found].astype(np.int64) << 32 | known_bands.rows[places[found]]])
    rows, others = pairs >> 32, pairs & 0xFFFFFFFF
    if earlier:
        rows, others = rows[others < rows], others[others < rows]
    scores = resemblance(sketches[rows], known[others])
    order = np.lexsort((-others, scores))
    order = order[scores[order] >= NEAR_COPY]
    nearest = np.full(len(sketches), -1)
    nearest[rows[order]] = others[order]  # the last assignment stands
    return nearest
