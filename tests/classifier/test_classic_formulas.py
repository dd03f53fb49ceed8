"""Each formula against a small example worked by hand."""

from math import log, sqrt

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from pagekin.classifier.decision.thresholds import fit_cut
from pagekin.classifier.evaluation.comparing import mcnemar
from pagekin.classifier.features.selection import term_scores
from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.knn.neighbours import LabelledNeighbours
from pagekin.classifier.knn.votes import vote
from pagekin.classifier.methods import method_named
from pagekin.classifier.methods.boosting import boost
from pagekin.classifier.methods.ecoc import code_words
from pagekin.classifier.methods.genetic import evolve
from pagekin.classifier.methods.rules import foil_gains
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.examples import Examples
from pagekin.classifier.training.fitting import Fit
from pagekin.indexer.index.counts import TermCounts


def examples_of(counts, classes, names="ab"):
    matrix = sparse.csr_array(np.array(counts, np.uint8))
    terms = TermCounts(np.arange(matrix.shape[1], dtype=np.uint64), matrix, np.zeros(len(counts)))
    return Examples(terms, np.eye(len(names), dtype=bool)[classes], list(names), np.zeros(len(counts)), False)


def fit(method, examples, **given):
    kind = method_named(method)
    return Fit.of(kind, examples, kind.tune(examples, Settings.chosen(method=method, **given)))


def unit(*values):
    return np.array(values) / np.linalg.norm(values)


# Term 0 is on two of the three pages of a; term 1 on one of them and on both pages of b.
FIVE = examples_of([[3, 1, 0], [1, 0, 0], [0, 0, 1], [0, 1, 1], [0, 1, 2]], [0, 0, 0, 1, 1])
H = -(1 / 3 * log(1 / 3) + 2 / 3 * log(2 / 3))
CROSS = 1 / 3 * log(1 / 3 / 0.6) + 2 / 3 * log(2 / 3 / 0.4)


@pytest.mark.parametrize(
    ("weighting", "wanted"),
    {
        "binary": [1, 1],
        "count": [3, 1],
        "tf": [3 / 4, 1 / 4],
        "tfidf": [3 * log(5 / 2), log(5 / 3)],
        "tfc": unit(3 * log(5 / 2), log(5 / 3)),
        "ltc": unit(log(4) * log(5 / 2), log(2) * log(5 / 3)),
        "entropy": [
            log(4) * (1 + (0.75 * log(0.75) + 0.25 * log(0.25)) / log(5)),
            log(2) * (1 - log(3) / log(5)),
        ],
    }.items(),
)
def test_weights_of_the_first_page(weighting, wanted):
    vectoriser = Vectoriser.fit(FIVE, Settings(weighting=weighting), by_cosine=False)
    assert vectoriser.transform(FIVE.counts).toarray()[0] == approx([*wanted, 0], rel=1e-5)


@pytest.mark.parametrize(
    ("score", "wanted"),
    {
        "df": 3,
        "idf": log(5 / 3),
        "variance": 0.6 * 0.4,
        "ig": -(0.6 * log(0.6) + 0.4 * log(0.4)) - 0.6 * H,
        "term-entropy": -H,
        "cross-entropy": CROSS,
        "expected-cross-entropy": 0.6 * CROSS,
        "chi2": [5 * (1 * 0 - 2 * 2) ** 2 / (3 * 2 * 3 * 2)] * 2,
        "mi": [log(1.5 / 4 / 0.6), log(2.5 / 3 / 0.6)],
        "rsj": [log(9 / 20), log(20 / 9)],  # (1.5 / 4) / (2.5 / 3)
        "tsv": [log(9 / 20), 2 * log(20 / 9)],
        "odds": [log(1.5 * 0.5 / 2.5**2), log(2.5**2 / (1.5 * 0.5))],
    }.items(),
)
def test_scores_of_the_second_term(score, wanted):
    vectoriser = Vectoriser.fit(FIVE, Settings(weighting="binary"), by_cosine=False)
    assert term_scores(score, FIVE, vectoriser)[1] == approx(wanted, rel=1e-5)


def test_strength_is_the_share_of_related_pages_that_repeat_a_term():
    pairs = examples_of([[1, 1, 0], [1, 0, 0], [0, 0, 1]], [0, 0, 1])
    scores = term_scores("strength", pairs, Vectoriser.fit(pairs, Settings(weighting="binary")))
    assert scores == approx([4 / (4 + 2), 0, 0])


def kept(examples, select):
    return method_named("svm").vectoriser(examples, Settings(weighting="ltc", select=select)).keys.tolist()


def test_max_favours_a_small_class_and_avg_a_large_one():
    pages = examples_of([[1, 0]] * 9 + [[0, 0]] * 11 + [[0, 1]], [0] * 10 + [1] * 10 + [2], "abc")
    assert (kept(pages, "chi2:1"), kept(pages, "chi2-avg:1")) == ([1], [0])


@pytest.mark.parametrize("score", ["idf", "mi", "term-entropy"])
def test_rare_terms_rank_last_where_they_would_always_win(score):
    pages = examples_of([[0, 1]] * 6 + [[0, 0]] * 14 + [[1, 0]], [0] * 5 + [1] * 15 + [2], "abc")
    assert kept(pages, f"{score}:1") == [1]


def votes(rule, similarities, classes, **settings):
    neighbours = LabelledNeighbours(
        np.arange(len(classes))[None], np.array([similarities]), sparse.csr_array(np.eye(2)[classes])
    )
    return vote(neighbours, Settings(vote=rule, k=len(classes), **settings))[0]


def test_votes():
    assert votes("majority", [0.9, 0.2, 0.1], [0, 1, 1]) == approx([1 / 3, 2 / 3], abs=1e-3)
    assert votes("similarity", [0.9, 0.2, 0.1], [0, 1, 1]) == approx([0.75, 0.25])
    # Distances of 0.2 and 0.8, as shares of the greatest.
    assert votes("similarity", [0.96, 0.36], [0, 1], distance="euclidean") == approx([0.8, 0.2])
    # Mean distances of (0.1 + 0.9) / 2 and (0.5 + 0.7) / 2, between the best, 0.3, and the farthest, 0.9.
    assert votes("average", [0.9, 0.5, 0.3, 0.1], [0, 1, 1, 1]) == approx([4 / 6, 3 / 6], abs=1e-3)


@pytest.mark.parametrize("near", [0, 1])
def test_the_average_rule_mends_both_faults_of_the_majority(near):
    far = 1 - near
    tie = [0.8, 0.7, 0.3, 0.2], [near, near, far, far]
    assert votes("majority", *tie) == approx([0.5, 0.5], abs=1e-3)
    assert votes("average", *tie)[near] > 0.9
    crowd = [0.6, 0.6, 0.4, 0.4, 0.35, 0.35, 0.3], [near] * 2 + [far] * 5
    assert votes("majority", *crowd).argmax() == far
    assert votes("average", *crowd).argmax() == near


def test_one_stray_neighbour_does_not_win_the_average():
    assert votes("average", [0.6, 0.55, 0.55, 0.5, 0.2], [0, 1, 1, 1, 1]).argmax() == 1
    assert votes("average", [0.6], [1]).argmax() == 1


def test_cuts():
    shares = np.array([[0.9, 0.1], [0.7, 0.2], [0.5, 0.8], [0.3, 0.4]])
    targets = np.array([[1, 0], [0, 0], [1, 1], [0, 1]], bool)
    assert fit_cut("rcut:1", shares, targets, True)(shares).argmax(axis=1).tolist() == [0, 0, 1, 1]
    assert fit_cut("rcut:2", shares, targets, True)(shares).all()
    assert fit_cut("pcut", shares, targets, True).thresholds == approx([0.6, 0.3])
    assert fit_cut("scut", shares, targets, True).thresholds == approx([0.4, 0.3])
    assert fit_cut("fcut", shares, targets, True).thresholds == approx([0.4 * 7 / 9, 0.5 * 7 / 9])


def test_centroid_and_rocchio():
    pages = examples_of([[1, 0, 0], [0, 1, 0], [0, 0, 1]], [0, 0, 1])
    assert fit("centroid", pages).method.weights[:, 0] == approx(unit(1, 1, 0))
    assert fit("rocchio", pages).method.weights[:, 0] == approx(unit(0.5, 0.5, -0.25))


def test_bayes():
    bayes = fit("bayes", FIVE).method
    odds = np.array([5 / 9, 2 / 9, 2 / 9]) / [1 / 8, 3 / 8, 4 / 8]
    assert bayes.weights @ [1, -1] == approx(np.log(odds), rel=1e-5)
    assert np.exp(bayes.biases) == approx([0.6, 0.4])


def test_shrinkage_lends_a_small_class_its_siblings_words():
    counts, classes = [[2, 2, 0]] * 4 + [[1, 0, 0]] + [[0, 0, 4]] * 4, [0] * 4 + [1] + [2] * 4
    tree = fit("shrinkage", examples_of(counts, classes, ["s/a", "s/b", "t"])).method.weights
    flat = fit("shrinkage", examples_of(counts, classes, ["a", "b", "t"])).method.weights
    assert tree[1, 1] - tree[1, 2] > flat[1, 1] - flat[1, 2] + 0.1


def test_widrow_hoff_and_least_squares():
    pages = examples_of([[1, 0], [0, 1]], [0, 1])
    # Each of three passes halves the error.
    assert fit("widrow-hoff", pages).method.weights == approx(np.eye(2) * 7 / 8, abs=1e-5)
    # Centred, the pages are x and -x with |x|^2 = 1/2, so the ridge of 1 halves the exact fit.
    assert fit("llsf", pages).method.weights[:, 0] == approx([0.25, -0.25], abs=1e-5)


def test_one_round_of_boosting():
    held = sparse.csr_array(np.array([[1, 1], [1, 0], [0, 1], [0, 0.0]]))
    weights, biases = boost(held, np.eye(2, dtype=bool)[[0, 0, 1, 1]], rounds=1)
    assert weights == approx(np.array([[log(sqrt(3)), -log(sqrt(3))], [0, 0]]))
    assert not biases.any()


def test_foil_gain():
    assert foil_gains(np.array([3, 2, 0]), np.array([3, 0, 5]), 4, 12) == approx([3, 4, 0])


def test_a_rule_grows_until_it_is_pure():
    pages = examples_of([[1, 1]] * 3 + [[1, 0]] * 3 + [[0, 1]] * 4, [0] * 3 + [1] * 7)
    spell = ["wheat", "tonnes"].__getitem__
    assert fit("rules", pages).method.describe(spell, ["WHEAT", "X"])[0] == "wheat & tonnes → WHEAT  (3 of 3)"
    assert fit("tree", pages).method.describe(spell, ["WHEAT", "X"]) == [
        "if wheat:",
        "  if tonnes → WHEAT  (100% of 3)",
        "  else → X  (100% of 3)",
        "else → X  (100% of 4)",
    ]


@pytest.mark.parametrize("classes", [4, 10, 90])
def test_code_words_outlast_several_wrong_bits(classes):
    codes = code_words(classes)
    assert (codes[:, None] != codes).sum(axis=2)[np.triu_indices(classes, 1)].min() >= 7


def test_evolution_finds_a_better_subset_than_it_starts_with():
    wanted = np.arange(30) % 3 > 0
    assert (evolve(lambda mask: (mask == wanted).sum(), 30) == wanted).sum() >= 26


def test_mcnemar():
    first, second = np.array([True] * 10 + [False]), np.array([False] * 6 + [True] * 5)
    assert mcnemar(first, second) == approx(2 * (1 + 7) / 2**7)
    assert mcnemar(first, first) == 1
