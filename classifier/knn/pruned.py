"""The top-k query pruned by class range: strongest terms, best ranges, then rescoring."""

from typing import NamedTuple

import numpy as np

from pagekin.classifier.knn.choosing import keep_best, shortlist, write_ranked
from pagekin.classifier.knn.inverted_file import InvertedFile
from pagekin.classifier.knn.scan import Scratch, accumulate, prefetch_span, rescore
from pagekin.indexer.compiled import Number, Rows, lean, prefetch

_ONE, _HALF, _LOW = np.uint64(1), np.uint64(32), np.uint64(0xFFFFFFFF)
_AHEAD = np.uint64(6)  # runs
_RANGE_MASK = np.uint32(0xFFFF)
_SWEEP_GAIN = 12  # pages swept in the time that one posting is walked


class Found(NamedTuple):
    """A row a query, to be filled. Scores are float32 bits."""

    pages: np.ndarray
    similarities: np.ndarray
    ranges: np.ndarray
    range_scores: np.ndarray
    missed: np.ndarray  # no page that was passed over has a greater sum


@lean
def choose_ranges(
    inverted: InvertedFile,
    queries: Rows,
    order: np.ndarray,
    term_budget: int,
    weakest: float,
    scratch: Scratch,
    found: Found,
) -> None:
    """Fills in each query's ranges: those in which its strongest terms weigh most, best first.

    A range's score adds up each term's largest weight in it, so none of its pages scores more on those terms.

    The caller ensures that the queries have no negative weight and only terms of `inverted`, that `scratch`
    was made for the longest query and has zero sums, and that `found.ranges` is all -1 and has from one
    column to as many as there are ranges. A range that holds none of the terms is never chosen, so some -1
    may remain. Weights are rounded to 16 bits, so ranges that score all but alike may change places.
    """
    term_entries, entries, sums = inverted.term_entries, inverted.entries, scratch.sums
    for query in order:
        terms = _strongest_terms(inverted, queries, query, term_budget, weakest, scratch)
        for i in scratch.terms[:terms]:
            term = np.uint64(queries.terms[i])
            prefetch_span(entries, term_entries[term], term_entries[term + _ONE])
        for i in scratch.terms[:terms]:
            term = np.uint64(queries.terms[i])
            accumulate(
                entries, term_entries[term], term_entries[term + _ONE], queries.weights[i], 16, sums, 0
            )
        count = len(inverted.range_offsets) - 1
        for number in range(np.uint64(count)):
            scratch.scores[number], scratch.items[number] = np.float32(sums[number]).view(np.int32), number
            sums[number] = 0
        count = keep_best(scratch.scores, scratch.items, count, found.ranges.shape[1], 0)
        write_ranked(scratch.scores, scratch.items, count, found.range_scores[query], found.ranges[query])


@lean
def search_pruned(
    inverted: InvertedFile,
    bits: int,
    queries: Rows,
    order: np.ndarray,
    dead: np.ndarray,
    term_budget: int,
    weakest: float,
    pool: int,
    scratch: Scratch,
    found: Found,
) -> None:
    """Finds each query's neighbours in its ranges in `found`, or in all if that has no column for them.

    Weights are not negative, and `dead` pages are ascending. Similarities are true ones, but a
    neighbour may be missed; with budgets that cover every term, range and page, none is.
    """
    spread, step = scratch.spread, np.float32(1 / ((1 << 32 - bits) - 1))
    for query in order:
        first, last = np.uint64(queries.offsets[query]), np.uint64(queries.offsets[query + 1])
        terms = _strongest_terms(inverted, queries, query, term_budget, weakest, scratch)
        for i in range(first, last):
            spread[queries.terms[i]] = queries.weights[i]
        if found.ranges.shape[1]:
            count = _scan_ranges(inverted, bits, queries, terms, found.ranges[query], dead, pool, scratch)
        else:
            count = _scan_all(inverted, bits, queries, terms, dead, pool, scratch)
        least = np.int32(0x7F000000 if count >= pool else 0)
        for n in range(count):
            least = min(least, scratch.scores[n])
            prefetch(inverted.row_offsets, scratch.items[n])
        found.missed[query] = np.int32(least).view(np.float32) * step
        rescore(inverted, scratch, count, found.similarities[query], found.pages[query])
        for i in range(first, last):
            spread[queries.terms[i]] = 0


@lean
def search_roughly(
    inverted: InvertedFile,
    bits: int,
    queries: Rows,
    order: np.ndarray,
    dead: np.ndarray,
    term_budget: int,
    weakest: float,
    pool: int,
    scratch: Scratch,
    found: Found,
) -> None:
    """As `search_pruned` with a `pool` of at most k, but similarities count only the strongest terms.

    The neighbours are in no order.
    """
    step = np.float32(1 / ((1 << 32 - bits) - 1))
    for query in order:
        terms = _strongest_terms(inverted, queries, query, term_budget, weakest, scratch)
        if found.ranges.shape[1]:
            count = _scan_ranges(inverted, bits, queries, terms, found.ranges[query], dead, pool, scratch)
        else:
            count = _scan_all(inverted, bits, queries, terms, dead, pool, scratch)
        for n in range(np.uint64(count)):
            similarity = np.int32(scratch.scores[n]).view(np.float32) * step
            found.similarities[query, n] = np.float32(similarity).view(np.int32)
            found.pages[query, n] = scratch.items[n]


@lean
def _strongest_terms(
    inverted: InvertedFile, queries: Rows, query: int, budget: int, weakest: float, scratch: Scratch
) -> Number:
    """Lists them in `scratch.terms`, and gives how many there are."""
    first, last = np.uint64(queries.offsets[query]), np.uint64(queries.offsets[query + 1])
    scores, items, size, top = scratch.scores, scratch.items, np.uint64(last - first), np.int32(0)
    for n in range(size):
        scores[n], items[n] = np.float32(queries.weights[first + n]).view(np.int32), first + n
        top = max(top, scores[n])
    floor = np.float32(np.int32(top).view(np.float32) * weakest).view(np.int32)
    kept = keep_best(scores, items, np.int64(size), budget, 0) if size > budget else np.int64(size)
    count = np.uint64(0)
    for n in range(np.uint64(kept)):
        scratch.terms[count] = items[n]
        prefetch(inverted.term_entries, queries.terms[items[n]])
        count += np.uint64(scores[n] > floor)
    return np.int64(count)


@lean
def _scan_ranges(
    inverted: InvertedFile,
    bits: int,
    queries: Rows,
    terms: int,
    ranges: np.ndarray,
    dead: np.ndarray,
    pool: int,
    scratch: Scratch,
) -> Number:
    """Lists the best pages of these ranges, which lie side by side in `sums` to fit the nearest cache."""
    term_entries, entries, offsets, postings = (
        inverted.term_entries,
        inverted.entries,
        inverted.entry_offsets,
        inverted.postings,
    )
    starts, sums, runs, shifts = inverted.range_offsets, scratch.sums, scratch.runs, scratch.shifts
    covered: Number = 0
    for number in ranges:
        if number >= 0:
            shifts[number] = covered + 1
            covered += np.int64(starts[number + 1]) - np.int64(starts[number])
    for i in scratch.terms[:terms]:
        term = np.uint64(queries.terms[i])
        prefetch_span(entries, term_entries[term], term_entries[term + _ONE])
    count = np.uint64(0)
    for i in scratch.terms[:terms]:
        term, owner = np.uint64(queries.terms[i]), np.uint64(i) << _HALF
        room = count + np.uint64(len(ranges))
        for at in range(np.uint64(term_entries[term]), np.uint64(term_entries[term + _ONE])):
            runs[count] = owner | at
            count += np.uint64(shifts[np.uint32(entries[at] & _RANGE_MASK)] > 0)
        count = min(count, room)
    for run in runs[:count]:
        prefetch(offsets, run & _LOW)
    for run in runs[:count]:
        prefetch(postings, offsets[run & _LOW])
    for n in range(count):
        run, ahead = runs[n], np.uint64(offsets[runs[min(n + _AHEAD, count - _ONE)] & _LOW])
        for line in range(1, 5):
            prefetch(postings, ahead + np.uint64(16 * line))
        at, number = run & _LOW, np.uint32(entries[run & _LOW] & _RANGE_MASK)
        shift = np.int64(shifts[number]) - 1 - np.int64(starts[number])
        accumulate(
            postings, offsets[at], offsets[at + _ONE], queries.weights[run >> _HALF], bits, sums, shift
        )

    for number in ranges:
        if number >= 0:
            for n in range(dead[number], dead[number + 1]):
                sums[np.int64(shifts[number]) - 1 + dead[n] - starts[number]] = 0
    scores, items = scratch.scores, scratch.items
    kept = keep_best(scores, items, shortlist(sums.view(np.int32), covered, pool, scores, items), pool, 0)
    for n in range(kept):
        shift = np.int64(0)
        for number in ranges:
            if number >= 0:
                shift = (
                    np.int64(starts[number]) + 1 - shifts[number] if items[n] + 1 >= shifts[number] else shift
                )
        items[n] += shift
    for number in ranges:
        shifts[number] = 0
    return kept


@lean
def _scan_all(
    inverted: InvertedFile,
    bits: int,
    queries: Rows,
    terms: int,
    dead: np.ndarray,
    pool: int,
    scratch: Scratch,
) -> Number:
    term_entries, offsets, postings = inverted.term_entries, inverted.entry_offsets, inverted.postings
    sums, runs, scores, items = scratch.sums, scratch.runs, scratch.scores, scratch.items
    visited: Number = 0
    for n in range(terms):
        term = np.uint64(queries.terms[scratch.terms[n]])
        start, stop = np.uint64(offsets[term_entries[term]]), np.uint64(offsets[term_entries[term + _ONE]])
        runs[n] = start << _HALF | stop
        prefetch(postings, start)
        visited += np.int64(stop - start)
    for n in range(terms):
        accumulate(
            postings, runs[n] >> _HALF, runs[n] & _LOW, queries.weights[scratch.terms[n]], bits, sums, 0
        )
    for page in dead[len(inverted.range_offsets) :]:
        sums[page] = 0
    pages = len(inverted.row_offsets) - 1
    if visited * _SWEEP_GAIN > pages:
        return keep_best(scores, items, shortlist(sums.view(np.int32), pages, pool, scores, items), pool, 0)
    count, mask = np.uint64(0), np.uint32((1 << bits) - 1)
    for run in runs[:terms]:
        for i in range(run >> _HALF, run & _LOW):
            page = np.uint32(postings[i] & mask)
            scores[count], items[count] = np.float32(sums[page]).view(np.int32), page
            sums[page] = 0
            count += _ONE
    return keep_best(scores, items, np.int64(count), pool, 0)
