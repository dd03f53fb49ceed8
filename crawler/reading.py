"""From a response to a page and its links. Pure, so it runs in any worker."""

import re
from collections.abc import Sequence

from xxhash import xxh3_64_intdigest

from pagekin.core.errors import InputError
from pagekin.core.page import Page
from pagekin.core.urls import is_url, join_url, normalise_url
from pagekin.crawler.content_types import holds_html, holds_sitemap
from pagekin.crawler.frontier.sitemaps import read_sitemap
from pagekin.crawler.html.directives import read_refresh, robots_directives
from pagekin.crawler.html.parse import STUB_CHARS, Parsed, parse_html
from pagekin.crawler.reasons import Reason
from pagekin.crawler.soft_404 import leads_to_error_page, says_not_found
from pagekin.crawler.visit import Kind, Outcome, Response, Visit

_NOINDEX, _NOFOLLOW = {"noindex", "none"}, {"nofollow", "none"}
_REDIRECT_SECONDS = 10  # a refresh that waits longer leaves time to read the page
_FOLLOWED_SECONDS = 60  # and one that waits longer still is for idle visitors, such as a logout
_PLEASE_WAIT = re.compile(
    r"redirect|loading|please wait|moved|跳[转轉]|加[载載]|稍[候后等]|正在[进進]入", re.IGNORECASE
)


def read_responses(fetched: Sequence[tuple[Visit, Response]]) -> list[Outcome]:
    return [read_response(visit, response) for visit, response in fetched]


def read_response(visit: Visit, response: Response) -> Outcome:
    outcome = Outcome(visit, sitemaps=response.sitemaps)
    if response.reason:
        return outcome.drop(response.reason, response.detail)
    if response.location:
        return _redirect(outcome, response.location, response.is_permanent)
    directives = robots_directives(response.all("x-robots-tag"))
    if response.status == 304:
        return outcome.drop(Reason.NOINDEX) if directives & _NOINDEX else outcome
    outcome.visit = visit._replace(
        etag=_validator(response, "etag"), modified=_validator(response, "last-modified")
    )
    try:
        if visit.kind is Kind.SITEMAP or (visit.kind is Kind.SEED and holds_sitemap(response)):
            found = read_sitemap(response.body, visit.url)
            outcome.links, outcome.sitemaps = found.pages, tuple(found.sitemaps)
            outcome.lastmods = found.lastmods
            return outcome.drop(Reason.SITEMAP if found.pages or found.sitemaps else Reason.NOT_HTML)
        if not holds_html(response.body, response.content_type):
            return outcome.drop(Reason.NOT_HTML)
        return _read_page(outcome, response, directives)
    except InputError as error:
        return outcome.drop(Reason.UNREADABLE, str(error))


def _read_page(outcome: Outcome, response: Response, directives: frozenset[str]) -> Outcome:
    url = outcome.visit.url
    parsed = parse_html(response.body, url, response.content_type)
    if says_not_found(parsed, url):
        return outcome.drop(Reason.GONE, "the page says so")
    onward = _follow_refresh(outcome, parsed, response.header("refresh")) + _follow_scripts(outcome, parsed)
    directives |= parsed.robots
    if not directives & _NOFOLLOW:
        outcome.links, outcome.anchors = parsed.links + onward, parsed.anchors
    if outcome.reason:
        return outcome
    outcome.has_scripts = parsed.script_count > 0
    words = f"{parsed.title}\n{parsed.text}".encode(errors="replace")
    outcome.fingerprint = xxh3_64_intdigest(words) >> 1
    outcome.wording = xxh3_64_intdigest(words.translate(None, b"0123456789 \n")) >> 1
    if directives & _NOINDEX:
        return outcome.drop(Reason.NOINDEX)
    if not (parsed.title or parsed.text):
        return outcome.drop(Reason.EMPTY)
    outcome.page = Page(url, url, parsed.title, parsed.text, parsed.headings, parsed.description, parsed.date)
    return outcome


def _follow_refresh(outcome: Outcome, parsed: Parsed, header: str) -> list[str]:
    """Makes the outcome a redirect, or else gives the refresh's target as one more link."""
    url = outcome.visit.url
    address, seconds = read_refresh(header) if header else (parsed.refresh, parsed.refresh_seconds)
    target = normalise_url(join_url(url, address)) if address else url
    if target == url or not is_url(target) or seconds > _FOLLOWED_SECONDS:
        return []
    if seconds > _REDIRECT_SECONDS or len(parsed.text) >= STUB_CHARS:
        return [target]
    _redirect(outcome, target, permanent=not seconds)
    return []


def _follow_scripts(outcome: Outcome, parsed: Parsed) -> list[str]:
    """The same for a short page's scripts. They often lead to a login, so their redirect is temporary."""
    targets = {normalise_url(url): is_sure for url, is_sure in parsed.script_redirects.items()}
    targets.pop(outcome.visit.url, None)
    if outcome.reason:
        return []
    if len(targets) == 1:
        ((target, is_sure),) = targets.items()
        if is_sure or not parsed.text or (len(parsed.text) < 100 and _PLEASE_WAIT.search(parsed.text)):
            _redirect(outcome, target, permanent=False)
            return []
    return list(targets)


def _redirect(outcome: Outcome, target: str, permanent: bool) -> Outcome:
    if leads_to_error_page(outcome.visit.url, target):
        return outcome.drop(Reason.GONE, f"it redirects to {target}")
    outcome.target, outcome.permanent = target, permanent
    return outcome.drop(Reason.REDIRECT, f"to {target}")


def _validator(response: Response, name: str) -> str:
    value = response.header(name)
    return value if value.isascii() and value.isprintable() else ""
