"""From scores to answers: labels, confidences, and the reason where there is none."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.thresholds import Cut
from pagekin.classifier.inference.overlay import Overlay
from pagekin.classifier.inference.scoring import Scored, score
from pagekin.classifier.model import Model
from pagekin.core.labels import NO_CATEGORY, is_within, lineage
from pagekin.indexer.copies import COPY_CONFIDENCE
from pagekin.indexer.index.counts import TermCounts

NO_WORDS = "it has no words"
NO_EVIDENCE = "it shares no term with a labelled page"
TRIVIAL = "it shares only numbers and function words with the labelled pages"
NOVEL = "its words are unlike those of every category"
OUTSIDE = "it is like the pages that were marked as belonging in no category"
UNSURE = "its confidence is under the threshold"
_FRESH_SIMILARITY = 0.1  # a page this near to a newly labelled one is no stranger, whatever its words


@dataclass
class Answers:
    labels: list[tuple[str, ...]]  # likeliest first; empty is unknown
    confidences: np.ndarray
    reasons: dict[int, str]  # for the unknown ones
    shares: np.ndarray  # a column for each of the predictor's categories
    copied: np.ndarray  # the key of the corrected page that decided, or 0
    scored: Scored


class Predictor:
    """A model, with any labels given since. It holds only arrays, so it can be sent to a worker."""

    def __init__(self, model: Model, overlay: Overlay | None = None, key: int = 0) -> None:
        overlay = overlay or Overlay.unchanged(model.classes)
        self.model, self.overlay = model, overlay
        self.key = key  # the model's number in its collection
        # The classes come first, then the parents that are not classes themselves.
        own = list(dict.fromkeys(overlay.names))
        self.categories = list(dict.fromkeys(own + [name for label in own for name in lineage(label)]))
        self._columns = {name: column for column, name in enumerate(self.categories)}
        self._class_count = len(own)
        cut = model.classifier.cut
        default = 0.5 if model.classifier.several_labels else np.inf
        thresholds = dict(zip(overlay.names, cut.thresholds, strict=False))
        self._cut = Cut(cut.top, np.array([thresholds.get(name, default) for name in own]))
        self._merge = self._membership([[name] for name in overlay.names], len(own))
        self._subtrees = self._membership([lineage(name) for name in own], len(self.categories))
        self._chains = [
            [self._columns[name] for name in reversed(lineage(label)) if name != NO_CATEGORY]
            for label in self.categories
        ]

    def _membership(self, names: list[list[str]], columns: int) -> sparse.csr_array | None:
        """A row a column, which marks the lists that name it. None if each list names only its own."""
        cells = [(self._columns[name], row) for row, own in enumerate(names) for name in own]
        if all(column == row for column, row in cells):
            return None
        return sparse.csr_array((np.ones(len(cells), np.float32), np.array(cells).T), (columns, len(names)))

    def predict(
        self,
        counts: TermCounts,
        exact: bool = False,
        min_confidence: float | None = None,
        explained: bool = False,
    ) -> Answers:
        scored = score(self.model.classifier, self.overlay, counts, exact, explained)
        reasons = self._strangers(scored)
        if reasons:
            scored.shares[list(reasons)] = 0
        shares = _added_up(scored.shares, self._merge)
        labels, confidences = self._cut.labels(shares, self.categories), shares.max(axis=1)
        answers = Answers(
            labels,
            confidences,
            reasons,
            _added_up(shares, self._subtrees),
            np.zeros(len(labels), int),
            scored,
        )
        threshold = self.model.min_confidence if min_confidence is None else min_confidence
        if threshold:
            weakest = np.where(self._cut(shares), shares, np.inf).min(axis=1)
            for row in np.flatnonzero(weakest < threshold).tolist():
                self._fall_back(answers, row, shares[row], threshold)
        self._follow_corrections(answers, counts, threshold)
        if NO_CATEGORY in self._columns:
            _answer_none(answers)
        return answers

    def _strangers(self, scored: Scored) -> dict[int, str]:
        """The rows of the pages that the model knows too little about, each with the reason."""
        model, counts = self.model, scored.counts
        taken_for = scored.logits.argmax(axis=1)
        novel = model.is_novel(counts, np.minimum(taken_for, len(model.classes) - 1))
        trivial = model.is_trivial(scored.vectors)
        doubted = novel | trivial
        if (
            NO_CATEGORY in self.overlay.names
        ):  # that is the better reason, and `review` leaves such pages alone
            doubted &= taken_for != self.overlay.names.index(NO_CATEGORY)
        if scored.found and self.overlay.fresh and (references := model.classifier.fit.references):
            is_fresh = scored.found.pages >= references.index.inverted.page_count
            doubted &= ~(is_fresh & (scored.found.similarities >= _FRESH_SIMILARITY)).any(axis=1)
        reasons = {}
        terms, known = counts.matrix.indptr, scored.vectors.indptr
        for row in (doubted | ~scored.shares.any(axis=1)).nonzero()[0].tolist():
            if doubted[row] and known[row + 1] > known[row]:
                reasons[row] = TRIVIAL if trivial[row] else NOVEL
            else:
                reasons[row] = NO_EVIDENCE if terms[row + 1] > terms[row] else NO_WORDS
        return reasons

    def top_scores(self, answers: Answers, count: int = 3) -> list[dict[str, float]]:
        """Each page's likeliest classes and its labels, with their parents."""
        best = (-answers.shares[:, : self._class_count]).argsort(axis=1, kind="stable")[:, :count]
        names, columns, chains = self.categories, self._columns, self._chains
        return [
            {
                names[column]: shares[column]
                for first in [*map(columns.__getitem__, labels), *top]
                for column in chains[first]
                if shares[column]
            }
            for labels, top, shares in zip(
                answers.labels, best.tolist(), answers.shares.astype(float).round(4).tolist(), strict=True
            )
        ]

    def _fall_back(self, answers: Answers, row: int, own: np.ndarray, threshold: float) -> None:
        """Each unsure label gives way to its nearest ancestor whose subtree is sure enough."""
        sure: dict[str, float] = {}
        for label in answers.labels[row]:
            chain = [(label, own[self._columns[label]])]
            chain += [(name, answers.shares[row, self._columns[name]]) for name in reversed(lineage(label))]
            sure.update([link for link in chain if link[1] >= threshold][:1])
        kept = [name for name in sure if not any(other != name and is_within(other, name) for other in sure)]
        answers.labels[row] = tuple(kept)
        if kept:
            answers.confidences[row] = sure[kept[0]]
        else:
            answers.reasons[row] = UNSURE

    def _follow_corrections(self, answers: Answers, counts: TermCounts, threshold: float) -> None:
        if not (corrections := self.overlay.corrections):
            return
        copied = corrections.copied(counts.sketches)
        for row in np.flatnonzero(copied >= 0).tolist():
            labels = answers.labels[row] = corrections.labels[copied[row]]
            answers.confidences[row] = confidence = max(COPY_CONFIDENCE, threshold)
            answers.copied[row] = corrections.pages[copied[row]]
            answers.shares[row] *= 1 - confidence
            answers.shares[row, [self._columns[name] for label in labels for name in lineage(label)]] = (
                confidence
            )
            answers.reasons.pop(row, None)


def _added_up(shares: np.ndarray, membership: sparse.csr_array | None) -> np.ndarray:
    return np.minimum(shares if membership is None else (membership @ shares.T).T, 1)


def _answer_none(answers: Answers) -> None:
    """A page whose likeliest class is NO_CATEGORY gets no label, and keeps its confidence in that."""
    for row, labels in enumerate(answers.labels):
        if labels[:1] == (NO_CATEGORY,):
            answers.labels[row], answers.reasons[row] = (), OUTSIDE
        elif NO_CATEGORY in labels:
            answers.labels[row] = tuple(label for label in labels if label != NO_CATEGORY)
