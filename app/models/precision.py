"""`--precision`: which labels are a fair test of the model, and the threshold they support."""

import numpy as np

from pagekin.classifier.decision.precision import Evidence, threshold_for
from pagekin.classifier.inference.overlay import Overlay
from pagekin.classifier.inference.predictor import Predictor
from pagekin.classifier.model import Model
from pagekin.classifier.training.examples import targets_of
from pagekin.core.errors import InputError
from pagekin.core.labels import NO_CATEGORY
from pagekin.indexer.catalog.labels import Origin
from pagekin.indexer.index.counts import snapshot_counts
from pagekin.indexer.ragged import locate
from pagekin.labels.labelled import Labelled
from pagekin.store.store import Store

_POOL_PAGES, _FEWEST_POOL_PAGES = (
    2000,
    100,
)  # unlabelled ones, to estimate the classes' shares and the coverage
_UNTESTED_SHARE = 0.1  # of the collection, in classes that have no fair test page
_AUDIT = "draw pages with `pagekin review --random N` and label them, or give --min-confidence instead."


def precision_threshold(store: Store, model: Model, precision: float) -> tuple[float, float]:
    """The threshold, and the share of pages that it covers."""
    labelled, trained, held = (
        Labelled.of(store, store.snapshot(), outside=True),
        model.training_pages,
        model.held_out,
    )
    assert trained
    names = trained.class_names(store.catalog.categories.names())
    predictor = Predictor(model, Overlay.unchanged(names))
    if len(names) == 1:
        raise InputError(
            "With one category no answer can be shown to be wrong, so there is no precision to measure. "
            "Mark some other pages with `pagekin label --none`, and train again."
        )
    pages, audited = labelled.given.pages, list(store.catalog.audit.sample()[1])
    tops, confidences = np.full(len(pages), NO_CATEGORY, object), np.full(len(pages), -1.0)
    places = locate(pages, trained.keys_of(held.rows))
    tops[places[places >= 0]] = np.array(names, object)[held.top_class[places >= 0]]
    confidences[places[places >= 0]] = held.confidence[places >= 0]
    if len(unseen := np.flatnonzero(np.isin(pages, audited) & ~np.isin(pages, trained.pages))):
        answers = predictor.predict(
            snapshot_counts(labelled.snapshot, labelled.rows[unseen]), min_confidence=0
        )
        tops[unseen] = [(*labels, NO_CATEGORY)[0] for labels in answers.labels]
        confidences[unseen] = answers.confidences

    # A rule picks the pages that match it, and `review` picks typical or doubtful ones.
    chosen = np.isin(labelled.given.origins, [Origin.PREFIX, Origin.QUERY])
    chosen |= np.isin(pages, store.catalog.audit.offered()) & ~np.isin(pages, audited)
    fair = np.flatnonzero((confidences >= 0) & ~chosen)
    labels, tops = labelled.labels(fair), tops[fair]
    classes = list(dict.fromkeys(names + labelled.classes))
    shares, pool_confidences = _survey(predictor, labelled, classes)
    targets = targets_of(labels, classes)
    sizes = targets.sum(axis=0)
    if chosen.any() and shares[sizes == 0].sum() > _UNTESTED_SHARE:
        fair, targets, labels, tops = fair[:0], targets[:0], [], tops[:0]
    weights = (
        np.ones(len(fair))
        if model.classifier.several_labels
        else (targets * shares / np.maximum(sizes, 1)).max(axis=1)
    )
    right = np.array([top in own for top, own in zip(tops, labels, strict=True)], bool)
    evidence = Evidence(confidences[fair] * (tops != NO_CATEGORY), right, weights)
    aside = f"labels from rules or from `review` are no random sample and do not count, so {_AUDIT}"
    threshold = threshold_for(evidence, precision, aside if chosen.any() else _AUDIT)
    if len(pool_confidences):
        return threshold, float(np.mean(pool_confidences >= threshold))
    return threshold, float(np.average(evidence.confidences >= threshold, weights=weights))


def _survey(predictor: Predictor, labelled: Labelled, classes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each class's share of the unlabelled pages, and their confidences. If few, the labels' shares."""
    rows = np.sort(np.random.default_rng(0).permutation(labelled.other_rows())[:_POOL_PAGES])
    sizes = targets_of(labelled.labels(np.arange(len(labelled))), classes).sum(axis=0)
    shares, confidences = sizes / max(sizes.sum(), 1), np.empty(0)
    if len(rows) >= _FEWEST_POOL_PAGES:
        answers = predictor.predict(snapshot_counts(labelled.snapshot, rows), min_confidence=0)
        confidences = answers.confidences * [bool(labels) for labels in answers.labels]
        columns = [classes.index(name) for name in predictor.overlay.names]
        expected = np.bincount(columns, answers.scored.shares.sum(axis=0), len(classes)) + shares
        shares = expected / expected.sum()
    return shares, confidences
