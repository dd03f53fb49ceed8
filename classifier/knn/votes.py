"""From neighbours to a score for each class."""

from collections.abc import Callable

import numpy as np

from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import ranks_within

_TIE_BREAK = 1e-3  # so that nearness settles a tie, and the classes' names never do

# From a cosine to 1 - distance / the greatest possible distance, for unit vectors with no negative weight.
DISTANCES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cosine": lambda cosines: cosines,
    "euclidean": lambda cosines: 1 - np.sqrt(np.maximum(1 - cosines, 0)),
}


def _by_similarity(neighbours: LabelledNeighbours, nearness: np.ndarray, settings: Settings) -> np.ndarray:
    return neighbours.shares(nearness**settings.vote_power)


def _by_majority(neighbours: LabelledNeighbours, nearness: np.ndarray, settings: Settings) -> np.ndarray:
    return neighbours.shares((neighbours.pages >= 0) + _TIE_BREAK * nearness)


def _by_average_distance(
    neighbours: LabelledNeighbours, nearness: np.ndarray, settings: Settings
) -> np.ndarray:
    """How far each class's mean distance, over its nearest half of k, lies under the farthest neighbour's.

    A missing neighbour counts at that farthest distance, so it adds nothing. 1 is the best possible.
    """
    (places, cells), counted = neighbours.class_entries, (settings.k + 1) // 2
    leads = nearness - (1 - _TIE_BREAK) * nearness.min(axis=1, keepdims=True)
    leads /= np.maximum(leads[:, :counted].sum(axis=1, keepdims=True), 1e-30)
    kept = ranks_within(cells, places) < counted
    sums = np.bincount(cells[kept], leads.ravel()[places[kept]], len(leads) * neighbours.class_count)
    return sums.reshape(-1, neighbours.class_count).astype(np.float32)


VOTES: dict[str, Callable[[LabelledNeighbours, np.ndarray, Settings], np.ndarray]] = {
    "similarity": _by_similarity,
    "majority": _by_majority,
    "average": _by_average_distance,
}


def vote(neighbours: LabelledNeighbours, settings: Settings) -> np.ndarray:
    return VOTES[settings.vote](neighbours, DISTANCES[settings.distance](neighbours.similarities), settings)
