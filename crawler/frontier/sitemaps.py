"""Lists of a site's URLs: sitemaps and their indexes, RSS and Atom feeds, and lines of text."""

import io
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from lxml import etree

from pagekin.core.errors import InputError
from pagekin.core.limits import MEGABYTE
from pagekin.core.urls import is_url, join_url, normalise_url
from pagekin.crawler.fetch.content_encoding import decompress
from pagekin.crawler.frontier.traps import without_tracking

SITEMAP_BYTES = 50 * MEGABYTE  # the protocol's own limit
_ENTRIES = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")
_TIMES = ("lastmod", "updated", "pubDate", "date", "published")  # the most telling first
_DAY_SECONDS = 24 * 3600


@dataclass
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    lastmods: dict[str, float] = field(default_factory=dict)  # in Unix time, for the URLs that state one


def read_sitemap(body: bytes, url: str) -> Sitemap:
    """What it lists, up to any damage. URLs are spelled as the frontier spells them."""
    if body.startswith(b"\x1f\x8b"):
        body = decompress(body, "gzip", SITEMAP_BYTES)
    if len(body) > SITEMAP_BYTES:
        raise InputError(f"the sitemap is larger than {SITEMAP_BYTES // MEGABYTE} MB")
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not body.startswith((b"<", b"\xff\xfe", b"\xfe\xff")):
        lines = map(str.strip, body.decode(errors="replace").splitlines())
        return Sitemap([without_tracking(normalise_url(line)) for line in lines if is_url(line)])
    found = Sitemap()
    entries = etree.iterparse(io.BytesIO(body), tag=_ENTRIES, recover=True, resolve_entities=False)
    with suppress(etree.XMLSyntaxError):
        for _, entry in entries:
            fields = _fields(entry)
            if address := fields.get("loc") or fields.get("link") or fields.get("guid"):
                address = without_tracking(
                    normalise_url(address if is_url(address) else join_url(url, address))
                )
                (found.sitemaps if entry.tag.endswith("sitemap") else found.pages).append(address)
                if time := next(filter(None, (_unix_time(fields[n]) for n in _TIMES if n in fields)), None):
                    found.lastmods[address] = time
            entry.clear()
    return found


def _fields(entry: etree._Element) -> dict[str, str]:
    """The first text of each child, by its name without the namespace."""
    fields: dict[str, str] = {}
    for child in entry.iterchildren(etree.Element):
        if child.get("rel", "alternate") == "alternate" and child.get("isPermaLink") != "false":
            text = (child.get("href") or child.text or "").strip()
            name = child.tag.rpartition("}")[2]
            if text and (name != "guid" or is_url(text)):
                fields.setdefault(name, text)
    return fields


def _unix_time(text: str) -> float | None:
    """A day without an hour stands for its end, so that no change made on that day is taken for older."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            time = parse(text)
            seconds = time.replace(tzinfo=time.tzinfo or UTC).timestamp()
            return seconds if ":" in text else seconds + _DAY_SECONDS - 1
    return None
