"""The Python interface. Each method imports its job when called, so start-up stays fast."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pagekin.core.errors import UsageError
from pagekin.indexer.analysis.settings import Analysis
from pagekin.store import Store
from pagekin.word_lists import Words, with_choices

if TYPE_CHECKING:
    from whoosh.searching import Searcher

    from pagekin.classifier.metrics import Evaluation
    from pagekin.core.explanation import Terms
    from pagekin.core.page import Record, Skip
    from pagekin.indexer.catalog.labels import Batch
    from pagekin.indexer.search.results import Hit, Results
    from pagekin.jobs.backup import BackedUp
    from pagekin.jobs.check import Checked
    from pagekin.jobs.classify import Classified
    from pagekin.jobs.compare import Comparison
    from pagekin.jobs.crawl_result import Crawled
    from pagekin.jobs.export import StoredPage
    from pagekin.jobs.info import Info
    from pagekin.jobs.ingest import Added
    from pagekin.jobs.inputs import Inputs
    from pagekin.jobs.label import LabelResult
    from pagekin.jobs.rebuild import Rebuilt
    from pagekin.jobs.remove import Removed
    from pagekin.jobs.review import Review, ReviewItem
    from pagekin.jobs.runs import RolledBack, Run
    from pagekin.jobs.suggest import Group
    from pagekin.jobs.train import Training

    Names = str | Sequence[str]


class Collection:
    """Pages, labels, an index and models, in one folder. The first `add` or `crawl` makes it.

    `inputs` is a path, a dict such as `{"text": ..., "labels": [...]}`, or an iterable of them.
    `**reading` takes the fields of `pagekin.corpora.options.ReadOptions`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        segmenter: str | None = None,
        dictionary: Words | None = None,
        stop_words: Words | None = None,
        progress: Callable[[int, int | None], None] = lambda done, total: None,
    ) -> None:
        self.store, self.progress = Store(Path(path).expanduser().absolute()), progress
        recorded = self.store.catalog.analysis if self.store.exists else Analysis()
        self._analysis = with_choices(recorded, segmenter, dictionary, stop_words)
        if self.store.exists and self._analysis != recorded:
            raise UsageError(f"{path} was made with other analysis settings. `pagekin rebuild` changes them.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def add(
        self,
        inputs: Inputs,
        *,
        replace: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        **reading: Any,
    ) -> Added:
        """Stores and indexes pages. What cannot be read is in the result's `skips`."""
        from pagekin.jobs.add import add

        items = _read(inputs, reading)
        self.store.create(self._analysis)
        return add(self.store, items, replace, jobs, self.progress, scheduler)

    def crawl(
        self,
        urls: Names = (),
        *,
        listed: Inputs | None = None,
        reading: dict[str, Any] | None = None,
        **options: Any,
    ) -> Crawled:
        """Crawls from `urls` and fetches the `listed` ones; with neither, resumes the earlier crawls.

        `options` takes the fields of `pagekin.crawler.options.CrawlOptions`.
        """
        from pagekin.jobs.catching_up import predictions_caught_up
        from pagekin.jobs.crawl import CrawlOptions, crawl, seeds_from

        seeds, settings = seeds_from(_many(urls)), CrawlOptions(**options)
        rows = [] if listed is None else list(_read(listed, {**(reading or {}), "require_text": False}))
        if listed is not None and not rows:
            raise UsageError("The list holds no URLs. Give one a line, or a column of them.")
        if (seeds or rows) and not settings.focus:
            self.store.create(self._analysis)
        with predictions_caught_up(self.store):
            return crawl(self.store, seeds, settings, rows, self.progress)

    def remove(
        self,
        pages: Names = (),
        *,
        sites: Names = (),
        query: str | None = None,
        labelled: bool = False,
        dry_run: bool = False,
    ) -> Removed:
        """Deletes pages. If any has a label, nothing is deleted unless `labelled` is true."""
        from pagekin.jobs.remove import remove

        return remove(self.store, _many(pages), _many(sites), query, labelled, dry_run)

    def label(
        self,
        labels: Names = (),
        *,
        pages: Names = (),
        url_prefix: str | None = None,
        query: str | None = None,
        **manner: bool,
    ) -> LabelResult:
        """Labels pages by id or URL, by prefix or by query. `manner`: add, remove, force, dry_run."""
        from pagekin.jobs.label import Manner, label

        return label(self.store, _many(labels), Manner(**manner), _many(pages), url_prefix, query)

    def label_from(
        self,
        inputs: Inputs,
        *,
        add: bool = False,
        remove: bool = False,
        dry_run: bool = False,
        **reading: Any,
    ) -> LabelResult:
        """Labels stored pages from rows that hold an id or URL, and labels."""
        from pagekin.jobs.label import Manner, label_from

        items = _read(inputs, reading | {"require_text": False})
        note = str(inputs) if isinstance(inputs, str | os.PathLike) else "the list"
        return label_from(self.store, items, Manner(add, remove, dry_run=dry_run), note)

    def rename(self, old: str, new: str, *, dry_run: bool = False) -> LabelResult:
        """Renames a category and its subtree. A name that is taken merges the two."""
        from pagekin.jobs.label import rename

        return rename(self.store, old, new, dry_run)

    def undo(self, batch: int | None = None, *, dry_run: bool = False) -> Batch:
        """Takes back a batch of labels or a rename, by default the newest."""
        return self.store.catalog.labels.undo(batch, dry_run)

    def batches(self, limit: int = 20) -> list[Batch]:
        return self.store.catalog.labels.batches(limit)

    def train(
        self,
        method: str | None = None,
        *,
        min_confidence: float | None = None,
        precision: float | None = None,
        **settings: Any,
    ) -> Training:
        """Makes a new current model. `settings`: k, weighting, select, vote, distance, threshold."""
        from pagekin.classifier.settings import Settings
        from pagekin.jobs.train import train

        return train(
            self.store, Settings.chosen(method=method, **settings), min_confidence, precision, self.progress
        )

    def threshold_for(self, precision: float) -> tuple[float, float]:
        """The confidence at which held-out pages reached a precision, and the share of them it keeps."""
        from pagekin.classifier.metrics import check_thresholds, threshold_for
        from pagekin.jobs.predicting import load_model

        check_thresholds(None, precision)
        return threshold_for(load_model(self.store)[1].curve, precision)

    def classify(self, inputs: Inputs, **options: Any) -> list[Classified]:
        """All of `classify_lazily`, as a list."""
        return list(self.classify_lazily(inputs, **options))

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
        **reading: Any,
    ) -> Iterator[Classified]:
        """An answer a page, in order. An input may be a URL. Unreadable input raises, unless `on_skip`."""
        from pagekin.jobs.classify import Asking, classify
        from pagekin.jobs.inputs import refuse

        asking = Asking(exact, explain, min_confidence, precision)
        return classify(
            self.store, _read(inputs, reading, fetch=True), asking, on_skip or refuse, jobs, scheduler
        )

    def evaluate(
        self,
        inputs: Inputs | None = None,
        *,
        exact: bool = False,
        min_confidence: float | None = None,
        on_skip: Callable[[Skip], None] | None = None,
        **reading: Any,
    ) -> Evaluation:
        """Scores the model on labelled inputs, or with none by cross-validation."""
        from pagekin.jobs.evaluate import cross_validate, evaluate
        from pagekin.jobs.inputs import refuse

        if inputs is None:
            if min_confidence is not None:
                raise UsageError("A minimum confidence needs an input. `coverage` shows every threshold.")
            return cross_validate(self.store, exact, self.progress)
        return evaluate(
            self.store, _read(inputs, reading), exact, min_confidence, on_skip or refuse, self.progress
        )

    def reclassify(
        self,
        *,
        categories: Names = (),
        sites: Names = (),
        exact: bool = False,
        min_confidence: float | None = None,
        precision: float | None = None,
        dry_run: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        **limits: Any,
    ) -> Run:
        """Classifies the pages without a given label, as a new run. `limits`: query, below, unseen."""
        from pagekin.jobs.reclassify import Asking, Selection, Workers, reclassify

        selection = Selection(categories=_many(categories), sites=_many(sites), **limits)
        asking = Asking(exact, False, min_confidence, precision)
        return reclassify(self.store, selection, asking, dry_run, Workers(jobs, scheduler), self.progress)

    def runs(self) -> list[Run]:
        """The runs that are kept, the newest first."""
        from pagekin.jobs.runs import runs

        return runs(self.store)

    def rollback(self, to: int | None = None) -> RolledBack:
        """Goes back one step, or to the run `to`, with its model. Labels stay."""
        from pagekin.jobs.runs import rollback

        return rollback(self.store, to)

    def review(self, limit: int = 20) -> Review:
        """The labels likeliest to be wrong, and the pages most worth labelling."""
        from pagekin.jobs.review import review

        return review(self.store, limit)

    def audit(self, size: int, *, seed: int | None = None) -> list[ReviewItem]:
        """Draws unlabelled pages at random. Once labelled, they score the model in `info().audit`."""
        from pagekin.jobs.review import draw_audit

        return draw_audit(self.store, size, seed)

    def suggest(self, groups: int | None = None) -> list[Group]:
        """Clusters the unlabelled pages."""
        from pagekin.jobs.suggest import suggest

        return suggest(self.store, groups)

    def name_group(self, group: int, label: str, *, dry_run: bool = False) -> LabelResult:
        """Labels the pages of a group from the last `suggest`."""
        from pagekin.jobs.suggest import name_group

        return name_group(self.store, group, label, dry_run)

    def terms(self, score: str = "chi2", *, categories: Names = (), limit: int = 20) -> dict[str, Terms]:
        """Each category's most telling terms."""
        from pagekin.jobs.terms import terms

        return terms(self.store, score, _many(categories), limit)

    def compare(
        self, inputs: Inputs | None = None, *, reading: dict[str, Any] | None = None, **lists: Any
    ) -> Comparison:
        """Scores methods on one split. `lists`: methods, k, votes, weightings, selections."""
        from pagekin.jobs.compare import compare

        items = None if inputs is None else _read(inputs, reading or {})
        return compare(self.store, items, progress=self.progress, **lists)

    def search(
        self, query: str = "", *, categories: Names = (), sites: Names = (), **options: Any
    ) -> Results:
        """`options`: sources, sort, limit, offset, fold, snippets."""
        from pagekin.jobs.search import search

        return search(self.store, query, categories=_many(categories), sites=_many(sites), **options)

    def similar(self, page: str, limit: int = 10) -> list[Hit]:
        from pagekin.jobs.similar import similar

        return similar(self.store, page, limit)

    def page(self, page: str) -> StoredPage:
        """A stored page by id or URL, with its labels and prediction."""
        from pagekin.jobs.export import stored_page

        return stored_page(self.store, page)

    def export(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        format: str | None = None,
        text: bool = False,
        query: str = "",
        categories: Names = (),
        sites: Names = (),
        changed_in: int | None = None,
    ) -> int:
        """Writes JSON Lines or a table, to standard output if there is no path. Gives the number of pages."""
        from pagekin.jobs.export import chosen_keys, export

        keys = chosen_keys(self.store, query, _many(categories), _many(sites), changed_in)
        return export(self.store, Path(path) if path else None, keys, format, text)

    def info(self) -> Info:
        from pagekin.jobs.info import info

        return info(self.store)

    def check(self) -> Checked:
        """Verifies the catalog, the index and the models. Faults are in the result, each with its remedy."""
        from pagekin.jobs.check import check

        return check(self.store, self.progress)

    def rebuild(
        self,
        *,
        segmenter: str | None = None,
        dictionary: Words | None = None,
        stop_words: Words | None = None,
        jobs: int | None = None,
    ) -> Rebuilt:
        """Remakes the index from the catalog. An analysis setting that is given replaces the old one."""
        from pagekin.jobs.rebuild import rebuild

        analysis = with_choices(self.store.catalog.analysis, segmenter, dictionary, stop_words)
        return rebuild(self.store, analysis, jobs, self.progress)

    def backup(self, folder: str | os.PathLike[str]) -> BackedUp:
        """Copies the collection as it is at this moment into a new folder. Writers need not stop."""
        from pagekin.jobs.backup import backup

        return backup(self.store, Path(folder).expanduser().absolute())

    def whoosh_searcher(self) -> Searcher:
        """Whoosh's own `Searcher` over the index as it stands."""
        from pagekin.indexer.codec.searchers import whoosh_searcher

        return whoosh_searcher(self.store.snapshot(), self.store.catalog)


def _many(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _read(inputs: Inputs, reading: dict[str, Any], fetch: bool = False) -> Iterator[Record | Skip]:
    from pagekin.corpora.options import ReadOptions
    from pagekin.jobs.inputs import read

    return read(inputs, ReadOptions(**reading), fetch)
