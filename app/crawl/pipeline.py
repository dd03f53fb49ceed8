"""Moves URLs through a crawl's stages: fetch, read, prepare a block, commit.

The fetcher's thread and the workers only compute. This thread alone touches the collection.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from pagekin.crawl.result import Crawled
from pagekin.crawl.storing import Storer, records_of
from pagekin.crawler.fetch.fetcher import Fetcher
from pagekin.crawler.frontier.frontier import LEADING_PRIORITY, Frontier
from pagekin.crawler.frontier.scope import site_key
from pagekin.crawler.frontier.spider import Spider
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.reading import read_responses
from pagekin.crawler.visit import Outcome, Response, Visit
from pagekin.indexer.catalog.database import Database
from pagekin.ingest.blocks import Block, prepare_block
from pagekin.ingest.brake import FEWEST
from pagekin.parallel.workers import BLOCK_CHARACTERS, Progress, core_count, process_pool

COMMIT_SECONDS = 1.0  # each commit writes a segment
SITES_AT_ONCE = 200
_AHEAD_WITH_DELAY = 4  # URLs of one site under way: enough to bridge a commit
_AHEAD_WHEN_CHOOSING = 8  # few, so that each choice uses what the last pages showed
_AHEAD = 128
_MOST_UNREAD = 1024  # URLs handed out and not yet read
_MOST_UNREAD_BYTES = 64 << 20
_READ_BATCH = 32
_PAGES_BEFORE_PROCESSES = 40  # a small crawl is over before they could start


class Pipeline:
    def __init__(
        self,
        db: Database,
        frontier: Frontier,
        spider: Spider,
        fetcher: Fetcher,
        storer: Storer,
        options: CrawlOptions,
        result: Crawled,
    ) -> None:
        self._db, self._frontier, self._spider, self._fetcher = db, frontier, spider, fetcher
        self._storer, self._options, self._result = storer, options, result
        self._workers = core_count(options.jobs)
        self._finished: SimpleQueue[tuple[Callable[[Any], None], Future]] = SimpleQueue()
        chooses = options.focus or options.is_budgeted_refresh
        self._ahead = _AHEAD_WITH_DELAY if options.delay else _AHEAD_WHEN_CHOOSING if chooses else _AHEAD
        # Under a depth limit the crawl goes level by level, so that each URL is met by its shortest way.
        self._level = 0 if options.depth is not None and not chooses else None
        self._kept = result.stored  # pages that are stored or sure to be
        self._spare = min(
            storer.suspects.count_earlier(), FEWEST
        )  # a second look at these is not charged to a budget
        self._by_site: Counter[str] = Counter()
        self._given_up: set[str] = set()
        self._fetching = self._unread = self._unread_bytes = self._reading = self._preparing = self._seen = 0
        self._fetched: list[tuple[Visit, Response]] = []
        self._read: list[Outcome] = []
        self._unstored: list[Outcome] = []
        self._block_started = 0.0
        self._block_characters = 0

    def run(self, deadline: float, progress: Progress) -> None:
        if self._options.is_budgeted_refresh:  # sitemaps tell where the budget is best spent
            self._frontier.least_priority = LEADING_PRIORITY
            self._drain(deadline, progress)
            self._frontier.least_priority = -math.inf
            self._frontier.find_sites()
        self._drain(deadline, progress)
        while self._storer.queue_replacements():
            self._drain(deadline, progress)

    def _drain(self, deadline: float, progress: Progress) -> None:
        self._thread = ThreadPoolExecutor(1)
        try:
            while True:
                late = time.monotonic() >= deadline
                with self._unsynced_write():
                    self._absorb()
                    if not late:
                        self._hand_out()
                self._start_reading()
                idle = self._unread == (self._fetching if late else 0)
                self._start_block(idle)
                progress(self._kept, self._options.max_pages)
                if idle and not (self._unstored or self._preparing):
                    break
                self._wait()
        finally:
            self._thread.shutdown(cancel_futures=True)
        if late or self._room() <= 0:
            self._result.stopped = "max_seconds" if late else "max_pages"

    def _room(self) -> int:
        room = (
            _MOST_UNREAD
            if self._options.max_pages is None
            else self._options.max_pages + self._spare - self._kept
        )
        return min(room, _MOST_UNREAD) - self._unread

    def _hand_out(self) -> None:
        if self._unread_bytes > _MOST_UNREAD_BYTES or self._preparing > self._workers + 1:
            return
        while self._room() > 0:
            sites = list(islice(self._frontier.sites, SITES_AT_ONCE))
            share = max(1, self._room() // max(1, len(sites)))
            for site in sites:
                self._hand_out_site(site, min(share, self._room(), self._ahead - self._by_site[site]))
            if self._unread or self._by_site:
                return
            if not self._frontier.sites and not self._next_level():
                return

    def _hand_out_site(self, site: str, count: int) -> None:
        if site in self._given_up:
            self._frontier.sites.pop(site)
        elif count > 0:
            for visit in self._frontier.take(site, count, self._level):
                self._by_site[site] += 1
                self._fetching += 1
                self._unread += 1
                self._then(self._fetcher.submit(visit), partial(self._on_fetched, visit))

    def _next_level(self) -> bool:
        if self._level is None:
            return False
        self._level += 1
        self._frontier.find_sites()
        return bool(self._frontier.sites.keys() - self._given_up)

    def _on_fetched(self, visit: Visit, response: Response) -> None:
        self._fetching -= 1
        self._seen += 1
        self._unread_bytes += len(response.body)
        self._fetched.append((visit, response))
        if self._storer.archive:
            self._storer.archive.write(visit.url, response)
        site = site_key(visit.url)
        if site not in self._given_up and (why := self._fetcher.given_up(site)):
            self._given_up.add(site)
            self._result.advice.append(f"{site} was left for a later run: {why}.")
            self._result.failure = True

    def _start_reading(self) -> None:
        # Batches grow while the workers are busy, and stay small, so quick, while they are not.
        while self._fetched and (self._reading < self._workers or len(self._fetched) >= _READ_BATCH):
            batch, self._fetched = self._fetched[:_READ_BATCH], self._fetched[_READ_BATCH:]
            self._reading += 1
            size = sum(len(response.body) for _, response in batch)
            self._then(self._compute(read_responses, batch), partial(self._on_read, size))

    def _on_read(self, size: int, outcomes: list[Outcome]) -> None:
        self._reading -= 1
        self._unread_bytes -= size
        self._read += outcomes

    def _absorb(self) -> None:
        if not self._unstored:
            self._block_started = time.monotonic()
        for outcome in self._read:
            self._spider.absorb(outcome)
            self._kept += outcome.reason is None
            self._block_characters += len(outcome.page.text) if outcome.page else 0
        self._unread -= len(self._read)
        if not self._options.focus:
            self._release(self._read)
        self._unstored += self._read
        self._read = []

    def _release(self, outcomes: list[Outcome]) -> None:
        """Makes room for more of their sites, now that their links have their place in the queue."""
        self._by_site -= Counter(site_key(outcome.visit.url) for outcome in outcomes)

    def _start_block(self, idle: bool) -> None:
        due = time.monotonic() - self._block_started >= COMMIT_SECONDS
        if self._unstored and (idle or due or self._block_characters >= BLOCK_CHARACTERS):
            outcomes, self._unstored, self._block_characters = self._unstored, [], 0
            self._preparing += 1
            prepared = self._compute(prepare_block, self._storer.analysis, records_of(outcomes))
            self._then(prepared, partial(self._on_prepared, outcomes))

    def _on_prepared(self, outcomes: list[Outcome], block: Block) -> None:
        self._preparing -= 1
        self._storer.commit(outcomes, block)
        if self._options.focus:
            self._release(outcomes)

    def _compute(self, task: Callable, *arguments: Any) -> Future:
        in_processes = self._workers > 1 and self._seen + self._fetching > _PAGES_BEFORE_PROCESSES
        return (process_pool(self._workers) if in_processes else self._thread).submit(task, *arguments)

    def _then(self, future: Future, handle: Callable[[Any], None]) -> None:
        future.add_done_callback(lambda done: self._finished.put((handle, done)))

    def _wait(self) -> None:
        with suppress(Empty):
            finished = [self._finished.get(timeout=0.1)]
            finished += [self._finished.get() for _ in range(self._finished.qsize())]
            for handle, future in finished:
                handle(future.result())

    @contextmanager
    def _unsynced_write(self) -> Iterator[None]:
        """New links need not wait for the disk: the commit of their page syncs them too."""
        before = self._db.value("PRAGMA synchronous")
        self._db.execute("PRAGMA synchronous = NORMAL")
        try:
            with self._db.write():
                yield
        finally:
            self._db.execute(f"PRAGMA synchronous = {before}")
