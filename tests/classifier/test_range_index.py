import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from pagekin import RangeKNN
from pagekin.classifier.features.vectors import strongest_terms, unit_length
from pagekin.classifier.knn.range_index import Budget, RangeIndex
from pagekin.classifier.methods.svm_solver import fit_svm


def zipf_vectors(rng, rows, terms, length, classes=3):
    labels = rng.integers(classes, size=rows)
    owners = np.repeat(np.arange(rows), rng.integers(0, length + 1, rows))
    columns = rng.zipf(1.2, len(owners))
    columns = (columns + (rng.random(len(owners)) < 0.5) * labels[owners] * 97) % terms
    weights = (rng.random(len(owners)) + 0.05).astype(np.float32)
    return unit_length(sparse.csr_array((weights, (owners, columns)), shape=(rows, terms))), labels


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.integers(1, 400), st.sampled_from([5, 300, 9000]), st.integers(1, 20))
def test_exact_and_unlimited_searches_match_a_naive_scorer(seed, rows, terms, k):
    rng = np.random.default_rng(seed)
    vectors, labels = zipf_vectors(rng, rows, terms, 60)
    queries, _ = zipf_vectors(rng, 12, terms, 60)
    index, live = RangeIndex.build(vectors, labels, size=20), rng.random(rows) < 0.8
    naive = (queries @ vectors[index.rows].T).toarray() * live
    best = -np.sort(-np.pad(naive, ((0, 0), (0, k))), axis=1)[:, :k]
    for budget in (None, Budget(terms, 0, rows)):
        found = index.search(queries, k, budget, live)
        np.testing.assert_allclose(found.similarities, best, atol=1e-5)
        true = np.take_along_axis(naive, found.pages, 1) * (found.pages >= 0)
        np.testing.assert_allclose(true, best, atol=1e-5)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 4))
def test_a_pruned_search_finds_the_best_pages_of_the_ranges_that_it_names(seed, ranges):
    rng = np.random.default_rng(seed)
    (vectors, labels), (queries, _) = zipf_vectors(rng, 300, 500, 40), zipf_vectors(rng, 8, 500, 40)
    index = RangeIndex.build(vectors, labels, size=20)
    found = index.search(queries, 5, Budget(500, ranges, 300))
    page_ranges = np.repeat(np.arange(index.range_count), np.diff(index.inverted.range_offsets))
    naive = (queries @ vectors[index.rows].T).toarray()
    assert found.ranges.shape[1] == ranges
    for row, searched in enumerate(found.ranges):
        inside = np.sort(naive[row] * np.isin(page_ranges, searched))[::-1][:5]
        np.testing.assert_allclose(found.similarities[row], inside, atol=1e-5)


def test_a_range_holds_one_class_and_identical_pages_still_split():
    vectors = unit_length(sparse.csr_array(np.ones((900, 4), np.float32)))
    labels = np.arange(900) % 2
    index = RangeIndex.build(vectors, labels, size=50)
    parts = np.split(labels[index.rows], index.inverted.range_offsets[1:-1])
    assert all(len(set(part)) == 1 and len(part) < 75 for part in parts)
    assert sorted(index.rows) == list(range(900))


@given(st.integers(0, 10**6), st.integers(1, 30))
def test_strongest_terms_keeps_the_largest_weights(seed, limit):
    vectors, _ = zipf_vectors(np.random.default_rng(seed), 10, 300, 80)
    kept, whole = (-np.sort(-m.toarray(), axis=1) for m in (strongest_terms(vectors, limit), vectors))
    np.testing.assert_allclose(kept[:, :limit], whole[:, :limit], atol=1 / 2048)
    assert not kept[:, limit:].any()


def test_the_svm_reaches_liblinears_solution():
    vectors, labels = zipf_vectors(np.random.default_rng(1), 300, 400, 30)
    vectors = sparse.csr_array(vectors.toarray())
    weights, biases = fit_svm(vectors, labels[:, None] == np.arange(3), cost=1.0, passes=100)
    peer = LinearSVC(C=1.0, intercept_scaling=0.5, tol=1e-6).fit(vectors, labels)
    np.testing.assert_allclose(vectors @ weights + biases, peer.decision_function(vectors), atol=0.01)


@parametrize_with_checks([RangeKNN(), RangeKNN(3, exact=True)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_kneighbors_agrees_with_scikit_learn_with_and_without_queries():
    rng = np.random.default_rng(2)
    (vectors, labels), (queries, _) = zipf_vectors(rng, 200, 900, 6), zipf_vectors(rng, 100, 900, 6)
    ours = RangeKNN(7, exact=True, n_jobs=2).fit(vectors * 3, labels)
    peer = NearestNeighbors(n_neighbors=7, metric="cosine").fit(vectors)
    for asked in (queries, None):
        distances, rows = ours.kneighbors(asked)
        np.testing.assert_allclose(distances, peer.kneighbors(asked)[0], atol=1e-5)
        assert all(len(set(row)) == 7 for row in rows)
    assert not (rows == np.arange(200)[:, None]).any()


def test_a_large_fit_prunes_and_stays_near_exact():
    rng = np.random.default_rng(3)
    (vectors, labels), (queries, truth) = zipf_vectors(rng, 5000, 5000, 20), zipf_vectors(rng, 1500, 5000, 20)
    pruned, exact = RangeKNN().fit(vectors, labels), RangeKNN(exact=True).fit(vectors, labels)
    assert pruned.budget_ is not None
    assert pruned.score(queries, truth) >= exact.score(queries, truth) - 0.01 > 0.6


def test_leave_one_out_over_many_short_pages_stays_in_bounded_memory():
    import tracemalloc

    rng = np.random.default_rng(4)
    columns, offsets = rng.integers(40_000, size=400_000), np.arange(0, 400_001, 5)
    vectors = sparse.csr_array((np.ones(len(columns), np.float32), columns, offsets))
    model = RangeKNN(5).fit(vectors, rng.integers(4, size=80_000))
    tracemalloc.start()
    rows = model.kneighbors(return_distance=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows.shape == (80_000, 5)
    assert peak < 100e6


def test_negative_weights_are_refused_with_a_remedy():
    with pytest.raises(ValueError, match="alternate_sign"):
        RangeKNN().fit(np.array([[1.0, -1.0], [1.0, 0.0]]), [0, 1])
