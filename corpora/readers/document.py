"""A file that is one page: HTML or plain text."""

from collections.abc import Iterator
from urllib.parse import quote

from pagekin.core import limits
from pagekin.core.page import Page, Record
from pagekin.core.urls import normalise_url
from pagekin.corpora.fields import identified
from pagekin.corpora.source import Source, check_legible
from pagekin.corpora.streams import read_whole


def read_html(source: Source) -> Iterator[Record]:
    body = read_whole(source.chunks, limits.PAGE_BYTES, "The page")
    yield _record(source, html=source.decode(body) if source.options.encoding else body)


def read_text(source: Source) -> Iterator[Record]:
    text = source.decode(read_whole(source.chunks, limits.PAGE_BYTES, "The page"))
    check_legible(text.replace("\ufffd", "\udcff"))
    yield _record(source, text=text.replace("\r\n", "\n").replace("\r", "\n").strip())


def _record(source: Source, html: str | bytes | None = None, text: str = "") -> Record:
    url = _mirrored_url(source)
    page = Page(id=url or source.address, url=url, text=text)
    return identified(Record(page, html, source=source.origin, place=source.place))


def _mirrored_url(source: Source) -> str:
    base = source.options.base_url
    if not base:
        return ""
    path = "/".join(source.route) or source.address.rpartition("/")[2]
    # wget keeps a URL's query in the file's name.
    return normalise_url(f"{base.rstrip('/')}/{quote(path, safe='/?=&+,;:@!$()*')}" if path else base)
