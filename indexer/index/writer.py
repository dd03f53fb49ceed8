"""Adds, deletes and merges. The caller holds the index lock."""

import secrets
from contextlib import suppress
from pathlib import Path

import numpy as np

from pagekin.indexer.arrayfile import write_durably
from pagekin.indexer.index.merging import choose_merge, merge_segments
from pagekin.indexer.index.segment import Segment
from pagekin.indexer.index.snapshot import MANIFEST, Snapshot
from pagekin.indexer.index.stories import stories_of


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
            known = dict(zip(self.files, self.segments, strict=True))
            segment.columns.stories = stories_of(segment, self.folder, known)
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
        self._save()
        return merged

    def merge_these(self, numbers: list[int]) -> None:
        segment = merge_segments([self.segments[n] for n in numbers], [self.live[n] for n in numbers])
        self._drop(numbers)
        self._append(segment, np.ones(len(segment), bool))
        self._save()

    def commit(self) -> None:
        from pagekin.indexer.codec.toc import export_toc  # late, since it loads Whoosh

        self._save()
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
        """It stays in memory until `merge` or `commit`, so one that is merged at once is never written."""
        self.files.append(f"{secrets.token_hex(8)}.segment")
        self.segments.append(segment)
        self.live.append(live)

    def _save(self) -> None:
        for n, segment in enumerate(self.segments):
            if not segment.file:
                segment.save(self.folder / self.files[n])
                self.segments[n] = Segment.open(self.folder / self.files[n])

    def _drop(self, numbers: list[int]) -> None:
        for n in sorted(numbers, reverse=True):
            del self.files[n], self.segments[n], self.live[n]
