"""Spreads a few pages' classes over many, through the terms that they share.

In each round the terms take their classes from the pages, and each page takes its class from its terms.
A page's own part is first taken out of every term. Without that, a page would confirm its own first guess
through its rare words, and the rounds would change almost nothing.
"""

import numpy as np
from scipy import sparse

from pagekin.indexer.compiled import Rows, frozen, kernel, prefetch

_SMOOTHING = 0.01
_LANES = 8
_AHEAD = np.uint64(12)


def term_votes(vectors: sparse.csr_array, memberships: np.ndarray) -> np.ndarray:
    """Each page's score for each class, from the memberships of all other pages.

    A term gives a class the square root of that class's share of the term, with classes scaled to one size.
    """
    sizes, classes = vectors.sum(axis=1) @ memberships, memberships.shape[1]
    spare = -classes % _LANES  # empty columns, with which the loops over classes run nearly twice as fast
    scaled = np.pad(memberships * (sizes.mean() / np.maximum(sizes, 1e-9)), ((0, 0), (0, spare)))
    rows, scaled = Rows.of(vectors), frozen(scaled, np.float32)
    by_term, votes = (np.zeros((size, classes + spare), np.float32) for size in vectors.shape[::-1])
    by_term[:, :classes] = _SMOOTHING
    _add_up(rows, scaled, by_term)
    _vote(rows, scaled, by_term, votes)
    return votes[:, :classes]


@kernel
def _add_up(rows: Rows, memberships: np.ndarray, by_term: np.ndarray) -> None:
    classes, flat, last = np.uint64(memberships.shape[1]), by_term.reshape(-1), np.uint64(len(rows.terms) - 1)
    for page in range(len(memberships)):
        own = memberships[page]
        for i in range(np.uint64(rows.offsets[page]), np.uint64(rows.offsets[page + 1])):
            prefetch(flat, rows.terms[min(i + _AHEAD, last)] * classes)
            weight, base = rows.weights[i], rows.terms[i] * classes
            for c in range(classes):
                flat[base + c] += weight * own[c]


@kernel
def _vote(rows: Rows, memberships: np.ndarray, by_term: np.ndarray, votes: np.ndarray) -> None:
    classes, flat, last = np.uint64(memberships.shape[1]), by_term.reshape(-1), np.uint64(len(rows.terms) - 1)
    for page in range(len(memberships)):
        own, scores = memberships[page], votes[page]
        for i in range(np.uint64(rows.offsets[page]), np.uint64(rows.offsets[page + 1])):
            prefetch(flat, rows.terms[min(i + _AHEAD, last)] * classes)
            weight, base, total = rows.weights[i], rows.terms[i] * classes, np.float32(0)
            for c in range(classes):
                total += max(flat[base + c] - weight * own[c], np.float32(0))
            scale = weight / np.sqrt(total + np.float32(1e-9))
            for c in range(classes):
                scores[c] += scale * np.sqrt(max(flat[base + c] - weight * own[c], np.float32(0)))
