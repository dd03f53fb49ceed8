"""`ask`: a language model labels the pages that `review` would choose, with training between rounds."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from pagekin.classifier.settings import Settings
from pagekin.core.errors import InputError, UsageError
from pagekin.core.labels import deepest
from pagekin.core.page import Page, Skip
from pagekin.indexer.catalog.labels import Edit, Labelling, Origin
from pagekin.labels.categories import categories
from pagekin.labels.chat import Endpoint, Prompt, UnansweredError
from pagekin.labels.review import review
from pagekin.models.train import train
from pagekin.parallel.workers import Progress
from pagekin.store.store import Store

MOST_PAGES = 100_000
_ROUNDS, _SMALLEST_ROUND = 5, 20
_FAILURES_IN_A_ROW = 10


@dataclass
class Asked:
    asked: int = 0
    labelled: int = 0  # those answered with "none" too
    failed: int = 0
    batch: int | None = None  # for undo
    characters: int = 0  # of the pages' titles and texts that were sent, or would be
    skips: list[Skip] = field(default_factory=list)  # why pages failed
    stopped: str = ""  # why it ended early
    prompt: list[dict[str, str]] = field(default_factory=list)  # in a dry run, the first request's messages
    dry_run: bool = False


def ask(
    store: Store, endpoint: Endpoint, model: str, pages: int, jobs: int, dry_run: bool, progress: Progress
) -> Asked:
    if not 1 <= pages <= MOST_PAGES or not 1 <= jobs <= 64:
        raise UsageError(f"--pages must be from 1 to {MOST_PAGES:,}, and --jobs from 1 to 64.")
    known = {own.name: own.about for own in categories(store) if own.declared or own.labelled}
    if len(names := deepest(tuple(known))) < 1:
        raise InputError(
            f"{store.path} has no categories to choose from. Name some with `pagekin categories`."
        )
    job = _Job(store, endpoint, Prompt({name: known[name] for name in names}), f"answers of {model}")
    if dry_run:
        return job.preview(pages)
    size = max(_SMALLEST_ROUND, math.ceil(pages / _ROUNDS))
    while not job.result.stopped and (chosen := job.choose(min(size, pages - job.result.asked))):
        before = job.result.labelled
        with ThreadPoolExecutor(jobs) as threads:
            try:
                for _ in threads.map(job.ask_about, chosen, chosen.values()):
                    progress(job.result.asked, pages)
            except BaseException:
                endpoint.stopped.set()  # the requests under way are paid for, so they still end
                raise
        if job.result.labelled > before:
            _retrain(store)
    return job.result


class _Job:
    def __init__(self, store: Store, endpoint: Endpoint, prompt: Prompt, note: str) -> None:
        self.store, self.endpoint, self.prompt, self.note = store, endpoint, prompt, note
        self.result, self._counting = Asked(), threading.Lock()
        self._seen: list[str] = []
        self._failures = 0  # in a row

    def choose(self, count: int) -> dict[int, Page]:
        """No page is asked about twice in one job."""
        if not count:
            return {}
        ids = [item.id for item in review(self.store, count, record=False, without=self._seen).to_label]
        self._seen += ids
        pages = self.store.catalog.pages
        return pages.get([page.key for page in pages.stored(ids).values()])

    def preview(self, count: int) -> Asked:
        messages = [self.prompt.messages(page) for page in self.choose(count).values()]
        characters = sum(len(own[-1]["content"]) for own in messages)
        return Asked(
            len(messages), characters=characters, prompt=messages[0] if messages else [], dry_run=True
        )

    def ask_about(self, key: int, page: Page) -> None:
        """Each answer is committed as it comes, so a kill loses none that has arrived."""
        if self.endpoint.stopped.is_set():
            return
        try:
            labels, trouble = self.endpoint.answer(self.prompt, page), None
        except (UnansweredError, InputError) as error:
            trouble = error
        with self._counting:
            result = self.result
            result.asked += 1
            result.characters += len(self.prompt.messages(page)[-1]["content"])
            self._failures = self._failures + 1 if trouble else 0
            if trouble is None:
                self._store(key, labels)
                return
            result.failed += 1
            result.skips.append(Skip(page.id, str(trouble)))
            if isinstance(trouble, InputError) or self._failures >= _FAILURES_IN_A_ROW:
                result.stopped = result.stopped or str(trouble)
                self.endpoint.stopped.set()

    def _store(self, key: int, labels: tuple[str, ...]) -> None:
        catalog = self.store.catalog
        with catalog.db.write():
            since = catalog.labels.of([key]).get(key)  # someone may have labelled or removed it meanwhile
            if catalog.pages.versions([key]) and not (since and since.is_decided):
                labelling = Labelling(key, labels, Origin.MODEL, edit=Edit.REPLACE if labels else Edit.NONE)
                self.result.batch = catalog.labels.write([labelling], self.note, self.result.batch)
                self.result.labelled += 1


def _retrain(store: Store) -> None:
    """With what the user chose for the current model. Too few answers for a model are no reason to stop."""
    models = store.catalog.models
    report = models.get().report if models.current_key else {}
    chosen = report.get("settings", {"given": []})
    with suppress(InputError):
        train(
            store,
            Settings.chosen(**{name: chosen[name] for name in chosen["given"]}),
            report.get("min_confidence"),
        )
