"""Every method, through a real collection."""

import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from pagekin import Collection
from pagekin.classifier.features.term_scores import SCORES
from pagekin.classifier.features.weighting import WEIGHTINGS
from pagekin.classifier.methods import METHODS
from pagekin.classifier.settings import Settings
from pagekin.classifier.training import train as training
from pagekin.core.errors import DamagedError, UsageError
from pagekin.models.predicting import load_model
from pagekin.models.train import read_training_set
from support.sites import word

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

TOPICS = ("food", "sport/ball", "sport/swim", "财经")


def page(number, several=False):
    rng = random.Random(number)
    topics = {number % 4, rng.randrange(4)} if several else {number % 4}
    words = [word(100 * topic + rng.randrange(12)) for topic in topics for _ in range(8)]
    words += [word(1000 + rng.randrange(300)) for _ in range(15)]
    return {"id": str(number), "text": " ".join(words), "labels": [TOPICS[topic] for topic in topics]}


def collection_fixture(records):
    @pytest.fixture(scope="module")
    def made(tmp_path_factory):
        with Collection(tmp_path_factory.mktemp("classic")) as pages:
            pages.add(records, jobs=1)
            yield pages

    return made


UNSEEN = [page(n) for n in range(1000, 1060)]
topics = collection_fixture([page(n) for n in range(120)])
tagged = collection_fixture([page(n, True) for n in range(160)] + [{"text": "lone page", "labels": ["rare"]}])
one_class = collection_fixture([page(4 * n) for n in range(6)])
two_pages = collection_fixture([{"text": "red apple pie", "label": "z"}, {"text": "red car", "label": "a"}])
one_empty = collection_fixture([{"text": "apple pie", "label": "z"}, {"text": "。。。", "label": "a"}])


@pytest.mark.parametrize("method", METHODS)
def test_beats_chance_and_is_the_same_once_stored(topics, method):
    topics.train(method)
    assert topics.evaluate(UNSEEN).accuracy > 0.75
    examples = read_training_set(topics.store).examples
    made = training.train(examples, Settings.chosen(method=method)).classifier
    signals = []
    for own in (made, load_model(topics.store)[1].classifier):
        vectors = own.fit.vectoriser.transform(examples.counts)
        signals.append(own.fit.method.signals(vectors, own.fit.neighbours(vectors, 5, None), own.settings))
    np.testing.assert_equal(*signals)
    known, empty = topics.classify([UNSEEN[0], {"text": "qwzx"}], explain=True)
    assert "labels since training" not in known.explanation.parts  # the parts add up to the margin
    assert empty.labels == ()


@pytest.mark.parametrize("method", METHODS)
def test_several_labels_and_a_class_missing_from_a_fold(tagged, method):
    tagged.train(method)
    assert tagged.evaluate([page(n, True) for n in range(1000, 1060)]).micro_f1 > 0.7


@pytest.mark.parametrize("method", METHODS)
def test_the_smallest_collections(one_class, two_pages, one_empty, method):
    for pages in (one_class, two_pages, one_empty):
        pages.train(method)
    assert one_class.classify(page(400))[0].labels == ("food",)
    answers = two_pages.classify([{"text": "apple pie red red"}, {"text": "car"}])
    assert [answer.labels for answer in answers] == [("z",), ("a",)]
    assert one_empty.classify({"text": "。"})[0].labels == ()


@pytest.mark.parametrize(
    "settings",
    [
        *({"method": m, "weighting": name} for name in WEIGHTINGS for m in ("knn", "widrow-hoff")),
        *({"method": "centroid", "select": f"{name}:200"} for name in SCORES if name != "idf"),
        {"method": "knn", "vote": "average", "distance": "euclidean"},
        {"method": "knn", "vote": "majority", "k": 7, "threshold": "pcut"},
        {"method": "svm", "select": "lsi:8", "threshold": "scut"},
        {"method": "tree", "weighting": "tf"},
        {"select": "lsi:8", "vote": "average", "k": 1000},
        {"weighting": "tfc", "select": "ig:50"},
    ],
    ids=str,
)
def test_given_settings_are_kept_and_work(topics, settings):
    assert settings.items() <= topics.train(**settings).settings.items()
    assert topics.evaluate(UNSEEN).micro_f1 > 0.6


def test_knn_explains_with_the_weighting_and_selection_that_it_was_given(tmp_path):
    long, other = [f"{word(n)}x" for n in range(200)], ["pear", "plum", "fig"]
    with Collection(tmp_path) as pages:
        pages.add([{"text": " ".join(long), "label": "a"}, {"text": " ".join(other), "label": "b"}])
        pages.train("knn", weighting="binary")
        [nearest] = pages.classify({"text": " ".join(long[:50] * 2)}, explain=True)[0].explanation.neighbours
        assert nearest.similarity == pytest.approx(50 / (50 * 200) ** 0.5, rel=1e-4)
        pages.train("knn", weighting="binary", select="chi2:3")
        assert len(load_model(pages.store)[1].lexicon.terms()) == 3


def test_cross_validation_repeats_the_settings_of_lsi(topics):
    assert topics.train("knn", select="lsi:8").method == "lsi"
    assert topics.evaluate(exact=True).accuracy > 0.75


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"method": "svm", "k": 3}, "no neighbours"),
        ({"method": "rules", "weighting": "ltc"}, "holds a term"),
        ({"method": "bayes", "select": "lsi:10"}, "single terms"),
        ({"method": "hybrid", "select": "lsi:10"}, "postings"),
        ({"method": "lsi", "select": "df:10"}, "lsi:COUNT"),
        ({"select": "lsi:5000"}, "at most"),
        ({"select": "chi2"}, "NAME:COUNT"),
        ({"select": "chi2:0"}, "NAME:COUNT"),
        ({"select": "ig-max:10"}, "each class"),
        ({"select": "luck:10"}, "Choose from"),
        ({"weighting": "bm25"}, "Choose from"),
        ({"vote": "veto"}, "Choose from"),
        ({"distance": "manhattan"}, "Choose from"),
        ({"threshold": "pcut:2"}, "Only rcut"),
        ({"threshold": "rcut:0"}, "Only rcut"),
    ],
    ids=str,
)
def test_senseless_settings_are_refused_with_the_reason(topics, settings, reason):
    with pytest.raises(UsageError, match=reason):
        topics.train(**settings)


@pytest.mark.parametrize(
    ("method", "name", "spoil"),
    [
        ("tree", "children", np.zeros_like),  # a loop
        ("tree", "terms", lambda terms: terms + 10**6),
        ("bagging", "roots", lambda roots: roots + 10**6),
        ("rules", "terms", lambda terms: terms + 10**6),
        ("rules", "heads", lambda heads: heads - 9),
        ("svm", "weights", lambda weights: weights[1:]),
        ("mlp", "hidden_weights", lambda weights: weights[1:]),
        ("lsi", "targets", lambda targets: targets[1:]),
    ],
)
def test_a_model_with_unsound_arrays_is_refused(topics, tmp_path, method, name, spoil):
    topics.train(method)
    model = load_model(topics.store)[1]
    fit = model.classifier.fit
    fit.method = replace(fit.method, **{name: spoil(getattr(fit.method, name))})
    model.save(tmp_path / "spoilt")
    with pytest.raises(DamagedError):
        model.load(tmp_path / "spoilt")


def test_the_default_path_imports_no_classic_code(topics):
    script = (
        "import sys, pagekin; pages = pagekin.Collection(sys.argv[1]);"
        "[(pages.train(method), pages.classify({'text': 'x'})) for method in (None, 'knn')];"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, topics.store.path], text=True).split()
    assert not {"sklearn", "pagekin.classifier.methods.classic"} & set(loaded)
