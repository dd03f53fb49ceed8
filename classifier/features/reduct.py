"""Term selection by rough sets: a few terms that tell the classes apart as well as all of them do.

Pages that hold the same kept terms form a **block**. The **positive region** is the pages of the blocks
whose pages all have the same labels.
"""

import numpy as np
from scipy import sparse

from pagekin.indexer.compiled import inlined, kernel

CANDIDATES_A_TERM = 2  # among more, rare terms that settle a page or two crowd out the telling ones


def reduct(held: sparse.csc_array, targets: np.ndarray, size: int) -> list[int]:
    """Up to `size` columns, in the order chosen. Of equally good ones, the first is taken."""
    labels = np.unique(targets, axis=0, return_inverse=True)[1].ravel()
    moments = np.c_[np.ones_like(labels), labels, labels * labels]
    offsets, holders = held.indptr.astype(np.int64), held.indices.astype(np.uint32)
    blocks, bare = np.zeros(len(labels), np.int64), np.ones(len(labels))
    kept: list[int] = []
    while len(kept) < min(size, held.shape[1]):
        gains = _gains(offsets, holders, blocks, moments)
        if not gains.any():  # the reduct is whole, but a page that holds none of it would be unknown
            gains = bare @ (held > 0) / np.maximum(np.diff(offsets), 1)
        if not gains.any():
            break
        kept.append(term := int(gains.argmax()))
        pages = holders[offsets[term] : offsets[term + 1]]
        bare[pages] = 0
        blocks[pages] += len(blocks)
        blocks = np.unique(blocks, return_inverse=True)[1]
    return kept


@inlined
def _is_pure(count: int, total: int, squares: int) -> bool:
    """Whether some label numbers are all equal, which they are if their variance is 0."""
    return count > 0 and total % count == 0 and total // count * total == squares


@kernel
def _gains(offsets: np.ndarray, holders: np.ndarray, blocks: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The pages that each term would add to the positive region.

    Fractions settle ties: for a term that splits a mixed block at all, then for one that settles more of the
    pages that hold it, since rules and neighbours cannot use a term's absence.
    """
    whole, part = np.zeros_like(moments), np.zeros_like(moments)
    for page in range(len(blocks)):
        for n in range(3):
            whole[blocks[page], n] += moments[page, n]
    mixed = np.array([not _is_pure(whole[b, 0], whole[b, 1], whole[b, 2]) for b in blocks])
    gains, touched = np.zeros(len(offsets) - 1), np.empty(len(blocks) + 1, np.int64)
    for term in range(len(gains)):
        count, splits = 0, False
        for page in holders[offsets[term] : offsets[term + 1]]:
            if mixed[page]:
                touched[count] = block = blocks[page]
                count += part[block, 0] == 0
                for n in range(3):
                    part[block, n] += moments[page, n]
        for block in touched[:count]:
            pages, total, squares = part[block, 0], part[block, 1], part[block, 2]
            rest = whole[block, 0] - pages
            gains[term] += (
                pages * _is_pure(pages, total, squares) * (1 + 0.25 / (offsets[term + 1] - offsets[term]))
            )
            gains[term] += rest * _is_pure(rest, whole[block, 1] - total, whole[block, 2] - squares)
            splits |= rest > 0
            part[block] = 0
        gains[term] += 0.5 * splits
    return gains
