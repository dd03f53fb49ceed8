"""Whether confidence is true, and whether it and `review` find what they should.

With few labels, the collection holds the first 20,000 training pages and a draw of their labels. Answers are
scored on the test half, and on 4,000 of the collection's own unlabelled pages, which taught the model.
With all labels, the collection holds the training half, and the targets are the scores of release 0.1.0.
Unseen class: each class in turn is left out of training, on the first 12,000 training pages, and its test
pages are told from the others by low confidence. The peer is logistic regression's top probability.
Wrong labels: 5% of sogou's training labels are changed to another class, uniformly.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks import datasets, peers
from benchmarks.drawing import TestPages, counts_of, draw, first_labels, unlabelled, with_labels
from benchmarks.report import Row
from pagekin import Collection
from pagekin.classifier.evaluation.metrics import evaluate_labels, reliability
from pagekin.classifier.inference.predictor import Predictor
from pagekin.core.errors import InputError
from pagekin.indexer.index.counts import TermCounts
from pagekin.models.predicting import load_predictor

TRAINING_PAGES, TEST_PAGES = 12_000, 5000
POOL_PAGES, OWN_PAGES = 20_000, 4000
PRECISION, PRECISION_DRAWS, CALIBRATION_DRAWS = 0.95, 20, 5
RELEASED = {"sogou": "93.0", "headlines": "79.2", "20ng": "89.5", "webkb": "88.6", "reuters": "89.8 / 64.6"}


class Draws:
    def __init__(self, data: Path, name: str) -> None:
        self.name, self.pages = name, datasets.pages(data, name, "train")[:POOL_PAGES]
        self.labels, self.collection = first_labels(self.pages), unlabelled(self.pages)
        self.test = TestPages(datasets.pages(data, name, "test"))

    def trained(self, size: int, draws: int) -> Iterator[np.ndarray]:
        """Trains on each draw in turn, and gives its rows while the model stands."""
        for seed in range(draws):
            rows = draw(self.labels, size, seed)
            with with_labels(self.collection, [self.pages[row] for row in rows]):
                self.collection.train()
                yield rows

    def answers(self, labelled: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """The confidences and whether they are right: on new pages, then on stored ones."""
        own = np.setdiff1d(np.arange(len(self.pages)), labelled)[:OWN_PAGES]
        stored = counts_of(self.collection, [self.pages[row] for row in own])
        return [self._checked(self.test.counts, self.test.labels), self._checked(stored, self.labels[own])]

    def _checked(self, counts: TermCounts, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        answers = load_predictor(self.collection.store).predict(counts)
        right = [labels == (label,) for labels, label in zip(answers.labels, truth, strict=True)]
        return answers.confidences, np.array(right)

    def calibration(self) -> Row:
        errors = [
            [
                sum(abs(said - was) * pages for said, was, pages in reliability(*part)) / len(part[0])
                for part in self.answers(rows)
            ]
            for rows in self.trained(10, CALIBRATION_DRAWS)
        ]
        new, stored = np.mean(errors, axis=0)
        return Row(
            f"Calibration error at 10 a class, {self.name}", f"{new:.3f} (stored pages {stored:.3f})", "0.08"
        )

    def precision(self, size: int) -> Row:
        delivered = []  # for each draw that was not refused: two precisions, and the coverage of new pages
        for rows in self.trained(size, PRECISION_DRAWS):
            with suppress(InputError):
                threshold = self.collection.threshold_for(PRECISION)[0]
                kept = [right[confidences >= threshold] for confidences, right in self.answers(rows)]
                delivered.append(
                    [*(own.mean() if len(own) else 1 for own in kept), len(kept[0]) / len(self.test.labels)]
                )
        measured = f"refused in all {PRECISION_DRAWS}"
        if delivered:
            new, stored, coverage = np.array(delivered).T
            kept_new, kept_stored = (PRECISION_DRAWS - sum(own < 0.93) for own in (new, stored))
            measured = (
                f"{kept_new} (stored pages {kept_stored}); {PRECISION_DRAWS - len(delivered)} refused, "
                f"lowest {new.min():.1%}, covers {coverage.mean():.0%}"
            )
        target = "19" + ", covers 50%" * ((self.name, size) == ("sogou", 100))
        return Row(f"`--precision {PRECISION}` at {size} a class, {self.name}", measured, target)


def run(data: Path) -> Iterator[Row]:
    yield from all_labels(data)
    for name in datasets.SINGLE_LABEL:
        draws = Draws(data, name)
        yield draws.calibration()
        yield from map(draws.precision, (5, 30, 100))
    yield from review_and_unseen_classes(data)


def all_labels(data: Path) -> Iterator[Row]:
    for name, released in RELEASED.items():
        collection, test = datasets.collection(data, name), datasets.pages(data, name, "test")
        collection.train()
        model, counts = load_predictor(collection.store).model, TestPages(test).counts
        trusting = replace(model, novelty=[], telling=np.ones_like(model.telling))
        scores = []
        for own in (trusting, model):
            answers = Predictor(own).predict(counts)
            found = evaluate_labels([page["labels"] for page in test], answers.labels, answers.confidences)
            shares = (found.micro_f1, found.macro_f1) if name == "reuters" else (found.accuracy,)
            scores.append(" / ".join(f"{100 * share:.2f}" for share in shares))
        yield Row(f"All labels, before and after unknown pages, {name}", ", then ".join(scores), released)
    posts = datasets.collection(data, "reuters").classify(datasets.pages(data, "20ng", "test"))
    unknown = np.mean([not answer.labels for answer in posts])
    yield Row("20ng's posts that reuters' model calls unknown", f"{unknown:.1%}", "90%")


def review_and_unseen_classes(data: Path) -> Iterator[Row]:
    yield _wrong_labels(data)
    for name in ("sogou", "20ng"):
        yield _unseen_class(data, name)


def _wrong_labels(data: Path) -> Row:
    train, labels = datasets.pages(data, "sogou", "train"), peers.first_labels(data, "sogou", "train")
    random, classes = np.random.default_rng(0), np.unique(labels)
    flipped = {
        train[row]["id"]: [str(random.choice(classes[classes != labels[row]]))]
        for row in random.choice(len(train), len(train) // 20, replace=False)
    }
    with Collection(datasets.scratch()) as collection:
        collection.add(page | {"labels": flipped.get(page["id"], page["labels"])} for page in train)
        collection.train()
        found = sum(suspect.id in flipped for suspect in collection.review(len(flipped)).suspects)
    return Row("Flipped labels among as many top suspects, sogou", f"{found / len(flipped):.1%}", "80%")


def _unseen_class(data: Path, name: str) -> Row:
    train, test = (
        datasets.pages(data, name, "train")[:TRAINING_PAGES],
        datasets.pages(data, name, "test")[:TEST_PAGES],
    )
    vectoriser = peers.tfidf().set_params(min_df=2)
    vectors = vectoriser.fit_transform(peers.words(data, name, "train")[: len(train)])
    queries = vectoriser.transform(peers.words(data, name, "test")[: len(test)])
    labels, truth = (np.array([page["labels"][0] for page in part]) for part in (train, test))
    ours, theirs = [], []
    with Collection(datasets.scratch()) as collection:
        collection.add(train)
        for unseen in np.unique(labels):
            collection.label(pages=[page["id"] for page in train if page["labels"][0] == unseen], remove=True)
            collection.train()
            ours.append(
                roc_auc_score(truth != unseen, [answer.confidence for answer in collection.classify(test)])
            )
            collection.undo()
            peer = LogisticRegression(C=30, max_iter=300).fit(
                vectors[labels != unseen], labels[labels != unseen]
            )
            theirs.append(roc_auc_score(truth != unseen, peer.predict_proba(queries).max(axis=1)))
    measured = f"{100 * np.mean(ours):.1f} (peer {100 * np.mean(theirs):.1f})"
    return Row(f"AUROC for an unseen class, mean over the classes of {name}", measured, "1 point ahead")
