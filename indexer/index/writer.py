"""Adds, deletes and merges. The caller holds the index lock."""

import secrets
from contextlib import suppress
from pathlib import Path

import numpy as np

from pagekin.indexer.arrayfile import write_durably
from pagekin.indexer.copies import near_copies
from pagekin.indexer.index.merging import choose_merge, merge_segments
from pagekin.indexer.index.segment import Segment
from pagekin.indexer.index.snapshot import MANIFEST, Snapshot


class IndexWriter:
    """Readers see nothing until `commit`."""

    def __init__(self, folder: Path, base: Snapshot) -> None:
        self.folder = folder
        self.analysis, self.version, self.generation = base.analysis, base.version, base.generation
        self.files, self.segments, self.live = list(base.files), list(base.segments), list(base.live)

    def clear(self, analysis: str) -> None:
        self.analysis, self.version = analysis, 0
        self.files, self.segments, self.live = [], [], []

    def add(self, segment: Segment, keys: np.ndarray, versions: np.ndarray) -> None:
        """Pages whose version is 0 were not stored, and stay out. Delete older versions first."""
        live = versions > 0
        if live.any():
            segment.columns.keys, segment.columns.versions = keys, versions
            segment.columns.stories = self._stories(segment)
            self._append(segment, live)

    def delete(self, keys: np.ndarray) -> None:
        if len(keys):
            for n, segment in enumerate(self.segments):
                self.live[n] = self.live[n] & ~np.isin(segment.columns.keys, keys)
            self._drop([n for n, live in enumerate(self.live) if not live.any()])

    def merge(self, settle: bool) -> bool:
        """Merges what is due, and says whether anything was."""
        merged = False
        while chosen := choose_merge(self.segments, self.live, settle):
            self.merge_these(chosen)
            merged = True
        return merged

    def merge_these(self, numbers: list[int]) -> None:
        segment = merge_segments([self.segments[n] for n in numbers], [self.live[n] for n in numbers])
        self._drop(numbers)
        self._append(segment, np.ones(len(segment), bool))

    def commit(self) -> None:
        from pagekin.indexer.codec.toc import export_toc  # late, since it loads Whoosh

        self.generation += 1
        snapshot = Snapshot(
            self.analysis, self.version, self.generation, self.files, self.segments, self.live
        )
        write_durably(self.folder / MANIFEST, [snapshot.manifest()])
        export_toc(self.folder, snapshot)
        for path in self.folder.glob("*.segment*"):
            if path.name not in self.files:
                with suppress(OSError):  # Windows keeps a mapped file; a later commit removes it
                    path.unlink()

    def _append(self, segment: Segment, live: np.ndarray) -> None:
        path = self.folder / f"{secrets.token_hex(8)}.segment"
        segment.save(path)
        self.files.append(path.name)
        self.segments.append(Segment.open(path))
        self.live.append(live)

    def _drop(self, numbers: list[int]) -> None:
        for n in sorted(numbers, reverse=True):
            del self.files[n], self.segments[n], self.live[n]

    def _stories(self, new: Segment) -> np.ndarray:
        """A story is numbered by the version of its first page, which no later text can take."""
        sketches, versions = new.columns.sketches, new.columns.versions
        stories = np.zeros(len(new), np.int64)
        for old in reversed(self.segments):
            copies = near_copies(sketches, new.bands, old.columns.sketches, old.bands)
            stories[copies >= 0] = old.columns.stories[copies[copies >= 0]]
        copies = near_copies(sketches, new.bands, sketches, new.bands, earlier=True)
        alone = (stories == 0) & (copies < 0)
        stories[alone] = versions[alone]
        for page in np.flatnonzero(stories == 0).tolist():
            stories[copies[page]] = stories[page] = stories[copies[page]] or versions[page]
        return stories
