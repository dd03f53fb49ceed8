"""How many pages of each class hold each term: the table behind weights and term selection."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from pagekin.indexer.compiled import frozen, kernel
from pagekin.indexer.index.counts import TermCounts

_TERMS_BEFORE_PRUNING = 400_000  # past this, terms of a single page are dropped
_MOST_CELLS = 50_000_000  # terms times classes: bounds the memory of tables and linear models
_MOST_TERMS = 1_500_000


@dataclass
class TermTable:
    columns: np.ndarray  # the counts' columns that are in the vocabulary
    frequencies: np.ndarray  # pages that hold each term
    by_class: np.ndarray  # a row a term, a column a class
    class_sizes: np.ndarray
    pages: int
    _concentrations: dict[float, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, counts: TermCounts, targets: np.ndarray) -> "TermTable":
        frequencies = np.bincount(counts.matrix.indices, minlength=len(counts.keys))
        least = 1 if np.count_nonzero(frequencies) <= _TERMS_BEFORE_PRUNING else 2
        columns = np.flatnonzero(frequencies >= least)
        room = min(_MOST_TERMS, _MOST_CELLS // targets.shape[1])
        if len(columns) > room:
            columns = np.sort(columns[np.argsort(-frequencies[columns], kind="stable")[:room]])
        terms = np.full(len(frequencies), len(columns), np.uint32)
        terms[columns] = np.arange(len(columns))
        by_class = _sums(counts.matrix, np.empty(0), terms, targets, len(columns) + 1)[:-1]
        return cls(columns, frequencies[columns], by_class, targets.sum(axis=0), len(targets))

    def concentration(self, smoothing: float) -> np.ndarray:
        """1 - H(class | term) / log(classes), with classes scaled to one size. 1 where there is one class."""
        if smoothing not in self._concentrations:
            present = self.class_sizes > 0
            sizes = self.class_sizes[present]
            shares = self.by_class[:, present] * (sizes.mean() / sizes).astype(np.float32)
            shares += smoothing / len(sizes)
            totals = np.einsum("tc->t", shares)
            entropy = np.log(totals) - np.einsum("tc,tc->t", shares, np.log(shares)) / totals
            value = 1 - entropy / np.log(len(sizes)) if len(sizes) > 1 else np.ones(len(totals))
            self._concentrations[smoothing] = np.maximum(value, 1e-3)
        return self._concentrations[smoothing]

    def chi_square(self) -> np.ndarray:
        """N (AD - CB)^2 / ((A+C)(B+D)(A+B)(C+D)) for each term and class; 0 where a margin is."""
        pages, sizes = self.pages, self.class_sizes.astype(np.float32)
        frequencies = self.frequencies.astype(np.float32)[:, None]
        excess = self.by_class * pages - frequencies * sizes  # equals AD - CB
        spread = np.maximum(sizes * (pages - sizes), 1) * np.maximum(frequencies * (pages - frequencies), 1)
        return pages * (excess / spread) * excess


def class_sums(vectors: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """The sum of each class's vectors: a row a term, a column a class."""
    terms = np.arange(vectors.shape[1], dtype=np.uint32)
    return _sums(vectors, vectors.data, terms, targets, len(terms))


def _sums(
    matrix: sparse.csr_array, weights: np.ndarray, terms: np.ndarray, targets: np.ndarray, term_count: int
) -> np.ndarray:
    sums = np.zeros((targets.shape[1], term_count), np.float32)
    classes, pages = (frozen(part, np.int64) for part in np.nonzero(targets.T))
    indices = frozen(matrix.indices, np.int32).view(np.uint32)
    _add(frozen(matrix.indptr, np.uint32), indices, frozen(weights, np.float32), terms, pages, classes, sums)
    return np.ascontiguousarray(sums.T)


@kernel
def _add(
    offsets: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    terms: np.ndarray,
    pages: np.ndarray,
    classes: np.ndarray,
    sums: np.ndarray,
) -> None:
    for n in range(len(pages)):
        own = sums[classes[n]]
        for i in range(np.uint64(offsets[pages[n]]), np.uint64(offsets[pages[n] + 1])):
            own[terms[indices[i]]] += weights[i] if len(weights) else np.float32(1)
