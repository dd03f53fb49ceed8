"""Ridge regression from sparse vectors to several targets, by coordinate descent in the dual."""

import numpy as np
from scipy import sparse

from pagekin.indexer.compiled import Rows, frozen, kernel, prefetch

_PASSES = 2
_AHEAD = np.uint64(12)


def fit_ridge(
    vectors: sparse.csr_array, targets: np.ndarray, importance: np.ndarray, passes: int = _PASSES
) -> np.ndarray:
    """The weights, a row a term. A page's squared errors count by its importance."""
    weights = np.zeros((vectors.shape[1], targets.shape[1]), np.float32)
    rows, duals, random = Rows.of(vectors), np.zeros(targets.shape, np.float32), np.random.default_rng(0)
    targets, importance = frozen(targets, np.float32), frozen(importance, np.float32)
    for _ in range(passes):
        _descend(rows, targets, importance, random.permutation(np.flatnonzero(importance)), duals, weights)
    return weights


@kernel
def _descend(
    rows: Rows,
    targets: np.ndarray,
    importance: np.ndarray,
    order: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
) -> None:
    classes, flat = np.uint64(targets.shape[1]), weights.reshape(-1)
    steps = np.empty(targets.shape[1], np.float32)
    for page in order:
        start, stop = np.uint64(rows.offsets[page]), np.uint64(rows.offsets[page + 1])
        square = ridge = np.float32(1) / importance[page]
        for c in range(classes):
            steps[c] = targets[page, c] - ridge * duals[page, c]
        for i in range(start, stop):
            if i + _AHEAD < stop:
                prefetch(flat, rows.terms[i + _AHEAD] * classes)
            value, base = rows.weights[i], rows.terms[i] * classes
            square += value * value
            for c in range(classes):
                steps[c] -= value * flat[base + c]
        for c in range(classes):
            steps[c] /= square
            duals[page, c] += steps[c]
        for i in range(start, stop):
            value, base = rows.weights[i], rows.terms[i] * classes
            for c in range(classes):
                flat[base + c] += value * steps[c]
