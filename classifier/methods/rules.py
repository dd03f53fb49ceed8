"""Rule induction by sequential covering. A rule is a few terms that a page must all hold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Signals
from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.methods.classic import NEEDS_PRESENCE, Classic, are_within
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples

_LONGEST_RULE = 4
_MOST_RULES_A_CLASS = 150
_PURE_ENOUGH = 0.9  # further terms would only fit noise
_FAILURES_TO_STOP = 10
_PRIOR_SHARE = 0.01  # lets the commonest class win where no rule fires


@dataclass
class Rules(Classic):
    terms: np.ndarray  # a row a rule, padded with -1
    heads: np.ndarray  # the class that it names
    right: np.ndarray  # training pages that it covers in that class
    covered: np.ndarray  # and in all
    priors: np.ndarray

    weighting = "binary"
    select = "chi2:4000"
    refuses = NEEDS_PRESENCE
    held_out_pages = 3000

    @classmethod
    def fit(cls, vectors: sparse.csr_array, examples: Examples, settings: Settings) -> Self:
        by_term = vectors.tocsc()
        rows = [
            [*rule, *[-1] * (_LONGEST_RULE - len(rule)), head, wanted[pages].sum(), len(pages)]
            for head, wanted in enumerate(examples.targets.T)
            for rule, pages in _cover(vectors, by_term, wanted)
        ]
        table = np.array(rows, np.int64).reshape(-1, _LONGEST_RULE + 3)
        return cls(table[:, :-3], table[:, -3], table[:, -2], table[:, -1], examples.targets.mean(axis=0))

    def signals(
        self, vectors: sparse.csr_array, neighbours: LabelledNeighbours | None, settings: Settings
    ) -> Signals:
        """The chance that any of a class's firing rules is right, were they independent."""
        rules, places = np.nonzero(self.terms >= 0)
        count, lengths = len(self.terms), (self.terms >= 0).sum(axis=1)
        needs = np.ones(len(rules)), (self.terms[rules, places], rules)
        met = (vectors @ sparse.csr_array(needs, shape=(vectors.shape[1], count))).tocoo()
        fired = met.data == lengths[met.col]
        pages, rules = met.row[fired], met.col[fired]
        doubts = np.ones((vectors.shape[0], len(self.priors)))
        np.multiply.at(doubts, (pages, self.heads[rules]), 1 - (self.right / (self.covered + 1))[rules])
        return {"score": (1 - doubts + _PRIOR_SHARE * self.priors).astype(np.float32)}

    def is_sound(self, term_count: int) -> bool:
        return (
            self.heads.shape == self.right.shape == self.covered.shape == self.terms.shape[:-1]
            and self.heads.ndim == self.priors.ndim == 1
            and are_within(self.terms, -1, term_count)
            and are_within(self.heads, 0, len(self.priors))
        )

    def describe(self, spell: Callable[[int], str], classes: list[str]) -> list[str]:
        lines = [
            f"{' & '.join(map(spell, terms[terms >= 0]))} → {classes[head]}  ({right:,} of {covered:,})"
            for terms, head, right, covered in zip(
                self.terms, self.heads, self.right, self.covered, strict=True
            )
        ]
        return [*lines, f"otherwise → {classes[self.priors.argmax()]}"]


def foil_gains(right: np.ndarray, wrong: np.ndarray, right_before: int, wrong_before: int) -> np.ndarray:
    """For each term, the bits that adding it saves over the class's pages that the rule still covers."""
    precision = np.maximum(right, 1) / np.maximum(right + wrong, 1)
    return right * np.log2(precision * (right_before + wrong_before) / right_before)


def _cover(
    held: sparse.csr_array, by_term: sparse.csc_array, wanted: np.ndarray
) -> Iterator[tuple[list[int], np.ndarray]]:
    """Each rule for one class, with the pages that it covers. Those of the class are then set aside."""

    def tally(pages: np.ndarray) -> np.ndarray:
        return np.bincount(held[pages].indices, minlength=held.shape[1])

    if wanted.all() or not held.nnz:
        return
    left, others, least = wanted.copy(), int((~wanted).sum()), 1 if wanted.sum() < 10 else 2
    left_tally = tally(np.flatnonzero(wanted))
    other_tally = np.diff(by_term.indptr) - left_tally
    may_open, failures = np.ones(held.shape[1], bool), 0
    for _ in range(_MOST_RULES_A_CLASS):
        rule: list[int] = []
        pages, right, wrong = np.arange(len(wanted)), int(left.sum()), others
        rights, wrongs = left_tally * may_open, other_tally
        while right:
            gains = foil_gains(rights, wrongs, right, wrong) * (rights >= least)
            if gains[term := int(gains.argmax())] <= 1e-9:
                break
            holders = by_term.indices[by_term.indptr[term] : by_term.indptr[term + 1]]
            pages = np.intersect1d(pages, holders, assume_unique=True) if rule else holders
            rule.append(term)
            right, wrong = rights[term], wrongs[term]
            if right >= _PURE_ENOUGH * (right + wrong) or len(rule) == _LONGEST_RULE:
                break
            rights, wrongs = tally(pages[left[pages]]), tally(pages[~wanted[pages]])
        if not rule or failures == _FAILURES_TO_STOP:
            return
        if right > wrong:
            yield rule, pages
            left_tally -= tally(pages[left[pages]])
            left[pages] = False
        else:
            may_open[rule[0]], failures = False, failures + 1
