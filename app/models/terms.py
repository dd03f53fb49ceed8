"""`terms`: each category's most telling terms."""

import numpy as np

from pagekin.classifier.features.selection import ranking, term_scores, text_field
from pagekin.classifier.features.term_scores import BY_CLASS, OF_VECTORS, OVERALL, SCORES
from pagekin.classifier.features.term_table import TermTable
from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.checking import check_name
from pagekin.core.errors import NotFoundError, UsageError
from pagekin.core.explanation import Terms
from pagekin.core.labels import NO_CATEGORY, clean_label, is_within
from pagekin.indexer.index.counts import spell
from pagekin.indexer.index.unstemming import commonest_word
from pagekin.models.train import read_training_set
from pagekin.store.store import Store


def terms(store: Store, score: str, categories: list[str], limit: int) -> dict[str, Terms]:
    """Each category is scored against the rest, on the terms that it uses at least as often as they do."""
    check_name("score", score, SCORES)
    if limit < 0:
        raise UsageError("The limit cannot be negative.")
    training_set = read_training_set(store)
    examples = text_field(training_set.examples)
    columns = _columns(examples.classes, categories)
    vectoriser, table = Vectoriser.fit(examples, Settings(weighting="ltc")), examples.table
    snapshot = training_set.labelled.snapshot
    lexicon = spell(snapshot, vectoriser.keys)
    unlabelled = term_scores(score, examples, vectoriser) if score in OF_VECTORS else None
    sign = -1 if score == "term-entropy" else 1  # it is ranked by its negative
    found = {}
    for column in columns:
        own = _against_the_rest(table, column)
        values = (BY_CLASS | OVERALL)[score](own) if unlabelled is None else unlabelled[own.columns]
        values = values[:, 0] if score in BY_CLASS else values
        found[examples.classes[column]] = [
            (
                commonest_word(snapshot, lexicon.term(int(own.columns[place]))),
                round(sign * float(values[place]), 6),
            )
            for place in ranking(score, values, own.frequencies)[:limit]
        ]
    return found


def _against_the_rest(table: TermTable, column: int) -> TermTable:
    """A table of two classes, whose columns are rows of the whole table."""
    inside, size = table.by_class[:, column].astype(float), table.class_sizes[column]
    rows = np.flatnonzero(inside * table.pages >= table.frequencies * size)
    inside, frequencies = inside[rows], table.frequencies[rows]
    sizes = np.array([size, table.pages - size])
    return TermTable(rows, frequencies, np.c_[inside, frequencies - inside], sizes, table.pages)


def _columns(classes: list[str], categories: list[str]) -> list[int]:
    columns: set[int] = set()
    for category in categories:
        wanted = clean_label(category)
        within = {column for column, name in enumerate(classes) if is_within(name, wanted)}
        if not within:
            raise NotFoundError(f"No page has the label {category!r}. `pagekin info` lists the categories.")
        columns |= within
    return sorted(columns or (column for column, name in enumerate(classes) if name != NO_CATEGORY))
