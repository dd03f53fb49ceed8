"""The kNN kernel as a scikit-learn classifier."""

from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pagekin.classifier.features.vectors import unit_length
from pagekin.classifier.knn.budget import SAMPLE_PAGES, choose_budget
from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.knn.range_index import Budget, Neighbours, RangeIndex

_BLOCK_ROWS = 8192
_ACCURACY_TOLERANCE = 0.002  # with the error of the estimate, a loss of 0.3 points at most


class RangeKNN(ClassifierMixin, BaseEstimator):
    """k nearest neighbours by cosine over sparse vectors, pruned by class range.

    Each neighbour votes with its similarity. `fit` picks the pruning budget on the training rows, unless
    `exact`. `n_jobs` is the number of threads that queries use.
    """

    def __init__(self, n_neighbors: int = 15, exact: bool = False, n_jobs: int | None = None) -> None:
        self.n_neighbors = n_neighbors
        self.exact = exact
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = (
            True  # on the checks' two-dimensional blobs, which cosine cannot part
        )
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        k = _count(self.n_neighbors)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=[np.float32, np.float64])
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        vectors = _unit_vectors(X)
        self.index_ = RangeIndex.build(vectors, classes)
        entries = np.ones(len(classes), bool), classes[self.index_.rows], np.arange(len(classes) + 1)
        self.page_classes_ = sparse.csr_array(entries)
        self.priors_ = np.bincount(classes) / len(classes)
        self.budget_ = None if self.exact else self._choose_budget(k)
        return self

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """Cosine distances and training rows, nearest first. With no `X`, each training row's others."""
        check_is_fitted(self)
        k, index = _count(self.n_neighbors if n_neighbors is None else n_neighbors), self.index_
        if k > len(index.rows) - (X is None):
            raise ValueError(f"Expected n_neighbors <= n_samples_fit, but {k} > {len(index.rows)}.")
        own = np.argsort(index.rows) if X is None else None
        found = (
            self._search(self._queries(X), k, self.budget_)
            if own is None
            else self._others(own, k, self.budget_)
        )
        pages = found.pages.copy()
        for row in np.flatnonzero(pages[:, -1] < 0).tolist():  # pad with rows that share no term
            taken = pages[row] if own is None else np.r_[pages[row], own[row]]
            missing = pages[row] < 0
            pages[row, missing] = np.setdiff1d(np.arange(k + 1), taken)[: missing.sum()]
        distances = np.maximum(1 - found.similarities.astype(np.float64), 0)
        return (distances, index.rows[pages]) if return_distance else index.rows[pages]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the vote; the training shares for a row with no neighbour."""
        check_is_fitted(self)
        return self._vote(self._search(self._queries(X), _count(self.n_neighbors), self.budget_))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _queries(self, X: Any) -> sparse.csr_array:
        return _unit_vectors(
            validate_data(self, X, accept_sparse="csr", dtype=[np.float32, np.float64], reset=False)
        )

    def _search(self, queries: sparse.csr_array, k: int, budget: Budget | None) -> Neighbours:
        budget, threads = None if self.exact else budget, effective_n_jobs(self.n_jobs)
        if threads == 1 or queries.shape[0] < 64:
            return self.index_.search(queries, k, budget)
        size = min(_BLOCK_ROWS, -(-queries.shape[0] // threads))
        with ThreadPoolExecutor(threads) as pool:
            starts = range(0, queries.shape[0], size)
            parts = list(pool.map(lambda at: self.index_.search(queries[at : at + size], k, budget), starts))
        return Neighbours(*map(np.concatenate, zip(*parts, strict=True)))

    def _vote(self, found: Neighbours) -> np.ndarray:
        neighbours = LabelledNeighbours(found.pages, found.similarities, self.page_classes_)
        votes = neighbours.shares(found.similarities).astype(np.float64)
        votes[found.pages[:, 0] < 0] = self.priors_
        return votes / np.einsum("nc->n", votes)[:, None]

    def _others(self, pages: np.ndarray, k: int, budget: Budget | None) -> Neighbours:
        """Training pages' neighbours, themselves aside."""
        found = self._search(self.index_.inverted.vectors()[pages], k + 1, budget)
        order = np.argsort(found.pages == pages[:, None], axis=1, kind="stable")[:, :k]
        kept = (np.take_along_axis(part, order, 1) for part in (found.pages, found.similarities))
        return Neighbours(next(kept), next(kept), found.ranges)

    def _choose_budget(self, k: int) -> Budget | None:
        pages = np.random.default_rng(0).permutation(len(self.index_.rows))[:SAMPLE_PAGES]
        return choose_budget(
            self.index_,
            lambda budget: self._others(pages, k, budget),
            lambda found: float(
                np.mean(self._vote(found).argmax(axis=1) == self.page_classes_.indices[pages])
            ),
            _ACCURACY_TOLERANCE,
        )


def _count(neighbours: Any) -> int:
    if not isinstance(neighbours, Integral) or int(neighbours) < 1:
        raise ValueError(f"n_neighbors must be a whole number of at least 1, not {neighbours!r}.")
    return int(neighbours)


def _unit_vectors(X: Any) -> sparse.csr_array:
    vectors = X if isinstance(X, sparse.csr_array) else sparse.csr_array(X)
    if vectors.data.min(initial=0) < 0:
        raise ValueError(
            "Negative values in data passed to RangeKNN. Use term weights such as tf-idf, "
            "or HashingVectorizer(alternate_sign=False)."
        )
    if not vectors.has_canonical_format:
        vectors = vectors.copy()
        vectors.sum_duplicates()
    return unit_length(vectors)
