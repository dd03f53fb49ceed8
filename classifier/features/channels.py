"""Finds the names of a site's channels in titles and headings, and takes them out of the counts.

A title such as "Cup final | Sport | The Daily" gives its label away. A model that learns from it scores
itself perfectly, and fails on pages from anywhere else.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.training.examples import Examples
from pagekin.indexer.analysis.terms import FIELD_SHIFT, Field, fields_of
from pagekin.indexer.index.counts import TermCounts
from pagekin.indexer.ragged import locate

_FEWEST_PAGES, _PAGES_PAST_CHANCE = 3, 20
_LEAST_SHARE = 0.1  # of a class's pages, for one channel
_ONE_COVERS, _SEVERAL_COVER = 0.65, 0.9  # of a class's pages, for its channels together
_ELSEWHERE = 0.05  # a name's rate in most other classes, as a share of its rate here
_PURITY = 0.7  # the share of a name's pages that lie in the classes that it names
_REPEATED_SHARE = 0.85  # a title's word that the text repeats this often is the topic, not a channel
_HEADLINE_TERMS = 7
_TEMPLATE_SHARE = 0.9  # of a channel's pages, for a term that comes with its name


@dataclass
class Channels:
    keys: np.ndarray  # of the terms that name a channel, ascending
    template_keys: np.ndarray  # of the terms in any field that come with them, ascending
    templates: sparse.csr_array  # a row a channel: how often its name adds each of those to a page

    @classmethod
    def find(cls, examples: Examples) -> "Channels":
        counts, columns = examples.counts, _name_columns(examples)
        if not len(columns):
            return cls(counts.keys[:0], counts.keys[:0], sparse.csr_array((0, 0)))
        holds = counts.matrix[:, columns].tocsc()
        frequencies = np.bincount(counts.matrix.indices, minlength=len(counts.keys))
        rows = [_template(counts.matrix, holds[:, [n]].indices, frequencies) for n in range(len(columns))]
        templates = sparse.vstack(rows, format="csr")
        used = np.unique(templates.indices)
        return cls(counts.keys[columns], counts.keys[used], templates[:, used])

    def remove(self, counts: TermCounts) -> TermCounts:
        """The counts as they would be without the channels' names."""
        if not len(self.keys):
            return counts
        templates = self.templates.astype(np.int32) @ _selector(self.template_keys, counts.keys).T
        left = counts.matrix - holding(counts, self.keys).astype(np.int32) @ templates
        left.data = left.data.clip(0).astype(np.uint8)
        # A name also makes a pair with whatever stands beside it, and keys do not show which pairs those are.
        left.data[fields_of(counts.keys)[left.indices] == Field.PAIRS] = 0
        left.eliminate_zeros()
        left.indices, left.indptr = left.indices.astype(np.int32), left.indptr.astype(np.int32)
        return TermCounts(counts.keys, left, counts.sketches)


def holding(counts: TermCounts, keys: np.ndarray) -> sparse.csr_array:
    """A row a page and a column for each of these ascending keys: 1 where the page has the term."""
    return (counts.matrix @ _selector(keys, counts.keys)).sign().astype(np.float32)


def _selector(keys: np.ndarray, among: np.ndarray) -> sparse.csr_array:
    places = locate(among, keys)
    found = np.flatnonzero(places >= 0)
    return sparse.csr_array((np.ones(len(found), np.uint8), (places[found], found)), (len(among), len(keys)))


def _name_columns(examples: Examples) -> np.ndarray:
    """A class's names are a few terms that nearly all of its pages have one of, and few other pages have."""
    columns, rates = _candidates(examples)
    if not len(columns):
        return columns
    holds, targets = examples.counts.matrix[:, columns] > 0, examples.targets
    named = np.zeros(rates.shape, bool)
    for column in np.flatnonzero(rates.any(axis=0)).tolist():
        own = np.flatnonzero(rates[:, column])
        named[own[_cover(holds[np.flatnonzero(targets[:, column])][:, own].toarray())], column] = True
    inside = (holds.T.astype(np.int32) @ targets * named).sum(axis=1)
    named &= (inside >= _PURITY * holds.sum(axis=0))[:, None]
    if (
        named.any(axis=0).mean() < 0.5
    ):  # a small class's titles may share a word by chance, but not most classes'
        named &= examples.table.class_sizes >= _PAGES_PAST_CHANCE
    return columns[named.any(axis=1)]


def _candidates(examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    """The columns of terms that may name a channel, and their rates in the classes that they may name."""
    counts, table = examples.counts, examples.table
    terms = np.flatnonzero(np.isin(fields_of(counts.keys[table.columns]), (Field.TITLE, Field.HEADINGS)))
    terms = terms[table.frequencies[terms] >= _FEWEST_PAGES]
    pages = table.by_class[terms]
    rates = pages / np.maximum(table.class_sizes, 1)
    usual = np.quantile(rates, 0.25, axis=1, method="lower", keepdims=True) if len(terms) else rates
    rates[(rates < _LEAST_SHARE) | (pages < _FEWEST_PAGES) | (usual > _ELSEWHERE * rates)] = 0
    rates[:, rates.sum(axis=0) < _ONE_COVERS] = 0
    columns, rates = table.columns[terms[rates.any(axis=1)]], rates[rates.any(axis=1)]
    apart = _repeated_share(counts, columns) < _REPEATED_SHARE if len(columns) else slice(None)
    return columns[apart], rates[apart]


def _repeated_share(counts: TermCounts, columns: np.ndarray) -> np.ndarray:
    """Of the pages that hold each term, the share whose text repeats it, or which are only a short title."""
    words = counts.keys[columns] & np.uint64((1 << FIELD_SHIFT) - 1)
    text, title, headings = (
        counts.matrix @ _selector(words | np.uint64(field << FIELD_SHIFT), counts.keys).astype(np.int16)
        for field in (Field.TEXT, Field.TITLE, Field.HEADINGS)
    )
    fields = fields_of(counts.keys)
    lengths, title_lengths = (
        counts.matrix @ (fields == f).astype(np.int32) for f in (Field.TEXT, Field.TITLE)
    )
    held = counts.matrix[:, columns] > 0
    apart = held > (held * (text - title - headings > 0))
    has_more = (lengths > title_lengths) | (lengths >= _HEADLINE_TERMS)
    return 1 - has_more.astype(np.int32) @ apart / held.sum(axis=0)


def _cover(holds: np.ndarray) -> list[int]:
    """A few columns of which nearly every row has one, or else one that most rows have, or else none."""
    chosen: list[int] = []
    left = holds
    while len(left) and (gains := left.sum(axis=0)).max() >= max(_LEAST_SHARE * len(holds), _FEWEST_PAGES):
        chosen.append(int(gains.argmax()))
        left = left[~left[:, chosen[-1]]]
    if len(left) <= (1 - _SEVERAL_COVER) * len(holds):
        return chosen
    return [column for column in chosen[:1] if holds[:, column].mean() >= _ONE_COVERS]


def _template(matrix: sparse.csr_array, pages: np.ndarray, frequencies: np.ndarray) -> sparse.csr_array:
    """What nearly all of these pages hold, and most others do not."""
    own = matrix[pages]
    inside = np.bincount(own.indices, minlength=matrix.shape[1])
    elsewhere = (frequencies - inside) / max(matrix.shape[0] - len(pages), 1)
    columns = np.flatnonzero((inside >= _TEMPLATE_SHARE * len(pages)) & (elsewhere < _TEMPLATE_SHARE))
    amounts = np.quantile(own[:, columns].toarray(), 1 - _TEMPLATE_SHARE, axis=0, method="higher")
    return sparse.csr_array((amounts, columns, [0, len(columns)]), (1, matrix.shape[1]))
