"""Term weights: what a count is worth, and what a term is."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples

_COUNTS = np.arange(256.0)
ONE_PLUS_LOG = np.r_[0, 1 + np.log(_COUNTS[1:])]
_LEAST = 1e-6  # a term on every page is weak evidence, but a page that holds it is not empty

TUNED_WEIGHTINGS = ("class", "chi2")  # the rest are fixed formulas


class Scaling(IntEnum):
    """What a page's weights are divided by. The numbers are part of the stored format."""

    UNIT_LENGTH = 0
    NOTHING = 1
    PAGE_LENGTH = 2


class Weights(NamedTuple):
    of_counts: np.ndarray  # for the counts 0 to 255
    of_terms: np.ndarray  # for the terms of the examples' table
    scaling: Scaling = Scaling.UNIT_LENGTH


def _idf(examples: Examples, settings: Settings) -> np.ndarray:
    table = examples.table
    return (np.log((table.pages + 1) / (table.frequencies + 1)) + 1) ** settings.idf_power


def _by_class(examples: Examples, settings: Settings) -> Weights:
    concentration = examples.table.concentration(settings.smoothing)
    return Weights(ONE_PLUS_LOG, _idf(examples, settings) * concentration**settings.class_power)


def _by_chi_square(examples: Examples, settings: Settings) -> Weights:
    largest = examples.table.chi_square().max(axis=1) / examples.table.pages
    return Weights(ONE_PLUS_LOG, _idf(examples, settings) * np.maximum(largest, 1e-6) ** settings.class_power)


def _equal(examples: Examples) -> np.ndarray:
    return np.ones(len(examples.table.columns))


def _plain_idf(examples: Examples) -> np.ndarray:
    return np.maximum(np.log(examples.table.pages / examples.table.frequencies), _LEAST)


def _unevenness(examples: Examples) -> np.ndarray:
    """1 + sum(p log p) / log N, where p is a page's share of the term's occurrences."""
    matrix, table = examples.counts.matrix, examples.table
    totals, logged = (
        np.bincount(matrix.indices, values[matrix.data], matrix.shape[1])[table.columns]
        for values in (_COUNTS, _COUNTS * np.log(np.maximum(_COUNTS, 1)))
    )
    return np.maximum(1 + (logged / totals - np.log(totals)) / np.log(max(table.pages, 2)), _LEAST)


WEIGHTINGS: dict[str, Callable[[Examples, Settings], Weights]] = {
    "class": _by_class,
    "chi2": _by_chi_square,
    "binary": lambda examples, _: Weights(np.sign(_COUNTS), _equal(examples), Scaling.NOTHING),
    "count": lambda examples, _: Weights(_COUNTS, _equal(examples), Scaling.NOTHING),
    "tf": lambda examples, _: Weights(_COUNTS, _equal(examples), Scaling.PAGE_LENGTH),
    "tfidf": lambda examples, _: Weights(_COUNTS, _plain_idf(examples), Scaling.NOTHING),
    "tfc": lambda examples, _: Weights(_COUNTS, _plain_idf(examples)),
    "ltc": lambda examples, _: Weights(np.log1p(_COUNTS), _plain_idf(examples)),
    "entropy": lambda examples, _: Weights(np.log1p(_COUNTS), _unevenness(examples), Scaling.NOTHING),
}
