"""One-against-rest linear SVMs with squared hinge loss, by dual coordinate descent (Hsieh et al., 2008).

liblinear solves the same problem a class at a time. Solving all classes in each pass reads a page
once, which makes fitting cheap enough to tune by.
"""

import numpy as np
from scipy import sparse

from pagekin.indexer.compiled import Rows, frozen, kernel, prefetch

_BIAS_FEATURE = 0.5
_AHEAD = np.uint64(12)


def fit_svm(
    vectors: sparse.csr_array, targets: np.ndarray, cost: float, balance: float = 0.0, passes: int = 8
) -> tuple[np.ndarray, np.ndarray]:
    """The weights (a row a term, a column a class) and the biases.

    A class's own pages cost `(mean class size / its size) ** balance` times as much to get wrong.
    """
    pages, classes = targets.shape
    sizes = np.maximum(targets.sum(axis=0), 1)
    own_costs = cost * np.maximum(sizes.mean() / sizes, 1 / classes) ** balance
    ridges = np.array([np.full(classes, 0.5 / cost), 0.5 / own_costs], np.float32)
    weights, biases = np.zeros((vectors.shape[1], classes), np.float32), np.zeros(classes, np.float32)
    duals = np.zeros((pages, classes), np.float32)
    rows, wanted, random = Rows.of(vectors), frozen(targets, bool).view(np.uint8), np.random.default_rng(0)
    for _ in range(passes):
        _descend(rows, wanted, random.permutation(pages), ridges, duals, weights, biases)
    return weights, biases


@kernel
def _descend(
    rows: Rows,
    targets: np.ndarray,
    order: np.ndarray,
    ridges: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
) -> None:
    classes, flat, terms, values = np.uint64(len(biases)), weights.reshape(-1), rows.terms, rows.weights
    scores, bias_square = np.empty(len(biases), np.float32), np.float32(_BIAS_FEATURE**2)
    for page in order:
        start, stop = np.uint64(rows.offsets[page]), np.uint64(rows.offsets[page + 1])
        for c in range(classes):
            scores[c] = biases[c]
        square = bias_square
        for i in range(start, stop):
            if i + _AHEAD < stop:
                prefetch(flat, terms[i + _AHEAD] * classes)
            value, base = values[i], terms[i] * classes
            square += value * value
            for c in range(classes):
                scores[c] += value * flat[base + c]
        for c in range(classes):
            sign, ridge, dual = (
                np.float32(2 * targets[page, c] - 1.0),
                ridges[targets[page, c], c],
                duals[page, c],
            )
            moved = max(
                dual - (sign * scores[c] - np.float32(1) + ridge * dual) / (square + ridge), np.float32(0)
            )
            if abs(moved - dual) > 1e-3 * (dual + 1e-3):
                duals[page, c], step = moved, (moved - dual) * sign
                biases[c] += step * bias_square
                for i in range(start, stop):
                    flat[terms[i] * classes + c] += step * values[i]
