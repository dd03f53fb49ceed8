"""Chooses settings by climbing one at a time, on held-out pages of a sample."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pagekin.classifier.decision.blend import Signals, fit_blend, join_signals, probabilities
from pagekin.classifier.knn.range_index import Budget
from pagekin.classifier.methods.base import Method
from pagekin.classifier.settings import FIELD_NAMES, Settings
from pagekin.classifier.training.examples import Examples
from pagekin.classifier.training.fitting import Fit
from pagekin.indexer.analysis.terms import Field, fields_of

QUICK_SEARCH = Budget(48, 16, 2)
_FEWEST_PAGES = 40  # below this, held-out scores are noise and the defaults stand
_TRIAL_WORK = 5_000_000  # postings that one trial fits, over its folds
_MOST_OVERWORK = 3  # times that; where a fair sample of the classes costs more, the defaults stand
_CLASSES_A_POSTING = 24  # classes that double the cost of a posting
_HELD_OUT_CELLS = 200_000
_SHARPNESS = 1.5
_FIELD_STEPS = (0.0, 0.15, 0.3, 0.5, 0.8, 1.2, 2.0)


def _fields_in_use(examples: Examples) -> list[Field]:
    present = np.bincount(fields_of(examples.counts.keys[examples.table.columns]), minlength=len(Field)) > 0
    present[Field.URL] = False  # it is evidence apart: see decision/shortcuts.py
    return [field for field in Field if field != Field.TEXT and present[field]]


def starting_fields(examples: Examples) -> tuple[float, ...]:
    """The shorter the pages, the more of them their opening is."""
    in_use = _fields_in_use(examples)
    text_terms = examples.table.frequencies[
        fields_of(examples.counts.keys[examples.table.columns]) == 0
    ].sum()
    short = text_terms < 25 * len(examples)
    weights = {Field.OPENING: 1.2 if short else 0.3, Field.PAIRS: 0.8 if short else 0.3}
    return (1.0, *(weights.get(Field(n), 0.3) * (n in in_use) for n in range(1, len(FIELD_NAMES))))


def field_ladders(examples: Examples) -> dict[str, Sequence[Any]]:
    return {FIELD_NAMES[field]: _FIELD_STEPS for field in _fields_in_use(examples)}


def is_better(losses: np.ndarray, best: np.ndarray) -> bool:
    """Whether a paired gain is more than its standard error."""
    gains = best - losses
    return len(gains) > 1 and bool(gains.mean() > gains.std() / np.sqrt(len(gains)))


def page_losses(kind: type[Method], signals: Signals, targets: np.ndarray, several: bool) -> np.ndarray:
    """A smooth stand-in, after a blend, for each held-out page's being wrong."""
    logits = fit_blend(signals, targets, several, kind.prior(signals))(signals)
    shares = probabilities(_SHARPNESS * logits, several)
    return np.abs(shares - targets).sum(axis=1)


class Trials:
    def __init__(self, examples: Examples, kind: type[Method], settings: Settings) -> None:
        self.kind, self.settings, self.several = kind, settings, examples.several_labels
        classes = len(examples.classes)
        page_work = examples.counts.matrix.nnz / len(examples) * (1 + classes / _CLASSES_A_POSTING) + 50
        pages = int(_TRIAL_WORK / page_work)
        sample = examples.sample(max(pages, 10 * classes))
        folds = max(1, round(pages / len(sample)))
        enough = min(folds * len(sample) // 5 - len(sample) // 10, _HELD_OUT_CELLS // classes)
        tunable = len(examples) >= _FEWEST_PAGES and classes > 1 and len(sample) <= _MOST_OVERWORK * pages
        self.splits = [(train, held) for train, held, _ in sample.splits(enough)] if tunable else []

    def losses(self, settings: Settings) -> np.ndarray:
        def signals_of(train: Examples, held: Examples) -> Signals:
            fit = Fit.of(self.kind, train, settings)
            vectors = fit.vectoriser.transform(held.counts)
            return fit.method.signals(vectors, fit.neighbours(vectors, settings.k, QUICK_SEARCH), settings)

        signals = [signals_of(*split) for split in self.splits]
        targets = np.concatenate([held.targets for _, held in self.splits])
        return page_losses(self.kind, join_signals(signals), targets, self.several)

    def climb(self, ladders: dict[str, Sequence[Any]]) -> None:
        """Moves each setting, or field's weight, along its ladder for as long as that clearly helps."""
        if not self.splits:
            return
        best = self.losses(self.settings)
        for name, ladder in ladders.items():
            if name in self.settings.given:
                continue
            start = place = ladder.index(_value(self.settings, name))
            for step in (1, -1):
                while 0 <= place + step < len(ladder) and (place - start) * step >= 0:
                    candidate = _with(self.settings, name, ladder[place + step])
                    losses = self.losses(candidate)
                    if not is_better(losses, best):
                        break
                    self.settings, best, place = candidate, losses, place + step


def _value(settings: Settings, name: str) -> Any:
    return settings.fields[FIELD_NAMES.index(name)] if name in FIELD_NAMES else getattr(settings, name)


def _with(settings: Settings, name: str, value: Any) -> Settings:
    if name not in FIELD_NAMES:
        return replace(settings, **{name: value})
    pairs = zip(FIELD_NAMES, settings.fields, strict=True)
    return replace(settings, fields=tuple(value if field == name else weight for field, weight in pairs))
