"""From a response to a page and its links. Pure, so it runs in any worker."""

from collections.abc import Sequence

from xxhash import xxh3_64_intdigest

from pagekin.core.errors import InputError
from pagekin.core.page import Page
from pagekin.core.urls import normalise_url
from pagekin.crawler.fetch.robots import header_directives
from pagekin.crawler.frontier.sitemaps import may_be_sitemap, read_sitemap
from pagekin.crawler.html.parse import parse_html
from pagekin.crawler.reasons import Reason
from pagekin.crawler.visit import Outcome, Response, Visit

_STUB_CHARACTERS = 500  # a page that says more is more than a signpost, whatever it refreshes to


def is_html(content_type: str) -> bool:
    return content_type.lower().lstrip().startswith(("text/html", "application/xhtml"))


def read_responses(fetched: Sequence[tuple[Visit, Response]]) -> list[Outcome]:
    return [read_response(visit, response) for visit, response in fetched]


def read_response(visit: Visit, response: Response) -> Outcome:
    outcome = Outcome(visit, sitemaps=response.sitemaps)
    if response.reason:
        return outcome.drop(response.reason, response.detail)
    if response.location:
        return _redirect(outcome, response.location, response.status in (301, 308))
    if response.status == 304:
        return outcome
    outcome.visit = visit._replace(
        etag=_validator(response, "etag"), modified=_validator(response, "last-modified")
    )
    try:
        if may_be_sitemap(visit, response.content_type):
            found = read_sitemap(response.body, visit.url)
            outcome.links, outcome.sitemaps, outcome.lastmods = (
                found.pages,
                tuple(found.sitemaps),
                found.lastmods,
            )
            return outcome.drop(Reason.SITEMAP if found.pages or found.sitemaps else Reason.NOT_HTML)
        return _read_page(outcome, response)
    except InputError as error:
        return outcome.drop(Reason.UNREADABLE, str(error))


def _read_page(outcome: Outcome, response: Response) -> Outcome:
    url = outcome.visit.url
    parsed = parse_html(response.body, url, response.content_type)
    directives = parsed.robots | header_directives(response.all("x-robots-tag"))
    if parsed.refresh and (target := normalise_url(parsed.refresh)) != url:
        if len(parsed.text) < _STUB_CHARACTERS:
            _redirect(outcome, target, permanent=True)
        else:
            parsed.links.append(target)
    if not directives & {"nofollow", "none"}:
        outcome.links, outcome.anchors = parsed.links, parsed.anchors
    if outcome.target:
        return outcome
    outcome.has_scripts = parsed.script_count > 0
    words = f"{parsed.title}\n{parsed.text}".encode(errors="replace")
    outcome.fingerprint = xxh3_64_intdigest(words) >> 1
    outcome.wording = xxh3_64_intdigest(words.translate(None, b"0123456789 \n")) >> 1
    if directives & {"noindex", "none"}:
        return outcome.drop(Reason.NOINDEX)
    if not (parsed.title or parsed.text):
        return outcome.drop(Reason.EMPTY)
    outcome.page = Page(url, url, parsed.title, parsed.text, parsed.headings, parsed.description, parsed.date)
    return outcome


def _redirect(outcome: Outcome, target: str, permanent: bool) -> Outcome:
    outcome.target, outcome.permanent = target, permanent
    return outcome.drop(Reason.REDIRECT, f"to {target}")


def _validator(response: Response, name: str) -> str:
    value = response.header(name)
    return value if value.isascii() and value.isprintable() else ""
