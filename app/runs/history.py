"""`runs` and `rollback`."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pagekin.admin.rebuild import retraining_notes
from pagekin.classifier.evaluation.metrics import Evaluation
from pagekin.core.errors import NotFoundError
from pagekin.indexer.arrayfile import ArrayFile
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.runs import StoredRun
from pagekin.runs.moves import Difference, Move
from pagekin.store.store import Store


@dataclass
class Run:
    run: int | None  # None for a dry run
    model: int
    settings: dict[str, Any]
    pages: int = 0
    changed: int = 0
    moves: list[Move] = field(default_factory=list)
    confidence_before: float | None = None  # the means over these pages
    confidence_after: float | None = None
    held_out_before: float | None = None  # the models' held-out accuracy
    held_out_after: float | None = None
    interval_before: tuple[float, float] | None = None  # of those accuracies, at 95%
    interval_after: tuple[float, float] | None = None
    scope: str = ""  # which pages `held_out_after` speaks for
    coverage: float | None = None  # the share of pages that a precision's threshold was expected to keep
    resumed: int = 0  # pages that an interrupted job had done
    state: str = "current"  # or kept, unfinished, dry run
    created: str = ""
    unknown: int | None = None  # of `pages`, those that got no category; None if that was not recorded


@dataclass
class RolledBack:
    run: int | None
    model: int
    from_run: int | None
    from_model: int
    notes: list[str]


def runs(store: Store) -> list[Run]:
    """The newest first."""
    catalog = store.catalog
    with catalog.db.read():
        return [_described(catalog, run) for run in catalog.runs.all().values()]


def _described(catalog: Catalog, stored: StoredRun) -> Run:
    run = Run(**stored.report) if stored.report else Run(stored.key, stored.model, {})
    if not stored.report:
        run.pages = len(catalog.predictions.read(stored.key, inherited=False))
    run.moves = [
        Move(
            None if m["before"] is None else tuple(m["before"]), tuple(m["after"]), m["pages"], m["examples"]
        )
        for m in stored.report.get("moves", ())
    ]
    if run.held_out_after is not None and (scores := held_out_scores(catalog, run.model)):
        run.interval_after, run.scope = scores.interval, scores.scope
    if run.interval_before:
        run.interval_before = run.interval_before[0], run.interval_before[1]  # JSON made it a list
    run.created, run.state = stored.created, "kept" if stored.finished else "unfinished"
    if stored.key == catalog.predictions.current_run:
        run.state = "current"
    return run


def changed_in(store: Store, key: int) -> np.ndarray:
    """The keys of the pages that a run gave other labels than the run before it, ascending."""
    catalog = store.catalog
    with catalog.db.read():
        parent = catalog.runs.get(key).parent
        if parent and parent not in catalog.runs.all():
            raise NotFoundError(f"The run before run {key} has been pruned. Export all pages instead.")
        before, after = catalog.predictions.read(parent), catalog.predictions.read(key)
        return Difference(before, after, catalog.categories.label_sets()).changed_pages


def rollback(store: Store, to: int | None = None) -> RolledBack:
    """Takes back the last `reclassify`, or a `train` that came after it, or else goes to the run `to`."""
    catalog = store.catalog
    with store.model_lock("rollback"), catalog.db.write():
        before = catalog.predictions.current_run, catalog.models.get().key
        run, model = (to, catalog.runs.get(to).model) if to is not None else _step_back(catalog, *before)
        remedy = "Nothing was rolled back. `--to RUN` can go to a run of another model."
        ArrayFile(store.models_folder / catalog.models.get(model).file, remedy).verify()
        catalog.runs.use(run)
        catalog.models.use(model)
    return RolledBack(run, model, *before, retraining_notes(store))


def _step_back(catalog: Catalog, run: int | None, model: int) -> tuple[int | None, int]:
    kept = catalog.runs.all()
    if run is None or kept[run].model != model:
        if earlier := catalog.models.previous_key or (run and kept[run].model):
            return run, earlier
    elif (parent := kept[run].parent) is None:
        return None, model
    elif parent in kept:
        return parent, kept[parent].model
    raise NotFoundError("Nothing earlier is kept, so nothing was rolled back. `pagekin runs` lists the runs.")


def held_out_scores(catalog: Catalog, model: int) -> Evaluation | None:
    with suppress(NotFoundError):
        if stored := catalog.models.get(model).report["held_out"]:
            return Evaluation.from_dict(stored)
    return None
