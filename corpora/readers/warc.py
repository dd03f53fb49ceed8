"""Web archives: WARC, ARC and Common Crawl's WET."""

import logging
import math
import re
from collections.abc import Iterator
from typing import Any

from pagekin.core import limits
from pagekin.core.errors import InputError
from pagekin.core.page import Page, Record, Skip
from pagekin.core.urls import is_url, normalise_url
from pagekin.corpora import streams
from pagekin.corpora.fields import identified
from pagekin.corpora.source import Source
from pagekin.crawler.content_types import holds_html
from pagekin.crawler.fetch.content_encoding import decompress
from pagekin.crawler.html.decoding import decode_response

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_PAGE_RECORDS = ("response", "resource", "conversion", "revisit")
_CHUNK_SIZE_LINE = re.compile(rb"([0-9A-Fa-f]{1,8})[ \t]*(?:;[^\r\n]{0,200})?\r?\n")


def read_warc(source: Source) -> Iterator[Record | Skip]:
    for number, entry in enumerate(_entries(source), 1):
        place = f"{source.place} record {number}"
        if entry is None:
            yield Skip(place, "Its headers are damaged, or the length of the record before it is wrong.")
        elif entry.rec_type in _PAGE_RECORDS:
            url = entry.rec_headers.get_header("WARC-Target-URI") or ""
            if is_url(url):
                yield _page(entry, url, f"{place} ({url[:200]})", source)


def _entries(source: Source) -> Iterator[Any]:
    """warcio's records, and None for each damaged stretch, after which the next record is sought."""
    from warcio.exceptions import ArchiveLoadFailed
    from warcio.recordloader import ArcWarcRecordLoader
    from warcio.statusandheaders import StatusAndHeadersParserException

    logging.getLogger("warcio.recordloader").setLevel(logging.ERROR)  # it prints raw URLs that hold a space
    loader = ArcWarcRecordLoader(verify_http=False, arc2warc=True)
    kind = "arc" if source.head.startswith(b"filedesc://") else "warc"
    stream, lost = streams.RecordFile(source.chunks), False
    while stream.has_more():
        stream.header_room = streams.HEADER_BYTES
        line = stream.readline()
        if not line.strip() or (lost and kind == "warc" and not line.startswith(b"WARC/")):
            continue
        try:
            entry = loader.parse_record_stream(stream, line, kind)
        except (ArchiveLoadFailed, StatusAndHeadersParserException, ValueError, AttributeError, TypeError):
            entry = None
        if entry is None or entry.length is None:
            if not lost:
                yield None
            lost = True
            continue
        lost, stream.header_room = False, math.inf
        yield entry
        while entry.raw_stream.read(streams.CHUNK_BYTES):
            pass


def _page(entry: Any, url: str, place: str, source: Source) -> Record | Skip:
    http = entry.http_headers
    content_type = (http.get_header("Content-Type") if http else entry.content_type) or ""
    media_type = content_type.partition(";")[0].strip().lower()
    if reason := _why_no_page(entry, url, media_type):
        return Skip(place, reason, failed=False)
    if entry.raw_stream.limit > limits.PAGE_BYTES:
        return Skip(place, str(streams.too_large("The page", limits.PAGE_BYTES)))
    body = entry.raw_stream.read()
    record = Record(Page(url=normalise_url(url)), source=source.origin, place=place)
    try:
        _check_whole(entry, len(body))
        if http and "chunked" in (http.get_header("Transfer-Encoding") or "").lower():
            body = _dechunked(body)
        if http:
            body = _inflated(body, (http.get_header("Content-Encoding") or "").strip().lower())
        if media_type == "text/plain":
            declared = "text/plain; charset=utf-8" if entry.rec_type == "conversion" else content_type
            record.page.text = decode_response(body, declared)[0].strip()
        elif holds_html(body, content_type):
            record.html, record.content_type = body, content_type
        else:
            return Skip(place, "Its content is not HTML.", failed=False)
        return identified(record)
    except InputError as error:
        return Skip(place, str(error))


def _why_no_page(entry: Any, url: str, media_type: str) -> str:
    status = entry.http_headers.get_statuscode() if entry.http_headers else "200"
    if entry.rec_type == "revisit":
        return "It is a revisit, with no content of its own."
    if status not in ("200", "203"):
        return f"Its status is {status[:10]}."
    if media_type not in (*_HTML_TYPES, "text/plain", ""):
        return f"It is {media_type[:60]}, not HTML or text."
    if url.endswith("/robots.txt"):
        return "It is a robots.txt."
    return "" if entry.raw_stream.limit else "It has no content."


def _check_whole(entry: Any, size: int) -> None:
    """A part of a page must not replace a stored whole."""
    length = entry.http_headers.get_header("Content-Length", "").strip() if entry.http_headers else ""
    if entry.rec_headers.get_header("WARC-Truncated") is not None:
        raise _only_a_part("it is marked WARC-Truncated")
    if entry.rec_headers.get_header("WARC-Segment-Number") is not None:
        raise _only_a_part("the rest is in other segments")
    # Some archivers decompress a body and leave its headers, so only a shorter plain one tells.
    is_plain = length and not entry.http_headers.get_header("Content-Encoding")
    if is_plain and length.isdecimal() and int(length[:20]) > size:
        raise _only_a_part(f"{size:,} of {length[:20]} bytes")


def _only_a_part(sign: str) -> InputError:
    return InputError(f"It holds only a part of the page ({sign}). Fetch the page again.")


def _dechunked(body: bytes) -> bytes:
    """Some archivers join the chunks and leave the header, so a body that has none is kept as it is."""
    pieces: list[bytes] = []
    position = 0
    while found := _CHUNK_SIZE_LINE.match(body, position):
        end = found.end() + int(found[1], 16)
        if end == found.end():
            return b"".join(pieces)
        pieces.append(body[found.end() : end])
        position = end + (2 if body.startswith(b"\r\n", end) else 1)
    if pieces:
        raise _only_a_part("its last chunk is missing")
    return body


def _inflated(body: bytes, encoding: str) -> bytes:
    """The body without its content encoding; as it is if the header was left on a plain body."""
    if streams.is_compressed(body):
        try:
            return streams.read_whole(streams.decompressed(body, iter([body])), limits.PAGE_BYTES, "The page")
        except streams.READ_ERRORS as error:
            raise InputError(streams.explain(error)) from None
    if encoding not in ("br", "deflate") or body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return body
    return decompress(body, encoding, limits.PAGE_BYTES)
