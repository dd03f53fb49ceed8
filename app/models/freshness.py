"""Compares the labels as they stand with those that a model was trained on."""

from typing import NamedTuple

import numpy as np

from pagekin.indexer.ragged import locate
from pagekin.labels.labelled import Labelled

_DUE_SHARE = 0.05


class Freshness(NamedTuple):
    places: np.ndarray  # each labelled page's place in the roster, or -1 if it or its labels are new
    standing: np.ndarray  # for each page of the roster, whether it is as it was

    @classmethod
    def of(
        cls, labelled: Labelled, pages: np.ndarray, versions: np.ndarray, label_sets: np.ndarray
    ) -> "Freshness":
        places = locate(pages, labelled.given.pages)
        same = (versions[places] == labelled.column("versions")) & (
            label_sets[places] == labelled.given.label_sets
        )
        places[~same] = -1
        standing = np.zeros(len(pages), bool)
        standing[places[places >= 0]] = True
        return cls(places, standing)

    @property
    def changes(self) -> int:
        """Pages labelled, relabelled or replaced, or else those removed, whichever are more."""
        return int(max((self.places < 0).sum(), (~self.standing).sum()))

    @property
    def is_due(self) -> bool:
        return self.changes >= max(1, _DUE_SHARE * len(self.standing))
