"""Runs many settings on one split, and tells which differences are more than chance."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import bdtr

from pagekin.classifier.evaluation.metrics import Labels, evaluate_labels
from pagekin.classifier.inference.overlay import Overlay
from pagekin.classifier.inference.scoring import score
from pagekin.classifier.methods import method_named
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples
from pagekin.classifier.training.train import Classifier, train
from pagekin.indexer.index.counts import TermCounts

SIGNIFICANCE = 0.05
_WARM_UP_PAGES = 4


@dataclass
class Split:
    examples: Examples
    blocks: list[TermCounts]  # the test pages
    given: list[tuple[str, ...]]  # their labels


@dataclass
class ComparisonRow:
    method: str
    name: str  # the method, and the settings that were asked for
    accuracy: float
    interval: tuple[float, float]  # of the accuracy, at 95%
    micro_f1: float
    macro_f1: float
    train_seconds: float  # tuning and calibration included
    pages_per_second: float  # from term counts to labels
    terms: int
    settings: dict[str, Any]
    p_value: float = 1.0  # of McNemar's test against the most accurate
    tied_with_best: bool = True


def compare_settings(
    split: Split, entries: Sequence[Settings], step: Callable[[], None]
) -> list[ComparisonRow]:
    results = []
    for settings in entries:
        results.append(_run(split, settings))
        step()
    best = max(results, key=lambda result: result[0].accuracy)[1]
    for row, right in results:
        row.p_value = mcnemar(right, best)
        row.tied_with_best = row.p_value >= SIGNIFICANCE
    return [row for row, _ in results]


def mcnemar(right: np.ndarray, other: np.ndarray) -> float:
    """The two-sided chance of so uneven a split of the pages that just one of two methods gets right."""
    wins, losses = int((right & ~other).sum()), int((~right & other).sum())
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def part_of(examples: Examples, rows: np.ndarray) -> Examples:
    """Some of the pages, with only the classes that they have."""
    part = examples.take(rows)
    present = np.flatnonzero(part.targets.any(axis=0))
    return replace(part, targets=part.targets[:, present], classes=[part.classes[n] for n in present])


def _run(split: Split, settings: Settings) -> tuple[ComparisonRow, np.ndarray]:
    examples = split.examples
    # A run on a few pages loads the libraries and kernels, which would otherwise slow the first row alone.
    few = part_of(examples, np.unique(examples.targets.argmax(axis=0))[:_WARM_UP_PAGES])
    train(few, settings)
    start = time.perf_counter()
    classifier = train(examples, settings).classifier
    trained = time.perf_counter()
    predicted = _predict(classifier, examples.classes, split.blocks)
    speed = len(predicted) / (time.perf_counter() - trained)
    scores = evaluate_labels(split.given, predicted, np.zeros(len(predicted)))
    refused, chosen = method_named(settings.method).refuses, classifier.settings
    row = ComparisonRow(
        settings.method,
        " ".join(
            [settings.method, *(f"{n}={getattr(settings, n)}" for n in settings.given if n != "method")]
        ),
        scores.accuracy,
        scores.interval,
        scores.micro_f1,
        scores.macro_f1,
        trained - start,
        speed,
        len(classifier.fit.vectoriser.keys),
        {name: getattr(chosen, name) for name in ("weighting", "select", "k", "vote") if name not in refused},
    )
    return row, np.array([set(a) == set(b) for a, b in zip(split.given, predicted, strict=True)])


def _predict(classifier: Classifier, classes: list[str], blocks: list[TermCounts]) -> list[Labels]:
    scored = (score(classifier, Overlay.unchanged(classes), block, exact=False) for block in blocks)
    return [labels for block in scored for labels in classifier.cut.labels(block.shares, classes)]
