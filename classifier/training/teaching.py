"""What a pool adds to training: a student is cross-validated, weighed and joined to the hybrid."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pagekin.classifier.decision.blend import Blend, Signals, take_signals
from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.features.weighting import TUNED_WEIGHTINGS
from pagekin.classifier.knn.range_index import Budget
from pagekin.classifier.methods.hybrid import Hybrid
from pagekin.classifier.settings import Settings
from pagekin.classifier.teaching.pool import Pool
from pagekin.classifier.teaching.shares import fit_shares, scarce_class_shifts
from pagekin.classifier.teaching.student import Student
from pagekin.classifier.teaching.teacher import Teacher
from pagekin.classifier.teaching.trust import TAUGHT
from pagekin.classifier.training.examples import Examples
from pagekin.classifier.training.fitting import Fit, likeness, reference_set
from pagekin.classifier.training.held_out import HeldOut
from pagekin.indexer.ragged import locate

_PAGES_FOR_SHARES = 4000


def can_be_taught(settings: Settings) -> bool:
    return settings.method == "hybrid" and settings.weighting in TUNED_WEIGHTINGS and not settings.select


@dataclass
class Teaching:
    examples: Examples
    pool: Pool
    teacher: Teacher
    fold_labels: dict[int, np.ndarray]  # the teacher's soft labels while each fold's given ones are hidden

    @classmethod
    def of(cls, examples: Examples, pool: Pool) -> "Teaching":
        """Takes the teacher that is most often right on held-out pages. On a tie, it is the best informed."""
        teachers = [Teacher.of(examples, pool)]
        if pool.links is not None:
            teachers.insert(0, teachers[0].with_links(pool.links))
        if pool.meanings:
            view = pool.meanings.view(teachers[-1].vectors)
            teachers[:0] = [replace(teacher, encoder_view=view) for teacher in teachers]
        folds = [int(examples.folds[rows[0]]) for _, _, rows in examples.splits(len(examples))]
        trials = (
            cls(
                examples, pool, teacher, {n: teacher.soft_labels(_hiding(examples, n).targets) for n in folds}
            )
            for teacher in teachers
        )
        return max(trials, key=cls._held_out_hits)

    def _held_out_hits(self) -> float:
        targets, folds = self.examples.targets, self.examples.folds
        return sum(
            float(soft[: len(folds)][targets & (folds == fold)[:, None]].sum())
            for fold, soft in self.fold_labels.items()
        )

    def cross_validate(self, held: HeldOut, settings: Settings, step: Callable[[], None]) -> HeldOut:
        """Adds the scores of students that did not see the held-out pages, nor their teacher the labels."""
        examples, named = self.examples, self.teacher.name_seeds.any(axis=0)
        scores = np.zeros(examples.targets.shape, np.float32)
        near, learnable = np.zeros(len(examples), np.float32), np.zeros(len(examples), bool)
        near[held.rows], known = held.likeness, near.copy()
        for train, part, rows in examples.splits(len(held.rows)):
            fold, own = int(part.folds[0]), Vectoriser.fit(train, settings)
            student = Student.of(
                self.teacher, self.fold_labels[fold], _hiding(examples, fold), self.pool, own
            )
            vectors = student.vectoriser.transform(part.counts)
            scores[rows] = vectors @ student.weights
            known[rows] = likeness(vectors, None)
            near[rows] = np.maximum(near[rows], student.pool_likeness * known[rows])
            learnable[rows] = part.targets[:, named | train.targets.any(axis=0)].any(axis=1)
            step()
        rows = held.rows
        return HeldOut(
            rows,
            held.signals | {TAUGHT: scores[rows]},
            near[rows],
            known[rows],
            (learnable & (near > 0))[rows],
        )

    def unlabelled_fit(self, settings: Settings) -> tuple[Settings, Fit]:
        """With no labelled page there is nothing to tune, and the hybrid's own scores are all the same."""
        vectoriser = self.teacher.vectoriser
        fields = tuple(round(weight, 2) for weight in vectoriser.field_weights.tolist())
        settings = replace(Hybrid.defaults(settings), fields=fields)
        vectors = vectoriser.transform(self.examples.counts)
        references = reference_set(vectors, self.examples.targets, settings)
        return settings, Fit(vectoriser, Hybrid.fit(vectors, self.examples, settings), references)

    def student(self, fit: Fit) -> Student:
        soft = self.teacher.soft_labels(self.examples.targets)
        return Student.of(self.teacher, soft, self.examples, self.pool, fit.vectoriser)

    def for_the_pool(
        self, blend: Blend, fit: Fit, student: Student, held: HeldOut, settings: Settings
    ) -> Blend:
        """The blend, corrected to expect each class as often as the pool holds it."""
        sizes, several = self.examples.targets.sum(axis=0), self.examples.several_labels
        if not sizes.any():
            return blend
        counts = self.pool.counts.take(slice(None, None, 1 + len(self.pool) // _PAGES_FOR_SHARES))
        vectors = fit.vectoriser.transform(counts)
        neighbours = fit.neighbours(vectors, settings.k, settings.budget and Budget(*settings.budget))
        signals = fit.method.signals(vectors, neighbours, settings) | {TAUGHT: student.scores(counts)}
        targets = self.examples.targets[held.rows]
        shifts = scarce_class_shifts(
            blend(signals), signals[TAUGHT], held.signals[TAUGHT], targets, sizes, several
        )
        blend = Blend(blend.weights, blend.biases + shifts)
        if several or not held.learnable.any():
            return blend
        held_parts = _parts(blend, take_signals(held.signals, held.learnable))
        scales, shifts = fit_shares(held_parts, targets[held.learnable], _parts(blend, signals), blend.biases)
        weights = {
            name: float(weight * scales[int(name != TAUGHT)]) for name, weight in blend.weights.items()
        }
        return Blend(weights, blend.biases + shifts)

    def join(self, fit: Fit, blend: Blend, student: Student, settings: Settings) -> tuple[Fit, Blend]:
        """The stored hybrid with the student's weights added to its own, so that answering costs the same."""
        assert isinstance(fit.method, Hybrid)
        vectoriser, others = student.vectoriser, dict(blend.weights)
        weights = np.float32(others.pop(TAUGHT)) * student.weights
        weights[locate(vectoriser.keys, fit.vectoriser.keys)] += fit.method.weights
        references = reference_set(
            vectoriser.transform(self.examples.counts), self.examples.targets, settings
        )
        joined = Fit(vectoriser, Hybrid(weights, fit.method.biases), references, student.pool_likeness)
        return joined, Blend(others, blend.biases)


def _hiding(examples: Examples, fold: int) -> Examples:
    return replace(examples, targets=examples.targets & (examples.folds != fold)[:, None])


def _parts(blend: Blend, signals: Signals) -> np.ndarray:
    """The student's part of the logits, and that of the other signals."""
    taught = blend.weights[TAUGHT] * signals[TAUGHT]
    return np.array([taught, blend(signals) - taught - blend.biases], np.float32)
