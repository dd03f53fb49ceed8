"""Picks the cheapest pruning that costs next to no accuracy."""

from collections.abc import Callable

from pagekin.classifier.knn.range_index import Budget, Neighbours, RangeIndex

EXACT_BELOW = 3000  # labelled pages; pruning so few saves nothing
SAMPLE_PAGES = 6000
_SIMILARITY_KEPT = 0.98  # far steadier than accuracy, which a sample this size gives to about 0.2 points
_ACCURACY_LOST = 0.002

_SHORT_QUERIES = (Budget(32, 0, 1, 0.3), Budget(32, 0, 1, 0.2), Budget(64, 0, 1.5, 0.1))
_LONG_QUERIES = (
    Budget(16, 0, 1),
    Budget(24, 0, 1.4),
    Budget(48, 12, 2),
    Budget(48, 16, 3),
    Budget(64, 24, 3),
    Budget(96, 32, 3),
    Budget(128, 0, 3),
)
_SHORT_TERMS = 24


def choose_budget(
    index: RangeIndex,
    search: Callable[[Budget | None], Neighbours],
    accuracy: Callable[[Neighbours], float],
) -> Budget | None:
    """`search` runs held-out queries within a budget. None means that only the exact search will do."""
    if index.layout.page_count < EXACT_BELOW:
        return None
    exact = search(None)
    needed = _SIMILARITY_KEPT * exact.similarities.sum(), accuracy(exact) - _ACCURACY_LOST
    short = len(index.layout.row_terms) <= _SHORT_TERMS * index.layout.page_count
    for budget in _SHORT_QUERIES if short else _LONG_QUERIES:
        found = search(budget)
        if found.similarities.sum() >= needed[0] and accuracy(found) >= needed[1]:
            return budget
    return None
