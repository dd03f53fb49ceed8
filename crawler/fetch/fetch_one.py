"""One URL to one record, under the same rules as a crawl."""

from contextlib import closing

from pagekin.core.page import Page, Record, Skip
from pagekin.core.urls import normalise_url
from pagekin.crawler.fetch.addresses import starts_in_public
from pagekin.crawler.fetch.fetcher import Fetcher
from pagekin.crawler.fetch.logins import read_logins
from pagekin.crawler.frontier.scope import Scope
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.reading import read_response
from pagekin.crawler.reasons import Reason, explain
from pagekin.crawler.visit import Kind, Visit


def fetch_record(url: str) -> Record | Skip:
    """The record has the URL where the redirects end. Nothing is indexed, so noindex does not apply."""
    options = CrawlOptions(delay=0)
    scope = Scope((), options)
    visit = Visit(normalise_url(url), Kind.LISTED)
    public_only = starts_in_public([visit.url]) is not False
    with closing(Fetcher(options, scope, public_only, read_logins(None).for_crawl([visit.url]))) as fetcher:
        while not (refusal := scope.refusal(visit)):
            response = fetcher.submit(visit).result()
            outcome = read_response(visit, response)
            if outcome.target:
                visit = Visit(outcome.target, Kind.LISTED, redirects=visit.redirects + 1)
            elif outcome.reason and outcome.reason not in (Reason.NOINDEX, Reason.EMPTY):
                return Skip(url, explain(outcome.reason, outcome.detail))
            else:
                page = Page(visit.url, visit.url)
                return Record(page, response.body, response.content_type, source="crawl", place=url)
    return Skip(url, explain(refusal, visit.url if visit.redirects else ""))
