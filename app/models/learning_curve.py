"""How the held-out accuracy has grown with the labels, over the models trained so far."""

from typing import NamedTuple

from pagekin.indexer.catalog.catalog import Catalog

_SETTING, _KEPT = "learning_curve", 50


class Score(NamedTuple):
    model: int
    labels: int
    accuracy: float
    interval: tuple[float, float]  # 95%


def learning_curve(catalog: Catalog) -> list[Score]:
    """By ascending number of labels."""
    return [
        Score(model, labels, accuracy, (low, high))
        for model, labels, accuracy, (low, high) in catalog.scheme.get(_SETTING) or ()
    ]


def record_score(catalog: Catalog, score: Score) -> None:
    """It replaces the scores of as many labels or more, which have been taken back or redone since."""
    earlier = [own for own in learning_curve(catalog) if own.labels < score.labels]
    catalog.scheme.set(_SETTING, [list(own) for own in [*earlier, score][-_KEPT:]])
