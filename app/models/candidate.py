"""A candidate model follows the labels as they are given, and changes nothing until it is applied."""

from typing import Any, NamedTuple

from pagekin.admin.info import model_info
from pagekin.core.errors import ChangedError
from pagekin.labels.labelled import Labelled
from pagekin.store.store import Store

_FEWEST_LABELS = 3  # new ones, that are worth training on


class KeptOptions(NamedTuple):
    """What a person chose for the current model and its run, as keywords of the two methods."""

    train: dict[str, Any]
    reclassify: dict[str, Any]


def kept_options(store: Store) -> KeptOptions:
    catalog = store.catalog
    if not (model := catalog.models.current_key):
        return KeptOptions({}, {})
    report, run = catalog.models.get().report, catalog.runs.all().get(catalog.predictions.current_run or 0)
    train = {name: report["settings"][name] for name in report["settings"].get("given", ())}
    if threshold := next((name for name in ("precision", "min_confidence") if report.get(name)), None):
        train[threshold] = report[threshold]
    settings = run.settings if run and run.model == model else {}
    reclassify = {"exact": True} if settings.get("exact") else {}
    if settings.get("min_confidence") is not None:
        reclassify["min_confidence"] = settings["min_confidence"]
    return KeptOptions(train, reclassify)


def is_candidate_due(store: Store) -> bool:
    """Whether the labels have moved on enough from the newest model."""
    if key := store.catalog.models.newest_key:
        newest = model_info(store, key)
        return newest.retrain_due and not 0 < newest.changes < _FEWEST_LABELS
    labelled = Labelled.of(store, store.snapshot(), outside=True)
    classes = {*labelled.classes, *store.catalog.categories.declared()}
    return len(labelled) >= _FEWEST_LABELS and len(classes) > 1


def check_candidate(store: Store, key: int) -> None:
    if key != store.catalog.models.candidate_key:
        raise ChangedError("The new model has been replaced or applied since it was shown. Look at it again.")


def promote(store: Store, key: int) -> None:
    with store.model_lock("apply"), store.catalog.db.write():
        check_candidate(store, key)
        store.catalog.models.use(key)
