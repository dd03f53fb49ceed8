"""Describes each page by the pages that it is linked with, as if they were its terms."""

import numpy as np
from scipy import sparse

from pagekin.classifier.features.vectors import unit_length

_BOTH_WAYS = 2  # what a link that is returned weighs besides


def link_vectors(links: sparse.csr_array) -> sparse.csr_array:
    """Each page holds itself too, so two pages share a term if they are linked or have a neighbour in common.

    As with idf, a page that is linked with nearly all, as a menu's entries are, weighs nearly nothing.
    """
    pages = links.shape[0]
    held = (links + links.T + sparse.eye_array(pages)).sign()
    rarity = np.log((pages + 1) / held.sum(axis=0))
    weighted = sparse.csr_array((held + _BOTH_WAYS * links.multiply(links.T)) * rarity, dtype=np.float32)
    return unit_length(weighted)
