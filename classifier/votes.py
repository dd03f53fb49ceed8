"""From neighbours to a score for each class."""

from collections.abc import Callable

import numpy as np

from pagekin.classifier.knn.kin import Kin
from pagekin.classifier.settings import Settings


def _by_similarity(kin: Kin, settings: Settings) -> np.ndarray:
    return kin.shares(kin.similarities**settings.vote_power)


VOTES: dict[str, Callable[[Kin, Settings], np.ndarray]] = {"similarity": _by_similarity}


def vote(kin: Kin, settings: Settings) -> np.ndarray:
    return VOTES[settings.vote](kin, settings)
