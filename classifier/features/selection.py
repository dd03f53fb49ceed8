"""Term selection: which of the text field's terms a model keeps."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pagekin.classifier.features.reduct import CANDIDATES_A_TERM, reduct
from pagekin.classifier.features.term_scores import BY_CLASS, FAVOUR_RARE_TERMS, OF_VECTORS, OVERALL, SCORES
from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.training.examples import Examples
from pagekin.core.errors import InputError, UsageError
from pagekin.indexer.analysis.terms import Field, fields_of
from pagekin.indexer.index.counts import TermCounts

SELECTIONS = (*SCORES, "reduct", "lsi")
LEAST_PAGES = 5  # under a score that favours rare terms, rarer ones rank last
MOST_DIMENSIONS = 1000
_LSI_TERMS = 30_000  # the commonest, which bounds the size of the basis


class Selection(NamedTuple):
    score: str
    combine: str  # how a score for each class becomes one number: max or avg
    size: int

    @classmethod
    def parse(cls, text: str) -> "Selection":
        match = re.fullmatch(r"(.+?)(?:-(avg|max))?:([1-9][0-9]{0,8})", text)
        if not match:
            raise UsageError(f"A selection is NAME:COUNT, such as chi2:2000, not {text!r}.")
        score, combine, size = match[1], match[2], int(match[3])
        if score not in SELECTIONS:
            raise UsageError(f"No selection is called {score!r}. Choose from: {', '.join(SELECTIONS)}.")
        if combine and score not in BY_CLASS:
            raise UsageError(f"{score} is not a score for each class, so it takes no -{combine}.")
        if score == "lsi" and size > MOST_DIMENSIONS:
            raise UsageError(f"lsi keeps at most {MOST_DIMENSIONS} dimensions. 100 to 300 is usual.")
        return cls(score, combine or "max", size)


def lsi_dimensions(text: str) -> int:
    """0 unless the selection is `lsi`."""
    return Selection.parse(text).size if text.startswith("lsi:") else 0


def text_field(examples: Examples) -> Examples:
    counts = examples.counts
    end = int(fields_of(counts.keys).searchsorted(Field.TEXT, "right"))
    if not end:
        raise InputError("The labelled pages have no words in their text. Check them with `pagekin extract`.")
    return replace(examples, counts=TermCounts(counts.keys[:end], counts.matrix[:, :end], counts.sketches))


def term_scores(score: str, examples: Examples, vectoriser: Vectoriser) -> np.ndarray:
    """A row a term, and for a score in BY_CLASS a column a class. The vectoriser keeps every term."""
    if score in OF_VECTORS:
        return OF_VECTORS[score](vectoriser.transform(examples.counts))
    return (BY_CLASS | OVERALL)[score](examples.table)


def ranking(score: str, values: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """The terms, best first. Of equals, the commoner comes first."""
    too_rare = (frequencies < LEAST_PAGES) & (score in FAVOUR_RARE_TERMS)
    return np.lexsort((-frequencies, -values, too_rare))


def select(text: str, examples: Examples, vectoriser: Vectoriser) -> np.ndarray:
    """The terms to keep, ascending."""
    score, combine, size = Selection("df", "", _LSI_TERMS) if lsi_dimensions(text) else Selection.parse(text)
    table = examples.table
    if score == "reduct":
        best = ranking("chi2", table.chi_square().max(axis=1), table.frequencies)[: CANDIDATES_A_TERM * size]
        return np.sort(
            best[reduct(examples.counts.matrix[:, table.columns[best]].tocsc(), examples.targets, size)]
        )
    if len(table.columns) <= size:
        return np.arange(len(table.columns))
    values, sizes = term_scores(score, examples, vectoriser), table.class_sizes
    if score in BY_CLASS:
        values = values[:, sizes > 0].max(axis=1) if combine == "max" else values @ (sizes / sizes.sum())
    return np.sort(ranking(score, values, table.frequencies)[:size])
