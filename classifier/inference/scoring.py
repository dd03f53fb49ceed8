"""Scores pages with a model and its overlay."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Signals
from pagekin.classifier.decision.calibration import Calibration
from pagekin.classifier.decision.tempering import Tempering
from pagekin.classifier.features.vectors import known_shares
from pagekin.classifier.inference.overlay import Overlay
from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.knn.range_index import Budget, Neighbours
from pagekin.classifier.training.train import Classifier
from pagekin.indexer.index.counts import TermCounts

# A fresh page that is this much nearer than any trained one lifts its class to the top.
_LEAD_OF_A_KNOWN_CLASS, _LEAD_OF_A_NEW_CLASS = 0.5, 0.0
_LEAD_WORTH = 8.0  # log-odds for a whole lead
_PAGES_TO_TEMPER_BY = 800


@dataclass
class Scored:
    counts: TermCounts
    vectors: sparse.csr_array
    fresh_vectors: sparse.csr_array | None
    found: Neighbours | None  # pages past the end of the model's segment are fresh; settled rows may be empty
    signals: Signals
    logits: np.ndarray  # a column for each of the overlay's names
    likeness: np.ndarray
    shares: np.ndarray  # calibrated; all 0 for a page with no evidence


class _Nearby(NamedTuple):
    likeness: np.ndarray
    found: Neighbours | None = None
    neighbours: LabelledNeighbours | None = None
    fresh_vectors: sparse.csr_array | None = None
    lifts: np.ndarray | None = None  # how far over the best class a fresh page lifts its own, at least
    has_fresh: np.ndarray | np.bool = np.False_  # whether a fresh page has a say


def score(
    classifier: Classifier, overlay: Overlay, counts: TermCounts, exact: bool, explained: bool = False
) -> Scored:
    """`explained` changes no score. It finds the neighbours of settled pages too."""
    fit, settings, blend = classifier.fit, classifier.settings, classifier.blend
    vectors, shortcuts = fit.vectoriser.transform(counts), classifier.shortcuts.logits(counts)
    scales = classifier.tempering.scales(counts.sketches)

    def calibrated(calibration: Calibration, logits: np.ndarray, near: np.ndarray) -> np.ndarray:
        shares = calibration(logits * scales, near, classifier.several_labels, shortcuts * scales)
        return shares * (overlay.in_use & (near > 0)[:, None])

    settling = None if exact else classifier.settling
    if settling is None:
        nearby = _nearby(classifier, overlay, counts, vectors, exact, None)
        signals = fit.method.signals(vectors, nearby.neighbours, settings)
    else:
        signals, known = fit.method.signals(vectors, None, settings), known_shares(vectors)
        alone = _by_name(blend(signals) + shortcuts, overlay)
        settled = settling.settles(alone, known)
        wanted = None if explained or overlay.fresh else ~settled
        if wanted is not None and not wanted.any():
            shares = calibrated(settling.calibration, alone, known)
            return Scored(counts, vectors, None, None, signals, alone, known, shares)
        nearby = _nearby(classifier, overlay, counts, vectors, exact, wanted)
        settled &= ~nearby.has_fresh
        heard = fit.method.neighbour_signals(nearby.neighbours, settings)
        signals |= {name: signal * ~settled[:, None] for name, signal in heard.items()}

    logits, near = _by_name(blend(signals) + shortcuts, overlay), nearby.likeness
    if nearby.lifts is not None:
        logits = np.maximum(logits, logits.max(axis=1, keepdims=True) + nearby.lifts)
    shares = calibrated(classifier.calibration, logits, near)
    if settling and settled.any():
        shares[settled] = calibrated(settling.calibration, logits, known)[settled]
        near = np.where(settled, known, near)
    return Scored(counts, vectors, nearby.fresh_vectors, nearby.found, signals, logits, near, shares)


def _by_name(logits: np.ndarray, overlay: Overlay) -> np.ndarray:
    """With a column for each of the overlay's names. A new class, or one with no page left, comes last."""
    new = len(overlay.names) - logits.shape[1]
    if not new and overlay.in_use.all():
        return logits
    floor = logits.min(axis=1, keepdims=True) - 2
    return np.where(overlay.in_use, np.hstack([logits, floor.repeat(new, axis=1)]), floor)


def _nearby(
    classifier: Classifier,
    overlay: Overlay,
    counts: TermCounts,
    vectors: sparse.csr_array,
    exact: bool,
    wanted: np.ndarray | None,
) -> _Nearby:
    fit, settings, trained = classifier.fit, classifier.settings, len(classifier.blend.biases)
    if not fit.references:
        return _Nearby(fit.likeness(vectors, None))
    budget = None if exact or not settings.budget else Budget(*settings.budget)
    found = fit.references.index.search(vectors, settings.k, budget, overlay.live, wanted)
    neighbours = fit.references.labelled(found)
    near = fit.likeness(vectors, neighbours)
    if not overlay.fresh:
        return _Nearby(near, found, neighbours)

    extra = overlay.fresh.references
    fresh_vectors = fit.vectoriser.transform(counts, onto=overlay.fresh.lexicon.keys)
    fresh = extra.labelled(extra.index.search(fresh_vectors, settings.k, None))
    nearest = fresh.nearest()
    leads = (nearest - near[:, None]) / np.maximum(nearest, 1e-3)
    needed = np.where(np.arange(len(overlay.names)) < trained, _LEAD_OF_A_KNOWN_CLASS, _LEAD_OF_A_NEW_CLASS)
    lifted = (nearest > 0) & (leads > 2 * needed - 1)
    merged = _merge(neighbours, fresh, trained)
    return _Nearby(
        fit.likeness(vectors, merged),
        found._replace(pages=merged.pages, similarities=merged.similarities),
        merged,
        fresh_vectors,
        np.where(lifted, _LEAD_WORTH * (leads - needed), -np.inf).astype(np.float32),
        lifted.any(axis=1) | (merged.pages >= neighbours.page_classes.shape[0]).any(axis=1),
    )


def fit_tempering(
    classifier: Classifier, classes: list[str], pool: TermCounts, control: TermCounts
) -> Tempering:
    """`control` has pages that were drawn like the pool's, and then kept out of training."""
    rows = slice(None, None, 1 + len(pool) // _PAGES_TO_TEMPER_BY)
    sample = TermCounts(pool.keys, pool.matrix[rows], pool.sketches[rows])
    classifier = replace(classifier, settling=None)  # so that one calibration serves every page
    seen, unseen = (
        score(classifier, Overlay.unchanged(classes), own, exact=False) for own in (sample, control)
    )

    shortcuts = classifier.shortcuts.logits(sample)

    def confidence(scale: float) -> float:
        return (
            classifier.calibration(scale * seen.logits, seen.likeness, False, scale * shortcuts)
            .max(axis=1)
            .mean()
        )

    return Tempering.fit(pool.sketches, confidence, unseen.shares.max(axis=1).mean())


def _merge(trained: LabelledNeighbours, fresh: LabelledNeighbours, classes: int) -> LabelledNeighbours:
    offset = trained.page_classes.shape[0]
    pages = np.hstack([np.where(fresh.pages >= 0, fresh.pages + offset, -1), trained.pages])
    similarities = np.hstack([fresh.similarities, trained.similarities])
    order = np.argsort(-similarities, axis=1, kind="stable")[:, : trained.pages.shape[1]]
    page_classes = sparse.vstack([trained.page_classes, fresh.page_classes[:, :classes]], format="csr")
    return LabelledNeighbours(
        np.take_along_axis(pages, order, 1), np.take_along_axis(similarities, order, 1), page_classes
    )
