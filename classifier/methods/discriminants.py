"""The linear methods that scikit-learn fits. It is imported only to train."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.methods.classic import fitted, usual_length
from pagekin.classifier.methods.linear import Linear, Plane, one_against_rest
from pagekin.classifier.training.examples import Examples

_MAXENT_COST = 30.0
_WIDROW_HOFF_RATE = 0.25  # over the longest vector's squared length, which keeps the steps stable
_WIDROW_HOFF_PASSES = 3


def svm_planes(vectors: sparse.csr_array, targets: np.ndarray) -> Plane:
    from sklearn.svm import LinearSVC

    return one_against_rest(LinearSVC(dual=True, tol=0.05, max_iter=100, random_state=0), vectors, targets)


@dataclass
class Svm(Linear):
    @classmethod
    def learn(cls, vectors: sparse.csr_array, examples: Examples) -> Plane:
        return svm_planes(vectors, examples.targets)


@dataclass
class Maxent(Linear):
    select = "chi2:30000"

    @classmethod
    def learn(cls, vectors: sparse.csr_array, examples: Examples) -> Plane:
        from sklearn.linear_model import LogisticRegression

        separately = examples.several_labels or len(examples.classes) < 3
        # Weighing every page by the cost is the same as setting C, which scikit-learn 1.10 renames.
        costs = dict.fromkeys(range(2 if separately else len(examples.classes)), _MAXENT_COST)
        learner = LogisticRegression(class_weight=costs, max_iter=60)
        if separately:  # the usual tolerance would stop before a rare class is learned
            return one_against_rest(learner.set_params(tol=1e-6), vectors, examples.targets)
        (pages, classes), length = np.nonzero(examples.targets), usual_length(vectors)
        fitted(learner, vectors[pages] / length, classes)
        return learner.coef_.T / length, learner.intercept_


@dataclass
class Llsf(Linear):
    @classmethod
    def learn(cls, vectors: sparse.csr_array, examples: Examples) -> Plane:
        from sklearn.linear_model import Ridge

        return one_against_rest(Ridge(solver="sparse_cg", tol=0.01), vectors, examples.targets)


@dataclass
class WidrowHoff(Linear):
    @classmethod
    def learn(cls, vectors: sparse.csr_array, examples: Examples) -> Plane:
        from sklearn.linear_model import SGDRegressor

        longest = vectors.power(2).sum(axis=1).max() / usual_length(vectors) ** 2
        learner = SGDRegressor(
            penalty=None,
            fit_intercept=False,
            learning_rate="constant",
            eta0=2 * _WIDROW_HOFF_RATE / float(longest),
            max_iter=_WIDROW_HOFF_PASSES,
            tol=None,
            random_state=0,
        )
        return one_against_rest(learner, vectors, examples.targets)
