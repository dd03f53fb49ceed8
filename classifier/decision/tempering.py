"""Lowers the confidence of the unlabelled pages that a model learned from, to that of other pages.

The model was fitted to its teacher's guess for each of them, so it is surer of them, and no more often right.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pagekin.indexer.ragged import locate

_MIXERS = np.uint64(0x9E3779B97F4A7C15) * np.arange(1, 32, 2, dtype=np.uint64)
_LEAST_SCALE, _HALVINGS = 0.4, 7


@dataclass
class Tempering:
    fingerprints: np.ndarray  # of those pages, ascending
    scale: np.ndarray  # one number, by which their log-odds are multiplied

    @classmethod
    def none(cls) -> "Tempering":
        return cls(np.empty(0, np.uint64), np.ones(1, np.float32))

    @classmethod
    def fit(cls, sketches: np.ndarray, confidence: Callable[[float], float], wanted: float) -> "Tempering":
        """`confidence` gives these pages' mean at a scale, and `wanted` is the mean of pages like them."""
        low, high = _LEAST_SCALE, 1.0
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            low, high = (low, middle) if confidence(middle) > wanted else (middle, high)
        return cls(np.unique(_fingerprints(sketches)), np.array([high], np.float32))

    def scales(self, sketches: np.ndarray) -> np.ndarray | float:
        """A column with each page's factor."""
        if not len(self.fingerprints):
            return 1.0
        return np.where(locate(self.fingerprints, _fingerprints(sketches)) >= 0, self.scale, np.float32(1))[
            :, None
        ]


def _fingerprints(sketches: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(sketches).view(np.uint64) @ _MIXERS
