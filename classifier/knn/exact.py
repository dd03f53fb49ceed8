"""The exact top-k query. It skips the commonest terms' postings and bounds their share by norms."""

import numpy as np

from pagekin.classifier.compiled import Number, Rows, kernel
from pagekin.classifier.knn.heap import offer
from pagekin.classifier.knn.layout import LEVELS, Layout
from pagekin.classifier.knn.scan import accumulate, prefetch_row, similarity

_ROUNDING = np.float32(1e-5)  # more than float32 sums can be off
_HEAD_SHARE = 0.8  # of the floor, that a usual page's bound may take
_CHUNK = 32


@kernel
def search_exact(
    layout: Layout, bits: int, queries: Rows, live: np.ndarray, floors: np.ndarray, neighbours: np.ndarray
) -> None:
    """Fills each query's heap of `neighbours`, which starts at zero.

    Weights are not negative, and no floor is above its query's true k-th similarity. A page's
    similarity is at most its sum over the other terms plus |query within head| * |page within head|,
    so only the pages whose bound reaches the floor are scored.
    """
    term_entries, entry_offsets, postings = layout.term_entries, layout.entry_offsets, layout.postings
    offsets, terms, weights, levels = (
        layout.row_offsets,
        layout.row_terms,
        layout.row_weights,
        layout.term_levels,
    )
    page_count, step, one = len(live), np.float32(1 / ((1 << 32 - bits) - 1)), np.uint64(1)
    row_cost = 40 + len(terms) / max(page_count, 1)
    sums = np.zeros(page_count, np.float32)
    spread = np.zeros(len(term_entries), np.float32)
    squares, sizes = np.empty(LEVELS + 1, np.float32), np.empty(LEVELS + 1, np.int64)
    survivors = np.empty(page_count + 1, np.uint32)
    for query in range(len(queries.offsets) - 1):
        first, last = np.uint64(queries.offsets[query]), np.uint64(queries.offsets[query + 1])
        squares[:], sizes[:] = 0, 0
        for i in range(first, last):
            term, weight = queries.terms[i], queries.weights[i]
            spread[term] = weight
            squares[levels[term]] += weight * weight
            sizes[levels[term]] += entry_offsets[term_entries[term + one]] - entry_offsets[term_entries[term]]
        for level in range(1, LEVELS):
            squares[level] += squares[level - 1]
            sizes[level] += sizes[level - 1]
        floor = max(floors[query] - _ROUNDING, np.float32(1e-30))
        head, done = LEVELS - 1, LEVELS + 1
        while head >= 0 and np.sqrt(squares[head]) * layout.usual_head_norms[head] > _HEAD_SHARE * floor:
            head -= 1

        while True:
            for i in range(first, last):
                term = queries.terms[i]
                if head < levels[term] < done:
                    start, stop = entry_offsets[term_entries[term]], entry_offsets[term_entries[term + one]]
                    accumulate(postings, start, stop, queries.weights[i] * step, bits, sums)
            length = np.sqrt(squares[head]) if head >= 0 else np.float32(0)
            norms = layout.head_norms[max(head, 0)]
            count = _survivors(sums, norms, length, floor, live, survivors)
            if head < 0 or count * row_cost <= sizes[head] + page_count:
                break
            head, done = max(head - 2, -1), head + 1  # too many to rescore: skip fewer terms

        heap = neighbours[query]
        for n in range(count):
            if n + 4 < count:
                prefetch_row(layout, np.uint64(survivors[n + 4]))
            page = np.uint64(survivors[n])
            if sums[page] + length * norms[page] >= floor:
                score = similarity(offsets, terms, weights, page, spread)
                if score >= floor:
                    floor = max(floor, offer(heap, score, page) - _ROUNDING)
        sums[:] = 0
        for i in range(first, last):
            spread[queries.terms[i]] = 0


@kernel
def _survivors(
    sums: np.ndarray, norms: np.ndarray, length: float, floor: float, live: np.ndarray, found: np.ndarray
) -> Number:
    count = np.uint64(0)
    for first in range(0, len(sums), _CHUNK):
        begin, end = np.uint64(first), np.uint64(min(first + _CHUNK, len(sums)))
        above = np.int32(0)
        for page in range(begin, end):
            above = np.int32(above + np.int32(sums[page] + length * norms[page] >= floor))
        if above:
            for page in range(begin, end):
                found[count] = page
                count += np.uint64((sums[page] + length * norms[page] >= floor) & live[page])
    return np.int64(count)
