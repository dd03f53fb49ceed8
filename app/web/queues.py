"""Keeps pages ready for labelling, and a candidate model up with the labels. Both take seconds."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from pagekin.collection import Collection
from pagekin.core.errors import ChangedError, NotFoundError, PagekinError
from pagekin.labels.review import ReviewItem

Kind = Literal["to_label", "suspects", "audit"]
_CHOSEN, _LOW = 20, 8  # pages
_PATIENCE = 0.15  # seconds that a request waits for pages, before it says that they are being chosen
_FRESH_SECONDS, _RETRY_SECONDS = 5, 30
_log = logging.getLogger(__name__)


class Chore:
    """Runs in a thread when asked. However often it is asked meanwhile, it then runs once more."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work, self._wanted, self._lock = work, False, threading.Lock()
        self.idle, self.error = threading.Event(), ""
        self.idle.set()
        self._ended = 0.0

    def rested(self, seconds: float) -> bool:
        return time.monotonic() - self._ended > seconds

    def request(self) -> None:
        with self._lock:
            self._wanted = True
            if self.idle.is_set():
                self.idle.clear()
                threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        while self._take():
            try:
                self._work()
                self.error = ""
            except (PagekinError, OSError) as error:
                self.error = str(error)
            except Exception:
                _log.exception("Work in the background failed.")
                self.error = "The job failed. The server's log says why."

    def _take(self) -> bool:
        with self._lock:
            wanted, self._wanted = self._wanted, False
            if not wanted:
                self._ended = time.monotonic()
                self.idle.set()
            return wanted


class Next(NamedTuple):
    item: ReviewItem | None
    is_choosing: bool = False  # there is no item yet, but there may be soon


class Queue:
    """The pages of one scheme that wait for a decision."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self.choosing, self.training = Chore(self._choose), Chore(self._train)
        self._items: dict[str, list[ReviewItem]] = {"to_label": [], "suspects": []}
        self._handled: set[str] = set()  # since the pages were last chosen
        self._model: int | None = None
        self._cursor: int | None = None  # as it was when they were chosen

    def first(self, kind: Kind) -> Next:
        if kind == "audit":
            skipped = set(self._collection.skipped())
            return Next(next((own for own in self._collection.audit_queue() if own.id not in skipped), None))
        if (model := self._collection.health().model) != self._model:
            self._model, self._cursor, self._items = model, None, {name: [] for name in self._items}
        for patience in (_PATIENCE, 0):
            found, left = self._head(kind), sum(item.id not in self._handled for item in self._items[kind])
            is_low = not found or (left <= _LOW and len(self._items[kind]) >= _CHOSEN)
            if is_low and self.choosing.idle.is_set() and self._is_stale():
                self.choosing.request()
            if found or not self.choosing.idle.wait(patience):
                return Next(found, not found)
        return Next(self._head(kind))

    def item(self, kind: Kind, page: str) -> ReviewItem | None:
        return next((item for item in self._items.get(kind, ()) if item.id == page), None)

    def handled(self, page: str) -> None:
        self._handled.add(page)

    def reopen(self) -> None:
        """Pages that had left the queue may belong in it again."""
        self._cursor = None

    def learn(self) -> None:
        """Trains a candidate, if one is due."""
        if not self.training.error or self.training.rested(_RETRY_SECONDS):
            self.training.request()

    def _is_stale(self) -> bool:
        if self._handled or self._cursor is None:
            return True
        # A crawl changes the collection all the time, and an empty queue must not wait for its end.
        return self._cursor != self._collection.cursor and self.choosing.rested(_FRESH_SECONDS)

    def _head(self, kind: Kind) -> ReviewItem | None:
        return next(filter(self._stands, self._items[kind]), None)

    def _stands(self, item: ReviewItem) -> bool:
        """Another tab or a command may have dealt with the page."""
        if item.id in self._handled:
            return False
        try:
            page = self._collection.page(item.id)
        except NotFoundError:
            return False
        return page.labels == item.labels and not page.label_none

    def _choose(self) -> None:
        self._cursor, earlier = self._collection.cursor, set(self._handled)
        try:
            skipped = self._collection.skipped()
            found = self._collection.review(_CHOSEN, record=False, candidate=True, without=skipped)
            self._items = {"to_label": found.to_label, "suspects": found.suspects}
        finally:
            self._handled -= earlier

    def _train(self) -> None:
        with suppress(ChangedError):  # someone trained meanwhile
            if self._collection.train_candidate():
                self.choosing.request()


class Queues:
    def __init__(self, collection: Collection) -> None:
        self._collection, self._by_scheme = collection, dict[str, Queue]()

    def of(self, scheme: str) -> Queue:
        return self._by_scheme.setdefault(scheme, Queue(self._collection.in_scheme(scheme)))
