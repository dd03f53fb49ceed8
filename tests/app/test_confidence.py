"""Unknown pages, promised precision, intervals, and pages that belong in no category."""

import random

import numpy as np
import pytest

from pagekin import Collection, PagekinError
from pagekin.classifier.inference.predictor import NOVEL, OUTSIDE, TRIVIAL
from pagekin.corpora.sample_site import articles
from support.topics import pagekin, topic_page, topic_pages, trained, write_jsonl

SIZES = dict.fromkeys(("food", "sport", "travel"), 60)
LOREM = "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor incididunt ut labore."


def answer(collection, text, **options):
    return collection.classify({"text": text}, **options)[0]


@pytest.fixture(scope="module", params=["hybrid", "knn", "svm"])
def news(request, tmp_path_factory):
    pages = [{"title": a.title, "text": "\n".join(a.paragraphs), "label": a.label} for a in articles()]
    for page in pages[::7]:
        page["text"] = "The sit 1234 of 5678 的 了 " + page["text"]
    return trained(tmp_path_factory.mktemp("news"), pages, request.param)


@pytest.mark.parametrize("text", ["1234 5678", "的 了 the of", "2024 1234", "the 1234 了", LOREM])
def test_pages_that_share_only_trivial_words_are_unknown(news, text):
    found = answer(news, text)
    assert (found.labels, found.confidence, found.scores) == ((), 0, {}) and found.reason


def test_the_reason_tells_trivial_from_unlike_and_a_few_words_are_still_answered(news):
    assert (answer(news, "1234 5678").reason, answer(news, LOREM * 2 + " qua" * 9).reason) == (TRIVIAL, NOVEL)
    assert all(found.labels for found in news.classify({"text": a.title} for a in articles()))


def test_texts_that_are_written_in_numbers_are_not_trivial(tmp_path):
    rng = random.Random(0)
    pages = [
        {"text": " ".join(str(n % 2 * 100 + rng.randrange(30)) for _ in range(20)), "label": "ab"[n % 2]}
        for n in range(40)
    ]
    assert answer(trained(tmp_path / "c", pages), "101 105 117").labels == ("b",)


def test_a_small_class_in_another_language_is_not_taken_for_strangers(tmp_path):
    rng = random.Random(0)

    def foreign():
        return " ".join(f"wort{rng.randrange(150)}x" for _ in range(30))

    pages = topic_pages({"a": 500, "b": 500}) + [{"text": foreign(), "label": "german"} for _ in range(3)]
    collection = trained(tmp_path / "c", pages)
    assert {answer(collection, foreign()).labels for _ in range(5)} == {("german",)}


def test_with_one_class_unlike_pages_are_unknown(tmp_path):
    collection = trained(tmp_path / "c", topic_pages({"food": 40}))
    like, unlike = (collection.classify(topic_pages({name: 50}, 1)) for name in ("food", "sport"))
    assert sum(bool(found.labels) for found in like) >= 47 and not any(found.labels for found in unlike)
    with pytest.raises(PagekinError, match="one category"):
        collection.threshold_for(0.9)


def test_pages_like_those_marked_none_are_unknown_before_and_after_training(tmp_path):
    collection, outside = (
        trained(tmp_path / "c", topic_pages(SIZES)),
        topic_pages({"advert": 8}, prefix="n", noise=0.7),
    )
    collection.add(outside, ignore_labels=True)
    rng = random.Random(9)
    texts = [topic_page(rng, "advert", noise=0.7) for _ in range(10)]
    assert sum(bool(answer(collection, text).labels) for text in texts) > 3
    collection.label(pages=[page["id"] for page in outside], none=True)
    assert collection.info().model.retrain_due
    for _ in range(2):
        found = [answer(collection, text) for text in texts] + [collection.explain("n0")]
        assert sum((own.labels, own.reason) == ((), OUTSIDE) for own in found) >= 10
        assert {name for own in found for name in own.scores} <= set(SIZES)
        assert collection.evaluate(topic_pages(SIZES, 1, "t")).accuracy > 0.98
        assert set(collection.train().classes) == set(SIZES) == set(collection.terms())
    assert not collection.info().model.retrain_due
    assert {category.name for category in collection.categories()} == set(SIZES)
    collection.undo()
    assert answer(collection, texts[0]).reason != OUTSIDE


def test_the_pages_that_taught_the_model_are_no_surer_than_new_ones(tmp_path):
    def pages(seed, size):  # each has rare words of its own, by which the model can remember it
        rng, made = (
            random.Random(seed),
            topic_pages(dict.fromkeys("abcd", size), seed, str(seed), words=10, noise=0.8),
        )
        rare = (" ".join(f"rare{rng.randrange(4000)}x" for _ in range(10)) for _ in made)
        return [page | {"text": f"{page['text']} {words}"} for page, words in zip(made, rare, strict=True)]

    collection, crawl = Collection(tmp_path / "c"), pages(1, 400)
    collection.add(pages(0, 8))
    collection.add(crawl, ignore_labels=True)
    assert collection.train().unlabelled
    stored, new = (
        np.mean([own.confidence for own in collection.classify(part)]) for part in (crawl, pages(2, 400))
    )
    assert stored == pytest.approx(new, abs=0.04)


def test_few_labels_cannot_support_a_precision(tmp_path):
    collection = trained(tmp_path / "c", topic_pages(dict.fromkeys(SIZES, 5)))
    assert collection.evaluate().accuracy == 1
    for ask in (collection.train, collection.reclassify, lambda **o: answer(collection, "food1x", **o)):
        with pytest.raises(PagekinError, match="About 60 more are needed"):
            ask(precision=0.95)


@pytest.mark.parametrize("chosen_by", ["rule", "review"])
def test_labels_that_are_no_random_sample_need_an_audit(tmp_path, chosen_by):
    collection, pages = Collection(tmp_path / "c"), topic_pages(dict.fromkeys(SIZES, 90))
    truth = {page["id"]: page["labels"] for page in pages}
    collection.add(pages, ignore_labels=True)

    def label(items):
        collection.label_from([{"id": item.id, "labels": truth[item.id]} for item in items])

    if chosen_by == "review":
        label(collection.review(90).to_label)
    for name in SIZES if chosen_by == "rule" else ():
        collection.label(name, query=f"{name}1x")
    assert collection.train().held_out.pages > 70
    with pytest.raises(PagekinError, match=r"no random sample.*review --random"):
        collection.threshold_for(0.9)
    label(collection.audit(70, seed=0))
    for _ in range(2):
        assert collection.threshold_for(0.9)[1] > 0.8
        collection.train()


def test_the_precision_holds_where_the_collection_is_mostly_a_class_that_has_few_labels(tmp_path):
    def pages(sizes, seed):  # the pages of `misc` borrow the words of `food`
        rng = random.Random(seed)
        return [
            {
                "id": f"{seed}{name}{n}",
                "text": topic_page(rng, "food" if name == "misc" and n % 10 == 0 else name),
                "label": name,
            }
            for name, size in sizes.items()
            for n in range(size)
        ]

    collection, crawl = Collection(tmp_path / "c"), pages({"food": 60, "sport": 60, "misc": 1200}, 1)
    collection.add(pages({"food": 200, "sport": 200, "misc": 40}, 0))
    collection.add(crawl, ignore_labels=True)
    assert collection.train().held_out.accuracy > 0.9
    assert np.mean([found.labels == found.given for found in collection.classify(crawl)]) < 0.93
    with pytest.raises(PagekinError, match="cannot support"):
        collection.threshold_for(0.95)


def test_commands_print_the_threshold_the_coverage_the_interval_and_the_scope(tmp_path):
    path, test = tmp_path / "c", write_jsonl(tmp_path / "test.jsonl", topic_pages(SIZES, 1, "t"))
    with Collection(path) as collection:
        collection.add(topic_pages(SIZES))
        collection.add(test, ignore_labels=True)
    printed = {}
    for command, *rest in (
        ["train", "--precision", 0.9],
        ["classify", "--precision", 0.9, "--text", "food1x"],
        ["reclassify", "--precision", 0.9],
        ["info"],
    ):
        done = pagekin(command, path, *rest)
        printed[command] = done.stdout + done.stderr
    assert all("which covers about" in printed[name] for name in ("train", "classify", "reclassify"))
    for name in ("train", "reclassify", "info"):
        assert "100.0% (95% interval 97.9% to 100.0%)" in printed[name] and "Labelled pages" in printed[name]
    with Collection(path) as collection:
        assert collection.runs()[0].interval_after == collection.evaluate().interval
        assert (
            collection.compare(test, methods="centroid").rows[0].interval
            == collection.evaluate(test).interval
        )
