"""Each step of training, on pages that are made so that leaving the step out gives worse answers."""

import random
import weakref

import numpy as np
import pytest

from pagekin import Collection
from pagekin.classifier.decision.blend import probabilities
from pagekin.classifier.decision.calibration import Calibration
from pagekin.classifier.training.fitting import Fit
from support.sites import word
from support.topics import trained


def words(rng, topic, count):
    return [word(1000 * (topic + 1) + rng.randrange(40)) for _ in range(count)]


def pages_of(make, count, seed):
    rng = random.Random(seed)
    return [{"id": f"{seed}-{n}", **make(rng)} for n in range(count)]


def accuracy(folder, make, *method, **settings):
    with trained(folder, pages_of(make, 400, 0), *method, **settings) as collection:
        return collection.evaluate(pages_of(make, 400, 1)).accuracy


def told_by_its_title(rng):
    """The text uses the words of all classes at random."""
    own = rng.randrange(4)
    text = [term for _ in range(30) for term in words(rng, rng.randrange(4), 1)]
    return {"title": words(rng, own, 1)[0], "text": " ".join(text), "labels": [f"class {own}"]}


@pytest.mark.parametrize("method", ["hybrid", "knn"])
def test_tuning_finds_the_field_that_tells(tmp_path, method):
    with Collection(tmp_path / "c") as collection:
        collection.add(pages_of(told_by_its_title, 400, 0))
        weights = collection.train(method).settings["fields"]
        assert weights["title"] >= 0.5  # it starts at 0.3
        assert collection.evaluate(pages_of(told_by_its_title, 400, 1)).accuracy > 0.85


def told_by_a_pair_of_topics(rng):
    """Each topic is as common in one class as in the other, so no linear score can tell them apart."""
    first, second = rng.randrange(2), rng.randrange(2)
    text = [*words(rng, first, 15), "between", *words(rng, 2 + second, 15)]  # no word pair spans the two
    return {"text": " ".join(text), "labels": ["same" if first == second else "crossed"]}


def test_the_hybrids_neighbours_tell_what_no_linear_score_can(tmp_path):
    assert accuracy(tmp_path / "linear", told_by_a_pair_of_topics, "svm") < 0.65
    assert accuracy(tmp_path / "hybrid", told_by_a_pair_of_topics) > 0.9


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize("distortion", [0.4, 3.0])
def test_calibration_undoes_scores_that_are_too_sure_or_too_timid(several, distortion):
    rng = np.random.default_rng(0)
    logits, likeness = rng.normal(0, 1.5, (6000, 4)), np.full(6000, 0.5)
    truth = probabilities(logits, several)
    targets = rng.random(truth.shape) < truth if several else rng.multinomial(1, truth).astype(bool)
    said = distortion * logits
    calibrated = Calibration.fit(said, likeness, targets, several)(said, likeness, several)
    assert np.abs(probabilities(said, several) - truth).max(axis=1).mean() > 0.15
    assert np.abs(calibrated.max(axis=1) - truth.max(axis=1)).mean() < 0.04


def often_mislabelled(rng):
    """However long and plain a page is, its label is drawn at random three times in ten."""
    own = rng.randrange(4)
    text = words(rng, own, rng.choice([3, 60]))
    return {"text": " ".join(text), "labels": [f"class {own if rng.random() < 0.7 else rng.randrange(4)}"]}


def test_a_trained_models_confidence_is_calibrated(tmp_path):
    with trained(tmp_path / "c", pages_of(often_mislabelled, 1500, 0), "bayes") as collection:
        assert collection.evaluate(pages_of(often_mislabelled, 1500, 1)).calibration_error < 0.06


def test_cross_validation_keeps_no_fit_past_its_fold(tmp_path, monkeypatch):
    """A fit's weights take terms times classes, which is most of the memory where classes are many."""
    fits, alive, fit = [], [], Fit.of

    def watched(*arguments):
        alive.append(sum(own() is not None for own in fits))
        made = fit(*arguments)
        fits.append(weakref.ref(made.method))
        return made

    monkeypatch.setattr(Fit, "of", watched)
    trained(tmp_path / "c", pages_of(told_by_its_title, 100, 0)).close()
    assert len(alive) > 5 and not any(alive)
