"""The exact top-k query. It skips the commonest terms' postings and bounds their share by norms."""

import numpy as np

from pagekin.classifier.knn.inverted_file import LEVELS, InvertedFile
from pagekin.classifier.knn.pruned import Found
from pagekin.classifier.knn.scan import Scratch, accumulate, rescore
from pagekin.indexer.compiled import Number, Rows, lean

_ROUNDING = np.float32(1e-5)  # more than float32 sums can be off
_HEAD_SHARE = 0.55  # of the floor, that a usual page's bound may take
_ROW_COST = 3  # of rescoring one term of a page, in postings
_CHUNK = 32


@lean
def search_exact(
    inverted: InvertedFile,
    bits: int,
    queries: Rows,
    rows: np.ndarray,
    dead: np.ndarray,
    scratch: Scratch,
    found: Found,
) -> None:
    """Makes the neighbours in these `rows` of `found`, which a pruned search has filled, the true ones.

    Weights are not negative. The k-th similarity found so far is a floor. A page's similarity is at most
    its sum over the other terms plus |query within head| * |page within head|, so only the pages whose
    bound reaches the floor are scored.
    """
    term_entries, offsets, levels = inverted.term_entries, inverted.entry_offsets, inverted.term_levels
    pages, step, one = len(inverted.row_offsets) - 1, np.float32(1 / ((1 << 32 - bits) - 1)), np.uint64(1)
    row_cost = 100 + _ROW_COST * len(inverted.row_terms) / max(pages, 1)
    sums, spread = scratch.sums, scratch.spread
    for query in rows:
        first, last = np.uint64(queries.offsets[query]), np.uint64(queries.offsets[query + 1])
        for i in range(first, last):
            spread[queries.terms[i]] = queries.weights[i]
        floor = max(np.int32(found.similarities[query, -1]).view(np.float32) - _ROUNDING, np.float32(1e-30))
        done, count = LEVELS + 1, 0
        for head in range(LEVELS - 1, -2, -1):
            squares, skipped = np.float32(0), 0
            for i in range(first, last):
                term = queries.terms[i]
                if levels[term] <= head:
                    squares += queries.weights[i] ** 2
                    skipped += offsets[term_entries[term + one]] - offsets[term_entries[term]]
            length = np.sqrt(squares)
            if length * inverted.usual_head_norms[max(head, 0)] > _HEAD_SHARE * floor:
                continue
            for i in range(first, last):
                term = queries.terms[i]
                if head < levels[term] < done:
                    start, stop = offsets[term_entries[term]], offsets[term_entries[term + one]]
                    accumulate(inverted.postings, start, stop, queries.weights[i] * step, bits, sums, 0)
            for page in dead[len(inverted.range_offsets) :]:
                sums[page] = -2
            done = head + 1
            most = int((skipped + pages) / row_cost) + found.pages.shape[1] if skipped else pages
            count = _survivors(sums, inverted.head_norms[max(head, 0)], length, floor, most, scratch.items)
            if count <= most:
                break
        rescore(inverted, scratch, count, found.similarities[query], found.pages[query])
        for page in range(np.uint64(pages)):
            sums[page] = 0
        for i in range(first, last):
            spread[queries.terms[i]] = 0


@lean
def _survivors(
    sums: np.ndarray, norms: np.ndarray, length: float, floor: float, most: int, found: np.ndarray
) -> Number:
    """Counts the pages whose bound reaches the floor, and lists them unless they are more than `most`."""
    total = _count(sums, norms, length, floor, 0, len(norms))
    count = np.uint64(0)
    for first in range(0, len(norms) if total <= most else 0, _CHUNK):
        end = min(first + _CHUNK, len(norms))
        if _count(sums, norms, length, floor, first, end):
            for page in range(np.uint64(first), np.uint64(end)):
                found[count] = page
                count += np.uint64(sums[page] + length * norms[page] >= floor)
    return np.int64(count) if total <= most else np.int64(total)


@lean
def _count(sums: np.ndarray, norms: np.ndarray, length: float, floor: float, start: int, stop: int) -> Number:
    above = np.int32(0)
    for page in range(np.uint64(start), np.uint64(stop)):
        above = np.int32(above + np.int32(sums[page] + length * norms[page] >= floor))
    return above
