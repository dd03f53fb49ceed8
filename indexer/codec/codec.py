"""The codec, and an index segment as Whoosh sees it. `ArraySegment`'s class path is in every exported TOC."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from whoosh.codec import base
from whoosh.writing import IndexingError

from pagekin.indexer.analysis.terms import HAN_BITS, han_key, term_key
from pagekin.indexer.analysis.words import has_han
from pagekin.indexer.catalog.database import Database
from pagekin.indexer.catalog.pages import Pages
from pagekin.indexer.codec.documents import ArrayDocuments
from pagekin.indexer.codec.schema import DATE, FIELDS, READ_ONLY, UNITS
from pagekin.indexer.codec.terms import ArrayTermsReader, TermPostings, Vocabulary, keyed_vocabulary
from pagekin.indexer.index.segment import STRETCH_BITS, Segment
from pagekin.indexer.ragged import offsets_of, run_offsets


class ArrayCodec(base.Codec):
    """Hands Whoosh two readers that are already open."""

    def __init__(self, terms: ArrayTermsReader, documents: ArrayDocuments) -> None:
        self._terms, self._documents = terms, documents

    def terms_reader(self, storage: Any, segment: Any) -> ArrayTermsReader:
        return self._terms

    def per_document_reader(self, storage: Any, segment: Any) -> ArrayDocuments:
        return self._documents


class ArraySegment(base.Segment):
    """A segment file's name and deletions. It holds no path, so a collection can be moved."""

    def __init__(self, file: str, live: np.ndarray) -> None:
        self.name, self._size = file, len(live)
        self._deleted = b"" if live.all() else np.packbits(~live).tobytes()

    def codec(self) -> base.Codec:
        return _FolderCodec()

    def should_assemble(self) -> bool:
        return False

    def doc_count_all(self) -> int:
        return self._size

    def deleted_docs(self) -> list[int]:
        return np.flatnonzero(np.unpackbits(np.frombuffer(self._deleted, np.uint8))).tolist()

    def deleted_count(self) -> int:
        return len(self.deleted_docs())

    def is_deleted(self, docnum: int) -> bool:
        return bool(self._deleted and self._deleted[docnum >> 3] & 0x80 >> (docnum & 7))

    def delete_document(self, docnum: int, delete: bool = True) -> None:
        raise IndexingError(READ_ONLY)


class _FolderCodec(base.Codec):
    """For `open_dir`: only the storage that Whoosh passes in says where the files are."""

    _opened: ArrayCodec | None = None

    def _open(self, storage: Any, entry: ArraySegment) -> ArrayCodec:
        if self._opened is None:
            folder = Path(storage.folder).resolve()
            (folder / entry.name).stat()  # on an OSError, Whoosh tries again with the newest TOC
            self._opened = segment_codec(
                Segment.open(folder / entry.name), entry, Pages(catalog_beside(folder))
            )
        return self._opened

    def terms_reader(self, storage: Any, segment: ArraySegment) -> ArrayTermsReader:
        return self._open(storage, segment).terms_reader(storage, segment)

    def per_document_reader(self, storage: Any, segment: ArraySegment) -> ArrayDocuments:
        return self._open(storage, segment).per_document_reader(storage, segment)


def catalog_beside(index_folder: Path) -> Database:
    return Database(index_folder.with_name("catalog.sqlite"))


def segment_codec(segment: Segment, entry: ArraySegment, pages: Pages) -> ArrayCodec:
    segment.verify()
    table, columns = segment.counted, segment.columns
    lexicon, counts = table.lexicon, table.counts
    assert lexicon is not None and counts is not None

    def postings(number: int) -> tuple[np.ndarray, np.ndarray]:
        run = slice(table.offsets[number], table.offsets[number + 1])
        return table.places[run], counts[run]

    def stored(number: int) -> dict[str, Any]:
        # Empty for a page that was removed after the reader opened.
        found = pages.get([int(columns.keys[number])]).values()
        return {name: getattr(page, name) for page in found for name in ("id", "url", "title")}

    lengths = {name: columns.lengths[:, field] for name, field in FIELDS.items()}
    vocabularies = {name: keyed_vocabulary(lexicon, FIELDS[name], postings, lengths[name]) for name in FIELDS}
    # Whoosh asks for a term several times as it prepares a query.
    unit_postings = lru_cache(8)(partial(_unit_postings, segment))
    vocabularies[UNITS] = Vocabulary(partial(_units, segment), unit_postings)
    deleted = frozenset(entry.deleted_docs())
    documents = ArrayDocuments(len(segment), stored, deleted, lengths, {DATE: columns.dates})
    return ArrayCodec(ArrayTermsReader(vocabularies), documents)


def _units(segment: Segment) -> list[str]:
    assert segment.latin.lexicon is not None
    return [*map(chr, np.unique(segment.han.keys >> HAN_BITS).tolist()), *segment.latin.lexicon.terms()]


def _unit_postings(segment: Segment, unit: str) -> TermPostings:
    if len(unit) == 1 and has_han(unit):
        keys = np.array([han_key(unit), han_key(unit) + (1 << HAN_BITS)], np.uint64)
        start, end = segment.han.offsets[segment.han.keys.searchsorted(keys)]
        places = np.sort(segment.han.places[start:end])
    else:
        places = segment.latin.places[segment.latin.run(term_key(unit))]
    owners = segment.stretch_pages[places >> STRETCH_BITS]
    runs = run_offsets(owners)
    positions = places - (offsets_of(segment.columns.stretches) << STRETCH_BITS)[owners]
    return TermPostings(owners[runs[:-1]], np.diff(runs), lambda n: positions[runs[n] : runs[n + 1]].tolist())
