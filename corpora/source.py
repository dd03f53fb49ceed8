"""One file on its way to a reader, wherever it came from."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import IO

from pagekin.core import limits
from pagekin.core.errors import InputError
from pagekin.corpora import streams
from pagekin.corpora.options import ReadOptions
from pagekin.crawler.html.decoding import encoding_of

STANDARD_INPUT = "standard input"
_COMPRESSION_SUFFIXES = frozenset({"gz", "bz2", "xz", "zst"})


@dataclass(slots=True)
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
    _head_encoding: str = ""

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

    @property
    def origin(self) -> str:
        return self.address or self.place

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
        what = "A zip or workbook in a pipe or archive"
        return io.BytesIO(streams.read_whole(self.chunks, limits.UNSEEKABLE_BYTES, what))

    @property
    def is_utf16(self) -> bool:
        return b"\0" in self.head and encoding_of(self.head).startswith(("utf-16", "utf-32"))

    def opening(self) -> str:
        """The head as text, good enough to tell formats apart."""
        return self.decode(_whole_lines(self.head))

    def decode(self, body: bytes) -> str:
        return body.decode(self.options.encoding or encoding_of(body), "replace").lstrip("\ufeff")

    def decode_part(self, part: bytes) -> str:
        """A piece of the file. It may be too short to show its encoding, so the head is asked."""
        if self.head.isascii():
            return self.decode(part)
        self._head_encoding = self._head_encoding or encoding_of(_whole_lines(self.head))
        return part.decode(self._head_encoding, "replace")

    def text(self) -> io.TextIOWrapper:
        """The file as text, with its line ends as they are."""
        utf8 = (text.encode(errors="replace") for text in self._decoded())
        return io.TextIOWrapper(streams.buffered(utf8), "utf-8-sig", newline="")

    def _decoded(self) -> Iterator[str]:
        chunks, encoding = self.chunks, self.options.encoding
        if not encoding:
            # ASCII says nothing of the encoding, so the sample starts where it ends.
            for chunk in chunks:
                if not chunk.isascii() or b"\0" in chunk:
                    break
                yield chunk.decode()
            else:
                return
            sample, chunks = streams.peek(chain([chunk], chunks))
            encoding = encoding_of(_whole_lines(sample))
        yield from codecs.iterdecode(chunks, encoding, "replace")


def _whole_lines(sample: bytes) -> bytes:
    """The sample without a last line that may end in half a character."""
    if len(sample) < streams.HEAD_BYTES:
        return sample
    return sample[: sample.rfind(b"\n") + 1 or None]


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
    if "\ufffd" in text and text.count("\ufffd") > 1 + len(text) // 10:
        raise InputError("Much of it is not in the file's encoding. Name the right one with --encoding.")
