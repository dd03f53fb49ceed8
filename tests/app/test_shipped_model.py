"""A model's file, and the scikit-learn classifier of pages."""

import multiprocessing
import pickle
import random
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pagekin import Collection, Model, PageClassifier, PagekinError
from pagekin.indexer.arrayfile import ArrayFile, write_arrays
from support.topics import pagekin, pagekin_json, topic_page, topic_pages, trained, write_jsonl

SIZES = dict.fromkeys(("food", "sport", "travel"), 30)
PAGES = [
    page | {"id": f"secret-{n}", "url": f"http://secret.example/hidden{n}x", "title": f"Secret Title {n}"}
    for n, page in enumerate(topic_pages(SIZES))
]
NEW = topic_pages({"music": 2, "advert": 2}, prefix="n")
QUERIES = [*topic_pages(dict.fromkeys([*SIZES, "music", "advert"], 4), 1), *PAGES[:4], {"text": "1234"}]


@pytest.fixture(params=["hybrid", "knn", "svm"])
def changed(request, tmp_path):
    """A collection whose labels have changed in every way since training."""
    collection = trained(tmp_path / "c", PAGES, request.param, min_confidence=0.4)
    collection.add(NEW)
    collection.label(pages=[page["id"] for page in NEW if page["labels"] == ["advert"]], none=True)
    collection.label("music", pages="secret-0")
    collection.remove("secret-1", labelled=True)
    collection.rename("food", "life/cooking")
    return collection


def test_the_file_gives_the_collections_answers_and_reasons(changed, tmp_path):
    expected = changed.classify(QUERIES, explain=True)
    assert {"music", "life/cooking"} <= {label for answer in expected for label in answer.labels}
    result = changed.export_model(tmp_path / "m", with_pages=True)
    changed.close()
    shutil.rmtree(changed.path)
    model = Model.load(tmp_path / "m")
    assert result.categories == model.categories == ["life/cooking", "music", "sport", "travel"]
    assert model.classify(QUERIES, explain=True) == expected
    (tmp_path / "m").write_bytes(b"")
    assert pickle.loads(pickle.dumps(model)).classify(QUERIES, explain=True) == expected


def test_ids_titles_and_urls_are_left_out_unless_asked_for(changed, tmp_path):
    changed.export_model(tmp_path / "m")
    held = (tmp_path / "m").read_bytes()
    assert not [
        text
        for text in (b"secret-", b"secret.example", b"hidden0x", b"Secret Title", b'"food"')
        if text in held
    ]
    found = Model.load(tmp_path / "m").classify(QUERIES, explain=True)
    assert [own.scores for own in found] == [own.scores for own in changed.classify(QUERIES)]
    assert not any(near.id or near.title for own in found for near in own.explanation.neighbours)


def test_pages_that_were_removed_or_have_gone_are_not_shipped(tmp_path):
    collection, source = Collection(tmp_path / "c"), write_jsonl(tmp_path / "pages.jsonl", PAGES)
    collection.add(source, sync=True)
    collection.train()
    collection.remove("secret-1", labelled=True)
    collection.add(write_jsonl(source, PAGES[2:]), sync=True)
    assert collection.export_model(tmp_path / "m", with_pages=True).gone == 1
    assert not re.search(rb'secret-[01]"', (tmp_path / "m").read_bytes())
    assert (np.diff(ArrayFile(tmp_path / "m", "").arrays["segment.row_offsets"]) == 0).sum() == 2
    for found in Model.load(tmp_path / "m").classify(PAGES[:2], explain=True):
        assert found.explanation.neighbours[0].similarity < 0.8


def test_the_commands_and_a_process_pool(tmp_path):
    path, text = tmp_path / "news.model", topic_page(random.Random(1), "sport")
    trained(tmp_path / "c", PAGES).close()
    assert pagekin_json("export-model", tmp_path / "c", path)[0]["bytes"] == path.stat().st_size
    said = pagekin("classify", path, "--text", text, "--explain").stdout
    assert said.startswith("sport\t") and "shares sport" in said and "()" not in said
    assert (
        "--min-confidence" in pagekin("classify", path, "--text", text, "--precision", 0.9, status=2).stderr
    )
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        (found,) = pool.submit(partial(Model.load(path).classify, jobs=1), {"text": text}).result()
    assert found.labels == ("sport",)


def test_what_is_no_sound_model_is_refused(changed, tmp_path):
    path = tmp_path / "m"
    with pytest.raises(PagekinError, match="inside the collection"):
        changed.export_model(changed.path / "catalog.sqlite")
    changed.export_model(path)
    whole, file = path.read_bytes(), ArrayFile(path, "")
    overlay = file.meta["overlay"]
    spoilt = [
        (file.arrays | {"corrections.sketches": file.arrays["corrections.sketches"][1:]}, file.meta),
        (file.arrays, file.meta | {"overlay": overlay | {"names": ["a"]}}),
        (
            file.arrays,
            file.meta | {"overlay": overlay | {"corrections": [["other"]] * len(overlay["corrections"])}},
        ),
    ]
    for number, contents in enumerate([b"", b"id,text\n", whole[: len(whole) // 2], *spoilt]):
        bad = tmp_path / f"bad{number}"
        bad.write_bytes(contents) if isinstance(contents, bytes) else write_arrays(bad, *contents)
        with pytest.raises(PagekinError, match="export-model"):
            Model.load(bad)
    write_arrays(tmp_path / "newer", file.arrays, file.meta | {"format": 3})
    with pytest.raises(PagekinError, match="Upgrade"):
        Model.load(tmp_path / "newer")


def texts_and_labels(pages):
    return [page["text"] for page in pages], [page["labels"][0] for page in pages]


def test_the_classifier_gives_what_train_and_classify_give(tmp_path):
    pages, test = topic_pages(SIZES, noise=0.85), topic_pages(SIZES, 1, noise=0.85)
    expected = trained(tmp_path / "c", pages).classify(test)
    classifier = pickle.loads(pickle.dumps(PageClassifier().fit(pages, texts_and_labels(pages)[1])))
    shares = classifier.predict_proba(texts_and_labels(test)[0])
    assert [(label,) for label in classifier.predict(test)] == [own.labels for own in expected]
    assert np.median(np.abs(shares.max(axis=1) - [own.confidence for own in expected])) < 1e-3
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_the_classifier_works_in_scikit_learns_tools():
    texts, labels = texts_and_labels(PAGES)
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), PageClassifier())
    assert cross_val_score(pipeline, np.array(texts), labels, cv=2).min() > 0.9
    search = GridSearchCV(
        PageClassifier("knn"), {"k": np.array([1, 5])}, cv=2, scoring="neg_log_loss", error_score="raise"
    )
    assert search.fit(texts, labels).best_estimator_.model_.classifier.settings.k == search.best_params_["k"]
    assert clone(search.best_estimator_).get_params()["method"] == "knn"


def test_rows_labelled_minus_one_teach_the_classifier():
    sizes, options = dict.fromkeys("abcd", 100), {"words": 8, "noise": 0.5}
    (texts, labels), test = (texts_and_labels(topic_pages(sizes, seed, **options)) for seed in (0, 1))
    rows = [labels.index(name) for name in "abcd"]
    partly = np.array([name if row in rows else -1 for row, name in enumerate(labels)], object)
    alone = PageClassifier().fit([texts[row] for row in rows], partly[rows]).score(*test)
    taught = PageClassifier().fit(texts, partly)
    assert list(taught.classes_) == list("abcd") and taught.score(*test) > alone + 0.2


@pytest.mark.parametrize(
    "labels", [[7, 3], ["A", "a"], ["a", "a/b"], ["unknown", ""], [True, False]], ids=str
)
def test_any_labels_and_odd_rows_keep_their_places(labels):
    classifier = PageClassifier().fit(
        ["red apple", "fast car", "", "red apple"], [*labels, labels[0], labels[0]]
    )
    assert classifier.predict(["", "car \ud800", {"html": "<p>apple"}]).tolist() == [
        labels[0],
        labels[1],
        labels[0],
    ]
    assert classifier.predict_proba([]).shape == (0, 2)


@pytest.mark.parametrize(
    ("X", "y"),
    [("one text", ["a"]), ([1.5], ["a"]), (["a", "b"], ["a"]), (["a"], [-1]), (["a", "b"], [0.5, 0.25])],
    ids=str,
)
def test_the_classifier_refuses_what_it_cannot_read(X, y):
    with pytest.raises(ValueError):
        PageClassifier().fit(X, y)


def test_the_examples_in_the_docs_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(
        "```python\n(.*?)```", (Path(__file__).parents[2] / "docs/models.md").read_text("utf-8"), re.DOTALL
    )
    for code in examples:
        exec(code, {})
    assert len(examples) == 2
