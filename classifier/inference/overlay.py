"""What has changed in the labels since a model was trained."""

from dataclasses import dataclass, field

import numpy as np

from pagekin.classifier.knn.neighbours import ReferenceSet
from pagekin.indexer.copies import Bands, near_copies
from pagekin.indexer.index.lexicon import Lexicon


@dataclass
class Fresh:
    """Newly labelled pages: one more range, with a vocabulary of its own, that is always searched."""

    lexicon: Lexicon
    references: ReferenceSet  # its classes are the overlay's
    pages: np.ndarray  # keys, in the order of `references`


@dataclass
class Corrections:
    """Pages whose near-copies take their labels outright, newest first."""

    pages: np.ndarray
    labels: list[tuple[str, ...]]
    sketches: np.ndarray
    bands: Bands

    def copied(self, sketches: np.ndarray) -> np.ndarray:
        """For each sketch, the correction that it is a near-copy of, or -1."""
        return near_copies(sketches, Bands.of(sketches), self.sketches, self.bands)


@dataclass
class Overlay:
    names: list[str]  # the model's classes by their current names, which may repeat; then the new ones
    in_use: np.ndarray  # for each name, whether any page still has it
    live: np.ndarray | None = None  # for each page of the model's segment, whether it still votes
    fresh: Fresh | None = None
    corrections: Corrections | None = None
    captions: dict[int, tuple[str, str]] = field(default_factory=dict)  # each page's id and title, by its key

    @classmethod
    def unchanged(cls, classes: list[str]) -> "Overlay":
        return cls(classes, np.ones(len(classes), bool))
