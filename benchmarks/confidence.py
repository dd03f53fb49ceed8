"""Whether confidence and `review` find what they should.

Unseen class: each class in turn is left out of training, on the first 12,000 training pages, and its test
pages are told from the others by low confidence. The peer is logistic regression's top probability.
Wrong labels: 5% of sogou's training labels are changed to another class, uniformly.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks import datasets, peers
from benchmarks.report import Row
from pagekin import Collection

TRAINING_PAGES, TEST_PAGES = 12_000, 5000


def run(data: Path) -> Iterator[Row]:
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
