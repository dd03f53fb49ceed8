"""From HTML to a page's fields: the one entry to this package."""

from dataclasses import dataclass, field
from itertools import islice

from lxml import etree

from pagekin.core.errors import InputError
from pagekin.core.limits import MEGABYTE, PAGE_BYTES
from pagekin.core.page import Link
from pagekin.core.urls import host_of
from pagekin.crawler.html.blocks import HEADINGS, Line, Rendering
from pagekin.crawler.html.dates import find_date
from pagekin.crawler.html.decoding import decode_file, decode_response
from pagekin.crawler.html.directives import read_refresh, robots_directives, script_redirects
from pagekin.crawler.html.embedded import hidden_article, json_headline
from pagekin.crawler.html.links import Resolver, find_links
from pagekin.crawler.html.main_text import main_lines
from pagekin.crawler.html.text import squeeze
from pagekin.crawler.html.threads import declares_thread
from pagekin.crawler.html.title import find_site_names, find_title, headline_instead
from pagekin.crawler.html.tree import REMEDY, Element, build_tree, remove
from pagekin.crawler.options import ROBOT_NAME

STUB_CHARS = 500  # a page that says more is worth storing, wherever it sends its readers

_UNSEEN_TAGS = (
    *("template", "title", "svg", "select", "datalist", "textarea"),
    *("iframe", "noembed", "rt", "rp", "annotation"),
)
_MOST_TEMPLATES = 20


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
    # Where the scripts of a short page may send its readers, and whether they surely do.
    script_redirects: dict[str, bool] = field(default_factory=dict)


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
        text, encoding = decode_file(html) if content_type is None else decode_response(html, content_type)
        if encoding != "utf-8" or "\ufffd" in text:  # else lxml can take the bytes as they are
            html = text
    root = build_tree(html)
    body = root.find("body")
    resolver = Resolver(root, url, encoding)
    meta, robots, refresh = _read_meta(root)
    refresh, seconds = read_refresh(refresh)
    scripts = [(el.get("type", "").strip().lower(), el.text or "") for el in root.iter("script")]
    remove(body, "script", "style")
    canonical = next(
        (el.get("href") for el in root.iter("link") if el.get("rel", "").lower() == "canonical"), ""
    )
    anchors = find_links(root, resolver) if links else []
    page = Parsed(
        description=squeeze(meta.get("description", "")) or squeeze(meta.get("og:description", "")),
        canonical=resolver.resolve(canonical) if canonical else "",
        links=list(dict(anchors)),
        anchors=anchors,
        refresh=resolver.resolve(refresh) if refresh else "",
        refresh_seconds=seconds,
        robots=robots_directives(robots),
        script_count=len(scripts),
    )
    _read_content(page, root, url or page.canonical, meta, scripts)
    if links and len(page.text) < STUB_CHARS:
        found = script_redirects([body.get("onload", ""), *(text for _, text in scripts)]).items()
        page.script_redirects = {target: sure for to, sure in found if (target := resolver.resolve(to))}
    return page


def _read_content(
    page: Parsed, root: Element, url: str, meta: dict[str, str], scripts: list[tuple[str, str]]
) -> None:
    """Sets the title, date, text and headings. `scripts` holds the type and text of each."""
    body, sources = root.find("body"), [text for _, text in scripts]
    linked_data = "".join(text for kind, text in scripts if kind == "application/ld+json")
    site_names = find_site_names(meta, host_of(url).removeprefix("www."))
    page.title = find_title(root, meta, site_names)
    templates = [text for kind, text in scripts if kind.endswith(("template", "html"))] + [
        el.text or "" if el.tag == "textarea" else etree.tostring(el, encoding="unicode", with_tail=False)
        for el in islice(body.iter("template", "textarea"), _MOST_TEMPLATES)
    ]
    remove(body, *_UNSEEN_TAGS)
    rendering = Rendering(body, prune=True)
    if not rendering.lines:
        rendering = Rendering(body, prune=False)
    is_thread = declares_thread(url, meta, linked_data)

    def read() -> list[Line]:
        page.date = find_date(body, meta, linked_data, sources, page.title, url)
        return main_lines(rendering, page.title, bool(page.date), is_thread)

    lines = read()
    declared = [meta.get("og:title", ""), meta.get("articletitle", ""), json_headline(linked_data)]
    if headline := headline_instead(page.title, body, lines, declared, site_names):
        page.title = headline
        lines = read()
    lines = hidden_article(lines, page.title, body, linked_data, sources, templates) or lines
    page.text = "\n".join(line.text for line in lines)
    page.headings = "\n".join(line.text for line in lines if line.block.tag in HEADINGS)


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
            meta.setdefault(name, content)
        elif not refresh and element.get("http-equiv", "").strip().lower() == "refresh":
            refresh = content if next(element.iterancestors("noscript"), None) is None else ""
    return meta, robots, refresh
