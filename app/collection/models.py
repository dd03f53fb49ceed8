"""The methods of `Collection` that train, classify and score."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Unpack

from pagekin.collection.base import Base, Names, as_list, read_inputs
from pagekin.core.errors import UsageError

if TYPE_CHECKING:
    from pagekin.classifier.evaluation.metrics import Evaluation
    from pagekin.core.explanation import Terms
    from pagekin.core.page import Skip
    from pagekin.corpora.options import Reading
    from pagekin.ingest.inputs import Inputs
    from pagekin.models.classify import Classified
    from pagekin.models.compare import Comparison, Values
    from pagekin.models.embedding import EncoderChoice
    from pagekin.models.shipped import ExportedModel
    from pagekin.models.train import Training


class ModelMethods(Base):
    def train(
        self,
        method: str | None = None,
        *,
        k: int | None = None,
        weighting: str | None = None,
        select: str | None = None,
        vote: str | None = None,
        distance: str | None = None,
        threshold: str | None = None,
        min_confidence: float | None = None,
        precision: float | None = None,
        candidate: bool = False,
        encoder: EncoderChoice = None,
        embedding_progress: Callable[[int, int | None], None] | None = None,
        scheme: str | None = None,
    ) -> Training:
        """Makes a new current model, or a `candidate` for `apply`. Settings that are not given are tuned.

        The scheme remembers an `encoder`, which is a name on a hub or a folder, and `False` drops it.
        """
        from pagekin.classifier.settings import Settings
        from pagekin.models.train import train

        settings = Settings.chosen(
            method=method,
            k=k,
            weighting=weighting,
            select=select,
            vote=vote,
            distance=distance,
            threshold=threshold,
        )
        return train(
            self._store(scheme),
            settings,
            min_confidence,
            precision,
            self.progress,
            candidate,
            encoder,
            embedding_progress or self.progress,
        )

    def threshold_for(self, precision: float, *, scheme: str | None = None) -> tuple[float, float]:
        """The lowest confidence at which the labels support a precision, and the share of pages it covers."""
        from pagekin.classifier.decision.precision import check_thresholds
        from pagekin.models.precision import precision_threshold
        from pagekin.models.predicting import load_model

        check_thresholds(None, precision)
        return precision_threshold(self._store(scheme), load_model(self._store(scheme))[1], precision)

    def classify(
        self,
        inputs: Inputs,
        *,
        exact: bool = False,
        explain: bool = False,
        min_confidence: float | None = None,
        precision: float | None = None,
        on_skip: Callable[[Skip], None] | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        scheme: str | None = None,
        **reading: Unpack[Reading],
    ) -> list[Classified]:
        """All of `classify_lazily`, as a list."""
        return list(
            self.classify_lazily(
                inputs,
                exact=exact,
                explain=explain,
                min_confidence=min_confidence,
                precision=precision,
                on_skip=on_skip,
                jobs=jobs,
                scheduler=scheduler,
                scheme=scheme,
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
        precision: float | None = None,
        on_skip: Callable[[Skip], None] | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        scheme: str | None = None,
        **reading: Unpack[Reading],
    ) -> Iterator[Classified]:
        """An answer a page, in order. An input may be a URL. Unreadable input raises, unless `on_skip`."""
        from pagekin.classifier.decision.precision import check_thresholds
        from pagekin.ingest.inputs import refuse
        from pagekin.models.classify import ClassifyOptions, classify_in_schemes
        from pagekin.models.predicting import current_predictors
        from pagekin.parallel.workers import Workers

        check_thresholds(min_confidence, precision)
        predictors = current_predictors(self._store(scheme), scheme is None and self._scheme is None)
        options = {
            own: ClassifyOptions(
                exact,
                explain,
                min_confidence if precision is None else self.threshold_for(precision, scheme=own.scheme)[0],
            )
            for own in predictors
        }
        items = read_inputs(inputs, reading, fetch=True)
        return classify_in_schemes(predictors, options, items, on_skip or refuse, Workers(jobs, scheduler))

    def explain(
        self,
        page: str,
        *,
        categories: Names = (),
        against: Names = (),
        candidate: bool = False,
        scheme: str | None = None,
    ) -> Classified:
        """What the model says of the stored page with this id or URL, and why.

        With `categories`, the explanation argues for those and `against` those, whatever the answer.
        """
        from pagekin.models.classify import explain_stored

        return explain_stored(self._store(scheme), page, as_list(categories), as_list(against), candidate)

    def export_model(
        self, path: str | os.PathLike[str], *, with_pages: bool = False, scheme: str | None = None
    ) -> ExportedModel:
        """Writes the model, with the labels given since, to a file for `pagekin.Model`."""
        from pagekin.models.shipped import export_model

        return export_model(self._store(scheme), path, with_pages)

    def evaluate(
        self,
        inputs: Inputs | None = None,
        *,
        exact: bool = False,
        min_confidence: float | None = None,
        on_skip: Callable[[Skip], None] | None = None,
        scheme: str | None = None,
        **reading: Unpack[Reading],
    ) -> Evaluation:
        """Scores the model on labelled inputs, or with none by cross-validation."""
        from pagekin.ingest.inputs import refuse
        from pagekin.models.evaluate import cross_validate, evaluate

        if inputs is None:
            if min_confidence is not None:
                raise UsageError("A minimum confidence needs an input. `coverage` shows every threshold.")
            return cross_validate(self._store(scheme), exact, self.progress)
        return evaluate(
            self._store(scheme),
            read_inputs(inputs, reading, schemes=self._label_columns(scheme)),
            exact,
            min_confidence,
            on_skip or refuse,
            self.progress,
        )

    def terms(
        self, score: str = "chi2", *, categories: Names = (), limit: int = 20, scheme: str | None = None
    ) -> dict[str, Terms]:
        """Each category's most telling terms."""
        from pagekin.models.terms import terms

        return terms(self._store(scheme), score, as_list(categories), limit)

    def compare(
        self,
        inputs: Inputs | None = None,
        *,
        methods: Values = (),
        k: Values = (),
        votes: Values = (),
        weightings: Values = (),
        selections: Values = (),
        on_skip: Callable[[Skip], None] | None = None,
        reading: Reading | None = None,
        scheme: str | None = None,
    ) -> Comparison:
        """Scores methods on one split. It stores nothing."""
        from pagekin.ingest.inputs import refuse
        from pagekin.models.compare import compare

        items = (
            None
            if inputs is None
            else read_inputs(inputs, reading or {}, schemes=self._label_columns(scheme))
        )
        return compare(
            self._store(scheme),
            items,
            methods=methods,
            k=k,
            votes=votes,
            weightings=weightings,
            selections=selections,
            on_skip=on_skip or refuse,
            progress=self.progress,
        )
