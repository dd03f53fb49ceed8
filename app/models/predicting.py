"""The current model with the labels as they stand, for every job that classifies."""

from typing import TYPE_CHECKING

import numpy as np

from pagekin.classifier.inference.overlay import Corrections, Fresh, Overlay
from pagekin.classifier.inference.predictor import Predictor
from pagekin.classifier.model import Model
from pagekin.classifier.training.examples import targets_of
from pagekin.classifier.training.fitting import reference_set
from pagekin.core.errors import RETRAIN, NotFoundError
from pagekin.core.labels import respeller
from pagekin.indexer.analysis.terms import fields_of
from pagekin.indexer.catalog.labels import Origin
from pagekin.indexer.copies import Bands
from pagekin.indexer.index.counts import GrowingCounts, TermCounts, segment_counts, spell
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.labels.labelled import Labelled
from pagekin.models.freshness import Freshness
from pagekin.store.store import Store

if TYPE_CHECKING:
    from pagekin.ingest.blocks import Block

_MOST_FRESH = 50_000  # the newest; past this, retraining is long overdue


def load_model(store: Store, key: int | None = None) -> tuple[int, Model]:
    stored = store.catalog.models.get(key)
    model = store.remember(
        f"{_role(store, stored.key)} model",
        stored.file,
        lambda: Model.load(store.models_folder / stored.file),
    )
    if model.analysis != store.catalog.analysis:
        raise NotFoundError(f"The model was trained with other analysis settings. {RETRAIN}")
    return stored.key, model


def _role(store: Store, key: int) -> str:
    """A server keeps both loaded."""
    return "current" if key == store.catalog.models.current_key else "candidate"


def load_predictor(store: Store, key: int | None = None) -> Predictor:
    """The current model, or the one with this key."""
    key, model = load_model(store, key)
    changes, snapshot = store.catalog.labels.changes, store.snapshot()

    def make() -> Predictor:
        return Predictor(model, read_overlay(store, snapshot, model), key)

    # Pages without labels have no say, so storing them keeps the predictor.
    version = min(snapshot.version, store.catalog.change_log.labelled_version)
    return store.remember(f"{_role(store, key)} predictor", (key, changes, version), make)


def current_predictors(store: Store, in_all_schemes: bool) -> dict[Store, Predictor]:
    """This scheme's, or those of all that have a model. While the catalog stands, it costs one query."""

    def load() -> dict[Store, Predictor]:
        others = store.schemes().values() if in_all_schemes else ()
        stores = [own for own in others if own.catalog.models.current_key] or [store]
        return {own: load_predictor(own) for own in stores}

    stamp = store.catalog.db.stamp
    # An index that is still catching up changes without the catalog.
    if store.remember("index is behind", stamp, lambda: store.is_behind(store.snapshot())):
        return load()
    return store.remember("current predictors", (stamp, in_all_schemes), load)


def read_overlay(store: Store, snapshot: Snapshot, model: Model, gone: bool = True) -> Overlay:
    """Without `gone`, the labelled pages that have gone from their sites have no say."""
    with store.catalog.db.read():
        labelled, known = Labelled.of(store, snapshot, outside=True), store.catalog.categories.names()
    trained, given = model.training_pages, labelled.given
    if trained is None:
        raise NotFoundError(f"The model was not trained in this collection. {RETRAIN}")
    places, standing = Freshness.of(labelled, trained)
    present = np.ones(len(places), bool) if gone else np.isin(labelled.rows, labelled.live_rows)
    standing[places[~present & (places >= 0)]] = False
    places[~present] = -1
    names = trained.class_names(known)
    names += sorted(set(labelled.classes) - set(names))
    in_use = np.isin(names, [*labelled.classes, *store.catalog.categories.declared()])

    live = fresh = None
    if references := model.classifier.fit.references:
        live = standing[trained.examples[references.index.rows]]
        # A page is heard if it, or a near-copy with its labels, is in the model and still stands.
        heard = trained.sampled_out.copy()
        heard[trained.examples] = True
        unheard = ~np.isin(labelled.copy_groups, labelled.copy_groups[np.isin(places, np.flatnonzero(heard))])
        if len(new := labelled.distinct(np.flatnonzero(unheard & present))):
            newest = np.sort(new[np.argsort(given.batches[new], kind="stable")[-_MOST_FRESH:]])
            reader = store.remember(
                "fresh counts", (snapshot.analysis, store.catalog.db.get("libraries")), GrowingCounts
            )
            fresh = _fresh(
                model, labelled, newest, reader.of(labelled.snapshot, labelled.rows[newest]), names
            )

    decisive = np.flatnonzero(present & ((places < 0) | (given.origins <= Origin.FILE)))
    decisive = decisive[np.argsort(-given.batches[decisive], kind="stable")]
    sketches = labelled.snapshot.column("sketches", labelled.rows[decisive])
    corrections = Corrections(given.pages[decisive], labelled.labels(decisive), sketches, Bands.of(sketches))
    return Overlay(names, in_use, live, fresh, corrections if len(decisive) else None)


def _fresh(
    model: Model, labelled: Labelled, places: np.ndarray, counts: TermCounts, names: list[str]
) -> Fresh:
    vectoriser = model.classifier.fit.vectoriser
    keys = counts.keys[vectoriser.field_weights[fields_of(counts.keys)] > 0]
    vectors = vectoriser.transform(counts, onto=keys)
    references = reference_set(vectors, targets_of(labelled.labels(places), names), model.classifier.settings)
    pages = labelled.given.pages[places][references.index.rows]
    return Fresh(spell(labelled.snapshot, keys), references, pages)


def category_confidence(store: Store, block: "Block", category: str) -> np.ndarray:
    """The probability that each page of the block lies in the category's subtree."""
    predictor = load_predictor(store)
    category = respeller(predictor.categories)(category)
    if category not in predictor.categories:
        raise NotFoundError(f"The model has no category {category!r}. `pagekin info` lists them.")
    return predictor.predict(segment_counts(block.segment)).shares[:, predictor.categories.index(category)]
