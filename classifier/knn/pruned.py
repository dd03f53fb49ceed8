"""The top-k query pruned by class range: strongest terms, best ranges, then rescoring."""

import numpy as np

from pagekin.classifier.compiled import Number, Rows, kernel, prefetch
from pagekin.classifier.knn.heap import item_of, offer
from pagekin.classifier.knn.layout import Layout
from pagekin.classifier.knn.scan import accumulate, rescore, sweep


@kernel
def search_pruned(
    layout: Layout,
    bits: int,
    queries: Rows,
    live: np.ndarray,
    term_budget: int,
    weakest: float,
    candidate_budget: int,
    neighbours: np.ndarray,
    ranges: np.ndarray,
) -> None:
    """Fills each query's heap of `neighbours` and of `ranges`, which start at zero.

    Weights are not negative. Similarities are true ones, but a neighbour may be missed; with budgets
    that cover every term, range and page, none is.
    """
    term_entries, entry_offsets, postings = layout.term_entries, layout.entry_offsets, layout.postings
    entry_ranges, entry_centroids, range_offsets = (
        layout.entry_ranges,
        layout.entry_centroids,
        layout.range_offsets,
    )
    range_count, mask, one = len(range_offsets) - 1, np.uint32((1 << bits) - 1), np.uint64(1)
    every_range = ranges.shape[1] == 0
    sums = np.zeros(len(live), np.float32)
    spread = np.zeros(len(term_entries), np.float32)
    range_scores = np.zeros(range_count, np.float32)
    chosen = np.zeros(range_count, np.uint8)
    strongest, candidates = np.empty(term_budget, np.uint64), np.empty(candidate_budget, np.uint64)
    runs = np.empty((term_budget * (ranges.shape[1] + 1) + 1, 3), np.uint32)  # start, stop, query term
    for query in range(len(queries.offsets) - 1):
        first, last = np.uint64(queries.offsets[query]), np.uint64(queries.offsets[query + 1])
        top = np.float32(0)
        for i in range(first, last):
            spread[queries.terms[i]] = queries.weights[i]
            top = max(top, queries.weights[i])
        strongest[:] = 0
        floor = least = np.float32(top * weakest)
        for i in range(first, last):
            if queries.weights[i] > least:
                prefetch(term_entries, queries.terms[i])
                least = max(floor, offer(strongest, queries.weights[i], i))
        term_count = 0
        for entry in strongest:
            if entry:
                strongest[term_count] = item_of(entry)
                at = term_entries[queries.terms[item_of(entry)]]
                prefetch(entry_ranges, at)
                prefetch(entry_centroids, at)
                prefetch(entry_offsets, at)
                term_count += 1

        run_count: Number = 0
        covered: Number = 0
        if every_range:
            covered = len(live)
            for i in strongest[:term_count]:
                term = queries.terms[i]
                runs[run_count, 0] = entry_offsets[term_entries[term]]
                runs[run_count, 1] = entry_offsets[term_entries[term + one]]
                runs[run_count, 2] = i
                run_count += 1
        else:
            for i in strongest[:term_count]:
                term, weight = queries.terms[i], queries.weights[i]
                for at in range(np.uint64(term_entries[term]), np.uint64(term_entries[term + one])):
                    range_scores[entry_ranges[at]] += weight * np.float32(entry_centroids[at])
            best, least = ranges[query], np.float32(0)
            for number in range(range_count):
                if range_scores[number] > least:
                    least = offer(best, range_scores[number], number)
                range_scores[number], chosen[number] = 0, 0
            for entry in best:
                if entry:
                    chosen[item_of(entry)] = 1
                    covered += np.int64(range_offsets[item_of(entry) + one] - range_offsets[item_of(entry)])
            for i in strongest[:term_count]:
                term, room = queries.terms[i], run_count + len(best)
                for at in range(np.uint64(term_entries[term]), np.uint64(term_entries[term + one])):
                    slot = np.uint64(run_count)  # written always and kept if chosen: no branch to mispredict
                    runs[slot, 0], runs[slot, 1], runs[slot, 2] = (
                        entry_offsets[at],
                        entry_offsets[at + one],
                        i,
                    )
                    run_count = min(run_count + np.int64(chosen[entry_ranges[at]]), room)

        visited: Number = 0
        for run in range(run_count):
            prefetch(postings, runs[run, 0])
            visited += np.int64(runs[run, 1]) - np.int64(runs[run, 0])
        for run in range(run_count):
            accumulate(postings, runs[run, 0], runs[run, 1], queries.weights[runs[run, 2]], bits, sums)

        candidates[:] = 0
        least = np.float32(0)
        if 3 * visited < covered:  # few pages were touched: walking the runs again beats a sweep
            for run in range(run_count):
                for i in range(np.uint64(runs[run, 0]), np.uint64(runs[run, 1])):
                    page = np.uint32(postings[i] & mask)
                    if sums[page] > least and live[page]:
                        least = offer(candidates, sums[page], page)
                    sums[page] = 0
        elif every_range:
            sweep(sums, 0, len(sums), live, least, candidates)
            sums[:] = 0
        else:
            for entry in ranges[query]:
                if entry:
                    start = np.int64(range_offsets[item_of(entry)])
                    stop = np.int64(range_offsets[item_of(entry) + one])
                    least = sweep(sums, start, stop, live, least, candidates)
                    sums[start:stop] = 0
        rescore(layout, candidates, spread, neighbours[query])
        for i in range(first, last):
            spread[queries.terms[i]] = 0
