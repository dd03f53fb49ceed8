"""Which pages `review` asks to have labelled."""

from collections import Counter

import pytest

from pagekin import Collection
from support.topics import topic_pages
from support.wide_topics import TOPICS, first_of_each, partly_labelled, wide_pages

SKEWED = wide_pages({"apple": 300, "boat": 60, "comet": 40, "drum": 30})
EVEN = wide_pages()


def asked(collection, pages, limit):
    topics = {page["id"]: page["labels"][0] for page in pages}
    return Counter(topics[item.id] for item in collection.review(limit).to_label)


def test_the_first_pages_cover_every_topic_with_no_model(tmp_path):
    assert set(asked(partly_labelled(tmp_path / "c", SKEWED, []), SKEWED, 8)) == set(TOPICS)


def test_a_topic_with_no_label_comes_first_with_or_without_a_model(tmp_path):
    labelled = first_of_each(EVEN, dict.fromkeys(TOPICS[:3], 20))
    collection = partly_labelled(tmp_path / "c", EVEN, labelled)
    assert asked(collection, EVEN, 2) == {"drum": 2}
    collection.train()
    assert asked(collection, EVEN, 2) == {"drum": 2}


def test_pages_like_those_outside_the_categories_leave_the_queue_at_once(tmp_path):
    pages = topic_pages({"apple": 300, "boat": 60, "comet": 60})
    collection = partly_labelled(tmp_path / "c", pages, first_of_each(pages, {"boat": 3, "comet": 3}))
    assert asked(collection, pages, 20)["apple"] >= 8
    collection.label(none=True, pages=[page["id"] for page in first_of_each(pages, {"apple": 3})])
    assert asked(collection, pages, 20)["apple"] <= 2


def test_training_takes_a_whole_subject_that_is_outside_the_categories_off_the_queue(tmp_path):
    collection = partly_labelled(tmp_path / "c", SKEWED, first_of_each(SKEWED, dict.fromkeys(TOPICS[1:], 3)))
    collection.train()
    assert asked(collection, SKEWED, 20)["apple"] >= 15
    collection.label(none=True, pages=[page["id"] for page in first_of_each(SKEWED, {"apple": 10})])
    collection.train()
    assert asked(collection, SKEWED, 20)["apple"] <= 5


def test_a_longer_list_starts_with_the_shorter_and_names_each_page_once(tmp_path, monkeypatch):
    monkeypatch.setattr("pagekin.labels.review._CANDIDATES", 100)
    collection = partly_labelled(tmp_path / "c", EVEN, [])
    few, every = ([item.id for item in collection.review(limit).to_label] for limit in (10, 1000))
    assert every[:10] == few and sorted(every) == sorted(page["id"] for page in EVEN)


@pytest.mark.parametrize("texts", [["one"], ["one", "two"], ["", "one two", "two three"]])
def test_tiny_collections_list_their_pages_with_words(tmp_path, texts):
    collection = Collection(tmp_path / "c")
    collection.add([{"id": str(n), "text": text} for n, text in enumerate(texts)])
    assert len(collection.review().to_label) == sum(map(bool, texts))
