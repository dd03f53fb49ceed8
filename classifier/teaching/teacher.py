"""Gives the pool soft labels, from the labelled pages and the categories' names."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import probabilities
from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.features.vectors import unit_length
from pagekin.classifier.teaching.links import link_vectors
from pagekin.classifier.teaching.names import matches
from pagekin.classifier.teaching.pool import Pool
from pagekin.classifier.teaching.space import has_short_pages, leading_directions, pool_vectoriser, shortened
from pagekin.classifier.teaching.spreading import term_votes
from pagekin.classifier.training.examples import Examples, targets_of

LABEL_WEIGHT = 10.0  # in unlabelled pages
_NAME_WORTH, _HINT_WORTH = 5.0, 0.5  # in labelled pages
_MOST_TERMS, _MOST_CELLS = 250_000, 10_000_000  # the second is terms times classes
_ROUNDS = 6
_START_SHARE = 0.15  # of the first scores in each round's, which keeps a class from drifting off
_LEAST_SPREAD = np.float32(0.003)  # of scores; any less is rounding, which must not be scaled up
_GROWTH, _GROWTH_OVER_USUAL = 10.0, 4.0  # how many pages a class may take for each that its name found
_BOUNDING_STEPS = 10
_TEMPERATURE = 0.4
_SIZE_POWER = 0.5  # how far a class's size in one round draws pages to it in the next
_DENSE_SHARE, _DENSE_RIDGE = 0.6, 2.0
_TERMS_SHARE = 0.4  # in the first scores, beside 1 for each dense view
_ENCODER_SHARE = 1.5  # in the first scores; it gains nothing in later rounds


@dataclass
class Teacher:
    """Holds no label, so that one teacher serves every fold. Its pages are the examples, then the pool."""

    vectoriser: Vectoriser
    vectors: sparse.csr_array
    views: list[np.ndarray]  # dense unit vectors of the pages; the first are the directions of `vectors`
    name_seeds: np.ndarray  # a column a class, which sums to 1 if its name found pages, plus hints
    dense_share: float  # of the views in each round, beside 1 for the terms
    encoder_view: np.ndarray | None = None

    @classmethod
    def of(cls, examples: Examples, pool: Pool) -> "Teacher":
        room = min(_MOST_TERMS, _MOST_CELLS // len(examples.classes))
        vectoriser = pool_vectoriser(pool.counts, room, pool.query_keys())
        whole = sparse.vstack([vectoriser.transform(part.counts) for part in (examples, pool)], format="csr")
        seeds = (
            matches(whole, vectoriser.keys, [pool.queries.get(name, {}) for name in examples.classes]) ** 2
        )
        seeds[: len(examples)] = 0
        vectors = shortened(whole)
        seeds /= np.maximum(seeds.sum(axis=0), 1e-30)
        if pool.meanings:
            seeds = pool.meanings.name_seeds(seeds, examples.classes, len(examples))
        hinted = slice(len(examples), len(examples) + len(pool.hints))
        seeds[hinted] += targets_of(pool.hints, examples.classes) * np.float32(_HINT_WORTH / _NAME_WORTH)
        # Short pages share too few terms for their directions to be more than a rough start.
        dense_share = 0.0 if has_short_pages(pool.counts) else _DENSE_SHARE
        return cls(vectoriser, vectors, [leading_directions(vectors)], seeds, dense_share)

    def with_links(self, links: sparse.csr_array) -> "Teacher":
        """One for which a page's links count as much as its words."""
        vectors = unit_length(sparse.hstack([self.vectors, link_vectors(links)], format="csr"))
        return replace(self, vectors=vectors, views=[leading_directions(vectors), *self.views[1:]])

    def soft_labels(self, targets: np.ndarray) -> np.ndarray:
        """A row for each page. A held-out example has no target, and is treated as a page of the pool."""
        given = np.zeros_like(self.name_seeds)
        given[: len(targets)] = targets / np.maximum(targets.sum(axis=1, keepdims=True), 1)
        labelled, most = given.any(axis=1), self._most_pages(given.sum(axis=0) > 0)
        seeds = given + np.float32(_NAME_WORTH) * self.name_seeds
        start = _TERMS_SHARE * self._term_scores(seeds) + self._dense_scores(seeds)
        if self.encoder_view is not None:
            start += _ENCODER_SHARE * _standard(_regress(self.encoder_view, seeds))
        start = _standard(start)
        soft = _bounded(start / _TEMPERATURE, most)
        for _ in range(_ROUNDS):
            soft[labelled] = 0
            members = soft + np.float32(LABEL_WEIGHT) * seeds
            scores = self._term_scores(members)
            if self.dense_share:
                scores = _standard(scores + self.dense_share * self._dense_scores(members))
            scores = _standard((1 - _START_SHARE) * scores + _START_SHARE * start)
            soft = _bounded(scores / _TEMPERATURE + _SIZE_POWER * np.log(soft.sum(axis=0) + 1), most)
        soft[labelled] = given[labelled]
        return soft

    def _most_pages(self, has_labels: np.ndarray) -> np.ndarray:
        """A bound on each class's size. A name that finds far fewer pages than the others is of a rare class.

        Left to itself, such a class would grow until it had taken a whole neighbouring subject. A class with
        no seed at all, as in the fold that holds its only page, may take none.
        """
        pages, found = len(self.name_seeds), np.count_nonzero(self.name_seeds, axis=0)
        usual_growth = pages / len(found) / np.median(found[found > 0]) if found.any() else 0
        return np.where(has_labels, pages, found * max(_GROWTH, _GROWTH_OVER_USUAL * usual_growth))

    def _term_scores(self, seeds: np.ndarray) -> np.ndarray:
        return _standard(term_votes(self.vectors, seeds))

    def _dense_scores(self, seeds: np.ndarray) -> np.ndarray:
        return np.sum([_standard(_regress(view, seeds)) for view in self.views], axis=0)


def _bounded(logits: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Probabilities, after lowering the logits of any class that would take more than its `most` pages."""
    logits = np.where(most > 0, logits, np.float32(-1e9))
    for _ in range(_BOUNDING_STEPS):
        soft = probabilities(logits, False)
        if not (over := soft.sum(axis=0) > 1.05 * most).any():
            break
        logits[:, over] += np.log(most[over] / soft.sum(axis=0)[over])
    return soft


def _regress(view: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """A ridge regression on the seeds, in which every class weighs the same."""
    rows, sizes = np.flatnonzero(seeds.any(axis=1)), seeds.sum(axis=0)
    balanced = seeds[rows] * (np.median(sizes[sizes > 0]) / np.maximum(sizes, 1e-9))
    gram = (view[rows].T * balanced.sum(axis=1)) @ view[rows] + _DENSE_RIDGE * np.eye(view.shape[1])
    return view @ np.linalg.solve(gram, view[rows].T @ balanced).astype(np.float32)


def _standard(scores: np.ndarray) -> np.ndarray:
    """Centred on each page, and scaled to unit spread, so that scores of any kind can be added."""
    scores = scores - scores.mean(axis=1, keepdims=True)
    return scores / max(scores.std(), _LEAST_SPREAD)
