"""Commits a crawl's pages together with its frontier, and classifies them."""

import time
from collections.abc import Sequence
from pathlib import Path

from pagekin.core.page import Page, Record
from pagekin.crawl.result import Crawled
from pagekin.crawler.fetch.archive import Archive
from pagekin.crawler.frontier.frontier import Frontier
from pagekin.crawler.frontier.spider import Spider
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.reasons import Reason
from pagekin.crawler.visit import Outcome
from pagekin.ingest.storing import Block, Ingest, prepare_block
from pagekin.runs.new_pages import predict_new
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
        self._ingest = Ingest(store, "crawl", result)
        self._settled = time.monotonic()
        self.analysis = store.catalog.analysis
        self.archive = Archive(Path(options.warc)) if options.warc else None

    def commit(self, outcomes: list[Outcome], block: Block) -> None:
        self.retire([o.visit.url for o in outcomes if o.reason in (Reason.GONE, Reason.NOINDEX)])
        focus = self._options.focus
        promise = _confidences(self._store, block, focus) if focus and block.arrivals else {}
        if self.archive:
            self.archive.sync()

        def update_frontier() -> None:
            self._frontier.finish(outcomes)
            for outcome in outcomes:
                if outcome.visit.url in promise:
                    self._spider.follow(outcome, promise[outcome.visit.url])

        pages = self._ingest.commit(block, update_frontier)
        self._result.unchanged += sum(not (o.page or o.reason) for o in outcomes)
        predict_new(self._store, block.segment, pages)
        if time.monotonic() - self._settled > _SETTLE_SECONDS:
            self.settle()

    def retire(self, urls: list[str]) -> None:
        """Takes pages out of the index. One that came from a file stays, unless this is a refresh."""
        pages = self._store.catalog.pages
        keys = [
            page.key
            for page in pages.stored(urls).values()
            if not page.retired and (page.source == SOURCE or self._options.refresh)
        ]
        if keys:
            with self._store.index_lock("crawl"):
                pages.remove(keys, retire=True)
            self._result.retired += len(keys)

    def settle(self) -> None:
        self._ingest.settle()
        self._settled = time.monotonic()

    def close(self) -> None:
        if self.archive:
            self.archive.close()
