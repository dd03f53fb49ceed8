"""AdaBoost.MH over one-term stumps that abstain where the term is absent, in the manner of BoosTexter.

The stumps add up to a linear score over the terms that a page holds.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.methods.classic import NEEDS_PRESENCE
from pagekin.classifier.methods.linear import Linear, Plane
from pagekin.classifier.training.examples import Examples

_ROUNDS = 1000
_SMOOTHING = 1.0  # one page's starting weight


@dataclass
class Boosting(Linear):
    weighting = "binary"
    select = "chi2:3000"
    refuses = NEEDS_PRESENCE
    held_out_pages = 3000

    @classmethod
    def learn(cls, vectors: sparse.csr_array, examples: Examples) -> Plane:
        return boost(vectors, examples.targets, min(_ROUNDS, 3 * vectors.shape[1]))


def boost(held: sparse.csr_array, targets: np.ndarray, rounds: int) -> Plane:
    """The biases are the first stump, which every page holds."""
    by_term, signs = held.tocsc(), np.where(targets, 1.0, -1.0)
    biases = _stump(targets.sum(axis=0), (~targets).sum(axis=0))
    losses = np.exp(-signs * biases)
    # For each term and class, the weight of the pages that hold the term, in the class and out of it.
    inside, outside = held.T @ (losses * targets), held.T @ (losses * ~targets)
    weights = np.zeros(inside.shape)
    for _ in range(rounds):
        gaps = np.sqrt(np.abs(inside), dtype=np.float32) - np.sqrt(np.abs(outside), dtype=np.float32)
        term = np.einsum("tc,tc->t", gaps, gaps).argmax()
        step = _stump(inside[term], outside[term])
        weights[term] += step
        pages = by_term.indices[by_term.indptr[term] : by_term.indptr[term + 1]]
        change, touched = losses[pages] * np.expm1(-signs[pages] * step), held[pages].T
        losses[pages] += change
        inside += touched @ (change * targets[pages])
        outside += touched @ (change * ~targets[pages])
    return weights, biases


def _stump(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    return np.log((inside + _SMOOTHING) / (outside + _SMOOTHING)) / 2
