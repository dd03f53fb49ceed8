"""Scores of predicted labels against given ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np

from pagekin.core.errors import InputError, UsageError

UNKNOWN = "(unknown)"
_BINS = 15
_CURVE_POINTS = 100

Labels = Sequence[str]


@dataclass(frozen=True)
class ClassScore:
    precision: float
    recall: float
    f1: float
    support: int
    predicted: int


@dataclass(frozen=True)
class Evaluation:
    pages: int
    scope: str  # which pages the scores speak for
    accuracy: float  # the share of pages whose labels are exactly right
    micro_f1: float
    macro_f1: float  # over the classes that have a given label here
    unknown: int
    calibration_error: float
    classes: dict[str, ClassScore]
    confusion: dict[str, dict[str, int]]  # given, then predicted
    worst_confusions: list[tuple[str, str, int]]
    reliability: list[tuple[float, float, int]]  # each bin's mean confidence, accuracy and pages
    coverage: list[tuple[float, float, float]]  # threshold, share of pages kept, their precision

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Evaluation":
        values: dict[str, Any] = stored | {
            "classes": {name: ClassScore(**score) for name, score in stored["classes"].items()}
        }
        for name in ("worst_confusions", "reliability", "coverage"):
            values[name] = list(map(tuple, values[name]))
        return cls(**values)


def evaluate_labels(
    given: Sequence[Labels], predicted: Sequence[Labels], confidences: np.ndarray, scope: str = ""
) -> Evaluation:
    support: Counter[str] = Counter()
    guessed: Counter[str] = Counter()
    hits: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    exact = 0
    for (truth, guess), count in Counter(zip(map(tuple, given), map(tuple, predicted), strict=True)).items():
        exact += count * (set(truth) == set(guess))
        for name in guess:
            guessed[name] += count
        for name in truth:
            support[name] += count
            hits[name] += count * (name in guess)
            others = [other for other in guess if other not in truth] or [UNKNOWN]
            for other in [name] if name in guess else others:
                pairs[name, other] += count
    classes = {
        name: ClassScore(
            hits[name] / max(guessed[name], 1),
            hits[name] / max(support[name], 1),
            2 * hits[name] / (guessed[name] + support[name]),
            support[name],
            guessed[name],
        )
        for name in sorted(support | guessed)
    }
    confusion: dict[str, dict[str, int]] = {name: {} for name in sorted(support)}
    for (name, other), count in sorted(pairs.items()):
        confusion[name][other] = count
    right = np.array(
        [bool(guess) and guess[0] in truth for truth, guess in zip(given, predicted, strict=True)]
    )
    bins = reliability(confidences, right)
    return Evaluation(
        pages=len(given),
        scope=scope,
        accuracy=exact / max(len(given), 1),
        micro_f1=2 * hits.total() / max(support.total() + guessed.total(), 1),
        macro_f1=sum(classes[name].f1 for name in support) / max(len(support), 1),
        unknown=sum(not guess for guess in predicted),
        calibration_error=sum(abs(said - was) * pages for said, was, pages in bins) / max(len(given), 1),
        classes=classes,
        confusion=confusion,
        worst_confusions=[(a, b, count) for (a, b), count in pairs.most_common() if a != b][:10],
        reliability=bins,
        coverage=_thin(precision_curve(confidences, right)),
    )


def reliability(confidences: np.ndarray, right: np.ndarray) -> list[tuple[float, float, int]]:
    bins = np.minimum((confidences * _BINS).astype(int), _BINS - 1)
    chosen = (bins == number for number in np.unique(bins))
    return [(float(confidences[own].mean()), float(right[own].mean()), int(own.sum())) for own in chosen]


def precision_curve(confidences: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A row for each distinct confidence, falling: it, the share of pages at or above it, their precision."""
    order = np.argsort(-confidences, kind="stable")
    kept = np.arange(1, len(order) + 1)
    curve = np.column_stack([confidences[order], kept / max(len(order), 1), np.cumsum(right[order]) / kept])
    return curve[np.diff(curve[:, 0], append=-1) != 0]


def check_thresholds(min_confidence: float | None, precision: float | None) -> None:
    if min_confidence is not None and precision is not None:
        raise UsageError("Give a minimum confidence or a precision, not both.")
    if not 0 <= (min_confidence or precision or 0) <= 1:
        raise UsageError("A confidence or precision is a fraction from 0 to 1, such as 0.98.")


def threshold_for(curve: np.ndarray, precision: float) -> tuple[float, float]:
    """The lowest confidence at which held-out pages reached a precision, and the share that it keeps."""
    reached = curve[(curve[:, 2] >= precision) & (curve[:, 0] > 0)]
    if not len(reached):
        best = f"the best is {curve[:, 2].max():.3f}" if len(curve) else "none could be held out"
        raise InputError(
            f"No threshold gives a precision of {precision} on held-out pages: {best}. Label more."
        )
    return float(reached[-1, 0]), float(reached[-1, 1])


def _thin(curve: np.ndarray) -> list[tuple[float, float, float]]:
    rows = np.unique(np.linspace(0, len(curve) - 1, min(len(curve), _CURVE_POINTS)).astype(int))
    return [(threshold, share, precision) for threshold, share, precision in curve[rows].tolist()]


def wilson_interval(right: int, total: int, z: float = 1.96) -> tuple[float, float]:
    """The 95% interval of a share."""
    centre = (right + z * z / 2) / (total + z * z)
    reach = z * sqrt(right * (total - right) / max(total, 1) + z * z / 4) / (total + z * z)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)
