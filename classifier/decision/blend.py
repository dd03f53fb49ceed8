"""Weighs a method's signals into log-odds, by the likelihood of held-out labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_PRIOR_STRENGTH = 4.0
_BIAS_STRENGTH = 4.0

Signals = dict[str, np.ndarray]  # each a matrix of pages by classes, in which higher means likelier


class WeightPrior(NamedTuple):
    """What to believe of a signal's weight when few pages are labelled."""

    mean: float
    spread: float
    least: float


class Prior(NamedTuple):
    weights: dict[str, WeightPrior]  # by the signal's name
    class_biases: bool = False  # with several labels a page, every method has them


@dataclass
class Blend:
    weights: dict[str, float]  # by the signal's name
    biases: np.ndarray

    def __call__(self, signals: Signals) -> np.ndarray:
        """A signal that is left out has no say."""
        parts = (np.float32(self.weights[name]) * signal for name, signal in signals.items())
        return sum(parts, self.biases.astype(np.float32))


def _weighted_sum(weights: np.ndarray, stacked: np.ndarray, biases: np.ndarray) -> np.ndarray:
    return np.einsum("j,jnc->nc", weights.astype(np.float32), stacked) + biases.astype(np.float32)


def join_signals(parts: list[Signals]) -> Signals:
    """The pages of each part in turn."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def take_signals(signals: Signals, rows: np.ndarray) -> Signals:
    return {name: signal[rows] for name, signal in signals.items()}


def probabilities(logits: np.ndarray, several_labels: bool) -> np.ndarray:
    if several_labels:
        return 0.5 + 0.5 * np.tanh(logits / 2)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def log_losses(logits: np.ndarray, wanted: np.ndarray, several_labels: bool) -> np.ndarray:
    """Each page's cross-entropy. For one label a page, each row of `wanted` sums to 1."""
    if several_labels:
        return (np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits))) - wanted * logits).sum(axis=1)
    logits = logits - logits.max(axis=1, keepdims=True)
    return np.log(np.exp(logits).sum(axis=1)) - np.einsum("nc,nc->n", wanted, logits)


def soft_targets(targets: np.ndarray, several_labels: bool) -> np.ndarray:
    """Platt's correction: even if every held-out page was right, the next may not be."""
    doubt, wanted = 1 / (len(targets) + 2), targets.astype(np.float32)
    if not several_labels:
        wanted /= np.maximum(wanted.sum(axis=1, keepdims=True), 1)
    return wanted * (1 - doubt) + doubt / targets.shape[1]


def fit_blend(signals: Signals, targets: np.ndarray, several_labels: bool, prior: Prior) -> Blend:
    from scipy.optimize import minimize

    (pages, classes), count = targets.shape, len(prior.weights)
    if not pages:
        return Blend({name: weight.mean for name, weight in prior.weights.items()}, np.zeros(classes))
    expected, spreads, lowest = np.array(list(prior.weights.values())).T
    start = expected / spreads
    direction = start / np.linalg.norm(start)
    wanted = soft_targets(targets, several_labels)
    # Centred signals and biases scaled by class size make the problem round, so it converges fast.
    stacked = np.array([signals[name] for name in prior.weights])
    means = stacked.mean(axis=(1, 2))
    stacked -= means[:, None, None]
    steps = (prior.class_biases or several_labels) * np.sqrt(
        pages / (targets.sum(axis=0) + 10 * _BIAS_STRENGTH)
    )

    def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return point[:count] * spreads, point[count] + point[count + 1 :] * steps

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, offsets = unpack(point)
        logits = _weighted_sum(weights, stacked, offsets)
        errors = probabilities(logits, several_labels) - wanted
        by_class = errors.sum(axis=0, dtype=np.float64)
        # The prior holds the weights' proportions firmly and their common scale loosely.
        shift, biases = point[:count] - start, point[count + 1 :] * steps
        pull = _PRIOR_STRENGTH * (shift - 0.99 * direction * (shift @ direction))
        value = log_losses(logits, wanted, several_labels).sum(dtype=np.float64)
        value += (pull @ shift + _BIAS_STRENGTH * biases @ biases) / 2
        by_signal = np.einsum("jnc,nc->j", stacked, errors) * spreads + pull
        return value / pages, np.r_[
            by_signal, by_class.sum(), (by_class + _BIAS_STRENGTH * biases) * steps
        ] / pages

    bounds = [(least, None) for least in lowest / spreads] + [(None, None)] * (classes + 1)
    first = np.r_[start, np.log(wanted.mean()) if several_labels else 0, np.zeros(classes)]
    options = {"maxiter": 60, "ftol": 2e-6}
    weights, biases = unpack(
        minimize(cost, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    )
    return Blend(dict(zip(prior.weights, weights.tolist(), strict=True)), biases - weights @ means)
