"""The teacher's numerical parts, each against a naive oracle."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pagekin.classifier.decision.blend import Prior, WeightPrior
from pagekin.classifier.teaching.names import query_of
from pagekin.classifier.teaching.ridge import fit_ridge
from pagekin.classifier.teaching.shares import fit_shares
from pagekin.classifier.teaching.space import leading_directions
from pagekin.classifier.teaching.spreading import term_votes
from pagekin.classifier.teaching.trust import TAUGHT, blend_with_student
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.terms import Field, term_key
from pagekin.indexer.analysis.words import words_for

seeds = st.integers(0, 10_000)


def random_vectors(random, pages=12, terms=9):
    dense = random.random((pages, terms), np.float32) * (random.random((pages, terms)) < 0.4)
    return dense, sparse.csr_array(dense)


@given(seeds)
def test_a_pages_votes_come_from_the_other_pages_alone(seed):
    random = np.random.default_rng(seed)
    (dense, vectors), memberships = random_vectors(random), random.random((12, 3), np.float32)
    sizes = dense.sum(axis=1) @ memberships
    scaled, votes = memberships * sizes.mean() / sizes, term_votes(vectors, memberships)
    for page in range(12):
        sums = np.delete(dense, page, 0).T @ np.delete(scaled, page, 0) + 0.01
        expected = dense[page] @ np.sqrt(sums / sums.sum(axis=1, keepdims=True))
        assert votes[page] == pytest.approx(expected, abs=1e-3)


@given(seeds)
def test_ridge_reaches_the_exact_solution_and_ignores_pages_of_no_importance(seed):
    random = np.random.default_rng(seed)
    (dense, vectors), targets = random_vectors(random), random.random((12, 3))
    importance = random.integers(0, 3, 12).astype(float)
    exact = np.linalg.solve((dense.T * importance) @ dense + np.eye(9), (dense.T * importance) @ targets)
    assert fit_ridge(vectors, targets, importance, passes=200) == pytest.approx(exact, abs=1e-3)


@given(seeds)
def test_directions_give_the_similarities_of_a_full_decomposition(seed):
    dense = np.random.default_rng(seed).random((14, 9), np.float32)
    left, strengths, _ = np.linalg.svd(dense, full_matrices=False)
    exact = left * strengths**1.5
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    exact -= exact.mean(axis=0)
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    found = leading_directions(sparse.csr_array(dense))
    assert found @ found.T == pytest.approx(exact @ exact.T, abs=0.02)


@pytest.mark.parametrize("shares", [(0.7, 0.2, 0.1), (1 / 3, 1 / 3, 1 / 3)])
def test_the_pools_shares_are_recovered_from_equal_numbers_of_labels(shares):
    random = np.random.default_rng(0)
    classes = np.r_[np.repeat([0, 1, 2], 2000), random.choice(3, 20_000, p=shares)]
    likelihoods = 2 * (2 * np.eye(3)[classes] + random.standard_normal((len(classes), 3)))
    halved = likelihoods[None].astype(np.float32) / 2
    scales, shifts = fit_shares(halved[:, :6000], np.eye(3)[classes[:6000]], halved[:, 6000:], np.zeros(3))
    assert np.exp(shifts) / np.exp(shifts).sum() == pytest.approx(shares, abs=0.05)
    assert scales == pytest.approx([2], abs=0.2)


def test_a_name_is_read_as_words():
    words = words_for(Analysis())
    assert {term_key("real"), term_key("estat")} <= query_of("Real_Estate", "", words).keys()
    query = query_of("sports/football", "goals and 裁判", words)
    assert query[term_key("footbal")] > query[term_key("goal")] > query[term_key("sport")]
    assert term_key("裁判", Field.PAIRS) in query and term_key("and") not in query


@pytest.mark.parametrize("student_is_better", [False, True])
def test_the_student_of_a_small_pool_must_earn_its_weight(student_is_better):
    targets = np.eye(5, dtype=bool).repeat(5, axis=0)
    student = (0.3 * targets + np.random.default_rng(0).normal(0, 0.25, targets.shape)).astype(np.float32)
    signals = {"svm": student[::-1] if student_is_better else student, TAUGHT: student}
    examples = SimpleNamespace(targets=targets, several_labels=False, classes=list("abcde"))
    prior = Prior({"svm": WeightPrior(3.0, 2.0, 0.8)}, class_biases=True)
    small, large = (
        blend_with_student(signals, targets, prior, examples, size).weights for size in (500, 5000)
    )
    assert small == large if student_is_better else small[TAUGHT] < small["svm"] < large[TAUGHT]
