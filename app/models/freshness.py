"""Compares the labels as they stand with those that a model was trained on."""

from typing import NamedTuple

import numpy as np

from pagekin.classifier.training_pages import TrainingPages
from pagekin.indexer.ragged import locate
from pagekin.labels.labelled import Labelled

_DUE_SHARE = 0.05


class Freshness(NamedTuple):
    places: np.ndarray  # of each labelled page among the training pages; -1 if it or its labels are new
    standing: np.ndarray  # for each training page, whether it is as it was

    @classmethod
    def of(cls, labelled: Labelled, trained: TrainingPages) -> "Freshness":
        places = locate(trained.pages, labelled.given.pages)
        known = np.flatnonzero(places >= 0)
        same = trained.versions[places[known]] == labelled.column("versions")[known]
        same &= trained.label_sets[places[known]] == labelled.given.label_sets[known]
        places[known[~same]] = -1
        standing = np.zeros(len(trained.pages), bool)
        standing[places[places >= 0]] = True
        return cls(places, standing)

    @property
    def changes(self) -> int:
        """Pages labelled, relabelled or replaced, or else those removed, whichever are more."""
        return int(max((self.places < 0).sum(), (~self.standing).sum()))

    @property
    def is_due(self) -> bool:
        return self.changes >= max(1, _DUE_SHARE * len(self.standing))
