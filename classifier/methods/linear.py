"""The one stored form and scorer of the linear methods."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Signals
from pagekin.classifier.features.selection import lsi_dimensions
from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.methods.classic import Classic, fitted, usual_length
from pagekin.classifier.methods.lsi import lsi_basis
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples

Plane = tuple[np.ndarray, np.ndarray]  # weights and biases


@dataclass
class Linear(Classic):
    weights: np.ndarray  # a row a term, a column a class
    biases: np.ndarray

    @classmethod
    def learn(cls, vectors: sparse.csr_array, examples: Examples) -> Plane:
        """Each of the examples' classes has a page, and lacks one."""
        raise NotImplementedError

    @classmethod
    def fit(cls, vectors: sparse.csr_array, examples: Examples, settings: Settings) -> Self:
        everywhere = examples.targets.all(axis=0)
        varied = np.flatnonzero(examples.targets.any(axis=0) & ~everywhere)
        weights = np.zeros((vectors.shape[1], len(examples.classes)), np.float32)
        if not len(varied) or not vectors.nnz:
            return cls(weights, examples.targets.mean(axis=0, dtype=np.float32))
        names = [examples.classes[column] for column in varied]
        examples = replace(examples, targets=examples.targets[:, varied], classes=names)
        if dimensions := lsi_dimensions(settings.select):
            basis = lsi_basis(vectors, dimensions)
            latent, learned = cls.learn(sparse.csr_array(vectors @ basis), examples)
            weights[:, varied] = basis @ latent
        else:
            weights[:, varied], learned = cls.learn(vectors, examples)
        # A class that no page has scores under the others, and one that every page has, over them.
        scores = (vectors[:1000] @ weights)[:, varied] + learned
        biases = np.where(everywhere, scores.max() + 1e-3, scores.min() - 1e-3)
        biases[varied] = learned
        return cls(weights, biases.astype(np.float32))

    def signals(
        self, vectors: sparse.csr_array, neighbours: LabelledNeighbours | None, settings: Settings
    ) -> Signals:
        return {"terms": vectors @ self.weights + self.biases}

    def term_weights(self) -> np.ndarray:
        return self.weights

    def is_sound(self, term_count: int) -> bool:
        return self.weights.shape == (term_count, len(self.biases)) and self.biases.ndim == 1


def one_against_rest(learner: Any, vectors: sparse.csr_array, targets: np.ndarray) -> Plane:
    """Fits a linear scikit-learn learner to each column of the targets."""
    length = usual_length(vectors)
    scaled = (vectors / length).astype(np.float64)
    weights, biases = np.empty((vectors.shape[1], targets.shape[1]), np.float32), np.empty(targets.shape[1])
    for column, wanted in enumerate(targets.T):
        fitted(learner, scaled, wanted.astype(float))
        weights[:, column], biases[column] = learner.coef_.ravel() / length, np.ravel(learner.intercept_)[0]
    return weights, biases
