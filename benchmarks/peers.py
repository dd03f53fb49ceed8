"""scikit-learn's side: the same words as pagekin's text field, with log tf-idf."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from benchmarks.datasets import pages
from pagekin.crawler.html.parse import parse_html
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.words import words_for

K = 15
COSTS = (0.1, 0.3, 1.0, 3.0)


class Vectors(NamedTuple):
    train: sparse.csr_matrix
    train_labels: np.ndarray  # each page's first
    test: sparse.csr_matrix
    test_labels: np.ndarray


def text_of(page: dict) -> str:
    if "html" in page:
        parsed = parse_html(page["html"], links=False)
        return f"{parsed.title}\n{parsed.text}"
    return f"{page.get('title', '')}\n{page['text']}"


@cache
def words(data: Path, name: str, part: str) -> list[str]:
    """Each page's words, with spaces between."""
    terms = words_for(Analysis()).terms
    return [" ".join(terms(text_of(page))) for page in pages(data, name, part)]


def first_labels(data: Path, name: str, part: str) -> np.ndarray:
    return np.array([page["labels"][0] for page in pages(data, name, part)])


def tfidf() -> TfidfVectorizer:
    return TfidfVectorizer(analyzer=str.split, sublinear_tf=True, dtype=np.float32)


@cache
def vectors(data: Path, name: str) -> Vectors:
    vectoriser = tfidf()
    train = vectoriser.fit_transform(words(data, name, "train"))
    test = vectoriser.transform(words(data, name, "test"))
    train.sort_indices()
    return Vectors(train, first_labels(data, name, "train"), test, first_labels(data, name, "test"))


def with_characters(data: Path, name: str) -> Vectors:
    """The words' vectors beside those of single characters and their pairs, which pagekin also reads."""
    found, vectoriser = vectors(data, name), tfidf().set_params(analyzer="char", ngram_range=(1, 2))
    train = vectoriser.fit_transform(map(text_of, pages(data, name, "train")))
    test = vectoriser.transform(map(text_of, pages(data, name, "test")))
    return found._replace(
        train=sparse.hstack([found.train, train], "csr"), test=sparse.hstack([found.test, test], "csr")
    )


def brute_force_knn(train: sparse.csr_matrix, labels: np.ndarray) -> KNeighborsClassifier:
    return KNeighborsClassifier(K, weights="distance", algorithm="brute", metric="cosine").fit(train, labels)


def best_svm_accuracy(found: Vectors) -> float:
    """The best of four costs on the test half, which flatters the peer."""
    fits = (LinearSVC(C=cost).fit(found.train, found.train_labels) for cost in COSTS)
    return max(fit.score(found.test, found.test_labels) for fit in fits)
