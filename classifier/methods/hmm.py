"""A hidden Markov model for each class: a word comes from the class's state or from general language.

The chance of entering a state does not depend on the last state, so the forward algorithm comes down to
naive Bayes over a mixture of the two states' word probabilities.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.features.term_table import class_sums
from pagekin.classifier.methods.bayes import Bayes
from pagekin.classifier.training.examples import Examples

_ROUNDS = 30


@dataclass
class Hmm(Bayes):
    @classmethod
    def word_shares(cls, sums: np.ndarray, vectors: sparse.csr_array, examples: Examples) -> np.ndarray:
        own, general = _emissions(sums)
        to_class = transitions(sums, vectors, examples)
        return to_class * own + (1 - to_class) * general[:, None]


def transitions(sums: np.ndarray, vectors: sparse.csr_array, examples: Examples) -> np.ndarray:
    """Each class's chance of entering its own state, by EM on each fold's words under the others' counts."""
    parts = []
    for fold in np.unique(examples.folds):
        held = class_sums(vectors, examples.targets & (examples.folds == fold)[:, None])
        terms, classes = np.nonzero(held)
        own, general = _emissions(np.maximum(sums - held, 0))
        parts.append((classes, held[terms, classes], own[terms, classes] / general[terms]))
    classes, counts, ratios = map(np.concatenate, zip(*parts, strict=True))
    to_class = np.full(sums.shape[1], 0.5)
    words = np.bincount(classes, counts, len(to_class))
    for _ in range(_ROUNDS):
        odds = (to_class / (1 - to_class))[classes] * ratios
        from_class = np.bincount(classes, counts * odds / (1 + odds), len(to_class))
        to_class = (from_class + 1) / (words + 2)  # add-one, so neither state dies out
    return to_class


def _emissions(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Word probabilities in each class's state, and in the general state, which alone is smoothed."""
    totals = sums.sum(axis=1, dtype=float) + 1
    return sums / np.maximum(sums.sum(axis=0), 1e-9), totals / totals.sum()
