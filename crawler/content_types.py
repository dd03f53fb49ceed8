"""What a response holds. Servers omit and misstate the content type, so its first bytes count too."""

import re

from pagekin.crawler.visit import Kind, Response

_SNIFFED_BYTES = 1445  # as browsers do
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_NO_TEXT = re.compile(rb"[\0-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_OTHER_FORMAT = re.compile(
    rb"""%PDF-|%!PS|\{\\rtf|\[?\s*\{\s*"[^"<]*"\s*:|(?:<\?xml[^>]*>\s*)?<(?:svg|rss|feed|urlset)\b"""
)
_MARKUP = re.compile(
    rb"<(?:!doctype html|html|head|body|meta|title|script|div|table|h1|p|a|br)[\s/>]", re.IGNORECASE
)
_SITEMAP_TYPE = re.compile(r"[/+](?:xml|rss|atom|plain|octet-stream|(?:x-)?gzip)\b")
_SITEMAP = re.compile(rb"\s*(?:<[?!][^>]*>\s*)*+<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)\b")


def is_worth_reading(content_type: str, kind: Kind) -> bool:
    """Whether to download the body. A seed may be a sitemap, and those are sent as all manner of types."""
    if kind is Kind.SEED and _SITEMAP_TYPE.search(content_type.lower()):
        return True
    return kind is Kind.SITEMAP or not content_type or _is_html_type(content_type)


def holds_html(body: bytes, content_type: str) -> bool:
    if content_type and not _is_html_type(content_type):
        return False
    if body.startswith(_UTF_16_MARKS) or "utf-16" in content_type.lower():
        return True
    start = body[:_SNIFFED_BYTES].removeprefix(b"\xef\xbb\xbf").lstrip()
    if _OTHER_FORMAT.match(start):
        return False
    # Real pages hold stray control characters too.
    if not start.startswith(b"<") and _NO_TEXT.search(start) and not _MARKUP.search(start[:40]):
        return False
    return bool(content_type or _MARKUP.search(start))


def holds_sitemap(response: Response) -> bool:
    """Whether a seed may be a sitemap or a feed, as XML or lines of text, plain or gzipped."""
    if _SITEMAP.match(response.body[:_SNIFFED_BYTES].removeprefix(b"\xef\xbb\xbf")):
        return True
    return not _is_html_type(response.content_type) and not holds_html(response.body, response.content_type)


def _is_html_type(content_type: str) -> bool:
    return content_type.lower().lstrip().startswith(("text/html", "application/xhtml"))
