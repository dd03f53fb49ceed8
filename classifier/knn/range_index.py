"""The one top-k query under every kNN in pagekin."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pagekin.classifier.compiled import Rows, frozen
from pagekin.classifier.knn.exact import search_exact
from pagekin.classifier.knn.heap import unpack
from pagekin.classifier.knn.layout import Layout, lay_out
from pagekin.classifier.knn.pruned import search_pruned
from pagekin.classifier.knn.ranges import RANGE_PAGES, split_into_ranges


class Budget(NamedTuple):
    terms: int  # the strongest of the query
    ranges: int  # 0 searches them all
    candidates: float  # pages rescored, as a multiple of k
    weakest: float = 0.0  # terms under this share of the query's top weight are dropped


class Neighbours(NamedTuple):
    """A row a query, best first. Where there are too few, pages are -1 and similarities 0."""

    pages: np.ndarray
    similarities: np.ndarray
    ranges: np.ndarray  # the ones searched; no columns if all were


_FIRST_GUESS = Budget(24, 0, 1.5, 0.3)


@dataclass
class RangeIndex:
    layout: Layout
    rows: np.ndarray  # each page's row in the vectors that it was built from

    @classmethod
    def build(cls, vectors: sparse.csr_array, classes: np.ndarray, size: int = RANGE_PAGES) -> "RangeIndex":
        """`vectors` have no negative weight and are no longer than 1."""
        ranges = split_into_ranges(vectors, classes, size)
        rows = np.concatenate(ranges)
        return cls(lay_out(vectors[rows], np.array([len(part) for part in ranges])), rows)

    @property
    def range_count(self) -> int:
        return len(self.layout.range_offsets) - 1

    def search(
        self, queries: sparse.csr_array, k: int, budget: Budget | None, live: np.ndarray | None = None
    ) -> Neighbours:
        """The `k` nearest `live` pages by dot product, exactly if there is no budget.

        A page that shares no term with the query is no neighbour.
        """
        layout, count = self.layout, queries.shape[0]
        if queries.shape[1] != layout.term_count or k < 1:
            raise ValueError("the queries do not fit this index")
        rows = Rows.of(queries)
        live = frozen(np.ones(layout.page_count, bool) if live is None else live, bool)
        if live.shape != (layout.page_count,):
            raise ValueError("the mask does not fit this index")
        terms, range_budget, candidates, weakest = budget or _FIRST_GUESS
        terms = max(1, min(int(terms), int(np.diff(queries.indptr).max(initial=0))))
        pool = max(1, min(max(k, round(candidates * k)), layout.page_count))
        heaps = np.zeros((count, k), np.uint64)
        ranges = np.zeros((count, range_budget if 0 < range_budget < self.range_count else 0), np.uint64)
        search_pruned(layout, layout.page_bits, rows, live, terms, float(weakest), pool, heaps, ranges)
        if budget is None:
            floors = (heaps[:, 0] >> np.uint64(32)).astype(np.uint32).view(np.float32)
            heaps[:] = 0
            search_exact(layout, layout.page_bits, rows, live, floors, heaps)
        return Neighbours(*unpack(heaps), unpack(ranges)[0])
