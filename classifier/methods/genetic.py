"""kNN on the subset of terms that a genetic search finds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.features.term_scores import related_pages
from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.methods.knn import Knn
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples

_POPULATION, _GENERATIONS, _ELITE = 20, 25, 2
_FIRST_SHARE = 0.9  # of the terms, in each subset of the first generation
_MUTATION_RATE = 0.003
_JUDGING_PAGES, _CANDIDATES = 2000, 20
_VOTE_POWER = 3


@dataclass
class Genetic(Knn):
    text_alone = True
    held_out_pages = 3000

    @classmethod
    def tune(cls, examples: Examples, settings: Settings) -> Settings:
        return settings.suggest(weighting="ltc", select="chi2:5000")

    @classmethod
    def vote_choices(cls, settings: Settings) -> list[Settings]:
        """Only the first, which is the vote that the terms were chosen for."""
        return super().vote_choices(settings)[:1]

    @classmethod
    def vectoriser(cls, examples: Examples, settings: Settings) -> Vectoriser:
        pool = super().vectoriser(examples, settings)
        fitness = _knn_fitness(pool.transform(examples.counts), examples.targets)
        return pool.keeping(np.flatnonzero(evolve(fitness, len(pool.keys))))


def evolve(fitness: Callable[[np.ndarray], float], genes: int) -> np.ndarray:
    """The fittest mask after tournaments of two, uniform crossover and mutation. None is worse than all."""
    random, size = np.random.default_rng(0), _POPULATION - _ELITE
    masks = random.random((_POPULATION, genes)) < _FIRST_SHARE
    masks[0] = True
    for _ in range(_GENERATIONS):
        masks = masks[np.argsort([-fitness(mask) for mask in masks], kind="stable")]
        mothers, fathers = masks[random.integers(_POPULATION, size=(2, 2, size)).min(axis=0)]
        children = np.where(random.random((size, genes)) < 0.5, mothers, fathers)
        masks = np.vstack([masks[:_ELITE], children ^ (random.random((size, genes)) < _MUTATION_RATE)])
    return masks[0]


def _knn_fitness(vectors: sparse.csr_array, targets: np.ndarray) -> Callable[[np.ndarray], float]:
    """The share of the leave-one-out vote that is right, on a sample of pages.

    Each page's candidates are found once, with all the terms. A mask then costs two sparse products.
    """
    pages, related = related_pages(vectors, _CANDIDATES, _JUDGING_PAGES)
    voters, places = np.nonzero(related >= 0)
    pages, related = pages[voters], related[voters, places]
    products, agree = vectors[pages] * vectors[related], (targets[pages] & targets[related]).any(axis=1)
    distinct, numbers = np.unique(related, return_inverse=True)
    squares = vectors[distinct].power(2)

    def fitness(mask: np.ndarray) -> float:
        kept = mask.astype(np.float32)
        # The page's own length is the same for all its candidates, so it drops out of the share.
        votes = ((products @ kept) / np.sqrt(squares @ kept + 1e-12)[numbers]) ** _VOTE_POWER
        return float((np.bincount(voters, votes * agree) / (np.bincount(voters, votes) + 1e-12)).sum())

    return fitness
