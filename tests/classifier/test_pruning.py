"""Each step of the pruned search, against a naive scorer on dense arrays."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.preprocessing import normalize

from pagekin import RangeKNN
from pagekin.classifier.knn.budget import EXACT_BELOW, choose_budget, held_out_search
from pagekin.classifier.knn.range_index import Budget, RangeIndex

TERMS = 240
ROUNDING = 5e-4  # a range's weights are stored in 16 bits


def topical(rng, rows, topics, length=30):
    """Unit vectors that draw half of their terms from a topic's share of the vocabulary, and their topics."""
    own, width = rng.integers(topics, size=rows), TERMS // topics
    dense = np.zeros((rows, TERMS), np.float32)
    for vector, topic in zip(dense, own, strict=True):
        count = rng.integers(length // 2 + 1)
        terms = np.r_[rng.integers(TERMS, size=count), topic * width + rng.integers(width, size=count)]
        vector[terms] = rng.random(len(terms)) + 0.05
    return normalize(dense), own


def strongest(query, budget):
    weak = (query < np.sort(query)[-budget.terms]) | (query <= budget.weakest * query.max())
    return np.where(weak, 0, query)


def indexed(seed, classes):
    rng = np.random.default_rng(seed)
    (pages, labels), (queries, _) = topical(rng, 300, classes), topical(rng, 10, classes)
    index = RangeIndex.build(sparse.csr_array(pages), labels, size=15)
    ranges = np.split(np.arange(len(pages)), index.inverted.range_offsets[1:-1])
    return index, pages[index.rows], ranges, queries


SEEDS, CLASSES = st.integers(0, 10**6), st.sampled_from([1, 3, 12])
QUERY_TERMS, WEAKEST = st.sampled_from([1, 5, 40]), st.sampled_from([0.0, 0.5])


@settings(max_examples=50)
@given(SEEDS, CLASSES, st.builds(Budget, QUERY_TERMS, st.integers(1, 8), st.just(2), WEAKEST))
def test_the_ranges_searched_are_those_in_which_the_terms_weigh_most(seed, classes, budget):
    index, pages, ranges, queries = indexed(seed, classes)
    largest = np.array([pages[rows].max(axis=0) for rows in ranges])
    for query, chosen in zip(queries, index.search(sparse.csr_array(queries), 3, budget).ranges, strict=True):
        nearness = largest @ strongest(query, budget)
        assert (
            len(set(chosen[chosen >= 0])) == (chosen >= 0).sum() == min(budget.ranges, (nearness > 0).sum())
        )
        best = np.sort(nearness)[::-1][: budget.ranges]
        assert np.where(chosen >= 0, nearness[chosen], 0) == pytest.approx(best, abs=ROUNDING)


@settings(max_examples=50)
@given(SEEDS, CLASSES, st.builds(Budget, QUERY_TERMS, st.integers(0, 8), st.sampled_from([1, 3]), WEAKEST))
def test_the_neighbours_are_the_best_of_the_candidates_that_the_strongest_terms_find(seed, classes, budget):
    index, pages, ranges, queries = indexed(seed, classes)
    live, k = np.random.default_rng(seed).random(len(pages)) < 0.8, 4
    found = index.search(sparse.csr_array(queries), k, budget, live)
    for query, chosen, neighbours, similarities in zip(
        queries, found.ranges, found.pages, found.similarities, strict=True
    ):
        searched = np.full(len(pages), not budget.ranges)
        for number in chosen[chosen >= 0]:
            searched[ranges[number]] = True
        partial, true = pages @ strongest(query, budget) * searched * live, pages @ query
        bar = np.sort(partial)[-k * budget.candidates]
        # Postings are rounded, so a page at the bar may fall on either side of it.
        sure, possible = partial > bar + 1e-5, (partial >= bar - 1e-5) & (partial > 0)
        neighbours = neighbours[neighbours >= 0]
        assert len(neighbours) == min(k, possible.sum()) and possible[neighbours].all()
        assert similarities[: len(neighbours)] == pytest.approx(true[neighbours], abs=1e-5)
        assert set(np.flatnonzero(sure & (true > similarities[-1] + 1e-5))) <= set(neighbours)


def test_a_class_is_split_into_ranges_of_like_pages():
    pages, topics = topical(np.random.default_rng(0), 800, 8, length=120)
    index = RangeIndex.build(sparse.csr_array(pages), np.zeros(len(pages), int), size=70)
    parts = np.split(topics[index.rows], index.inverted.range_offsets[1:-1])
    assert sum(np.bincount(part).max() for part in parts) > 0.6 * len(pages)  # by chance, under 0.25


def test_pages_with_several_labels_get_more_ranges():
    pages, labels = topical(np.random.default_rng(0), EXACT_BELOW, 40, 2000)
    index = RangeIndex.build(sparse.csr_array(pages), labels)
    exact = index.search(sparse.csr_array(pages[:10]), 5, None)
    one, several = (choose_budget(index, lambda _: exact, lambda _: 1, 0, own) for own in (False, True))
    assert 0 < one.ranges < several.ranges


def test_a_budget_is_chosen_only_if_it_keeps_the_accuracy():
    rng = np.random.default_rng(0)
    (pages, labels), (queries, _) = topical(rng, EXACT_BELOW, 3, 400), topical(rng, 100, 3, 400)
    index, queries = RangeIndex.build(sparse.csr_array(pages), labels), sparse.csr_array(queries)
    exact = index.search(queries, 5, None).pages

    def agreement(found):
        return (found.pages == exact).mean()

    def chosen(tolerance):
        return choose_budget(index, lambda budget: index.search(queries, 5, budget), agreement, tolerance)

    loose, strict = chosen(1.0), chosen(0.1)
    assert agreement(index.search(queries, 5, loose)) < 0.9 <= agreement(index.search(queries, 5, strict))
    assert strict is not None


@settings(max_examples=30)
@given(SEEDS, CLASSES, st.builds(Budget, QUERY_TERMS, st.integers(0, 8), st.just(0), WEAKEST))
def test_a_rough_search_finds_the_same_candidates_and_scores_them_by_the_strongest_terms(
    seed, classes, budget
):
    index, pages, _, queries = indexed(seed, classes)
    rough, rescored = (
        index.search(sparse.csr_array(queries), 4, budget._replace(candidates=n)) for n in (0, 1)
    )
    assert np.array_equal(np.sort(rough.pages), np.sort(rescored.pages))
    for query, neighbours, similarities in zip(queries, rough.pages, rough.similarities, strict=True):
        partial = np.where(neighbours >= 0, (pages @ strongest(query, budget))[neighbours], 0)
        assert similarities == pytest.approx(partial, abs=1e-4)


def test_held_out_pages_are_searched_for_among_the_others():
    index, pages, _, _ = indexed(0, 3)
    held, search = held_out_search(index, np.zeros(len(pages), int), 3)
    found = search(None)
    assert len(set(held)) == len(pages) and (found.pages != held[:, None]).all()
    true = np.einsum("nt,nkt->nk", pages[held], pages[found.pages]) * (found.pages >= 0)
    assert found.similarities == pytest.approx(true, abs=1e-5)


def test_range_knn_searches_again_for_close_votes_and_so_keeps_its_answers():
    rng = np.random.default_rng(0)
    (pages, labels), (queries, _) = topical(rng, 4000, 6, 40), topical(rng, 1000, 6, 40)
    model, exact = RangeKNN().fit(pages, labels), RangeKNN(exact=True).fit(pages, labels).predict(queries)
    answers = model.predict(queries)
    assert model.clear_lead_ is not None and np.array_equal(
        answers, model.predict_proba(queries).argmax(axis=1)
    )
    model.clear_lead_ = -1  # every rough vote stands
    assert np.mean(answers != exact) < 0.01 < np.mean(model.predict(queries) != exact)
