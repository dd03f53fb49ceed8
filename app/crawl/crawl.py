"""`crawl`: from addresses to stored, indexed and classified pages."""

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import orjson

from pagekin.core.errors import UsageError
from pagekin.core.page import Record, Skip
from pagekin.core.urls import normalise_url
from pagekin.crawl.logins import logins_for
from pagekin.crawl.pipeline import Pipeline
from pagekin.crawl.result import Crawled
from pagekin.crawl.storing import Storer, check_focus
from pagekin.crawler.fetch.addresses import starts_in_public
from pagekin.crawler.fetch.archive import check_archive
from pagekin.crawler.fetch.fetcher import Fetcher
from pagekin.crawler.fetch.logins import Logins, read_logins
from pagekin.crawler.frontier.advice import diagnose
from pagekin.crawler.frontier.frontier import Frontier, crawl_names
from pagekin.crawler.frontier.schedule import start_refresh
from pagekin.crawler.frontier.scope import Scope, is_usable
from pagekin.crawler.frontier.spider import Spider
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.reasons import FAULTS, Reason, explain
from pagekin.crawler.visit import Kind, Visit
from pagekin.ingest.new_pages import new_pages_classified
from pagekin.parallel.workers import Progress, no_progress
from pagekin.store.locks import locked
from pagekin.store.store import Store

__all__ = ["CrawlOptions", "Crawled", "crawl", "seeds_from"]

_SCOPE = ("depth", "include", "exclude", "allow_sites", "follow_traps")
_REMEMBERED = (*_SCOPE, "sitemaps", "delay", "contact")
_NOTHING_MISSED = (
    Reason.REDIRECT,
    Reason.SITEMAP,
    Reason.DUPLICATE,
    Reason.EXCLUDED,
    Reason.NOINDEX,
    Reason.EMPTY,
)


def crawl(
    store: Store,
    urls: Sequence[str],
    options: CrawlOptions,
    listed: Iterable[Record | Skip] = (),
    progress: Progress = no_progress,
) -> Crawled:
    """Starts or resumes the crawl of these seeds and lists. Without any, resumes each earlier crawl."""
    seeds, result = seeds_from(urls), Crawled()
    if options.public_only and (private := [url for url in seeds if starts_in_public([url]) is False]):
        raise UsageError(
            f"{private[0]} is at a private address. "
            "This server crawls those only if it is started with --allow-private."
        )
    given_logins = read_logins(options.login)
    if options.warc:
        check_archive(Path(options.warc))
    if options.focus:
        check_focus(store, options.focus)
    visits, sources = _read_list(listed, result)
    visits[:0] = [Visit(url, Kind.SEED) for url in seeds]
    if visits:
        names = [orjson.dumps({"seeds": sorted(seeds), "lists": sorted(sources)}).decode()]
    elif result.skipped:
        result.failure = True
        return result
    elif not (names := crawl_names(store.catalog.db)):
        raise UsageError("There is no crawl to resume. Give a URL, or a list of URLs with --from.")
    with store.catalog.db.write():
        frontiers = [Frontier(store.catalog.db, name) for name in names]
    deadline = time.monotonic() + (options.max_seconds or math.inf)
    # Without shares, a refresh would spend each night's budget on the first crawl.
    sizes = [frontier.size() + 1 for frontier in frontiers] if options.is_budgeted_refresh else []
    with new_pages_classified(store, result), store.catalog.db.explained():
        for number, (name, frontier) in enumerate(zip(names, frontiers, strict=True)):
            settings = options if visits else _as_before(options, frontier)
            share = sizes[number] / sum(sizes[number:]) if sizes else 1
            if options.max_pages:
                room = math.ceil(share * (options.max_pages - result.stored))
                settings = replace(settings, max_pages=result.stored + room)
            with locked(store.path / f"crawl-{frontier.crawl}.lock", "crawl", wait=0):
                scope = Scope(orjson.loads(name)["seeds"], settings)
                with store.catalog.db.write():
                    logins = logins_for(frontier, scope, visits, given_logins, settings, result)
                if logins is not None:
                    _start(store, frontier, scope, visits, settings)
                    until = (now := time.monotonic()) + share * (deadline - now)
                    _run(store, frontier, scope, logins, settings, result, until, progress)
                    _report(frontier, settings, result)
    if not (
        result.stored
        or result.failure
        or result.retired
        or result.labelled
        or result.stopped
        or result.advice
    ):
        result.advice.append("Nothing was left to fetch. --refresh visits the pages again.")
    result.notes += store.library_changes()
    return result


def seeds_from(urls: Sequence[str]) -> list[str]:
    seeds = {normalise_url(url): url for url in urls}
    for seed, given in seeds.items():
        if not is_usable(seed):
            raise UsageError(
                f"Cannot crawl {given!r}. Give an http:// or https:// address without a password, such as "
                "https://example.com/. For a file of URLs, use --from."
            )
    return list(seeds)


def _read_list(listed: Iterable[Record | Skip], result: Crawled) -> tuple[list[Visit], set[str]]:
    """Several rows for one URL give it several labels."""
    labels: dict[str, tuple[str, ...]] = {}
    sources = set()
    for item in listed:
        if isinstance(item, Record):
            url = normalise_url(item.page.url or item.page.id)
            if is_usable(url):
                labels[url] = tuple(dict.fromkeys(labels.get(url, ()) + item.labels))
                sources.add(item.source.encode(errors="replace").decode())
                continue
            item = Skip(
                item.place, "It has no http or https URL. Mend it, or name the column with --url-column."
            )
        result.leave_out(Reason.BAD_URL, item)
        result.failure |= item.failed
    return [Visit(url, Kind.LISTED, labels=own) for url, own in labels.items()], sources


def _as_before(options: CrawlOptions, frontier: Frontier) -> CrawlOptions:
    """The crawl's own settings, wherever none is given now."""
    defaults, before = CrawlOptions(), frontier.notes.get("options", {})
    kept = [
        name for name in _REMEMBERED if name in before and getattr(options, name) == getattr(defaults, name)
    ]
    return replace(options, **{name: before[name] for name in kept})


def _start(
    store: Store, frontier: Frontier, scope: Scope, visits: list[Visit], options: CrawlOptions
) -> None:
    notes = frontier.notes
    settings = orjson.loads(orjson.dumps({name: getattr(options, name) for name in _REMEMBERED}))
    same_scope = all(notes.get("options", {}).get(name) == settings[name] for name in _SCOPE)
    with store.catalog.db.write():
        frontier.start_run(options.refresh, scope.refusal if options.refresh or not same_scope else None)
        frontier.add(visits, scope.refusal)
        if options.refresh:
            start_refresh(frontier)
        frontier.note(options=settings, scheme=store.scheme if visits else notes.get("scheme"))


def _is_public_only(store: Store, frontier: Frontier, options: CrawlOptions) -> bool:
    """Once public, always so: a site must not turn a later run inward by changing its DNS record."""
    if options.public_only or options.allow_private:
        return options.public_only
    public = frontier.notes.get("public") or starts_in_public(list(frontier.named_urls()))
    with store.catalog.db.write():
        frontier.note(public=public)
    return public is not False


def _run(
    store: Store,
    frontier: Frontier,
    scope: Scope,
    logins: Logins,
    options: CrawlOptions,
    result: Crawled,
    deadline: float,
    progress: Progress,
) -> None:
    db, pages = store.catalog.db, store.catalog.pages
    with db.write():
        spider = Spider(frontier, scope, options, lambda url: url in pages.stored([url]))
    with (
        closing(Storer(store, frontier, spider, options, result)) as storer,
        closing(Fetcher(options, scope, _is_public_only(store, frontier, options), logins)) as fetcher,
    ):
        Pipeline(db, frontier, spider, fetcher, storer, options, result).run(deadline, progress)
        storer.end_run()


def _report(frontier: Frontier, options: CrawlOptions, result: Crawled) -> None:
    for url, kind, reason, detail in frontier.left_out(this_run=True):
        missed = kind in (Kind.SEED, Kind.LISTED) and reason not in _NOTHING_MISSED
        if reason is Reason.GONE and options.refresh:
            missed = False
        result.leave_out(reason, Skip(url, explain(reason, detail), missed or reason in FAULTS))
        result.failure |= missed
    if waiting := frontier.count_waiting():
        result.queued += waiting
    else:
        advice, ran_dry = diagnose(frontier, options)
        result.advice += advice
        result.failure |= ran_dry
    if not result.queued:
        result.stopped = ""
