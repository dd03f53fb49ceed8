"""Cross-validation with fixed weights. It also settles the vote and the pruning budget."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Signals, fit_blend, join_signals, take_signals
from pagekin.classifier.features.vectors import known_shares
from pagekin.classifier.knn.budget import EXACT_BELOW, SAMPLE_PAGES, choose_budget
from pagekin.classifier.knn.neighbours import LabelledNeighbours, ReferenceSet
from pagekin.classifier.knn.range_index import Budget, Neighbours
from pagekin.classifier.methods import method_named
from pagekin.classifier.methods.base import Method
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples
from pagekin.classifier.training.fitting import Fit, likeness
from pagekin.classifier.training.tuning import QUICK_SEARCH, is_better, page_losses

_MOST_CELLS = 4_000_000  # pages times classes, past which no further fold is fitted
_FOLD_CELLS = 12_000_000  # the most that one fold gives: the blend holds some thirty numbers for each
_PAGES_TO_CHOOSE_A_VOTE = 2000
_ACCURACY_TOLERANCE = 0.0015  # what pruning may cost


@dataclass
class HeldOut:
    rows: np.ndarray
    signals: Signals
    likeness: np.ndarray
    known: np.ndarray  # the share of the page that its fold had terms for
    learnable: np.ndarray  # whether the page has a known term, and a class that its fold trained on

    @classmethod
    def nothing(cls, signals: Signals) -> "HeldOut":
        return cls(np.empty(0, int), signals, np.empty(0), np.empty(0), np.empty(0, bool))


@dataclass
class _Fold:
    """What is kept of a fold's fit. Its weights, which take terms times classes, are not."""

    rows: np.ndarray
    targets: np.ndarray
    trained: np.ndarray  # whether the page has a class that the fold trained on
    vectors: sparse.csr_array
    own_signals: Signals  # those that need no neighbours
    references: ReferenceSet | None

    @classmethod
    def of(cls, fit: Fit, train: Examples, held: Examples, rows: np.ndarray, settings: Settings) -> "_Fold":
        vectors, trained = fit.vectoriser.transform(held.counts), held.targets @ train.targets.any(axis=0)
        return cls(
            rows, held.targets, trained, vectors, fit.method.signals(vectors, None, settings), fit.references
        )

    def sample(self, pages: int) -> "_Fold":
        """Evenly spread, since pages are often added class by class."""
        if pages >= len(self.rows):
            return self
        kept = np.arange(pages) * len(self.rows) // pages
        arrays = self.rows[kept], self.targets[kept], self.trained[kept], self.vectors[kept]
        return _Fold(*arrays, take_signals(self.own_signals, kept), self.references)

    def neighbours(self, k: int, budget: Budget | None) -> LabelledNeighbours | None:
        own = self.references
        return own.labelled(own.index.search(self.vectors, k, budget)) if own else None

    def signals(self, neighbours: LabelledNeighbours | None, settings: Settings) -> Signals:
        return self.own_signals | method_named(settings.method).neighbour_signals(neighbours, settings)


def cross_validate(
    kind: type[Method], examples: Examples, settings: Settings, step: Callable[[], None]
) -> tuple[Settings, HeldOut]:
    most, several, folds = _MOST_CELLS // len(examples.classes), examples.several_labels, []
    largest = _FOLD_CELLS // len(examples.classes)
    for train, held, rows in examples.splits(min(most, kind.held_out_pages)):
        folds.append(_Fold.of(Fit.of(kind, train, settings), train, held, rows, settings).sample(largest))
        step()
    if not folds:
        return settings, HeldOut.nothing({})
    if kind.uses_neighbours:
        settings = _choose_vote(kind, [fold.sample(most) for fold in folds], several, settings)
        settings = _choose_budget(kind, folds[0].sample(min(most, SAMPLE_PAGES)), several, settings)
    found = [fold.neighbours(settings.k, settings.budget and Budget(*settings.budget)) for fold in folds]
    near = np.concatenate([likeness(fold.vectors, own) for fold, own in zip(folds, found, strict=True)])
    return settings, HeldOut(
        np.concatenate([fold.rows for fold in folds]),
        join_signals([fold.signals(own, settings) for fold, own in zip(folds, found, strict=True)]),
        near,
        np.concatenate([known_shares(fold.vectors) for fold in folds]),
        np.concatenate([fold.trained for fold in folds]) & (near > 0),
    )


def _choose_vote(kind: type[Method], folds: list[_Fold], several: bool, settings: Settings) -> Settings:
    choices = list(dict.fromkeys(kind.vote_choices(settings)))
    if len(choices) == 1:
        return choices[0]
    sizes = np.cumsum([len(fold.rows) for fold in folds])
    folds = folds[
        : 1 if sizes[0] >= _PAGES_TO_CHOOSE_A_VOTE / 2 else 1 + sizes.searchsorted(_PAGES_TO_CHOOSE_A_VOTE)
    ]
    found = [fold.neighbours(max(choice.k for choice in choices), QUICK_SEARCH) for fold in folds]
    targets = np.concatenate([fold.targets for fold in folds])

    def losses(choice: Settings) -> np.ndarray:
        signals = [
            fold.signals(own and own.first(choice.k), choice) for fold, own in zip(folds, found, strict=True)
        ]
        return page_losses(kind, join_signals(signals), targets, several)

    chosen, best = choices[0], losses(choices[0])
    for choice in choices[1:]:
        if is_better(own := losses(choice), best):
            chosen, best = choice, own
    return chosen


def _choose_budget(kind: type[Method], fold: _Fold, several: bool, settings: Settings) -> Settings:
    references, targets = fold.references, fold.targets
    if not references or references.index.inverted.page_count < EXACT_BELOW or "budget" in settings.given:
        return settings
    signals = fold.signals(fold.neighbours(settings.k, QUICK_SEARCH), settings)
    blend = fit_blend(signals, targets, several, kind.prior(signals))

    def accuracy(found: Neighbours) -> float:
        logits = blend(fold.signals(references.labelled(found), settings))
        return targets[np.arange(len(targets)), logits.argmax(axis=1)].mean()

    index = references.index
    budget = choose_budget(
        index,
        lambda budget: index.search(fold.vectors, settings.k, budget),
        accuracy,
        _ACCURACY_TOLERANCE,
        several,
    )
    return replace(
        settings, budget=budget and (budget.terms, budget.ranges, budget.candidates, budget.weakest)
    )
