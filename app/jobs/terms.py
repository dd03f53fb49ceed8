"""`terms`: each category's most telling terms."""

import numpy as np

from pagekin.classifier.combinations import check_name
from pagekin.classifier.selection import ranking, term_scores, text_field
from pagekin.classifier.settings import Settings
from pagekin.classifier.term_scores import BY_CLASS, SCORES
from pagekin.classifier.vectoriser import Vectoriser
from pagekin.core.errors import NotFoundError, UsageError
from pagekin.core.explanation import Terms
from pagekin.core.labels import clean_label, is_within
from pagekin.indexer.index.counts import spell
from pagekin.jobs.train import gather
from pagekin.store import Store


def terms(store: Store, score: str, categories: list[str], limit: int) -> dict[str, Terms]:
    """Under a score that is one number a term, a term goes to the category that uses it most often."""
    check_name("score", score, SCORES)
    if limit < 0:
        raise UsageError("The limit cannot be negative.")
    material = gather(store)
    examples = text_field(material.examples)
    columns = _columns(examples.classes, categories)
    vectoriser, table = Vectoriser.fit(examples, Settings(weighting="ltc")), examples.table
    scores, lexicon = (
        term_scores(score, examples, vectoriser),
        spell(material.labelled.snapshot, vectoriser.keys),
    )
    rates = table.by_class / np.maximum(table.class_sizes, 1)
    needed = table.frequencies / table.pages if score in BY_CLASS else rates.max(axis=1)
    sign = -1 if score == "term-entropy" else 1  # it is ranked by its negative
    found = {}
    for column in columns:
        own = np.flatnonzero(rates[:, column] >= needed)
        values = scores[own, column] if score in BY_CLASS else scores[own]
        found[examples.classes[column]] = [
            (lexicon.term(int(own[place])), round(sign * float(values[place]), 6))
            for place in ranking(score, values, table.frequencies[own])[:limit]
        ]
    return found


def _columns(classes: list[str], categories: list[str]) -> list[int]:
    columns: set[int] = set()
    for category in categories:
        wanted = clean_label(category).casefold()
        within = {column for column, name in enumerate(classes) if is_within(name.casefold(), wanted)}
        if not within:
            raise NotFoundError(f"No page has the label {category!r}. `pagekin info` lists the categories.")
        columns |= within
    return sorted(columns or range(len(classes)))
