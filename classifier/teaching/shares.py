"""Moves the classes' biases from their shares of the labels towards their shares of the collection.

People label a few pages of each category, or add a category late, so the two are seldom the same.
"""

import numpy as np

from pagekin.classifier.decision.blend import probabilities

_SCARCE = 0.25  # of the usual class's labelled pages
_CAUTION = 0.5  # standard errors
_MATCHING_STEPS, _ESTIMATING_STEPS = 30, 10
_SMOOTHING = 0.02  # of an even share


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


def label_shifts(logits: np.ndarray, sizes: np.ndarray, settled: np.ndarray) -> np.ndarray:
    """The log-ratio of each class's share of the pool to its share of the labels (Saerens et al., 2002).

    The `settled` classes' logits already follow their shares of the pool.
    """
    assumed, smoothing = probabilities(logits, False).mean(axis=0), _SMOOTHING / len(sizes)
    assumed[~settled] = sizes[~settled] * assumed[~settled].sum() / max(sizes[~settled].sum(), 1)
    shifts = np.zeros(len(sizes))
    for _ in range(_ESTIMATING_STEPS):
        shares = probabilities(logits + shifts, False).mean(axis=0)
        shifts = np.log((shares + smoothing) / (assumed + smoothing))
    return shifts
