import itertools
import random
from functools import partial

import numpy as np
import pytest
from whoosh.query import Or, Term

from pagekin import Collection, PagekinError
from pagekin.classifier.inference.predictor import Predictor
from pagekin.classifier.model import Model
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples
from pagekin.classifier.training.train import train
from pagekin.core.page import Page, Record
from pagekin.corpora.sample_site import articles
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.terms import Field, fields_of
from pagekin.indexer.arrayfile import ArrayFile, write_arrays
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.index.counts import segment_counts
from pagekin.indexer.index.lexicon import Lexicon
from pagekin.ingest.inputs import refuse
from pagekin.models.classify import ClassifyOptions, classify
from pagekin.models.predicting import load_model
from pagekin.parallel.workers import Workers
from support.topics import pagekin_json, topic_page, topic_pages, trained, write_jsonl
from support.weighted_postings import term_postings, weighted_searcher

TOPICS = {"sports/football": 30, "sports/tennis": 30, "food": 30}


@pytest.fixture
def collection(tmp_path):
    return trained(tmp_path / "c", topic_pages(TOPICS))


def answer(collection, text, **options):
    return collection.classify({"text": text}, **options)[0]


def test_exact_neighbours_are_those_of_a_naive_scorer_and_of_whoosh(tmp_path):
    collection, pages = Collection(tmp_path / "c"), topic_pages({"a": 60, "b": 60})
    for part in (pages[:90], pages[90:113], pages[113:]):
        collection.add(part)
    collection.remove([page["id"] for page in pages[::9]], labelled=True)
    snapshot = collection.store.snapshot()
    assert len(snapshot.segments) > 1 and not all(live.all() for live in snapshot.live)
    collection.train("knn", k=7)
    model, catalog = load_model(collection.store)[1], collection.store.catalog
    fit = model.classifier.fit
    keys = model.training_pages.keys_of(fit.references.index.rows)
    inverted, ids = fit.references.index.inverted, catalog.pages.ids(keys)
    assert set(ids.values()) == {page["id"] for n, page in enumerate(pages) if n % 9}
    for query in topic_pages({"a": 5, "b": 5}, seed=1):
        found = answer(collection, query["text"], exact=True, explain=True).explanation.neighbours
        vector = fit.vectoriser.transform(
            segment_counts(build_segment([Page(text=query["text"])], catalog.analysis))
        )
        naive = inverted.vectors().toarray() @ vector.toarray()[0]
        assert [neighbour.id for neighbour in found] == [ids[key] for key in keys[np.argsort(-naive)[:7]]]
        fields = fields_of(model.lexicon.keys)
        boosted = [
            Term(Field(fields[term]).name.lower(), model.lexicon.term(term), boost=float(weight))
            for term, weight in zip(vector.indices, vector.data, strict=True)
        ]
        hits = weighted_searcher(model.lexicon, partial(term_postings, inverted), keys).search(
            Or(boosted), limit=7
        )
        assert [ids[hit["key"]] for hit in hits] == [neighbour.id for neighbour in found]
        assert [hit.score for hit in hits] == pytest.approx(
            [neighbour.similarity for neighbour in found], abs=1e-4
        )


def test_jieba_with_knn_from_end_to_end(tmp_path):
    pages = [{"title": a.title, "text": "\n".join(a.paragraphs), "label": a.label} for a in articles()]
    taught, test = (
        write_jsonl(tmp_path / "a.jsonl", pages[30:]),
        write_jsonl(tmp_path / "b.jsonl", pages[:30]),
    )
    pagekin_json("add", tmp_path / "c", taught, "--segmenter", "jieba")
    assert pagekin_json("train", tmp_path / "c", "--method", "knn")[0]["method"] == "knn"
    assert pagekin_json("info", tmp_path / "c")[0]["analysis"]["segmenter"] == "jieba"
    assert pagekin_json("evaluate", tmp_path / "c", test)[0]["accuracy"] > 0.7
    rows = pagekin_json("classify", tmp_path / "c", test, "--explain")
    assert len(rows) == 30 and all(row["explanation"]["neighbours"] for row in rows)


@pytest.mark.parametrize("method", ["hybrid", "knn"])
def test_pages_without_evidence_are_unknown_with_a_reason(tmp_path, method):
    collection = trained(tmp_path / "c", topic_pages(TOPICS), method)
    found = collection.classify([{"text": text} for text in ("", "。。。", "qwzx")], explain=True)
    assert [(own.labels, own.confidence) for own in found] == [((), 0)] * 3
    assert [own.reason for own in found] == ["it has no words"] * 2 + [
        "it shares no term with a labelled page"
    ]


@pytest.mark.parametrize("method", ["hybrid", "knn"])
def test_two_pages_however_named_or_ordered(tmp_path, method):
    for n, (near, order) in enumerate(itertools.product("az", (1, -1))):
        pages = [{"text": "red apple pie", "label": near}, {"text": "red car", "label": "m"}][::order]
        assert answer(trained(tmp_path / str(n), pages, method, k=2), "red apple").labels == (near,)


def test_one_class_or_none(tmp_path):
    collection = Collection(tmp_path / "c")
    collection.add([{"id": "1", "text": "red apple pie"}, {"id": "2", "text": "blue car"}])
    with pytest.raises(PagekinError, match="has a label"):
        collection.train()
    with pytest.raises(PagekinError, match="pagekin train"):
        answer(collection, "apple")
    collection.label("fruit", pages="1")
    assert "Every label" in collection.train().notes[0]
    assert answer(collection, "apple").labels == ("fruit",) and answer(collection, "car").labels == ()


def test_the_same_data_gives_the_same_model(tmp_path):
    models = [trained(tmp_path / name, topic_pages(TOPICS, noise=0.9)).store.models_folder for name in "ab"]
    first, second = (next(folder.iterdir()).read_bytes() for folder in models)
    assert first == second


def test_five_pages_a_class_work(tmp_path):
    collection = trained(tmp_path / "c", topic_pages(dict.fromkeys(TOPICS, 5)))
    assert collection.evaluate(topic_pages(TOPICS, seed=1, prefix="t")).accuracy > 0.95


def test_a_small_class_is_not_swamped(tmp_path):
    collection = trained(tmp_path / "c", topic_pages({"large": 600, "small": 8}, noise=0.85))
    scores = collection.evaluate(topic_pages({"large": 100, "small": 100}, seed=1, noise=0.85)).classes
    assert scores["small"].recall > 0.8 and scores["large"].recall > 0.9


def test_confidence_is_calibrated_and_precision_is_kept(tmp_path):
    sizes, options = dict.fromkeys("abcd", 400), {"words": 12, "noise": 0.92}
    collection = trained(tmp_path / "c", topic_pages(sizes, **options))
    test = topic_pages(sizes, seed=1, prefix="t", **options)
    scores = collection.evaluate(test)
    assert 0.6 < scores.accuracy < 0.85 and scores.calibration_error < 0.06
    kept = [own for own in collection.classify(test, precision=0.95) if own.labels]
    assert np.mean([own.labels == own.given for own in kept]) > 0.92
    assert len(kept) / len(test) == pytest.approx(collection.threshold_for(0.95)[1], abs=0.06)


def test_a_page_unlike_every_class_gets_low_confidence(collection):
    strange = "food1x " + " ".join(f"strange{n}" for n in range(40))
    assert (
        answer(collection, strange).confidence
        < 0.5
        < answer(collection, topic_page(random.Random(5), "food")).confidence
    )


def test_an_unsure_page_falls_back_to_the_parent(collection):
    rng = random.Random(1)
    mixed = [
        topic_page(rng, "sports/football", 15, 0) + " " + topic_page(rng, "sports/tennis", 15, 0)
        for _ in range(9)
    ]
    text = min(mixed, key=lambda own: answer(collection, own).confidence)
    plain = answer(collection, text)
    parent = plain.scores["sports"]
    assert parent == pytest.approx(plain.scores["sports/football"] + plain.scores["sports/tennis"], abs=1e-3)
    careful = answer(collection, text, min_confidence=(plain.confidence + parent) / 2)
    assert (careful.labels, careful.confidence) == (("sports",), parent)
    assert answer(collection, text, min_confidence=1).labels == ()


def test_several_labels_are_detected_and_given(tmp_path):
    rng = random.Random(0)
    label_sets = [rng.sample("abcd", rng.choice([1, 2])) for _ in range(300)]
    pages = [
        {"text": " ".join(topic_page(rng, own) for own in labels), "labels": labels} for labels in label_sets
    ]
    collection = trained(tmp_path / "c", pages[:200])
    assert collection.evaluate(pages[200:]).accuracy > 0.9


def test_an_explanation_adds_up_to_the_real_margin(collection):
    found = answer(collection, "food1x food2x sportstennis3x", explain=True)
    why = found.explanation
    assert (why.winner,) == found.labels == ("food",)
    assert set(why.parts) == {"terms", "neighbours", "prior"}
    assert sum(why.parts.values()) == pytest.approx(why.margin, abs=1e-3)
    assert sum(value for _, value in why.terms_for + why.terms_against) == pytest.approx(
        why.parts["terms"], abs=1e-2
    )
    assert "sportstennis3x" in dict(why.terms_against) and "food1x" in dict(why.terms_for)
    for neighbour in why.neighbours:
        assert sum(value for _, value in neighbour.shared_terms) == pytest.approx(
            neighbour.similarity, abs=1e-3
        )


def test_a_near_copy_of_a_corrected_page_takes_its_label_before_and_after_training(collection):
    page = next(page for page in topic_pages(TOPICS) if page["labels"] == ["food"])
    collection.label("sports/tennis", pages=page["id"])
    for _ in range(2):
        found = answer(collection, page["text"] + " footer", explain=True)
        assert (found.labels, found.explanation.copy_of) == (("sports/tennis",), page["id"])
        collection.train()
    collection.undo()
    assert answer(collection, page["text"] + " footer").labels == ("food",)


@pytest.mark.parametrize("label", ["music", "food"])
def test_a_new_page_with_new_words_counts_at_once(collection, label):
    collection.add(topic_pages({"music": 1}, prefix="new")[0] | {"labels": [label]})
    found = answer(collection, topic_page(random.Random(7), "music", noise=0.2), explain=True)
    assert found.labels == (label,) and found.explanation.neighbours[0].fresh
    assert answer(collection, topic_page(random.Random(7), "sports/tennis")).labels == ("sports/tennis",)
    assert collection.info().model.retrain_due == (label == "music")


def test_removed_and_relabelled_pages_stop_voting(tmp_path):
    collection = trained(tmp_path / "c", topic_pages(TOPICS), "knn")
    text = topic_page(random.Random(3), "food")
    first, second, *_ = answer(collection, text, explain=True).explanation.neighbours
    collection.remove(first.id, labelled=True)
    assert answer(collection, text, explain=True).explanation.neighbours[0].id == second.id
    collection.label("meals", query="category:food", force=True)
    assert answer(collection, text).labels == ("meals",)
    assert collection.info().model.retrain_due


def test_one_story_votes_once(tmp_path):
    pages = topic_pages({"a": 20, "b": 20})
    copies = [pages[0] | {"id": f"copy{n}"} for n in range(30)]
    collection = trained(tmp_path / "c", pages + copies, "knn")
    collection.remove(pages[0]["id"], labelled=True)
    neighbours = answer(collection, pages[0]["text"], explain=True).explanation.neighbours
    assert [neighbour.id.startswith("copy") for neighbour in neighbours[:3]] == [True, False, False]


def test_merged_categories_need_no_training(collection):
    collection.rename("sports/tennis", "sports/football")
    assert answer(collection, topic_page(random.Random(3), "sports/tennis")).labels == ("sports/football",)
    assert not collection.info().model.retrain_due


def test_labels_from_url_prefixes_do_not_flatter_the_score_and_it_says_whom_it_speaks_for(tmp_path):
    collection, pages = Collection(tmp_path / "c"), topic_pages({"a": 30, "b": 30}, noise=1)
    collection.add(
        {"url": f"http://example.com/{p['labels'][0]}dir/{p['id']}", "text": p["text"]} for p in pages
    )
    for name in "ab":
        collection.label(name, url_prefix=f"example.com/{name}dir/")
    report = collection.train()
    assert report.held_out.accuracy < 0.75
    assert "only for pages like those" in report.held_out.scope
    assert collection.evaluate() == report.held_out


def test_review_finds_wrong_labels_and_unsure_pages(tmp_path):
    pages = topic_pages({"a": 60, "b": 60})
    for page in pages[:3]:
        page["labels"] = ["a" if page["labels"] == ["b"] else "b"]
    unlabelled = [
        {"id": p["id"], "text": p["text"]} for p in topic_pages({"a": 20, "b": 20, "new": 1}, 1, "u")
    ]
    collection = trained(tmp_path / "c", pages + unlabelled)
    found = collection.review(3)
    assert {item.id for item in found.suspects} == {"p0", "p1", "p2"}
    assert "new" in collection.page(found.to_label[0].id).text
    collection.label(pages[0]["labels"], pages="p0")
    assert {item.id for item in collection.review(3).suspects} == {"p1", "p2"}


def test_an_audit_scores_what_the_model_said_before_the_labels(collection):
    truth = {page["id"]: page for page in topic_pages(TOPICS, seed=1, prefix="u")}
    collection.add(truth.values(), ignore_labels=True)
    sample = collection.audit(10, seed=0)
    for n, item in enumerate(sample):
        collection.label(truth[item.id]["labels"] if n < 8 else "other", pages=item.id)
    collection.train()
    audit = collection.info().audit
    assert (audit.labelled, audit.accuracy) == (10, 0.8) and audit.interval[0] < 0.5


@pytest.mark.parametrize("name", ["postings", "row_terms", "entry_offsets", "entries", "term_levels"])
def test_a_model_with_wild_indices_and_good_checksums_is_refused(collection, name):
    (path,) = collection.store.models_folder.iterdir()
    file = ArrayFile(path, "")
    wild = np.full_like(file.arrays[f"segment.{name}"], np.iinfo(file.arrays[f"segment.{name}"].dtype).max)
    write_arrays(path, file.arrays | {f"segment.{name}": wild}, file.meta)
    with pytest.raises(PagekinError, match="pagekin train"):
        answer(Collection(collection.store.path), "food1x")


@pytest.mark.parametrize(
    "spoilt",
    [
        {"vote": "lottery"},
        {"distance": "manhattan"},
        {"method": "oracle"},
        {"k": 0},
        {"k": 10**12},
        {"k": "seven"},
        {"vote_power": "high"},
        {"page_terms": -1},
        {"budget": [1]},
        {"colour": "red"},
    ],
    ids=str,
)
def test_a_model_with_senseless_settings_and_good_checksums_is_refused(collection, spoilt):
    (path,) = collection.store.models_folder.iterdir()
    file = ArrayFile(path, "")
    write_arrays(path, file.arrays, file.meta | {"settings": file.meta["settings"] | spoilt})
    with pytest.raises(PagekinError, match="pagekin train"):
        answer(Collection(collection.store.path), "food1x")


def alone(path, text):
    """The answer of a model's file, with no collection."""
    options, page = ClassifyOptions(explain=True), Record(Page("1", text=text))
    return next(classify(Predictor(Model.load(path)), [page], options, refuse, Workers(1)))


def test_a_models_file_gives_the_collections_answer_by_itself(tmp_path):
    collection = Collection(tmp_path / "c", stop_words=["food2x"])
    collection.add(topic_pages(TOPICS))
    collection.train(min_confidence=0.3)
    text = topic_page(random.Random(1), "food") + " food2x"
    inside = answer(collection, text, explain=True)
    outside = alone(next(collection.store.models_folder.iterdir()), text)
    assert (outside.labels, outside.scores) == (("food",), inside.scores)
    for neighbour in inside.explanation.neighbours:
        neighbour.id = neighbour.title = ""
    assert outside.explanation == inside.explanation and inside.explanation.neighbours


def test_training_needs_only_counts_and_labels(tmp_path):
    pages = topic_pages(TOPICS)
    segment = build_segment([Page(text=page["text"]) for page in pages], Analysis())
    examples = Examples.of(segment_counts(segment), [tuple(page["labels"]) for page in pages])
    result = train(examples, Settings())
    spell = partial(Lexicon.gather, sources=[segment.counted.lexicon])
    Model.of(result, examples, Analysis(), spell).save(tmp_path / "model")
    found = alone(tmp_path / "model", topic_page(random.Random(1), "sports/tennis"))
    assert found.labels == found.explanation.neighbours[0].labels == ("sports/tennis",)


def test_a_stored_page_is_explained_as_its_text_would_be(collection):
    page = {"id": "new", "title": "food3x", "text": topic_page(random.Random(1), "food")}
    collection.add(page)
    stored, given = collection.explain("new"), collection.classify(page, explain=True)[0]
    assert (stored.labels, stored.scores, stored.explanation) == (
        given.labels,
        given.scores,
        given.explanation,
    )
    with pytest.raises(PagekinError, match="No page"):
        collection.explain("missing")


def test_classify_follows_what_another_connection_writes_between_two_calls(tmp_path):
    pages = topic_pages({"a": 20, "b": 20})
    with trained(tmp_path / "c", pages) as reader, Collection(tmp_path / "c") as writer:
        page = {"text": pages[0]["text"]}
        assert reader.classify(page)[0].labels == reader.classify(page)[0].labels == tuple(pages[0]["labels"])
        writer.label("c", pages=[pages[0]["id"]])
        assert reader.classify(page)[0].labels == ("c",)
