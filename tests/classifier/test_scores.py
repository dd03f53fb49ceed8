import numpy as np
import pytest

from pagekin.classifier.decision.precision import Evidence, threshold_for
from pagekin.classifier.evaluation.metrics import (
    evaluate_labels,
    wilson_interval,
)
from pagekin.classifier.training.examples import assign_folds, held_together
from pagekin.core.errors import InputError


def test_an_evaluation_worked_by_hand():
    given = [("a",), ("a",), ("b",), ("a", "b")]
    predicted = [("a",), ("b",), (), ("b", "a")]
    found = evaluate_labels(given, predicted, np.array([0.9, 0.9, 0.0, 0.5]))
    assert (found.accuracy, found.unknown) == (0.5, 1)
    assert found.micro_f1 == pytest.approx(6 / 9)
    assert found.macro_f1 == pytest.approx((4 / 5 + 2 / 4) / 2)
    assert found.confusion == {"a": {"a": 2, "b": 1}, "b": {"(unknown)": 1, "b": 1}}
    assert found.calibration_error == pytest.approx((2 * 0.4 + 0.5) / 4)


def evidence(right, weights=None):
    """Pages in falling order of confidence."""
    right = np.array(right, bool)
    return Evidence(
        np.linspace(1, 0.5, len(right)), right, np.ones(len(right)) if weights is None else weights
    )


def test_the_threshold_is_the_lowest_whose_lower_bound_reaches_the_precision():
    pages = evidence([1] * 100 + [0] * 100)
    # Of 111 pages 90% are right, but the bound falls under 90% after 104.
    assert threshold_for(pages, 0.9, "") == pages.confidences[103]
    assert wilson_interval(100, 104)[0] > 0.9 > wilson_interval(100, 105)[0]


def test_many_labels_still_leave_a_margin_for_later_pages():
    pages = evidence([1] * 97_000 + [0] * 10_000)
    assert (pages.confidences >= threshold_for(pages, 0.95, "")).sum() == pytest.approx(100_000, abs=1)


def test_too_few_pages_are_refused_with_a_number_that_is_then_enough():
    with pytest.raises(InputError, match="About 60 more are needed: label"):
        threshold_for(evidence([1] * 20), 0.95, "label")
    assert threshold_for(evidence([1] * 80), 0.95, "") == 0.5
    with pytest.raises(InputError, match="About 80 more"):
        threshold_for(evidence([]), 0.95, "")


def test_a_few_pages_that_stand_for_many_prove_little():
    with pytest.raises(InputError):
        threshold_for(evidence([1] * 200, np.r_[np.full(5, 100), np.ones(195)]), 0.95, "")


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
