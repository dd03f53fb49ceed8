"""A model's vocabulary and weights."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from pagekin.classifier.features.finding import find_terms
from pagekin.classifier.features.vectors import weigh, weigh_unscaled
from pagekin.classifier.features.weighting import WEIGHTINGS, Scaling
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples
from pagekin.indexer.analysis.terms import Field, fields_of
from pagekin.indexer.index.counts import TermCounts


@dataclass
class Vectoriser:
    keys: np.ndarray  # ascending
    term_weights: np.ndarray  # one more than the keys: the last is for terms never seen
    count_weights: np.ndarray
    field_weights: np.ndarray
    scaling: np.ndarray = field(default_factory=lambda: np.array([Scaling.UNIT_LENGTH]))

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, by_cosine: bool = True) -> "Vectoriser":
        """Vectors that will be compared `by_cosine` have unit length, whatever the weighting."""
        table = examples.table
        weights = WEIGHTINGS[settings.weighting](examples, settings)
        keys = examples.counts.keys[table.columns]
        fields = np.array(settings.fields, np.float32)
        kept = fields[fields_of(keys)] > 0
        rarest = weights.of_terms[table.frequencies == table.frequencies.min(initial=table.pages)]
        unseen = np.median(rarest) if len(rarest) else 1.0
        fields[np.bincount(fields_of(keys), minlength=len(fields)) == 0] = 0
        term_weights = np.r_[weights.of_terms[kept], unseen].astype(np.float32)
        scaling = np.array([Scaling.UNIT_LENGTH if by_cosine else weights.scaling])
        return cls(keys[kept], term_weights, weights.of_counts.astype(np.float32), fields, scaling)

    def keeping(self, terms: np.ndarray) -> "Vectoriser":
        """With only these ascending terms. No other then counts towards a vector's length."""
        weights = np.append(self.term_weights[terms], np.float32(0))
        return replace(self, keys=self.keys[terms], term_weights=weights)

    def transform(self, counts: TermCounts, onto: np.ndarray | None = None) -> sparse.csr_array:
        """A vector for each page. Its columns are this vocabulary's terms, or the ascending keys `onto`."""
        terms = find_terms(self.keys, counts.keys)
        weights = self.term_weights.take(terms)
        if onto is not None:
            terms = find_terms(onto, counts.keys)
        size = len(self.keys if onto is None else onto)
        fields = fields_of(counts.keys)
        if self.scaling[0] == Scaling.UNIT_LENGTH:
            return weigh(counts.matrix, self.count_weights, weights, fields, self.field_weights, terms, size)
        vectors = weigh_unscaled(counts.matrix, self.count_weights, weights, terms, size)
        if self.scaling[0] == Scaling.PAGE_LENGTH:
            lengths = counts.matrix @ (fields == Field.TEXT).astype(np.float32)
            vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
        return vectors
