"""Term weights: what a count is worth, and what a term is."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pagekin.classifier.examples import Examples
from pagekin.classifier.settings import Settings

_COUNTS = np.arange(256.0)
_ONE_PLUS_LOG = np.r_[0, 1 + np.log(_COUNTS[1:])]


class Weights(NamedTuple):
    of_counts: np.ndarray  # for the counts 0 to 255
    of_terms: np.ndarray  # for the terms of the examples' table


def _idf(examples: Examples, settings: Settings) -> np.ndarray:
    table = examples.table
    return (np.log((table.pages + 1) / (table.frequencies + 1)) + 1) ** settings.idf_power


def _by_class(examples: Examples, settings: Settings) -> Weights:
    concentration = examples.table.concentration(settings.smoothing)
    return Weights(_ONE_PLUS_LOG, _idf(examples, settings) * concentration**settings.class_power)


def _by_chi_square(examples: Examples, settings: Settings) -> Weights:
    largest = examples.table.chi_square().max(axis=1) / examples.table.pages
    return Weights(
        _ONE_PLUS_LOG, _idf(examples, settings) * np.maximum(largest, 1e-6) ** settings.class_power
    )


WEIGHTINGS: dict[str, Callable[[Examples, Settings], Weights]] = {
    "class": _by_class,
    "chi2": _by_chi_square,
}
