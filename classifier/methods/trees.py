"""An entropy decision tree, and a vote of such trees over bootstrap samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Signals
from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.methods.classic import NEEDS_TERMS, Classic, are_within, fitted
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples
from pagekin.indexer.ragged import offsets_of, owners

_MOST_LEAVES = 1000
_BITS_A_LEAF = 10  # what a split must save over all pages to outlast pruning
_DEAREST_LEAF = 0.02  # the same in bits a page, so that a few pages still grow a tree
_BAGS, _PAGES_A_BAG = 10, 6000


@dataclass
class Trees(Classic):
    """Nodes of one or more trees, end to end. A child comes after its parent, so every walk ends."""

    roots: np.ndarray
    terms: np.ndarray  # negative at a leaf
    thresholds: np.ndarray
    children: np.ndarray  # for a weight up to the threshold, and for one over it
    shares: np.ndarray  # of each class among the node's pages
    sizes: np.ndarray

    weighting = "binary"
    select = "chi2:2000"
    refuses = NEEDS_TERMS
    held_out_pages = 3000

    @classmethod
    def learner(cls, pages: int) -> Any:
        raise NotImplementedError

    @classmethod
    def fit(cls, vectors: sparse.csr_array, examples: Examples, settings: Settings) -> Self:
        pages, classes = np.nonzero(examples.targets)  # a page counts once for each of its labels
        learner = fitted(cls.learner(len(pages)), vectors[pages], classes)
        trees = [own.tree_ for own in getattr(learner, "estimators_", [learner])]
        counts = np.array([tree.node_count for tree in trees])
        roots = offsets_of(counts)[:-1]

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        children = np.c_[joined("children_left"), joined("children_right")] + roots.repeat(counts)[:, None]
        shares = np.zeros((counts.sum(), len(examples.classes)), np.float32)
        shares[:, learner.classes_] = joined("value")[:, 0]
        return cls(roots, joined("feature"), joined("threshold"), children, shares, joined("n_node_samples"))

    def signals(
        self, vectors: sparse.csr_array, neighbours: LabelledNeighbours | None, settings: Settings
    ) -> Signals:
        pages, width = vectors.shape
        # Each weight's place in the dense matrix, ascending, and an end mark for searches to stop at.
        cells = owners(np.diff(vectors.indptr)).astype(np.int64) * width + vectors.indices
        cells, weights = np.r_[cells, pages * width], np.r_[vectors.data, 0]
        total = np.zeros((pages, self.shares.shape[1]), np.float32)
        for root in self.roots.tolist():
            nodes, walking = np.full(pages, root), np.arange(pages)
            while len(walking := walking[self.terms[nodes[walking]] >= 0]):
                here = nodes[walking]
                wanted = walking * width + self.terms[here]
                found = cells.searchsorted(wanted)
                over = weights[found] * (cells[found] == wanted) > self.thresholds[here]
                nodes[walking] = self.children[here, over.astype(int)]
            # One page more in each leaf, so that a small pure leaf is less sure than a large one.
            total += self.shares[nodes] * (self.sizes[nodes] / (self.sizes[nodes] + 1))[:, None]
        return {"score": total / len(self.roots)}

    def is_sound(self, term_count: int) -> bool:
        count, inner = len(self.shares), np.flatnonzero(self.terms >= 0)
        return (
            self.terms.shape == self.thresholds.shape == self.sizes.shape == self.shares.shape[:-1]
            and self.children.shape == (count, 2)
            and self.roots.ndim == 1
            and 0 < len(self.roots) <= _BAGS
            and are_within(self.roots, 0, count)
            and are_within(self.terms[inner], 0, term_count)
            and are_within(self.children[inner], inner[:, None] + 1, count)
        )


@dataclass
class Tree(Trees):
    @classmethod
    def learner(cls, pages: int) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        price = min(_BITS_A_LEAF / pages, _DEAREST_LEAF)
        return DecisionTreeClassifier(
            criterion="entropy", max_leaf_nodes=_MOST_LEAVES, ccp_alpha=price, random_state=0
        )

    def describe(self, spell: Callable[[int], str], classes: list[str]) -> list[str]:
        """Nested lists of `if`, `else if` and `else`, since most tests lead on by a term's absence."""
        lines, pending = [], [(0, 0, True)]
        by_presence = bool((self.thresholds[self.terms >= 0] == 0.5).all())

        def verdict(node: int) -> str:
            best = self.shares[node].argmax()
            return f" → {classes[best]}  ({self.shares[node, best]:.0%} of {self.sizes[node]:,})"

        while pending:
            node, depth, first = pending.pop()
            if self.terms[node] < 0:
                lines.append("  " * depth + ("always" if first else "else") + verdict(node))
                continue
            without, holding = self.children[node].tolist()
            test = spell(self.terms[node]) + ("" if by_presence else f" > {self.thresholds[node]:.3g}")
            ends = self.terms[holding] < 0
            lines.append(
                f"{'  ' * depth}{'if' if first else 'else if'} {test}{verdict(holding) if ends else ':'}"
            )
            pending.append((without, depth, False))
            if not ends:
                pending.append((holding, depth + 1, True))
        return lines


@dataclass
class Bagging(Trees):
    @classmethod
    def learner(cls, pages: int) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        # A forest in which every split may use every term is plain bagging.
        return RandomForestClassifier(
            _BAGS,
            criterion="entropy",
            max_features=None,
            max_leaf_nodes=_MOST_LEAVES,
            max_samples=min(pages, _PAGES_A_BAG),
            random_state=0,
        )
