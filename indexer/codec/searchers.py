"""Whoosh searchers over a collection's index and over a model's weighted postings."""

from collections.abc import Callable

import numpy as np
from whoosh import fields, formats, scoring
from whoosh.analysis import IDTokenizer
from whoosh.reading import EmptyReader, MultiReader, SegmentReader
from whoosh.searching import Searcher

from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.codec.codec import ArrayCodec, ArraySegment, segment_codec
from pagekin.indexer.codec.documents import ArrayDocuments
from pagekin.indexer.codec.schema import FIELDS, collection_schema
from pagekin.indexer.codec.terms import ArrayTermsReader, keyed_vocabulary
from pagekin.indexer.index.lexicon import Lexicon
from pagekin.indexer.index.snapshot import Snapshot


def whoosh_searcher(snapshot: Snapshot, catalog: Catalog) -> Searcher:
    """Its document numbers are the snapshot's rows. The catalog gives the analysis and the stored fields."""
    schema = collection_schema(catalog.analysis)
    readers = []
    for file, segment, live in zip(snapshot.files, snapshot.segments, snapshot.live, strict=True):
        entry = ArraySegment(file, live)
        codec = segment_codec(segment, entry, catalog.pages)
        readers.append(SegmentReader(None, schema, entry, snapshot.generation, codec))
    if len(readers) > 1:
        return Searcher(MultiReader(readers, snapshot.generation))
    return Searcher(readers[0] if readers else EmptyReader(schema))


def weighted_searcher(
    lexicon: Lexicon, postings: Callable[[int], tuple[np.ndarray, np.ndarray]], page_keys: np.ndarray
) -> Searcher:
    """A posting scores its weight times the term's boost, so a boosted `Or` is a dot product.

    `postings(term_number)` gives ascending page numbers and their weights. The stored field is `key`.
    """
    indexed = {name: fields.FieldType(formats.Frequency(), IDTokenizer()) for name in FIELDS}
    terms = ArrayTermsReader({name: keyed_vocabulary(lexicon, FIELDS[name], postings) for name in FIELDS})
    documents = ArrayDocuments(len(page_keys), lambda number: {"key": int(page_keys[number])})
    entry = ArraySegment("model", np.ones(len(page_keys), bool))
    schema = fields.Schema(key=fields.STORED(), **indexed)
    return Searcher(
        SegmentReader(None, schema, entry, codec=ArrayCodec(terms, documents)), scoring.Frequency()
    )
