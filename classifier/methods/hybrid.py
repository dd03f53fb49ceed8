"""A linear score and the neighbours' say, added up.

The linear score is itself a weighted sum of four, which cost one product once they are added: an SVM,
naive Bayes, complement naive Bayes (Rennie et al., 2003) and the cosine to the class mean.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Blend, Prior, Signals, WeightPrior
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
_PRIORS = {
    "svm": WeightPrior(3.0, 2.0, 0.8),
    "bayes": WeightPrior(0.2, 0.3, 0.0),
    "complement": WeightPrior(1.2, 1.0, 0.0),
    "centroid": WeightPrior(0.0, 8.0, -20.0),
    "vote": WeightPrior(0.4, 0.7, 0.1),
    "nearest": WeightPrior(3.0, 3.0, 1.0),
}


@dataclass
class _Blended(Method):
    """What the hybrid's two forms have in common."""

    @classmethod
    def neighbour_signals(cls, neighbours: LabelledNeighbours | None, settings: Settings) -> Signals:
        return {"vote": vote(neighbours, settings), "nearest": neighbours.nearest()} if neighbours else {}

    @classmethod
    def prior(cls, signals: Signals) -> Prior:
        return Prior({name: _PRIORS[name] for name in signals}, class_biases=True)


@dataclass
class LinearScores(_Blended):
    """The hybrid while it is trained, with its linear scores still apart. It is never stored."""

    weights: dict[str, np.ndarray]  # by the signal's name: a row a term, a column a class
    svm_biases: np.ndarray

    @classmethod
    def fit(cls, vectors: sparse.csr_array, examples: Examples, settings: Settings) -> Self:
        svm, biases = fit_svm(vectors, examples.targets, settings.cost, _BALANCE)
        sums = class_sums(vectors, examples.targets)
        others = np.einsum("tc->t", sums)[:, None] - sums
        weights = {
            "svm": svm,
            "bayes": _centred_log_shares(sums.copy(), _BAYES_SMOOTHING),
            "complement": _centred_log_shares(others.clip(0, out=others), _COMPLEMENT_SMOOTHING),
            "centroid": sums,
        }
        # In place, since each table takes terms times classes.
        weights["complement"] *= -1
        weights["centroid"] /= np.sqrt(np.einsum("tc,tc->c", sums, sums)) + 1e-9
        return cls(weights, biases)

    def signals(
        self, vectors: sparse.csr_array, neighbours: LabelledNeighbours | None, settings: Settings
    ) -> Signals:
        signals = {name: vectors @ weights for name, weights in self.weights.items()}
        signals["svm"] += self.svm_biases
        return signals | self.neighbour_signals(neighbours, settings)

    def absorb(self, blend: Blend) -> tuple[Method, Blend]:
        summed = sum(np.float32(blend.weights[name]) * weights for name, weights in self.weights.items())
        others = {name: weight for name, weight in blend.weights.items() if name not in self.weights}
        hybrid = Hybrid(np.asarray(summed), self.svm_biases * np.float32(blend.weights["svm"]))
        return hybrid, Blend({"terms": 1.0} | others, blend.biases)


@dataclass
class Hybrid(_Blended):
    weights: np.ndarray  # a row a term, a column a class
    biases: np.ndarray

    uses_neighbours = True

    @classmethod
    def defaults(cls, settings: Settings) -> Settings:
        return settings.suggest(vote_power=2.0, k=10, page_terms=64)

    @classmethod
    def tune(cls, examples: Examples, settings: Settings) -> Settings:
        settings = cls.defaults(settings).suggest(fields=starting_fields(examples))
        trials = Trials(examples, LinearScores, settings)  # with no neighbours, a trial is cheap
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

    @classmethod
    def fit(cls, vectors: sparse.csr_array, examples: Examples, settings: Settings) -> Method:
        return LinearScores.fit(vectors, examples, settings)

    def signals(
        self, vectors: sparse.csr_array, neighbours: LabelledNeighbours | None, settings: Settings
    ) -> Signals:
        return {"terms": vectors @ self.weights + self.biases} | self.neighbour_signals(neighbours, settings)

    def term_weights(self) -> np.ndarray:
        return self.weights


def without_neighbours(signals: Signals) -> Signals:
    return {name: signal for name, signal in signals.items() if name not in ("vote", "nearest")}


def _centred_log_shares(sums: np.ndarray, smoothing: float) -> np.ndarray:
    """It uses `sums` up."""
    totals = np.einsum("tc->c", sums) + np.float32(smoothing * len(sums) + 1e-9)
    logs = np.log(np.add(sums, np.float32(smoothing), out=sums), out=sums)
    logs -= np.log(totals)
    logs -= np.einsum("tc->t", logs)[:, None] / np.float32(logs.shape[1])
    return logs
