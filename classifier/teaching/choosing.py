"""Chooses the pages whose labels would tell the most."""

import numpy as np
from scipy import sparse

from pagekin.classifier.teaching.space import leading_directions, pool_vectoriser, shortened
from pagekin.indexer.index.counts import TermCounts

_MOST_TERMS = 60_000
_NEIGHBOURS, _STEPS = 30, 4
_LEAST_DOUBT = 0.01


def choose_pages(counts: TermCounts, doubts: np.ndarray, outside: np.ndarray, limit: int) -> np.ndarray:
    """The best candidates first. Each is doubtful, and stands for doubtful pages that nothing else covers.

    The rows of `counts` are the candidates, each with its chance of being misjudged in `doubts`, and then
    the pages that are decided, with whether each is `outside` every category. The choice is greedy facility
    location, so a longer list starts with the shorter one.
    """
    vectoriser, candidates = pool_vectoriser(counts, _MOST_TERMS, counts.keys[:0]), len(doubts)
    directions = leading_directions(shortened(vectoriser.transform(counts)))
    likeness = np.maximum(directions @ directions[:candidates].T, 0) ** 2
    np.fill_diagonal(likeness, 1)
    size = min(_NEIGHBOURS, candidates)
    neighbours = np.argpartition(likeness, -size, axis=1)[:, -size:]
    near = np.take_along_axis(likeness, neighbours, axis=1)
    worth = np.maximum(doubts, _LEAST_DOUBT)
    if outside.any():
        worth = worth * _inside(neighbours, outside)

    covered, chosen = likeness[candidates:].max(axis=0, initial=0), np.empty(min(limit, candidates), int)
    neighbours, near = neighbours[:candidates], near[:candidates]
    weights = worth[neighbours] * worth[:, None]
    for turn in range(len(chosen)):
        gains = np.einsum("pn,pn->p", np.maximum(near - covered[neighbours], 0), weights)
        gains[chosen[:turn]] = -1
        chosen[turn] = gains.argmax()
        covered = np.maximum(covered, likeness[chosen[turn]])
    return chosen


def _inside(neighbours: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Near 0 for a candidate that walks from the pages outside the categories reach more than the others do.

    A walk between neighbours seldom leaves its subject, and so one such page speaks for many.
    """
    pages, size = neighbours.shape
    links = sparse.csr_array(
        (np.ones(pages * size), neighbours.ravel(), np.arange(pages + 1) * size), (pages, pages)
    )
    links = links + links.T
    degrees, walks = links.sum(axis=1), np.zeros((pages, 2))
    walks[-len(outside) :] = np.c_[~outside, outside]
    for _ in range(_STEPS):
        walks = links @ (walks / degrees[:, None])
    # Measured against one walk that has spread evenly, so that a faint trace counts for nothing.
    from_inside, from_outside = (walks * (degrees.sum() / degrees)[:, None])[: -len(outside)].T
    return 1 / (1 + (from_outside / (from_inside + 1)) ** 4)
