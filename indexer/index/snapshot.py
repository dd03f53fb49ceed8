"""The index at one commit, and the manifest that records it."""

import base64
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import orjson

from pagekin.core.errors import DamagedError
from pagekin.indexer.arrayfile import when_free
from pagekin.indexer.index.segment import REBUILD, Segment
from pagekin.indexer.ragged import offsets_of

MANIFEST = "manifest.json"
_ATTEMPTS = 5


@dataclass(eq=False)
class Snapshot:
    """A **row** is a page's number through all segments in order. It holds for this snapshot alone."""

    analysis: str = ""  # the digest of the analysis settings
    version: int = 0  # every change of the catalog up to this one is here
    generation: int = 0
    files: list[str] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    live: list[np.ndarray] = field(default_factory=list)

    def column(self, name: str, rows: np.ndarray | None = None) -> np.ndarray:
        """One of `Columns`, for every row or for these."""
        parts = [getattr(segment.columns, name) for segment in self.segments] or [np.empty(0, np.int64)]
        if rows is None:
            return np.concatenate(parts)
        values = np.empty((len(rows), *parts[0].shape[1:]), parts[0].dtype)
        numbers = self.first_rows.searchsorted(rows, "right") - 1
        for number in np.flatnonzero(np.bincount(numbers)).tolist():
            own = np.flatnonzero(numbers == number)
            values[own] = parts[number][rows[own] - self.first_rows[number]]
        return values

    @cached_property
    def first_rows(self) -> np.ndarray:
        return offsets_of(np.array([len(segment) for segment in self.segments], np.int64))

    @cached_property
    def keys(self) -> np.ndarray:
        return self.column("keys")

    @cached_property
    def live_rows(self) -> np.ndarray:
        """The rows of the pages that are not deleted, ascending."""
        return np.flatnonzero(np.concatenate([np.empty(0, bool), *self.live]))

    def rows_of(self, keys: np.ndarray) -> np.ndarray:
        """Each page key's row, or -1. The segments keep their keys sorted, since they outlive snapshots."""
        rows, order = np.full(len(keys), -1), np.argsort(keys, kind="stable")
        wanted = np.asarray(keys, np.int64)[order]
        ranges = np.array([segment.key_range for segment in self.segments], np.int64).reshape(-1, 2)
        starts, stops = wanted.searchsorted(ranges[:, 0]), wanted.searchsorted(ranges[:, 1], "right")
        for n in np.flatnonzero(starts < stops).tolist():
            own = slice(starts[n], stops[n])
            pages = self.segments[n].pages_of(wanted[own])
            found = (pages >= 0) & self.live[n][pages]
            rows[order[own][found]] = pages[found] + self.first_rows[n]
        return rows

    def manifest(self) -> bytes:
        segments = [
            {
                "file": file,
                "deleted": "" if live.all() else base64.b64encode(np.packbits(~live).data).decode(),
            }
            for file, live in zip(self.files, self.live, strict=True)
        ]
        header = {"analysis": self.analysis, "version": self.version, "generation": self.generation}
        return orjson.dumps(header | {"segments": segments}, option=orjson.OPT_INDENT_2)


class SnapshotReader:
    """Opens the newest commit, reusing the segments that it has mapped."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / MANIFEST
        self._latest: tuple[bytes | None, Snapshot] = None, Snapshot()

    def read(self) -> Snapshot:
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._read()
            except DamagedError:
                continue  # a merge may have removed a file since the manifest was read
        return self._read()

    def _read(self) -> Snapshot:
        try:
            text = when_free(self._path.read_bytes)
            known_text, known = self._latest
            if text == known_text:
                return known
            manifest = orjson.loads(text)
            snapshot = Snapshot(manifest["analysis"], int(manifest["version"]), int(manifest["generation"]))
            mapped = dict(zip(known.files, known.segments, strict=True))
            for entry in manifest["segments"]:
                file = Path(entry["file"]).name
                segment = mapped.get(file) or Segment.open(self.folder / file)
                bits = np.frombuffer(base64.b64decode(entry["deleted"]) or bytes(1 << 13), np.uint8)
                snapshot.files.append(file)
                snapshot.segments.append(segment)
                snapshot.live.append(np.unpackbits(bits, count=len(segment)) == 0)
        except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
            raise DamagedError(f"{self._path} is missing or damaged. {REBUILD}") from error
        self._latest = text, snapshot
        return snapshot
