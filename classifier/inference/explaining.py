"""Takes a score apart, using the very numbers that made it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from pagekin.classifier.inference.predictor import Predictor
from pagekin.classifier.inference.scoring import Scored
from pagekin.core.explanation import ClassRange, Explanation, Neighbour, Terms
from pagekin.core.labels import NO_CATEGORY
from pagekin.indexer.index.lexicon import Lexicon
from pagekin.indexer.ragged import locate

_SHARED_TERMS, _DECIDING_TERMS = 6, 10


def explain(
    predictor: Predictor, scored: Scored, row: int, labels: Sequence[str] = (), against: Sequence[str] = ()
) -> tuple[Explanation, list[int]]:
    """The explanation, and its neighbours' page keys, by which a collection adds their ids and titles.

    It argues for each of `labels`, or else for the top class, against the best of `against` or of the rest.
    """
    if not (labels or scored.shares[row].any()):
        return Explanation(), []
    names, ranked = predictor.overlay.names, np.argsort(-scored.logits[row], kind="stable").tolist()
    best = {names[column]: column for column in reversed(ranked)}
    winners = [best[name] for name in labels if name in best] if labels else ranked[:1]
    taken = {names[column] for column in winners}
    rivals = sorted((c for c in ranked if names[c] not in taken), key=lambda c: names[c] not in against)
    margins = [_margin(predictor, scored, row, winner, rivals) for winner in winners]
    explanation, explanation.others = (margins or [Explanation()])[0], margins[1:]
    return explanation, _add_neighbours(explanation, predictor, scored, row)


def _margin(predictor: Predictor, scored: Scored, row: int, winner: int, rivals: list[int]) -> Explanation:
    names, classifier, logits = predictor.overlay.names, predictor.model.classifier, scored.logits[row]
    explanation = Explanation(winner=names[winner])
    if not rivals:
        return explanation
    rival, blend, parts = rivals[0], classifier.blend, explanation.parts
    explanation.rival, explanation.margin = names[rival], float(logits[winner] - logits[rival])
    if max(winner, rival) < len(blend.biases):
        leads = {
            name: weight * float(scored.signals[name][row, winner] - scored.signals[name][row, rival])
            for name, weight in blend.weights.items()
        }
        prior, weights = blend.biases[winner] - blend.biases[rival], classifier.fit.method.term_weights()
        pieces: Counter[str] = Counter()
        if weights is not None:
            terms, values = _row(scored.vectors, row)
            values = blend.weights["terms"] * values * (weights[terms, winner] - weights[terms, rival])
            pieces.update(_by_spelling(predictor.model.lexicon, terms, values))
            prior += leads.pop("terms") - pieces.total()
        shortcuts = classifier.shortcuts
        terms = locate(shortcuts.keys, scored.counts.keys[_row(scored.counts.matrix, row)[0]])
        terms = terms[terms >= 0]
        values = shortcuts.weights[terms, winner] - shortcuts.weights[terms, rival]
        pieces.update(_by_spelling(predictor.model.shortcut_lexicon, terms, values))
        if pieces:
            ranked, parts["terms"] = _ranked(pieces), float(pieces.total())
            explanation.terms_for = [term for term in ranked if term[1] > 0][:_DECIDING_TERMS]
            explanation.terms_against = [term for term in ranked[::-1] if term[1] < 0][:_DECIDING_TERMS]
        if leads:
            parts["neighbours" if scored.found else "score"] = sum(leads.values())
        parts["prior"] = float(prior)
    if abs(rest := explanation.margin - sum(parts.values())) > 1e-3:
        parts["labels since training"] = rest
    return explanation


def _add_neighbours(explanation: Explanation, predictor: Predictor, scored: Scored, row: int) -> list[int]:
    model, fresh, found = predictor.model, predictor.overlay.fresh, scored.found
    references = model.classifier.fit.references
    if found is None or references is None:
        return []
    names, inverted, keys = predictor.overlay.names, references.index.inverted, []
    for page, similarity in zip(found.pages[row].tolist(), found.similarities[row].tolist(), strict=True):
        if page < 0:
            break
        if page < inverted.page_count:
            own, lexicon, vectors = references, model.lexicon, scored.vectors
            key = model.training_pages.keys_of(own.index.rows[page]) if model.training_pages else 0
        else:
            assert fresh and scored.fresh_vectors is not None
            own, lexicon, vectors = fresh.references, fresh.lexicon, scored.fresh_vectors
            page -= inverted.page_count
            key = fresh.pages[page]
        (terms, values), (its_terms, its_values) = _row(vectors, row), own.index.inverted.vector(page)
        shared, here, there = np.intersect1d(terms, its_terms, True, return_indices=True)
        pieces = _ranked(_by_spelling(lexicon, shared, values[here] * its_values[there]))[:_SHARED_TERMS]
        labels = tuple(
            names[column] for column in _row(own.page_classes, page)[0] if names[column] != NO_CATEGORY
        )
        explanation.neighbours.append(Neighbour(similarity, pieces, own is not references, labels=labels))
        keys.append(int(key))
    explanation.range_count = count = references.index.range_count if inverted.page_count else 0
    for number in found.ranges[row].tolist() if found.ranges.shape[1] else range(count):
        if number >= 0:
            first, end = inverted.range_offsets[number : number + 2].tolist()
            name = names[_row(references.page_classes, first)[0][0]]
            explanation.ranges.append(ClassRange(number, name, end - first))
    return keys


def _row(vectors: sparse.csr_array, row: int) -> tuple[np.ndarray, np.ndarray]:
    span = slice(*vectors.indptr[row : row + 2])
    return vectors.indices[span], vectors.data[span]


def _by_spelling(lexicon: Lexicon, terms: np.ndarray, pieces: np.ndarray) -> Counter[str]:
    """One word may be a term in several fields. Its pieces are added up."""
    totals: Counter[str] = Counter()
    for term, piece in zip(terms.tolist(), pieces.tolist(), strict=True):
        totals[lexicon.term(term)] += piece
    return totals


def _ranked(totals: Counter[str]) -> Terms:
    return [(term, round(total, 4)) for term, total in totals.most_common()]
