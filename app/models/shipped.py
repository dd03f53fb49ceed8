"""A model that has left its collection: `export-model`, and `pagekin.Model`."""

import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np

from pagekin.classifier.inference.predictor import Predictor
from pagekin.classifier.inference.predictor_file import read_predictor, write_predictor
from pagekin.core.errors import InputError, UsageError
from pagekin.core.labels import NO_CATEGORY
from pagekin.core.page import Skip
from pagekin.corpora.options import Reading, ReadOptions
from pagekin.ingest.inputs import Inputs, read, refuse
from pagekin.labels.labelled import Labelled
from pagekin.models.classify import Classified, ClassifyOptions, classify
from pagekin.models.predicting import load_model, read_overlay
from pagekin.parallel.workers import BLOCK_PAGES, Workers
from pagekin.store.outputs import output_path
from pagekin.store.store import Store


@dataclass
class ExportedModel:
    path: str
    model: int
    categories: list[str]
    bytes: int
    gone: int  # labelled pages that were left out, because they have gone from their sites


class Model:
    """Classifies with a file that `export-model` wrote. Threads may share it, and it pickles."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        if (path := Path(path).expanduser()).is_dir():
            raise UsageError(
                f"{path} is a folder. `pagekin export-model` writes a collection's model to a file."
            )
        predictor, libraries = read_predictor(path)
        for name, installed in predictor.model.analysis.library_versions().items():
            if libraries.get(name) != installed:
                message = "%s was made with %s %s, and %s is installed. Some words may be cut differently."
                logging.getLogger("pagekin").warning(message, path, name, libraries.get(name), installed)
        return cls(predictor)

    @property
    def categories(self) -> list[str]:
        """Those that it can answer with, apart from their parents."""
        overlay = self._predictor.overlay
        return sorted(
            {name for name, used in zip(overlay.names, overlay.in_use, strict=True) if used} - {NO_CATEGORY}
        )

    @property
    def method(self) -> str:
        return self._predictor.model.classifier.settings.method

    @property
    def min_confidence(self) -> float:
        return self._predictor.model.min_confidence

    def classify(
        self,
        inputs: Inputs,
        *,
        exact: bool = False,
        explain: bool = False,
        min_confidence: float | None = None,
        on_skip: Callable[[Skip], None] | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        **reading: Unpack[Reading],
    ) -> list[Classified]:
        """All of `classify_lazily`, as a list."""
        return list(
            self.classify_lazily(
                inputs,
                exact=exact,
                explain=explain,
                min_confidence=min_confidence,
                on_skip=on_skip,
                jobs=jobs,
                scheduler=scheduler,
                **reading,
            )
        )

    def classify_lazily(
        self,
        inputs: Inputs,
        *,
        exact: bool = False,
        explain: bool = False,
        min_confidence: float | None = None,
        on_skip: Callable[[Skip], None] | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        **reading: Unpack[Reading],
    ) -> Iterator[Classified]:
        """An answer a page, in order, as from `Collection.classify_lazily`."""
        items, options = (
            read(inputs, ReadOptions(**reading), fetch=True),
            ClassifyOptions(exact, explain, min_confidence),
        )
        return classify(self._predictor, items, options, on_skip or refuse, Workers(jobs, scheduler))


def export_model(store: Store, path: str | os.PathLike[str], with_pages: bool) -> ExportedModel:
    path, (key, model), snapshot = output_path(path), load_model(store), store.snapshot()
    labelled = Labelled.of(store, snapshot, outside=True)
    present = labelled.given.pages[np.isin(labelled.rows, labelled.live_rows)]
    if len(labelled) and not len(present):
        raise InputError(
            "Every labelled page has gone from its site, and such pages are never exported. "
            "Label some pages that are still there, and train again."
        )
    overlay = read_overlay(store, snapshot, model, gone=False)
    for start in range(0, len(present) * with_pages, BLOCK_PAGES):
        pages = store.catalog.pages.get(present[start : start + BLOCK_PAGES])
        overlay.captions |= {number: (page.id, page.heading) for number, page in pages.items()}
    predictor = Predictor(model, overlay)
    write_predictor(path, predictor, store.catalog.db.get("libraries"))
    return ExportedModel(
        str(path), key, Model(predictor).categories, path.stat().st_size, len(labelled) - len(present)
    )
