"""A trained classifier with the record of its pages, and its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import Blend
from pagekin.classifier.decision.calibration import Calibration
from pagekin.classifier.decision.thresholds import Cut
from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.knn.inverted_file import InvertedFile
from pagekin.classifier.knn.neighbours import ReferenceSet
from pagekin.classifier.knn.range_index import RangeIndex
from pagekin.classifier.methods import method_named
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.fitting import Fit
from pagekin.classifier.training.train import Classifier
from pagekin.core.errors import RETRAIN
from pagekin.indexer.arrayfile import ArrayFile, prefixed, within, write_arrays
from pagekin.indexer.index.lexicon import Lexicon


class TrainingPages(NamedTuple):
    """The labelled pages as they were at training, by ascending key."""

    pages: np.ndarray
    versions: np.ndarray
    label_sets: np.ndarray
    sampled_out: np.ndarray  # left out to bound memory
    examples: np.ndarray  # the places in these arrays of the pages that were trained on


class HeldOutPredictions(NamedTuple):
    """What fits that never saw a page's label made of it."""

    pages: np.ndarray
    own: np.ndarray  # the probability of its given label; the least, if it has several
    best_class: np.ndarray
    best: np.ndarray


@dataclass
class Model:
    classifier: Classifier
    categories: np.ndarray  # each class's key in the catalog
    lexicon: Lexicon
    roster: TrainingPages
    doubts: HeldOutPredictions
    curve: np.ndarray  # see metrics.precision_curve
    analysis: str
    min_confidence: float = 0.0

    @property
    def neighbour_places(self) -> np.ndarray:
        """The place in the roster of each page of the model's segment."""
        references = self.classifier.fit.references
        return self.roster.examples[references.index.rows if references else slice(0)]

    def save(self, path: Path) -> None:
        own, fit = self.classifier, self.classifier.fit
        parts = {
            "vectoriser": vars(fit.vectoriser),
            "method": vars(fit.method),
            "blend": vars(own.blend),
            "calibration": vars(own.calibration),
            "cut": vars(own.cut),
            "roster": self.roster._asdict(),
            "doubts": self.doubts._asdict(),
            "lexicon": {"letters": self.lexicon.letters, "ends": self.lexicon.ends},
            "model": {"categories": self.categories, "curve": self.curve},
        }
        if fit.references:
            index, classes = fit.references.index, fit.references.page_classes
            parts["segment"] = index.inverted._asdict()
            parts["pages"] = {"rows": index.rows, "offsets": classes.indptr, "classes": classes.indices}
        arrays = {
            name: array for part, group in parts.items() for name, array in prefixed(group, part).items()
        }
        meta = {
            "settings": own.settings.as_dict(),
            "several_labels": own.several_labels,
            "analysis": self.analysis,
            "min_confidence": self.min_confidence,
        }
        write_arrays(path, arrays, meta)

    @classmethod
    def load(cls, path: Path) -> "Model":
        file = ArrayFile(path, RETRAIN)
        file.verify()
        try:
            return cls._read(file)
        except (KeyError, TypeError, ValueError, IndexError) as error:
            raise file.damaged() from error

    @classmethod
    def _read(cls, file: ArrayFile) -> "Model":
        def part(name: str) -> dict[str, np.ndarray]:
            return within(file.arrays, name)

        settings, categories = Settings.from_dict(file.meta["settings"]), part("model")["categories"]
        kind, vectoriser = method_named(settings.method), Vectoriser(**part("vectoriser"))
        references = None
        if kind.uses_neighbours:
            inverted, pages = InvertedFile.of(part("segment")), part("pages")
            entries = np.ones(len(pages["classes"]), bool), pages["classes"], pages["offsets"]
            classes = sparse.csr_array(entries, shape=(inverted.page_count, len(categories)))
            classes.check_format(full_check=True)
            if not inverted.is_sound() or inverted.term_count != len(vectoriser.keys):
                raise ValueError("an index points outside its array")
            references = ReferenceSet(RangeIndex(inverted, pages["rows"]), classes)
        classifier = Classifier(
            settings,
            file.meta["several_labels"],
            Fit(vectoriser, kind(**part("method")), references),
            Blend(**part("blend")),
            Calibration(**part("calibration")),
            Cut(**part("cut")),
        )
        lexicon = Lexicon(vectoriser.keys, **part("lexicon"))
        roster, doubts = TrainingPages(**part("roster")), HeldOutPredictions(**part("doubts"))
        stored = part("model")["curve"], file.meta["analysis"], file.meta["min_confidence"]
        return cls(classifier, categories, lexicon, roster, doubts, *stored)
