"""`pagekin.PageClassifier`: `train` and `classify` as a scikit-learn classifier of texts or pages."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from pagekin.classifier.inference.overlay import Overlay
from pagekin.classifier.inference.scoring import score
from pagekin.classifier.model import Model
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.checking import check_settings
from pagekin.core.errors import InputError
from pagekin.core.page import Page, Record
from pagekin.corpora.fields import MAPPINGS, record_from
from pagekin.corpora.options import ReadOptions
from pagekin.indexer.analysis.settings import Analysis
from pagekin.ingest.add import add
from pagekin.ingest.analysing import analyse_block
from pagekin.ingest.inputs import refuse
from pagekin.ingest.parsing import record_size
from pagekin.models.predicting import load_model
from pagekin.models.train import train
from pagekin.parallel.workers import Workers, in_blocks
from pagekin.store.store import Store

_WITHOUT_LABELS = ReadOptions(ignore_labels=True)


class PageClassifier(ClassifierMixin, BaseEstimator):
    """Classifies texts, or pages given as dicts. A row whose label is -1 is learned from as unlabelled.

    The settings are those of `pagekin train`, and None leaves one to be tuned. `n_jobs` is the number of
    processes that read pages.
    """

    def __init__(
        self,
        method: str = "hybrid",
        *,
        k: int | None = None,
        weighting: str | None = None,
        select: str | None = None,
        vote: str | None = None,
        distance: str | None = None,
        segmenter: str = "rjieba",
        n_jobs: int | None = None,
    ) -> None:
        self.method, self.k, self.weighting, self.select = method, k, weighting, select
        self.vote, self.distance, self.segmenter, self.n_jobs = vote, distance, segmenter, n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.dict = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        records = [Record(own.page, own.html, place=own.place) for own in _records(X)]  # no clashing ids
        y = column_or_1d(y, warn=True)
        check_consistent_length(records, y)
        # Among strings, NumPy makes -1 a string too.
        labelled = np.array([label not in (-1, "-1") for label in y.tolist()], bool)
        if not labelled.any():
            raise ValueError("No row has a label. Give at least one label other than -1.")
        check_classification_targets(given := np.array(y[labelled].tolist()))
        self.classes_, columns = np.unique(given, return_inverse=True)
        # Numbers stand in for the labels, which a collection would read as a tree and without regard to case.
        for row, column in zip(np.flatnonzero(labelled).tolist(), columns.tolist(), strict=True):
            records[row].labels = (f"{column:04}",)
        self.model_ = self._train(records)
        self.priors_ = np.bincount(columns) / len(columns)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The largest in a row is the page's confidence. What that leaves is shared among all classes."""
        check_is_fitted(self)
        model, parts = self.model_, [np.empty((0, len(self.model_.classes)))]
        task, overlay = partial(analyse_block, model.analysis), Overlay.unchanged(model.classes)
        for _, counts, skips, _ in Workers(effective_n_jobs(self.n_jobs)).map(
            task, in_blocks(_records(X), record_size)
        ):
            for skip in skips:
                refuse(skip)
            parts.append(score(model.classifier, overlay, counts, exact=False).shares)
        shares = np.zeros((sum(map(len, parts)), len(self.classes_)))
        shares[:, list(map(int, model.classes))] = np.concatenate(parts)
        shares[~shares.any(axis=1)] = self.priors_
        shares += np.maximum(1 - shares.sum(axis=1, keepdims=True), 0) / shares.shape[1]
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """Every row gets its likeliest class. None is called unknown."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _train(self, records: list[Record]) -> Model:
        names = ("method", "k", "weighting", "select", "vote", "distance")
        # A parameter grid gives NumPy's numbers.
        settings = Settings.chosen(**{name: np.asarray(getattr(self, name)).item() for name in names})
        check_settings(settings)
        scratch = tempfile.TemporaryDirectory(prefix="pagekin-", ignore_cleanup_errors=True)
        with scratch as folder, closing(Store(Path(folder))) as store:
            store.create(Analysis(self.segmenter))
            for skip in add(store, records, jobs=effective_n_jobs(self.n_jobs)).skips:
                refuse(skip)
            train(store, settings)
            return deepcopy(load_model(store)[1])  # its arrays are mapped from a file that is about to go


def _records(X: Any) -> Iterator[Record]:
    if isinstance(X, str | bytes | Mapping):
        raise ValueError("X must be a sequence of texts or pages, not a single one.")
    if hasattr(X, "columns"):  # a data frame, whose rows are pages
        X = X.astype(object).where(X.notna(), None).to_dict("records")
    for number, item in enumerate(X):
        place = f"row {number}"
        if isinstance(item, str):
            yield Record(Page(place, text=item.encode(errors="replace").decode()), place=place)
        elif isinstance(item, MAPPINGS):
            try:
                record = record_from(item, place, "", _WITHOUT_LABELS)
            except InputError as error:
                raise ValueError(f"Row {number} is no page. {error}") from None
            record.page.id = place
            yield record
        else:
            raise ValueError(
                f"Row {number} is a {type(item).__name__}. Give a text, or a dict such as {{'text': ...}}."
            )
