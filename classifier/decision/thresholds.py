"""From probabilities to a set of labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_LEAST_F1 = 0.1
_LEAST_SHARE = 0.02
_MOST_TAKEN = 4  # held-out pages that a class may take, for each that it has
_NEVER = 2.0


@dataclass
class Cut:
    """A page takes its best `top[0]` classes, and every class at or over its threshold."""

    top: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def best(cls, count: int, classes: int) -> "Cut":
        return cls(np.array([count]), np.full(classes, _NEVER))

    def __call__(self, shares: np.ndarray) -> np.ndarray:
        chosen = shares >= self.thresholds
        top = int(self.top[0])
        best = (
            shares.argmax(axis=1)[:, None] if top == 1 else (-shares).argsort(axis=1, kind="stable")[:, :top]
        )
        chosen[np.arange(len(shares))[:, None], best] = True
        return chosen & (shares > 0)

    def labels(self, shares: np.ndarray, names: list[str]) -> list[tuple[str, ...]]:
        """Each page's chosen classes, likeliest first."""
        chosen = self(shares)
        sizes = chosen.sum(axis=1)
        singles: list[tuple[str, ...]] = [*zip(names), ()]
        labels = [singles[column] for column in np.where(sizes, chosen.argmax(axis=1), -1).tolist()]
        for row in (sizes > 1).nonzero()[0].tolist():
            columns = np.flatnonzero(chosen[row])
            labels[row] = tuple(names[column] for column in columns[np.argsort(-shares[row, columns])])
        return labels


def _scut(shares: np.ndarray, targets: np.ndarray, _: str) -> Cut:
    """A threshold for each class that maximises its held-out F1, or the common one where that is poor."""
    if not len(shares):
        return Cut(np.array([1]), np.full(shares.shape[1], 0.5))
    common, _score = _best_threshold(shares.ravel(), targets.ravel())
    found = [_best_threshold(column, wanted) for column, wanted in zip(shares.T, targets.T, strict=True)]
    return Cut(np.array([1]), np.array([own if score >= _LEAST_F1 else common for own, score in found]))


def _fcut(shares: np.ndarray, targets: np.ndarray, _: str) -> Cut:
    """Half of each class's best held-out F1: where a calibrated probability starts to raise F1.

    It is far steadier than the threshold that gave that F1, which rests on a page or two. Small classes get
    a discount, since their probabilities run low.
    """
    if not len(shares):
        return _scut(shares, targets, "")
    best = [_best_threshold(column, wanted)[1] for column, wanted in zip(shares.T, targets.T, strict=True)]
    sizes = targets.sum(axis=0) / max(targets.sum(axis=0).mean(), 1)
    discounts = (sizes + 0.05) / (sizes + 0.35)
    ordered = np.vstack([-np.sort(-shares, axis=0), np.zeros(len(sizes))])
    crowded = ordered[np.minimum(_MOST_TAKEN * targets.sum(axis=0), len(shares)), np.arange(len(sizes))]
    return Cut(np.array([1]), np.maximum(discounts * best / 2, np.maximum(crowded * 1.001, _LEAST_SHARE)))


def _best_threshold(shares: np.ndarray, wanted: np.ndarray) -> tuple[float, float]:
    order = np.argsort(-shares, kind="stable")
    ordered = np.r_[shares[order], 0]
    scores = 2 * np.cumsum(wanted[order]) / (np.arange(1, len(order) + 1) + wanted.sum())
    scores[ordered[:-1] == ordered[1:]] = 0  # no threshold falls between equal values
    best = scores.argmax()
    return float(ordered[best] + ordered[best + 1]) / 2, float(scores[best])


def _rcut(shares: np.ndarray, _: np.ndarray, count: str) -> Cut:
    return Cut.best(min(int(count or 1), shares.shape[1]), shares.shape[1])


def _pcut(shares: np.ndarray, targets: np.ndarray, _: str) -> Cut:
    """The thresholds at which each class takes as many held-out pages as it has."""
    classes, sizes = np.arange(shares.shape[1]), targets.sum(axis=0)
    ordered = np.vstack([np.ones(len(classes)), -np.sort(-shares, axis=0), np.zeros(len(classes))])
    return Cut(np.array([1]), (ordered[sizes, classes] + ordered[sizes + 1, classes]) / 2)


CUTS: dict[str, Callable[[np.ndarray, np.ndarray, str], Cut]] = {
    "rcut": _rcut,
    "pcut": _pcut,
    "scut": _scut,
    "fcut": _fcut,
}


def fit_cut(rule: str, shares: np.ndarray, targets: np.ndarray, several_labels: bool) -> Cut:
    """`rule` is NAME or NAME:ARGUMENT; `shares` and `targets` are of held-out pages."""
    if not rule and not several_labels:
        return Cut.best(1, shares.shape[1])
    name, _, argument = (rule or "fcut").partition(":")
    return CUTS[name](shares, targets, argument)
