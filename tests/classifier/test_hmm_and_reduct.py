"""The hidden Markov model and rough-set selection, each against a naive version of its definition."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pagekin import Collection
from pagekin.classifier.features.reduct import reduct
from pagekin.classifier.methods.hmm import Hmm, transitions
from pagekin.classifier.training.examples import Examples
from pagekin.indexer.index.counts import TermCounts
from support.topics import topic_pages, trained

PAGES, TERMS = 60, 40
CLASSES, FOLDS = np.arange(PAGES) % 3, np.arange(PAGES) % 5


@pytest.fixture(scope="module")
def counts():
    """The three classes draw 90%, 50% and 10% of their words from terms of their own."""
    rng = np.random.default_rng(0)
    own = [rng.dirichlet(np.full(TERMS, 0.1)) for _ in range(3)]
    shares = [share * terms + (1 - share) / TERMS for share, terms in zip((0.9, 0.5, 0.1), own, strict=True)]
    return np.array([rng.multinomial(6, shares[number]) for number in CLASSES])


def arguments_of(counts):
    vectors, targets = sparse.csr_array(counts.astype(np.float32)), np.eye(3, dtype=bool)[CLASSES]
    terms = TermCounts(np.arange(TERMS, dtype=np.uint64), vectors, np.zeros(PAGES))
    return counts.T @ targets, vectors, Examples(terms, targets, list("abc"), FOLDS, False)


def states(counts, pages, number):
    own, general = counts[pages & (number == CLASSES)].sum(axis=0), counts[pages].sum(axis=0) + 1
    return np.array([own / own.sum(), general / general.sum()])


def forward(words, emissions, to_class):
    """The log-likelihood of a sequence of words, by the forward algorithm."""
    entering = np.array([to_class, 1 - to_class])
    alpha = entering * emissions[:, words[0]]
    for word in words[1:]:
        alpha = alpha @ np.array([entering, entering]) * emissions[:, word]
    return np.log(alpha.sum())


def words_of(page):
    return np.repeat(np.arange(TERMS), page)


def test_the_transitions_make_held_out_pages_likeliest(counts):
    def posterior(number, chance):
        pages = np.flatnonzero(number == CLASSES)
        likelihoods = (
            forward(words_of(counts[n]), states(counts, FOLDS[n] != FOLDS, number), chance) for n in pages
        )
        return sum(likelihoods) + np.log(chance * (1 - chance))

    grid = np.arange(0.02, 1, 0.02)
    best = [max(grid, key=lambda chance: posterior(number, chance)) for number in range(3)]
    assert transitions(*arguments_of(counts)) == pytest.approx(best, abs=0.02)
    assert best[0] > best[2] + 0.2


def test_scores_differ_as_the_forward_algorithms_do(counts):
    sums, vectors, examples = arguments_of(counts)
    weights, _ = Hmm.learn(vectors, examples)
    chances, everything = transitions(sums, vectors, examples), np.ones(PAGES, bool)
    for page in counts[:6]:
        wanted = [forward(words_of(page), states(counts, everything, n), chances[n]) for n in range(3)]
        assert np.diff(page @ weights) == pytest.approx(np.diff(wanted), abs=1e-4)


def blocks_of(held, targets, terms):
    blocks = defaultdict(list)
    for pattern, labels in zip(held[:, terms], targets, strict=True):
        blocks[tuple(pattern)].append(tuple(labels))
    return list(blocks.values())


def positive_region(held, targets, terms):
    return sum(len(block) for block in blocks_of(held, targets, terms) if len(set(block)) == 1)


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 12), st.sampled_from([0.1, 0.4, 0.8]))
def test_each_term_enlarges_the_positive_region_most_and_the_last_completes_it(seed, pages, terms, density):
    rng = np.random.default_rng(seed)
    held, targets = rng.random((pages, terms)) < density, rng.random((pages, 3)) < 0.3
    kept = reduct(sparse.csc_array(held), targets, terms)
    for step, term in enumerate(kept):
        regions = [positive_region(held, targets, [*kept[:step], other]) for other in range(terms)]
        assert regions[term] == max(regions)
    assert positive_region(held, targets, kept) == positive_region(held, targets, list(range(terms)))
    assert held[:, kept].any(axis=1).tolist() == held.any(axis=1).tolist()
    assert len(set(kept)) == len(kept)
    assert reduct(sparse.csc_array(held), targets, 2) == kept[:2]


def test_a_reduct_finds_terms_that_tell_only_together_and_leaves_out_a_copy():
    held = np.array([[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]])
    assert reduct(sparse.csc_array(held), np.eye(2, dtype=bool)[[0, 1, 1, 0]], 3) == [0, 2]


def test_rules_over_a_reduct_are_few_and_right(tmp_path):
    texts = {"grain": "wheat tonnes harvest", "oil": "crude tonnes barrel", "bank": "loan rate"}
    with Collection(tmp_path / "c") as pages:
        pages.add(
            [{"text": f"{texts[name]} report {name}{n}x", "label": name} for name in texts for n in range(9)]
        )
        training = pages.train("rules", select="reduct:50")
        assert len(training.learned) == 4 and all("(9 of 9)" in line for line in training.learned[:3])
        assert [answer.labels for answer in pages.classify([{"text": text} for text in texts.values()])] == [
            (name,) for name in texts
        ]


def test_knn_works_over_a_reduct(tmp_path):
    sizes = dict.fromkeys("abc", 40)
    with trained(tmp_path / "c", topic_pages(sizes), "knn", select="reduct:30") as pages:
        assert pages.evaluate(topic_pages(sizes, seed=1, prefix="t")).accuracy > 0.6
