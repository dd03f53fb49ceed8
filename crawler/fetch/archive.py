"""Keeps responses in a WARC file."""

import io
import os
from http.client import responses
from pathlib import Path
from urllib.parse import quote

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from pagekin.core.errors import InputError, UsageError
from pagekin.crawler.visit import Response

# Bodies are kept decompressed, so these headers would no longer be true.
_OF_TRANSPORT = ("content-encoding", "transfer-encoding", "content-length")
_PRINTABLE = "".join(map(chr, range(32, 127)))


def check_archive(path: Path) -> None:
    if not path.name.endswith((".warc", ".warc.gz")):
        raise UsageError(f"--warc {path} must end in .warc or .warc.gz.")


class Archive:
    """Appends to the file. `whole` is its length at the last commit of a crawl that was then killed."""

    def __init__(self, path: Path, whole: int | None) -> None:
        try:
            self._file = path.open("ab")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Give --warc another file.") from error
        if whole is not None and whole < self._file.tell():
            self._file.truncate(whole)  # the rest may end in half a record, and is fetched again
        self._writer = WARCWriter(self._file, gzip=path.suffix == ".gz")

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
        body = io.BytesIO(response.body)
        self._writer.write_record(
            self._writer.create_warc_record(url, "response", body, size, http_headers=head)
        )

    def sync(self) -> int:
        """Makes what was written durable, and gives the file's length."""
        self._file.flush()
        os.fsync(self._file.fileno())
        return os.fstat(self._file.fileno()).st_size

    def close(self) -> None:
        self._file.close()
