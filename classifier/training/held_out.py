"""Cross-validation with fixed weights. It also settles the vote and the pruning budget."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Signals, fit_blend, join_signals
from pagekin.classifier.features.vectors import known_shares
from pagekin.classifier.knn.budget import EXACT_BELOW, SAMPLE_PAGES, choose_budget
from pagekin.classifier.knn.range_index import Budget, Neighbours
from pagekin.classifier.methods.base import Method
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples
from pagekin.classifier.training.fitting import Fit, likeness
from pagekin.classifier.training.tuning import QUICK_SEARCH, is_better, page_losses

_MOST_CELLS = 4_000_000  # pages times classes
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


def cross_validate(
    kind: type[Method], examples: Examples, settings: Settings, step: Callable[[], None]
) -> tuple[Settings, HeldOut]:
    classes = len(examples.classes)
    parts: list[HeldOut] = []
    for train, held, rows in examples.splits(min(_MOST_CELLS // classes, kind.held_out_pages)):
        fit = Fit.of(kind, train, settings)
        vectors = fit.vectoriser.transform(held.counts)
        if not parts and fit.references:
            settings = _choose_vote(kind, fit, vectors, held, examples, settings)
            settings = _choose_budget(fit, vectors[:SAMPLE_PAGES], held, settings)
        neighbours = fit.neighbours(vectors, settings.k, settings.budget and Budget(*settings.budget))
        near = likeness(vectors, neighbours)
        learnable = (near > 0) & held.targets[:, train.targets.any(axis=0)].any(axis=1)
        signals = fit.method.signals(vectors, neighbours, settings)
        parts.append(HeldOut(rows, signals, near, known_shares(vectors), learnable))
        step()
    if not parts:
        return settings, HeldOut.nothing({})
    return settings, HeldOut(
        np.concatenate([part.rows for part in parts]),
        join_signals([part.signals for part in parts]),
        np.concatenate([part.likeness for part in parts]),
        np.concatenate([part.known for part in parts]),
        np.concatenate([part.learnable for part in parts]),
    )


def _choose_vote(
    kind: type[Method],
    fit: Fit,
    vectors: sparse.csr_array,
    held: Examples,
    whole: Examples,
    settings: Settings,
) -> Settings:
    choices = list(dict.fromkeys(kind.vote_choices(settings)))
    if len(choices) == 1:
        return choices[0]
    trials = [(fit, vectors, held.targets)]
    if len(held) < _PAGES_TO_CHOOSE_A_VOTE / 2:  # one fold is too few pages, and the others are cheap
        fits = [
            (Fit.of(kind, train, settings), part) for train, part, _ in whole.splits(_PAGES_TO_CHOOSE_A_VOTE)
        ]
        trials = [(own, own.vectoriser.transform(part.counts), part.targets) for own, part in fits]
    largest = max(choice.k for choice in choices)
    found = [own.neighbours(queries, largest, QUICK_SEARCH) for own, queries, _ in trials]
    targets = np.concatenate([wanted for _, _, wanted in trials])

    def losses(choice: Settings) -> np.ndarray:
        signals = [
            own.method.signals(queries, neighbours and neighbours.first(choice.k), choice)
            for (own, queries, _), neighbours in zip(trials, found, strict=True)
        ]
        return page_losses(fit.method, join_signals(signals), targets, held.several_labels)

    chosen, best = choices[0], losses(choices[0])
    for choice in choices[1:]:
        if is_better(own := losses(choice), best):
            chosen, best = choice, own
    return chosen


def _choose_budget(fit: Fit, vectors: sparse.csr_array, held: Examples, settings: Settings) -> Settings:
    references, targets = fit.references, held.targets[: vectors.shape[0]]
    if not references or references.index.inverted.page_count < EXACT_BELOW or "budget" in settings.given:
        return settings
    signals = fit.method.signals(vectors, fit.neighbours(vectors, settings.k, QUICK_SEARCH), settings)
    blend = fit_blend(signals, targets, held.several_labels, fit.method.prior(signals))

    def accuracy(found: Neighbours) -> float:
        logits = blend(fit.method.signals(vectors, references.labelled(found), settings))
        return targets[np.arange(len(targets)), logits.argmax(axis=1)].mean()

    index = references.index
    budget = choose_budget(
        index, lambda budget: index.search(vectors, settings.k, budget), accuracy, _ACCURACY_TOLERANCE
    )
    return replace(
        settings, budget=budget and (budget.terms, budget.ranges, budget.candidates, budget.weakest)
    )
