"""A linear score and the neighbours' say, added up.

The linear score is itself a weighted sum of four, which cost one product once they are added: an SVM,
naive Bayes, complement naive Bayes (Rennie et al., 2003) and the cosine to the class mean.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Blend, Prior
from pagekin.classifier.features.term_table import class_sums
from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.knn.votes import vote
from pagekin.classifier.methods.base import Method
from pagekin.classifier.methods.svm_solver import fit_svm
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples
from pagekin.classifier.training.tuning import Trials, field_ladders, starting_fields

_BALANCE = 0.5
_BAYES_SMOOTHING, _COMPLEMENT_SMOOTHING = 0.03, 0.1
# SVM, Bayes, complement Bayes, class mean, vote, nearest neighbour
_PRIOR = Prior(
    weights=(3.0, 0.2, 1.2, 0.0, 0.4, 3.0),
    spreads=(2.0, 0.3, 1.0, 8.0, 0.7, 3.0),
    least=(0.8, 0.0, 0.0, -20.0, 0.1, 1.0),
    class_biases=True,
)


@dataclass
class LinearPart(Method):
    """The hybrid without its neighbours, which is all that tuning the weights needs."""

    weights: np.ndarray  # for each linear score: a row a term, a column a class
    biases: np.ndarray  # of the first

    @classmethod
    def fit(cls, vectors: sparse.csr_array, examples: Examples, settings: Settings) -> Self:
        sums = class_sums(vectors, examples.targets)
        weights = np.empty((4, *sums.shape), np.float32)
        weights[0], biases = fit_svm(vectors, examples.targets, settings.cost, _BALANCE)
        weights[1] = _centred_log_shares(sums, _BAYES_SMOOTHING)
        others = np.maximum(np.einsum("tc->t", sums)[:, None] - sums, 0)
        weights[2] = -_centred_log_shares(others, _COMPLEMENT_SMOOTHING)
        weights[3] = sums / (np.sqrt(np.einsum("tc,tc->c", sums, sums)) + 1e-9)
        return cls(weights, biases)

    def signals(
        self, vectors: sparse.csr_array, neighbours: LabelledNeighbours | None, settings: Settings
    ) -> np.ndarray:
        signals = np.array([vectors @ weights for weights in self.weights])
        signals[0] += self.biases
        return signals

    @classmethod
    def prior(cls, signals: np.ndarray) -> Prior:
        count = len(signals)
        return Prior(_PRIOR.weights[:count], _PRIOR.spreads[:count], _PRIOR.least[:count], True)


@dataclass
class Hybrid(LinearPart):
    uses_neighbours = True

    @classmethod
    def tune(cls, examples: Examples, settings: Settings) -> Settings:
        settings = settings.suggest(fields=starting_fields(examples), vote_power=2.0, k=10, page_terms=64)
        trials = Trials(examples, LinearPart, settings)
        trials.climb(
            {
                **field_ladders(examples),
                "idf_power": (0.5, 1.0),
                "class_power": (0.0, 0.25, 0.5),
                "cost": (0.5, 1.5, 5.0),
            }
        )
        return trials.settings

    @classmethod
    def vote_choices(cls, settings: Settings) -> list[Settings]:
        return [settings.suggest(k=k) for k in (10, 20)]

    def signals(
        self, vectors: sparse.csr_array, neighbours: LabelledNeighbours | None, settings: Settings
    ) -> np.ndarray:
        assert neighbours is not None
        return np.array(
            [
                *super().signals(vectors, neighbours, settings),
                vote(neighbours, settings),
                neighbours.nearest(),
            ]
        )

    def absorb(self, blend: Blend) -> tuple[Method, Blend]:
        linear = blend.weights[:-2].astype(np.float32)
        summed = Hybrid(np.einsum("j,jtc->tc", linear, self.weights)[None], self.biases * linear[0])
        return summed, Blend(np.r_[1, blend.weights[-2:]], blend.biases)

    def term_weights(self) -> np.ndarray:
        return self.weights[0]


def _centred_log_shares(sums: np.ndarray, smoothing: float) -> np.ndarray:
    logs = np.log(sums + np.float32(smoothing))
    logs -= np.log(np.einsum("tc->c", sums) + np.float32(smoothing * len(sums) + 1e-9))
    logs -= np.einsum("tc->t", logs)[:, None] / np.float32(logs.shape[1])
    return logs
