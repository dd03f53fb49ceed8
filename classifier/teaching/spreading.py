"""Spreads a few pages' classes over many, through the terms that they share.

In each round the terms take their classes from the pages, and each page takes its class from its terms.
A page's own part is first taken out of every term. Without that, a page would confirm its own first guess
through its rare words, and the rounds would change almost nothing.
"""

import numpy as np
from scipy import sparse

from pagekin.classifier.compiled import Rows, frozen, kernel

_SMOOTHING = 0.01


def term_votes(vectors: sparse.csr_array, memberships: np.ndarray) -> np.ndarray:
    """Each page's score for each class, from the memberships of all other pages.

    A term gives a class the square root of that class's share of the term, with classes scaled to one size.
    """
    sizes = vectors.sum(axis=1) @ memberships
    scaled = frozen(memberships * (sizes.mean() / np.maximum(sizes, 1e-9)), np.float32)
    by_term, votes = frozen(vectors.T @ scaled, np.float32), np.zeros(memberships.shape, np.float32)
    _vote(Rows.of(vectors), scaled, by_term, np.einsum("tc->t", by_term), np.float32(_SMOOTHING), votes)
    return votes


@kernel
def _vote(
    rows: Rows,
    memberships: np.ndarray,
    by_term: np.ndarray,
    totals: np.ndarray,
    smoothing: np.float32,
    votes: np.ndarray,
) -> None:
    classes, zero = memberships.shape[1], np.float32(0)
    for page in range(len(memberships)):
        own, scores, own_total = memberships[page], votes[page], memberships[page].sum()
        for i in range(np.uint64(rows.offsets[page]), np.uint64(rows.offsets[page + 1])):
            weight, sums = rows.weights[i], by_term[rows.terms[i]]
            total = max(totals[rows.terms[i]] - weight * own_total, zero) + smoothing * np.float32(classes)
            scale = weight / np.sqrt(total)
            for c in range(classes):
                scores[c] += scale * np.sqrt(max(sums[c] - weight * own[c], zero) + smoothing)
