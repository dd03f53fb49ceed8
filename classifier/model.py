"""A trained model, and its file. It classifies and explains without a collection."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Blend
from pagekin.classifier.decision.calibration import Calibration
from pagekin.classifier.decision.novelty import Novelty, telling_terms
from pagekin.classifier.decision.settling import Settling
from pagekin.classifier.decision.shortcuts import Shortcuts
from pagekin.classifier.decision.tempering import Tempering
from pagekin.classifier.decision.thresholds import Cut
from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.inference.overlay import Overlay
from pagekin.classifier.inference.scoring import fit_tempering, score
from pagekin.classifier.knn.neighbours import ReferenceSet
from pagekin.classifier.methods import method_named
from pagekin.classifier.settings import Settings
from pagekin.classifier.teaching.pool import Pool
from pagekin.classifier.training.checking import check_settings
from pagekin.classifier.training.examples import Examples
from pagekin.classifier.training.fitting import Fit
from pagekin.classifier.training.train import Classifier, Trained
from pagekin.classifier.training_pages import TrainingPages
from pagekin.core.errors import RETRAIN, UsageError
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.arrayfile import ArrayFile, prefixed, within, write_arrays
from pagekin.indexer.copies import BINS
from pagekin.indexer.index.counts import TermCounts
from pagekin.indexer.index.lexicon import Lexicon


@contextmanager
def checked_reading(file: ArrayFile) -> Iterator[None]:
    """Whatever goes wrong in making sense of a file is reported as damage to it."""
    file.verify()
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, UsageError) as error:
        raise file.damaged() from error


class HeldOutPredictions(NamedTuple):
    """What fits that never saw a page's label made of it."""

    rows: np.ndarray  # among the training examples
    given_probability: np.ndarray  # the least, if the page has several labels
    top_class: np.ndarray
    confidence: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, shares: np.ndarray, targets: np.ndarray) -> "HeldOutPredictions":
        top = shares.argmax(axis=1).astype(np.int32)
        given = np.where(targets, shares, 1).min(axis=1)
        return cls(rows, given, top, shares.max(axis=1))


@dataclass
class Model:
    classifier: Classifier
    classes: list[str]  # as they were named at training
    analysis: Analysis
    lexicon: Lexicon  # spells the vectoriser's terms
    shortcut_lexicon: Lexicon
    held_out: HeldOutPredictions
    telling: np.ndarray  # for each term of the lexicon, whether it is evidence by itself
    novelty: list[Novelty]  # a page that any of these finds novel is unknown
    min_confidence: float = 0.0
    training_pages: TrainingPages | None = None

    @classmethod
    def of(
        cls,
        trained: Trained,
        examples: Examples,
        analysis: Analysis,
        spell: Callable[[np.ndarray], Lexicon],
        pool: Pool | None = None,
    ) -> "Model":
        """`spell` gives the lexicon of some term keys. `pool` is the one that taught, if one did."""
        own, rows = trained.classifier, trained.held_rows
        lexicons = spell(own.fit.vectoriser.keys), spell(own.shortcuts.keys)
        held_out = HeldOutPredictions.of(rows, trained.held_shares, examples.targets[rows])
        novelty = Novelty.tests(examples, pool.counts if pool else None)
        if pool and pool.control and not own.several_labels:
            own = replace(own, tempering=fit_tempering(own, examples.classes, pool.counts, pool.control))
        return cls(own, examples.classes, analysis, *lexicons, held_out, telling_terms(lexicons[0]), novelty)

    def is_trivial(self, vectors: sparse.csr_array) -> np.ndarray:
        """Whether each page lacks any known term that is evidence by itself."""
        return vectors @ self._telling_weights == 0

    @cached_property
    def _telling_weights(self) -> np.ndarray:
        return self.telling.astype(np.float32)

    def is_novel(self, counts: TermCounts, classes: np.ndarray) -> np.ndarray:
        novel = np.zeros(len(classes), bool)
        for test in self.novelty:
            novel |= test.is_novel(counts, classes)
        return novel

    def save(self, path: Path) -> None:
        write_arrays(path, *self.contents())

    def contents(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """The arrays and the header of its file."""
        own, fit = self.classifier, self.classifier.fit
        parts = {
            "vectoriser": vars(fit.vectoriser),
            "method": vars(fit.method),
            "blend": {"biases": own.blend.biases},
            "calibration": vars(own.calibration),
            "settled_calibration": vars(own.settling.calibration) if own.settling else {},
            "tempering": vars(own.tempering),
            "cut": vars(own.cut),
            "shortcuts": {"weights": own.shortcuts.weights},
            "shortcut_lexicon": vars(self.shortcut_lexicon),
            "held_out": self.held_out._asdict(),
            "lexicon": {"letters": self.lexicon.letters, "ends": self.lexicon.ends},
            "terms": {"telling": self.telling},
            **{f"novelty{n}": vars(test) for n, test in enumerate(self.novelty)},
            "training_pages": self.training_pages._asdict() if self.training_pages else {},
        }
        arrays = {
            name: array for part, group in parts.items() for name, array in prefixed(group, part).items()
        }
        meta = {
            "classes": self.classes,
            "analysis": self.analysis.as_dict(),
            "settings": own.settings.as_dict(),
            "several_labels": own.several_labels,
            "blend": own.blend.weights,
            "settling_lead": own.settling and own.settling.lead,
            "pool_likeness": fit.pool_likeness,
            "min_confidence": self.min_confidence,
        }
        return arrays | (fit.references.arrays() if fit.references else {}), meta

    @classmethod
    def load(cls, path: Path) -> "Model":
        file = ArrayFile(path, RETRAIN)
        with checked_reading(file):
            return cls.read(file)

    @classmethod
    def read(cls, file: ArrayFile) -> "Model":
        """Checksums prove only that a file is whole, so the model must also score a page."""
        model = cls._read(file)
        check_settings(model.classifier.settings)
        model._score_a_page()
        return model

    @classmethod
    def _read(cls, file: ArrayFile) -> "Model":
        def part(name: str) -> dict[str, np.ndarray]:
            return within(file.arrays, name)

        meta, classes = file.meta, list(map(str, file.meta["classes"]))
        settings, vectoriser = Settings.from_dict(meta["settings"]), Vectoriser(**part("vectoriser"))
        kind, references = method_named(settings.method), None
        if kind.uses_neighbours:
            references = ReferenceSet.read(file.arrays, len(classes), len(vectoriser.keys))
        settled = part("settled_calibration")
        classifier = Classifier(
            settings,
            bool(meta["several_labels"]),
            Fit(vectoriser, kind(**part("method")), references, float(meta["pool_likeness"])),
            Blend(meta["blend"], **part("blend")),
            Calibration(**part("calibration")),
            Cut(**part("cut")),
            Shortcuts(part("shortcut_lexicon")["keys"], **part("shortcuts")),
            Tempering(**part("tempering")),
            Settling(float(meta["settling_lead"]), Calibration(**settled)) if settled else None,
        )
        return cls(
            classifier,
            classes,
            Analysis(**meta["analysis"]),
            Lexicon(vectoriser.keys, **part("lexicon")),
            Lexicon(**part("shortcut_lexicon")),
            HeldOutPredictions(**part("held_out")),
            part("terms")["telling"],
            [Novelty(**test) for test in takewhile(bool, (part(f"novelty{n}") for n in count()))],
            float(meta["min_confidence"]),
            TrainingPages(**tied) if (tied := part("training_pages")) else None,
        )

    def trial_page(self) -> TermCounts:
        keys = self.lexicon.keys[:8]
        matrix = sparse.csr_array(np.ones((1, len(keys)), np.uint8))
        return TermCounts(keys, matrix, np.zeros((1, BINS), np.uint16))

    def _score_a_page(self) -> None:
        counts = self.trial_page()
        scored = score(self.classifier, Overlay.unchanged(self.classes), counts, False, explained=True)
        self.classifier.cut.labels(scored.shares, self.classes)
        self.is_trivial(scored.vectors)
        self.is_novel(counts, np.array([len(self.classes) - 1]))
