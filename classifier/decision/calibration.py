"""Makes a confidence mean the chance that its label is right."""

from dataclasses import dataclass

import numpy as np

from pagekin.classifier.decision.blend import probabilities
from pagekin.indexer.compiled import frozen, kernel

_STRENGTH = 10.0
_STRANGE_SHARE = 0.02  # held-out pages that lie further than usual from every labelled page
_NEWTON_STEPS = 30
_MIX = np.array([0.0, 0.6, 1.0, 0.25])  # of the page features, in standard deviations
_AS_IS = np.array([0.0, 1.0, 0.0, 0.0])
_HOPELESS = -7.0  # log-odds; classes this unlikely are nearly all, and teach nothing


@dataclass
class Calibration:
    weights: np.ndarray  # for the page features, or with several labels a page for the class features
    usual_likeness: np.ndarray  # one number; confidence falls in proportion below it

    @classmethod
    def fit(
        cls, logits: np.ndarray, likeness: np.ndarray, targets: np.ndarray, several: bool
    ) -> "Calibration":
        """A logistic regression, pulled towards leaving the blend's probability as it is."""
        if not len(logits) or logits.shape[1] == 1:
            return cls(_AS_IS, np.zeros(1))
        usual = np.quantile(likeness, [_STRANGE_SHARE]) * 0.8
        if several:
            likely = logits > _HOPELESS
            return cls(_fit_logistic(_class_features(logits)[:, likely], targets[likely]), usual)
        features = _page_features(logits, likeness)[0]
        # The mix is fixed: held-out pages hold no unseen class to show what the last two are for.
        mix = _MIX * np.r_[0, 1, [len(logits) / (len(logits) + 50)] * 2]
        mix *= (features[1].std() + 1e-3) / (features.std(axis=1) + 1e-3) / mix.sum()
        mix[0] = features[1].mean() - (mix @ features).mean()
        right = targets[np.arange(len(logits)), logits.argmax(axis=1)]
        intercept, slope = _fit_logistic(np.array([features[0], mix @ features]), right)
        return cls(slope * mix + [intercept, 0, 0, 0], usual)

    def __call__(
        self, logits: np.ndarray, likeness: np.ndarray, several: bool, shortcuts: np.ndarray | None = None
    ) -> np.ndarray:
        """Each class's probability.

        `likeness` is the nearest similarity, or the share of known terms. `shortcuts` is the part of the
        log-odds that the URL and channel name gave, which held-out pages went without. It has no column
        for the classes that are new since training.
        """
        if logits.shape[1] == 1:  # nothing to choose between: only likeness speaks
            return np.minimum(likeness, 1)[:, None].astype(np.float32)
        if several:
            shares = probabilities(np.einsum("f,fnc->nc", self.weights, _class_features(logits)), True)
        else:
            features, shares = _page_features(logits, likeness, shortcuts)
            _give_top_share(shares, np.einsum("f,fn->n", self.weights, features))
        familiarity = np.minimum(likeness / max(float(self.usual_likeness[0]), 1e-9), 1)
        return (shares * familiarity[:, None]).astype(np.float32)


def _page_features(
    logits: np.ndarray, likeness: np.ndarray, shortcuts: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each page's features, and its classes' odds against the top one.

    The features are a constant, the top class's log-odds, its score by the text, and the likeness.
    """
    shortcuts = np.zeros(logits.shape, np.float32) if shortcuts is None else shortcuts
    if not len(logits) == len(likeness) == len(shortcuts) or shortcuts.shape[1] > logits.shape[1]:
        raise ValueError("the scores do not fit together")
    return _describe(frozen(logits, np.float32), frozen(likeness, np.float32), frozen(shortcuts, np.float32))


@kernel
def _describe(logits: np.ndarray, likeness: np.ndarray, shortcuts: np.ndarray) -> tuple:
    features, odds = np.ones((4, len(logits))), np.empty(logits.shape, np.float32)
    classes, trained = logits.shape[1], shortcuts.shape[1]
    for row in range(len(logits)):
        top, others, text = logits[row].argmax(), 0.0, 0.0
        for column in range(classes):
            odds[row, column] = np.exp(logits[row, column] - logits[row, top])
            others += odds[row, column] * (column != top)
            text += logits[row, column] - (shortcuts[row, column] if column < trained else 0)
        features[1, row], features[3, row] = -np.log(max(others, 1e-12)), np.sqrt(likeness[row])
        features[2, row] = logits[row, top] - (shortcuts[row, top] if top < trained else 0) - text / classes
    return features, odds


@kernel
def _give_top_share(odds: np.ndarray, log_odds: np.ndarray) -> None:
    """Turns odds into shares. The top class gets these log-odds, and no other class gains by that."""
    for row in range(len(odds)):
        own, sure = odds[row], 0.5 + 0.5 * np.tanh(log_odds[row] / 2)
        top = own.argmax()
        own[top] = 0
        others = own.sum()
        scale = min((1 - sure) / max(others, 1e-12), 1 / (1 + others))
        for column in range(len(own)):
            own[column] = min(own[column] * scale, 0.999 * sure)
        own[top] = sure


def _class_features(logits: np.ndarray) -> np.ndarray:
    """A constant, a class's log-odds, those of the best other class, and whether it is the best itself."""
    second, first = np.hsplit(np.partition(logits, -2, axis=1)[:, -2:], 2)
    is_top = logits == first
    return np.array([np.ones_like(logits), logits, np.where(is_top, second, first), is_top])


def _fit_logistic(inputs: np.ndarray, right: np.ndarray) -> np.ndarray:
    """By damped Newton steps. The second input's weight stays positive, so the order of scores holds."""
    inputs, prior, doubt = inputs.astype(np.float64), _AS_IS[: len(inputs)], 1 / (len(right) + 2)
    wanted, weights = right * (1 - 2 * doubt) + doubt, prior.copy()
    for _ in range(_NEWTON_STEPS):
        said = probabilities(weights @ inputs, True)
        slope = inputs @ (said - wanted) + _STRENGTH * (weights - prior)
        step = np.linalg.solve(
            (inputs * (said * (1 - said))) @ inputs.T + _STRENGTH * np.eye(len(prior)), slope
        )
        weights -= step / max(1, 4 * np.abs(step).max())
        weights[1] = max(weights[1], 0.05)
    return weights
