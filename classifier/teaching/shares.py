"""Moves the classes' biases from their shares of the labels towards their shares of the collection.

People label a few pages of each category, or add a category late, so the two are seldom the same.
"""

from typing import NamedTuple

import numpy as np

from pagekin.classifier.decision.blend import log_losses, probabilities

_SCARCE = 0.25  # of the usual class's labelled pages
_CAUTION = 0.5  # standard errors
_MATCHING_STEPS, _ITERATIONS = 30, 40
_SHIFT_SPREAD, _SCALE_SPREAD = 1.5, 0.5  # of the priors, in log-odds and in the logarithm of a scale
_CHANCE_GAIN = 0.3  # in log-likelihood, for each class


class Correction(NamedTuple):
    scales: np.ndarray  # of the parts of the score
    shifts: np.ndarray  # of the classes' biases


def scarce_class_shifts(
    logits: np.ndarray,
    taught: np.ndarray,
    held_taught: np.ndarray,
    held_targets: np.ndarray,
    sizes: np.ndarray,
    several: bool,
) -> np.ndarray:
    """Gives each class with few labelled pages or none the share of the pool that the student finds for it.

    `logits` and `taught` score pages of the pool. The student overrates a class that really is rare, so
    the share that it also finds among held-out pages of the other classes does not count.
    """
    classes = np.arange(len(sizes))
    found = (np.bincount(taught.argmax(axis=1), minlength=len(sizes)) + 0.5) / (len(taught) + len(sizes) / 2)
    others = np.maximum((~held_targets).sum(axis=0), 1)
    mistaken = ((held_taught.argmax(axis=1)[:, None] == classes) & ~held_targets).sum(axis=0) / others
    error = np.sqrt(found * (1 - found) / others)
    wanted = np.where(sizes > 0, found - mistaken - _CAUTION * error, found)
    scarce = sizes <= _SCARCE * np.median(sizes[sizes > 0])
    moved = np.flatnonzero((sizes == 0) | (scarce & (wanted > probabilities(logits, several).mean(axis=0))))
    shifts = np.zeros(len(sizes))
    for _ in range(_MATCHING_STEPS if len(moved) else 0):
        shares = probabilities(logits + shifts, several).mean(axis=0)
        shifts[moved] += np.log(wanted[moved] / np.maximum(shares[moved], 1e-12))
    return shifts


def fit_shares(held: np.ndarray, targets: np.ndarray, pool: np.ndarray, biases: np.ndarray) -> Correction:
    """The correction under which each held-out page is likeliest to have been drawn from its class.

    `held` and `pool` have a matrix of logits for each part of the score. The chance of drawing a page is its
    probability for the class, over that probability's sum in the pool (Lancaster and Imbens, 1996), and it
    does not depend on how many pages of each class were labelled. A class whose held-out pages lie all over
    the pool grows, and one whose pages lie close together shrinks.
    """
    from scipy.optimize import minimize

    parts, classes = len(held), len(biases)
    wanted = (targets / targets.sum(axis=1, keepdims=True)).astype(np.float32)
    sizes = wanted.sum(axis=0)

    def correction(point: np.ndarray, shift_spread: float) -> Correction:
        return Correction(np.exp(_SCALE_SPREAD * point[:parts]), shift_spread * point[parts:])

    def cost(point: np.ndarray, shift_spread: float) -> tuple[float, np.ndarray]:
        scales, shifts = (part.astype(np.float32) for part in correction(point, shift_spread))
        offsets = biases.astype(np.float32) + shifts
        held_logits, pool_logits = (np.tensordot(scales, logits, 1) + offsets for logits in (held, pool))
        shares = probabilities(pool_logits, False)
        totals = shares.sum(axis=0, dtype=float) + 1e-9
        value = log_losses(held_logits, wanted, False).sum(dtype=float) + sizes @ np.log(totals / len(shares))
        pulls = (sizes / totals).astype(np.float32)
        errors = probabilities(held_logits, False) - wanted, shares * (pulls - (shares @ pulls)[:, None])
        by_part = np.tensordot(held, errors[0], 2) + np.tensordot(pool, errors[1], 2)
        by_class = errors[0].sum(axis=0) + errors[1].sum(axis=0)
        slope = np.r_[by_part * scales * _SCALE_SPREAD, by_class * shift_spread]
        return value + point @ point / 2, slope + point

    start, options = np.zeros(parts + classes), {"maxiter": _ITERATIONS}
    unshifted, shifted = (
        minimize(cost, start, (spread,), "L-BFGS-B", jac=True, options=options)
        for spread in (0, _SHIFT_SPREAD)
    )
    # As in the James-Stein estimator, a gain in likelihood that chance alone would give moves nothing.
    kept = max(0, 1 - _CHANCE_GAIN * (classes - 1) / max(unshifted.fun - shifted.fun, 1e-9))
    return correction(kept * shifted.x + (1 - kept) * unshifted.x, _SHIFT_SPREAD)
