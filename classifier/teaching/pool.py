"""The unlabelled pages that training learns from, and what the user has said of the categories."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from pagekin.classifier.teaching.meanings import Meanings
from pagekin.indexer.index.counts import TermCounts
from pagekin.indexer.ragged import locate

Query = dict[int, float]  # a weight for each term's key


@dataclass
class Pool:
    counts: TermCounts
    queries: dict[str, Query] = field(default_factory=dict)  # the words of each declared category
    links: sparse.csr_array | None = None  # 1 from page to page: the labelled examples first, then these
    control: TermCounts | None = None  # pages drawn like these and kept out of training; see Tempering
    hints: list[tuple[str, ...]] = field(default_factory=list)  # a language model's, for the first pages
    meanings: Meanings | None = None  # from an encoder, which finds pages for every name

    def __len__(self) -> int:
        return len(self.counts)

    def query_keys(self) -> np.ndarray:
        return np.array([key for query in self.queries.values() for key in query], np.uint64)

    def found_names(self) -> list[str]:
        """The categories that can be learned without a labelled page: by their words, or by hints."""
        keys = self.query_keys()
        held = set(keys[locate(self.counts.keys, keys) >= 0].tolist())
        by_words = [
            name for name, query in self.queries.items() if self.meanings or not held.isdisjoint(query)
        ]
        return list(dict.fromkeys([*by_words, *(name for labels in self.hints for name in labels)]))
