"""A page's fingerprint, for finding near-copies: one-permutation MinHash over runs of four units."""

import numpy as np

from pagekin.indexer.analysis.tokens import FIRST_LATIN, TEXTS, Units
from pagekin.indexer.compiled import kernel
from pagekin.indexer.copies import BINS, EMPTY_BIN

_RUN = 4
_MIX = np.uint32(0x9E3779B1)
_NOTHING = 0xFFFFFFFF


@kernel
def sketch_pages(units: Units, word_keys: np.ndarray) -> np.ndarray:
    """From the units of each title and text. A run stops at the end of its page."""
    starts = units.offsets[0]
    sketches, least = np.empty((len(starts) // TEXTS, BINS), np.uint16), np.empty(BINS, np.uint32)
    for page in range(len(sketches)):
        own = units.values[starts[page * TEXTS] : starts[page * TEXTS + 2]]
        values = np.zeros(len(own) + _RUN, np.uint32)
        for i in range(len(own)):
            values[i] = own[i] if own[i] < FIRST_LATIN else np.uint32(word_keys[own[i] - FIRST_LATIN])
        for i in range(np.uint64(len(own))):
            mixed = np.uint32(values[i] * _MIX)
            for step in range(np.uint64(1), np.uint64(_RUN)):
                mixed = np.uint32(np.uint32((mixed ^ mixed >> np.uint32(15)) + values[i + step]) * _MIX)
            values[i] = mixed
        least[:] = _NOTHING
        for mixed in values[: len(own)]:
            least[mixed >> np.uint32(26)] = min(least[mixed >> np.uint32(26)], mixed)
        for n in range(BINS):  # the low bits of a minimum stay uniform however long the page is
            sketches[page, n] = EMPTY_BIN if least[n] == _NOTHING else least[n] % np.uint32(EMPTY_BIN)
    return sketches
