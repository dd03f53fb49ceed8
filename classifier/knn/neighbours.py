"""Queries' neighbours with their classes, and the labelled pages that they are drawn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pagekin.classifier.features.vectors import unit_length
from pagekin.classifier.knn.inverted_file import InvertedFile
from pagekin.classifier.knn.range_index import Neighbours, RangeIndex
from pagekin.indexer.arrayfile import prefixed, within
from pagekin.indexer.compiled import frozen, lean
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
        return self._by_class(weights, False)

    def nearest(self) -> np.ndarray:
        """The similarity of each class's nearest neighbour, or 0."""
        return self._by_class(self.similarities, True)

    def _by_class(self, weights: np.ndarray, largest: bool) -> np.ndarray:
        offsets, classes = (
            frozen(part, np.int32) for part in (self.page_classes.indptr, self.page_classes.indices)
        )
        scores = np.zeros((len(self.pages), self.class_count), np.float32)
        _tally(frozen(self.pages, np.int32), frozen(weights, np.float32), offsets, classes, largest, scores)
        return scores


@lean
def _tally(
    pages: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    classes: np.ndarray,
    largest: bool,
    scores: np.ndarray,
) -> None:
    for row in range(len(pages)):
        own, scale = scores[row], np.float32(1) / max(weights[row].sum(), np.float32(1e-30))
        for n in range(pages.shape[1]):
            page, weight = np.uint32(pages[row, n]), weights[row, n]
            if pages[row, n] >= 0:
                for i in range(np.uint32(offsets[page]), np.uint32(offsets[page + np.uint32(1)])):
                    column = np.uint32(classes[i])
                    own[column] = max(own[column], weight) if largest else own[column] + weight * scale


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
