"""The steps that the pruned and the exact search share."""

from typing import NamedTuple

import numpy as np

from pagekin.classifier.knn.choosing import LANES, keep_best, write_ranked
from pagekin.classifier.knn.inverted_file import InvertedFile
from pagekin.indexer.compiled import inlined, lean, prefetch


class Scratch(NamedTuple):
    """A search's working memory. `sums` and `spread` are zero between queries."""

    sums: np.ndarray
    spread: np.ndarray  # the query's weight for every term
    scores: np.ndarray  # a list of float32 bits, beside `items`
    items: np.ndarray
    terms: np.ndarray  # places in the queries' arrays
    runs: np.ndarray
    shifts: np.ndarray  # for each chosen range, one more than where its pages start in `sums`

    @classmethod
    def for_search(cls, inverted: InvertedFile, terms: int, ranges: int) -> "Scratch":
        range_count = len(inverted.range_offsets)
        room = max(inverted.page_count, terms, range_count) + 3 * LANES
        return cls(
            np.zeros(room, np.float32),
            np.zeros(inverted.term_count, np.float32),
            np.empty(room, np.int32),
            np.empty(room, np.uint32),
            np.empty(terms + 1, np.uint32),
            np.empty(terms * (ranges + 1) + range_count, np.uint64),
            np.zeros(range_count, np.uint32),
        )


@inlined
def accumulate(
    postings: np.ndarray, start: int, stop: int, weight: float, bits: int, sums: np.ndarray, shift: int
) -> None:
    mask, moved = np.uint32((1 << bits) - 1), np.uint64(shift)
    for i in range(np.uint64(start), np.uint64(stop)):
        posting = postings[i]
        sums[np.uint64(posting & mask) + moved] += weight * np.float32(np.int32(posting >> np.uint32(bits)))


@inlined
def prefetch_span(array: np.ndarray, start: int, stop: int) -> None:
    """For an array of 32-bit numbers."""
    for i in range(np.int64(start), np.int64(stop) + 15, 16):
        prefetch(array, i)


@lean
def rescore(
    inverted: InvertedFile, scratch: Scratch, count: int, similarities: np.ndarray, pages: np.ndarray
) -> None:
    """Finds the true similarities of the first `count` items, and writes the best in order."""
    offsets, terms, weights = inverted.row_offsets, inverted.row_terms, inverted.row_weights
    items, scores, spread, one = scratch.items, scratch.scores, scratch.spread, np.uint64(1)
    for n in range(-2, count):
        if n + 2 < count:
            ahead = np.uint64(items[np.uint64(n + 2)])
            for at in range(np.int64(offsets[ahead]), np.int64(offsets[ahead + one]), 16):
                prefetch(terms, at)
                prefetch(weights, at)
        if n >= 0:
            page, total = np.uint64(items[np.uint64(n)]), np.float32(0)
            for i in range(np.uint64(offsets[page]), np.uint64(offsets[page + one])):
                total += weights[i] * spread[terms[i]]
            scores[np.uint64(n)] = np.float32(total).view(np.int32)
    if count > 2 * len(pages) + 32:
        count = keep_best(scores, items, count, len(pages), 16)
    write_ranked(scores, items, count, similarities, pages)
