"""A Whoosh searcher over a model's weighted postings, as a second opinion on its neighbours."""

from collections.abc import Callable

import numpy as np
from whoosh import fields, formats, scoring
from whoosh.analysis import IDTokenizer
from whoosh.reading import SegmentReader
from whoosh.searching import Searcher

from pagekin.classifier.knn.inverted_file import weight_steps
from pagekin.indexer.codec.codec import ArrayCodec, ArraySegment
from pagekin.indexer.codec.documents import ArrayDocuments
from pagekin.indexer.codec.schema import FIELDS
from pagekin.indexer.codec.terms import ArrayTermsReader, keyed_vocabulary
from pagekin.indexer.index.lexicon import Lexicon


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


def term_postings(inverted, term):
    """The pages and rounded weights of one term of an InvertedFile."""
    start, stop = inverted.entry_offsets[inverted.term_entries[term : term + 2]]
    packed, bits = inverted.postings[start:stop], inverted.page_bits
    return packed & ((1 << bits) - 1), (packed >> bits) / weight_steps(bits)
