"""Scores of predicted labels against given ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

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
    interval: tuple[float, float]  # of the accuracy, at 95%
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
        values["interval"] = accuracy_interval(round(stored["accuracy"] * stored["pages"]), stored["pages"])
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
        interval=accuracy_interval(exact, len(given)),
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


def _thin(curve: np.ndarray) -> list[tuple[float, float, float]]:
    rows = np.unique(np.linspace(0, len(curve) - 1, min(len(curve), _CURVE_POINTS)).astype(int))
    return [(threshold, share, precision) for threshold, share, precision in curve[rows].tolist()]


def wilson_interval(right: Any, total: Any, z: float = 1.96) -> tuple[Any, Any]:
    """The interval of a share, by default at 95%, for numbers or for arrays of them."""
    centre = (right + z * z / 2) / (total + z * z)
    reach = (
        z
        * np.sqrt(right * np.maximum(total - right, 0) / np.maximum(total, 1e-9) + z * z / 4)
        / (total + z * z)
    )
    return np.maximum(centre - reach, 0.0), np.minimum(centre + reach, 1.0)


def accuracy_interval(right: int, total: int) -> tuple[float, float]:
    low, high = wilson_interval(right, total)
    return float(low), float(high)
