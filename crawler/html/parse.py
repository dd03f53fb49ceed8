"""From HTML to a page's fields: the one entry to this package."""

import re
from dataclasses import dataclass, field

from lxml import etree

from pagekin.core.errors import InputError
from pagekin.core.limits import MEGABYTE, PAGE_BYTES
from pagekin.core.page import Link
from pagekin.crawler.html.blocks import HEADINGS, Rendering
from pagekin.crawler.html.dates import find_date
from pagekin.crawler.html.decoding import decode_file, decode_response
from pagekin.crawler.html.directives import read_refresh, robots_directives, script_redirects
from pagekin.crawler.html.links import Resolver, find_links
from pagekin.crawler.html.main_text import main_lines
from pagekin.crawler.html.text import squeeze
from pagekin.crawler.html.threads import declares_thread
from pagekin.crawler.html.title import find_title
from pagekin.crawler.html.tree import REMEDY, Element, build_tree
from pagekin.crawler.options import ROBOT_NAME

STUB_CHARS = 500  # a page that says more is worth storing, wherever it sends its readers

_UNSEEN_TAGS = (
    *("template", "title", "svg", "select", "datalist", "textarea"),
    *("iframe", "noembed", "rt", "rp", "annotation"),
)
_HOST = re.compile(r"https?://(?:www\.)?([^/:?#]*)")


@dataclass(slots=True)
class Parsed:
    title: str = ""  # without the site's name
    text: str = ""  # the main text, a paragraph a line
    headings: str = ""  # one a line
    description: str = ""
    date: str = ""  # YYYY-MM-DD
    canonical: str = ""
    links: list[str] = field(default_factory=list)
    refresh: str = ""  # where a meta refresh leads
    robots: frozenset[str] = frozenset()
    script_count: int = 0
    anchors: list[Link] = field(default_factory=list)  # the links, each with its anchor text
    refresh_seconds: int = 0
    script_redirects: dict[str, bool] = field(
        default_factory=dict
    )  # of a short page: each URL, and if it is sure


def parse_html(
    html: str | bytes, url: str = "", content_type: str | None = None, *, links: bool = True
) -> Parsed:
    """Read a page. `content_type` is its HTTP header, or None for a saved file.

    Raises InputError for a page past a limit; the caller knows, and adds, where the page came from.
    """
    if len(html) > PAGE_BYTES:
        raise InputError(f"the page is larger than {PAGE_BYTES // MEGABYTE} MB; {REMEDY}")
    encoding = "utf-8"
    if isinstance(html, bytes):
        html, encoding = decode_file(html) if content_type is None else decode_response(html, content_type)
    root = build_tree(html)
    body = root.find("body")
    resolver = Resolver(root, url, encoding)
    meta, robots, refresh = _read_meta(root)
    refresh, seconds = read_refresh(refresh)
    scripts = list(root.iter("script"))
    linked_data = "".join(el.text or "" for el in scripts if el.get("type") == "application/ld+json")
    canonical = next(
        (el.get("href") for el in root.iter("link") if el.get("rel", "").lower() == "canonical"), ""
    )
    etree.strip_elements(body, "script", "style", with_tail=False)
    anchors = find_links(root, resolver) if links else []
    page = Parsed(
        description=meta.get("description") or meta.get("og:description", ""),
        canonical=resolver.resolve(canonical) if canonical else "",
        links=list(dict(anchors)),
        anchors=anchors,
        refresh=resolver.resolve(refresh) if refresh else "",
        refresh_seconds=seconds,
        robots=robots_directives(robots),
        script_count=len(scripts),
    )
    address = url or page.canonical
    host = _HOST.match(address)
    page.title = find_title(root, meta, host[1] if host else "")

    etree.strip_elements(body, *_UNSEEN_TAGS, with_tail=False)
    page.date = find_date(body, meta, linked_data, page.title, address)
    rendering = Rendering(body, prune=True)
    if not rendering.lines:
        rendering = Rendering(body, prune=False)
    lines = main_lines(rendering, page.title, bool(page.date), declares_thread(address, meta, linked_data))
    page.text = "\n".join(line.text for line in lines)
    page.headings = "\n".join(line.text for line in lines if line.block.tag in HEADINGS)
    if links and len(page.text) < STUB_CHARS:
        code = [body.get("onload", ""), *(el.text or "" for el in scripts)]
        found = script_redirects(code).items()
        page.script_redirects = {target: sure for to, sure in found if (target := resolver.resolve(to))}
    return page


def _read_meta(root: Element) -> tuple[dict[str, str], list[str], str]:
    """The first content of each name, the contents for robots, and the refresh."""
    meta: dict[str, str] = {}
    robots = []
    refresh = ""
    for element in root.iter("meta"):
        content = element.get("content")
        if not content:
            continue
        name = (
            (element.get("name") or element.get("property") or element.get("itemprop") or "").strip().lower()
        )
        if name in ("robots", ROBOT_NAME):
            robots.append(content)
        elif name:
            meta.setdefault(name, squeeze(content))
        elif not refresh and element.get("http-equiv", "").strip().lower() == "refresh":
            refresh = content if next(element.iterancestors("noscript"), None) is None else ""
    return meta, robots, refresh
