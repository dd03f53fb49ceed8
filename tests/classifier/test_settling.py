"""A page whose terms settle its answer does without its neighbours."""

import random
from dataclasses import replace

import numpy as np
import pytest

from pagekin import Model
from pagekin.classifier.decision.settling import Settling
from support.sites import word
from support.topics import trained


def pages_of(count, seed):
    """Five classes with some words in common, so that some pages are close calls."""
    rng = random.Random(seed)

    def page(n):
        own = rng.randrange(5)
        topics = [own if rng.random() < 0.4 else rng.randrange(5) for _ in range(12)]
        text = " ".join(word(1000 * (topic + 1) + rng.randrange(60)) for topic in topics)
        return {"id": f"{seed}-{n}", "text": text, "labels": [f"class {own}"]}

    return [page(n) for n in range(count)]


NEW = pages_of(1500, 1)


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    with trained(tmp_path_factory.mktemp("settling") / "c", pages_of(3200, 0)) as made:
        yield made


def test_most_pages_are_settled_with_the_same_labels_and_a_true_confidence(collection):
    answers, exact = collection.classify(NEW, explain=True), collection.classify(NEW, exact=True)
    settled = np.array([answer.explanation.parts["neighbours"] == 0 for answer in answers])
    assert 0.5 < settled.mean() < 0.99
    assert all(a.labels == b.labels for a, b, own in zip(answers, exact, settled, strict=True) if own)
    errors = np.array([answer.confidence - (answer.labels == answer.given) for answer in answers])
    assert abs(errors[settled].mean()) < 0.03


def test_a_batch_a_single_page_an_explained_one_and_a_shipped_model_agree(collection, tmp_path):
    pages = NEW[:150]
    batch, explained = collection.classify(pages), collection.classify(pages, explain=True)
    assert [replace(answer, explanation=None) for answer in explained] == batch
    singles = [collection.classify(page)[0] for page in pages]
    assert [replace(a, place=b.place) for a, b in zip(singles, batch, strict=True)] == batch
    assert Model.load(collection.export_model(tmp_path / "m").path).classify(pages) == batch
    for own in (answer.explanation for answer in explained):
        assert own.neighbours and sum(own.parts.values()) == pytest.approx(own.margin, abs=1e-3)
        assert "labels since training" not in own.parts


def test_a_fresh_label_unsettles_the_pages_like_it_and_no_others(collection):
    surest = max(zip(collection.classify(NEW), NEW, strict=True), key=lambda pair: pair[0].confidence)[1]
    alike = {"text": " ".join(reversed(surest["text"].split()))}  # no near-copy
    unlike = [page for page in NEW[:200] if set(page["text"].split()).isdisjoint(alike["text"].split())]
    before = [answer.confidence for answer in collection.classify(unlike)]
    collection.add([surest | {"labels": []}])
    other = "class 1" if surest["labels"] == ["class 0"] else "class 0"
    collection.label(other, pages=[surest["id"]])
    try:
        explanation = collection.classify(alike, explain=True)[0].explanation
        assert explanation.neighbours[0].fresh and explanation.parts["neighbours"] != 0
        after = [answer.confidence for answer in collection.classify(unlike)]
        assert len(after) > 50 and np.median(np.abs(np.subtract(after, before))) < 0.001
    finally:
        collection.undo()


def test_the_lead_is_wider_than_any_that_neighbours_overturned_and_needs_known_terms():
    rng = np.random.default_rng(0)
    alone = rng.normal(0, 3, (4000, 3)).astype(np.float32)
    together, known = alone + rng.uniform(0, 2, alone.shape), rng.uniform(0.7, 1, len(alone))
    settling = Settling.fit(alone, together, known, np.eye(3, dtype=bool)[together.argmax(axis=1)])
    settled = settling.settles(alone, known)
    assert settled.mean() > 0.3 and (alone.argmax(axis=1) == together.argmax(axis=1))[settled].all()
    assert not settling.settles(alone, known / 10).any()
