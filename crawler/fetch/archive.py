"""Keeps responses in a WARC file."""

import io
import mmap
import os
import re
import zlib
from contextlib import suppress
from http.client import responses
from pathlib import Path
from urllib.parse import quote

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import BufferWARCWriter

from pagekin.core.errors import InputError, UsageError
from pagekin.crawler.visit import Response

# Bodies are kept decompressed, so these headers would no longer be true.
_OF_TRANSPORT = ("content-encoding", "transfer-encoding", "content-length")
_PRINTABLE = "".join(map(chr, range(32, 127)))
_LENGTH = re.compile(rb"\nContent-Length: *(\d{1,18})\r", re.IGNORECASE)
_GZIP = zlib.MAX_WBITS | 16
_PIECE_BYTES = 1 << 16


def check_archive(path: Path) -> None:
    if not path.name.endswith((".warc", ".warc.gz")):
        raise UsageError(f"--warc {path} must end in .warc or .warc.gz.")


class Archive:
    """Appends to the file, after cutting off half a record if a killed crawl left one."""

    def __init__(self, path: Path) -> None:
        self._is_gzip = path.suffix == ".gz"
        try:
            self._file = path.open("a+b")
            if size := self._file.tell():
                with mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ) as content:
                    whole = _whole_length(content, self._is_gzip)
                if whole is None:
                    self._file.close()
                    raise InputError(f"The end of {path} is damaged or is no WARC. Give --warc another file.")
                if whole < size:
                    self._file.truncate(whole)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Give --warc another file.") from error

    def write(self, url: str, response: Response) -> None:
        if response.reason or response.status == 304:
            return
        headers = [
            (name, quote(value, _PRINTABLE, errors="surrogateescape"))
            for name, value in response.headers
            if name.lower() not in _OF_TRANSPORT
        ]
        status, size = f"{response.status} {responses.get(response.status, '')}", len(response.body)
        head = StatusAndHeaders(status, [*headers, ("Content-Length", str(size))], "HTTP/1.1")
        writer = BufferWARCWriter(gzip=self._is_gzip)
        body = io.BytesIO(response.body)
        writer.write_record(writer.create_warc_record(url, "response", body, size, http_headers=head))
        self._file.write(writer.get_contents())  # in one piece, so that two crawls can share the file
        self._file.flush()

    def sync(self) -> None:
        """Makes what was written durable."""
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


def _whole_length(content: mmap.mmap, is_gzip: bool) -> int | None:
    """Where the last whole record ends; None if more than the start of one record follows it."""
    mark, record_end = (b"\x1f\x8b", _member_end) if is_gzip else (b"WARC/", _record_end)
    if record_end(content, max(0, content.rfind(mark + b"\x08" if is_gzip else mark))) == len(content):
        return len(content)  # the usual case, without reading it all
    whole = position = 0
    while (start := content.find(mark, position)) >= 0:
        end = record_end(content, start)
        whole, position = end or whole, end or start + 1
    rest = content[whole : whole + _PIECE_BYTES].strip(b"\0\r\n")  # a power cut can leave zeros
    if not mark.startswith(rest[: len(mark)]):
        return None
    with suppress(zlib.error):
        rest = zlib.decompressobj(_GZIP).decompress(rest, 256 * _PIECE_BYTES)
    return None if b"\r\n\r\nWARC/" in rest or b"\n\nWARC/" in rest else whole


def _record_end(content: mmap.mmap, start: int) -> int | None:
    headers_end = content.find(b"\r\n\r\n", start, start + _PIECE_BYTES) + 4
    length = _LENGTH.search(content[start:headers_end])
    end = headers_end + int(length[1]) + 4 if length else 0
    return end if end and content[end - 4 : end] == b"\r\n\r\n" else None


def _member_end(content: mmap.mmap, start: int) -> int | None:
    """Each record is a gzip member of its own."""
    inflater = zlib.decompressobj(_GZIP)
    with suppress(zlib.error):
        while not inflater.eof and (piece := content[start : start + _PIECE_BYTES]):
            inflater.decompress(piece)
            start += len(piece)
    return start - len(inflater.unused_data) if inflater.eof else None
