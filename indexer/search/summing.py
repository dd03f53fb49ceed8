"""The loops that add up the scores of terms and phrases, a segment at a time.

Scores gather in `totals`, which has an entry for each page of one segment, and a page is listed when it gets
its first. So a query's time and memory follow the postings that it reads, not the size of the collection.
"""

import math
from typing import Any

import numpy as np

from pagekin.indexer.index.segment import STRETCH_BITS
from pagekin.indexer.search.lookup import END, START, place_of
from pagekin.indexer.search.loops import Array, Loop, empty, helper, lean, zeros
from pagekin.indexer.search.phrases import WORTH_SEARCHING, occurrences

K1, B = 1.2, 0.75
TERM, PHRASE, SUBSTRING = range(3)
# What is known of a leaf. The field of a phrase is 0, the text, or 1, the title.
KIND, FIELD, FIRST_PROBE, END_PROBE = range(4)
_SUBSTRING_SCORE = 1e-5  # an occurrence; a word scores thousands of times more


@lean
def idf(pages: int, all_pages: int) -> float:
    return math.log(all_pages / (pages + 1)) + 1


@lean
def bm25(count: Any, norm: Any, weight: float) -> Any:
    """For numbers or arrays. `weight` is idf times boost. Numba too then works in double precision."""
    return count / (1.0 * count + norm) * (weight * (K1 + 1))


@Loop
def phrase_postings(
    segments: Any, leaves: Array, runs: Array, gathered: Array, most: int
) -> tuple[Array, Array, Array]:
    """The pages that hold each PHRASE leaf, how often, and where each segment's and leaf's start."""
    pages, counts = empty(most + 1, np.int64), empty(most, np.float32)
    offsets, totals = zeros(len(segments) * len(leaves) + 1, np.int64), _totals(segments)
    count = 0
    for number, segment in enumerate(segments):
        for n in range(len(leaves)):
            if leaves[n, KIND] == PHRASE:
                field, first, end = leaves[n, FIELD], leaves[n, FIRST_PROBE], leaves[n, END_PROBE]
                found = occurrences(segment, runs, number, first, end, field, gathered, pages[:0])
                end = _add_positions(found, segment.stretch_pages, 1.0, totals, pages, count)
                _collect(totals, 0, pages[count:end], counts[count:end])
                count = end
            offsets[number * len(leaves) + n + 1] = count
    return pages, counts, offsets


@Loop
def add_up(
    segments: Any,
    norms: Array,
    leaves: Array,
    boosts: Array,
    runs: Array,
    gathered: Array,
    phrases: tuple[Array, Array, Array],
    among: Array,
    most: int,
) -> tuple[Array, Array]:
    """The rows that any leaf matches, and the sum of their scores.

    If there are rows `among`, it gives their scores instead, and no rows.
    """
    phrase_pages, phrase_counts, offsets = phrases
    size = segments[-1].first_row + segments[-1].size
    weights, totals = _weights(leaves, boosts, runs, offsets, size), _totals(segments)
    rows, scores = empty(0 if len(among) else most + 1, np.int64), empty(len(among) or most, np.float32)
    count = 0
    for number, segment in enumerate(segments):
        first_row, done = segment.first_row, count
        wanted = among[count : place_of(among, first_row + segment.size)]
        if len(among) and not len(wanted):
            continue
        for row in wanted:
            totals[row - first_row] = 0  # the other pages' entries are never read, so they may stay
        for n in range(len(leaves)):
            kind, field, probe = leaves[n, KIND], leaves[n, FIELD], leaves[n, FIRST_PROBE]
            own_norms = norms[field * size + first_row : field * size + first_row + segment.size]
            if kind == TERM:
                start, end = runs[number, probe, START], runs[number, probe, END]
                pages, counts = segment.term_pages[start:end], segment.term_counts[start:end]
                if 0 < WORTH_SEARCHING * len(wanted) < len(pages):
                    _add_wanted(pages, counts, own_norms, weights[n], totals, wanted, first_row)
                else:
                    count = _add_postings(pages, counts, own_norms, weights[n], totals, rows, count)
            elif kind == PHRASE:
                start, end = offsets[number * len(leaves) + n], offsets[number * len(leaves) + n + 1]
                holding, times = phrase_pages[start:end], phrase_counts[start:end]
                count = _add_postings(holding, times, own_norms, weights[n], totals, rows, count)
            else:
                end = leaves[n, END_PROBE]
                found = occurrences(segment, runs, number, probe, end, field, gathered, wanted)
                count = _add_positions(found, segment.stretch_pages, weights[n], totals, rows, count)
        _collect(totals, first_row, rows[done:count], scores[done:count])
        for row in wanted:
            scores[count] = totals[row - first_row]
            count += 1
    return rows[:count], scores[:count]


@helper
def _weights(leaves: Array, boosts: Array, runs: Array, phrase_offsets: Array, all_pages: int) -> Array:
    weights = empty(len(leaves), np.float32)
    for n in range(len(leaves)):
        pages, kind, probe = 0, leaves[n, KIND], leaves[n, FIRST_PROBE]
        for number in range(len(runs)):
            if kind == TERM:
                pages += runs[number, probe, END] - runs[number, probe, START]
            elif kind == PHRASE:
                run = number * len(leaves) + n
                pages += phrase_offsets[run + 1] - phrase_offsets[run]
        weights[n] = boosts[n] * (_SUBSTRING_SCORE if kind == SUBSTRING else idf(pages, all_pages))
    return weights


@helper
def _totals(segments: Any) -> Array:
    largest = 0
    for segment in segments:
        largest = max(largest, segment.size)
    return zeros(largest, np.float32)


@lean
def _add(page: int, score: float, totals: Array, listed: Array, count: int) -> int:
    """Gives the new count of the pages in `listed`. If that has no room at all, none are listed."""
    total = totals[page]
    totals[page] = total + score
    if not len(listed):
        return count
    listed[count] = page
    return count + (total == 0)  # no branch, since it could not be predicted


@lean
def _add_postings(
    pages: Array, counts: Array, norms: Array, weight: float, totals: Array, listed: Array, count: int
) -> int:
    for page, times in zip(pages, counts):  # noqa: B905 (Numba knows no `strict`)
        count = _add(page, bm25(times, norms[page], weight), totals, listed, count)
    return count


@lean
def _add_positions(
    positions: Array, stretch_pages: Array, score: float, totals: Array, listed: Array, count: int
) -> int:
    for position in positions:
        count = _add(stretch_pages[position >> STRETCH_BITS], score, totals, listed, count)
    return count


@lean
def _add_wanted(
    pages: Array, counts: Array, norms: Array, weight: float, totals: Array, wanted: Array, first_row: int
) -> None:
    for row in wanted:
        n = min(place_of(pages, row - first_row), len(pages) - 1)
        if pages[n] == row - first_row:
            totals[pages[n]] += bm25(counts[n], norms[pages[n]], weight)


@lean
def _collect(totals: Array, first_row: int, listed: Array, scores: Array) -> None:
    """Moves the listed pages' totals to `scores`, and makes rows of the pages."""
    for n, page in enumerate(listed):
        scores[n], listed[n] = totals[page], first_row + page
        totals[page] = 0
