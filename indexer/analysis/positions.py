"""Lists where each unit of a block's titles and texts stands, ready to be sorted into postings."""

import numpy as np

from pagekin.indexer.analysis.terms import HAN_BITS, POSITION_BITS
from pagekin.indexer.analysis.tokens import FIRST_LATIN, TEXTS, Units
from pagekin.indexer.compiled import kernel


@kernel
def list_positions(units: Units, ranks: np.ndarray, first_positions: np.ndarray, packed: np.ndarray) -> None:
    """Fills `packed` with each unit's key over its position.

    A Han character's key is its `han_key`. A Latin word's is its entry in `ranks`, which is below those.
    """
    size, one = np.uint64(0), np.uint64(1)
    for page in range(len(first_positions) - 1):
        position = np.uint64(first_positions[page])
        for text in range(page * TEXTS, page * TEXTS + 2):
            for n in range(np.uint64(units.offsets[0, text]), np.uint64(units.offsets[0, text + 1])):
                value = np.uint64(units.values[n])
                key = value << np.uint64(HAN_BITS) | np.uint64(units.following[n])
                if value >= FIRST_LATIN:
                    key = np.uint64(ranks[value - np.uint64(FIRST_LATIN)])
                packed[size] = key << np.uint64(POSITION_BITS) | position
                size, position = size + one, position + one
            position += one  # a free position keeps phrases from running on into the next text
