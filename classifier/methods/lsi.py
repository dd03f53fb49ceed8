"""Latent semantic indexing: kNN after a truncated SVD, by a dense scan."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Signals
from pagekin.classifier.features.selection import lsi_dimensions
from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.knn.votes import vote
from pagekin.classifier.methods.classic import Classic
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples

_SCAN_CELLS = 8_000_000  # similarities held at once
_LEAST_COSINE = 1e-5  # under this it is rounding error


def lsi_basis(vectors: sparse.csr_array, dimensions: int) -> np.ndarray:
    """The leading right singular vectors: a row a term."""
    from sklearn.utils.extmath import randomized_svd

    if not vectors.nnz:
        return np.zeros((vectors.shape[1], 1), np.float32)
    _, values, rows = randomized_svd(vectors, min(dimensions, *vectors.shape), n_iter=2, random_state=0)
    return np.ascontiguousarray(rows[values > 1e-5 * values[0]].T, np.float32)


@dataclass
class Lsi(Classic):
    basis: np.ndarray
    points: np.ndarray  # the labelled pages, at unit length
    targets: np.ndarray

    by_cosine = True
    select = "lsi:200"
    refuses: ClassVar[dict[str, str]] = {}

    @classmethod
    def fit(cls, vectors: sparse.csr_array, examples: Examples, settings: Settings) -> Self:
        basis = lsi_basis(vectors, lsi_dimensions(settings.select))
        return cls(basis, _project(vectors, basis), examples.targets)

    def signals(
        self, vectors: sparse.csr_array, neighbours: LabelledNeighbours | None, settings: Settings
    ) -> Signals:
        queries, k = _project(vectors, self.basis), min(settings.k, len(self.points))
        pages, cosines = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
        step = max(1, _SCAN_CELLS // len(self.points))
        for start in range(0, len(queries), step):
            rows = slice(start, start + step)
            scanned = queries[rows] @ self.points.T
            pages[rows] = np.argpartition(scanned, -k, axis=1)[:, -k:]
            cosines[rows] = np.take_along_axis(scanned, pages[rows], 1)
        order = np.argsort(-cosines, axis=1)
        pages, cosines = np.take_along_axis(pages, order, 1), np.take_along_axis(cosines, order, 1)
        near = cosines > _LEAST_COSINE
        found = LabelledNeighbours(np.where(near, pages, -1), cosines * near, sparse.csr_array(self.targets))
        return {"score": vote(found, settings)}

    def is_sound(self, term_count: int) -> bool:
        pages, dimensions = self.points.shape
        return self.basis.shape == (term_count, dimensions) and len(self.targets) == pages > 0


def _project(vectors: sparse.csr_array, basis: np.ndarray) -> np.ndarray:
    points = vectors @ basis
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)
