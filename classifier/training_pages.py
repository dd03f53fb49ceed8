"""What ties a model to the collection that it was trained in. Reading it loads no kernel."""

from typing import NamedTuple

import numpy as np

from pagekin.core.labels import NO_CATEGORY


class TrainingPages(NamedTuple):
    """The labelled pages as they were at training, by ascending key. Answering does not need them."""

    pages: np.ndarray
    versions: np.ndarray
    label_sets: np.ndarray
    sampled_out: np.ndarray  # left out to bound memory
    examples: np.ndarray  # the places in these arrays of the pages that were trained on
    categories: np.ndarray  # each class's key in the catalog, or 0 for NO_CATEGORY

    def class_names(self, category_names: dict[int, str]) -> list[str]:
        """The classes by their present names."""
        return [category_names[key] if key else NO_CATEGORY for key in self.categories.tolist()]

    def keys_of(self, rows: np.ndarray) -> np.ndarray:
        """The page keys of these rows of the training examples."""
        return self.pages[self.examples[rows]]
