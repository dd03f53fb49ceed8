"""One fit of a method with fixed settings, for a fold or for the final model."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.features.vectors import known_shares, strongest_terms
from pagekin.classifier.features.weighting import TUNED_WEIGHTINGS
from pagekin.classifier.knn.neighbours import LabelledNeighbours, ReferenceSet
from pagekin.classifier.knn.range_index import Budget
from pagekin.classifier.methods.base import Method
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples


@dataclass
class Fit:
    vectoriser: Vectoriser
    method: Method
    references: ReferenceSet | None
    pool_likeness: float = 0.0  # stands in for the unlabelled pages that it learned from; see `likeness`

    def __post_init__(self) -> None:
        if not self.method.is_sound(len(self.vectoriser.keys)):
            raise ValueError("the method's arrays do not fit its vocabulary")

    @classmethod
    def of(cls, kind: type[Method], examples: Examples, settings: Settings) -> "Fit":
        vectoriser = kind.vectoriser(examples, settings)
        vectors = vectoriser.transform(examples.counts)
        references = reference_set(vectors, examples.targets, settings) if kind.uses_neighbours else None
        return cls(vectoriser, kind.fit(vectors, examples, settings), references)

    def neighbours(
        self, vectors: sparse.csr_array, k: int, budget: Budget | None
    ) -> LabelledNeighbours | None:
        if self.references is None:
            return None
        return self.references.labelled(self.references.index.search(vectors, k, budget))

    def likeness(self, vectors: sparse.csr_array, neighbours: LabelledNeighbours | None) -> np.ndarray:
        """A page whose terms the pool taught is familiar, however far it lies from the labelled pages."""
        near = likeness(vectors, neighbours)
        return np.maximum(near, self.pool_likeness * known_shares(vectors)) if self.pool_likeness else near


def reference_set(vectors: sparse.csr_array, targets: np.ndarray, settings: Settings) -> ReferenceSet:
    # A fixed formula keeps every term: under `binary`, none is stronger than another.
    if settings.weighting in TUNED_WEIGHTINGS:
        vectors = strongest_terms(vectors, settings.page_terms)
    return ReferenceSet.build(vectors, targets)


def likeness(vectors: sparse.csr_array, neighbours: LabelledNeighbours | None) -> np.ndarray:
    """How near each page comes to the labelled ones; 0 where it shares no term with any."""
    return known_shares(vectors) if neighbours is None else neighbours.similarities[:, 0]
