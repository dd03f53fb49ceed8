"""Picks the cheapest pruning that costs next to no accuracy."""

from collections.abc import Callable
from functools import cache

import numpy as np

from pagekin.classifier.knn.range_index import Budget, Neighbours, RangeIndex

EXACT_BELOW = 3000  # labelled pages; pruning so few saves nothing
SAMPLE_PAGES = 20_000  # gives the accuracy lost to about 0.1 points
_FOLDS = 5
_SIMILARITY_KEPT = 0.98  # far steadier than accuracy

_SHORT_PAGES = (Budget(32, 0, 1, 0.3), Budget(32, 0, 1, 0.2), Budget(64, 0, 1.5, 0.1))
_FEW_RANGES = (Budget(24, 0, 2), Budget(48, 0, 2), Budget(96, 0, 3))
_MANY_RANGES = (
    Budget(32, 12, 1.5),
    Budget(48, 12, 2),
    Budget(48, 12, 3),
    Budget(48, 24, 3),
    Budget(64, 32, 3),
    Budget(96, 32, 3),
    Budget(128, 0, 3),
)
_ROUGH = {_SHORT_PAGES: Budget(32, 0, 0, 0.5), _FEW_RANGES: Budget(12, 0, 0), _MANY_RANGES: Budget(16, 8, 0)}
# Accuracy does not show the loss of a page's rarer labels, whose small ranges are chosen last.
_RANGES_FOR_SEVERAL_LABELS = 24
_RANGES_WORTH_CHOOSING = 32  # among fewer, choosing costs more than it saves


def choose_budget(
    index: RangeIndex,
    search: Callable[[Budget | None], Neighbours],
    accuracy: Callable[[Neighbours], float],
    tolerance: float,
    several_labels: bool = False,
) -> Budget | None:
    """`search` runs held-out queries within a budget. None means that only the exact search will do."""
    if index.inverted.page_count < EXACT_BELOW:
        return None
    exact = search(None)
    needed = _SIMILARITY_KEPT * exact.similarities.sum(), accuracy(exact) - tolerance
    for budget in _ladder(index):
        if several_labels and 0 < budget.ranges < _RANGES_FOR_SEVERAL_LABELS:
            continue
        found = search(budget)
        if found.similarities.sum() >= needed[0] and accuracy(found) >= needed[1]:
            return budget
    return None


def held_out_search(
    index: RangeIndex, classes: np.ndarray, k: int
) -> tuple[np.ndarray, Callable[[Budget | None], Neighbours]]:
    """A sample of the index's pages, and a search for their neighbours in indexes that lack them.

    In the index itself a page would always find its own range, which flatters every budget.
    """
    vectors, order = index.inverted.vectors(), np.random.default_rng(0).permutation(len(classes))
    size = min(len(order) // _FOLDS, SAMPLE_PAGES)
    held = [order[n * size : (n + 1) * size] for n in range(min(_FOLDS, SAMPLE_PAGES // size))]
    folds = []
    for pages in held:
        kept = np.setdiff1d(order, pages)
        rest, queries = vectors[kept], vectors[pages]
        # A term that the other pages lack would be outside their vocabulary, and use up none of the budget.
        queries.data *= (np.bincount(rest.indices, minlength=rest.shape[1]) > 0)[queries.indices]
        queries.eliminate_zeros()
        own = RangeIndex.build(rest, classes[kept])
        folds.append((own, queries, np.r_[kept[own.rows], -1]))

    @cache
    def search(budget: Budget | None) -> Neighbours:
        found = [(own.search(queries, k, budget), numbers) for own, queries, numbers in folds]
        pages = np.concatenate([numbers[part.pages] for part, numbers in found])
        return Neighbours(pages, np.concatenate([part.similarities for part, _ in found]), pages[:, :0])

    return np.concatenate(held), search


def rough_budget(index: RangeIndex) -> Budget:
    """For a first look, which is enough for the queries whose vote is clear."""
    return _ROUGH[_ladder(index)]


def _ladder(index: RangeIndex) -> tuple[Budget, ...]:
    if index.inverted.has_short_pages:
        return _SHORT_PAGES
    return _MANY_RANGES if index.range_count >= _RANGES_WORTH_CHOOSING else _FEW_RANGES
