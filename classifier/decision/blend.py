"""Weighs a method's signals into log-odds, by the likelihood of held-out labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_PRIOR_STRENGTH = 4.0
_BIAS_STRENGTH = 4.0


class Prior(NamedTuple):
    """What to believe of each signal's weight when few pages are labelled."""

    weights: tuple[float, ...]
    spreads: tuple[float, ...]
    least: tuple[float, ...]
    class_biases: bool = False  # with several labels a page, every method has them


@dataclass
class Blend:
    weights: np.ndarray
    biases: np.ndarray

    def __call__(self, signals: np.ndarray) -> np.ndarray:
        """`signals` has a matrix, pages by classes, for each weight."""
        return np.einsum("j,jnc->nc", self.weights.astype(np.float32), signals) + self.biases.astype(
            np.float32
        )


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


def fit_blend(signals: np.ndarray, targets: np.ndarray, several_labels: bool, prior: Prior) -> Blend:
    from scipy.optimize import minimize

    count, pages, classes = signals.shape
    spreads, start = np.array(prior.spreads), np.array(prior.weights) / prior.spreads
    direction = start / np.linalg.norm(start)
    if not pages:
        return Blend(np.array(prior.weights), np.zeros(classes))
    wanted = soft_targets(targets, several_labels)
    # Centred signals and biases scaled by class size make the problem round, so it converges fast.
    means = signals.mean(axis=(1, 2))
    signals = signals - means[:, None, None]
    steps = (prior.class_biases or several_labels) * np.sqrt(
        pages / (targets.sum(axis=0) + 10 * _BIAS_STRENGTH)
    )

    def blend_of(point: np.ndarray) -> Blend:
        return Blend(point[:count] * spreads, point[count] + point[count + 1 :] * steps)

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        logits = blend_of(point)(signals)
        errors = probabilities(logits, several_labels) - wanted
        by_class = errors.sum(axis=0, dtype=np.float64)
        # The prior holds the weights' proportions firmly and their common scale loosely.
        shift, biases = point[:count] - start, point[count + 1 :] * steps
        pull = _PRIOR_STRENGTH * (shift - 0.99 * direction * (shift @ direction))
        value = log_losses(logits, wanted, several_labels).sum(dtype=np.float64)
        value += (pull @ shift + _BIAS_STRENGTH * biases @ biases) / 2
        by_signal = np.einsum("jnc,nc->j", signals, errors) * spreads + pull
        return value / pages, np.r_[
            by_signal, by_class.sum(), (by_class + _BIAS_STRENGTH * biases) * steps
        ] / pages

    bounds = [(least, None) for least in prior.least / spreads] + [(None, None)] * (classes + 1)
    first = np.r_[start, np.log(wanted.mean()) if several_labels else 0, np.zeros(classes)]
    options = {"maxiter": 60, "ftol": 2e-6}
    blend = blend_of(minimize(cost, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x)
    blend.biases -= blend.weights @ means
    return blend
