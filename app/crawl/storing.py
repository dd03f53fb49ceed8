"""Commits a crawl's pages together with its frontier, and classifies them."""

import time
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from pagekin.core.page import Page, Record
from pagekin.core.schemes import DEFAULT_SCHEME
from pagekin.crawl.labels import label_listed
from pagekin.crawl.result import Crawled
from pagekin.crawl.settling import LOSSES, judge, redirected
from pagekin.crawler.fetch.archive import Archive
from pagekin.crawler.frontier import schedule
from pagekin.crawler.frontier.frontier import Frontier
from pagekin.crawler.frontier.scope import site_key
from pagekin.crawler.frontier.spider import Spider
from pagekin.crawler.frontier.suspects import Suspects
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.reasons import Reason
from pagekin.crawler.visit import Outcome
from pagekin.indexer.catalog.pages import Retired, Stored
from pagekin.ingest.blocks import Arrival, Block, prepare_block
from pagekin.ingest.brake import Brake
from pagekin.ingest.new_pages import predict_new
from pagekin.ingest.retiring import retire
from pagekin.ingest.storing import Ingest
from pagekin.store.store import Store

SOURCE = "crawl"
_SETTLE_SECONDS = 30


def check_focus(store: Store, category: str) -> None:
    """Raises before anything is fetched, if there is no model or no such category."""
    block = prepare_block(store.catalog.analysis, [Record(Page("probe", text="probe"))])
    _confidences(store, block, category)


def _confidences(store: Store, block: Block, category: str) -> dict[str, float]:
    from pagekin.models.predicting import category_confidence

    values = category_confidence(store, block, category).tolist()
    return {arrival.packed.id: value for arrival, value in zip(block.arrivals, values, strict=True)}


def records_of(outcomes: Sequence[Outcome]) -> list[Record]:
    return [
        Record(
            o.page, None, "text/html", labels=o.visit.labels, source=SOURCE, place=o.page.url, links=o.anchors
        )
        for o in outcomes
        if o.page
    ]


class Storer:
    def __init__(
        self, store: Store, frontier: Frontier, spider: Spider, options: CrawlOptions, result: Crawled
    ) -> None:
        self._store, self._frontier, self._spider = store, frontier, spider
        self._options, self._result = options, result
        # The labels of a list stay in the scheme that it was given for.
        self._listed = store.in_scheme(frontier.notes.get("scheme") or DEFAULT_SCHEME, create=True)
        self._ingest = Ingest(self._listed, "crawl", result)
        self._brake = Brake(options.accept_changes)
        with store.catalog.db.write():
            self.suspects = Suspects(frontier, options.refresh)
        self._unfinished: dict[str, Outcome] = {}  # the suspects' visits, until the brake has judged
        self._replaced: set[str] = set()  # the suspects whose duplicates have had their second visit
        self._settled = time.monotonic()
        self.analysis = store.catalog.analysis
        self.archive = Archive(Path(options.warc)) if options.warc else None

    def commit(self, outcomes: list[Outcome], block: Block) -> None:
        stored = self._store.catalog.pages.stored(outcome.visit.url for outcome in outcomes)
        focus = self._options.focus
        promise = _confidences(self._store, block, focus) if focus and block.arrivals else {}
        if self.archive:
            self.archive.sync()

        def screen(arrival: Arrival, old: Page, new: Page) -> bool:
            return self._brake.screen(site_key(new.id), old, new, arrival)

        def update_frontier(changed: set[str]) -> None:
            suspects = {o.visit.url: o for o in outcomes if self._is_suspect(o, stored.get(o.visit.url))}
            self._unfinished |= {
                url: replace(o, page=None, links=[], anchors=[]) for url, o in suspects.items()
            }
            self.suspects.hold(suspects)
            self._finish([o for o in outcomes if o.visit.url not in suspects], changed, stored)
            for outcome in outcomes:
                if outcome.visit.url in promise:
                    self._spider.follow(outcome, promise[outcome.visit.url])

        pages = self._ingest.commit(block, update_frontier, screen)
        self._result.unchanged += sum(not (o.page or o.reason) for o in outcomes)
        predict_new(self._store, block.segment, pages, self._result)
        hidden = [stored.get(o.visit.url) for o in outcomes if o.reason is Reason.NOINDEX]
        if keys := [page.key for page in hidden if page and page.retired == Retired.GONE]:
            with self._store.index_lock("crawl"):
                self._store.remove_pages(keys, Retired.NOINDEX)
        if time.monotonic() - self._settled > _SETTLE_SECONDS:
            self.settle()

    def queue_replacements(self) -> bool:
        """A page that has moved may have been seen at its new URL first, and taken for a duplicate."""
        urls, self._replaced = self._unfinished.keys() - self._replaced, set(self._unfinished)
        with self._store.catalog.db.write():
            return bool(urls) and self.suspects.queue_duplicates_of(urls)

    def end_run(self) -> None:
        """Makes the changes that the brake lets through."""
        store, frontier, result = self._store, self._frontier, self._result
        held, vanished = judge(store, frontier, self.suspects, self._brake, self._unfinished, result)
        self._ingest.release(self._brake.released(held))
        retire(store, *vanished, result)
        passed = {url: outcome for url, outcome in self._unfinished.items() if url not in held}
        with store.catalog.db.write():
            self._finish(list(passed.values()), {url for url, o in passed.items() if not o.reason}, passed)
        moved = label_listed(self._listed.catalog, frontier, result)
        if (departures := redirected(store.catalog.pages, frontier, moved, self._may_retire)).fates:
            retire(store, *departures, result)
        with store.catalog.db.write():
            schedule.end_run(frontier)
        self.settle()

    def _is_suspect(self, outcome: Outcome, page: Stored | None) -> bool:
        if outcome.reason in LOSSES or outcome.permanent:
            return page is not None and self._may_retire(page)
        return outcome.visit.url in self._brake.suspects

    def _may_retire(self, page: Stored) -> bool:
        """A page that came from a file stays, unless this is a refresh."""
        return not page.retired and (page.source == SOURCE or self._options.refresh)

    def _finish(self, outcomes: list[Outcome], changed: set[str], stored: Container[str]) -> None:
        found = {o.visit.url: o.visit.url in changed for o in outcomes if not o.reason}
        self._frontier.finish(outcomes)
        schedule.note_visits(
            self._frontier, outcomes, {url: own for url, own in found.items() if url in stored}
        )
        self._store.catalog.pages.note_fetched(found)

    def settle(self) -> None:
        self._ingest.settle()
        self._settled = time.monotonic()

    def close(self) -> None:
        if self.archive:
            self.archive.close()
