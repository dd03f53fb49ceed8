import numpy as np
import pytest

from pagekin.classifier.evaluation.metrics import (
    evaluate_labels,
    precision_curve,
    threshold_for,
    wilson_interval,
)
from pagekin.classifier.training.examples import assign_folds, held_together


def test_an_evaluation_worked_by_hand():
    given = [("a",), ("a",), ("b",), ("a", "b")]
    predicted = [("a",), ("b",), (), ("b", "a")]
    found = evaluate_labels(given, predicted, np.array([0.9, 0.9, 0.0, 0.5]))
    assert (found.accuracy, found.unknown) == (0.5, 1)
    assert found.micro_f1 == pytest.approx(6 / 9)
    assert found.macro_f1 == pytest.approx((4 / 5 + 2 / 4) / 2)
    assert found.confusion == {"a": {"a": 2, "b": 1}, "b": {"(unknown)": 1, "b": 1}}
    assert found.calibration_error == pytest.approx((2 * 0.4 + 0.5) / 4)


def test_the_threshold_is_the_lowest_that_reaches_the_precision():
    curve = precision_curve(np.array([0.9, 0.8, 0.7, 0.6, 0.5]), np.array([1, 1, 0, 1, 0]))
    assert threshold_for(curve, 0.75) == (0.6, 0.8)
    assert threshold_for(curve, 0.9) == (0.8, 0.4)


def test_wilson_interval():
    assert wilson_interval(8, 10) == pytest.approx((0.490, 0.943), abs=1e-3)


def test_near_copies_and_folders_stay_on_one_side_unless_a_folder_is_its_class():
    labels = np.repeat([0, 1], 50)
    stories = np.arange(100) // 2
    bulk = np.r_[1 + np.arange(50) // 10, np.full(50, 99)]
    targets = labels[:, None] == np.arange(2)
    folds, together = assign_folds(targets, stories, bulk), held_together(targets, bulk)
    assert (folds[::2] == folds[1::2]).all()
    assert all(len(set(folds[bulk == folder])) == 1 for folder in range(1, 6))
    assert len(set(folds[:50])) == len(set(folds[50:])) == 5
    assert together.tolist() == [True] * 50 + [False] * 50
