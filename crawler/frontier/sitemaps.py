"""Sitemaps and their indexes, as XML or lines of text, plain or gzipped."""

import io
import zlib
from contextlib import suppress

from lxml import etree

from pagekin.core.errors import InputError
from pagekin.core.limits import MEGABYTE
from pagekin.core.urls import is_url
from pagekin.crawler.visit import Kind, Visit

SITEMAP_BYTES = 50 * MEGABYTE  # the protocol's own limit


def may_be_sitemap(visit: Visit, content_type: str) -> bool:
    if visit.kind is not Kind.SEED:
        return visit.kind is Kind.SITEMAP
    return "html" not in content_type.lower() and (
        "xml" in content_type or visit.url.endswith((".xml", ".gz"))
    )


def read_sitemap(body: bytes) -> tuple[list[str], list[str]]:
    """The pages and the further sitemaps that it lists, up to any damage."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, SITEMAP_BYTES + 1)
        except zlib.error as error:
            raise InputError("the sitemap's gzip is damaged") from error
    if len(body) > SITEMAP_BYTES:
        raise InputError(f"the sitemap is larger than {SITEMAP_BYTES // MEGABYTE} MB")
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if body.startswith(b"http"):
        return list(filter(is_url, body.decode(errors="replace").split())), []
    pages: list[str] = []
    sitemaps: list[str] = []
    entries = etree.iterparse(
        io.BytesIO(body), tag=("{*}url", "{*}sitemap"), recover=True, resolve_entities=False
    )
    with suppress(etree.XMLSyntaxError):
        for _, entry in entries:
            if url := (entry.findtext("{*}loc") or "").strip():
                (pages if entry.tag.endswith("url") else sitemaps).append(url)
            entry.clear()
    return pages, sitemaps
