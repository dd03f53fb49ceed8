"""What a pretrained encoder makes of some pages and of the names, carried over to the whole pool."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.teaching.ridge import fit_ridge
from pagekin.classifier.teaching.space import unit_rows

_DIRECTIONS = 96
_FOUND_SHARE, _FEWEST_FOUND = 0.2, 4  # of the pages, for all names together; and pages, for each
_ENCODER_WORTH = 50  # in pages that hold a name's words


@dataclass
class Meanings:
    pages: np.ndarray  # a vector for each labelled example, and then for the first pages of the pool
    names: dict[str, np.ndarray]  # for each declared category

    def view(self, vectors: sparse.csr_array) -> np.ndarray:
        """A dense unit vector for every page. One that the encoder did not read gets it from its terms."""
        centred = unit_rows(self.pages - self.pages.mean(axis=0))
        known = unit_rows(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -_DIRECTIONS:])
        weights = fit_ridge(vectors[: len(known)], known, np.ones(len(known)))
        return np.r_[known, unit_rows(vectors[len(known) :] @ weights)]

    def name_seeds(self, by_words: np.ndarray, classes: list[str], examples: int) -> np.ndarray:
        """Adds the pages whose meaning is nearest to each name. They count most where its words are rare.

        One threshold serves all names, so that the name of a rare class finds few pages.
        """
        columns = [column for column, name in enumerate(classes) if name in self.names]
        if not columns:
            return by_words
        names, pages = np.array([self.names[classes[column]] for column in columns]), self.pages[examples:]
        # What all names have in common, such as being short or English, says nothing about any of them.
        names = names - names.sum(axis=0) / max(len(names), 2)
        likeness = unit_rows(pages - pages.mean(axis=0)) @ unit_rows(names).T
        least = np.sort(likeness, axis=0)[-min(_FEWEST_FOUND + 1, len(pages))]
        threshold = np.minimum(np.quantile(likeness, 1 - _FOUND_SHARE / len(columns)), least)
        by_meaning = np.zeros_like(by_words)
        by_meaning[examples : len(self.pages), columns] = np.maximum(likeness - threshold + 1e-6, 0)
        by_meaning /= np.maximum(by_meaning.sum(axis=0), 1e-30)
        worth = _ENCODER_WORTH * by_meaning.any(axis=0)
        share = (worth / np.maximum(worth + np.count_nonzero(by_words, axis=0), 1)).astype(np.float32)
        return (1 - share) * by_words + share * by_meaning
