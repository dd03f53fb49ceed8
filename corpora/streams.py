"""Bytes as a series of chunks: decompressed within limits, and read again as a file."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from pagekin.core import limits
from pagekin.core.errors import InputError

Chunks = Iterator[bytes]

CHUNK_BYTES = 1 << 16
HEAD_BYTES = 1 << 17
HEADER_BYTES = 1 << 20  # of one record in a tar or WARC
READ_ERRORS = (
    InputError,
    OSError,
    EOFError,
    UnicodeError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)


def explain(error: Exception) -> str:
    """Why reading stopped, in words for the user."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"It cannot be read: {error.strerror}."
    return f"It is damaged or cut short ({error}), so the rest is unread. Copy or download it again."


def too_large(what: str, limit: int) -> InputError:
    return InputError(f"{what} is over the limit of {limit // limits.MEGABYTE} MB. Split or shorten it.")


class ChunkFile(io.RawIOBase):
    """Chunks as a file. A read never spans two chunks, so all that precedes a fault is delivered."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")
        self.position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            self._rest = memoryview(next(filter(None, self._chunks), b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        self.position += size
        return size


def buffered(chunks: Chunks) -> io.BufferedReader:
    return io.BufferedReader(ChunkFile(chunks), CHUNK_BYTES)


class RecordFile:
    """Chunks as a file for tarfile and warcio, which take a cut for the end and trust a header's size."""

    def __init__(self, chunks: Chunks) -> None:
        self._file = buffered(chunks)
        self._position = 0
        self.header_room: float = HEADER_BYTES
        self.last_read = b""

    def has_more(self) -> bool:
        return bool(self._file.peek(1))

    def read(self, size: int) -> bytes:
        if not 0 <= size <= self.header_room:
            raise ValueError("a header of impossible size")
        return self._counted(self._file.read(size), size)

    def readline(self, size: int = HEADER_BYTES) -> bytes:
        if self.header_room <= 0:
            raise ValueError("headers without end")
        return self._counted(self._file.readline(min(size, HEADER_BYTES)), 1)

    def seek(self, position: int) -> None:
        if position < self._position:
            raise ValueError("a header of impossible size")
        while size := min(position - self._position, CHUNK_BYTES):
            self.header_room += size
            self.read(size)

    def seekable(self) -> bool:
        return False

    def tell(self) -> int:
        return self._position

    def _counted(self, data: bytes, least: int) -> bytes:
        if len(data) < least:
            raise EOFError("it ends too early")
        self._position += len(data)
        self.header_room -= len(data)
        self.last_read = data
        return data


def chunks_of(file: Any) -> Chunks:
    return iter(partial(file.read1, CHUNK_BYTES), b"")


def peek(chunks: Chunks) -> tuple[bytes, Chunks]:
    """The first bytes, and all the chunks again. A fault is raised only when it is reached."""
    head = bytearray()
    try:
        for chunk in chunks:
            head += chunk
            if len(head) >= HEAD_BYTES:
                break
    except READ_ERRORS as error:
        if not head:
            raise
        chunks = failing_with(error)
    return (whole := bytes(head)), chain([whole], chunks)


def failing_with(error: Exception) -> Iterator[Any]:
    """An iterator that raises the error when it is first asked for an item."""
    yield from ()
    raise error


def read_whole(chunks: Chunks, limit: int, what: str) -> bytes:
    pieces, size = [], 0
    for chunk in chunks:
        size += len(chunk)
        if size > limit:
            raise too_large(what, limit)
        pieces.append(chunk)
    return b"".join(pieces)


def check_expansion(compressed: int, expanded: int) -> None:
    if expanded > max(limits.EXPANSION_FREE_BYTES, compressed * limits.EXPANSION_RATIO):
        raise InputError(
            f"It expands to over {limits.EXPANSION_RATIO} times its size, as real pages do not. "
            "If you trust it, decompress it first."
        )


def _zstd_chunks(file: io.BufferedReader) -> Chunks:
    # zstandard's own file reader takes a cut frame for the end of the file.
    import zstandard

    decompressor, frame = zstandard.ZstdDecompressor(), None
    try:
        while piece := file.read1(512):  # expands to 16 MB at most
            while piece:
                frame = frame or decompressor.decompressobj()
                yield frame.decompress(piece)
                piece, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    except zstandard.ZstdError as error:
        raise OSError(str(error)) from None
    if frame:
        raise EOFError("the last zstd frame has no end")


_DECOMPRESSORS: dict[bytes, Callable[[io.BufferedReader], Chunks]] = {
    b"\x1f\x8b\x08": lambda file: chunks_of(gzip.GzipFile(fileobj=file)),
    b"BZh": lambda file: chunks_of(bz2.BZ2File(file)),
    b"\xfd7z": lambda file: chunks_of(lzma.LZMAFile(file)),  # noqa: SIM115
    b"\x28\xb5\x2f": _zstd_chunks,
    b"P*M": _zstd_chunks,  # a skippable frame, as pzstd writes first
}
_COMPRESSED = re.compile(rb"\x1f\x8b\x08|BZh[1-9](1AY&SY|\x17rE8P)|\xfd7zXZ\0|\x28\xb5\x2f\xfd|P\*M\x18")


def is_compressed(head: bytes) -> bool:
    return _COMPRESSED.match(head) is not None


def decompressed(head: bytes, chunks: Chunks) -> Chunks:
    """What gzip, bzip2, xz or zstd data holds."""
    compressed, expanded = ChunkFile(chunks), 0
    for chunk in _DECOMPRESSORS[head[:3]](io.BufferedReader(compressed)):
        expanded += len(chunk)
        check_expansion(compressed.position, expanded)
        yield chunk
