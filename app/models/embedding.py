"""Has an encoder read the labelled pages, the categories' names and a sample of the pool."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pagekin.classifier.settings import Settings
from pagekin.classifier.teaching.meanings import Meanings
from pagekin.classifier.training.teaching import can_be_taught
from pagekin.core.errors import UsageError
from pagekin.core.page import Page
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.catalog.connections import is_writable
from pagekin.indexer.catalog.embeddings import Embeddings, forget_unused_encoders
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.models.encoder import Encoder, named_encoder, remembered_encoder
from pagekin.parallel.workers import Progress
from pagekin.store.outputs import CATALOG
from pagekin.store.store import Store

# A name or a folder, None for the scheme's own, or False for no encoder.
EncoderChoice = str | os.PathLike[str] | Literal[False] | None

_SAMPLE_WORDS = 200_000  # some 2,500 long pages, or 10,000 headlines
_WORDS_READ, _PAGE_OVERHEAD = 70, 10  # an encoder reads only a page's start
_MOST_CHARACTERS = 2000
_BATCH = 256  # pages that are saved together, so an interrupted run loses little
_PROBE = "The harbour froze early that winter. 那年冬天港口很早就结冰了。"


@dataclass
class Embedder:
    store: Store
    encoder: Encoder
    progress: Progress

    def meanings(
        self, snapshot: Snapshot, labelled_rows: np.ndarray, pool_rows: np.ndarray, names: Collection[str]
    ) -> Meanings:
        words = np.minimum(snapshot.column("lengths", pool_rows)[:, Field.TEXT], _WORDS_READ) + _PAGE_OVERHEAD
        rows = np.r_[labelled_rows, pool_rows[words.cumsum() <= _SAMPLE_WORDS]]
        declared = self.store.catalog.categories.declared()
        probe, *named = self.encoder.encode([_PROBE, *(_name_text(n, declared.get(n, "")) for n in names)])
        versions = dict(
            zip(snapshot.keys[rows].tolist(), snapshot.column("versions", rows).tolist(), strict=True)
        )
        return Meanings(self._page_vectors(versions, probe), dict(zip(names, named, strict=True)))

    def _page_vectors(self, versions: dict[int, int], probe: np.ndarray) -> np.ndarray:
        catalog = self.store.catalog
        saved, can_save = Embeddings(catalog.db, self.encoder.name), is_writable(self.store.path / CATALOG)
        vectors = saved.get(versions, probe)
        missing = [key for key in versions if key not in vectors]
        for start in range(0, len(missing), _BATCH):
            keys = missing[start : start + _BATCH]
            pages = catalog.pages.get(keys, retired=True)  # another program may have removed one just now
            # Rounded as they are stored, so that the first training gives the same model as the next.
            made = self.encoder.encode([page_text(pages.get(key, Page())) for key in keys]).astype(np.float16)
            vectors |= zip(keys, made, strict=True)
            if can_save:
                saved.put({key: versions[key] for key in keys}, made, probe)
            self.progress(start + len(keys), len(missing))
        return np.array([vectors[key] for key in versions], np.float32)


def chosen_embedder(
    store: Store, settings: Settings, choice: EncoderChoice, progress: Progress
) -> Embedder | None:
    if choice is None:
        name = store.catalog.scheme.get("encoder") if can_be_taught(settings) else None
        return None if name is None else Embedder(store, remembered_encoder(str(name)), progress)
    if choice is False:
        return None
    if not can_be_taught(settings):
        raise UsageError(
            "An encoder teaches only the default method, with its own weighting and no --select. "
            "Leave out those options, or --encoder."
        )
    return Embedder(store, named_encoder(choice), progress)


def remember_encoder(store: Store, embedder: Embedder | None) -> None:
    with store.catalog.db.write():
        store.catalog.scheme.set("encoder", embedder and embedder.encoder.name)
        forget_unused_encoders(store.catalog.db)


def page_text(page: Page) -> str:
    return " ".join(f"{page.title} {page.text[: 2 * _MOST_CHARACTERS]}".split())[:_MOST_CHARACTERS]


def _name_text(name: str, about: str) -> str:
    words = name.replace("_", " ").replace("/", ", ")
    return f"{words}: {about}" if about else words
