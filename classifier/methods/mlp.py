"""A neural network with one hidden layer of rectified units, and a logistic output a class."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Signals
from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.methods.classic import NEEDS_TERMS, Classic, fitted, usual_length
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples

_UNITS, _BATCH_PAGES, _RATE = 64, 128, 0.01
_STEPS = 600  # about; taken in whole passes
_FEWEST_PASSES, _MOST_PASSES = 2, 40


@dataclass
class Mlp(Classic):
    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    weights: np.ndarray
    biases: np.ndarray

    select = "chi2:8000"
    refuses = NEEDS_TERMS
    held_out_pages = 3000

    @classmethod
    def fit(cls, vectors: sparse.csr_array, examples: Examples, settings: Settings) -> Self:
        from sklearn.neural_network import MLPClassifier

        pages, length = len(examples), usual_length(vectors)
        network = MLPClassifier(
            (_UNITS,),
            batch_size=min(_BATCH_PAGES, pages),
            learning_rate_init=_RATE,
            max_iter=min(max(_STEPS * _BATCH_PAGES // pages, _FEWEST_PASSES), _MOST_PASSES),
            random_state=0,
        )
        # With a spare column, scikit-learn reads even one class as a matrix of labels.
        fitted(network, vectors / length, np.pad(examples.targets, ((0, 0), (0, 1))))
        (first, second), (first_biases, second_biases) = network.coefs_, network.intercepts_
        return cls(first[: vectors.shape[1]] / length, first_biases, second[:, :-1], second_biases[:-1])

    def signals(
        self, vectors: sparse.csr_array, neighbours: LabelledNeighbours | None, settings: Settings
    ) -> Signals:
        hidden = np.maximum(vectors @ self.hidden_weights + self.hidden_biases, 0)
        return {"score": hidden @ self.weights + self.biases}

    def is_sound(self, term_count: int) -> bool:
        units, classes = self.weights.shape
        shapes = self.hidden_weights.shape, self.hidden_biases.shape, self.biases.shape
        return shapes == ((term_count, units), (units,), (classes,))
