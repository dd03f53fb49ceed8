"""Makes a confidence mean the chance that the top label is right."""

from dataclasses import dataclass

import numpy as np

from pagekin.classifier.blend import probabilities

_STRENGTH = 10.0
_STRANGE_SHARE = 0.02  # held-out pages that lie further than usual from every labelled page
_NEWTON_STEPS = 25
_MIX = np.array([0.0, 1.0, 1.0, 0.5])  # of the features, in standard deviations


@dataclass
class Calibration:
    weights: np.ndarray  # for the rows of `_features`
    usual_likeness: np.ndarray  # one number; confidence falls in proportion below it

    @classmethod
    def fit(
        cls, logits: np.ndarray, likeness: np.ndarray, targets: np.ndarray, several: bool
    ) -> "Calibration":
        """A logistic regression, pulled towards leaving the blend's probability as it is."""
        weights = np.array([0.0, 1.0, 0.0, 0.0])
        if not len(logits):
            return cls(weights, np.zeros(1))
        usual = np.quantile(likeness, [_STRANGE_SHARE]) * 0.8
        if several or logits.shape[1] == 1:
            return cls(weights, usual)
        features = _features(logits, likeness).astype(np.float64)
        # The mix is fixed, not fitted: held-out pages hold no unseen class to show what the last two are for.
        mix = _MIX * np.r_[0, 1, [len(logits) / (len(logits) + 50)] * 2]
        mix *= (features[1].std() + 1e-3) / (features.std(axis=1) + 1e-3) / mix.sum()
        mix[0] = features[1].mean() - (mix @ features).mean()
        right = targets[np.arange(len(logits)), logits.argmax(axis=1)]
        intercept, slope = _fit_line(mix @ features, right)
        return cls(slope * mix + [intercept, 0, 0, 0], usual)

    def __call__(self, logits: np.ndarray, likeness: np.ndarray, several: bool) -> np.ndarray:
        """Each class's probability. `likeness` is the nearest similarity, or the share of known terms."""
        if logits.shape[1] == 1:  # nothing to choose between: only likeness speaks
            return np.minimum(likeness, 1)[:, None].astype(np.float32)
        shares = probabilities(logits, several)
        if not several:
            rows, top = np.arange(len(logits)), logits.argmax(axis=1)
            confidence = probabilities(np.einsum("f,fn->n", self.weights, _features(logits, likeness)), True)
            shares[rows, top] = 0
            rest = (1 - confidence) / np.maximum(shares.sum(axis=1), 1e-12)
            shares = np.minimum(shares * np.minimum(rest, 1)[:, None], 0.999 * confidence[:, None])
            shares[rows, top] = confidence
        strangeness = np.minimum(likeness / max(float(self.usual_likeness[0]), 1e-9), 1)
        return (shares * strangeness[:, None]).astype(np.float32)


def _features(logits: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """A constant, the top class's log-odds, its own score, and the page's likeness to any labelled page."""
    top = logits.max(axis=1)
    odds = np.exp(logits - top[:, None])
    odds[np.arange(len(logits)), logits.argmax(axis=1)] = 0
    log_odds = -np.log(np.maximum(odds.sum(axis=1), 1e-12))
    return np.array([np.ones(len(top)), log_odds, top - logits.mean(axis=1), np.sqrt(likeness)])


def _fit_line(scores: np.ndarray, right: np.ndarray) -> tuple[float, float]:
    """The intercept and slope of a logistic regression, by damped Newton steps."""
    inputs, prior = np.array([np.ones(len(scores)), scores]), np.array([0.0, 1.0])
    doubt = 1 / (len(scores) + 2)
    wanted, line = right * (1 - 2 * doubt) + doubt, prior.copy()
    for _ in range(_NEWTON_STEPS):
        said = probabilities(line @ inputs, True)
        slope = inputs @ (said - wanted) + _STRENGTH * (line - prior)
        step = np.linalg.solve((inputs * (said * (1 - said))) @ inputs.T + _STRENGTH * np.eye(2), slope)
        line -= step / max(1, 4 * np.abs(step).max())
    return line[0], max(line[1], 0.05)
