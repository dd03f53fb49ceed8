"""One fit of a method with fixed settings, for a fold or for the final model."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.features.vectors import strongest_terms
from pagekin.classifier.features.weighting import TUNED_WEIGHTINGS
from pagekin.classifier.knn.kin import Kin, Neighbourhood
from pagekin.classifier.knn.range_index import Budget
from pagekin.classifier.methods.base import Method
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples


@dataclass
class Fit:
    vectoriser: Vectoriser
    method: Method
    neighbourhood: Neighbourhood | None

    def __post_init__(self) -> None:
        if not self.method.is_sound(len(self.vectoriser.keys)):
            raise ValueError("the method's arrays do not fit its vocabulary")

    @classmethod
    def of(cls, kind: type[Method], examples: Examples, settings: Settings) -> "Fit":
        vectoriser = kind.vectoriser(examples, settings)
        vectors = vectoriser.transform(examples.counts)
        neighbourhood = (
            neighbourhood_of(vectors, examples.targets, settings) if kind.uses_neighbours else None
        )
        return cls(vectoriser, kind.fit(vectors, examples, settings), neighbourhood)

    def kin(self, vectors: sparse.csr_array, k: int, budget: Budget | None) -> Kin | None:
        if self.neighbourhood is None:
            return None
        return self.neighbourhood.kin(self.neighbourhood.index.search(vectors, k, budget))


def neighbourhood_of(vectors: sparse.csr_array, targets: np.ndarray, settings: Settings) -> Neighbourhood:
    # A fixed formula keeps every term: under `binary`, none is stronger than another.
    if settings.weighting in TUNED_WEIGHTINGS:
        vectors = strongest_terms(vectors, settings.page_terms)
    return Neighbourhood.build(vectors, targets)


def likeness(vectors: sparse.csr_array, kin: Kin | None) -> np.ndarray:
    """How near each page comes to the labelled ones; 0 where it shares no term with any."""
    if kin is not None:
        return kin.similarities[:, 0]
    return np.minimum(vectors.power(2).sum(axis=1), 1)
