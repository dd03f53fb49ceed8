"""One file on its way to a reader, wherever it came from."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import IO

from pagekin.core import limits
from pagekin.core.errors import InputError
from pagekin.corpora import streams
from pagekin.corpora.options import ReadOptions
from pagekin.crawler.html.decoding import encoding_of

STANDARD_INPUT = "standard input"
# What stands around data and is none: also the end-of-file mark of DOS, and a fence copied from Markdown.
FILLER = re.compile(r"(?:[\s,\x1a\ufeff]|```[a-z]*)*+")
_COMPRESSION_SUFFIXES = frozenset({"gz", "bz2", "xz", "zst"})


@dataclass
class Source:
    """A file's whereabouts and, once it is open, its decompressed bytes, which can be read once."""

    options: ReadOptions
    place: str  # as messages name it
    address: str = ""  # its absolute path, an archive counting as a folder; empty for a pipe
    route: tuple[str, ...] = ()  # the folders from the input down, then the name; empty for an input
    path: Path | None = None  # where it can be opened again
    depth: int = 0  # the archives and compression around it
    head: bytes = b""
    chunks: streams.Chunks = field(default_factory=lambda: iter(()))

    @classmethod
    def of_input(cls, name: str | Path, options: ReadOptions) -> "Source":
        if name == "-" or name == Path("-"):
            return cls(options, STANDARD_INPUT)
        path = Path(name)
        address = readable(path.resolve().as_posix(), options) if path.is_file() or path.is_dir() else ""
        return cls(options, readable(str(path), options), address, path=path)

    def inner(self, names: tuple[str, ...], route: tuple[str, ...], path: Path | None = None) -> "Source":
        """The file at `names` inside this folder or archive."""
        inside = "/".join(names)
        address = self.address and f"{self.address.rstrip('/')}/{inside}"
        return Source(self.options, f"{self.place}/{inside}", address, route, path, self.depth + (not path))

    @cached_property
    def origin(self) -> str:
        """What `Record.source` holds. No two pipes share one, since nothing shows that they hold one file."""
        if self.address or not self.options.require_text:  # a crawl of a list is resumed by this name
            return self.address or self.place
        return f"{self.place} as read at {datetime.now()}"

    @property
    def suffix(self) -> str:
        """The name's ending in lower case, without that of any compression."""
        endings = self.place.rpartition("/")[2].lower().split(".")[1:]
        return next((ending for ending in reversed(endings) if ending not in _COMPRESSION_SUFFIXES), "")

    @contextmanager
    def opened(self, file: IO[bytes] | None = None) -> Iterator["Source"]:
        """Start reading `file`, else the path, else standard input."""
        if file is None and self.path:
            with self.path.open("rb") as own, self.opened(own):
                yield self
            return
        self.head, self.chunks = streams.peek(streams.chunks_of(file or sys.stdin.buffer))
        while self.depth <= limits.ARCHIVE_DEPTH and streams.is_compressed(self.head):
            self.depth += 1
            self.head, self.chunks = streams.peek(streams.decompressed(self.head, self.chunks))
        if self.depth > limits.ARCHIVE_DEPTH:
            raise InputError(f"It is packed more than {limits.ARCHIVE_DEPTH} times over. Unpack it first.")
        yield self

    def seekable(self) -> IO[bytes]:
        """The whole file, for formats whose directory is at their end."""
        if self.path and self.address and not self.depth:
            return self.path.open("rb")
        what = "A zip, workbook or Parquet file in a pipe or archive"
        return io.BytesIO(streams.read_whole(self.chunks, limits.UNSEEKABLE_BYTES, what))

    @cached_property
    def opening(self) -> str:
        """The head as text, good enough to tell formats apart."""
        return self.decode(_whole_lines(self.head))

    def decode(self, body: bytes) -> str:
        return body.decode(self.options.encoding or encoding_of(body), "replace").lstrip("\ufeff")

    def text(self) -> io.TextIOWrapper:
        """The file as text, with its line ends as they are. A byte that cannot be read is a surrogate."""
        return io.TextIOWrapper(streams.buffered(self._as_utf8()), "utf-8-sig", "surrogateescape", newline="")

    def _as_utf8(self) -> streams.Chunks:
        chunks, encoding = self.chunks, self.options.encoding
        if not encoding:
            # ASCII says nothing of the encoding, so the sample starts where it ends.
            for chunk in chunks:
                if not chunk.isascii() or b"\0" in chunk:
                    break
                yield chunk
            else:
                return
            sample, chunks = streams.peek(chain([chunk], chunks))
            encoding = encoding_of(_whole_lines(sample))
        if not encoding.startswith("utf-8"):
            texts = codecs.iterdecode(chunks, encoding, "replace")
            chunks = (text.replace("\ufffd", "\udcff").encode(errors="surrogateescape") for text in texts)
        yield from chunks


def _whole_lines(sample: bytes) -> bytes:
    """The sample without a last line that may end in half a character."""
    is_cut = len(sample) >= streams.HEAD_BYTES
    return sample[: sample.rfind(b"\n") + 1 or None] if is_cut else sample


def numbered_lines(text: io.TextIOWrapper) -> Iterator[tuple[int, str | None]]:
    """Each line with its end, or None for one that is too long to hold."""
    for number in count(1):
        line = text.readline(limits.RECORD_BYTES)
        if not line:
            return
        if len(line) < limits.RECORD_BYTES:
            yield number, line
            continue
        yield number, None
        while line and not line.endswith(("\n", "\r")):
            line = text.readline(streams.CHUNK_BYTES)


def long_line() -> str:
    return str(streams.too_large("The line", limits.RECORD_BYTES))


def readable(name: str, options: ReadOptions) -> str:
    """A file's name as text that can be stored. Bytes that make no character are spelled out."""
    try:
        name.encode()
    except UnicodeEncodeError:
        return name.encode(errors="surrogateescape").decode(options.encoding or "utf-8", "backslashreplace")
    return name


def check_legible(text: str) -> None:
    """A stray byte costs one character, but many mean that the encoding is another."""
    if len(text) - len(text.encode("utf-16-le", "ignore")) // 2 > 1 + len(text) // 10:
        raise InputError("Much of it is not in the file's encoding. Name the right one with --encoding.")
