"""Scores pages with a model and its overlay."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Signals
from pagekin.classifier.decision.tempering import Tempering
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
    found: Neighbours | None  # pages past the end of the model's segment are fresh ones
    signals: Signals
    logits: np.ndarray  # a column for each of the overlay's names
    likeness: np.ndarray
    shares: np.ndarray  # calibrated; all 0 for a page with no evidence


def score(classifier: Classifier, overlay: Overlay, counts: TermCounts, exact: bool) -> Scored:
    fit, settings, trained = classifier.fit, classifier.settings, len(classifier.blend.biases)
    vectors = fit.vectoriser.transform(counts)
    fresh_vectors = found = neighbours = leads = None
    if fit.references:
        budget = None if exact or not settings.budget else Budget(*settings.budget)
        found = fit.references.index.search(vectors, settings.k, budget, overlay.live)
        neighbours = fit.references.labelled(found)
    near = fit.likeness(vectors, neighbours)
    if overlay.fresh and neighbours and found:
        extra = overlay.fresh.references
        fresh_vectors = fit.vectoriser.transform(counts, onto=overlay.fresh.lexicon.keys)
        fresh = extra.labelled(extra.index.search(fresh_vectors, settings.k, None))
        nearest = fresh.nearest()
        leads = (nearest - near[:, None]) / np.maximum(nearest, 1e-3)
        neighbours = _merge(neighbours, fresh, trained)
        found, near = (
            found._replace(pages=neighbours.pages, similarities=neighbours.similarities),
            fit.likeness(vectors, neighbours),
        )
    signals = fit.method.signals(vectors, neighbours, settings)
    shortcuts = classifier.shortcuts.logits(counts)
    logits = classifier.blend(signals) + shortcuts
    floor = logits.min(axis=1, keepdims=True) - 2
    logits = np.hstack([logits, floor.repeat(len(overlay.names) - trained, axis=1)])
    logits = np.where(overlay.in_use, logits, floor)
    if leads is not None:
        needed = np.where(
            np.arange(len(overlay.names)) < trained, _LEAD_OF_A_KNOWN_CLASS, _LEAD_OF_A_NEW_CLASS
        )
        lifted = logits.max(axis=1, keepdims=True) + _LEAD_WORTH * (leads - needed)
        logits = np.where((nearest > 0) & (leads > 2 * needed - 1), np.maximum(logits, lifted), logits)
    scales = classifier.tempering.scales(counts.sketches)
    if isinstance(shortcuts, np.ndarray):
        shortcuts = np.pad(shortcuts, ((0, 0), (0, len(overlay.names) - trained)))
    shares = classifier.calibration(logits * scales, near, classifier.several_labels, shortcuts * scales)
    return Scored(
        counts,
        vectors,
        fresh_vectors,
        found,
        signals,
        logits,
        near,
        shares * overlay.in_use * (near > 0)[:, None],
    )


def fit_tempering(
    classifier: Classifier, classes: list[str], pool: TermCounts, control: TermCounts
) -> Tempering:
    """`control` has pages that were drawn like the pool's, and then kept out of training."""
    rows = slice(None, None, 1 + len(pool) // _PAGES_TO_TEMPER_BY)
    sample = TermCounts(pool.keys, pool.matrix[rows], pool.sketches[rows])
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
