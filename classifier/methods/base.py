"""What a classification method provides."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Blend, Prior, Signals, WeightPrior
from pagekin.classifier.features.selection import select
from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples


@dataclass
class Method:
    """A fitted method. Every field of a subclass is a NumPy array, and they are all that is stored."""

    uses_neighbours: ClassVar[bool] = False
    held_out_pages: ClassVar[int] = 60_000  # a slow method lowers it, and so fits fewer folds
    text_alone: ClassVar[bool] = False  # it reads no other field
    by_cosine: ClassVar[bool] = True  # its vectors have unit length under any weighting
    refuses: ClassVar[dict[str, str]] = {}  # the reason for each setting, or "lsi", that it cannot take

    @classmethod
    def tune(cls, examples: Examples, settings: Settings) -> Settings:
        """Fills in the settings that the user left open."""
        return settings

    @classmethod
    def vote_choices(cls, settings: Settings) -> list[Settings]:
        """Settings that differ only in the vote, the preferred first. One search tries them all."""
        return [settings]

    @classmethod
    def vectoriser(cls, examples: Examples, settings: Settings) -> Vectoriser:
        whole = Vectoriser.fit(examples, settings, cls.by_cosine)
        return whole.keeping(select(settings.select, examples, whole)) if settings.select else whole

    @classmethod
    def fit(cls, vectors: sparse.csr_array, examples: Examples, settings: Settings) -> "Method":
        return cls()

    def signals(
        self, vectors: sparse.csr_array, neighbours: LabelledNeighbours | None, settings: Settings
    ) -> Signals:
        """Most methods have one, called `terms` if `term_weights` accounts for it, or else `score`."""
        raise NotImplementedError

    @classmethod
    def neighbour_signals(cls, neighbours: LabelledNeighbours | None, settings: Settings) -> Signals:
        """The signals that come from the neighbours. `signals` includes them, if it is given any."""
        return {}

    @classmethod
    def prior(cls, signals: Signals) -> Prior:
        ((name, signal),) = signals.items()
        scale = 1 / (float(signal.std(axis=1).mean()) + 1e-9) if signal.size else 5.0
        return Prior({name: WeightPrior(2 * scale, scale, 0.1 * scale)})

    def absorb(self, blend: Blend) -> tuple["Method", Blend]:
        """The form to store, once the weights of the signals are known."""
        return self, blend

    def term_weights(self) -> np.ndarray | None:
        """The weights behind the signal `terms`: a row a term, a column a class."""
        return None

    def is_sound(self, term_count: int) -> bool:
        """Whether scoring stays inside the arrays and ends. They may come from a stranger's file."""
        return True

    def describe(self, spell: Callable[[int], str], classes: list[str]) -> list[str]:
        """What was learned, in lines for a person, where the method has such a form."""
        return []
