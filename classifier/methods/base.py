"""What a classification method provides."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from pagekin.classifier.blend import Blend, Prior
from pagekin.classifier.examples import Examples
from pagekin.classifier.knn.kin import Kin
from pagekin.classifier.settings import Settings


@dataclass
class Method:
    """A fitted method. Every field of a subclass is a NumPy array, and they are all that is stored."""

    uses_neighbours: ClassVar[bool] = False
    held_out_pages: ClassVar[int] = 60_000  # a slow method lowers it, and so fits fewer folds

    @classmethod
    def tune(cls, examples: Examples, settings: Settings) -> Settings:
        """Fills in the settings that the user left open."""
        return settings

    @classmethod
    def vote_choices(cls, settings: Settings) -> list[Settings]:
        """Settings that differ only in the vote, the preferred first. One search tries them all."""
        return [settings]

    @classmethod
    def fit(cls, vectors: sparse.csr_array, examples: Examples, settings: Settings) -> Self:
        return cls()

    def signals(self, vectors: sparse.csr_array, kin: Kin | None, settings: Settings) -> np.ndarray:
        """One or more matrices, pages by classes, in which higher means likelier. Most methods have one."""
        raise NotImplementedError

    @classmethod
    def prior(cls, signals: np.ndarray) -> Prior:
        scale = 1 / (float(signals.std(axis=2).mean()) + 1e-9) if signals.size else 5.0
        return Prior((2 * scale,), (scale,), (0.1 * scale,))

    def absorb(self, blend: Blend) -> tuple["Method", Blend]:
        """The form to store, once the weights of the signals are known."""
        return self, blend

    def term_weights(self) -> np.ndarray | None:
        """Where the first signal is linear, its weights: a row a term, a column a class."""
        return None
