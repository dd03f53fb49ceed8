"""The loops that add up the scores of terms and phrases, a segment at a time.

Scores gather in an array with an entry for each page of one segment, and a bit marks each page that has one.
So a query's time and memory follow the postings that it reads, not the size of the collection.
"""

import math
from typing import Any

import numpy as np

from pagekin.indexer.index.segment import STRETCH_BITS
from pagekin.indexer.search.lookup import END, START, place_of
from pagekin.indexer.search.loops import Array, Loop, empty, helper, lean, trailing_zeros, zeros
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
    pages, counts = empty(most, np.int64), empty(most, np.float32)
    offsets = zeros(len(segments) * len(leaves) + 1, np.int64)
    totals, marks = _tables(segments)
    count = 0
    for number, segment in enumerate(segments):
        for n in range(len(leaves)):
            if leaves[n, KIND] == PHRASE:
                field, first, end = leaves[n, FIELD], leaves[n, FIRST_PROBE], leaves[n, END_PROBE]
                found = occurrences(segment, runs, number, first, end, field, gathered, pages[:0])
                if len(found):
                    _add_positions(found, segment.stretch_pages, 1.0, totals, marks)
                    count = _collect(totals, marks, 0, pages, counts, count)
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
    """The ascending rows that any leaf matches, and the sum of their scores.

    If there are rows `among`, which are ascending, it gives their scores instead, and no rows.
    """
    phrase_pages, phrase_counts, offsets = phrases
    size = segments[-1].first_row + segments[-1].size
    weights = _weights(leaves, boosts, runs, offsets, size)
    rows, scores = empty(0 if len(among) else most, np.int64), empty(len(among) or most, np.float32)
    totals, marks = _tables(segments)
    if len(among):
        marks = marks[:0]  # none are needed
    count = 0
    for number, segment in enumerate(segments):
        first_row = segment.first_row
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
                terms = segment.term_pages[start:end], segment.term_counts[start:end]
                _add_postings(terms, own_norms, weights[n], wanted, first_row, totals, marks)
            elif kind == PHRASE:
                start, end = offsets[number * len(leaves) + n], offsets[number * len(leaves) + n + 1]
                counted = phrase_pages[start:end], phrase_counts[start:end]
                _add_postings(counted, own_norms, weights[n], wanted, first_row, totals, marks)
            else:
                end = leaves[n, END_PROBE]
                found = occurrences(segment, runs, number, probe, end, field, gathered, wanted)
                _add_positions(found, segment.stretch_pages, weights[n], totals, marks)
        for row in wanted:
            scores[count] = totals[row - first_row]
            count += 1
        if not len(among):
            count = _collect(totals, marks, first_row, rows, scores, count)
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
def _tables(segments: Any) -> tuple[Array, Array]:
    """Room for the totals of a segment's pages, and for the bits that mark those that have one."""
    largest = 0
    for segment in segments:
        largest = max(largest, segment.size)
    return zeros(largest, np.float32), zeros((largest >> 5) + 1, np.uint32)


@lean
def _add_postings(
    postings: tuple[Array, Array],
    norms: Array,
    weight: float,
    wanted: Array,
    first_row: int,
    totals: Array,
    marks: Array,
) -> None:
    pages, counts = postings
    if 0 < WORTH_SEARCHING * len(wanted) < len(pages):
        for row in wanted:
            n = min(place_of(pages, row - first_row), len(pages) - 1)
            if pages[n] == row - first_row:
                totals[pages[n]] += bm25(counts[n], norms[pages[n]], weight)
    else:
        for page, count in zip(pages, counts):  # noqa: B905 (Numba knows no `strict`)
            totals[page] += bm25(count, norms[page], weight)
            if len(marks):
                marks[page >> 5] |= 1 << (page & 31)


@lean
def _add_positions(positions: Array, stretch_pages: Array, score: float, totals: Array, marks: Array) -> None:
    for position in positions:
        page = stretch_pages[position >> STRETCH_BITS]
        totals[page] += score
        if len(marks):
            marks[page >> 5] |= 1 << (page & 31)


@lean
def _collect(totals: Array, marks: Array, first_row: int, rows: Array, scores: Array, count: int) -> int:
    """Moves the marked pages to `rows` and `scores` from `count` on, and gives the new count."""
    for n in range(len(marks)):
        bits = 0 + marks[n]  # a signed number, in Numba too
        marks[n] = 0
        while bits:
            page = n << 5 | trailing_zeros(bits)
            rows[count], scores[count] = first_row + page, totals[page]
            totals[page] = 0
            bits &= bits - 1
            count += 1
    return count
