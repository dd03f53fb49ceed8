"""Named NumPy arrays and a JSON header in one memory-mapped file. Nothing in it is ever run."""

import math
import mmap
import os
import struct
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import orjson
from xxhash import xxh3_64_intdigest

from pagekin.core.errors import DamagedError

_PREFIX = struct.Struct("<8sQQ")  # magic, header size, header checksum
_MAGIC = b"pagekin1"
_ALIGN = 64
_SHARING_SECONDS = 10 if os.name == "nt" else 0

T = TypeVar("T")


def when_free(use_file: Callable[[], T]) -> T:
    """Retries for a while, as Windows neither replaces an open file nor opens one that is being replaced."""
    deadline = time.monotonic() + _SHARING_SECONDS
    while True:
        try:
            return use_file()
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.01)


def write_durably(path: Path, parts: Iterable[Any]) -> None:
    """After a crash the file is the old one or the whole new one."""
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        when_free(lambda: partial.replace(path))
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray], meta: Any = None) -> None:
    parts: list[Any] = []
    table, offset = {}, 0
    for name, array in arrays.items():
        data = _bytes_of(array)
        table[name] = [array.dtype.str, array.shape, offset, xxh3_64_intdigest(data)]
        parts += [data, bytes(-len(data) % _ALIGN)]
        offset += len(data) + len(parts[-1])
    header = orjson.dumps({"arrays": table, "meta": meta}, option=orjson.OPT_SERIALIZE_NUMPY)
    header += b" " * (-(_PREFIX.size + len(header)) % _ALIGN)
    write_durably(path, [_PREFIX.pack(_MAGIC, len(header), xxh3_64_intdigest(header)), header, *parts])


class ArrayFile:
    def __init__(self, path: Path, remedy: str) -> None:
        self.path, self._remedy = path, remedy
        self.arrays: dict[str, np.ndarray] = {}
        self._checksums: dict[str, int] = {}
        try:
            with path.open("rb") as file:
                self._read(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except (FileNotFoundError, ValueError, TypeError, KeyError, OverflowError, struct.error) as error:
            raise self.damaged() from error

    def _read(self, data: mmap.mmap) -> None:
        magic, size, checksum = _PREFIX.unpack_from(data)
        start = _PREFIX.size + size
        if magic != _MAGIC or xxh3_64_intdigest(data[_PREFIX.size : start]) != checksum:
            raise ValueError("bad header")
        header = orjson.loads(data[_PREFIX.size : start])
        self.meta = header["meta"]
        for name, (dtype, shape, offset, self._checksums[name]) in header["arrays"].items():
            if np.dtype(dtype).kind not in "biuf":
                raise ValueError("not numbers")
            count = math.prod(shape)
            self.arrays[name] = np.frombuffer(data, dtype, count, start + offset).reshape(shape)

    def verify(self, *prefixes: str) -> None:
        """Checks the checksums of all arrays, or of those whose names start with a prefix, once."""
        for name, checksum in list(self._checksums.items()):
            if name.startswith(prefixes or ""):
                if xxh3_64_intdigest(_bytes_of(self.arrays[name])) != checksum:
                    raise self.damaged()
                self._checksums.pop(name, None)

    def damaged(self) -> DamagedError:
        return DamagedError(f"{self.path} is missing or damaged. {self._remedy}")


def within(arrays: Mapping[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    """The arrays named `prefix.x`, as `x`."""
    return {name[len(prefix) + 1 :]: a for name, a in arrays.items() if name.startswith(prefix + ".")}


def prefixed(arrays: Mapping[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def _bytes_of(array: np.ndarray) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
