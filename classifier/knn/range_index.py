"""The one top-k query under every kNN in pagekin."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pagekin.classifier.knn.exact import search_exact
from pagekin.classifier.knn.inverted_file import InvertedFile, invert
from pagekin.classifier.knn.pruned import Found, choose_ranges, search_pruned, search_roughly
from pagekin.classifier.knn.ranges import RANGE_PAGES, split_into_ranges
from pagekin.classifier.knn.scan import Scratch
from pagekin.indexer.compiled import Rows


class Budget(NamedTuple):
    terms: int  # the strongest of the query
    ranges: int  # 0 searches them all
    candidates: float  # pages rescored, as a multiple of k; 0 leaves them unsorted, with rough similarities
    weakest: float = 0.0  # terms under this share of the query's top weight are dropped


class Neighbours(NamedTuple):
    """A row a query, best first. Where there are too few, pages are -1 and similarities 0."""

    pages: np.ndarray
    similarities: np.ndarray
    ranges: np.ndarray  # the ones searched; no columns if all were


_TERMS_TO_CHOOSE_BY = 96
_FIRST_GUESS = Budget(48, 16, 2)


@dataclass
class RangeIndex:
    inverted: InvertedFile
    rows: np.ndarray  # each page's row in the vectors that it was built from

    @classmethod
    def build(cls, vectors: sparse.csr_array, classes: np.ndarray, size: int = RANGE_PAGES) -> "RangeIndex":
        """`vectors` have no negative weight and are no longer than 1."""
        ranges = split_into_ranges(vectors, classes, size)
        rows = np.concatenate(ranges)
        return cls(invert(vectors[rows], np.array([len(part) for part in ranges])), rows)

    @property
    def range_count(self) -> int:
        return len(self.inverted.range_offsets) - 1

    def search(
        self,
        queries: sparse.csr_array,
        k: int,
        budget: Budget | None,
        live: np.ndarray | None = None,
        wanted: np.ndarray | None = None,
    ) -> Neighbours:
        """The `k` nearest `live` pages by dot product, exactly if there is no budget.

        A page that shares no term with the query is no neighbour. With a mask of the `wanted` queries, the
        others get none.
        """
        inverted, count = self.inverted, queries.shape[0]
        if queries.shape[1] != inverted.term_count or k < 1:
            raise ValueError("the queries do not fit this index")
        if not inverted.page_count:
            return Neighbours(
                np.full((count, k), -1), np.zeros((count, k), np.float32), np.empty((count, 0), int)
            )
        longest = int(np.diff(queries.indptr).max(initial=0))
        # On short pages queries are cheap to run whole, which settles most of them.
        first_guess = Budget(longest, 0, 1 + 3 / k) if inverted.has_short_pages else _FIRST_GUESS
        terms, ranges, candidates, weakest = budget or first_guess
        terms, ranges = max(1, min(int(terms), longest)), int(ranges) if 0 < ranges < self.range_count else 0
        pool = max(1, min(max(k, round(candidates * k)), inverted.page_count))
        found = Found(
            np.full((count, k), -1, np.int32),
            np.zeros((count, k), np.int32),
            np.full((count, ranges), -1, np.int32),
            np.zeros((count, ranges), np.int32),
            np.zeros(count, np.float32),
        )
        rows, dead, scratch = (
            Rows.of(queries),
            self._dead(live),
            Scratch.for_search(inverted, longest, ranges),
        )
        order = np.arange(count) if wanted is None else np.flatnonzero(wanted)
        if ranges:
            choose_ranges(
                inverted, rows, order, min(terms, _TERMS_TO_CHOOSE_BY), float(weakest), scratch, found
            )
            # Like queries in a row share the cache.
            order = order[np.argsort(found.ranges[order, 0], kind="stable")]
        search = search_pruned if candidates else search_roughly
        search(inverted, inverted.page_bits, rows, order, dead, terms, float(weakest), pool, scratch, found)
        similarities = found.similarities.view(np.float32)
        if budget is None:
            unsure = (np.diff(queries.indptr) > terms) | (similarities[:, -1] < found.missed) | (ranges > 0)
            search_exact(inverted, inverted.page_bits, rows, order[unsure[order]], dead, scratch, found)
        return Neighbours(found.pages, similarities, found.ranges[:, : ranges if budget else 0])

    def _dead(self, live: np.ndarray | None) -> np.ndarray:
        """The masked pages, after offsets into this same array that say where each range's are."""
        if live is not None and live.shape != (self.inverted.page_count,):
            raise ValueError("the mask does not fit this index")
        pages = np.empty(0, np.int64) if live is None else np.flatnonzero(~live)
        return np.concatenate([pages.searchsorted(self.inverted.range_offsets) + self.range_count + 1, pages])
