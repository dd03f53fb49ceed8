"""Keeps pages ready for labelling, and a candidate model up with the labels. Both take seconds."""

import logging
import threading
from collections.abc import Callable
from typing import Literal

from pagekin.collection import Collection
from pagekin.core.errors import NotFoundError, PagekinError
from pagekin.labels.review import ReviewItem

Kind = Literal["to_label", "suspects", "audit"]
_CHOSEN, _LOW = 20, 8  # pages
_PATIENCE = 0.15  # seconds that a request waits for pages, before it says that they are being chosen
_log = logging.getLogger(__name__)


class Chore:
    """Runs in a thread when asked. However often it is asked meanwhile, it then runs once more."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work, self._wanted, self._lock = work, False, threading.Lock()
        self.idle, self.error = threading.Event(), ""
        self.idle.set()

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
                self.idle.set()
            return wanted


class Queue:
    """The pages of one scheme that wait for a decision."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self.choosing, self.training = Chore(self._choose), Chore(self._train)
        self._items: dict[str, list[ReviewItem]] = {"to_label": [], "suspects": []}
        self._handled: set[str] = set()  # since the pages were last chosen
        self._state: tuple[int | None, int] | None = None  # the model and the cursor at that time

    def first(self, kind: Kind) -> ReviewItem | None:
        """None means that nothing waits, unless `choosing` is at work."""
        if kind == "audit":
            skipped = set(self._collection.skipped())
            return next((item for item in self._collection.audit_queue() if item.id not in skipped), None)
        state = self._now()
        if self._state and self._state[0] != state[0]:
            self._items = {name: [] for name in self._items}
        waiting = [item for item in self._items[kind] if item.id not in self._handled]
        found = next(filter(self._stands, waiting), None)
        is_low = not found or (len(waiting) <= _LOW and len(self._items[kind]) >= _CHOSEN)
        if is_low and (state != self._state or self._handled) and self.choosing.idle.is_set():
            self.choosing.request()
        if not found and self.choosing.idle.wait(_PATIENCE):
            return next(filter(self._stands, self._items[kind]), None)
        return found

    def item(self, kind: Kind, page: str) -> ReviewItem | None:
        return next((item for item in self._items.get(kind, ()) if item.id == page), None)

    def handled(self, page: str) -> None:
        self._handled.add(page)

    def forget(self) -> None:
        """The next request chooses the pages afresh."""
        self._state, self._handled = None, set()

    def _now(self) -> tuple[int | None, int]:
        return self._collection.health().model, self._collection.cursor

    def _stands(self, item: ReviewItem) -> bool:
        """Another tab or a command may have dealt with the page."""
        try:
            page = self._collection.page(item.id)
        except NotFoundError:
            return False
        return item.id not in self._handled and page.labels == item.labels and not page.label_none

    def _choose(self) -> None:
        self._state, earlier = self._now(), set(self._handled)
        try:
            found = self._collection.review(
                _CHOSEN, record=False, candidate=True, without=self._collection.skipped()
            )
            self._items = {"to_label": found.to_label, "suspects": found.suspects}
        finally:
            self._handled -= earlier

    def _train(self) -> None:
        if self._collection.train_candidate():
            self.choosing.request()


class Queues:
    def __init__(self, collection: Collection) -> None:
        self._collection, self._by_scheme = collection, dict[str, Queue]()

    def of(self, scheme: str) -> Queue:
        return self._by_scheme.setdefault(scheme, Queue(self._collection.in_scheme(scheme)))
