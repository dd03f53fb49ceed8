"""Multinomial naive Bayes, with two ways to smooth its word probabilities."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from pagekin.classifier.features.term_table import class_sums
from pagekin.classifier.methods.classic import NEEDS_TERMS
from pagekin.classifier.methods.linear import Linear, Plane
from pagekin.classifier.training.examples import Examples
from pagekin.core.labels import is_within, lineage

_MIXING_PAGES, _MIXING_ROUNDS = 500, 20


@dataclass
class Bayes(Linear):
    weighting = "count"
    refuses = NEEDS_TERMS

    @classmethod
    def word_shares(cls, sums: np.ndarray, vectors: sparse.csr_array, examples: Examples) -> np.ndarray:
        return _add_one(sums)

    @classmethod
    def learn(cls, vectors: sparse.csr_array, examples: Examples) -> Plane:
        sums, priors = class_sums(vectors, examples.targets), examples.targets.mean(axis=0)
        logs = np.log(cls.word_shares(sums, vectors, examples))
        if examples.several_labels:  # each class against the pages without it
            rest = _add_one(np.maximum(vectors.sum(axis=0)[:, None] - sums, 0))
            return logs - np.log(rest), np.log(priors / (1 - priors))
        # Centring changes no ranking, and keeps a long page's scores small.
        return logs - logs.mean(axis=1, keepdims=True), np.log(priors)


@dataclass
class Shrinkage(Bayes):
    @classmethod
    def word_shares(cls, sums: np.ndarray, vectors: sparse.csr_array, examples: Examples) -> np.ndarray:
        """Mixes each class's own shares with those of its ancestors, the root, and all words alike."""

        @cache
        def subtree(category: str) -> np.ndarray:
            within = [not category or is_within(name, category) for name in examples.classes]
            return sums[:, within].sum(axis=1, dtype=float)

        shares = np.empty_like(sums)
        for column, name in enumerate(examples.classes):
            ancestors = map(subtree, ["", *lineage(name)[:-1]])
            levels = np.array([sums[:, column], *ancestors, np.ones(len(sums))])
            pages = vectors[np.flatnonzero(examples.targets[:, column])[:_MIXING_PAGES]]
            shares[:, column] = _mixture(levels, pages) / np.maximum(levels.sum(axis=1), 1e-9) @ levels
        return shares


def _add_one(sums: np.ndarray) -> np.ndarray:
    return (sums + 1) / (sums.sum(axis=0) + len(sums))


def _mixture(levels: np.ndarray, pages: sparse.csr_array) -> np.ndarray:
    """The levels' weights under which each page is likeliest when left out of their counts, by EM."""
    lengths = np.repeat(pages.sum(axis=1), np.diff(pages.indptr))
    rests = np.maximum(levels.sum(axis=1, keepdims=True) - lengths, 1e-3)
    chances = np.clip((levels[:, pages.indices] - pages.data) / rests, 0, 1)
    chances[-1] = 1 / levels.shape[1]
    lends = levels.any(axis=1)
    mix = lends / lends.sum()
    for _ in range(_MIXING_ROUNDS):
        mix = mix * (chances @ (pages.data / (mix @ chances))) + lends  # add-one, so no level dies out
        mix /= mix.sum()
    return mix
