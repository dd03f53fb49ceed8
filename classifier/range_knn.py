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

from pagekin.classifier.decision.settling import leads
from pagekin.classifier.features.vectors import unit_length
from pagekin.classifier.knn.budget import EXACT_BELOW, choose_budget, held_out_search, rough_budget
from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.knn.range_index import Budget, Neighbours, RangeIndex

_BLOCK_ROWS = 8192
_BUDGET_TOLERANCE, _ROUGH_TOLERANCE = 0.0015, 0.0005  # with the error of the estimate, 0.3 points at most


class RangeKNN(ClassifierMixin, BaseEstimator):
    """k nearest neighbours by cosine over sparse vectors, pruned by class range.

    Each neighbour votes with its similarity. `fit` picks the pruning budget on the training rows, unless
    `exact`, and how clear the vote of a rough search must be to stand. `n_jobs` is the number of threads
    that queries use.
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
        self.budget_, self.clear_lead_ = self._choose_pruning(k)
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
        votes = self._votes(X).astype(np.float64)
        return votes / np.einsum("nc->n", votes)[:, None]

    def predict(self, X: Any) -> np.ndarray:
        best = self._votes(X).argmax(axis=1)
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

    def _votes(self, X: Any) -> np.ndarray:
        """A rough search settles the clear votes, and the others are searched for properly."""
        check_is_fitted(self)
        queries, k = self._queries(X), _count(self.n_neighbors)
        if self.exact or self.clear_lead_ is None:
            return self._vote(self._search(queries, k, self.budget_))
        votes, rough_leads = self._rough_vote(self._search(queries, k, rough_budget(self.index_)))
        close = np.flatnonzero(rough_leads <= self.clear_lead_)
        votes[close] = self._vote(self._search(queries[close], k, self.budget_))
        return votes

    def _vote(self, found: Neighbours) -> np.ndarray:
        neighbours = LabelledNeighbours(found.pages, found.similarities, self.page_classes_)
        votes = neighbours.shares(found.similarities)
        votes[found.pages[:, 0] < 0] = self.priors_
        return votes

    def _rough_vote(self, found: Neighbours) -> tuple[np.ndarray, np.ndarray]:
        """The votes and their leads. A lead counts for less where neighbours are missing."""
        votes = self._vote(found)
        return votes, leads(votes) * np.einsum("nk->n", found.pages >= 0, dtype=np.int32) / found.pages.shape[
            1
        ]

    def _others(self, pages: np.ndarray, k: int, budget: Budget | None) -> Neighbours:
        """Training pages' neighbours, themselves aside."""
        found = self._search(self.index_.inverted.vectors()[pages], k + 1, budget)
        order = np.argsort(found.pages == pages[:, None], axis=1, kind="stable")[:, :k]
        kept = (np.take_along_axis(part, order, 1) for part in (found.pages, found.similarities))
        return Neighbours(next(kept), next(kept), found.ranges)

    def _choose_pruning(self, k: int) -> tuple[Budget | None, float | None]:
        """The budget, and the lead past which a rough vote stands, if most do."""
        index = self.index_
        if self.exact or len(index.rows) < EXACT_BELOW:
            return None, None
        pages, search = held_out_search(index, self.page_classes_.indices, k)
        rows = np.arange(len(pages))
        # Half of an answer's worth is its share of the exact vote, which is far steadier than being right.
        worth = self._vote(search(None)) / 2
        worth[rows, self.page_classes_.indices[pages]] += 0.5

        def worths(found: Neighbours) -> np.ndarray:
            return worth[rows, self._vote(found).argmax(axis=1)]

        budget = choose_budget(index, search, lambda found: float(worths(found).mean()), _BUDGET_TOLERANCE)
        rough = search(rough_budget(index))
        rough_leads, losses = self._rough_vote(rough)[1], worths(search(budget)) - worths(rough)
        for lead in (np.arange(20) / 20).tolist():
            clear = rough_leads > lead
            if np.mean(losses * clear) <= _ROUGH_TOLERANCE and clear.mean() > 0.5:
                return budget, lead
        return budget, None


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
