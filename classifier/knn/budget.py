"""Picks the cheapest pruning that costs next to no accuracy."""

from collections.abc import Callable

from pagekin.classifier.knn.range_index import Budget, Neighbours, RangeIndex

EXACT_BELOW = 3000  # labelled pages; pruning so few saves nothing
SAMPLE_PAGES = 20_000  # gives the accuracy lost to about 0.1 points
_SIMILARITY_KEPT = 0.98  # far steadier than accuracy

_SHORT_PAGES = (Budget(32, 0, 1, 0.3), Budget(32, 0, 1, 0.2), Budget(64, 0, 1.5, 0.1))
_FEW_RANGES = (Budget(24, 0, 1.4), Budget(48, 0, 2), Budget(96, 0, 3))
_MANY_RANGES = (
    Budget(32, 12, 1.5),
    Budget(48, 12, 2),
    Budget(64, 12, 2.5),
    Budget(80, 12, 2),
    Budget(96, 12, 2),
    Budget(96, 32, 3),
    Budget(128, 0, 3),
)
_RANGES_WORTH_CHOOSING = 32  # among fewer, choosing costs more than it saves


def choose_budget(
    index: RangeIndex,
    search: Callable[[Budget | None], Neighbours],
    accuracy: Callable[[Neighbours], float],
    tolerance: float,
) -> Budget | None:
    """`search` runs held-out queries within a budget. None means that only the exact search will do."""
    if index.inverted.page_count < EXACT_BELOW:
        return None
    exact = search(None)
    needed = _SIMILARITY_KEPT * exact.similarities.sum(), accuracy(exact) - tolerance
    ladder = _MANY_RANGES if index.range_count >= _RANGES_WORTH_CHOOSING else _FEW_RANGES
    for budget in _SHORT_PAGES if index.inverted.has_short_pages else ladder:
        found = search(budget)
        if found.similarities.sum() >= needed[0] and accuracy(found) >= needed[1]:
            return budget
    return None
