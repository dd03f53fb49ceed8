"""Queries' neighbours with their classes, and the labelled pages that they are drawn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pagekin.classifier.features.vectors import unit_length
from pagekin.classifier.knn.inverted_file import InvertedFile
from pagekin.classifier.knn.range_index import Neighbours, RangeIndex
from pagekin.indexer.arrayfile import prefixed, within
from pagekin.indexer.ragged import owners, spans


@dataclass
class LabelledNeighbours:
    """A row a query, nearest first. A page of -1 is an empty place."""

    pages: np.ndarray
    similarities: np.ndarray
    page_classes: sparse.csr_array  # a row for each page that `pages` can name

    @property
    def class_count(self) -> int:
        return self.page_classes.shape[1]

    def first(self, k: int) -> "LabelledNeighbours":
        return LabelledNeighbours(self.pages[:, :k], self.similarities[:, :k], self.page_classes)

    @cached_property
    def class_entries(self) -> tuple[np.ndarray, np.ndarray]:
        """For each neighbour and each of its classes: the flat place in `pages`, and in a score matrix."""
        places = np.flatnonzero(self.pages.ravel() >= 0)
        pages, offsets = self.pages.ravel()[places], self.page_classes.indptr
        sizes = offsets[pages + 1] - offsets[pages]
        places = places[owners(sizes)]
        classes = self.page_classes.indices[spans(offsets[pages], sizes)]
        return places, places // self.pages.shape[1] * self.class_count + classes

    def shares(self, weights: np.ndarray) -> np.ndarray:
        """Each class's share of the neighbours' weights."""
        places, cells = self.class_entries
        weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
        sums = np.bincount(cells, weights.ravel()[places], len(self.pages) * self.class_count)
        return sums.reshape(-1, self.class_count).astype(np.float32)

    def nearest(self) -> np.ndarray:
        """The similarity of each class's nearest neighbour, or 0."""
        places, cells = self.class_entries
        best = np.zeros(len(self.pages) * self.class_count, np.float32)
        np.maximum.at(best, cells, self.similarities.ravel()[places])
        return best.reshape(-1, self.class_count)


@dataclass
class ReferenceSet:
    index: RangeIndex
    page_classes: sparse.csr_array  # in the index's page order

    @classmethod
    def build(cls, vectors: sparse.csr_array, targets: np.ndarray) -> "ReferenceSet":
        index = RangeIndex.build(unit_length(vectors), targets.argmax(axis=1))
        return cls(index, sparse.csr_array(targets[index.rows]))

    def arrays(self) -> dict[str, np.ndarray]:
        classes = self.page_classes
        pages = {"rows": self.index.rows, "offsets": classes.indptr, "classes": classes.indices}
        return prefixed(self.index.inverted._asdict(), "segment") | prefixed(pages, "pages")

    @classmethod
    def read(cls, arrays: dict[str, np.ndarray], class_count: int, term_count: int) -> "ReferenceSet":
        """Raises ValueError for arrays that would lead a kernel astray."""
        inverted, pages = InvertedFile.of(within(arrays, "segment")), within(arrays, "pages")
        entries = np.ones(len(pages["classes"]), bool), pages["classes"], pages["offsets"]
        page_classes = sparse.csr_array(entries, shape=(inverted.page_count, class_count))
        page_classes.check_format(full_check=True)
        if not inverted.is_sound() or (inverted.term_count, inverted.page_count) != (
            term_count,
            len(pages["rows"]),
        ):
            raise ValueError("an index points outside its array")
        return cls(RangeIndex(inverted, pages["rows"]), page_classes)

    def labelled(self, found: Neighbours) -> LabelledNeighbours:
        return LabelledNeighbours(found.pages, found.similarities, self.page_classes)
