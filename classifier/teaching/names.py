"""Turns a category's name and description into terms, and finds the pages that hold them."""

import re

import numpy as np
from scipy import sparse

from pagekin.classifier.teaching.pool import Query
from pagekin.indexer.analysis.folding import fold
from pagekin.indexer.analysis.terms import Field, term_key
from pagekin.indexer.analysis.words import HAN, Words
from pagekin.indexer.ragged import locate

_PARENT_WEIGHT, _DESCRIPTION_WEIGHT = 0.3, 0.7
_WORD_FIELDS = (Field.TEXT, Field.TITLE, Field.HEADINGS)
_HAN_PAIRS = re.compile(f"(?=([{HAN}]{{2}}))")


def query_of(name: str, description: str, words: Words) -> Query:
    """`sports/football` is mostly about football, and `real_estate` is two words."""
    parents, _, own = name.rpartition("/")
    query: Query = {}
    for text, weight in ((parents, _PARENT_WEIGHT), (description, _DESCRIPTION_WEIGHT), (own, 1.0)):
        text = text.replace("_", " ")
        query |= {term_key(term, field): weight for term in words.terms(text) for field in _WORD_FIELDS}
        # Pairs of characters find a name inside longer words, however those were segmented.
        query |= {term_key(pair, Field.PAIRS): weight for pair in _HAN_PAIRS.findall(fold(text))}
    return query


def matches(vectors: sparse.csr_array, keys: np.ndarray, queries: list[Query]) -> np.ndarray:
    """How well each page matches each query. `keys` are the terms of the vectors' columns."""
    weights = np.zeros((len(keys), len(queries)), np.float32)
    for column, query in enumerate(queries):
        terms = locate(keys, np.array(list(query), np.uint64))
        weights[terms[terms >= 0], column] = np.array(list(query.values()))[terms >= 0]
    return vectors @ weights
