"""The steps that the pruned and the exact search share."""

import numpy as np

from pagekin.classifier.compiled import Number, inlined, kernel, prefetch
from pagekin.classifier.knn.heap import item_of, offer
from pagekin.classifier.knn.layout import Layout

_CHUNK = 32


@inlined
def accumulate(
    postings: np.ndarray, start: int, stop: int, weight: float, bits: int, sums: np.ndarray
) -> None:
    mask = np.uint32((1 << bits) - 1)
    for i in range(np.uint64(start), np.uint64(stop)):
        posting = postings[i]
        sums[np.uint32(posting & mask)] += weight * np.float32(np.int32(posting >> np.uint32(bits)))


@kernel
def sweep(
    sums: np.ndarray, start: int, stop: int, live: np.ndarray, least: float, heap: np.ndarray
) -> Number:
    """Offers a stretch of pages to the heap. Gives its least score."""
    # Most chunks hold no candidate, and counting is vectorised where branching is not.
    for first in range(start, stop, _CHUNK):
        begin, end = np.uint64(first), np.uint64(min(first + _CHUNK, stop))
        above = np.int32(0)
        for page in range(begin, end):
            above = np.int32(above + np.int32(sums[page] > least))
        if above:
            for page in range(begin, end):
                if sums[page] > least and live[page]:
                    least = offer(heap, sums[page], page)
    return least


@inlined
def prefetch_row(layout: Layout, page: int) -> None:
    for i in range(np.int64(layout.row_offsets[page]), np.int64(layout.row_offsets[page + np.uint64(1)]), 16):
        prefetch(layout.row_terms, i)
        prefetch(layout.row_weights, i)


@kernel
def similarity(
    offsets: np.ndarray, terms: np.ndarray, weights: np.ndarray, page: int, query: np.ndarray
) -> Number:
    """The page's dot product with the query, which is spread over the whole vocabulary."""
    total = np.float32(0)
    for i in range(np.uint64(offsets[page]), np.uint64(offsets[page + np.uint64(1)])):
        total += weights[i] * query[terms[i]]
    return total


@kernel
def rescore(layout: Layout, candidates: np.ndarray, query: np.ndarray, heap: np.ndarray) -> Number:
    """Offers each candidate to the heap with its true similarity. Gives the heap's least score."""
    offsets, terms, weights = layout.row_offsets, layout.row_terms, layout.row_weights
    for entry in candidates:
        if entry:
            prefetch_row(layout, item_of(entry))
    least = np.float32(0)
    for entry in candidates:
        if entry:
            score = similarity(offsets, terms, weights, item_of(entry), query)
            if score > 0:
                least = offer(heap, score, item_of(entry))
    return least
